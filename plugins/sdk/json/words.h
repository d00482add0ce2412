/* words.h - compares short names without a call to memcmp. */
#ifndef CULVERT_SDK_JSON_WORDS_H
#define CULVERT_SDK_JSON_WORDS_H

#include <culvert/base.h>

/* Whether the first and the last `width` bytes agree. */
static inline bool same_ends(const char *a, const char *b, size_t size, size_t width) {
    return memcmp(a, b, width) == 0 && memcmp(a + size - width, b + size - width, width) == 0;
}

static inline bool same_bytes(const char *a, const char *b, size_t size) {
    if (size >= 8)
        return size <= 16 ? same_ends(a, b, size, 8) : memcmp(a, b, size) == 0;
    if (size >= 4)
        return same_ends(a, b, size, 4);
    if (size >= 2)
        return same_ends(a, b, size, 2);
    return size == 0 || *a == *b;
}

#endif
