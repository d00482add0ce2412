/* plain.h - copies a string, and sees on the way whether it needs any escape. */
#ifndef CULVERT_SDK_JSON_PLAIN_H
#define CULVERT_SDK_JSON_PLAIN_H

#include <culvert/base.h>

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

typedef int8_t block __attribute__((vector_size(16)));

/* As copy_word, where every bit of such a byte is set. Those that are not ASCII are negative. */
static inline block copy_block(char *to, const char *from, size_t at) {
    block bytes;
    memcpy(&bytes, from + at, sizeof bytes);
    memcpy(to + at, &bytes, sizeof bytes);
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

/* Copies a text in words, the last of which overlaps. Returns whether it was all plain ASCII. */
static inline __attribute__((always_inline)) bool copy_plain(char *to, const char *from,
                                                             size_t size) {
    uint64_t bits = 0;
    if (size >= sizeof(block)) {
        block special = copy_block(to, from, size - sizeof(block));
        for (size_t at = 0; at < size - sizeof(block); at += sizeof(block))
            special |= copy_block(to, from, at);
        uint64_t halves[2];
        memcpy(halves, &special, sizeof halves);
        bits = halves[0] | halves[1];
    } else if (size >= 8) {
        bits = copy_word(to, from, 0, 8) | copy_word(to, from, size - 8, 8);
    } else if (size >= 4) {
        bits = copy_word(to, from, 0, 4) | copy_word(to, from, size - 4, 4);
    } else if (size >= 2) {
        bits = copy_word(to, from, 0, 2) | copy_word(to, from, size - 2, 2);
    } else if (size == 1) {
        bits = copy_word(to, from, 0, 1);
    }
    return (bits & EACH_BYTE(0x80)) == 0;
}

#endif
