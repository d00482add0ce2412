/* number.c - the converters for numbers and booleans: a fixed count of bytes, big-endian. */
#include "converters/simple/simple.h"

#include <math.h>

struct format {
    const char *name;
    cv_type type;
    size_t size;
};

static uint64_t to_bits(cv_value value) {
    if (value.type == CV_FLOAT32) {
        union {
            float real;
            uint32_t bits;
        } narrow = {(float)value.as.real};
        return narrow.bits;
    }
    if (value.type == CV_FLOAT64 && isnan(value.as.real))
        value.as.real = NAN; /* Java writes every double's NaN alike. */
    return (uint64_t)value.as.integer;
}

static cv_value from_bits(cv_type type, uint64_t bits) {
    if (type == CV_FLOAT32) {
        union {
            uint32_t bits;
            float real;
        } narrow = {(uint32_t)bits};
        return cv_float32(narrow.real);
    }
    return cv_integer(type, (int64_t)bits);
}

static cv_status encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    const struct format *format = cv_task_data(task);
    char *next = cv_arena_alloc(arena, count * format->size);
    for (size_t i = 0; i < count; i++, next += format->size) {
        cv_datum *datum = slots[i].datum;
        cv_value value = datum->value;
        bool fits = value.type == CV_NULL || (value.type == format->type && !value.logical);
        /* Of these, Java looks at the schema only for a boolean. */
        if (!fits ||
            (format->type == CV_BOOLEAN && datum->schema && datum->schema->type != CV_BOOLEAN)) {
            reject_type(task, &slots[i], format->name, format->type);
            continue;
        }
        uint64_t bits = to_bits(value);
        for (size_t at = format->size; at > 0; at--, bits >>= 8)
            next[at - 1] = (char)bits;
        datum->bytes = value.type == CV_NULL ? cv_cstr(NULL) : cv_str_of(next, format->size);
    }
    return CV_OK;
}

static bool looks_like_text(cv_str bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < ' ' || bytes.data[i] > '~')
            return false;
    }
    return bytes.size > 0;
}

static void reject_bytes(cv_task *task, const cv_slot *slot, const struct format *format) {
    cv_str bytes = slot->datum->bytes, setting = converter_setting(task);
    cv_error err;
    if (bytes.size == format->size)
        cv_fail(&err, CV_ERR_DATA, "%s reads a byte that is 0 or 1, but the %s is another byte",
                format->name, part_name(task));
    else
        cv_fail(&err, CV_ERR_DATA, "%s reads exactly %zu byte%s, but the %s has %zu", format->name,
                format->size, format->size == 1 ? "" : "s", part_name(task), bytes.size);
    if (looks_like_text(bytes))
        cv_hint(&err, "The bytes look like text: set %.*s to StringConverter or JsonConverter.",
                CV_STR_ARG(setting));
    else
        cv_hint(&err,
                "Set %.*s to the converter that matches the serializer of the topic's producer.",
                CV_STR_ARG(setting));
    cv_record_fail(slot->record, &err);
}

static cv_status decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    const struct format *format = cv_task_data(task);
    const cv_schema *schema = cv_schema_optional(format->type);
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        const uint8_t *bytes = (const uint8_t *)datum->bytes.data;
        datum->schema = schema;
        if (!bytes) {
            datum->value = cv_null();
        } else if (datum->bytes.size != format->size ||
                   (format->type == CV_BOOLEAN && *bytes > 1)) {
            reject_bytes(task, &slots[i], format);
        } else {
            uint64_t bits = *bytes >= 0x80 ? UINT64_MAX : 0;
            for (size_t at = 0; at < format->size; at++)
                bits = bits << 8 | bytes[at];
            datum->value = from_bits(format->type, bits);
        }
    }
    return CV_OK;
}

#define CONVERTER(class_name, type, size)                                                          \
    {                                                                                              \
        .plugin = {.abi = CV_ABI(converter),                                                       \
                   .name = (class_name),                                                           \
                   .version = CV_KAFKA_VERSION,                                                    \
                   .aliases = CV_ALIASES("org.apache.kafka.connect.converters." class_name),       \
                   .data = &(struct format){class_name, type, size}},                              \
        .parts = ALL_PARTS,                                                                        \
        .encode = encode,                                                                          \
        .decode = decode,                                                                          \
    }

const cv_converter boolean_converter = CONVERTER("BooleanConverter", CV_BOOLEAN, 1);
const cv_converter short_converter = CONVERTER("ShortConverter", CV_INT16, 2);
const cv_converter integer_converter = CONVERTER("IntegerConverter", CV_INT32, 4);
const cv_converter long_converter = CONVERTER("LongConverter", CV_INT64, 8);
const cv_converter float_converter = CONVERTER("FloatConverter", CV_FLOAT32, 4);
const cv_converter double_converter = CONVERTER("DoubleConverter", CV_FLOAT64, 8);
