/* date_read.c - reads instants by SimpleDateFormat patterns, strictly. */
#include "date_pattern.h"

#include <strings.h>

struct reader {
    const char *start, *at, *end;
    int32_t fields[DATE_FIELD_COUNT];
    uint32_t given;  /* The DATE_BIT of each field read so far. */
    bool short_year; /* Its century was left out. */
};

static const struct {
    const char *name;
    int32_t hours;
} zones[] = {
    {"Coordinated Universal Time", 0},
    {"Greenwich Mean Time", 0},
    {"UTC", 0},
    {"Z", 0},
    {"EST", -5},
    {"EDT", -4},
    {"CST", -6},
    {"CDT", -5},
    {"MST", -7},
    {"MDT", -6},
    {"PST", -8},
    {"PDT", -7},
    {"WET", 0},
    {"WEST", 1},
    {"CET", 1},
    {"CEST", 2},
    {"EET", 2},
    {"EEST", 3},
    {"JST", 9},
    {"KST", 9},
    {"AEST", 10},
    {"AEDT", 11},
    {"NZST", 12},
    {"NZDT", 13},
};

static bool has(const struct reader *in, enum date_field field) {
    return in->given & DATE_BIT(field);
}

static bool at_digit(const struct reader *in) {
    return in->at < in->end && *in->at >= '0' && *in->at <= '9';
}

static bool take_byte(struct reader *in, char byte) {
    bool found = in->at < in->end && *in->at == byte;
    in->at += found;
    return found;
}

static bool take_word(struct reader *in, const char *word) {
    size_t size = strlen(word);
    if ((size_t)(in->end - in->at) < size || strncasecmp(in->at, word, size) != 0)
        return false;
    in->at += size;
    return true;
}

/* Returns how many digits there were. A huge number stops growing, beyond every field's range. */
static size_t take_digits(struct reader *in, size_t most, int32_t *number) {
    size_t count = 0;
    for (*number = 0; count < most && at_digit(in); count++) {
        int64_t next = *number * INT64_C(10) + (*in->at++ - '0');
        *number = next < INT32_MAX ? next : INT32_MAX;
    }
    return count;
}

static bool take_fraction(struct reader *in, size_t most, int32_t *milliseconds) {
    size_t count = take_digits(in, most < 3 ? most : 3, milliseconds);
    int32_t dropped;
    take_digits(in, most - count, &dropped);
    for (size_t i = count; i < 3; i++)
        *milliseconds *= 10;
    return count > 0;
}

static bool take_name(struct reader *in, const struct date_letter *letter, int32_t *number) {
    for (*number = letter->min; *number <= letter->max; ++*number) {
        const struct date_name *name = &letter->names[*number - letter->min];
        if (take_word(in, name->full) || take_word(in, name->brief))
            return true;
    }
    return false;
}

