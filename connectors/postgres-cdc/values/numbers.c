/* numbers.c - booleans, integers, floats, numeric and money. */
#include "connectors/postgres-cdc/values/family.h"

#include <stdlib.h>

static bool read_boolean(const struct codec *codec, struct scratch *scratch, cv_str text,
                         cv_value *out) {
    *out = cv_boolean(text.size > 0 && text.data[0] == 't');
    return text.size > 0 && (text.data[0] == 't' || text.data[0] == 'f');
}

const char *boolean_codec(struct codec *codec, const struct request *request) {
    codec->read = read_boolean;
    codec->schema.type = CV_BOOLEAN;
    return codec->generated = "f";
}

static bool read_integer(const struct codec *codec, struct scratch *scratch, cv_str text,
                         cv_value *out) {
    cv_type type = codec->schema.type;
    int64_t number = 0;
    bool sound = cv_str_to_int64(text, &number);
    *out = cv_integer(type, number);
    return sound &&
           (type == CV_INT64 || number == (type == CV_INT32 ? (int32_t)number : (int16_t)number));
}

const char *integer_codec(struct codec *codec, const struct request *request) {
    codec->read = read_integer;
    codec->schema.type = (cv_type)request->form;
    codec->generated = cv_str_is(request->type->name, "oid") ? NULL : "0";
    return "0";
}

static bool parse_real(cv_type type, const char *text, size_t size, cv_value *out) {
    char *end;
    *out = type == CV_FLOAT32 ? cv_float32(strtof(text, &end)) : cv_float64(strtod(text, &end));
    return size > 0 && end == text + size;
}

bool real_read(cv_type type, cv_str text, cv_value *out) {
    char copy[40];
    if (text.size == 0 || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return parse_real(type, copy, text.size, out);
}

static bool read_float(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    cv_buffer_add(scratch_text(scratch), text);
    return parse_real(codec->schema.type, cv_buffer_cstr(&scratch->text), text.size, out);
}

const char *float_codec(struct codec *codec, const struct request *request) {
    codec->read = read_float;
    codec->schema.type = (cv_type)request->form;
    return codec->generated = "0";
}

static bool read_fixed(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    return cv_read_decimal(scratch->arena, text, out) &&
           (out->scale == codec->scale ||
            cv_decimal_rescale(scratch->arena, *out, (int16_t)codec->scale, out));
}

static bool read_variable(const struct codec *codec, struct scratch *scratch, cv_str text,
                          cv_value *out) {
    if (text.size > 0 && memchr(text.data, '.', text.size)) {
        while (text.data[text.size - 1] == '0')
            text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    cv_value decimal;
    if (!cv_read_decimal(scratch->arena, text, &decimal))
        return false;
    *out = STRUCT_VALUE(scratch->arena, cv_int32(decimal.scale), cv_bytes(cv_value_str(decimal)));
    return true;
}

/* PostgreSQL's own text, which only a default can leave short of the column's scale. */
static bool read_spelt(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    static const char *const specials[][2] = {
        {"NaN", "NAN"}, {"Infinity", "POSITIVE_INFINITY"}, {"-Infinity", "NEGATIVE_INFINITY"}};
    for (size_t i = 0; i < CV_COUNT(specials); i++)
        if (cv_str_is(text, specials[i][0])) {
            *out = cv_string(cv_cstr(specials[i][1]));
            return true;
        }
    cv_value decimal;
    if (!cv_read_decimal(scratch->arena, text, &decimal) ||
        (codec->scale >= 0 && decimal.scale > codec->scale))
        return false;
    *out = cv_string(text);
    if (decimal.scale >= codec->scale)
        return true;
    cv_buffer *padded = scratch_text(scratch);
    cv_buffer_printf(padded, "%.*s%s%0*d", CV_STR_ARG(text), decimal.scale ? "" : ".",
                     codec->scale - decimal.scale, 0);
    *out = scratch_take(scratch);
    return true;
}

static const cv_schema variable_scale = {
    NAMED(CV_STRUCT, "io.debezium.data.VariableScaleDecimal"),
    .doc = TEXT("Variable scaled decimal"),
    FIELDS({TEXT("scale"), REQUIRED(CV_INT32)}, {TEXT("value"), REQUIRED(CV_BYTES)}),
};

/* A `scale` of -1 means that each value has its own. */
static void choose_decimal(struct codec *codec, const struct request *request, int32_t scale) {
    codec->scale = scale;
    if (request->modes->decimal == DECIMAL_DOUBLE) {
        codec->read = read_float;
        codec->schema.type = CV_FLOAT64;
    } else if (request->modes->decimal == DECIMAL_STRING) {
        codec->read = read_spelt;
        codec->schema.type = CV_STRING;
        codec->unavailable = cv_string(request->modes->placeholder);
    } else {
        codec->read = scale < 0 ? read_variable : read_fixed;
        codec->schema =
            scale < 0 ? variable_scale : cv_schema_decimal(request->scratch->arena, (int16_t)scale);
        codec->limit = "NaN and infinities need decimal.handling.mode=double or string.";
    }
}

/* A negative scale is taken as Debezium takes it: as its 11 bits, which still hold each value. */
const char *numeric_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    int32_t modifier = request->type->modifier < 4 ? -1 : request->type->modifier - 4;
    choose_decimal(codec, request, modifier < 0 ? -1 : modifier & 0x7FF);
    if (codec->read == read_fixed)
        schema_add_parameter(arena, &codec->schema, "connect.decimal.precision",
                             cv_str_format(arena, "%d", modifier >> 16));
    codec->generated = codec->scale < 0 ? "0.0" : "0";
    return "0";
}

/* Whatever the locale, the digits are all there, and a minus or a bracket marks a debt. */
static bool read_money(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    cv_buffer *plain = scratch_text(scratch);
    size_t digits = 0, scale = (size_t)codec->scale;
    for (size_t i = 0; i < text.size && plain->size == 0; i++)
        if (text.data[i] == '-' || text.data[i] == '(')
            cv_buffer_add_byte(plain, '-');
    for (size_t i = 0; i < text.size; i++)
        digits += text.data[i] >= '0' && text.data[i] <= '9';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            continue;
        if (digits-- == scale)
            cv_buffer_add_byte(plain, '.');
        cv_buffer_add_byte(plain, text.data[i]);
    }
    return codec->element->read(codec->element, scratch, cv_value_str(scratch_take(scratch)), out);
}

const char *money_codec(struct codec *codec, const struct request *request) {
    struct codec *number = cv_arena_zero(request->scratch->arena, 1, sizeof *number);
    choose_decimal(number, request, request->modes->money_digits);
    *codec = (struct codec){
        .read = read_money,
        .schema = number->schema,
        .limit = "Raise money.fraction.digits to what the server's lc_monetary has.",
        .must_fit = true,
        .scale = request->type->modifier,
        .element = number,
    };
    return "0";
}
