/* literal.c - guessing the type of header text.
 *
 * Java's parser is lenient, and so changes text: 007 becomes 7, and 12:30 becomes 12. This one
 * gives Java's types, but reads nothing except the very spelling that cv_write_literal produces. */
#include "plugins/sdk/core/digits.h"
#include "plugins/sdk/core/schema.h"
#include "plugins/sdk/core/value.h"

#include <culvert/text.h>

#include <stdlib.h>

#define MAX_FLOAT_SIZE 24 /* -1.2345678901234567E-308 */

struct reader {
    const char *at, *end;
    cv_arena *arena;
};

struct item {
    const cv_schema *schema; /* NULL for a null, and for a container of mixed items. */
    cv_value value;
};

static bool take(struct reader *in, char c) {
    bool found = in->at < in->end && *in->at == c;
    in->at += found;
    return found;
}

/* Whether the text at hand starts like `form`, in which 9 stands for any digit. */
static bool looks_like(const struct reader *in, const char *form) {
    const char *at = in->at;
    for (; *form && at < in->end; form++, at++) {
        if (*form == '9' ? !is_digit(*at) : *at != *form)
            return false;
    }
    return !*form;
}

static bool take_word(struct reader *in, const char *word) {
    bool found = looks_like(in, word);
    in->at += found ? strlen(word) : 0;
    return found;
}

static int32_t number_at(const char *at, int width) {
    int32_t number = 0;
    for (int i = 0; i < width; i++)
        number = number * 10 + at[i] - '0';
    return number;
}

#define DATE_FORM "9999-99-99"
#define TIME_FORM "99:99:99.999Z"

static bool read_time(struct reader *in, int64_t *milliseconds) {
    if (!looks_like(in, TIME_FORM))
        return false;
    const char *at = in->at;
    int64_t hour = number_at(at, 2), minute = number_at(at + 3, 2), second = number_at(at + 6, 2);
    *milliseconds = ((hour * 60 + minute) * 60 + second) * 1000 + number_at(at + 9, 3);
    in->at += strlen(TIME_FORM);
    return hour < 24 && minute < 60 && second < 60;
}

static bool read_temporal(struct reader *in, struct item *out) {
    cv_logical logical = CV_TIME;
    int64_t days = 0, time = 0;
    if (looks_like(in, DATE_FORM)) {
        cv_civil date = {number_at(in->at, 4), number_at(in->at + 5, 2), number_at(in->at + 8, 2)};
        if (!cv_civil_is_valid(date))
            return false;
        days = cv_days_from_civil(date);
        in->at += strlen(DATE_FORM);
        logical = take(in, 'T') ? CV_TIMESTAMP : CV_DATE;
    }
    if (logical != CV_DATE && !read_time(in, &time))
        return false;
    *out =
        (struct item){cv_schema_temporal(logical, false),
                      cv_temporal(logical, logical == CV_DATE ? days : days * MS_PER_DAY + time)};
    return true;
}

static bool read_decimal(cv_arena *arena, cv_str text, struct item *out) {
    if (!cv_read_decimal(arena, text, &out->value))
        return false;
    cv_error err;
    cv_schema draft = cv_schema_decimal(arena, out->value.scale);
    out->schema = cv_schema_hold(arena, cv_schema_intern(&draft, &err));
    cv_schema_release(out->schema);
    return true;
}

static bool read_integer(cv_arena *arena, cv_str text, struct item *out) {
    bool negative = text.data[0] == '-';
    if (text.size == negative || (text.data[negative] == '0' && text.size > 1))
        return false;
    int64_t number;
    if (!cv_str_to_int64(text, &number))
        return read_decimal(arena, text, out);
    cv_type type = number == (int8_t)number    ? CV_INT8
                   : number == (int16_t)number ? CV_INT16
                   : number == (int32_t)number ? CV_INT32
                                               : CV_INT64;
    *out = (struct item){cv_schema_of(type), cv_integer(type, number)};
    return true;
}

/* Java takes a float32 whenever the range allows, and an integer for 1.0, which loses the text. */
static bool read_float(cv_str text, struct item *out) {
    char digits[MAX_FLOAT_SIZE + 1] = "";
    if (text.size > MAX_FLOAT_SIZE)
        return false;
    memcpy(digits, text.data, text.size);
    double real = strtod(digits, NULL);
    if (real == floor(real) && fabs(real) < 0x1p63)
        return false;
    float narrow = strtof(digits, NULL);
    cv_value value = isinf(narrow) ? cv_float64(real) : cv_float32(narrow);
    *out = (struct item){cv_schema_of(value.type), value};
    char room[256]; /* More than a float ever reserves, so the buffer stays off the heap. */
    cv_buffer again = {.data = room, .capacity = sizeof room};
    cv_write_literal(&again, NULL, value);
    return cv_str_equal(cv_buffer_str(&again), text);
}

static bool read_number(struct reader *in, struct item *out) {
    const char *start = in->at;
    take(in, '-');
    bool whole = true;
    for (; in->at < in->end; in->at++) {
        if (*in->at == '.' || *in->at == 'E' || *in->at == '-')
            whole = false;
        else if (!is_digit(*in->at))
            break;
    }
    cv_str text = cv_str_of(start, (size_t)(in->at - start));
    if (in->at < in->end && !strchr(",:]}", *in->at))
        return false; /* Spares the work for an id such as 3E5f. */
    return whole ? read_integer(in->arena, text, out) : read_float(text, out);
}

