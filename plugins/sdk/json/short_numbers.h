/* short_numbers.h - the commonest numbers, read eight characters at a time. */
#ifndef CULVERT_SDK_JSON_SHORT_NUMBERS_H
#define CULVERT_SDK_JSON_SHORT_NUMBERS_H

#include "plain.h"

#include <culvert/schema.h>
#include <endian.h>

/* The first 1 to 8 characters in the last bytes of a word, with '0' taken from each. */
static inline uint64_t digits_at(const char *text, size_t count) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return (le64toh(word) ^ EACH_BYTE('0')) << 8 * (8 - count);
}

/* The top bit of each byte that is no digit. */
static inline uint64_t non_digits(uint64_t digits) {
    return (((digits & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F - 9)) | digits) & EACH_BYTE(0x80);
}

/* Joins neighbours three times: into twos, fours and the whole. */
static inline int64_t sum_digits(uint64_t digits) {
    uint64_t twos = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000FFFF0000FFFF;
    return (uint32_t)(fours * 10000 + (fours >> 32));
}

/* Takes the point out of `count` characters, and gives the number of places; 0 if that is not the
 * one thing among the digits, or has none on either side. */
static inline size_t remove_point(uint64_t *digits, size_t count, uint64_t others) {
    size_t at = (size_t)__builtin_ctzll(others) / 8;
    if (others & (others - 1) || (uint8_t)(*digits >> 8 * at) != ('.' ^ '0') || at == 8 - count)
        return 0;
    uint64_t before = (others >> 7) - 1;
    *digits = (*digits & before) << 8 | (*digits & ~before << 8);
    return 7 - at;
}

/* Reads an integer of up to 16 digits, or a number with a point of up to 7, that is all of `size`
 * characters and suits `schema`, which may be NULL. False for anything else, right or wrong. */
static inline __attribute__((always_inline)) bool
json_read_short_number(const char *text, size_t size, const cv_schema *schema, cv_value *value) {
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    bool negative = *text == '-';
    text += negative;
    size -= negative;
    int64_t sum;
    size_t places = 0;
    if (size >= 1 && size <= 8) {
        uint64_t digits = digits_at(text, size), others = non_digits(digits);
        if (others && !(places = remove_point(&digits, size, others)))
            return false;
        sum = sum_digits(digits);
    } else if (size > 8 && size <= 16) {
        uint64_t high = digits_at(text, size - 8), low = digits_at(text + size - 8, 8);
        if (non_digits(high) | non_digits(low))
            return false;
        sum = sum_digits(high) * 100000000 + sum_digits(low);
    } else {
        return false;
    }
    sum = negative ? -sum : sum;
    cv_type type = schema ? schema->type : places ? CV_FLOAT64 : CV_INT64;
    if (type == CV_FLOAT64) /* With a point both operands are exact, so the quotient is nearest. */
        *value = cv_float64((double)sum / powers[places]);
    else if (!places && (type == CV_INT64 || (type == CV_INT32 && sum == (int32_t)sum)) &&
             (!schema || schema->logical == CV_PLAIN))
        *value = cv_integer(type, sum);
    else
        return false;
    return true;
}

#endif
