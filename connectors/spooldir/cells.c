/* cells.c - numbers, truths and times as files spell them. What could mean two things is refused.
 */
#include "connectors/spooldir/cells.h"

#include <ctype.h>
#include <culvert/cast.h>
#include <culvert/text.h>
#include <strings.h>

cv_status spelling_add_formats(struct spelling *spelling, cv_list patterns, cv_arena *arena,
                               cv_error *err) {
    static const char *const days[] = {"yyyy-M-d",   "yyyy/M/d",   "yyyy.M.d",   "d.M.yyyy",
                                       "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy"};
    static const char *const times[] = {"", " H:mm:ss", " H:mm", " h:mm:ss a", " h:mm a"};
    const cv_date_format **formats = (const cv_date_format **)cv_arena_alloc(
        arena, (patterns.count + CV_COUNT(days) * CV_COUNT(times)) * sizeof *formats);
    size_t count = 0;
    for (; count < patterns.count; count++)
        if (!(formats[count] = cv_date_format_new(arena, patterns.items[count], err)))
            return err->status;
    for (size_t d = 0; d < CV_COUNT(days); d++)
        for (size_t t = 0; t < CV_COUNT(times); t++)
            formats[count++] =
                cv_date_format_new(arena, cv_str_format(arena, "%s%s", days[d], times[t]), err);
    spelling->formats = formats;
    spelling->own_count = patterns.count;
    spelling->count = count;
    return CV_OK;
}

/* Times. */

static int64_t seconds_of(int64_t milliseconds) {
    return milliseconds / 1000 - (milliseconds % 1000 < 0);
}

/* A time that was read is an instant if it is `zoned`, and otherwise what the zone's clock shows.
 */
static bool make_temporal(const cv_zone *zone, cv_logical logical, int64_t time, bool zoned,
                          cv_value *value) {
    if (cv_instant_day(time) < INT32_MIN / 2 || cv_instant_day(time) > INT32_MAX / 2)
        return false;
    int64_t seconds = seconds_of(time);
    if (logical == CV_DATE)
        time = cv_instant_day(zoned ? time + cv_zone_offset(zone, seconds) * INT64_C(1000) : time);
    else if (!zoned)
        time += (cv_zone_instant(zone, seconds) - seconds) * 1000;
    *value = cv_temporal(logical, logical == CV_TIME ? cv_instant_time(time) : time);
    return true;
}

static bool read_iso(const cv_zone *zone, cv_logical logical, cv_str text, cv_value *value) {
    int64_t time;
    uint32_t found;
    if (logical == CV_TIME && cv_read_iso(text, CV_TIME, &time, &found))
        return make_temporal(zone, logical, time, cv_str_ends_with(text, "Z"), value);
    return cv_read_iso(text, CV_TIMESTAMP, &time, &found) &&
           make_temporal(zone, logical, time, found & CV_ISO_ZONED, value);
}

static bool read_formats(const struct spelling *spelling, size_t first, size_t end,
                         cv_logical logical, cv_str text, cv_value *value, cv_error *err) {
    for (size_t i = first; i < end; i++) {
        int64_t time;
        if (cv_date_format_read(spelling->formats[i], text, &time, err) != CV_OK)
            continue;
        /* yyyy reads 24 as a year of antiquity. The year 1 is a common stand-in for none. */
        int32_t year = cv_civil_from_days(cv_instant_day(time)).year;
        if (year < 1000 && (i >= spelling->own_count || (year > 1 && year < 100)))
            continue;
        return make_temporal(spelling->zone, logical, time,
                             cv_date_format_has_zone(spelling->formats[i]), value);
    }
    return false;
}

static cv_status read_temporal(const struct spelling *spelling, const cv_schema *schema,
                               cv_str text, cv_value *value, cv_error *err) {
    cv_logical logical = schema->logical;
    size_t early = spelling->formats_first ? spelling->own_count : 0;
    if (read_formats(spelling, 0, early, logical, text, value, err) ||
        read_iso(spelling->zone, logical, text, value) ||
        read_formats(spelling, early, spelling->count, logical, text, value, err))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the text is not %s in any known spelling",
            cv_describe_type(schema->type, logical));
    return cv_hint(
        err,
        "If it is one, give its pattern in parser.timestamp.date.formats, such as dd/MM/yyyy or M/d/yy H:mm.");
}

/* Numbers. */

