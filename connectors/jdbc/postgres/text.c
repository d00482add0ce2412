/* text.c - spells values for parameters and for COPY. */
#include "connectors/jdbc/postgres/text.h"

#define SPECIAL_IN_COPY "\\\t\n\r"
#define SPECIAL_IN_ARRAY "\\\""

/* Escapes what was written from `start` on, which has no NUL. */
static void escape(cv_buffer *out, size_t start, const char *special) {
    size_t extra = 0;
    for (const char *at = cv_buffer_cstr(out) + start; (at = strpbrk(at, special)); at++)
        extra++;
    if (extra == 0)
        return;
    char *from = cv_buffer_reserve(out, extra), *to = from + extra;
    out->size += extra;
    while (to > from) {
        char byte = *--from;
        if (!strchr(special, byte)) {
            *--to = byte;
            continue;
        }
        *--to = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte;
        *--to = '\\';
    }
}

static void write_bytes(cv_buffer *out, cv_str bytes) {
    static const char digits[] = "0123456789abcdef";
    cv_buffer_add_cstr(out, "\\x");
    char *text = cv_buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        text[2 * i + 1] = digits[(uint8_t)bytes.data[i] & 15];
    }
    out->size += 2 * bytes.size;
}

static void write_integer(cv_buffer *out, const struct calendar *calendar, cv_value value) {
    if (value.logical == CV_DATE)
        write_date(out, calendar, value.as.integer);
    else if (value.logical == CV_TIME)
        write_time(out, calendar, moment_of(value.as.integer, MILLIS));
    else if (value.logical == CV_TIMESTAMP)
        write_timestamp(out, calendar, moment_of(value.as.integer, MILLIS));
    else
        cv_write_int64(out, value.as.integer);
}

static bool write_value(cv_buffer *out, const struct calendar *calendar, cv_value value);

static bool write_array(cv_buffer *out, const struct calendar *calendar, cv_value array) {
    cv_buffer_add_byte(out, '{');
    for (size_t i = 0; i < array.size; i++) {
        cv_value item = array.as.items[i];
        bool quoted = item.type != CV_NULL && item.type != CV_ARRAY;
        cv_buffer_add_cstr(out, i > 0 ? "," : "");
        cv_buffer_add_cstr(out, quoted ? "\"" : "");
        size_t start = out->size;
        if (!write_value(out, calendar, item))
            return false;
        if (quoted) {
            escape(out, start, SPECIAL_IN_ARRAY);
            cv_buffer_add_byte(out, '"');
        }
    }
    cv_buffer_add_byte(out, '}');
    return true;
}

/* False for a string with a NUL, which would cut a parameter short. */
static bool write_value(cv_buffer *out, const struct calendar *calendar, cv_value value) {
    switch (value.type) {
    case CV_STRING:
        cv_buffer_add(out, cv_value_str(value));
        return !memchr(value.as.data, '\0', value.size);
    case CV_ARRAY:
        return write_array(out, calendar, value);
    case CV_NULL:
        cv_buffer_add_cstr(out, "NULL");
        break;
    case CV_BOOLEAN:
        cv_buffer_add_cstr(out, value.as.integer ? "true" : "false");
        break;
    case CV_FLOAT32:
        cv_write_float32(out, (float)value.as.real);
        break;
    case CV_FLOAT64:
        cv_write_float64(out, value.as.real);
        break;
    case CV_BYTES:
        if (value.logical == CV_DECIMAL)
            cv_write_decimal(out, value);
        else
            write_bytes(out, cv_value_str(value));
        break;
    default:
        write_integer(out, calendar, value);
    }
    return true;
}

cv_status text_write_value(cv_buffer *out, const struct calendar *calendar,
                           const struct column *column, cv_value value, cv_error *err) {
    if (column->ticks) {
        struct moment at;
        if (column_moment(column, value, &at, err) != CV_OK)
            return err->status;
        write_timestamp(out, calendar, at);
    } else if (!write_value(out, calendar, value)) {
        return cv_fail(err, CV_ERR_DATA,
                       "field \"%s\" has a NUL character, which PostgreSQL's text cannot hold",
                       column->name.data);
    }
    return CV_OK;
}

cv_status text_write_line(cv_buffer *out, const struct calendar *calendar, struct row row,
                          cv_error *err) {
    for (size_t i = 0; i < row.target->count; i++) {
        const struct column *column = &row.target->columns[i];
        cv_value value = column_value(column, row.record);
        size_t start = out->size;
        if (value.type == CV_NULL)
            cv_buffer_add_cstr(out, "\\N");
        else if (text_write_value(out, calendar, column, value, err) != CV_OK)
            return err->status;
        if (value.type >= CV_STRING)
            escape(out, start, SPECIAL_IN_COPY);
        cv_buffer_add_byte(out, i + 1 < row.target->count ? '\t' : '\n');
    }
    return CV_OK;
}
