/* moment.c - converts points in time, and writes them. */
#include "connectors/jdbc/moment.h"

#include <culvert/postgres.h>
#include <math.h>
#include <stdlib.h>

#define MOST_TICK_DIGITS 30
#define JULIAN_DAY_OF_1800 2378497
#define JULIAN_DAY_OF_1970 2440587.5
#define JULIAN_DAY_OF_2200 2524594
#define LAST_JULIAN_DAY 5373484.5 /* The end of the year 9999. */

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

static bool read_text(cv_str text, struct moment *at, bool *local) {
    int32_t micros;
    int64_t millis;
    uint32_t found;
    if (cv_pg_read_timestamp(text, &at->seconds, &micros)) {
        const char *time = memchr(text.data, ' ', text.size);
        size_t size = text.size - (size_t)(time - text.data);
        at->nanos = micros * 1000;
        *local = !memchr(time, '+', size) && !memchr(time, '-', size);
    } else if (cv_read_iso(text, CV_TIMESTAMP, &millis, &found)) {
        *at = moment_of(millis, MILLIS);
        *local = !(found & CV_ISO_ZONED);
    } else if (cv_str_is(text, "infinity") || cv_str_is(text, "-infinity")) {
        *at = (struct moment){.seconds = text.data[0] == '-' ? FIRST_SECOND : LAST_SECOND};
    } else {
        return moment_read_ticks(text, MILLIS, at);
    }
    return true;
}

bool moment_read(cv_value cell, struct moment *at, bool *local) {
    *local = false;
    /* SQLite stores noon's Julian day as an integer. As milliseconds these span three minutes. */
    if (cell.type == CV_INT64 && cell.as.integer >= JULIAN_DAY_OF_1800 &&
        cell.as.integer < JULIAN_DAY_OF_2200)
        cell = cv_float64((double)cell.as.integer);
    if (cell.type == CV_INT64)
        *at = moment_of(cell.as.integer, MILLIS);
    else if (cell.type == CV_FLOAT64 && cell.as.real >= 0 && cell.as.real < LAST_JULIAN_DAY)
        *at =
            moment_of(llround((cell.as.real - JULIAN_DAY_OF_1970) * DAY_SECONDS * MILLIS), MILLIS);
    else
        return cell.type == CV_STRING && read_text(cv_value_str(cell), at, local);
    return true;
}

struct moment moment_from_local(const cv_zone *zone, struct moment local) {
    if (moment_is_finite(local))
        local.seconds = cv_zone_instant(zone, local.seconds);
    return local;
}

struct moment moment_to_local(const cv_zone *zone, struct moment at) {
    if (moment_is_finite(at))
        at.seconds += cv_zone_offset(zone, at.seconds);
    return at;
}

void write_ticks(cv_buffer *out, struct moment at, int32_t per_second) {
    int64_t ticks;
    if (moment_ticks(at, per_second, &ticks)) {
        cv_write_int64(out, ticks);
        return;
    }
    int32_t fraction = at.nanos / (NANOS / per_second);
    bool borrows = at.seconds < 0 && fraction > 0;
    cv_write_int64(out, at.seconds + borrows);
    for (int32_t worth = per_second / 10; worth > 0; worth /= 10)
        cv_buffer_add_byte(out, '0' + (borrows ? per_second - fraction : fraction) / worth % 10);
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
static const char *write_day(cv_buffer *out, bool legacy, int64_t days) {
    cv_civil date = legacy ? cv_legacy_from_days(days) : cv_civil_from_days(days);
    int32_t year = date.year > 0 ? date.year : 1 - date.year;
    for (int32_t least = 1000; least > year; least /= 10)
        cv_buffer_add_byte(out, '0');
    cv_write_int64(out, year);
    write_digits(out, '-', date.month, 2);
    write_digits(out, '-', date.day, 2);
    return date.year > 0 ? "" : " BC";
}

bool write_iso(cv_buffer *out, struct moment local, int32_t per_second) {
    int64_t day = moment_day(local);
    int32_t year = cv_civil_from_days(day).year;
    write_day(out, false, day);
    write_clock(out, 'T', local.seconds - day * DAY_SECONDS);
    write_digits(out, '.', local.nanos / (NANOS / per_second), per_second == NANOS ? 9 : 6);
    return year >= 1 && year <= 9999;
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
    cv_buffer_add_cstr(out, write_day(out, calendar->legacy, days));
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
    int32_t offset = calendar->zone ? cv_zone_offset(calendar->zone, at.seconds) : 0;
    at.seconds += offset;
    int64_t day = moment_day(at);
    const char *era = write_day(out, calendar->legacy, day);
    write_clock(out, ' ', at.seconds - day * DAY_SECONDS);
    write_fraction_and_offset(out, at.nanos, offset);
    cv_buffer_add_cstr(out, era);
}
