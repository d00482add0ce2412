/* schema_test.c - reading, printing and comparing schemas. */
#include "support.h"

#define RECORD(name, fields) "{'type':'record','name':'" name "','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"

CV_TEST(schemas_print_as_java_prints_them, t) {
    static const struct {
        const char *name, *text, *want;
    } cases[] = {
        {"a bare primitive", " {'type': 'int'} ", "'int'"},
        {"comments", "/* a */ {'type':'int', // b\r\n'x':'/*c*/ //'} // d",
         "{'type':'int','x':'/*c*/ //'}"},
        {"attributes in order",
         "{'x':1.0e7,'aliases':['Q'],'fields':[{'y':[],'order':'ignore','default':1,'doc':'d',"
         "'type':'int','name':'a'}],'doc':'D','name':'n.R','type':'record'}",
         "{'type':'record','name':'R','namespace':'n','doc':'D','fields':[{'name':'a','type':'int',"
         "'doc':'d','default':1,'order':'ignore','y':[]}],'x':1.0E7,'aliases':['Q']}"},
        {"a use before the definition",
         RECORD("R", FIELD("a", "'F'") "," FIELD("b", "{'type':'fixed','name':'F','size':1}")),
         RECORD("R", FIELD("a", "{'type':'fixed','name':'F','size':1}") "," FIELD("b", "'F'"))},
        {"a name in an object", RECORD("R", FIELD("a", "['null',{'type':'R'}]")),
         RECORD("R", FIELD("a", "['null','R']"))},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        CV_EXPECT_BYTES(t, printed(t, parsed(t, cases[i].text)), quoted(t, cases[i].want));
    }
}

CV_TEST(bad_schemas_are_explained, t) {
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"", "not JSON"},
        {"{'type':'int',\n}", "line 2"},
        {"'Integer'", "\"Integer\" is not defined"},
        {RECORD("n.R", FIELD("a", "'Other'")), "\"n.Other\" is not defined"},
        {RECORD("R", FIELD("a", "{'type':'array'}")),
         "field \"a\": a type \"array\" has no \"items\""},
        {RECORD("R", "{'name':'a'}"), "field \"a\": a type must be"},
        {RECORD("R", FIELD("a", "'int'") "," FIELD("a", "'int'")), "\"R\" has \"a\" twice"},
        {RECORD("R", FIELD("a", RECORD("R", ""))), "\"R\" is defined twice"},
        {RECORD("int", ""), "no type may be named"},
        {"{'type':'record','name':'R'}", "no list of fields"},
        {"{'type':'enum','name':'E','symbols':['A',1]}", "symbol 2 of \"E\""},
        {"{'type':'fixed','name':'F','size':-1}", "no valid size"},
        {"['int',['long']]", "no union directly inside"},
        {"['int','int']", "\"int\" twice"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        t->row = cases[i].text;
        if (CV_EXPECT(t, !cv_avro_parse(t->arena, quoted(t, t->row), (cv_list){0}, &err)))
            CV_EXPECT_HAS(t, err.message, cases[i].want);
    }
}

