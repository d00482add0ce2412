/* digits.h - numbers as decimal digits.
 *
 * The `put` functions write eight bytes at a time at `at`, which needs DIGITS_ROOM, and return the
 * end of the number. */
#ifndef CULVERT_SDK_CORE_DIGITS_H
#define CULVERT_SDK_CORE_DIGITS_H

#include <culvert/memory.h>
#include <endian.h>
#include <math.h>

#define DIGITS_ROOM 32

/* Appends `number`, with zeros before it up to `width` digits. */
void write_digits(cv_buffer *out, uint64_t number, size_t width);

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

enum { EIGHT_DIGITS = 100000000 };

/* A digit's value in each byte, the first in the lowest, from a number below 10000 in each half.
 * It halves them twice, dividing every part at once by multiplying with a reciprocal. */
static inline uint64_t spread_fours(uint64_t fours) {
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - tens * 10) << 8;
}

static inline uint64_t spread_digits(uint32_t number) {
    return spread_fours(number / 10000 | (uint64_t)(number % 10000) << 32);
}

static inline char *put_spread(char *at, uint64_t digits, int count) {
    uint64_t text = htole64(digits | 0x3030303030303030);
    memcpy(at, &text, sizeof text);
    return at + count;
}

/* The length comes from the number and not from its digits, so that what is written next need not
 * wait for those. */
static inline __attribute__((always_inline)) char *put_up_to_eight(char *at, uint32_t number) {
    if (number < 10000) {
        int count = 1 + (number >= 10) + (number >= 100) + (number >= 1000);
        return put_spread(at, spread_fours(number) >> 8 * (4 - count), count);
    }
    int count = 5 + (number >= 100000) + (number >= 1000000) + (number >= 10000000);
    return put_spread(at, spread_digits(number) >> 8 * (8 - count), count);
}

static inline char *put_uint64(char *at, uint64_t number) {
    if (number < 10)
        return put_spread(at, number, 1);
    if (number < EIGHT_DIGITS)
        return put_up_to_eight(at, (uint32_t)number);
    uint64_t high = number / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS)
        at = put_up_to_eight(at, (uint32_t)high);
    else
        at = put_spread(put_up_to_eight(at, (uint32_t)(high / EIGHT_DIGITS)),
                        spread_digits(high % EIGHT_DIGITS), 8);
    return put_spread(at, spread_digits(number % EIGHT_DIGITS), 8);
}

static inline char *put_int64(char *at, int64_t integer) {
    *at = '-';
    return put_uint64(at + (integer < 0), integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer);
}

/* As Java prints a double of up to six places, such as a price; NULL for any other. It needs no
 * search: no two decimals of up to 15 digits read back as the same double, so one that does is the
 * shortest, once its zeros are gone. */
static inline char *put_few_places(char *at, double real) {
    enum { UNIT = 1000000 };
    double magnitude = fabs(real);
    if (!(magnitude >= 1e-3 && magnitude < 1e7))
        return NULL;
    int32_t whole = (int32_t)magnitude, cents = (int32_t)(magnitude * 100 + 0.5);
    *at = '-';
    at = put_up_to_eight(at + (real < 0), (uint32_t)whole);
    *at++ = '.';
    if ((double)cents / 100 == magnitude) {
        uint32_t rest = (uint32_t)(cents - whole * 100), tens = rest * 103 >> 10;
        return put_spread(at, tens | (rest - tens * 10) << 8, 1 + (rest != tens * 10));
    }
    int64_t units = (int64_t)(magnitude * UNIT + 0.5);
    if ((double)units / UNIT != magnitude)
        return NULL;
    uint64_t places = spread_digits((uint64_t)units % UNIT * (EIGHT_DIGITS / UNIT));
    return put_spread(at, places, 8 - __builtin_clzll(places | 1) / 8);
}

#endif
