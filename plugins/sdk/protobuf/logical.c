/* logical.c - Connect's dates, times and decimals, to and from the fields of their messages. */
#include "mapping.h"
#include <culvert/text.h>

#define NANOS_PER_MILLI 1000000
#define MILLIS_PER_DAY 86400000
#define FIRST_SECOND (-62135596800) /* Of year 1. */
#define LAST_SECOND 253402300799    /* Of year 9999. */
#define MAX_DECIMAL_SIZE 62000      /* Bytes that hold fewer than CV_MAX_DECIMAL_DIGITS. */

#define BAD_TIMESTAMP "a timestamp is outside the years 1 to 9999, or its nanos are out of range"
#define BAD_TIME "a time of day is out of range"
#define LONG_DECIMAL "a decimal has too many digits"

enum pb_kind pb_logical_kind(cv_logical logical) {
    static const enum pb_kind kinds[] = {[CV_DECIMAL] = PB_DECIMAL,
                                         [CV_DATE] = PB_DATE,
                                         [CV_TIME] = PB_TIME,
                                         [CV_TIMESTAMP] = PB_TIMESTAMP};
    return kinds[logical];
}

static bool within(int64_t number, int64_t min, int64_t max) {
    return number >= min && number <= max;
}

/* BigDecimal's precision. */
static int64_t count_digits(cv_str unscaled) {
    bool negative = unscaled.size > 0 && (int8_t)unscaled.data[0] < 0;
    if (unscaled.size > sizeof(unsigned __int128)) {
        cv_buffer text = {0};
        cv_write_decimal(&text, cv_decimal(unscaled, 0));
        size_t count = text.size - negative;
        cv_buffer_free(&text);
        return (int64_t)count;
    }
    unsigned __int128 bits = negative ? ~(unsigned __int128)0 : 0, power = 10;
    for (size_t i = 0; i < unscaled.size; i++)
        bits = bits << 8 | (uint8_t)unscaled.data[i];
    bits = negative ? 0 - bits : bits;
    int64_t count = 1;
    for (; count < 39 && bits >= power; power *= 10)
        count++;
    return count;
}

/* Drops the last digits of a whole number, rounding half up. One more goes if that adds a digit. */
static cv_str drop_digits(cv_arena *arena, cv_str unscaled, int64_t *dropped) {
    cv_buffer text = {0};
    cv_write_decimal(&text, cv_decimal(unscaled, 0));
    size_t first = text.data[0] == '-';
    text.size -= *dropped;
    bool carry = text.data[text.size] >= '5';
    for (size_t i = text.size; carry && i-- > first;) {
        carry = text.data[i] == '9';
        text.data[i] = (char)(carry ? '0' : text.data[i] + 1);
    }
    if (carry) {
        text.data[first] = '1';
        ++*dropped;
    }
    cv_value rounded;
    cv_read_decimal(arena, cv_buffer_str(&text), &rounded);
    cv_buffer_free(&text);
    return cv_value_str(rounded);
}

static const char *join_decimal(const struct pb_parts *parts, cv_arena *arena, cv_value *value) {
    cv_str bytes = parts->unscaled.size ? parts->unscaled : cv_str_of("", 1);
    while (bytes.size > 1 && (int8_t)bytes.data[0] == (int8_t)bytes.data[1] >> 7)
        bytes = cv_str_of(bytes.data + 1, bytes.size - 1);
    if (bytes.size > MAX_DECIMAL_SIZE)
        return LONG_DECIMAL;
    int64_t precision = (uint32_t)parts->numbers[1], scale = (int32_t)parts->numbers[2];
    int64_t dropped = precision ? count_digits(bytes) - precision : 0;
    if (dropped > 0) {
        bytes = drop_digits(arena, bytes, &dropped);
        scale -= dropped;
    }
    *value = cv_decimal(bytes, (int16_t)scale);
    return scale == value->scale ? NULL : "a decimal's scale is not from -32768 to 32767";
}

static const char *join_date(const int64_t *numbers, cv_value *value) {
    cv_civil date = {(int32_t)numbers[0], (int32_t)numbers[1], (int32_t)numbers[2]};
    *value = cv_null();
    if (!date.year && !date.month && !date.day)
        return NULL;
    if (!cv_civil_is_valid(date))
        return "a date lacks its month or day, or is not in the calendar";
    *value = cv_temporal(CV_DATE, cv_days_from_civil(date));
    return within(value->as.integer, INT32_MIN, INT32_MAX) ? NULL : "a date is out of range";
}

static const char *join_time(const int64_t *numbers, cv_value *value) {
    if (!within(numbers[0], 0, 24) || !within(numbers[1], 0, 59) || !within(numbers[2], 0, 59) ||
        !within(numbers[3], 0, 999999999))
        return BAD_TIME;
    int64_t seconds = (numbers[0] * 60 + numbers[1]) * 60 + numbers[2];
    *value = cv_temporal(CV_TIME, seconds * 1000 + numbers[3] / NANOS_PER_MILLI);
    return value->as.integer <= MILLIS_PER_DAY ? NULL : BAD_TIME;
}

const char *pb_logical_join(enum pb_kind kind, const struct pb_parts *parts, cv_arena *arena,
                            cv_value *value) {
    const int64_t *numbers = parts->numbers;
    if (kind == PB_DECIMAL)
        return join_decimal(parts, arena, value);
    if (kind == PB_DATE)
        return join_date(numbers, value);
    if (kind == PB_TIME)
        return join_time(numbers, value);
    if (!within(numbers[0], FIRST_SECOND, LAST_SECOND) || !within(numbers[1], 0, 999999999))
        return BAD_TIMESTAMP;
    *value = cv_temporal(CV_TIMESTAMP, numbers[0] * 1000 + numbers[1] / NANOS_PER_MILLI);
    return NULL;
}

const char *pb_logical_split(enum pb_kind kind, cv_value value, struct pb_parts *parts) {
    if (kind == PB_DECIMAL) {
        cv_str bytes = cv_value_str(value);
        if (bytes.size > MAX_DECIMAL_SIZE)
            return LONG_DECIMAL;
        *parts = (struct pb_parts){{0, count_digits(bytes), value.scale}, bytes};
        return NULL;
    }
    int64_t number = value.as.integer;
    if (kind == PB_DATE) {
        cv_civil date = cv_civil_from_days(number);
        *parts = (struct pb_parts){.numbers = {date.year, date.month, date.day}};
        return NULL;
    }
    int64_t seconds = number / 1000 - (number % 1000 < 0);
    int64_t nanos = (number % 1000 + 1000) % 1000 * NANOS_PER_MILLI;
    if (kind == PB_TIME) {
        *parts =
            (struct pb_parts){.numbers = {seconds / 3600, seconds / 60 % 60, seconds % 60, nanos}};
        return within(number, 0, MILLIS_PER_DAY) ? NULL : BAD_TIME;
    }
    *parts = (struct pb_parts){.numbers = {seconds, nanos}};
    return within(seconds, FIRST_SECOND, LAST_SECOND) ? NULL : BAD_TIMESTAMP;
}
