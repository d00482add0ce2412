/* property_test.c - generated Connect schemas and values, there and back. */
#include "tests/unit/support/test.h"

#include <culvert/json_schema.h>
#include <culvert/text.h>

static cv_str any_text(cv_test *t) {
    static const char *const pieces[] = {"", "a", "Aa", "BB", "é😀", "\n\"\\", "a/b~", "$ref"};
    return cv_str_format(t->arena, "%s%s", pieces[cv_test_random(t, CV_COUNT(pieces))],
                         pieces[cv_test_random(t, CV_COUNT(pieces))]);
}

static cv_value any_scalar(cv_test *t, const cv_schema *schema) {
    static const int bits[] = {[CV_INT8] = 8, [CV_INT16] = 16, [CV_INT32] = 32, [CV_INT64] = 64};
    int64_t number = (int64_t)cv_test_random(t, 0) >> cv_test_random(t, 64);
    cv_value decimal;
    if (schema->logical == CV_DECIMAL) {
        cv_str text = cv_str_format(t->arena, "%lldE%d", (long long)number, -schema->scale);
        CV_EXPECT(t, cv_read_decimal(t->arena, text, &decimal));
        return decimal;
    }
    if (schema->logical != CV_PLAIN)
        return cv_temporal(schema->logical, (int64_t)cv_test_random(t, 86400000));
    switch (schema->type) {
    case CV_BOOLEAN:
        return cv_boolean(number & 1);
    case CV_FLOAT32:
        return cv_float32((float)number / 7);
    case CV_FLOAT64:
        return cv_float64((double)number / 7e9);
    case CV_STRING:
        return cv_string(any_text(t));
    case CV_BYTES:
        return cv_bytes(any_text(t));
    default:
        return cv_integer(schema->type, number >> (64 - bits[schema->type]));
    }
}

