/* record_test.c - Variants, and the limits that hold whatever a schema or a record asks for. */
#include "tests/unit/support/test.h"

#include <culvert/json_schema.h>

#define BYTES(literal) {literal, sizeof(literal) - 1}

/* With ' turned into ". */
static cv_str json(cv_test *t, const char *text) {
    cv_str copy = cv_str_copy(t->arena, cv_cstr(text));
    for (char *quote = (char *)copy.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const char *repeat(cv_test *t, const char *text, size_t count) {
    char *all = cv_arena_zero(t->arena, count * strlen(text) + 1, 1);
    for (char *at = all; count > 0; count--)
        at = stpcpy(at, text);
    return all;
}

static cv_js_plan *plan_for(cv_test *t, const char *text, cv_error *err) {
    cv_js_codec *codec = cv_js_codec_new(t->arena, CV_JS_VALIDATE | CV_JS_OPTIONAL);
    const cv_js_schema *parsed =
        cv_js_parse(codec, t->arena, &(cv_sr_schema){.text = json(t, text)}, err);
    const cv_schema *schema = parsed ? cv_js_to_connect(codec, t->arena, parsed, 0, err) : NULL;
    return schema ? cv_js_plan_new(codec, t->arena, schema, parsed) : NULL;
}

/* The text, or the error. */
static cv_str written(cv_test *t, cv_js_plan *plan, cv_value value) {
    cv_buffer out = {0};
    cv_error err;
    bool passed = cv_js_encode(plan, value, &out, &err) == CV_OK;
    cv_str result = cv_str_copy(t->arena, passed ? cv_buffer_str(&out) : cv_cstr(err.message));
    cv_buffer_free(&out);
    return result;
}

/* The record once it has been read and written again, or the error. */
static cv_str copied(cv_test *t, const char *schema, const char *record) {
    cv_error err;
    cv_value value;
    cv_js_plan *plan = plan_for(t, schema, &err);
    if (!plan || cv_js_decode(plan, json(t, record), t->arena, &value, &err) != CV_OK)
        return cv_str_copy(t->arena, cv_cstr(err.message));
    return written(t, plan, value);
}

CV_TEST(any_json_survives_as_a_variant, t) {
    const char *rows[] = {
        "null",
        "{'':{},'a':[true,false,null,[]],'b':{'a':'é'}}",
        "[0,-129,2147483648,-9223372036854775808,9223372036854775808]",
        "[1.50,-0.001,12345678901234567890.123456789012345678,1.0E300,4.9E-324]",
        cv_str_format(t->arena, "['%s',%s1]", repeat(t, "x", 70000), repeat(t, "1,", 300)).data,
        cv_str_format(t->arena, "%s%s", repeat(t, "[", 999), repeat(t, "]", 999)).data,
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++)
        CV_EXPECT_BYTES(t, copied(t, "{}", rows[i]), json(t, rows[i]));
    CV_EXPECT_HAS(t, copied(t, "{}", repeat(t, "7", 39)).data, "more digits or range");
    CV_EXPECT_HAS(t, copied(t, "{}", "1e400").data, "more digits or range");
}

CV_TEST(a_variants_bytes_are_printed_or_refused, t) {
    static const cv_str names = BYTES("\1\1\0\1k");
    static const struct {
        cv_str value;
        const char *want;
    } rows[] = {
        {BYTES("\x0C\xFF"), "-1"},
        {BYTES("\x20\2\xD2\4\0\0"), "12.34"},
        {BYTES("\x2C\xFF\xFF\xFF\xFF"), "'1969-12-31'"},
        {BYTES("\x30\1\0\0\0\0\0\0\0"), "'1970-01-01T00:00:00.000001Z'"},
        {BYTES("\x38\0\0\xC0\x3F"), "1.5"},
        {BYTES("\x3C\2\0\0\0\0\xFF"), "'AP8='"},
        {BYTES("\x50gggggggggggggggg"), "'67676767-6767-6767-6767-676767676767'"},
        {BYTES("\2\1\0\0\1\4"), "{'k':true}"},
        {BYTES(""), "malformed"},
        {BYTES("\2\1\1\0\1\4"), "malformed"},           /* No such name. */
        {BYTES("\x13\xFF\xFF\xFF\xFF\0"), "malformed"}, /* Four billion items. */
        {BYTES("\x40\xFF\xFF\xFF\x7Fx"), "malformed"},  /* A string of 2 GiB. */
        {BYTES("\5\xFF"), "malformed"},                 /* Not UTF-8. */
        {BYTES("\3\3\0\0\0\7\x19sixsix"), "malformed"}, /* Items that share their bytes. */
    };
    cv_error err;
    cv_js_plan *plan = plan_for(t, "{}", &err);
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        cv_value fields[] = {cv_bytes(names), cv_bytes(rows[i].value)};
        CV_EXPECT_HAS(t, written(t, plan, cv_container(CV_STRUCT, fields, 2)).data,
                      json(t, rows[i].want).data);
    }
}

CV_TEST(nesting_is_read_up_to_the_limit, t) {
    static const char *const schemas[] = {
        "{'type':'object','properties':{'n':{'oneOf':[{'type':'null'},{'$ref':'#'}]}}}",
        "{'type':'object','properties':{'n':{'oneOf':[{'type':'null'},{'$ref':'#'},"
        "{'type':'string'}]}}}"};
    for (size_t i = 0; i < CV_COUNT(schemas); i++) {
        size_t most = CV_MAX_DEPTH / (1 + i); /* A union is a level too. */
        for (size_t depth = most; depth <= most + 1; depth++) {
            const char *record = cv_str_format(t->arena, "%snull%s", repeat(t, "{'n':", depth),
                                               repeat(t, "}", depth))
                                     .data;
            if (depth == most)
                CV_EXPECT_BYTES(t, copied(t, schemas[i], record), json(t, record));
            else
                CV_EXPECT_HAS(t, copied(t, schemas[i], record).data, "nested more than 1000");
        }
    }
}

/* A schema whose property "p" is definition 0. Each has `keyword`, with two uses of the next. */
static const char *doubling(cv_test *t, const char *keyword, int levels) {
    bool listed = strcmp(keyword, "properties") != 0;
    const char *all = "";
    for (int i = 0; i < levels; i++) {
        const char *next = cv_str_format(t->arena, "{'$ref':'#/d/%d'}", i + 1).data;
        all = cv_str_format(t->arena, listed ? "%s{'%s':[%s,%s]}," : "%s{'%s':{'a':%s,'b':%s}},",
                            all, keyword, next, next)
                  .data;
    }
    return cv_str_format(t->arena,
                         "{'properties':{'p':{'$ref':'#/d/0'}},'d':[%s{'type':'integer'}]}", all)
        .data;
}

CV_TEST(validation_gives_up_on_endless_work, t) {
    CV_EXPECT_STR(t, copied(t, doubling(t, "allOf", 10), "{'p':1}"), "{\"p\":1}");
    CV_EXPECT_HAS(t, copied(t, doubling(t, "allOf", 60), "{'p':1}").data, "far more work");
    CV_EXPECT_HAS(t, copied(t, "{'type':'string','not':{'$ref':'#'}}", "'a'").data, "schemas deep");
    CV_EXPECT_HAS(t,
                  copied(t, "{'type':'string','pattern':'^(a+)+$'}",
                         cv_str_format(t->arena, "'%sb'", repeat(t, "a", 60)).data)
                      .data,
                  "too much work");
}

CV_TEST(a_schema_that_doubles_at_each_level_is_read_but_not_printed, t) {
    cv_error err;
    CV_EXPECT(t, plan_for(t, doubling(t, "properties", 60), &err) != NULL);
    cv_schema levels[40];
    cv_field fields[CV_COUNT(levels)][2];
    for (size_t i = 0; i < CV_COUNT(levels); i++) {
        const cv_schema *next = i > 0 ? &levels[i - 1] : cv_schema_of(CV_STRING);
        fields[i][0] = (cv_field){cv_cstr(repeat(t, "a", 2000)), next};
        fields[i][1] = (cv_field){cv_cstr("b"), next};
        levels[i] = (cv_schema){CV_STRUCT, .fields = fields[i], .field_count = 2};
    }
    const cv_schema *schema = cv_schema_intern(&levels[CV_COUNT(levels) - 1], &err);
    cv_buffer out = {0};
    CV_EXPECT_INT(t, cv_js_from_connect(cv_js_codec_new(t->arena, 0), schema, &out, &err),
                  CV_ERR_DATA);
    CV_EXPECT_HAS(t, err.message, "limit of 32 MiB");
    cv_buffer_free(&out);
    cv_schema_release(schema);
}

CV_TEST(a_long_text_with_many_uses_is_too_large, t) {
    const char *schema = cv_str_format(t->arena, "{'anyOf':[%s{}],'d':{'enum':['%s']}}",
                                       repeat(t, "{'$ref':'#/d'},", 5000), repeat(t, "x", 100000))
                             .data;
    CV_EXPECT_HAS(t, copied(t, schema, "1").data, "too large to map");
}
