/* types.c - the samples, and the check of whatever a codec gives against its schema. */
#include "tests/unit/cdc/types.h"

#include <culvert/schema.h>

const struct sample samples[] = {
    {"bool", -1, "t"},
    {"int2", -1, "-32768"},
    {"int4", -1, "2147483647"},
    {"int8", -1, "-9223372036854775808"},
    {"float4", -1, "-3.4e+38"},
    {"float8", -1, "NaN"},
    {"numeric", -1, "-1234567890123456789012.500"},
    {"numeric", (12 << 16 | 3) + 4, "12.500"},
    {"money", 2, "-$1,234.56"},
    {"date", -1, "0044-03-15 BC"},
    {"time", 3, "23:59:59.999"},
    {"timetz", -1, "00:30:00.000123+05:30"},
    {"timestamp", -1, "1969-12-31 23:59:59.9995"},
    {"timestamp", 0, "-infinity"},
    {"timestamptz", 3, "12024-02-29 13:14:15.1+00"},
    {"interval", -1, "1 year -2 mons +3 days -100000:05:06.78"},
    {"text", -1, "'it''s'::text"},
    {"uuid", -1, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {"bytea", -1, "\\x00fbff"},
    {"bit", 1, "1"},
    {"varbit", -1, "1000000001"},
    {"hstore", -1, "\"a\"=>NULL, \"b\"=>\"q\\\"\""},
    {"point", -1, "(1.5,-2)"},
    {"circle", -1, "<(1,2),3.5>"},
    {"line", -1, "{1,-1,0.5}"},
    {"box", -1, "(2,3),(0,1)"},
    {"lseg", -1, "[(0,1),(2,3)]"},
    {"path", -1, "((0,1),(2,3),(4,5))"},
    {"polygon", -1, "((0,0),(2,0),(1,1))"},
    {"geometry", -1, "0101000020E6100000000000000000F03F0000000000000040"},
    {"geography", -1, "0101000000000000000000F03F0000000000000040"},
    {"vector", -1, "[1,2.5,-3e-05]"},
    {"halfvec", -1, "[1]"},
    {"sparsevec", -1, "{1:1.5,20:7}/25"},
    {"unknown", -1, "(1,x)"},
};
const size_t sample_count = CV_COUNT(samples);

static int32_t pick(uint32_t *choice, uint32_t count) {
    uint32_t picked = *choice % count;
    *choice /= count;
    return (int32_t)picked;
}

static enum outcome read_with(const struct codec *codec, const struct sql_type *type,
                              struct scratch *scratch, cv_str text) {
    cv_error err;
    cv_schema draft = codec->schema;
    draft.default_value = codec_default(codec, type, text, scratch);
    const cv_schema *schema = cv_schema_intern(&draft, &err);
    if (!schema)
        return BREAKS_SCHEMA;
    cv_value value = codec->zero;
    bool is_read = codec->read(codec, scratch, text, &value);
    bool fits = cv_schema_check(schema, codec->zero, &err) == CV_OK &&
                (codec->unavailable.type == CV_NULL ||
                 cv_schema_check(schema, codec->unavailable, &err) == CV_OK) &&
                (!is_read || cv_schema_check(schema, value, &err) == CV_OK);
    cv_schema_release(schema);
    return !fits ? BREAKS_SCHEMA : is_read ? FITS : REFUSED;
}

enum outcome read_as(const struct sample *sample, bool is_array, uint32_t choice, cv_str text) {
    struct modes modes = {.money_digits = 2, .unknown_types = true, .placeholder = TEXT("gone")};
    modes.time = pick(&choice, TIME_STRUCTURED + 1);
    modes.decimal = pick(&choice, DECIMAL_STRING + 1);
    modes.binary = pick(&choice, BINARY_HEX + 1);
    modes.interval = modes.hstore = pick(&choice, 2);
    struct sql_type type = {.name = cv_cstr(sample->type),
                            .modifier = sample->modifier,
                            .is_array = is_array,
                            .delimiter = ','};
    struct scratch scratch = {.arena = cv_arena_new()};
    struct codec codec;
    /* A cell of the stream has no NUL after it. */
    text.data = memcpy(cv_arena_alloc(scratch.arena, text.size), text.data, text.size);
    enum outcome outcome = codec_init(&codec, &type, &modes, &scratch)
                               ? read_with(&codec, &type, &scratch, text)
                               : REFUSED;
    cv_buffer_free(&scratch.text);
    cv_arena_free(scratch.arena);
    return outcome;
}
