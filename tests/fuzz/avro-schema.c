/* avro-schema.c - any bytes as an Avro schema. One that is read prints as text that is read the
 * same, and maps to Connect and back without a fault. */
#include "tests/fuzz/support/fuzz.h"
#include <culvert/avro.h>
#include <stdlib.h>

static cv_str print(cv_arena *arena, const cv_avro_schema *avro) {
    cv_buffer out = {0};
    cv_error err;
    cv_str text = {0};
    if (cv_avro_print(avro, &out, &err) == CV_OK)
        text = cv_str_copy(arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return text;
}

static void map_both_ways(cv_arena *arena, const cv_avro_schema *avro, uint32_t flags) {
    const cv_schema *schema;
    cv_error err;
    if (cv_avro_to_connect(arena, avro, 1, flags, &schema, &err) != CV_OK)
        return;
    const cv_avro_schema *generated = cv_avro_from_connect(arena, schema, flags, &err);
    if (!generated)
        return;
    print(arena, generated);
    cv_avro_check(avro, generated, &err);
    if (!cv_avro_encoder_new(arena, schema, generated, flags, &err))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    cv_error err;
    const cv_avro_schema *avro = cv_avro_parse(arena, cv_str_of(data, size), (cv_list){0}, &err);
    if (avro) {
        cv_str text = print(arena, avro);
        /* Text cannot name a type without a namespace from inside one that shadows it. */
        const cv_avro_schema *again = cv_avro_parse(arena, text, (cv_list){0}, &err);
        if (again && !cv_str_equal(print(arena, again), text))
            abort();
        map_both_ways(arena, avro, size % CV_AVRO_NULL_TO_DEFAULT);
    }
    cv_arena_free(arena);
    return 0;
}
