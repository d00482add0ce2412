/* cast.c - conversions between primitive types. */
#include <culvert/cast.h>

#include <culvert/text.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

const char *cv_describe_type(cv_type type, cv_logical logical) {
    static const char *const plain[] = {
        [CV_NULL] = "null",         [CV_BOOLEAN] = "a boolean", [CV_INT8] = "an int8",
        [CV_INT16] = "an int16",    [CV_INT32] = "an int32",    [CV_INT64] = "an int64",
        [CV_FLOAT32] = "a float32", [CV_FLOAT64] = "a float64", [CV_STRING] = "a string",
        [CV_BYTES] = "bytes",       [CV_ARRAY] = "an array",    [CV_MAP] = "a map",
        [CV_STRUCT] = "a struct",
    };
    static const char *const marked[] = {
        [CV_DECIMAL] = "a decimal",
        [CV_DATE] = "a date",
        [CV_TIME] = "a time",
        [CV_TIMESTAMP] = "a timestamp",
    };
    return logical == CV_PLAIN ? plain[type] : marked[logical];
}

static bool is_real(cv_type type) { return type == CV_FLOAT32 || type == CV_FLOAT64; }

static cv_status out_of_range(cv_type type, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "the number is out of range for %s", cv_type_name(type));
    return cv_hint(err, "Choose a wider type.");
}

static cv_status not_of_type(cv_type type, cv_error *err) {
    return cv_fail(err, CV_ERR_DATA, "the text is not %s",
                   type == CV_BOOLEAN ? "true or false" : cv_describe_type(type, CV_PLAIN));
}

static cv_status from_integer(int64_t number, cv_type type, cv_value *value, cv_error *err) {
    if (type == CV_BOOLEAN)
        *value = cv_boolean(number != 0);
    else if (is_real(type))
        *value = type == CV_FLOAT32 ? cv_float32((float)number) : cv_float64((double)number);
    else if (cv_integer_fits(type, number))
        *value = cv_integer(type, number);
    else
        return out_of_range(type, err);
    return CV_OK;
}

static cv_status from_real(double real, cv_type type, cv_value *value, cv_error *err) {
    if (is_real(type)) {
        *value = type == CV_FLOAT32 ? cv_float32((float)real) : cv_float64(real);
        return isinf(value->as.real) && !isinf(real) ? out_of_range(type, err) : CV_OK;
    }
    if (isnan(real))
        return cv_fail(err, CV_ERR_DATA, "NaN is not %s", cv_describe_type(type, CV_PLAIN));
    if (type == CV_BOOLEAN)
        return from_integer(fabs(real) >= 1, type, value, err);
    if (real < -0x1p63 || real >= 0x1p63)
        return out_of_range(type, err);
    return from_integer((int64_t)real, type, value, err);
}

/* Reads `room`, as Double.parseDouble would: strtod alone also takes "inf", "nan" and
 * hexadecimal integers. */
static cv_status parse_real(cv_buffer *room, cv_type type, cv_value *value, cv_error *err) {
    const char *start = cv_buffer_cstr(room), *end = start + room->size;
    const char *body = start + (*start == '+' || *start == '-');
    cv_str word = cv_str_of(body, end - body);
    bool named = cv_str_is(word, "NaN") || cv_str_is(word, "Infinity");
    bool numeral = (*body >= '0' && *body <= '9') || *body == '.';
    if (!named && (!numeral || (strpbrk(body, "xX") && !strpbrk(body, "pP"))))
        return not_of_type(type, err);
    char *rest;
    *value =
        type == CV_FLOAT32 ? cv_float32(strtof(start, &rest)) : cv_float64(strtod(start, &rest));
    if (rest == start || (rest != end && !(rest + 1 == end && *rest && strchr("fFdD", *rest))))
        return not_of_type(type, err);
    if (isnan(value->as.real))
        value->as.real = NAN;
    return isinf(value->as.real) && !named ? out_of_range(type, err) : CV_OK;
}

static cv_status from_text(cv_buffer *room, cv_str text, cv_type type, cv_value *value,
                           cv_error *err) {
    if (is_real(type)) {
        cv_buffer_add(room, cv_str_trim(text));
        return parse_real(room, type, value, err);
    }
    int64_t number;
    if (type != CV_BOOLEAN)
        return cv_str_to_int64(text, &number) ? from_integer(number, type, value, err)
                                              : not_of_type(type, err);
    bool truth = text.size == 4 && strncasecmp(text.data, "true", 4) == 0;
    if (!truth && !(text.size == 5 && strncasecmp(text.data, "false", 5) == 0))
        return not_of_type(type, err);
    *value = cv_boolean(truth);
    return CV_OK;
}

/* The whole part of a decimal, from its digits without the point. False when it is too large. */
static bool whole_part(cv_str unscaled, int16_t scale, int64_t *whole) {
    size_t sign = unscaled.data[0] == '-';
    *whole = 0;
    if (scale > 0 && unscaled.size - sign <= (size_t)scale)
        return true;
    unscaled.size -= scale > 0 ? scale : 0;
    bool fits = cv_str_to_int64(unscaled, whole);
    for (; fits && scale < 0 && *whole != 0; scale++)
        fits = !__builtin_mul_overflow(*whole, 10, whole);
    return fits;
}

static cv_status from_decimal(cv_buffer *room, cv_type type, cv_value *value, cv_error *err) {
    int16_t scale = value->scale;
    cv_write_decimal(room, cv_decimal(cv_value_str(*value), 0));
    if (is_real(type)) {
        cv_buffer_printf(room, "e%d", -scale);
        return parse_real(room, type, value, err);
    }
    int64_t whole;
    bool fits = whole_part(cv_buffer_str(room), scale, &whole);
    if (!fits && type != CV_BOOLEAN)
        return out_of_range(type, err);
    return from_integer(fits ? whole : 1, type, value, err);
}

cv_status cv_cast(cv_arena *arena, cv_buffer *room, cv_type type, cv_value *value, cv_error *err) {
    room->size = 0;
    bool bytes = value->type == CV_BYTES && value->logical == CV_PLAIN;
    if (value->type > CV_BYTES || (bytes && type != CV_STRING))
        return cv_fail(err, CV_ERR_DATA, "it is %s, which cannot become %s",
                       cv_describe_type(value->type, CV_PLAIN), cv_describe_type(type, CV_PLAIN));
    if (value->type == CV_STRING)
        return type == CV_STRING ? CV_OK : from_text(room, cv_value_str(*value), type, value, err);
    if (type == CV_STRING) {
        cv_write_literal(room, NULL, *value);
        *value = cv_string(cv_str_copy(arena, cv_buffer_str(room)));
        return CV_OK;
    }
    if (value->logical == CV_DECIMAL)
        return from_decimal(room, type, value, err);
    if (is_real(value->type))
        return from_real(value->as.real, type, value, err);
    return from_integer(value->as.integer, type, value, err);
}
