/* fit.c - turns numbers and text into values of a primitive schema, where that is exact. */
#include <culvert/cast.h>

#include <culvert/date_format.h>
#include <culvert/text.h>
#include <math.h>

/* A double gives back any number of 15 digits, and is told from its neighbours by 17. */
enum { SAFE_DIGITS = 15, FLOAT64_DIGITS = 17, INT64_DIGITS = 19 };

struct work {
    cv_arena *arena;
    cv_buffer *room;
};

static bool is_integer(cv_value value) {
    return value.type >= CV_INT8 && value.type <= CV_INT64 && value.logical == CV_PLAIN;
}

static bool is_real(cv_value value) { return value.type == CV_FLOAT32 || value.type == CV_FLOAT64; }

static cv_status inexact(const cv_schema *schema, cv_error *err) {
    if (schema->logical == CV_DECIMAL)
        return cv_fail(err, CV_ERR_DATA, "a decimal of scale %d cannot hold the number exactly",
                       schema->scale);
    return cv_fail(err, CV_ERR_DATA, "%s cannot hold the number exactly",
                   cv_describe_type(schema->type, schema->logical));
}

/* Writes a number into the room. Returns how many digits it has, without zeros at the ends. */
static size_t spell(const struct work *work, cv_value number) {
    work->room->size = 0;
    cv_write_literal(work->room, NULL, number);
    size_t seen = 0, significant = 0;
    for (size_t i = 0; i < work->room->size && work->room->data[i] != 'E'; i++) {
        char c = work->room->data[i];
        seen += c >= (seen ? '0' : '1') && c <= '9';
        if (c >= '1' && c <= '9')
            significant = seen;
    }
    return significant;
}

static cv_status to_decimal(const struct work *work, const cv_schema *schema, cv_value *value,
                            cv_error *err) {
    if (value->logical != CV_DECIMAL) {
        if (spell(work, *value) > SAFE_DIGITS && is_real(*value)) {
            cv_fail(err, CV_ERR_DATA,
                    "the number may have been rounded, since it was read as a float64");
            return cv_hint(err, "Read the JSON with StringConverter, so that all digits arrive.");
        }
        if (!cv_read_decimal(work->arena, cv_buffer_str(work->room), value))
            return inexact(schema, err);
    }
    return cv_decimal_rescale(work->arena, *value, schema->scale, value) ? CV_OK
                                                                         : inexact(schema, err);
}

/* Makes an int64 of a number that is whole. */
static bool make_whole(const struct work *work, cv_value *value) {
    cv_error unused;
    if (is_real(*value) &&
        (value->as.real != trunc(value->as.real) || fabs(value->as.real) >= 0x1p53))
        return false;
    if (value->logical == CV_DECIMAL &&
        (value->scale < -INT64_DIGITS || !cv_decimal_rescale(work->arena, *value, 0, value)))
        return false;
    return cv_cast(work->arena, work->room, CV_INT64, value, &unused) == CV_OK;
}

static cv_status to_integer(const struct work *work, const cv_schema *schema, cv_value *value,
                            cv_error *err) {
    if ((!is_integer(*value) && !make_whole(work, value)) ||
        !cv_integer_fits(schema->type, value->as.integer) ||
        (schema->logical == CV_TIME && (value->as.integer < 0 || value->as.integer > CV_DAY_MS)))
        return inexact(schema, err);
    value->type = schema->type;
    value->logical = schema->logical;
    return CV_OK;
}

/* Whether a float32 is this double, or is at least written with the same digits. */
static bool is_float32(const struct work *work, double real) {
    if (!isfinite(real) || (float)real == real)
        return true;
    cv_error unused;
    spell(work, cv_float32((float)real));
    cv_value back = cv_string(cv_str_copy(work->arena, cv_buffer_str(work->room)));
    return cv_cast(work->arena, work->room, CV_FLOAT64, &back, &unused) == CV_OK &&
           back.as.real == real;
}

