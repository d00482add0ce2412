/* datum_test.c - bad bytes, and data that is read or written with another schema than its own. */
#include "support.h"
#include <culvert/text.h>

#define DECIMAL(scale) "{'type':'bytes','logicalType':'decimal','precision':9,'scale':" #scale "}"
#define MILLIS "{'type':'long','logicalType':'timestamp-millis'}"
#define ENUM(symbols) "{'type':'enum','name':'E','symbols':[" symbols "]}"

/* A record of fields such as "a:'int' b:'long','default':1". */
static const cv_avro_schema *schema_of(cv_test *t, const char *text) {
    if (strchr("{['", *text))
        return parsed(t, text);
    cv_str json = cv_cstr("{'type':'record','name':'R','fields':["), rest = cv_cstr(text), field;
    while (cv_str_split(&rest, ' ', &field))
        json = cv_str_format(t->arena, "%s{'name':'%c','type':%.*s}%s", json.data, *field.data,
                             (int)field.size - 2, field.data + 2, rest.data ? "," : "]}");
    return parsed(t, json.data);
}

CV_TEST(bad_bytes_are_refused_in_little_memory, t) {
    static const struct {
        const char *schema, *hex, *want;
    } cases[] = {
        {"a:'int' b:'string'", "02", "field \"b\": the Avro data ends too soon"},
        {"'double'", "00000000", "ends too soon"},
        {"'string'", "feffffffffffffff7f", "ends too soon"},
        {"'bytes'", "01", "negative"},
        {"'long'", "ffffffffffffffffff02", "more than 64 bits"},
        {"'int'", "8080808010", "out of range"},
        {"{'type':'int','connect.type':'int8'}", "8002", "out of range"},
        {"{'type':'int','logicalType':'time-millis'}", "01", "out of range"},
        {"'boolean'", "02", "neither 0 nor 1"},
        {"'string'", "04c080", "not UTF-8"},
        {"'string'", "166162636465666768696aff", "not UTF-8"},
        {"{'type':'map','values':'int'}", "0202ff0000", "not UTF-8"},
        {ENUM("'A'"), "02", "no such symbol"},
        {"['null','int']", "01", "no such branch"},
        {DECIMAL(2), "00", "no bytes"},
        {"a:{'type':'array','items':'boolean'}", "040107", "field \"a[1]\""},
        {"{'type':'array','items':'long'}", "80808080f001", "ends too soon"},
        {"{'type':'array','items':'null'}", "feffffffffffffff7f", "far more values"},
        {"{'type':'array','items':'null'}", "ffffffffffffffffff0100", "far more values"},
        {"{'type':'array','items':{'type':'array','items':'null'}}", "0480fa010080fa010000",
         "far more values"},
        {"a:'R'", "", "1000 levels"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].hex;
        const cv_avro_schema *avro = schema_of(t, cases[i].schema);
        size_t before = cv_arena_used(t->arena);
        cv_value value;
        cv_error err;
        if (CV_EXPECT_INT(t, decode(t, avro, avro, 0, from_hex(t, t->row), &value, &err),
                          CV_ERR_DATA))
            CV_EXPECT_HAS(t, err.message, cases[i].want);
        CV_EXPECT(t, cv_arena_used(t->arena) - before < 300000);
    }
}

CV_TEST(nesting_is_read_up_to_the_limit, t) {
    const cv_avro_schema *list = schema_of(t, "n:['null','R']");
    char bytes[CV_MAX_DEPTH + 1];
    memset(bytes, 2, CV_MAX_DEPTH);
    bytes[CV_MAX_DEPTH] = 0;
    cv_value value;
    cv_error err;
    CV_EXPECT_OK(t, decode(t, list, list, 0, cv_str_of(bytes + 1, CV_MAX_DEPTH), &value, &err),
                 &err);
    CV_EXPECT_INT(t, decode(t, list, list, 0, cv_str_of(bytes, sizeof bytes), &value, &err),
                  CV_ERR_DATA);
}