CV_TEST(compatibility_follows_the_specification, t) {
    static const struct {
        const char *reader, *writer, *fault;
    } cases[] = {
        {"'double'", "'int'", NULL},
        {"'int'", "'long'", "long cannot be read as int"},
        {"'bytes'", "'string'", NULL},
        {"['null','long']", "'int'", NULL},
        {"'int'", "['null','int']", "null cannot be read as int"},
        {"['int','string']", "'boolean'", "any branch"},
        {RECORD("R", ""), RECORD("other.R", FIELD("a", "'int'")), NULL},
        {RECORD("R", ""), RECORD("S", ""), "S cannot be read as R"},
        {"{'type':'record','name':'R','aliases':['S'],'fields':[]}", RECORD("S", ""), NULL},
        {RECORD("R", FIELD("a", "'int'")), RECORD("R", ""), "no field \"a\", which has no default"},
        {RECORD("R", FIELD("a", "'int','default':'x'")), RECORD("R", ""), "no default"},
        {RECORD("R", FIELD("a", "'int','aliases':['b']")), RECORD("R", FIELD("b", "'int'")), NULL},
        {RECORD("R", FIELD("a", "'int'")), RECORD("R", FIELD("a", "'string'")),
         "field \"a\": string"},
        {"{'type':'enum','name':'E','symbols':['A']}",
         "{'type':'enum','name':'E','symbols':['A','B']}", "lacks the symbol \"B\""},
        {"{'type':'enum','name':'E','symbols':['A'],'default':'A'}",
         "{'type':'enum','name':'E','symbols':['A','B']}", NULL},
        {"{'type':'fixed','name':'F','size':1}", "{'type':'fixed','name':'F','size':2}",
         "differently sized"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        t->row = cases[i].reader;
        cv_status status =
            cv_avro_check(parsed(t, cases[i].reader), parsed(t, cases[i].writer), &err);
        if (!cases[i].fault)
            CV_EXPECT_OK(t, status, &err);
        else if (CV_EXPECT_INT(t, status, CV_ERR_DATA))
            CV_EXPECT_HAS(t, err.message, cases[i].fault);
    }
}

/* Each type uses the next `uses` times, and they stand side by side so that the JSON is flat. */
static const cv_avro_schema *chain(cv_test *t, int length, int uses) {
    cv_buffer text = {0};
    cv_buffer_add_byte(&text, '[');
    for (int i = 0; i < length; i++) {
        cv_buffer_printf(&text, "{'type':'record','name':'R%d','fields':[", i);
        for (int use = 0; use < uses; use++)
            cv_buffer_printf(&text, "%s{'name':'f%d','type':'R%d','default':{}}", use ? "," : "",
                             use, i + 1);
        cv_buffer_add_cstr(&text, "]},");
    }
    cv_buffer_printf(&text, RECORD("R%d", "") "]", length);
    const cv_avro_schema *avro = parsed(t, cv_buffer_cstr(&text));
    cv_buffer_free(&text);
    return avro;
}

CV_TEST(a_schema_that_doubles_at_each_level_stays_cheap, t) {
    const cv_avro_schema *avro = chain(t, 80, 2);
    cv_value value;
    cv_error err;
    CV_EXPECT(t, cv_avro_from_connect(t->arena, as_connect(t, avro, 0), 0, &err) != NULL);
    CV_EXPECT_INT(t, decode(t, avro, avro, 0, from_hex(t, "00"), &value, &err), CV_ERR_DATA);
    CV_EXPECT_HAS(t, err.message, "far more values");
}

CV_TEST(a_long_chain_of_types_is_too_deep, t) {
    const cv_avro_schema *avro = chain(t, 3 * CV_MAX_DEPTH, 1);
    const cv_schema *schema;
    cv_buffer out = {0};
    cv_error err;
    CV_EXPECT_INT(t, cv_avro_to_connect(t->arena, avro, 0, 0, &schema, &err), CV_ERR_DATA);
    CV_EXPECT_HAS(t, err.message, "1000 levels");
    CV_EXPECT(t, !cv_avro_decoder_new(t->arena, avro, avro, 0, &err));
    CV_EXPECT_INT(t, cv_avro_print(avro, &out, &err), CV_ERR_DATA);
    cv_buffer_free(&out);
}

CV_TEST(a_recursive_type_may_have_thousands_of_uses, t) {
    cv_buffer text = {0};
    cv_buffer_add_cstr(&text, "{'type':'record','name':'R','fields':[");
    for (int i = 0; i < 3 * CV_MAX_DEPTH; i++)
        cv_buffer_printf(&text, "%s{'name':'f%d','type':['null','R'],'default':null}", i ? "," : "",
                         i);
    cv_buffer_add_cstr(&text, "]}");
    CV_EXPECT(t, as_connect(t, parsed(t, cv_buffer_cstr(&text)), 0)->recursive);
    cv_buffer_free(&text);
}
