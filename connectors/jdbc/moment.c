/* moment.c - converts points in time, and writes them. */
#include "connectors/jdbc/moment.h"

#include <stdlib.h>

#define MOST_TICK_DIGITS 30

static struct moment split(__int128 ticks, int32_t per_second) {
    int32_t rest = (int32_t)(ticks % per_second);
    return (struct moment){(int64_t)(ticks / per_second) - (rest < 0),
                           (rest < 0 ? rest + per_second : rest) * (NANOS / per_second)};
}

struct moment moment_of(int64_t ticks, int32_t per_second) { return split(ticks, per_second); }

bool moment_read_ticks(cv_str text, int32_t per_second, struct moment *at) {
    bool negative = cv_str_starts_with(text, "-");
    if (text.size == negative || text.size > MOST_TICK_DIGITS)
        return false;
    __int128 ticks = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        ticks = ticks * 10 + (text.data[i] - '0');
    }
    if (ticks / per_second > -FIRST_SECOND)
        return false;
    *at = split(negative ? -ticks : ticks, per_second);
    return true;
}

bool moment_ticks(struct moment at, int32_t per_second, int64_t *ticks) {
    __int128 wide = (__int128)at.seconds * per_second + at.nanos / (NANOS / per_second);
    *ticks = (int64_t)wide;
    return *ticks == wide;
}

int64_t moment_day(struct moment at) {
    return at.seconds / DAY_SECONDS - (at.seconds % DAY_SECONDS < 0);
}

static void write_digits(cv_buffer *out, char before, uint32_t number, size_t count) {
    char *text = cv_buffer_reserve(out, count + 1);
    text[0] = before;
    for (size_t i = count; i > 0; i--, number /= 10)
        text[i] = (char)('0' + number % 10);
    out->size += count + 1;
}

static void write_clock(cv_buffer *out, char before, uint32_t seconds) {
    write_digits(out, before, seconds / 3600, 2);
    write_digits(out, ':', seconds / 60 % 60, 2);
    write_digits(out, ':', seconds % 60, 2);
}

/* Returns the era, which goes at the very end. */
static const char *write_day(cv_buffer *out, const struct calendar *calendar, int64_t days) {
    cv_civil date = calendar->legacy ? cv_legacy_from_days(days) : cv_civil_from_days(days);
    int32_t year = date.year > 0 ? date.year : 1 - date.year;
    for (int32_t least = 1000; least > year; least /= 10)
        cv_buffer_add_byte(out, '0');
    cv_write_int64(out, year);
    write_digits(out, '-', date.month, 2);
    write_digits(out, '-', date.day, 2);
    return date.year > 0 ? "" : " BC";
}

static void write_fraction_and_offset(cv_buffer *out, int32_t nanos, int32_t offset) {
    if (nanos % MICROS != 0)
        write_digits(out, '.', nanos, 9);
    else if (nanos != 0)
        write_digits(out, '.', nanos / MICROS, 3);
    if (offset % 3600 == 0)
        write_digits(out, offset < 0 ? '-' : '+', abs(offset) / 3600, 2);
    else
        write_clock(out, offset < 0 ? '-' : '+', abs(offset));
}

void write_date(cv_buffer *out, const struct calendar *calendar, int64_t days) {
    if (calendar->shifts_dates)
        days -= cv_zone_offset(calendar->zone, days * DAY_SECONDS) < 0;
    cv_buffer_add_cstr(out, write_day(out, calendar, days));
}

void write_time(cv_buffer *out, const struct calendar *calendar, struct moment at) {
    int32_t offset = cv_zone_offset(calendar->zone, at.seconds);
    at.seconds += offset;
    if (offset != 0 || at.seconds != DAY_SECONDS) /* 24:00 is a time. */
        at.seconds -= moment_day(at) * DAY_SECONDS;
    write_digits(out, (char)('0' + at.seconds / 36000), at.seconds / 3600 % 10, 1);
    write_digits(out, ':', at.seconds / 60 % 60, 2);
    write_digits(out, ':', at.seconds % 60, 2);
    write_fraction_and_offset(out, at.nanos, offset);
}

void write_timestamp(cv_buffer *out, const struct calendar *calendar, struct moment at) {
    if (!moment_is_finite(at)) {
        cv_buffer_add_cstr(out, at.seconds < 0 ? "-infinity" : "infinity");
        return;
    }
    int32_t offset = cv_zone_offset(calendar->zone, at.seconds);
    at.seconds += offset;
    int64_t day = moment_day(at);
    const char *era = write_day(out, calendar, day);
    write_clock(out, ' ', at.seconds - day * DAY_SECONDS);
    write_fraction_and_offset(out, at.nanos, offset);
    cv_buffer_add_cstr(out, era);
}