/* Java leaves backslashes in a string that it reads, and doubles them when it writes. */
static bool read_quoted(struct reader *in, struct item *out) {
    const char *start = in->at;
    while (in->at < in->end && *in->at != '"' && *in->at != '\\')
        in->at++;
    *out = (struct item){cv_schema_of(CV_STRING),
                         cv_string(cv_str_of(start, (size_t)(in->at - start)))};
    return take(in, '"');
}

/* What an array's items, a map's keys or a map's values have in common. */
struct column {
    const cv_schema *schema; /* NULL when they have none in common. */
    cv_type type;            /* The widest; CV_NULL before the first. */
    bool mixed, has_null, has_integer, has_float;
};

static bool is_integer(cv_type type) { return type >= CV_INT8 && type <= CV_INT64; }
static bool is_number(cv_type type) { return type >= CV_INT8 && type <= CV_FLOAT64; }

static void merge(struct column *column, struct item item) {
    cv_type type = item.value.type;
    if (type == CV_NULL) {
        column->has_null = true;
        return;
    }
    const cv_schema *schema = column->schema;
    bool plain = schema && !schema->logical && !item.value.logical;
    if (column->type == CV_NULL)
        column->schema = item.schema;
    else if (plain && is_integer(type) && is_integer(column->type))
        column->schema = type > column->type ? item.schema : schema;
    else if (schema != item.schema)
        column->schema = NULL;
    column->mixed |= column->type != CV_NULL && type != column->type &&
                     !(is_number(type) && is_number(column->type));
    column->has_integer |= is_integer(type);
    column->has_float |= is_number(type) && !is_integer(type);
    column->type = type > column->type ? type : column->type;
}

/* Gives items of one kind their widest type. Java gives up on a null among those, and would write
 * an integer among floats as a float. */
static bool align(const struct column *column, cv_value *items, size_t count, size_t step) {
    if (column->mixed || column->type == CV_NULL)
        return true;
    for (size_t i = 0; i < count && column->schema; i += step)
        items[i].type = column->type;
    return !column->has_null && !(column->has_integer && column->has_float);
}

static bool has_distinct_keys(cv_arena *arena, const cv_value *pairs, size_t count) {
    size_t size = index_size(count);
    struct index index = {cv_arena_zero(arena, size, sizeof(uint32_t)), size};
    for (size_t i = 0; i < count; i++) {
        uint32_t *slot = index_find_key(index, pairs, pairs[2 * i]);
        if (*slot || pairs[2 * i].type == CV_NULL)
            return false;
        *slot = (uint32_t)i + 1;
    }
    return true;
}

static bool read_item(struct reader *in, int depth, struct item *out);

static bool read_container(struct reader *in, cv_type type, int depth, struct item *out) {
    bool map = type == CV_MAP;
    struct column keys = {0}, values = {0};
    size_t count = 0, capacity = 4;
    cv_value *items = cv_values_new(in->arena, capacity);
    for (bool is_value = false; is_value || !take(in, map ? '}' : ']');
         is_value = map && count % 2) {
        struct item item;
        if ((count > 0 && !take(in, is_value ? ':' : ',')) || !read_item(in, depth + 1, &item))
            return false;
        if (count == capacity) {
            capacity *= 2;
            items = memcpy(cv_values_new(in->arena, capacity), items, count * sizeof *items);
        }
        items[count++] = item.value;
        merge(map && !is_value ? &keys : &values, item);
    }
    if (map && (!has_distinct_keys(in->arena, items, count / 2) || !align(&keys, items, count, 2)))
        return false;
    if (count > 0 && !keys.mixed && !align(&values, items + map, count - map, 1 + map))
        return false;
    bool typed = values.schema && (!map || keys.schema);
    *out = (struct item){typed ? schema_container(in->arena, keys.schema, values.schema) : NULL,
                         cv_container(type, items, map ? count / 2 : count)};
    return true;
}

/* Quoted strings and nulls exist only inside a container, where `depth` is above 0. */
static bool read_item(struct reader *in, int depth, struct item *out) {
    if (in->at == in->end)
        return false;
    char first = *in->at;
    if (is_digit(first) && (looks_like(in, DATE_FORM) || looks_like(in, TIME_FORM)))
        return read_temporal(in, out);
    if (is_digit(first) || first == '-')
        return read_number(in, out);
    if (take(in, '[') || take(in, '{'))
        return depth < CV_MAX_DEPTH &&
               read_container(in, first == '[' ? CV_ARRAY : CV_MAP, depth, out);
    if (take_word(in, "true") || take_word(in, "false")) {
        *out = (struct item){cv_schema_of(CV_BOOLEAN), cv_boolean(first == 't')};
        return true;
    }
    *out = (struct item){NULL, cv_null()};
    return depth > 0 && (take(in, '"') ? read_quoted(in, out) : take_word(in, "null"));
}

cv_value cv_read_literal(cv_arena *arena, cv_str text, const cv_schema **schema) {
    struct item item = {NULL, cv_null()};
    if (text.data) {
        struct reader in = {text.data, text.data + text.size, arena};
        if (!read_item(&in, 0, &item) || in.at != in.end)
            item = (struct item){cv_schema_of(CV_STRING), cv_string(text)};
    }
    *schema = item.schema;
    return item.value;
}
