/* numbers.c - short numbers are converted from the digits that the scanner summed, long ones from
 * their text. */
#include "numbers.h"

#include "plugins/sdk/core/value.h"
#include "simd.h"

#include <culvert/text.h>
#include <float.h>
#include <math.h>

static inline bool is_integral(const struct json_number *number) {
    return number->fraction == 0 && !number->exponent;
}

static inline bool to_int64(const struct json_number *number, int64_t *integer) {
    if (number->count > 18)
        return cv_str_to_int64(number->text, integer);
    *integer = number->negative ? -(int64_t)number->digits : (int64_t)number->digits;
    return true;
}

static inline bool to_real(struct json_reader *reader, const struct json_number *number,
                           cv_type type, cv_value *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    double real;
    if (type == CV_FLOAT64 && number->count < CV_COUNT(powers) && !number->exponent) {
        /* Both operands are exact, so the quotient is the nearest double. */
        real = (double)(int64_t)number->digits / powers[number->fraction];
        real = number->negative ? -real : real;
    } else if (!simd_parse_real(number->text, type == CV_FLOAT32, &real)) {
        return json_fail(reader, "the number is beyond the range of %s", cv_type_name(type));
    }
    /* Java reads through BigDecimal, which has no negative zero. */
    *value = cv_float64(real == 0 ? 0.0 : real);
    value->type = type;
    return true;
}

static bool to_decimal(struct json_reader *reader, cv_str text, cv_value *value) {
    return cv_read_decimal(reader->arena, text, value) ||
           json_fail(reader, "the number's exponent is too large for a decimal");
}

/* For spellings such as 1.0 and 1e3. */
static bool to_whole(cv_arena *arena, cv_str text, int64_t *integer) {
    double rough;
    cv_value decimal, whole;
    if (!simd_parse_real(text, false, &rough) || fabs(rough) > 1e19 ||
        !cv_read_decimal(arena, text, &decimal) || !cv_decimal_rescale(arena, decimal, 0, &whole) ||
        whole.size > sizeof *integer)
        return false;
    uint64_t bits = whole.as.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < whole.size; i++)
        bits = bits << 8 | (uint8_t)whole.as.data[i];
    *integer = (int64_t)bits;
    return true;
}

bool json_read_any_number(struct json_reader *reader, cv_value *value) {
    struct json_number number;
    if (!json_number(reader, &number))
        return false;
    if (reader->flags & CV_JSON_NUMBER_TEXT) {
        const char *start = reader->source + (number.text.data - reader->text);
        *value = cv_bytes(cv_str_of(start, number.text.size));
        return true;
    }
    if (!is_integral(&number))
        return number.count > DBL_DIG && (reader->flags & CV_JSON_EXACT_NUMBERS)
                   ? to_decimal(reader, number.text, value)
                   : to_real(reader, &number, CV_FLOAT64, value);
    *value = cv_int64(0);
    return to_int64(&number, &value->as.integer) || to_decimal(reader, number.text, value);
}

bool json_read_integer(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    static const int64_t limits[] = {[CV_INT8] = INT8_MAX,
                                     [CV_INT16] = INT16_MAX,
                                     [CV_INT32] = INT32_MAX,
                                     [CV_INT64] = INT64_MAX};
    struct json_number number;
    if (!json_number(reader, &number))
        return false;
    int64_t high = schema->logical == CV_TIME ? MS_PER_DAY : limits[schema->type];
    int64_t low = schema->logical == CV_TIME ? 0 : -high - 1;
    int64_t integer;
    bool whole = is_integral(&number) ? to_int64(&number, &integer)
                                      : to_whole(reader->arena, number.text, &integer);
    if (!whole || integer < low || integer > high)
        return json_fail(reader, "the number %s the range of %s",
                         whole || is_integral(&number) ? "is beyond" : "is not a whole one in",
                         value_kind_name(schema->type, schema->logical));
    *value = cv_integer(schema->type, integer);
    value->logical = schema->logical;
    return true;
}

bool json_read_real(struct json_reader *reader, cv_type type, cv_value *value) {
    struct json_number number;
    return json_number(reader, &number) && to_real(reader, &number, type, value);
}

bool json_read_decimal(struct json_reader *reader, cv_value *value) {
    struct json_number number;
    return json_number(reader, &number) && to_decimal(reader, number.text, value);
}
