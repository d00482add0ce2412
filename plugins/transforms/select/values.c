/* values.c - how each of Connect's types looks in SQL. */
#include "values.h"

#include "plugins/transforms/step.h"
#include <culvert/date_format.h>
#include <culvert/text.h>
#include <stdlib.h>

static bool is_temporal(cv_value value) { return value.logical > CV_DECIMAL; }

static bool is_text(cv_value value) {
    return value.type == CV_STRING || (value.type == CV_BYTES && value.logical == CV_PLAIN);
}

/* As SQLite's date, time and datetime functions write them, so that the texts can be compared. */
static cv_value temporal_text(struct step *step, cv_value value) {
    int64_t instant = value.as.integer * (value.logical == CV_DATE ? CV_DAY_MS : 1);
    int32_t time = (int32_t)cv_instant_time(instant);
    cv_civil day = cv_civil_from_days(cv_instant_day(instant));
    cv_buffer *text = step_text(step);
    if (value.logical != CV_TIME)
        cv_buffer_printf(text, "%04d-%02d-%02d", day.year, day.month, day.day);
    if (value.logical != CV_DATE)
        cv_buffer_printf(text, "%s%02d:%02d:%02d", text->size ? " " : "", time / 3600000,
                         time / 60000 % 60, time / 1000 % 60);
    if (time % 1000 != 0)
        cv_buffer_printf(text, ".%03d", time % 1000);
    return step_take_text(step);
}

/* The float64 that has a float32's digits: 1.1, and not 1.100000023841858. */
static cv_value widen(struct step *step, cv_value value) {
    cv_write_float32(step_text(step), (float)value.as.real);
    return cv_float64(strtod(cv_buffer_cstr(&step->text), NULL));
}

/* Gives a null, an integer, a float64, a string or bytes. */
static cv_status simplify(struct metadata *metadata, cv_datum datum, cv_value *value,
                          cv_error *err) {
    struct step *step = metadata->step;
    *value = datum.value;
    if (value->type >= CV_ARRAY)
        return metadata_text(metadata, datum, value, err);
    if (value->logical == CV_DECIMAL)
        return value->scale <= 0 && convert_value(step, CV_INT64, value, err) == CV_OK
                   ? CV_OK
                   : convert_value(step, CV_FLOAT64, value, err);
    if (is_temporal(*value))
        *value = temporal_text(step, *value);
    else if (value->type == CV_FLOAT32)
        *value = widen(step, *value);
    return CV_OK;
}

cv_status value_to_sql(struct metadata *metadata, cv_datum datum, sqlite3_context *context,
                       cv_error *err) {
    cv_value value;
    if (simplify(metadata, datum, &value, err) != CV_OK)
        return err->status;
    if (value.type == CV_NULL)
        sqlite3_result_null(context);
    else if (value.type == CV_STRING)
        sqlite3_result_text64(context, value.as.data, value.size, SQLITE_STATIC, SQLITE_UTF8);
    else if (value.type == CV_BYTES)
        sqlite3_result_blob64(context, value.as.data, value.size, SQLITE_STATIC);
    else if (value.type == CV_FLOAT64)
        sqlite3_result_double(context, value.as.real);
    else
        sqlite3_result_int64(context, value.as.integer);
    return CV_OK;
}

static cv_status as_string(cv_str bytes, cv_value *value, cv_error *err) {
    *value = cv_string(bytes);
    if (cv_str_is_ascii(bytes) || cv_str_is_utf8(bytes))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the bytes are not UTF-8");
    return cv_hint(err, "hex() gives any bytes as text.");
}

cv_status value_from_sql(struct step *step, sqlite3_value *from, cv_value *value, cv_error *err) {
    int type = sqlite3_value_type(from);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) {
        *value = type == SQLITE_INTEGER ? cv_int64(sqlite3_value_int64(from))
                 : type == SQLITE_FLOAT ? cv_float64(sqlite3_value_double(from))
                                        : cv_null();
        return CV_OK;
    }
    const void *data = sqlite3_value_blob(from); /* NULL when it is empty. */
    cv_str bytes = cv_str_copy(step->batch_arena,
                               cv_str_of(data ? data : "", (size_t)sqlite3_value_bytes(from)));
    *value = cv_bytes(bytes);
    return type == SQLITE_TEXT ? as_string(bytes, value, err) : CV_OK;
}

cv_status value_as_number(struct step *step, cv_value *value, cv_error *err) {
    if (is_temporal(*value))
        value->logical = CV_PLAIN;
    if (!is_text(*value))
        return CV_OK;
    cv_str text = cv_str_trim(cv_value_str(*value));
    int64_t whole;
    if (text.size == 0 || cv_str_to_int64(text, &whole)) {
        *value = text.size > 0 ? cv_int64(whole) : cv_null();
        return CV_OK;
    }
    *value = cv_string(text);
    /* Java, and so convert_value, also reads 1f and NaN. */
    char last = text.data[text.size - 1];
    if ((last == '.' || (last >= '0' && last <= '9')) &&
        convert_value(step, CV_FLOAT64, value, err) == CV_OK)
        return CV_OK;
    return cv_fail(err, CV_ERR_DATA, "the text is not a number");
}

/* Plain digits where Java would write 1.0E7. */
static void write_real(cv_buffer *text, double real) {
    cv_write_float64(text, real);
    const char *mark = strchr(cv_buffer_cstr(text), 'E');
    long exponent = mark ? strtol(mark + 1, NULL, 10) : 0;
    if (!mark || exponent > 14 || exponent < -7)
        return;
    long decimals = (mark - strchr(text->data, '.') - 1) - (mark[-1] == '0') - exponent;
    text->size = 0;
    cv_buffer_printf(text, "%.*f", decimals > 1 ? (int)decimals : 1, real);
}

