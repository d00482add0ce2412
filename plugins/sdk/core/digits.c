/* digits.c - integers as decimal digits, written two at a time. */
#include "plugins/sdk/core/digits.h"

#include <culvert/text.h>

#define MAX_DIGITS 20

static inline size_t count_digits(uint64_t number) {
    static const uint64_t powers[MAX_DIGITS] = {0,
                                                10,
                                                100,
                                                1000,
                                                10000,
                                                100000,
                                                1000000,
                                                10000000,
                                                100000000,
                                                1000000000,
                                                10000000000,
                                                100000000000,
                                                1000000000000,
                                                10000000000000,
                                                100000000000000,
                                                1000000000000000,
                                                10000000000000000,
                                                100000000000000000,
                                                1000000000000000000,
                                                10000000000000000000U};
    size_t guess = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* log10(2) */
    return guess + (number >= powers[guess]);
}

static inline void put_digits(char *start, size_t count, uint64_t number) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, number /= 100)
        memcpy(start + count - 2, &pairs[number % 100 * 2], 2);
    if (count > 0)
        *start = (char)('0' + number);
}

void write_digits(cv_buffer *out, uint64_t number, size_t width) {
    size_t count = count_digits(number);
    if (count < width)
        count = width;
    put_digits(cv_buffer_reserve(out, count), count, number);
    out->size += count;
}

void cv_write_int64(cv_buffer *out, int64_t integer) {
    bool negative = integer < 0;
    uint64_t magnitude = negative ? 0 - (uint64_t)integer : (uint64_t)integer;
    size_t count = count_digits(magnitude);
    char *end = cv_buffer_reserve(out, MAX_DIGITS);
    out->size += negative + count;
    *end = '-';
    put_digits(end + negative, count, magnitude);
}