/* A whole number must survive as it is. A fraction may be rounded only beyond its 17th digit. */
static cv_status to_real(const struct work *work, const cv_schema *schema, cv_value *value,
                         cv_error *err) {
    size_t digits = 0;
    if (value->logical == CV_DECIMAL) {
        digits = spell(work, *value);
        cv_value whole = *value;
        if (digits > SAFE_DIGITS && value->scale == 0 && make_whole(work, &whole))
            *value = whole;
    }
    cv_value old = *value;
    bool exact = cv_cast(work->arena, work->room, CV_FLOAT64, value, err) == CV_OK;
    if (exact && is_integer(old))
        exact = value->as.real < 0x1p63 && (int64_t)value->as.real == old.as.integer;
    else if (exact && digits > 0)
        exact = digits <= FLOAT64_DIGITS && value->as.real != 0;
    if (!exact || (schema->type == CV_FLOAT32 && !is_float32(work, value->as.real)))
        return inexact(schema, err);
    if (schema->type == CV_FLOAT32)
        *value = cv_float32((float)value->as.real);
    return CV_OK;
}

static cv_status from_number(const struct work *work, const cv_schema *schema, cv_value *value,
                             cv_error *err) {
    if (schema->logical == CV_DECIMAL)
        return to_decimal(work, schema, value, err);
    return (schema->type <= CV_INT64 ? to_integer : to_real)(work, schema, value, err);
}

static cv_status from_iso(const cv_schema *schema, cv_str text, cv_value *value, cv_error *err) {
    static const char *const examples[] = {[CV_DATE] = "2024-01-31",
                                           [CV_TIME] = "23:59:58.123",
                                           [CV_TIMESTAMP] = "2024-01-31T23:59:58.123Z"};
    uint32_t found;
    *value = cv_temporal(schema->logical, 0);
    if (cv_read_iso(text, schema->logical, &value->as.integer, &found) && !(found & CV_ISO_FINER))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the text is not %s like %s",
            cv_describe_type(schema->type, schema->logical), examples[schema->logical]);
    return cv_hint(
        err, "TimestampConverter reads other spellings, and cuts off digits below a millisecond.");
}

static cv_status from_text(const struct work *work, const cv_schema *schema, cv_value *value,
                           cv_error *err) {
    cv_str text = cv_str_trim(cv_value_str(*value));
    *value = cv_string(text);
    if (schema->type == CV_BOOLEAN)
        return cv_cast(work->arena, work->room, CV_BOOLEAN, value, err);
    if (schema->logical >= CV_DATE)
        return from_iso(schema, text, value, err);
    if (schema->type == CV_BYTES && schema->logical == CV_PLAIN) {
        if (!cv_read_base64(work->arena, text, &text))
            return cv_fail(err, CV_ERR_DATA, "the text is not base64");
        *value = cv_bytes(text);
        return CV_OK;
    }
    *value = cv_int64(0);
    if (cv_str_to_int64(text, &value->as.integer) || cv_read_decimal(work->arena, text, value))
        return from_number(work, schema, value, err);
    cv_fail(err, CV_ERR_DATA, "the text is not a number");
    if (memchr(text.data, ',', text.size))
        cv_hint(err, "Write numbers with a decimal point, and without separators of thousands.");
    return CV_ERR_DATA;
}

cv_status cv_fit(cv_arena *arena, cv_buffer *room, const cv_schema *schema, cv_value *value,
                 cv_error *err) {
    const struct work *work = &(struct work){arena, room};
    if (value->type == schema->type && value->logical == schema->logical &&
        (value->logical != CV_DECIMAL || value->scale == schema->scale))
        return CV_OK;
    if (value->type == CV_STRING)
        return from_text(work, schema, value, err);
    bool number = is_integer(*value) || is_real(*value) || value->logical == CV_DECIMAL;
    if (number && (schema->logical || (schema->type >= CV_INT8 && schema->type <= CV_FLOAT64)))
        return from_number(work, schema, value, err);
    return cv_fail(err, CV_ERR_DATA, "it is %s, not %s",
                   cv_describe_type(value->type, value->logical),
                   cv_describe_type(schema->type, schema->logical));
}
