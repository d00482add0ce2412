/* protobuf-schema.c - any bytes as .proto text and as a descriptor. Each message that loads is
 * mapped to Connect and back, and the text that this gives must load too. */
#include "plugins/sdk/protobuf/mapping.h"
#include "tests/fuzz/support/fuzz.h"
#include <stdlib.h>

#define MAX_MESSAGES 4

static void map_both_ways(cv_arena *arena, const cv_pb_message *message, uint32_t flags) {
    cv_error err;
    const cv_schema *schema;
    if (!cv_pb_decoder_new(arena, message, 0, flags, &schema, &err))
        return;
    pb_encoder_new(arena, &(struct pb_match){schema, .target = message}, flags, &err);
    const cv_pb_message *generated = pb_from_connect(arena, schema, flags, &err);
    if (!generated || schema->type != CV_STRUCT)
        return;
    pb_encoder_new(arena, &(struct pb_match){schema, generated, .target = message}, flags, &err);
    cv_buffer text = {0};
    pb_print(generated->file, &text);
    if (!pb_load(arena, cv_buffer_str(&text), NULL, &err))
        abort();
    cv_buffer_free(&text);
}

static void check(cv_arena *arena, const struct pb_file *file, size_t bits) {
    uint32_t flags = CV_PB_UNWRAP | (bits & 1 ? CV_PB_ENHANCED : 0) |
                     (bits & 2 ? CV_PB_OPTIONAL_FOR_NULLABLES : 0) |
                     (bits & 4 ? CV_PB_WRAPPER_FOR_NULLABLES : 0) |
                     (bits & 8 ? CV_PB_FLATTEN_UNIONS : 0) | (bits & 16 ? CV_PB_GENERALIZED : 0);
    for (size_t i = 0; file && i < file->top.messages.count && i < MAX_MESSAGES; i++)
        map_both_ways(arena, file->top.messages.items[i], flags);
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
