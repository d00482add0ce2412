/* decimal.c - decimals to and from text. One of up to 38 digits is worked on in 128 bits. */
#include "plugins/sdk/core/digits.h"
#include "plugins/sdk/core/radix.h"

#include <culvert/text.h>

#include <stdlib.h>

typedef unsigned __int128 uint128;

#define SMALL_DIGITS 38
#define SMALL_SIZE sizeof(uint128)
#define TEN_TO_THE_19 10000000000000000000U

/* A number as it is spelt: the digits before the point, then those after it. */
struct spelling {
    bool negative;
    cv_str whole, fraction;
};

static bool is_negative(cv_value decimal) {
    return decimal.size > 0 && (uint8_t)decimal.as.data[0] >= 0x80;
}

static void negate(uint8_t *bytes, size_t size) {
    for (unsigned carry = 1; size > 0; size--, carry >>= 8) {
        carry += (uint8_t)~bytes[size - 1];
        bytes[size - 1] = (uint8_t)carry;
    }
}

/* Drops the leading bytes that only repeat the sign. */
static cv_str shortest(const uint8_t *bytes, size_t size) {
    while (size > 1 && bytes[0] == (bytes[1] >= 0x80 ? 0xFF : 0)) {
        bytes++;
        size--;
    }
    return cv_str_of(bytes, size);
}

static uint128 small_magnitude(cv_value decimal) {
    uint128 bits = is_negative(decimal) ? ~(uint128)0 : 0;
    for (size_t i = 0; i < decimal.size; i++)
        bits = bits << 8 | (uint8_t)decimal.as.data[i];
    return is_negative(decimal) ? 0 - bits : bits;
}

/* The magnitude is below 2^127. */
static cv_str small_bytes(cv_arena *arena, bool negative, uint128 magnitude) {
    uint128 bits = negative ? 0 - magnitude : magnitude;
    size_t size = magnitude <= INT64_MAX ? sizeof(int64_t) : SMALL_SIZE;
    uint8_t *bytes = cv_arena_alloc(arena, size);
    for (size_t i = size; i > 0; i--, bits >>= 8)
        bytes[i - 1] = (uint8_t)bits;
    return shortest(bytes, size);
}

static void write_large_magnitude(cv_buffer *out, cv_value decimal) {
    cv_arena *scratch = cv_arena_new();
    uint8_t *bytes = (uint8_t *)cv_str_copy(scratch, cv_value_str(decimal)).data;
    if (is_negative(decimal))
        negate(bytes, decimal.size);
    struct limbs number = {.count = ((size_t)decimal.size + 1) / 2};
    number.at = cv_arena_zero(scratch, number.count, sizeof *number.at);
    for (size_t i = 0; i < decimal.size; i++)
        number.at[i / 2] |= (uint32_t)bytes[decimal.size - 1 - i] << (i % 2 * 8);
    number = radix_convert(scratch, number, RADIX_DECIMAL);
    write_digits(out, number.count ? number.at[number.count - 1] : 0, 1);
    for (size_t i = number.count; i > 1; i--)
        write_digits(out, number.at[i - 2], DIGITS_PER_LIMB);
    cv_arena_free(scratch);
}

static void write_magnitude(cv_buffer *out, cv_value decimal) {
    if (decimal.size > SMALL_SIZE) {
        write_large_magnitude(out, decimal);
        return;
    }
    uint128 magnitude = small_magnitude(decimal);
    if (magnitude <= UINT64_MAX) {
        write_digits(out, (uint64_t)magnitude, 1);
    } else {
        write_digits(out, (uint64_t)(magnitude / TEN_TO_THE_19), 1);
        write_digits(out, (uint64_t)(magnitude % TEN_TO_THE_19), 19);
    }
}

static void insert(cv_buffer *out, size_t at, const char *text, size_t size) {
    cv_buffer_reserve(out, size);
    memmove(out->data + at + size, out->data + at, out->size - at);
    memcpy(out->data + at, text, size);
    out->size += size;
}

void cv_write_decimal(cv_buffer *out, cv_value decimal) {
    if (is_negative(decimal))
        cv_buffer_add_byte(out, '-');
    size_t start = out->size;
    write_magnitude(out, decimal);
    int64_t count = (int64_t)(out->size - start), exponent = count - 1 - decimal.scale;
    if (decimal.scale < 0 || exponent < -6) {
        if (count > 1)
            insert(out, start + 1, ".", 1);
        cv_buffer_add_cstr(out, exponent < 0 ? "E" : "E+");
        cv_write_int64(out, exponent);
    } else if (exponent < 0) {
        insert(out, start, "0.00000", (size_t)(1 - exponent));
    } else if (decimal.scale > 0) {
        insert(out, out->size - (size_t)decimal.scale, ".", 1);
    }
}

