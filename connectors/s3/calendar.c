/* calendar.c - Joda's patterns differ from SimpleDateFormat's: Y is the year of the calendar, and
 * weeks are ISO's. So each letter is given to strftime, whose locale is always C here. */
#include "connectors/s3/calendar.h"

#include <culvert/date_format.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

struct letter {
    char symbol;
    const char *number;                 /* For strftime; NULL if it is not one of its numbers. */
    const char *short_name, *full_name; /* For strftime. */
};

static const struct letter letters[] = {
    {'Y', "%Y", NULL, NULL}, {'y', "%Y", NULL, NULL}, {'x', "%G", NULL, NULL},
    {'w', "%V", NULL, NULL}, {'e', "%u", NULL, NULL}, {'E', NULL, "%a", "%A"},
    {'D', "%j", NULL, NULL}, {'M', "%m", "%b", "%B"}, {'d', "%d", NULL, NULL},
    {'a', NULL, "%p", "%p"}, {'K', "%I", NULL, NULL}, {'h', "%I", NULL, NULL},
    {'H', "%H", NULL, NULL}, {'k', "%H", NULL, NULL}, {'m', "%M", NULL, NULL},
    {'s', "%S", NULL, NULL}, {'S', NULL, NULL, NULL}, {'Z', NULL, NULL, NULL},
};

struct piece {
    const struct letter *letter; /* NULL for a literal. */
    int width;
    char literal;
};

struct pattern {
    struct piece *pieces;
    size_t count;
};

static const struct letter *find_letter(char symbol, int width, cv_error *err) {
    for (size_t i = 0; i < CV_COUNT(letters); i++)
        if (letters[i].symbol == symbol && (symbol != 'Z' || width <= 2))
            return &letters[i];
    cv_fail(err, CV_ERR_CONFIG, "the letter %c is not supported in a pattern", symbol);
    cv_hint(err, "Put plain text in single quotes, as in 'year'=YYYY/'month'=MM.");
    return NULL;
}

const struct pattern *pattern_new(cv_arena *arena, cv_str text, cv_error *err) {
    struct pattern *pattern = cv_arena_zero(arena, 1, sizeof *pattern);
    pattern->pieces = cv_arena_zero(arena, text.size, sizeof *pattern->pieces);
    bool quoted = false;
    for (size_t at = 0; at < text.size;) {
        char symbol = text.data[at++];
        struct piece piece = {.literal = symbol, .width = 1};
        if (symbol == '\'' && (at == text.size || text.data[at] != '\'')) {
            quoted = !quoted;
            continue;
        }
        if (symbol == '\'') {
            at++;
        } else if (!quoted && (symbol | 0x20) >= 'a' && (symbol | 0x20) <= 'z') {
            for (; at < text.size && text.data[at] == symbol; at++)
                piece.width++;
            piece.letter = find_letter(symbol, piece.width, err);
            if (!piece.letter)
                return NULL;
        }
        pattern->pieces[pattern->count++] = piece;
    }
    return pattern;
}

static bool is_name(const struct piece *piece) {
    return piece->letter && piece->letter->full_name &&
           (!piece->letter->number || piece->width >= 3);
}

bool pattern_has_names(const struct pattern *pattern) {
    for (size_t i = 0; i < pattern->count; i++)
        if (is_name(&pattern->pieces[i]))
            return true;
    return false;
}

static int64_t floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* The formats come from `letters`. */
static void write_field(const struct piece *piece, const struct tm *time, cv_buffer *out) {
    const struct letter *letter = piece->letter;
    char text[32];
    if (is_name(piece)) {
        strftime(text, sizeof text, piece->width >= 4 ? letter->full_name : letter->short_name,
                 time);
        cv_buffer_add_cstr(out, text);
        return;
    }
    strftime(text, sizeof text, letter->number, time);
    long number = strtol(text, NULL, 10);
    if (piece->width == 2 && strchr("Yyx", letter->symbol))
        number = labs(number) % 100;
    else if (letter->symbol == 'K')
        number %= 12;
    else if (letter->symbol == 'k' && number == 0)
        number = 24;
    cv_buffer_printf(out, "%.*ld", piece->width, number);
}

static void write_fraction(int milliseconds, int width, cv_buffer *out) {
    for (int worth = 100; width > 0; width--, worth /= 10)
        cv_buffer_add_byte(out, (char)('0' + (worth ? milliseconds / worth % 10 : 0)));
}

void pattern_write(const struct pattern *pattern, const cv_zone *zone, int64_t local,
                   cv_buffer *out) {
    int64_t seconds = floor_divide(local, 1000), instant = cv_zone_instant(zone, seconds);
    int32_t offset = cv_zone_offset(zone, instant);
    struct tm time;
    gmtime_r(&(time_t){instant + offset}, &time);
    for (const struct piece *piece = pattern->pieces; piece < pattern->pieces + pattern->count;
         piece++) {
        if (!piece->letter)
            cv_buffer_add_byte(out, piece->literal);
        else if (piece->letter->symbol == 'S')
            write_fraction((int)(local - seconds * 1000), piece->width, out);
        else if (piece->letter->symbol == 'Z')
            cv_buffer_printf(out, "%c%02d%s%02d", offset < 0 ? '-' : '+', abs(offset) / 3600,
                             piece->width == 2 ? ":" : "", abs(offset) / 60 % 60);
        else
            write_field(piece, &time, out);
    }
}

int64_t calendar_floor(const cv_zone *zone, int64_t instant, int64_t span) {
    int64_t local = instant + cv_zone_offset(zone, floor_divide(instant, 1000)) * INT64_C(1000);
    span = MIN(span, MAX_INSTANT);
    return floor_divide(local, span) * span;
}

int64_t calendar_next(const cv_zone *zone, int64_t instant, int64_t period) {
    int64_t midnight = calendar_floor(zone, instant, CV_DAY_MS) / 1000;
    int64_t today = cv_zone_instant(zone, midnight) * 1000;
    int64_t tomorrow = cv_zone_instant(zone, midnight + CV_DAY_MS / 1000) * 1000;
    return today + MIN(((instant - today) / period + 1) * period, tomorrow - today);
}