CV_TEST(data_is_resolved_into_the_readers_schema, t) {
    static const struct {
        const char *writer, *reader, *hex, *want; /* The value as text, or after ! the error. */
    } cases[] = {
        {"a:'int' b:['null','string'] c:'int'", "c:'long' a:'float'", "0202027804",
         "Struct{c=2,a=1.0}"},
        {"a:'int' b:'null'", "x:'int','aliases':['a']", "02", "Struct{x=1}"},
        {"a:'int'", "b:{'type':'map','values':" DECIMAL(1) "},'default':{'k':'\\u00ff'}", "02",
         "Struct{b={k=-0.1}}"},
        {"a:'int'", "b:['null','int','string'],'default':'s'", "02", "Struct{b=Struct{string=s}}"},
        {"a:'int'", "b:'int'", "02", "!no field \"b\""},
        {"'int'", "['string','null','double']", "02", "Struct{double=1.0}"},
        {"['null','int']", "'int'", "0202", "1"},
        {"['null','int']", "'int'", "00", "!null cannot be read as int"},
        {"'bytes'", "'string'", "02ff", "!not UTF-8"},
        {ENUM("'A','B'"), ENUM("'C','B'"), "02", "B"},
        {ENUM("'A','B'"), ENUM("'C','B'"), "00", "!lacks this symbol"},
        {ENUM("'A','B'"), "{'type':'enum','name':'E','symbols':['C','B'],'default':'C'}", "00",
         "C"},
        {DECIMAL(1), DECIMAL(2), "0201", "!cannot be read"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].want;
        const cv_avro_schema *reader = schema_of(t, cases[i].reader);
        cv_value value;
        cv_error err;
        cv_status status = decode(t, schema_of(t, cases[i].writer), reader, 0,
                                  from_hex(t, cases[i].hex), &value, &err);
        if (*t->row == '!' && CV_EXPECT_INT(t, status, CV_ERR_DATA)) {
            CV_EXPECT_HAS(t, err.message, t->row + 1);
        } else if (CV_EXPECT_OK(t, status, &err)) {
            cv_buffer text = {0};
            cv_write_text(&text, as_connect(t, reader, 0), value);
            CV_EXPECT_STR(t, cv_buffer_str(&text), t->row);
            cv_buffer_free(&text);
        }
    }
}

CV_TEST(values_are_written_with_a_chosen_schema, t) {
    static const struct {
        const char *own, *hex, *target, *want; /* The bytes, or after ! the error. */
    } cases[] = {
        {"a:'int' b:'int'", "0204", "b:'long' a:['null','double']", "0402000000000000f03f"},
        {"a:'int'", "02", "x:'int','aliases':['a'] y:'string','default':'d'", "020264"},
        {"a:'int' b:'int'", "0204", "a:'int' c:'int','default':0",
         "!no field \"b\", and the record no field \"c\""},
        {"a:'int'", "02", "a:'int' b:'int'", "!no field \"b\", which has no default"},
        {"a:['null','int']", "0202", "a:'int'", "02"},
        {"a:['null','int']", "00", "a:'int'", "!field \"a\": the value is null"},
        {"'long'", "02", "'int'", "02"},
        {"'long'", "8080808010", "'int'", "!too large"},
        {"'double'", "0000000000000000", "'float'", "!float64 cannot be written"},
        {MILLIS, "02", "{'type':'long','logicalType':'timestamp-micros'}", "d00f"},
        {MILLIS, "feffffffffffffff7f", "{'type':'long','logicalType':'timestamp-nanos'}",
         "!too far off"},
        {DECIMAL(1), "0205", DECIMAL(2), "0232"},
        {DECIMAL(2), "0205", DECIMAL(1), "!decimal places"},
        {"'bytes'", "0205", "{'type':'fixed','name':'F','size':2}", "!has 1 bytes"},
        {ENUM("'A','B'"), "02", "['string'," ENUM("'B'") "]", "0200"},
        {"['int','string']", "020278", "['string','null','long']", "000278"},
        {"['int','boolean']", "0201", "['string','long']",
         "!no branch of the Avro union takes boolean"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].want;
        const cv_avro_schema *own = schema_of(t, cases[i].own);
        cv_value value = {0};
        cv_str bytes;
        cv_error err;
        CV_EXPECT_OK(t, decode(t, own, own, 0, from_hex(t, cases[i].hex), &value, &err), &err);
        cv_status status =
            encode(t, as_connect(t, own, 0), schema_of(t, cases[i].target), 0, value, &bytes, &err);
        if (*t->row == '!' && CV_EXPECT_INT(t, status, CV_ERR_DATA))
            CV_EXPECT_HAS(t, err.message, t->row + 1);
        else if (CV_EXPECT_OK(t, status, &err))
            CV_EXPECT_BYTES(t, bytes, from_hex(t, t->row));
    }
}
