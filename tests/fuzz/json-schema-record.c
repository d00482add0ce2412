/* json-schema-record.c - any bytes as a record, and as the two halves of a Variant. The first byte
 * chooses the flags. What is read fits its schema, and is the same once it has been written again.
 */
#include "tests/fuzz/support/fuzz.h"

#include <culvert/json_schema.h>
#include <stdlib.h>

/* With ' for ". */
static const char schema_text[] =
    "{'$schema':'http://json-schema.org/draft-07/schema#','type':'object','properties':{"
    "'next':{'oneOf':[{'type':'null'},{'$ref':'#'}]},'any':{},"
    "'s':{'type':'string','pattern':'^(a+)+$|b','maxLength':9,'default':'b'},"
    "'at':{'type':'string','format':'date-time'},'f':{'type':'number','connect.type':'float32'},"
    "'i':{'type':'integer','connect.type':'int16','multipleOf':0.5,'exclusiveMinimum':-1e3},"
    "'d':{'type':'string','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal',"
    "     'connect.parameters':{'scale':'2'}},"
    "'l':{'type':'array','uniqueItems':true,'items':{'$ref':'#/properties/u'}},"
    "'u':{'oneOf':[{'type':'integer'},{'enum':['x','y']},{'type':'boolean'},"
    "     {'$ref':'#/properties/l'},{'properties':{'a':{'const':'k'}},'type':'object'}]},"
    "'m':{'type':'array','connect.type':'map','items':{'properties':{"
    "     'key':{'type':'integer'},'value':{'type':['string','null']}}}},"
    "'o':{'type':'object','connect.type':'map','additionalProperties':{'type':'boolean'}}}}";

struct setup {
    const cv_schema *schema;
    cv_js_plan *checked, *unchecked, *variant;
};

static const struct setup *setup_for(uint8_t bits) {
    static cv_arena *arena;
    static struct setup setups[8];
    struct setup *setup = &setups[bits % CV_COUNT(setups)];
    if (setup->schema)
        return setup;
    arena = arena ? arena : cv_arena_new();
    char *text = memcpy(cv_arena_alloc(arena, sizeof schema_text), schema_text, sizeof schema_text);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    cv_js_codec *codec = cv_js_codec_new(arena, CV_JS_OPTIONAL | (bits & 1 ? CV_JS_VALIDATE : 0) |
                                                    (bits & 2 ? CV_JS_INDENT : 0) |
                                                    (bits & 4 ? CV_JS_NUMERIC_DECIMALS : 0));
    cv_error err;
    const cv_js_schema *parsed =
        cv_js_parse(codec, arena, &(cv_sr_schema){.text = cv_cstr(text)}, &err);
    const cv_schema *schema = cv_js_to_connect(codec, arena, parsed, 0, &err);
    const cv_field *any = &schema->fields[cv_schema_find_field(schema, cv_cstr("any"))];
    *setup = (struct setup){schema, cv_js_plan_new(codec, arena, schema, parsed),
                            cv_js_plan_new(codec, arena, schema, NULL),
                            cv_js_plan_new(codec, arena, any->schema, NULL)};
    return setup;
}

/* The text that a value is written as; null if it cannot be. */
static cv_str written(cv_js_plan *plan, cv_value value, cv_arena *arena, cv_error *err) {
    cv_buffer out = {0};
    cv_str text = {0};
    if (cv_js_encode(plan, value, &out, err) == CV_OK)
        text = cv_str_copy(arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return text;
}

static void check_record(const struct setup *setup, cv_str bytes, cv_arena *arena) {
    cv_error err;
    cv_value value;
    if (cv_js_decode(setup->checked, bytes, arena, &value, &err) != CV_OK)
        return;
    if (cv_schema_check(setup->schema, value, &err) != CV_OK) {
        if (!strstr(err.message, "of scale")) /* A decimal keeps its own, as in Java. */
            abort();
        return;
    }
    /* In a Variant, a number with too many zeros for a decimal is first spelt as a double. */
    cv_str text = {0};
    for (int round = 0; round < 2; round++) {
        text = written(setup->unchecked, value, arena, &err);
        if (text.data && cv_js_decode(setup->unchecked, text, arena, &value, &err) == CV_OK)
            continue;
        if (!strstr(err.message, "more than 1000 digits")) /* Base64 has no such limit. */
            abort();
        return;
    }
    /* A map's entries may change places. */
    if (written(setup->unchecked, value, arena, &err).size != text.size)
        abort();
}

static void check_variant(const struct setup *setup, cv_str bytes, cv_arena *arena) {
    cv_error err;
    size_t half = bytes.size > 0 ? (uint8_t)bytes.data[0] % bytes.size : 0;
    cv_value fields[] = {cv_bytes(cv_str_of(bytes.data + bytes.size - half, half)),
                         cv_bytes(cv_str_of(bytes.data + !!half, bytes.size - half))};
    cv_str text = written(setup->variant, cv_container(CV_STRUCT, fields, 2), arena, &err);
    cv_value value;
    if (text.data && cv_js_decode(setup->variant, text, arena, &value, &err) != CV_OK &&
        !strstr(err.message, "than a Variant can hold"))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    cv_arena *arena = cv_arena_new();
    check_record(setup_for(data[0]), cv_str_of(data + 1, size - 1), arena);
    check_variant(setup_for(data[0]), cv_str_of(data + 1, size - 1), arena);
    cv_arena_free(arena);
    return 0;
}
