/* values.c - reads PostgreSQL's text for dates, times, bytes and arrays. */
#include <culvert/postgres.h>
#include <culvert/text.h>

#define MICROS INT64_C(1000000)

static bool take(cv_str *rest, char byte) {
    if (rest->size == 0 || rest->data[0] != byte)
        return false;
    *rest = cv_str_of(rest->data + 1, rest->size - 1);
    return true;
}

/* Takes up to `most` digits, and returns how many there were. */
static int take_digits(cv_str *rest, int most, int32_t *number) {
    int count = 0;
    for (*number = 0; count < most && rest->size > 0; count++) {
        char digit = rest->data[0];
        if (digit < '0' || digit > '9')
            break;
        *number = *number * 10 + (digit - '0');
        take(rest, digit);
    }
    return count;
}

static bool take_pair(cv_str *rest, char before, int32_t *number) {
    return take(rest, before) && take_digits(rest, 2, number) == 2;
}

/* The era is at the very end, after any time. */
static bool take_date(cv_str *rest, int64_t *days) {
    bool before_christ = cv_str_ends_with(*rest, " BC");
    rest->size -= before_christ ? strlen(" BC") : 0;
    cv_civil date;
    if (take_digits(rest, 7, &date.year) < 4 || !take_pair(rest, '-', &date.month) ||
        !take_pair(rest, '-', &date.day))
        return false;
    date.year = before_christ ? 1 - date.year : date.year;
    if (!cv_civil_is_valid(date))
        return false;
    *days = cv_days_from_civil(date);
    return true;
}

bool cv_pg_read_date(cv_str text, int64_t *days) {
    return take_date(&text, days) && text.size == 0;
}

bool cv_pg_read_time(cv_str text, int64_t *micros) {
    int32_t hour, minute, second, fraction = 0, zone[3] = {0};
    if (take_digits(&text, 2, &hour) != 2 || !take_pair(&text, ':', &minute) ||
        !take_pair(&text, ':', &second))
        return false;
    if (take(&text, '.'))
        for (int digits = take_digits(&text, 6, &fraction); digits < 6; digits++)
            fraction *= 10;
    int sign = text.size > 0 && text.data[0] == '-' ? -1 : 1;
    for (size_t i = 0; i < CV_COUNT(zone) && text.size > 0; i++)
        if (!take_pair(&text, i > 0 ? ':' : sign < 0 ? '-' : '+', &zone[i]))
            return false;
    int32_t seconds = hour * 3600 + minute * 60 + second;
    *micros = (seconds - sign * (zone[0] * 3600 + zone[1] * 60 + zone[2])) * MICROS + fraction;
    return text.size == 0;
}

bool cv_pg_read_timestamp(cv_str text, int64_t *seconds, int32_t *micros) {
    int64_t days, time;
    if (!take_date(&text, &days) || !take(&text, ' ') || !cv_pg_read_time(text, &time))
        return false;
    *micros = (int32_t)((time % MICROS + MICROS) % MICROS);
    *seconds = days * 86400 + (time - *micros) / MICROS;
    return true;
}

static int hex_digit(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

bool cv_pg_read_bytea(cv_arena *arena, cv_str text, cv_str *bytes) {
    if (!take(&text, '\\') || !take(&text, 'x') || text.size % 2 != 0)
        return false;
    char *out = cv_arena_alloc(arena, text.size / 2);
    for (size_t i = 0; i < text.size / 2; i++) {
        int high = hex_digit(text.data[2 * i]), low = hex_digit(text.data[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        out[i] = (char)(high << 4 | low);
    }
    *bytes = cv_str_of(out, text.size / 2);
    return true;
}

/* Unescapes into `*room`, and moves that on. */
static bool take_element(cv_str *rest, char delimiter, char **room, cv_str *element) {
    if (!take(rest, '"')) {
        size_t size = 0;
        while (size < rest->size && rest->data[size] != delimiter && rest->data[size] != '}')
            size++;
        *element = cv_str_of(rest->data, size);
        *rest = cv_str_of(rest->data + size, rest->size - size);
        if (cv_str_is(*element, "NULL"))
            *element = (cv_str){0};
        return size > 0;
    }
    const char *start = *room;
    while (!take(rest, '"')) {
        take(rest, '\\');
        if (rest->size == 0)
            return false;
        *(*room)++ = rest->data[0];
        take(rest, rest->data[0]);
    }
    *element = cv_str_of(start, (size_t)(*room - start));
    return true;
}

bool cv_pg_read_array(cv_arena *arena, cv_str text, char delimiter, cv_list *elements,
                      int *dimensions) {
    if (cv_str_starts_with(text, "[")) { /* Bounds, as in [0:1]={a,b}. */
        cv_str bounds;
        cv_str_split(&text, '=', &bounds);
    }
    size_t most = 1, count = 0;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == delimiter;
    cv_str *items = cv_arena_alloc(arena, most * sizeof *items);
    char *room = cv_arena_alloc(arena, text.size);
    *elements = (cv_list){items, 0};
    *dimensions = 1;
    if (cv_str_is(text, "{}"))
        return true;
    int depth = 0;
    do {
        while (take(&text, '{'))
            depth++;
        *dimensions = depth > *dimensions ? depth : *dimensions;
        if (depth == 0 || !take_element(&text, delimiter, &room, &items[count++]))
            return false;
        while (depth > 0 && take(&text, '}'))
            depth--;
    } while (depth > 0 && take(&text, delimiter));
    elements->count = count;
    return depth == 0 && text.size == 0;
}
