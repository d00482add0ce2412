/* protobuf-record.c - any bytes as a record. The first byte chooses the syntax and the options.
 * What is read fits its schema, and is read the same once it has been written again. */
#include "plugins/sdk/protobuf/mapping.h"
#include "tests/fuzz/support/fuzz.h"
#include <stdlib.h>

#define IMPORTS                                                                                    \
    "import 'google/protobuf/struct.proto'; import 'google/protobuf/timestamp.proto';"             \
    "import 'google/protobuf/wrappers.proto'; import 'google/type/date.proto';"                    \
    "import 'google/type/timeofday.proto'; import 'confluent/type/decimal.proto';"

static const char *const texts[] = {
    "syntax = 'proto3';" IMPORTS
    "message M { M next = 1; repeated M more = 2; string s = 3; repeated sint32 i = 4; E e = 5;"
    "  oneof pick { M m = 6; float f = 7; google.protobuf.UInt32Value u = 8; }"
    "  map<string, M> named = 9; google.protobuf.Struct free = 10; optional bytes b = 11;"
    "  google.protobuf.Timestamp at = 12; google.type.Date day = 13; repeated E es = 14;"
    "  google.type.TimeOfDay time = 15; repeated confluent.type.Decimal sums = 16;"
    "  repeated fixed64 wide = 1000; map<bool, double> flags = 17; enum E { A = 0; B = -1; } }",
    "message M { optional M next = 1; repeated group G = 2 { required int64 id = 1;"
    "  optional M m = 2; } optional E e = 3 [default = B]; repeated E es = 4 [packed = true];"
    "  optional group H = 5 { optional sfixed32 x = 1 [default = -1]; } map<int32, E> by_id = 6;"
    "  oneof pick { string s = 7; M m = 8; } enum E { A = 1; B = 2; } }",
};

struct codec {
    uint32_t flags;
    const cv_schema *schema;
    const cv_pb_decoder *decoder;
    const cv_pb_encoder *encoder;
};

static const struct codec *codec_for(uint8_t bits) {
    static cv_arena *arena;
    static struct codec codecs[128];
    struct codec *codec = &codecs[bits % CV_COUNT(codecs)];
    if (codec->decoder)
        return codec;
    arena = arena ? arena : cv_arena_new();
    codec->flags =
        (bits & 2 ? CV_PB_UNWRAP : 0) | (bits & 4 ? CV_PB_FLATTEN_UNIONS : 0) |
        (bits & 8 ? CV_PB_INT_FOR_ENUMS : 0) | (bits & 16 ? CV_PB_OPTIONAL_FOR_PROTO2 : 0) |
        (bits & 32 ? CV_PB_STRUCT_FOR_NULLS : 0) | (bits & 64 ? CV_PB_OPTIONAL_FOR_NULLABLES : 0);
    cv_error err;
    const cv_pb_message *message =
        pb_load(arena, cv_cstr(texts[bits & 1]), NULL, &err)->top.messages.items[0];
    codec->decoder = cv_pb_decoder_new(arena, message, 0, codec->flags, &codec->schema, &err);
    struct pb_match match = {codec->schema, .target = message};
    codec->encoder = pb_encoder_new(arena, &match, codec->flags, &err);
    return codec;
}

static void check(cv_arena *arena, const struct codec *codec, cv_str bytes) {
    cv_error err;
    cv_value value, again;
    if (cv_pb_decode(codec->decoder, bytes, arena, &value, &err) != CV_OK)
        return;
    /* A decimal keeps its own scale, as in Java. */
    if (cv_schema_check(codec->schema, value, &err) != CV_OK && !strstr(err.message, "of scale"))
        abort();
    /* Zero values stand in for absent messages only until a cycle closes, so they would grow. */
    if (codec->flags & CV_PB_STRUCT_FOR_NULLS)
        return;
    cv_buffer out = {0};
    cv_status status = cv_pb_encode(codec->encoder, value, &out, &err);
    if (status == CV_OK)
        status = cv_pb_decode(codec->decoder, cv_buffer_str(&out), arena, &again, &err);
    if (status == CV_OK ? !cv_value_equal(value, again) : !strstr(err.message, "nested more"))
        abort();
    cv_buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    if (size > 0)
        check(arena, codec_for(data[0]), cv_str_of(data + 1, size - 1));
    cv_arena_free(arena);
    return 0;
}
