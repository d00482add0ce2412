/* base64.c - the standard alphabet, with padding. */
#include <culvert/text.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* A character's six bits, or -1. */
/* clang-format off */
#define SIXTET(c) ((c) >= 'A' && (c) <= 'Z' ? (c) - 'A' : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26 : \
                   (c) >= '0' && (c) <= '9' ? (c) - '0' + 52 : (c) == '+' ? 62 : (c) == '/' ? 63 : -1)
#define FOUR(c) SIXTET(c), SIXTET((c) + 1), SIXTET((c) + 2), SIXTET((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)
#define SIXTY_FOUR(c) SIXTEEN(c), SIXTEEN((c) + 16), SIXTEEN((c) + 32), SIXTEEN((c) + 48)
static const int16_t sixtets[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128), SIXTY_FOUR(192)};
/* clang-format on */

static inline void encode_group(const uint8_t *from, char *to) {
    uint32_t bits = (uint32_t)from[0] << 16 | from[1] << 8 | from[2];
    to[0] = alphabet[bits >> 18];
    to[1] = alphabet[bits >> 12 & 63];
    to[2] = alphabet[bits >> 6 & 63];
    to[3] = alphabet[bits & 63];
}

void cv_write_base64(cv_buffer *out, cv_str bytes) {
    size_t size = (bytes.size + 2) / 3 * 4, left = bytes.size;
    const uint8_t *from = (const uint8_t *)bytes.data;
    char *to = cv_buffer_reserve(out, size);
    out->size += size;
    for (; left >= 3; left -= 3, from += 3, to += 4)
        encode_group(from, to);
    if (left > 0) {
        encode_group((const uint8_t[]){from[0], left == 2 ? from[1] : 0, 0}, to);
        to[3] = '=';
        if (left == 1)
            to[2] = '=';
    }
}

/* The top bit of the result is set when a character is not in the alphabet. */
static inline uint32_t decode_group(const uint8_t *from, uint8_t *to) {
    uint32_t bits = (uint32_t)sixtets[from[0]] << 18 | (uint32_t)sixtets[from[1]] << 12 |
                    (uint32_t)sixtets[from[2]] << 6 | (uint32_t)sixtets[from[3]];
    to[0] = (uint8_t)(bits >> 16);
    to[1] = (uint8_t)(bits >> 8);
    to[2] = (uint8_t)bits;
    return bits;
}

bool cv_read_base64(cv_arena *arena, cv_str text, cv_str *bytes) {
    if (text.size % 4 != 0)
        return false;
    size_t size = text.size / 4 * 3;
    const uint8_t *from = (const uint8_t *)text.data;
    uint8_t *start = cv_arena_alloc(arena, size), *to = start;
    uint32_t all_bits = 0;
    for (size_t left = text.size; left > 4; left -= 4, from += 4, to += 3)
        all_bits |= decode_group(from, to);
    if (size > 0) {
        uint8_t last[4];
        memcpy(last, from, sizeof last);
        for (int i = 3; i >= 2 && last[i] == '='; i--, size--)
            last[i] = 'A';
        all_bits |= decode_group(last, to);
    }
    if (all_bits >> 31)
        return false;
    *bytes = cv_str_of(start, size);
    return true;
}
