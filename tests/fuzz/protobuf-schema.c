/* protobuf-schema.c - any bytes as .proto text and as a descriptor. Each message that loads is
 * mapped to Connect and back, and the text that this gives must load too. */
#include "converters/protobuf/mapping.h"
#include "tests/fuzz/support/fuzz.h"
#include <stdlib.h>

#define MAX_MESSAGES 4

static void map_both_ways(cv_arena *arena, const struct pb_message *message,
                          const struct pb_options *options) {
    cv_error err;
    const cv_schema *schema;
    if (!pb_decoder_new(arena, message, 0, options, &schema, &err))
        return;
    pb_encoder_new(arena, &(struct pb_match){schema, .target = message}, options, &err);
    const struct pb_message *generated = pb_from_connect(arena, schema, options, &err);
    if (!generated || schema->type != CV_STRUCT)
        return;
    pb_encoder_new(arena, &(struct pb_match){schema, generated, .target = message}, options, &err);
    cv_buffer text = {0};
    pb_print(generated->file, &text);
    if (!pb_load(arena, cv_buffer_str(&text), NULL, &err))
        abort();
    cv_buffer_free(&text);
}

static void check(cv_arena *arena, const struct pb_file *file, size_t bits) {
    struct pb_options options = {.enhanced = bits & 1,
                                 .optional_for_nullables = bits & 2,
                                 .wrapper_for_nullables = bits & 4,
                                 .flatten_unions = bits & 8,
                                 .generalized = bits & 16,
                                 .unwrap = true};
    for (size_t i = 0; file && i < file->top.messages.count && i < MAX_MESSAGES; i++)
        map_both_ways(arena, file->top.messages.items[i], &options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    cv_error err;
    check(arena, pb_load(arena, cv_str_of(data, size), NULL, &err), size);
    struct pb_file file = {0};
    if (pb_read_descriptor(arena, cv_str_of(data, size), &file, &err) == CV_OK &&
        pb_link(arena, &file, NULL, &err) == CV_OK)
        check(arena, &file, size);
    cv_arena_free(arena);
    return 0;
}