static cv_status to_text(struct metadata *metadata, cv_datum datum, cv_value *value,
                         cv_error *err) {
    struct step *step = metadata->step;
    if (datum.value.type == CV_BYTES && is_text(datum.value))
        return as_string(cv_value_str(datum.value), value, err);
    if (is_temporal(datum.value)) {
        *value = temporal_text(step, datum.value);
    } else if (datum.value.type == CV_FLOAT64) {
        write_real(step_text(step), datum.value.as.real);
        *value = step_take_text(step);
    } else {
        return metadata_text(metadata, datum, value, err);
    }
    return CV_OK;
}

static cv_status to_decimal(struct step *step, int16_t scale, cv_value *value, cv_error *err) {
    cv_buffer *text = step_text(step);
    if (value->type == CV_FLOAT64 || value->type == CV_FLOAT32)
        cv_buffer_printf(text, "%.*f", scale, value->as.real);
    else
        cv_write_literal(text, NULL, *value);
    cv_value exact;
    if (!cv_read_decimal(step->batch_arena, cv_buffer_str(text), &exact))
        return cv_fail(err, CV_ERR_DATA, "it is not a number");
    if (cv_decimal_rescale(step->batch_arena, exact, scale, value))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "it has more than %d decimal places", scale);
    return cv_hint(err, "Give the CAST a larger scale, or use round() within it.");
}

static cv_status to_temporal(cv_logical logical, cv_value *value, cv_error *err) {
    int64_t number = value->as.integer;
    cv_logical from = value->logical;
    uint32_t found;
    if (value->type == CV_STRING) {
        cv_str text = cv_value_str(*value);
        from = cv_read_iso(text, CV_TIMESTAMP, &number, &found) ? CV_TIMESTAMP : CV_TIME;
        if (from == CV_TIME && !cv_read_iso(text, CV_TIME, &number, &found))
            return cv_fail(err, CV_ERR_DATA, "the text is not an ISO 8601 date or time");
    }
    bool whole = value->type >= CV_INT8 && value->type <= CV_INT64;
    if ((!whole && value->type != CV_STRING) || (from == CV_TIME && logical != CV_TIME) ||
        (from == CV_DATE && logical == CV_TIME))
        return cv_fail(err, CV_ERR_DATA, "it is %s, which cannot become %s",
                       cv_describe_type(value->type, from), cv_describe_type(CV_NULL, logical));
    if (from == CV_DATE && logical == CV_TIMESTAMP)
        number *= CV_DAY_MS;
    else if (from == CV_TIMESTAMP && logical != CV_TIMESTAMP)
        number = logical == CV_DATE ? cv_instant_day(number) : cv_instant_time(number);
    if (logical == CV_TIME ? number < 0 || number >= CV_DAY_MS
                           : logical == CV_DATE && !cv_integer_fits(CV_INT32, number))
        return cv_fail(err, CV_ERR_DATA, "the number is out of range for %s",
                       cv_describe_type(CV_NULL, logical));
    *value = cv_temporal(logical, number);
    return CV_OK;
}

static cv_status to_number(struct step *step, cv_type type, cv_value *value, cv_error *err) {
    cv_value spelt = *value;
    if (type == CV_BOOLEAN && spelt.type == CV_STRING &&
        convert_value(step, type, &spelt, err) == CV_OK) {
        *value = spelt;
        return CV_OK;
    }
    if (value_as_number(step, value, err) != CV_OK)
        return type == CV_BOOLEAN ? cv_fail(err, CV_ERR_DATA, "the text is not true or false")
                                  : err->status;
    if (value->type == CV_FLOAT32)
        *value = widen(step, *value);
    if (type == CV_BOOLEAN && (value->type == CV_FLOAT64 || value->logical == CV_DECIMAL)) {
        cv_status status = convert_value(step, CV_FLOAT64, value, err);
        *value = cv_boolean(value->as.real != 0);
        return status;
    }
    return convert_value(step, type, value, err);
}

cv_status value_cast(struct metadata *metadata, struct cast cast, cv_datum datum, cv_value *value,
                     cv_error *err) {
    *value = datum.value;
    bool to_bytes = cast.type == CV_BYTES && cast.logical == CV_PLAIN;
    if (value->type == CV_NULL || (to_bytes && value->type == CV_BYTES && is_text(*value)))
        return CV_OK;
    if (cast.type == CV_STRING || to_bytes) {
        cv_status status = to_text(metadata, datum, value, err);
        value->type = cast.type;
        return status;
    }
    if (is_text(*value))
        *value = cv_string(cv_str_trim(cv_value_str(*value)));
    if (value->type == CV_STRING && value->size == 0) {
        *value = cv_null();
        return CV_OK;
    }
    if (value->type >= CV_ARRAY)
        return cv_fail(err, CV_ERR_DATA, "it is %s, which can only become text",
                       cv_describe_type(value->type, CV_PLAIN));
    if (cast.logical == CV_DECIMAL)
        return to_decimal(metadata->step, cast.scale, value, err);
    return cast.logical == CV_PLAIN ? to_number(metadata->step, cast.type, value, err)
                                    : to_temporal(cast.logical, value, err);
}

cv_status value_as_peer(struct metadata *metadata, cv_str text, cv_value peer, cv_value *value,
                        cv_error *err) {
    *value = cv_string(text);
    if (peer.type == CV_NULL || peer.type == CV_STRING || peer.type >= CV_ARRAY)
        return CV_OK;
    if (!is_text(peer) && !is_temporal(peer) && peer.type != CV_BOOLEAN)
        return value_as_number(metadata->step, value, err);
    struct cast cast = {peer.type, peer.logical, 0, NO_COLUMN};
    return value_cast(metadata, cast, (cv_datum){.value = *value}, value, err);
}
