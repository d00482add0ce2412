/* value_test.c - reading and writing values, case by case. */
#include "support.h"

#define TYPE(name) "{'type':'" name "'}"
#define DECIMAL "{'type':'bytes','name':'" CV_DECIMAL_NAME "','parameters':{'scale':'2'}}"
#define ORDER                                                                                      \
    "{'type':'struct','fields':[{'field':'id','type':'int32'},{'field':'items','type':'array',"    \
    "'optional':true,'items':{'type':'struct','fields':[{'field':'qty','type':'int8'}]}}]}"
#define PAIRS "{'type':'map','keys':{'type':'int32'},'values':{'type':'string'}}"

CV_TEST(documents_are_rewritten_exactly, t) {
    static const struct {
        const char *schema, *text, *want;
        uint32_t flags;
    } cases[] = {
        {NULL, "\xEF\xBB\xBF [ 1 ,\r\n\t'a' , true ] ", "[1,'a',true]", 0},
        {NULL, "{'b':1,'a':2,'b':3}", "{'a':2,'b':3}", 0},
        {NULL, "{'b':1,'c':0,'a':2}", "{'b':1,'c':0,'a':2}", CV_JSON_INPUT_ORDER},
        {NULL, "[-9223372036854775808,0000000000000000000007]", "[-9223372036854775808,7]", 0},
        {NULL, "[18446744073709551615,-1e2]", "[18446744073709551615,-100.0]", 0},
        {NULL, "['\\u0000\\/\\ud83d\\ude00\\u00e9','x']", "['\\u0000/\\uD83D\\uDE00é','x']", 0},
        {TYPE("int64"), "-9.223372036854775808e18", "-9223372036854775808", 0},
        {TYPE("int8"), "0.0", "0", 0},
        {TYPE("float"), "'-Infinity'", "'-Infinity'", 0},
        {TYPE("float"), "16777217", "1.6777216E7", 0},
        {DECIMAL, "'AAAE0g=='", "'BNI='", 0},
        {DECIMAL, "1.5", "'AJY='", 0},
        {"{'default':1.5,'type':'bytes','name':'" CV_DECIMAL_NAME "','parameters':{'scale':'2'}}",
         "null", "'AJY='", 0},
        {DECIMAL, "0.1234567890123456789012345", "0.1234567890123456789012345",
         CV_JSON_NUMERIC_DECIMALS},
        {ORDER, "{'x':{'y':[]},'items':[],'\\u0069d':1}", "{'id':1,'items':[]}", 0},
        {PAIRS, "[[17,'a'],[0,'b'],[17,'c']]", "[[0,'b'],[17,'c']]", 0},
        {PAIRS, "[[1,'a'],[2,'b']]", "[{'key':1,'value':'a'},{'key':2,'value':'b'}]",
         CV_JSON_NAMED_PAIRS},
        {"{'type':'map','keys':{'type':'string'},'values':{'type':'int8'}}", "{'a':1}", "[['a',1]]",
         CV_JSON_ALWAYS_PAIRS},
        {DECIMAL, "12", "12.0", CV_JSON_NUMERIC_DECIMALS | CV_JSON_REAL_DECIMALS},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].text;
        cv_json *json = new_json(t, cases[i].flags);
        const cv_schema *schema = new_schema(t, cases[i].schema);
        cv_buffer *out = new_buffer(t);
        cv_value value;
        cv_error err;
        if (CV_EXPECT_OK(t, cv_json_read(json, schema, quoted(t, t->row), t->arena, &value, &err),
                         &err) &&
            CV_EXPECT_OK(t, cv_json_write(json, schema, value, out, &err), &err))
            CV_EXPECT_BYTES(t, cv_buffer_str(out), quoted(t, cases[i].want));
    }
}

CV_TEST(errors_name_the_place_and_the_cause, t) {
    static const char *const cases[][3] = {
        {NULL, "", "the text is empty"},
        {NULL, "404 not found", "at byte 4: expected nothing more"},
        {NULL, "{'a':[1,]}", "field \"a[1]\": invalid JSON at byte 8: expected a value"},
        {NULL, "{'a':1", "the text ends where ',' or '}' should be"},
        {NULL, "{a:1}", "expected a name in double quotes"},
        {NULL, "[1'a']", "invalid JSON at byte"},
        {NULL, "{'a':1,}", "no trailing commas"},
        {NULL, "]", "at byte 0: expected a value"},
        {NULL, "[-Infinity]", "no NaN or Infinity"},
        {NULL, "// x\n1", "no comments"},
        {NULL, "[truex]", "expected a value"},
        {NULL, "1.e3", "well-formed number"},
        {NULL, "'a\nb'", "control character"},
        {NULL, "'\xff'", "not UTF-8"},
        {NULL, "'\\x'", "no known escape"},
        {NULL, "'\\ud800'", "half of a surrogate pair"},
        {NULL, "{'a\\nb':1e999}", "field \"a?b\": the number is beyond the range of float64"},
        {ORDER, "{'id':1,'items':[{'qty':1},{'qty':300}]}",
         "field \"items[1].qty\": the number is beyond the range of int8"},
        {ORDER, "{'id':'5'}", "field \"id\": the schema says int32, but the JSON has a string"},
        {ORDER, "{'id':1.9}", "not a whole one"},
        {ORDER, "{}", "field \"id\": the value is missing"},
        {ORDER, "{'id':1,'ignored':[1 2]}", "expected ',' or ']'"},
        {TYPE("int64"), "9.223372036854775808e18", "range of int64"},
        {TYPE("float"), "1e39", "range of float32"},
        {TYPE("bytes"), "'YQ'", "not padded base64"},
        {PAIRS, "[[1,'a','b']]", "not a [key, value] pair"},
    };
    cv_json *json = new_json(t, 0);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i][1];
        cv_value value;
        cv_error err = {0};
        const cv_schema *schema = new_schema(t, cases[i][0]);
        CV_EXPECT_INT(t, cv_json_read(json, schema, quoted(t, t->row), t->arena, &value, &err),
                      CV_ERR_DATA);
        CV_EXPECT_HAS(t, err.message, cases[i][2]);
    }
}

