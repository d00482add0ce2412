/* civil.c - the proleptic Gregorian calendar.
 *
 * Years are counted from March, which puts the leap day last, and the calendar repeats every 400
 * years. From March on, five months have 153 days. */
#include "plugins/sdk/core/civil.h"

#define DAYS_PER_400_YEARS 146097
#define DAYS_FROM_MARCH_OF_YEAR_0 719468 /* To 1970. */
#define DAYS_PER_4_YEARS 1461
#define GREGORIAN_REFORM (-141427) /* 15 October 1582. */

static cv_civil civil_from_march(int64_t year, int64_t day) {
    int64_t month = (5 * day + 2) / 153;
    return (cv_civil){(int32_t)(year + (month >= 10)), (int32_t)((month + 2) % 12 + 1),
                      (int32_t)(day - (153 * month + 2) / 5 + 1)};
}

static int64_t days_before_year(int64_t year) {
    return year * 365 + year / 4 - year / 100 + year / 400;
}

cv_civil cv_civil_from_days(int64_t days) {
    days += DAYS_FROM_MARCH_OF_YEAR_0;
    int64_t cycle = floor_divide(days, DAYS_PER_400_YEARS);
    int64_t day = days - cycle * DAYS_PER_400_YEARS, year = day / 365;
    year -= days_before_year(year) > day;
    return civil_from_march(cycle * 400 + year, day - days_before_year(year));
}

int64_t cv_days_from_civil(cv_civil date) {
    int64_t year = (int64_t)date.year - (date.month <= 2), cycle = floor_divide(year, 400);
    int64_t month = ((int64_t)date.month + 9) % 12;
    return cycle * DAYS_PER_400_YEARS + days_before_year(year - cycle * 400) +
           (153 * month + 2) / 5 + date.day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

bool cv_civil_is_valid(cv_civil date) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= lengths[date.month - 1] + (date.month == 2 && leap);
}

cv_civil cv_legacy_from_days(int64_t days) {
    if (days >= GREGORIAN_REFORM)
        return cv_civil_from_days(days);
    days += DAYS_FROM_MARCH_OF_YEAR_0 + 2; /* The Julian calendar was two days ahead then. */
    int64_t year = floor_divide(4 * days + 3, DAYS_PER_4_YEARS);
    return civil_from_march(year, days - floor_divide(year * DAYS_PER_4_YEARS, 4));
}

int64_t cv_days_from_legacy(cv_civil date) {
    int64_t days = cv_days_from_civil((cv_civil){date.year, date.month, 1}) + date.day - 1;
    if (days >= GREGORIAN_REFORM)
        return days;
    int64_t year = (int64_t)date.year - (date.month <= 2), month = (date.month + 9) % 12;
    return floor_divide(year * DAYS_PER_4_YEARS, 4) + (153 * month + 2) / 5 + date.day - 1 -
           (DAYS_FROM_MARCH_OF_YEAR_0 + 2);
}
