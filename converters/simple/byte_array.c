/* byte_array.c - ByteArrayConverter: bytes as they are. */
#include "converters/simple/simple.h"

static cv_status encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        cv_value value = datum->value;
        bool fits = value.type == CV_NULL || (value.type == CV_BYTES && !value.logical);
        if (!fits || (datum->schema && datum->schema->type != CV_BYTES))
            reject_type(task, &slots[i], "ByteArrayConverter", CV_BYTES);
        else
            datum->bytes = value.type == CV_NULL ? cv_cstr(NULL) : cv_value_str(value);
    }
    return CV_OK;
}

static cv_status decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    const cv_schema *schema = cv_schema_optional(CV_BYTES);
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        datum->schema = schema;
        datum->value = cv_bytes(datum->bytes);
    }
    return CV_OK;
}

const cv_converter byte_array_converter = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "ByteArrayConverter",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES("org.apache.kafka.connect.converters.ByteArrayConverter")},
    .parts = ALL_PARTS,
    .encode = encode,
    .decode = decode,
};