CV_TEST(values_that_do_not_fit_are_not_written, t) {
    cv_value row[] = {cv_int64(1), cv_null()}, empty[] = {cv_null(), cv_null()};
    const struct {
        const char *schema;
        cv_value value;
        const char *want;
    } cases[] = {
        {ORDER, cv_container(CV_STRUCT, row, 2), "field \"id\": the value is int64"},
        {ORDER, cv_container(CV_STRUCT, empty, 2), "field \"id\": the value is null"},
        {ORDER, cv_container(CV_STRUCT, row, 1), "its own schema"},
        {NULL, cv_container(CV_STRUCT, row, 2), "its own schema"},
        {NULL, cv_temporal(CV_DATE, 1), "a date cannot be written without a schema"},
        {NULL, cv_string(cv_cstr("\xff")), "not UTF-8"},
        {DECIMAL, cv_decimal(cv_cstr("\x01"), 3), "scale 3"},
        {TYPE("bytes"), cv_decimal(cv_cstr("\x01"), 3), "the value is decimal"},
    };
    cv_buffer *out = new_buffer(t);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err = {0};
        cv_json_write(new_json(t, 0), new_schema(t, cases[i].schema), cases[i].value, out, &err);
        CV_EXPECT_HAS(t, err.message, cases[i].want);
        CV_EXPECT_INT(t, out->size, 0);
    }
}

CV_TEST(nesting_is_limited, t) {
    cv_json *json = new_json(t, 0);
    for (size_t depth = CV_MAX_DEPTH; depth <= CV_MAX_DEPTH + 1; depth++) {
        char *text = cv_arena_alloc(t->arena, 2 * depth);
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        cv_value value;
        cv_error err = {0};
        cv_status status =
            cv_json_read(json, NULL, cv_str_of(text, 2 * depth), t->arena, &value, &err);
        if (depth > CV_MAX_DEPTH)
            CV_EXPECT_HAS(t, err.message, "nested more than 1000 deep");
        else if (CV_EXPECT_OK(t, status, &err))
            CV_EXPECT_OK(t, cv_json_write(json, NULL, value, new_buffer(t), &err), &err);
    }
}

CV_TEST(empty_objects_under_a_wide_schema_are_limited, t) {
    cv_buffer *schema = new_buffer(t), *text = new_buffer(t);
    cv_buffer_add_cstr(schema, "{'type':'array','items':{'type':'struct','fields':[");
    for (int i = 0; i < 2001; i++) {
        cv_buffer_printf(schema, "%s{'type':'int8','optional':true,'field':'%d'}", i ? "," : "", i);
        cv_buffer_add_cstr(text, i ? ",{}" : "[{}");
    }
    cv_buffer_add_cstr(schema, "]}}");
    cv_buffer_add_byte(text, ']');
    cv_value value;
    cv_error err = {0};
    cv_json_read(new_json(t, 0), new_schema(t, cv_buffer_cstr(schema)), cv_buffer_str(text),
                 t->arena, &value, &err);
    CV_EXPECT_HAS(t, err.message, "leaves out more than 4000000 fields");
}

CV_TEST(small_documents_follow_large_ones, t) {
    static const size_t sizes[] = {2, 4095, 4096, 3 << 20, 10, 70000};
    cv_json *json = new_json(t, 0);
    for (size_t i = 0; i < CV_COUNT(sizes); i++) {
        char *text = memset(cv_arena_alloc(t->arena, sizes[i]), 'x', sizes[i]);
        text[0] = text[sizes[i] - 1] = '"';
        cv_value value;
        cv_error err;
        if (CV_EXPECT_OK(
                t, cv_json_read(json, NULL, cv_str_of(text, sizes[i]), t->arena, &value, &err),
                &err))
            CV_EXPECT(t, value.as.data == text + 1 && value.size == sizes[i] - 2);
    }
}

CV_TEST(a_recursive_schema_serves_data_but_has_no_notation, t) {
    cv_schema draft = {.type = CV_STRUCT, .optional = true, .field_count = 1};
    draft.fields = &(cv_field){cv_cstr("next"), &draft};
    cv_error err;
    const cv_schema *schema = cv_schema_intern(&draft, &err);
    cv_json *json = new_json(t, 0);
    cv_buffer *out = new_buffer(t);
    cv_str text = quoted(t, "{'next':{'next':null}}");
    cv_value value;
    if (CV_EXPECT_OK(t, cv_json_read(json, schema, text, t->arena, &value, &err), &err) &&
        CV_EXPECT_OK(t, cv_json_write(json, schema, value, out, &err), &err))
        CV_EXPECT_BYTES(t, cv_buffer_str(out), text);
    CV_EXPECT_INT(t, cv_json_write_schema(json, schema, out, &err), CV_ERR_DATA);
    cv_schema_release(schema);
}
