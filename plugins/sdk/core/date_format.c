/* date_format.c - compiles SimpleDateFormat patterns, and writes instants by them. */
#include "date_pattern.h"

#include <time.h>

enum {
    MAX_YEAR = 292278994, /* The last that 64 bits of milliseconds reach. */
};

static const struct date_name eras[] = {{"BC", "BC"}, {"AD", "AD"}};
static const struct date_name halves[] = {{"AM", "AM"}, {"PM", "PM"}};
static const struct date_name months[] = {
    {"January", "Jan"},   {"February", "Feb"}, {"March", "Mar"},    {"April", "Apr"},
    {"May", "May"},       {"June", "Jun"},     {"July", "Jul"},     {"August", "Aug"},
    {"September", "Sep"}, {"October", "Oct"},  {"November", "Nov"}, {"December", "Dec"},
};
static const struct date_name weekdays[] = {
    {"Monday", "Mon"}, {"Tuesday", "Tue"},  {"Wednesday", "Wed"}, {"Thursday", "Thu"},
    {"Friday", "Fri"}, {"Saturday", "Sat"}, {"Sunday", "Sun"},
};

static const struct date_letter letters[] = {
    {"era", eras, DATE_ERA, 0, 1, 'G', false},
    {"year", NULL, DATE_YEAR, 1, MAX_YEAR, 'y', false},
    {"week year", NULL, DATE_WEEK_YEAR, 1, MAX_YEAR, 'Y', false},
    {"month", months, DATE_MONTH, 1, 12, 'M', false},
    {"month", months, DATE_MONTH, 1, 12, 'L', false},
    {"week", NULL, DATE_WEEK, 1, 53, 'w', false},
    {"week of the month", NULL, DATE_WEEK_OF_MONTH, 1, 6, 'W', false},
    {"day of the year", NULL, DATE_DAY_OF_YEAR, 1, 366, 'D', false},
    {"day", NULL, DATE_DAY, 1, 31, 'd', false},
    {"weekday's place in the month", NULL, DATE_WEEKDAY_IN_MONTH, 1, 5, 'F', false},
    {"weekday", weekdays, DATE_WEEKDAY, 1, 7, 'E', false},
    {"weekday", NULL, DATE_WEEKDAY, 1, 7, 'u', false},
    {"AM or PM", halves, DATE_HALF, 0, 1, 'a', false},
    {"hour", NULL, DATE_HOUR, 0, 23, 'H', false},
    {"hour", NULL, DATE_HOUR, 1, 24, 'k', true},
    {"hour on a 12-hour clock", NULL, DATE_HOUR_OF_HALF, 0, 11, 'K', false},
    {"hour on a 12-hour clock", NULL, DATE_HOUR_OF_HALF, 1, 12, 'h', true},
    {"minute", NULL, DATE_MINUTE, 0, 59, 'm', false},
    {"second", NULL, DATE_SECOND, 0, 59, 's', false},
    {"millisecond", NULL, DATE_MILLISECOND, 0, 999, 'S', false},
    {"time zone", NULL, DATE_ZONE, 0, 0, 'z', false},
    {"time zone", NULL, DATE_ZONE, 0, 0, 'Z', false},
    {"time zone", NULL, DATE_ZONE, 0, 0, 'X', false},
};

static int32_t days_since_sunday(int64_t days) { return ((days + 4) % 7 + 7) % 7; }

static int32_t days_since_new_year(int64_t days, int32_t year) {
    return days - cv_days_from_legacy((cv_civil){year, 1, 1});
}

void date_describe_day(int64_t days, uint32_t wanted, int32_t fields[DATE_FIELD_COUNT]) {
    cv_civil date = cv_legacy_from_days(days);
    fields[DATE_ERA] = date.year > 0;
    fields[DATE_YEAR] = date.year > 0 ? date.year : 1 - date.year;
    fields[DATE_MONTH] = date.month;
    fields[DATE_DAY] = date.day;
    fields[DATE_WEEKDAY] = (days_since_sunday(days) + 6) % 7 + 1;
    if (!(wanted & (DATE_WEEK_BITS | DATE_BIT(DATE_DAY_OF_YEAR))))
        return;
    /* The week that holds 1 January is the first, so a week belongs to its Saturday's year. */
    int64_t saturday = days + 6 - days_since_sunday(days);
    int64_t first = cv_days_from_legacy((cv_civil){date.year, date.month, 1});
    fields[DATE_DAY_OF_YEAR] = days_since_new_year(days, date.year) + 1;
    fields[DATE_WEEK_YEAR] = cv_legacy_from_days(saturday).year;
    fields[DATE_WEEK] = days_since_new_year(saturday, fields[DATE_WEEK_YEAR]) / 7 + 1;
    fields[DATE_WEEK_OF_MONTH] = (saturday - first) / 7 + 1;
    fields[DATE_WEEKDAY_IN_MONTH] = (days - first) / 7 + 1;
}

static enum date_style style_of(const struct date_letter *letter, size_t width,
                                const struct date_part *before) {
    if (letter->field == DATE_ZONE)
        return DATE_OFFSET;
    if (letter->names && (letter->field != DATE_MONTH || width >= 3))
        return DATE_NAME;
    if (letter->field != DATE_MILLISECOND || !before)
        return DATE_NUMBER;
    bool fraction = before->letter ? before->letter->field == DATE_SECOND
                                   : before->literal == '.' || before->literal == ',';
    return fraction ? DATE_FRACTION : DATE_NUMBER;
}

