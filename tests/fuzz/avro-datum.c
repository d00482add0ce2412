/* avro-datum.c - any bytes as a record, for the schemas on the lines before them: the writer's,
 * then the reader's or an empty line. What is read fits its schema, and survives a round trip. */
#include "plugins/sdk/registry/converter.h"
#include "tests/fuzz/support/fuzz.h"
#include <culvert/avro.h>
#include <stdlib.h>

static void round_trip(cv_arena *arena, const cv_avro_schema *avro, const cv_schema *schema,
                       cv_value value, bool must_match) {
    cv_error err;
    cv_buffer out = {0};
    cv_avro_encoder *encoder = cv_avro_encoder_new(arena, schema, avro, 0, &err);
    const cv_avro_decoder *decoder = cv_avro_decoder_new(arena, avro, avro, 0, &err);
    cv_status status = cv_avro_encode(encoder, value, &out, &err);
    cv_str bytes = cv_buffer_str(&out);
    cv_value again = value;
    if (status == CV_OK && decoder)
        status = cv_avro_decode(decoder, &bytes, arena, &again, &err);
    /* Written anew, the data may be shorter, and so be allowed fewer values. */
    if (must_match &&
        (status == CV_OK ? !cv_value_equal(value, again) : !strstr(err.message, "far more")))
        abort();
    cv_buffer_free(&out);
}

static void check(cv_arena *arena, cv_str input) {
    cv_str first = {0}, second = {0};
    cv_str_split(&input, '\n', &first);
    cv_str_split(&input, '\n', &second);
    cv_error err;
    struct frame frame;
    size_t size;
    if (frame_read(input, true, arena, &frame, &size, &err) == CV_OK && size > input.size)
        abort();

    const cv_avro_schema *writer = cv_avro_parse(arena, first, (cv_list){0}, &err);
    const cv_avro_schema *reader =
        second.size ? cv_avro_parse(arena, second, (cv_list){0}, &err) : writer;
    const cv_schema *schema;
    if (!writer || !reader || cv_avro_to_connect(arena, reader, 0, 0, &schema, &err) != CV_OK)
        return;
    const cv_avro_decoder *decoder = cv_avro_decoder_new(arena, writer, reader, 0, &err);
    cv_value value;
    if (!decoder || cv_avro_decode(decoder, &input, arena, &value, &err) != CV_OK)
        return;
    if (schema && cv_schema_check(schema, value, &err) != CV_OK)
        abort();
    /* Connect's marks in a schema can say what is not so, such as that a record is a union. */
    bool marked = memmem(first.data, first.size, "onnect", 6) != NULL;
    round_trip(arena, reader, schema, value, reader == writer && !marked);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    check(arena, cv_str_of(data, size));
    cv_arena_free(arena);
    return 0;
}
