/* date_pattern.h - a compiled date pattern, and the calendar that its writer and reader share. */
#ifndef CULVERT_SDK_DATE_PATTERN_H
#define CULVERT_SDK_DATE_PATTERN_H

#include <culvert/date_format.h>
#include <culvert/text.h>

enum date_field {
    DATE_ERA, /* 0 for BC, 1 for AD. */
    DATE_YEAR,
    DATE_MONTH,
    DATE_DAY,
    DATE_WEEKDAY, /* Monday is 1. */
    DATE_DAY_OF_YEAR,
    DATE_WEEK_YEAR,
    DATE_WEEK,
    DATE_WEEK_OF_MONTH,
    DATE_WEEKDAY_IN_MONTH,
    DATE_HALF, /* 0 for AM, 1 for PM. */
    DATE_HOUR,
    DATE_HOUR_OF_HALF,
    DATE_MINUTE,
    DATE_SECOND,
    DATE_MILLISECOND,
    DATE_ZONE, /* Minutes east of Greenwich. */
    DATE_FIELD_COUNT,
};

#define DATE_BIT(field) (1U << (field))
#define DATE_WEEK_BITS                                                                             \
    (DATE_BIT(DATE_WEEK_YEAR) | DATE_BIT(DATE_WEEK) | DATE_BIT(DATE_WEEK_OF_MONTH) |               \
     DATE_BIT(DATE_WEEKDAY_IN_MONTH))

struct date_name {
    const char *full, *brief;
};

/* What a pattern letter stands for. A clock that shows `max` for zero has `wraps`. */
struct date_letter {
    const char *meaning;
    const struct date_name *names; /* Of the values from `min` to `max`. */
    enum date_field field;
    int32_t min, max;
    char letter;
    bool wraps;
};

enum date_style { DATE_LITERAL, DATE_NUMBER, DATE_FRACTION, DATE_NAME, DATE_OFFSET };

struct date_part {
    enum date_style style;
    char literal;
    const struct date_letter *letter;
    size_t width; /* How often the letter is repeated. */
};

struct cv_date_format {
    struct date_part *parts;
    size_t count;
    uint32_t fields;       /* The DATE_BIT of each field that a part names. */
    int64_t century_start; /* The first day that a year of two digits can stand for. */
};

/* Sets the fields of a day: those in `wanted`, and perhaps more. */
void date_describe_day(int64_t days, uint32_t wanted, int32_t fields[DATE_FIELD_COUNT]);

#endif
