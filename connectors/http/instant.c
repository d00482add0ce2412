/* instant.c - reads and writes the times of items. */
#include "connectors/http/instant.h"

#include <culvert/text.h>

#define FIRST_MS INT64_C(-62167219200000)
#define LAST_MS INT64_C(253402300799999)

/* SimpleDateFormat's form of a pattern, with or without its parts in brackets. */
static cv_str simplify(cv_arena *arena, cv_str pattern, bool optional_parts, bool *zoned) {
    char *simple = cv_arena_alloc(arena, pattern.size);
    size_t size = 0;
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < pattern.size; i++) {
        char c = pattern.data[i];
        quoted ^= c == '\'';
        if (!quoted && (c == '[' || c == ']')) {
            depth += c == '[' ? 1 : -1;
        } else if (optional_parts || depth == 0) {
            simple[size++] = quoted ? c : c == 'u' ? 'y' : c == 'x' ? 'X' : c;
            *zoned = *zoned || (!quoted && c && strchr("XxZz", c));
        }
    }
    return cv_str_of(simple, size);
}

cv_status spelling_set_pattern(struct spelling *spelling, cv_arena *arena, cv_str pattern,
                               cv_error *err) {
    for (size_t i = 0; i < CV_COUNT(spelling->formats); i++) {
        cv_str simple = simplify(arena, pattern, i == 0, &spelling->zoned[i]);
        spelling->formats[i] = cv_date_format_new(arena, simple, err);
        if (!spelling->formats[i])
            return err->status;
    }
    return CV_OK;
}

static int32_t finer_digits(cv_str iso) {
    size_t at = 0;
    while (iso.data[at] != '.' && iso.data[at] != ',')
        at++;
    int32_t nanos = 0, worth = 100000;
    for (at += 4; at < iso.size && iso.data[at] >= '0' && iso.data[at] <= '9'; at++, worth /= 10)
        nanos += (iso.data[at] - '0') * worth;
    return nanos;
}

static bool read_local(const struct spelling *spelling, cv_str text, struct instant *instant,
                       bool *zoned) {
    uint32_t found;
    *zoned = true;
    if (!spelling->no_millis && cv_str_to_int64(text, &instant->ms))
        return true;
    int64_t iso_ms;
    bool is_iso = cv_read_iso(text, CV_TIMESTAMP, &iso_ms, &found);
    /* A pattern reads nothing below a millisecond. */
    instant->nanos = is_iso && found & CV_ISO_FINER ? finer_digits(text) : 0;
    for (size_t i = 0; i < CV_COUNT(spelling->formats) && spelling->formats[i]; i++) {
        cv_error ignored;
        *zoned = spelling->zoned[i];
        if (cv_date_format_read(spelling->formats[i], text, &instant->ms, &ignored) == CV_OK)
            return true;
    }
    *zoned = found & CV_ISO_ZONED;
    instant->ms = is_iso ? iso_ms : 0;
    return is_iso;
}

static bool is_in_range(int64_t ms) { return ms >= FIRST_MS && ms <= LAST_MS; }

bool instant_read(const struct spelling *spelling, cv_str text, struct instant *instant) {
    bool zoned;
    *instant = (struct instant){0};
    if (!read_local(spelling, text, instant, &zoned) || !is_in_range(instant->ms))
        return false;
    if (!zoned && spelling->zone) {
        int64_t fraction = cv_instant_time(instant->ms) % 1000;
        instant->ms =
            cv_zone_instant(spelling->zone, (instant->ms - fraction) / 1000) * 1000 + fraction;
    }
    return is_in_range(instant->ms);
}

cv_str instant_text(cv_arena *arena, struct instant instant) {
    cv_civil date = cv_civil_from_days(cv_instant_day(instant.ms));
    int time = (int)cv_instant_time(instant.ms), fraction = time % 1000 * 1000000 + instant.nanos;
    int digits = 9;
    for (; digits > 0 && fraction % 1000 == 0; digits -= 3)
        fraction /= 1000;
    return cv_str_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d%s%.*dZ", date.year, date.month,
                         date.day, time / 3600000, time / 60000 % 60, time / 1000 % 60,
                         digits > 0 ? "." : "", digits, fraction);
}
