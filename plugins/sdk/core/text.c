/* text.c - whole values as text: Java's toString, and Connect's header notation. */
#include "plugins/sdk/core/civil.h"
#include "plugins/sdk/core/digits.h"
#include "plugins/sdk/core/value.h"

/* Writes a value that is neither a container nor a date. Both notations spell those alike. */
static void write_scalar(cv_buffer *out, cv_value value) {
    if (value.type == CV_STRING)
        cv_buffer_add(out, cv_value_str(value));
    else if (value.type == CV_NULL)
        cv_buffer_add_cstr(out, "null");
    else if (value.type == CV_BOOLEAN)
        cv_buffer_add_cstr(out, value.as.integer ? "true" : "false");
    else if (value.type == CV_FLOAT32)
        cv_write_float32(out, (float)value.as.real);
    else if (value.type == CV_FLOAT64)
        cv_write_float64(out, value.as.real);
    else if (value.logical == CV_DECIMAL)
        cv_write_decimal(out, value);
    else if (value.type == CV_BYTES)
        cv_write_base64(out, cv_value_str(value));
    else
        cv_write_int64(out, value.as.integer);
}

static void write_part(cv_buffer *out, int64_t number, size_t width, char after) {
    write_digits(out, (uint64_t)number, width);
    cv_buffer_add_byte(out, after);
}

static void write_clock(cv_buffer *out, int64_t milliseconds, char after) {
    int64_t seconds = floor_modulo(milliseconds, MS_PER_DAY) / 1000;
    write_part(out, seconds / 3600, 2, ':');
    write_part(out, seconds / 60 % 60, 2, ':');
    write_part(out, seconds % 60, 2, after);
}

/* Tue Nov 14 22:13:20 UTC 2023 */
static void write_java_date(cv_buffer *out, int64_t milliseconds) {
    static const char weekdays[][5] = {"Thu ", "Fri ", "Sat ", "Sun ", "Mon ", "Tue ", "Wed "};
    static const char months[][5] = {"Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ",
                                     "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "};
    int64_t days = floor_divide(milliseconds, MS_PER_DAY);
    cv_civil date = cv_legacy_from_days(days);
    cv_buffer_add_cstr(out, weekdays[floor_modulo(days, 7)]);
    cv_buffer_add_cstr(out, months[date.month - 1]);
    write_part(out, date.day, 2, ' ');
    write_clock(out, milliseconds, ' ');
    cv_buffer_add_cstr(out, "UTC ");
    cv_write_int64(out, date.year > 0 ? date.year : 1 - date.year);
}

/* 2023-11-14T22:13:20.000Z, or the half of it that the type has. */
static void write_iso_date(cv_buffer *out, cv_value temporal) {
    int64_t milliseconds = value_milliseconds(temporal);
    if (temporal.logical != CV_TIME) {
        cv_civil date = cv_civil_from_days(floor_divide(milliseconds, MS_PER_DAY));
        if (date.year < 0)
            cv_buffer_add_byte(out, '-');
        write_part(out, date.year < 0 ? -date.year : date.year, 4, '-');
        write_part(out, date.month, 2, '-');
        write_digits(out, (uint64_t)date.day, 2);
    }
    if (temporal.logical == CV_TIMESTAMP)
        cv_buffer_add_byte(out, 'T');
    if (temporal.logical != CV_DATE) {
        write_clock(out, milliseconds, '.');
        write_part(out, floor_modulo(milliseconds, 1000), 3, 'Z');
    }
}

/* The schema of an item of an array or a map. */
static const cv_schema *item_schema(const cv_schema *schema, size_t index) {
    if (!schema)
        return NULL;
    return schema->type == CV_MAP && index % 2 == 0 ? schema->keys : schema->values;
}

/* A struct that has lost its schema is a plugin's bug. Its values are still written. */
static cv_field field_at(const cv_schema *schema, size_t index) {
    return schema && index < schema->field_count ? schema->fields[index] : (cv_field){0};
}

static void write_struct_text(cv_buffer *out, const cv_schema *schema, cv_value value) {
    cv_buffer_add_cstr(out, "Struct{");
    for (size_t i = 0, start = out->size; i < value.size; i++) {
        if (value.as.items[i].type == CV_NULL)
            continue;
        if (out->size > start)
            cv_buffer_add_byte(out, ',');
        cv_field field = field_at(schema, i);
        cv_buffer_add(out, field.name);
        cv_buffer_add_byte(out, '=');
        cv_write_text(out, field.schema, value.as.items[i]);
    }
    cv_buffer_add_byte(out, '}');
}

void cv_write_text(cv_buffer *out, const cv_schema *schema, cv_value value) {
    if (value.type == CV_STRUCT) {
        write_struct_text(out, schema, value);
    } else if (value.type >= CV_ARRAY) {
        bool map = value.type == CV_MAP;
        cv_buffer_add_byte(out, map ? '{' : '[');
        for (size_t i = 0; i < value_item_count(value); i++) {
            if (i > 0)
                cv_buffer_add_cstr(out, map && i % 2 ? "=" : ", ");
            cv_write_text(out, item_schema(schema, i), value.as.items[i]);
        }
        cv_buffer_add_byte(out, map ? '}' : ']');
    } else if (value.logical >= CV_DATE) {
        write_java_date(out, value_milliseconds(value));
    } else {
        write_scalar(out, value);
    }
}

static void write_quoted(cv_buffer *out, cv_str text) {
    char *start = cv_buffer_reserve(out, 2 * text.size + 2), *to = start;
    *to++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            *to++ = '\\';
        *to++ = text.data[i];
    }
    *to++ = '"';
    out->size += (size_t)(to - start);
}

static void write_literal_item(cv_buffer *out, const cv_schema *schema, cv_value value) {
    if (value.type == CV_STRING) {
        write_quoted(out, cv_value_str(value));
    } else if (value.type == CV_BYTES && !value.logical) {
        cv_buffer_add_byte(out, '"');
        cv_write_base64(out, cv_value_str(value));
        cv_buffer_add_byte(out, '"');
    } else {
        cv_write_literal(out, schema, value);
    }
}

static void write_literal_field(cv_buffer *out, cv_field field, cv_value value) {
    if (value.type == CV_NULL && field.schema && !field.schema->optional)
        value = field.schema->default_value;
    write_quoted(out, field.name);
    cv_buffer_add_byte(out, ':');
    write_literal_item(out, field.schema, value);
}

void cv_write_literal(cv_buffer *out, const cv_schema *schema, cv_value value) {
    if (value.type >= CV_ARRAY) {
        cv_buffer_add_byte(out, value.type == CV_ARRAY ? '[' : '{');
        for (size_t i = 0; i < value_item_count(value); i++) {
            if (i > 0)
                cv_buffer_add_byte(out, value.type == CV_MAP && i % 2 ? ':' : ',');
            if (value.type == CV_STRUCT)
                write_literal_field(out, field_at(schema, i), value.as.items[i]);
            else
                write_literal_item(out, item_schema(schema, i), value.as.items[i]);
        }
        cv_buffer_add_byte(out, value.type == CV_ARRAY ? ']' : '}');
    } else if (value.logical >= CV_DATE) {
        write_iso_date(out, value);
    } else {
        write_scalar(out, value);
    }
}