static cv_value any_value(cv_test *t, const cv_schema *schema, bool nullable) {
    if (nullable && schema->optional && cv_test_random(t, 4) == 0)
        return cv_null();
    if (schema->type < CV_ARRAY)
        return any_scalar(t, schema);
    size_t count = schema->type == CV_STRUCT ? schema->field_count : cv_test_random(t, 3);
    cv_value *items = cv_arena_zero(t->arena, 2 * count, sizeof *items);
    if (cv_str_is(schema->name, CV_JS_UNION_NAME)) {
        size_t branch = cv_test_random(t, count);
        items[branch] = any_value(t, schema->fields[branch].schema, false);
        return cv_container(CV_STRUCT, items, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (schema->type == CV_MAP) {
            items[2 * i] = any_value(t, schema->keys, true);
            items[2 * i + 1] = any_value(t, schema->values, true);
        } else {
            items[i] = any_value(
                t, schema->type == CV_ARRAY ? schema->values : schema->fields[i].schema, true);
        }
    }
    return schema->type == CV_MAP ? cv_hash_map(items, count, 16)
                                  : cv_container(schema->type, items, count);
}

static const cv_schema *keep(cv_test *t, const cv_schema *draft) {
    cv_error err;
    const cv_schema *schema = cv_schema_intern(draft, &err);
    CV_EXPECT_OK(t, schema ? CV_OK : err.status, &err);
    cv_schema_hold(t->arena, schema);
    cv_schema_release(schema);
    return schema;
}

static const cv_schema *any_schema(cv_test *t, int depth);

/* Its branches are of different JSON kinds, so that a value has only one. */
static const cv_schema *any_union(cv_test *t, int depth) {
    const cv_schema *branches[] = {
        cv_schema_optional(CV_BOOLEAN), cv_schema_optional(CV_INT16), cv_schema_optional(CV_STRING),
        keep(t, &(cv_schema){CV_ARRAY, .optional = true, .values = any_schema(t, depth - 1)})};
    cv_field fields[CV_COUNT(branches)];
    size_t count = 2 + cv_test_random(t, CV_COUNT(fields) - 1), first = cv_test_random(t, 4);
    for (size_t i = 0; i < count; i++)
        fields[i] = (cv_field){cv_str_format(t->arena, CV_JS_UNION_NAME ".field.%zu", i),
                               branches[(first + i) % CV_COUNT(branches)]};
    return keep(t, &(cv_schema){CV_STRUCT, cv_test_random(t, 2), .name = cv_cstr(CV_JS_UNION_NAME),
                                .fields = fields, .field_count = count});
}

static cv_schema any_draft(cv_test *t, int depth) {
    cv_schema draft = {.type = CV_BOOLEAN + cv_test_random(t, CV_BYTES)};
    if (depth > 0 && cv_test_random(t, 3) > 0)
        draft.type = CV_ARRAY + cv_test_random(t, 3);
    if (draft.type == CV_BYTES && cv_test_random(t, 2))
        return cv_schema_decimal(t->arena, (int16_t)((int)cv_test_random(t, 12) - 2));
    if (draft.type == CV_INT32 && cv_test_random(t, 2))
        return *cv_schema_temporal(CV_DATE + cv_test_random(t, 3), false);
    draft.name = cv_test_random(t, 2) ? any_text(t) : draft.name;
    draft.doc = cv_test_random(t, 4) ? draft.doc : any_text(t);
    if (draft.type == CV_MAP)
        draft.keys = cv_test_random(t, 2) ? cv_schema_of(CV_STRING) : any_schema(t, 0);
    if (draft.keys && draft.keys->type == CV_STRING && !draft.keys->optional)
        draft.keys = cv_schema_of(CV_STRING); /* The names of an object have no schema. */
    if (draft.type == CV_ARRAY || draft.type == CV_MAP)
        draft.values = any_schema(t, depth - 1);
    draft.field_count = draft.type == CV_STRUCT ? cv_test_random(t, depth == 1 ? 20 : 5) : 0;
    cv_field *fields = cv_arena_zero(t->arena, draft.field_count, sizeof *fields);
    for (size_t i = 0; i < draft.field_count; i++)
        fields[i] = (cv_field){cv_str_format(t->arena, "%s%zu", any_text(t).data, i),
                               any_schema(t, depth - 1)};
    draft.fields = fields;
    return draft;
}

static const cv_schema *any_schema(cv_test *t, int depth) {
    if (depth > 0 && cv_test_random(t, 6) == 0)
        return any_union(t, depth);
    cv_schema draft = any_draft(t, depth);
    draft.optional = cv_test_random(t, 2);
    if (depth < 2 && cv_test_random(t, 4) == 0)
        draft.default_value = any_value(t, keep(t, &draft), false);
    return keep(t, &draft);
}

static void there_and_back(cv_test *t, cv_js_codec *codec, const cv_schema *schema,
                           cv_buffer *out) {
    cv_error err;
    out->size = 0;
    if (!CV_EXPECT_OK(t, cv_js_from_connect(codec, schema, out, &err), &err))
        return;
    cv_sr_schema source = {.text = cv_str_copy(t->arena, cv_buffer_str(out))};
    t->row = cv_str_format(t->arena, "%.500s", source.text.data).data;
    const cv_js_schema *parsed = cv_js_parse(codec, t->arena, &source, &err);
    if (!CV_EXPECT(t, parsed != NULL))
        return;
    CV_EXPECT_OK(t, cv_js_check(parsed, parsed, &err), &err);
    CV_EXPECT(t, cv_js_to_connect(codec, t->arena, parsed, 0, &err) == schema);
    cv_js_plan *plan = cv_js_plan_new(codec, t->arena, schema, parsed);
    for (int i = 0; i < 5; i++) {
        cv_value value = any_value(t, schema, true), read;
        out->size = 0;
        if (CV_EXPECT_OK(t, cv_js_encode(plan, value, out, &err), &err) &&
            CV_EXPECT_OK(t, cv_js_decode(plan, cv_buffer_str(out), t->arena, &read, &err), &err))
            CV_EXPECT(t, cv_value_equal(read, value));
    }
}

CV_TEST(schemas_and_values_come_back_as_they_were_and_are_valid, t) {
    static const uint32_t flags[] = {0, CV_JS_VALIDATE | CV_JS_CLOSED_OBJECTS,
                                     CV_JS_VALIDATE | CV_JS_INDENT | CV_JS_NUMERIC_DECIMALS};
    cv_buffer out = {0};
    for (size_t i = 0; i < CV_COUNT(flags); i++) {
        cv_js_codec *codec = cv_js_codec_new(t->arena, flags[i]);
        for (int round = 0; round < 300 && t->failures == 0; round++)
            there_and_back(t, codec, any_schema(t, 3), &out);
    }
    cv_buffer_free(&out);
}
