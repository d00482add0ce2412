/* header.c - SimpleHeaderConverter: any value as text, and text with its type guessed. */
#include "converters/simple/simple.h"

#include <culvert/text.h>

static cv_status encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    cv_buffer *text = state;
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        if (datum->value.type == CV_NULL) {
            datum->bytes = cv_cstr(NULL);
        } else if (datum->value.type == CV_STRING) {
            datum->bytes = cv_value_str(datum->value);
        } else {
            text->size = 0;
            cv_write_literal(text, datum->schema, datum->value);
            datum->bytes = cv_str_copy(arena, cv_buffer_str(text));
        }
    }
    return CV_OK;
}

static cv_status decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        datum->value = cv_read_literal(arena, datum->bytes, &datum->schema);
    }
    return CV_OK;
}

static void stop(void *state, cv_task *task) { cv_buffer_free(state); }

const cv_converter simple_header_converter = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "SimpleHeaderConverter",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES("org.apache.kafka.connect.storage.SimpleHeaderConverter"),
               .state_size = sizeof(cv_buffer)},
    .parts = CV_HEADER,
    .encode = encode,
    .decode = decode,
    .stop = stop,
};