/* Every zone letter reads every spelling: +09, +0900, +09:00, GMT+9:00, Z and the names. */
static bool take_zone(struct reader *in, int32_t *offset) {
    for (size_t i = 0; i < CV_COUNT(zones); i++) {
        *offset = zones[i].hours * 60;
        if (take_word(in, zones[i].name))
            return true;
    }
    *offset = 0;
    bool greenwich = take_word(in, "GMT");
    bool west = take_byte(in, '-');
    if (!west && !take_byte(in, '+'))
        return greenwich;
    int32_t hours, minutes = 0;
    if (take_digits(in, 2, &hours) < (greenwich ? 1 : 2))
        return false;
    if ((take_byte(in, ':') || at_digit(in)) && take_digits(in, 2, &minutes) < 2)
        return false;
    *offset = (west ? -1 : 1) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

static cv_status expected(const struct reader *in, const char *what, cv_error *err) {
    return cv_fail(err, CV_ERR_DATA, "expected the %s at character %td", what,
                   in->at - in->start + 1);
}

static cv_status read_number(const cv_date_format *format, const struct date_part *part,
                             size_t most, struct reader *in, int32_t *number, cv_error *err) {
    const struct date_letter *letter = part->letter;
    size_t digits = take_digits(in, most, number);
    if (digits == 0)
        return expected(in, letter->meaning, err);
    bool year = letter->field == DATE_YEAR || letter->field == DATE_WEEK_YEAR;
    if (year && part->width <= 2 && digits == 2) {
        int32_t first = cv_legacy_from_days(format->century_start).year;
        *number = first + (*number - first % 100 + 100) % 100;
        in->short_year = true;
    }
    if (*number < letter->min || *number > letter->max)
        return cv_fail(err, CV_ERR_DATA, "the %s (%c) is not between %d and %d", letter->meaning,
                       letter->letter, letter->min, letter->max);
    if (letter->wraps)
        *number %= letter->max;
    return CV_OK;
}

static cv_status read_field(const cv_date_format *format, size_t index, struct reader *in,
                            cv_error *err) {
    const struct date_part *part = &format->parts[index];
    const struct date_letter *letter = part->letter;
    while (take_byte(in, ' ') || take_byte(in, '\t')) {
    }
    /* Only its width ends a number that another one follows at once. */
    bool abuts = index + 1 < format->count &&
                 (part[1].style == DATE_NUMBER || part[1].style == DATE_FRACTION);
    size_t most = abuts ? part->width : SIZE_MAX;
    int32_t number = 0;
    if (part->style == DATE_NUMBER) {
        if (read_number(format, part, most, in, &number, err) != CV_OK)
            return err->status;
    } else if (!(part->style == DATE_FRACTION ? take_fraction(in, most, &number)
                 : part->style == DATE_NAME   ? take_name(in, letter, &number)
                                              : take_zone(in, &number))) {
        return expected(in, letter->meaning, err);
    }
    if (has(in, letter->field) && in->fields[letter->field] != number)
        return cv_fail(err, CV_ERR_DATA, "the %s is given twice, and differs", letter->meaning);
    in->fields[letter->field] = number;
    in->given |= DATE_BIT(letter->field);
    return CV_OK;
}

static bool day_agrees(const struct reader *in, int64_t days) {
    int32_t fields[DATE_FIELD_COUNT] = {0};
    date_describe_day(days, in->given, fields);
    for (int field = DATE_ERA; field <= DATE_WEEKDAY_IN_MONTH; field++)
        if (has(in, field) && in->fields[field] != fields[field])
            return false;
    return true;
}

/* The first day of the year, or of its first week, that agrees with all that was read. */
static bool find_day(const struct reader *in, int64_t *days) {
    const int32_t *fields = in->fields;
    bool by_week = has(in, DATE_WEEK_YEAR) && !has(in, DATE_YEAR);
    int32_t year = fields[by_week ? DATE_WEEK_YEAR : DATE_YEAR];
    year = fields[DATE_ERA] ? year : 1 - year;
    if (has(in, DATE_DAY_OF_YEAR) && !by_week) {
        *days = cv_days_from_legacy((cv_civil){year, 1, 1}) + fields[DATE_DAY_OF_YEAR] - 1;
        return cv_legacy_from_days(*days).year == year && day_agrees(in, *days);
    }
    *days = cv_days_from_legacy((cv_civil){year, fields[DATE_MONTH], fields[DATE_DAY]});
    if (!(in->given & DATE_WEEK_BITS) && (has(in, DATE_DAY) || !has(in, DATE_WEEKDAY)))
        return day_agrees(in, *days);
    *days = cv_days_from_legacy((cv_civil){year, 1, 1}) - (by_week ? 6 : 0);
    for (int64_t end = cv_days_from_legacy((cv_civil){year + 1, 1, 1}); *days < end; ++*days)
        if (day_agrees(in, *days))
            return true;
    return false;
}

static cv_status resolve(const cv_date_format *format, struct reader *in, int64_t *instant,
                         cv_error *err) {
    int32_t *fields = in->fields;
    if (has(in, DATE_WEEK_YEAR) && !has(in, DATE_WEEK) && !has(in, DATE_YEAR))
        return cv_fail(err, CV_ERR_DATA,
                       "the pattern has a week year (Y) but no week; the calendar year is y");
    /* Today, 80 years ago, parts the two centuries that share those digits. */
    if (in->short_year &&
        cv_days_from_legacy((cv_civil){fields[DATE_YEAR], fields[DATE_MONTH], fields[DATE_DAY]}) <=
            format->century_start)
        fields[DATE_YEAR] += 100;
    int64_t days;
    if (!find_day(in, &days))
        return cv_fail(err, CV_ERR_DATA, "there is no such day");
    int64_t hour = fields[DATE_HALF] * 12 + fields[DATE_HOUR_OF_HALF];
    if (has(in, DATE_HOUR)) {
        hour = fields[DATE_HOUR];
        if ((has(in, DATE_HALF) && fields[DATE_HALF] != hour / 12) ||
            (has(in, DATE_HOUR_OF_HALF) && fields[DATE_HOUR_OF_HALF] != hour % 12))
            return cv_fail(err, CV_ERR_DATA, "the 24-hour and 12-hour clocks disagree");
    }
    int64_t minutes = hour * 60 + fields[DATE_MINUTE] - fields[DATE_ZONE];
    int64_t clock = (minutes * 60 + fields[DATE_SECOND]) * 1000 + fields[DATE_MILLISECOND];
    if (__builtin_mul_overflow(days, CV_DAY_MS, instant) ||
        __builtin_add_overflow(*instant, clock, instant))
        return cv_fail(err, CV_ERR_DATA, "the year is out of range");
    return CV_OK;
}

cv_status cv_date_format_read(const cv_date_format *format, cv_str text, int64_t *instant,
                              cv_error *err) {
    const char *start = text.data ? text.data : "";
    struct reader in = {
        .start = start,
        .at = start,
        .end = start + text.size,
        .fields = {[DATE_ERA] = 1, [DATE_YEAR] = 1970, [DATE_MONTH] = 1, [DATE_DAY] = 1},
    };
    for (size_t i = 0; i < format->count; i++) {
        if (format->parts[i].letter) {
            if (read_field(format, i, &in, err) != CV_OK)
                return err->status;
        } else if (!take_byte(&in, format->parts[i].literal)) {
            return expected(&in, "pattern's plain text", err);
        }
    }
    if (cv_str_trim(cv_str_of(in.at, in.end - in.at)).size > 0)
        return cv_fail(err, CV_ERR_DATA,
                       "the text goes on after the pattern ends, at character %td",
                       in.at - in.start + 1);
    return resolve(format, &in, instant, err);
}

bool cv_date_format_has_zone(const cv_date_format *format) {
    return format->fields & DATE_BIT(DATE_ZONE);
}
