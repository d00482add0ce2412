/* json-schema.c - any text as a JSON Schema. The input is two bytes of flags, the schema, and then
 * records, all parted by NUL. The last part is also the reference "other.json".
 *
 * The JSON Schema that is made from its Connect schema must be one that can be read.
 */
#include "tests/fuzz/support/fuzz.h"

#include <culvert/json_schema.h>
#include <stdlib.h>

static const cv_js_schema *generate(cv_js_codec *codec, cv_arena *arena, const cv_schema *schema) {
    cv_error err;
    cv_buffer text = {0};
    cv_status status = cv_js_from_connect(codec, schema, &text, &err);
    cv_sr_schema source = {.text = cv_str_copy(arena, cv_buffer_str(&text))};
    cv_buffer_free(&text);
    if (status != CV_OK)
        return NULL;
    const cv_js_schema *generated = cv_js_parse(codec, arena, &source, &err);
    /* Only limits may stand in the way, or an id that the schema has brought as a parameter. */
    if (!generated && !strstr(err.message, "limit") && !strstr(err.message, "nested") &&
        !memmem(source.text.data, source.text.size, "\"id\":\"", 6))
        abort();
    return generated;
}

static void check(cv_js_codec *codec, cv_arena *arena, const cv_sr_schema *source, cv_str records) {
    cv_error err;
    const cv_js_schema *parsed = cv_js_parse(codec, arena, source, &err);
    if (!parsed)
        return;
    const cv_schema *schema = cv_js_to_connect(codec, arena, parsed, 1, &err);
    const cv_js_schema *generated = schema ? generate(codec, arena, schema) : NULL;
    if (generated) {
        cv_js_check(parsed, generated, &err);
        cv_js_to_connect(codec, arena, generated, 1, &err);
    }
    /* A schema that has no Connect type can still judge what is written. */
    cv_js_plan *plan =
        cv_js_plan_new(codec, arena, schema ? schema : cv_schema_of(CV_STRING), parsed);
    cv_buffer out = {0};
    cv_value value;
    for (cv_str record; cv_str_split(&records, '\0', &record); out.size = 0)
        if (cv_js_decode(plan, record, arena, &value, &err) == CV_OK)
            cv_js_encode(plan, value, &out, &err);
    cv_buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    cv_str rest = cv_str_of(data + 2, size - 2);
    cv_sr_schema source = {0}, other = {0};
    cv_str_split(&rest, '\0', &source.text);
    for (cv_str parts = rest; cv_str_split(&parts, '\0', &other.text);)
        source.import_count = 1;
    source.imports = &(cv_sr_reference){cv_cstr("other.json"), .schema = &other};
    cv_arena *arena = cv_arena_new();
    check(cv_js_codec_new(arena, data[0] | data[1] << 8), arena, &source, rest);
    cv_arena_free(arena);
    return 0;
}
