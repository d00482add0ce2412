/* iso.c - reads ISO 8601 dates and times. Unlike SimpleDateFormat's, its calendar is Gregorian
 * throughout, and many of its parts are optional. */
#include <culvert/date_format.h>
#include <culvert/text.h>

/* Takes one byte, if it is among `choices`. */
static bool take(cv_str *rest, const char *choices) {
    if (rest->size == 0 || rest->data[0] == '\0' || !strchr(choices, rest->data[0]))
        return false;
    *rest = cv_str_of(rest->data + 1, rest->size - 1);
    return true;
}

static bool take_number(cv_str *rest, size_t digits, int32_t max, int32_t *number) {
    for (*number = 0; digits > 0; digits--) {
        if (!take(rest, "0123456789"))
            return false;
        *number = *number * 10 + rest->data[-1] - '0';
    }
    return *number <= max;
}

static bool take_date(cv_str *rest, int64_t *days) {
    cv_civil date;
    if (!(take_number(rest, 4, 9999, &date.year) && take(rest, "-") &&
          take_number(rest, 2, 12, &date.month) && take(rest, "-") &&
          take_number(rest, 2, 31, &date.day) && cv_civil_is_valid(date)))
        return false;
    *days = cv_days_from_civil(date);
    return true;
}

static bool take_time(cv_str *rest, int64_t *milliseconds, uint32_t *found) {
    int32_t hour, minute, second = 0, digit;
    if (!take_number(rest, 2, 23, &hour) || !take(rest, ":") || !take_number(rest, 2, 59, &minute))
        return false;
    bool has_seconds = take(rest, ":");
    if (has_seconds && !take_number(rest, 2, 59, &second))
        return false;
    *milliseconds = ((hour * 60 + minute) * 60 + second) * INT64_C(1000);
    if (!has_seconds || !take(rest, ".,"))
        return true;
    int64_t worth = 100;
    for (; take_number(rest, 1, 9, &digit); worth /= 10) {
        if (worth == 0 && digit != 0)
            *found |= CV_ISO_FINER;
        *milliseconds += digit * worth;
    }
    return worth < 100;
}

static bool take_zone(cv_str *rest, int64_t *milliseconds) {
    int32_t hours, minutes = 0;
    if (take(rest, "Zz"))
        return true;
    bool west = take(rest, "-");
    if ((!west && !take(rest, "+")) || !take_number(rest, 2, 23, &hours) ||
        ((take(rest, ":") || rest->size > 0) && !take_number(rest, 2, 59, &minutes)))
        return false;
    *milliseconds = (hours * 60 + minutes) * INT64_C(60000) * (west ? -1 : 1);
    return true;
}

bool cv_read_iso(cv_str text, cv_logical logical, int64_t *number, uint32_t *found) {
    *found = 0;
    if (logical == CV_TIME)
        return take_time(&text, number, found) && (text.size == 0 || cv_str_is(text, "Z"));
    int64_t days, time = 0, offset = 0;
    if (!take_date(&text, &days))
        return false;
    if (logical == CV_TIMESTAMP && take(&text, "Tt ")) {
        if (!take_time(&text, &time, found))
            return false;
        *found |= text.size > 0 ? CV_ISO_ZONED : 0;
        if (text.size > 0 && !take_zone(&text, &offset))
            return false;
    }
    *number = logical == CV_DATE ? days : days * CV_DAY_MS + time - offset;
    return text.size == 0;
}