static cv_status add_field(cv_date_format *format, char symbol, size_t width, cv_error *err) {
    const struct date_letter *letter = letters;
    while (letter < letters + CV_COUNT(letters) && letter->letter != symbol)
        letter++;
    if (letter == letters + CV_COUNT(letters)) {
        cv_fail(err, CV_ERR_CONFIG, "the letter %c has no meaning in a date pattern", symbol);
        return cv_hint(err, "Put plain text in single quotes, as in yyyy-MM-dd'T'HH:mm:ss.");
    }
    if (symbol == 'X' && width > 3)
        return cv_fail(err, CV_ERR_CONFIG, "a time zone in a date pattern is X, XX or XXX");
    struct date_part *part = &format->parts[format->count];
    enum date_style style = style_of(letter, width, format->count ? part - 1 : NULL);
    *part = (struct date_part){.style = style, .letter = letter, .width = width};
    format->count++;
    format->fields |= DATE_BIT(letter->field);
    return CV_OK;
}

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

const cv_date_format *cv_date_format_new(cv_arena *arena, cv_str pattern, cv_error *err) {
    cv_date_format *format = cv_arena_zero(arena, 1, sizeof *format);
    format->parts = cv_arena_zero(arena, pattern.size, sizeof *format->parts);
    bool quoted = false;
    for (size_t at = 0; at < pattern.size;) {
        size_t start = at;
        char c = pattern.data[at++];
        if (c == '\'' && at < pattern.size && pattern.data[at] == '\'') {
            format->parts[format->count++].literal = pattern.data[at++];
        } else if (c == '\'') {
            quoted = !quoted;
        } else if (quoted || !is_letter(c)) {
            format->parts[format->count++].literal = c;
        } else {
            while (at < pattern.size && pattern.data[at] == c)
                at++;
            if (add_field(format, c, at - start, err) != CV_OK)
                return NULL;
        }
    }
    if (quoted) {
        cv_fail(err, CV_ERR_CONFIG, "a single quote in the date pattern is never closed");
        return NULL;
    }
    cv_civil start = cv_legacy_from_days(cv_instant_day(time(NULL) * INT64_C(1000)));
    start.year -= 80;
    format->century_start = cv_days_from_legacy(start);
    return format;
}

static void write_number(cv_buffer *out, int32_t number, size_t width) {
    if (number < 0) {
        cv_buffer_add_byte(out, '-');
        number = -number;
    }
    size_t digits = 1;
    for (int32_t rest = number; rest >= 10; rest /= 10)
        digits++;
    if (digits < width)
        digits = width;
    char *text = cv_buffer_reserve(out, digits);
    out->size += digits;
    for (; digits > 0; number /= 10)
        text[--digits] = (char)('0' + number % 10);
}

/* A short pattern still gets every digit, as in Java, so that nothing is lost. */
static void write_fraction(cv_buffer *out, int32_t milliseconds, size_t width) {
    write_number(out, milliseconds, milliseconds == 0 && width < 3 ? width : 3);
    if (width > 3)
        write_number(out, 0, width - 3);
}

static const char *utc_for(const struct date_part *part) {
    if (part->letter->letter == 'z')
        return part->width >= 4 ? "Coordinated Universal Time" : "UTC";
    return part->letter->letter == 'Z' ? "+0000" : "Z";
}

static void write_field(cv_buffer *out, const struct date_part *part, int32_t number) {
    const struct date_letter *letter = part->letter;
    bool year = letter->field == DATE_YEAR || letter->field == DATE_WEEK_YEAR;
    if (part->style == DATE_OFFSET) {
        cv_buffer_add_cstr(out, utc_for(part));
    } else if (part->style == DATE_NAME) {
        const struct date_name *name = &letter->names[number - letter->min];
        cv_buffer_add_cstr(out, part->width >= 4 ? name->full : name->brief);
    } else if (part->style == DATE_FRACTION) {
        write_fraction(out, number, part->width);
    } else if (year && part->width == 2) {
        write_number(out, number % 100, 2);
    } else {
        write_number(out, letter->wraps && number == 0 ? letter->max : number, part->width);
    }
}

void cv_date_format_write(const cv_date_format *format, int64_t instant, cv_buffer *out) {
    int32_t clock = cv_instant_time(instant);
    int32_t hour = clock / 3600000;
    int32_t fields[DATE_FIELD_COUNT] = {
        [DATE_HALF] = hour / 12,           [DATE_HOUR] = hour,
        [DATE_HOUR_OF_HALF] = hour % 12,   [DATE_MINUTE] = clock / 60000 % 60,
        [DATE_SECOND] = clock / 1000 % 60, [DATE_MILLISECOND] = clock % 1000,
    };
    date_describe_day(cv_instant_day(instant), format->fields, fields);
    for (size_t i = 0; i < format->count; i++) {
        const struct date_part *part = &format->parts[i];
        if (part->letter)
            write_field(out, part, fields[part->letter->field]);
        else
            cv_buffer_add_byte(out, part->literal);
    }
}