/* The size of a mark between thousands at the start of `text`, or 0. */
static size_t grouping_mark(cv_str text, char decimal_mark) {
    const char *const marks[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < CV_COUNT(marks); i++)
        if (cv_str_starts_with(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

static size_t count_digits(cv_str text, size_t from) {
    size_t at = from;
    while (at < text.size && isdigit((uint8_t)text.data[at]))
        at++;
    return at - from;
}

/* Drops the marks between groups of three digits, and makes the decimal mark a point. False for a
 * point that is neither. */
static bool respell_number(struct cell_reader *in, cv_str *text) {
    char decimal_mark = in->spelling->decimal_mark;
    char *plain = cv_arena_alloc(in->arena, text->size);
    size_t size = 0, digits = 0;
    bool whole = true;
    for (size_t i = 0; i < text->size; i++) {
        char c = text->data[i];
        size_t mark = whole && digits >= 1 && digits <= 3 && !isdigit((uint8_t)c)
                          ? grouping_mark(cv_str_of(text->data + i, text->size - i), decimal_mark)
                          : 0;
        digits = isdigit((uint8_t)c) ? digits + 1 : 0;
        if (mark > 0 && count_digits(*text, i + mark) == 3 && !(size == 1 && plain[0] == '0')) {
            i += mark - 1;
            continue;
        }
        if (c == '.' && decimal_mark != '.')
            return false;
        whole &= c != decimal_mark;
        plain[size++] = c == decimal_mark ? '.' : c;
    }
    *text = cv_str_of(plain, size);
    return true;
}

/* A float takes the nearest value, as it does in Java. Other types must hold the number exactly. */
static cv_status fit_number(struct cell_reader *in, const cv_schema *schema, cv_str text,
                            cv_value *value, cv_error *err) {
    *value = cv_string(text);
    if (schema->type == CV_FLOAT32 || schema->type == CV_FLOAT64)
        return cv_cast(in->arena, &in->room, schema->type, value, err);
    return cv_fit(in->arena, &in->room, schema, value, err);
}

/* Writes (5), 5- and the typographer's minus sign as -5. */
static cv_str with_plain_sign(cv_str text, cv_arena *arena) {
    static const char minus[] = "\u2212";
    char first = text.data[0], last = text.data[text.size - 1];
    size_t front = first == minus[0] && cv_str_starts_with(text, minus)
                       ? strlen(minus)
                       : first == '(' && last == ')';
    size_t back = front ? front == 1 : last == '-';
    if (front + back == 0)
        return text;
    return cv_str_concat(arena, cv_cstr("-"),
                         cv_str_of(text.data + front, text.size - front - back));
}

static cv_status read_number(struct cell_reader *in, const cv_schema *schema, cv_str text,
                             cv_value *value, cv_error *err) {
    bool is_told = in->spelling->decimal_mark;
    text = with_plain_sign(text, in->arena);
    if (is_told && !respell_number(in, &text))
        return cv_fail(err, CV_ERR_DATA,
                       "the number has a point, and parser.decimal.separator is comma");
    if (!is_told && schema->type <= CV_INT64 && text.size <= 8 && cv_str_ends_with(text, ".000"))
        cv_fail(err, CV_ERR_DATA, "the point in the number may set thousands apart");
    else if (fit_number(in, schema, text, value, err) == CV_OK)
        return CV_OK;
    return cv_hint(
        err,
        "A decimal comma, or marks between thousands, need parser.decimal.separator=comma or point. Remove any unit, word such as N/A, or row of totals.");
}

static cv_status read_truth(cv_str text, cv_value *value, cv_error *err) {
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "f", "t", "n", "y"};
    for (size_t i = 0; i < CV_COUNT(words); i++) {
        if (text.size == strlen(words[i]) && strncasecmp(text.data, words[i], text.size) == 0) {
            *value = cv_boolean(i % 2);
            return CV_OK;
        }
    }
    return cv_fail(err, CV_ERR_DATA, "the text is not true, false, yes, no, 1 or 0");
}

cv_status cell_read(struct cell_reader *in, const cv_schema *schema, cv_str text, cv_value *value,
                    cv_error *err) {
    *value = cv_string(text);
    if (schema->type == CV_STRING)
        return CV_OK;
    text = cv_str_trim(text);
    if (text.size == 0) {
        *value = cv_null();
        return CV_OK;
    }
    if (schema->type == CV_BOOLEAN)
        return read_truth(text, value, err);
    if (schema->logical >= CV_DATE)
        return read_temporal(in->spelling, schema, text, value, err);
    if (schema->type <= CV_FLOAT64 || schema->logical == CV_DECIMAL)
        return read_number(in, schema, text, value, err);
    if (schema->type == CV_BYTES)
        return cv_fit(in->arena, &in->room, schema, value, err);
    return cv_fail(err, CV_ERR_DATA, "it is text, not %s",
                   cv_describe_type(schema->type, CV_PLAIN));
}

cv_status cell_read_number(struct cell_reader *in, const cv_schema *schema, cv_str text,
                           cv_value *value, cv_error *err) {
    if (schema->logical >= CV_DATE) {
        if (fit_number(in, cv_schema_of(CV_INT64), text, value, err) != CV_OK)
            return err->status;
        return make_temporal(in->spelling->zone, schema->logical, value->as.integer, true, value)
                   ? CV_OK
                   : cv_fail(err, CV_ERR_DATA, "the time is out of range");
    }
    if (schema->type == CV_STRING || schema->type == CV_BOOLEAN)
        return cell_read(in, schema, text, value, err);
    if (schema->type <= CV_FLOAT64 || schema->logical == CV_DECIMAL)
        return fit_number(in, schema, text, value, err);
    return cv_fail(err, CV_ERR_DATA, "it is a number, not %s",
                   cv_describe_type(schema->type, CV_PLAIN));
}

cv_status cell_settle(const cv_schema *schema, cv_value *value, cv_error *err) {
    if (value->type != CV_NULL || schema->optional)
        return CV_OK;
    *value = schema->default_value;
    if (value->type != CV_NULL)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "it has no value, and is not optional");
    return cv_hint(err, "Fill it in, or give it \"isOptional\":true in the schema.");
}