static inline unsigned digit_at(const struct spelling *number, size_t at) {
    size_t split = number->whole.size;
    return (unsigned)(at < split ? number->whole.data[at] : number->fraction.data[at - split]) -
           '0';
}

static cv_str large_bytes(cv_arena *arena, const struct spelling *spelling, size_t count) {
    cv_arena *scratch = cv_arena_new();
    struct limbs number = {.count = (count + DIGITS_PER_LIMB - 1) / DIGITS_PER_LIMB};
    number.at = cv_arena_zero(scratch, number.count, sizeof *number.at);
    for (size_t i = 0; i < count; i++) {
        uint32_t *limb = &number.at[(count - 1 - i) / DIGITS_PER_LIMB];
        *limb = *limb * 10 + digit_at(spelling, i);
    }
    number = radix_convert(scratch, number, RADIX_BINARY);
    size_t size = 2 * number.count + 1;
    uint8_t *bytes = cv_arena_zero(arena, size, 1);
    for (size_t i = 0; i < size - 1; i++)
        bytes[size - 1 - i] = (uint8_t)(number.at[i / 2] >> (i % 2 * 8));
    cv_arena_free(scratch);
    if (spelling->negative)
        negate(bytes, size);
    return shortest(bytes, size);
}

static cv_str unscaled_bytes(cv_arena *arena, const struct spelling *spelling) {
    size_t count = spelling->whole.size + spelling->fraction.size;
    if (count > SMALL_DIGITS)
        return large_bytes(arena, spelling, count);
    uint128 magnitude = 0;
    for (size_t i = 0; i < count; i++)
        magnitude = magnitude * 10 + digit_at(spelling, i);
    return small_bytes(arena, spelling->negative, magnitude);
}

static bool take_one_of(cv_str *rest, char one, char other) {
    if (rest->size == 0 || (rest->data[0] != one && rest->data[0] != other))
        return false;
    *rest = cv_str_of(rest->data + 1, rest->size - 1);
    return true;
}

static cv_str take_digits(cv_str *rest) {
    cv_str digits = cv_str_of(rest->data, 0);
    while (digits.size < rest->size && is_digit(rest->data[digits.size]))
        digits.size++;
    *rest = cv_str_of(rest->data + digits.size, rest->size - digits.size);
    return digits;
}

bool cv_read_decimal(cv_arena *arena, cv_str text, cv_value *decimal) {
    if (text.size == 0)
        return false;
    struct spelling number = {.negative = text.data[0] == '-'};
    take_one_of(&text, '-', '+');
    number.whole = take_digits(&text);
    if (take_one_of(&text, '.', '.'))
        number.fraction = take_digits(&text);
    size_t count = number.whole.size + number.fraction.size;
    int64_t exponent = 0;
    if (take_one_of(&text, 'e', 'E') ? !cv_str_to_int64(text, &exponent) : text.size > 0)
        return false;
    int16_t scale;
    if (count == 0 || count > CV_MAX_DECIMAL_DIGITS ||
        __builtin_sub_overflow((int64_t)number.fraction.size, exponent, &scale))
        return false;
    *decimal = cv_decimal(unscaled_bytes(arena, &number), scale);
    return true;
}

/* Moves the point by adding zeros to the digits, or by taking them off. */
static bool rescale_as_text(cv_arena *arena, cv_value decimal, int shift, cv_str *bytes) {
    cv_buffer digits = {0};
    write_magnitude(&digits, decimal);
    bool is_zero = digits.data[0] == '0';
    for (; shift > 0 && !is_zero; shift--)
        cv_buffer_add_byte(&digits, '0');
    for (; shift < 0 && !is_zero && digits.data[digits.size - 1] == '0'; shift++)
        digits.size--;
    bool exact = shift == 0 || is_zero;
    if (exact)
        *bytes = unscaled_bytes(arena, &(struct spelling){.negative = is_negative(decimal),
                                                          .whole = cv_buffer_str(&digits)});
    cv_buffer_free(&digits);
    return exact;
}

bool cv_decimal_rescale(cv_arena *arena, cv_value decimal, int16_t scale, cv_value *out) {
    int shift = scale - decimal.scale;
    cv_str bytes = cv_value_str(decimal);
    if (shift != 0 && abs(shift) <= 19 && decimal.size <= sizeof(int64_t)) {
        uint64_t magnitude = (uint64_t)small_magnitude(decimal), power = 1;
        for (int i = abs(shift); i > 0; i--)
            power *= 10;
        if (shift < 0 && magnitude % power != 0)
            return false;
        bytes = small_bytes(arena, is_negative(decimal),
                            shift < 0 ? magnitude / power : (uint128)magnitude * power);
    } else if (shift != 0 && !rescale_as_text(arena, decimal, shift, &bytes)) {
        return false;
    }
    *out = cv_decimal(bytes, scale);
    return true;
}
