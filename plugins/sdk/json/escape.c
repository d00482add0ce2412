/* escape.c - strings, quoted as Jackson quotes them. */
#include <culvert/json.h>

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* Sets a top bit if any byte is a control character, a quote, a backslash or not ASCII. */
static inline uint64_t special_bits(uint64_t word) {
    return word | (word - EACH_BYTE(0x20)) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
           ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1));
}

static inline uint64_t copy_word(char *to, const char *from, size_t at, size_t width) {
    uint64_t word = EACH_BYTE('a');
    memcpy(&word, from + at, width);
    memcpy(to + at, &word, width);
    return special_bits(word);
}

/* Copies a text in words, the last of which overlaps. Returns whether it was all plain ASCII. */
static inline bool copy_plain(char *to, const char *from, size_t size) {
    uint64_t bits = 0;
    if (size >= 8) {
        for (size_t at = 0; at < size - 8; at += 8)
            bits |= copy_word(to, from, at, 8);
        bits |= copy_word(to, from, size - 8, 8);
    } else if (size >= 4) {
        bits = copy_word(to, from, 0, 4) | copy_word(to, from, size - 4, 4);
    } else if (size >= 2) {
        bits = copy_word(to, from, 0, 2) | copy_word(to, from, size - 2, 2);
    } else if (size == 1) {
        bits = copy_word(to, from, 0, 1);
    }
    return (bits & EACH_BYTE(0x80)) == 0;
}

static char *put_unit(char *to, uint32_t unit) {
    *to++ = '\\';
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *to++ = "0123456789ABCDEF"[(unit >> shift) & 15];
    return to;
}

static char *put_escape(char *to, uint8_t byte) {
    static const char letters['\\' + 1] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\t'] = 't',
                                           ['\n'] = 'n', ['\f'] = 'f',  ['\r'] = 'r'};
    if (!letters[byte])
        return put_unit(to, byte);
    to[0] = '\\';
    to[1] = letters[byte];
    return to + 2;
}

static char *put_surrogates(char *to, const uint8_t *from) {
    uint32_t point =
        (from[0] & 7U) << 18 | (from[1] & 63U) << 12 | (from[2] & 63U) << 6 | (from[3] & 63U);
    to = put_unit(to, 0xD7C0 + (point >> 10));
    return put_unit(to, 0xDC00 + (point & 0x3FF));
}

/* Works in stretches, so that the room for the worst case stays small beside a long text. */
static __attribute__((noinline)) bool write_escaped(cv_buffer *out, cv_str text) {
    enum { STRETCH = 1024, MOST_PER_BYTE = 6, MOST_PER_CHARACTER = 12 };
    const uint8_t *from = (const uint8_t *)text.data, *end = from + text.size;
    cv_buffer_add_byte(out, '"');
    while (from < end) {
        size_t size = end - from < STRETCH ? (size_t)(end - from) : STRETCH;
        const uint8_t *stop = from + size;
        char *to = cv_buffer_reserve(out, size * MOST_PER_BYTE + MOST_PER_CHARACTER);
        while (from < stop) {
            if (*from < 0x20 || *from == '"' || *from == '\\') {
                to = put_escape(to, *from++);
            } else if (*from >= 0xF0 && end - from >= 4) {
                to = put_surrogates(to, from);
                from += 4;
            } else {
                *to++ = (char)*from++;
            }
        }
        out->size = (size_t)(to - out->data);
    }
    cv_buffer_add_byte(out, '"');
    return cv_str_is_utf8(text);
}

bool cv_json_write_string(cv_buffer *out, cv_str text) {
    char *to = cv_buffer_reserve(out, text.size + 2);
    if (!copy_plain(to + 1, text.data, text.size))
        return write_escaped(out, text);
    to[0] = to[text.size + 1] = '"';
    out->size += text.size + 2;
    return true;
}
