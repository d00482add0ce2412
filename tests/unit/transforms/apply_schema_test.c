/* apply_schema_test.c - what fits a given schema, and what is refused. */
#include "support.h"

#include <stdio.h>

#define APPLY "culvert.transforms.ApplySchema"
#define RECORD(fields) "schema.content={'type':'record','name':'R','fields':[" fields "]}\n"
#define DECIMAL "{'type':'bytes','logicalType':'decimal','precision':30,'scale':2}"
#define DATE "{'type':'int','logicalType':'date'}"
#define TIME "{'type':'int','logicalType':'time-millis'}"
#define TIMESTAMP "{'type':'long','logicalType':'timestamp-millis'}"
#define PERSON                                                                                     \
    RECORD(                                                                                        \
        "{'name':'id','type':'long'},{'name':'name','type':['null','string']},{'name':'age','type':['int','null'],'default':9}")
#define CSV PERSON "text.format=delimited\n"

static void expect_text(cv_test *t, const char *properties, const char *text, const char *want) {
    t->row = cv_str_format(t->arena, "%s%s", properties, text).data;
    cv_rig *rig = transform_rig(t, APPLY, properties);
    cv_rig_add(rig, cv_schema_of(CV_STRING), cv_string(cv_cstr(quoted(t, text))));
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    expect_outcome(rig, 0, want);
}

CV_TEST(values_fit_a_type_only_where_that_is_exact, t) {
    static const struct {
        const char *type, *value, *want;
    } rows[] = {
        {"'int'", "2147483647", "2147483647"},
        {"'int'", "2147483648", "!an int32 cannot hold"},
        {"'int'", "1.0", "1"},
        {"'int'", "1.5", "!an int32 cannot hold"},
        {"'int'", "' 007 '", "7"},
        {"'int'", "'1e3'", "1000"},
        {"'int'", "'1e30000'", "!cannot hold"},
        {"'int'", "'1,000'", "!not a number. Write numbers with a decimal point"},
        {"'int'", "''", "!not a number"},
        {"'int'", "true", "!a boolean, not an int32"},
        {"'int'", "null", "!null, not an int32"},
        {"'long'", "9007199254740993.0", "9007199254740993"},
        {"'long'", "9223372036854775808", "!cannot hold"},
        {"'double'", "9007199254740992", "9.007199254740992E15"},
        {"'double'", "9007199254740993", "!cannot hold"},
        {"'double'", "'9007199254740993'", "!cannot hold"},
        {"'double'", "0.30000000000000004", "0.30000000000000004"},
        {"'double'", "'1.50'", "1.5"},
        {"'double'", "0.1234567890123456789", "!cannot hold"},
        {"'double'", "'1e400'", "!cannot hold"},
        {"'double'", "'1e-400'", "!cannot hold"},
        {"'double'", "'1.5f'", "!not a number"},
        {"'float'", "0.1", "0.1"},
        {"'float'", "0.123456789", "!a float32 cannot hold"},
        {"'float'", "16777217", "!cannot hold"},
        {"'float'", "1e39", "!cannot hold"},
        {"'boolean'", "'TRUE'", "true"},
        {"'boolean'", "'yes'", "!not true or false"},
        {"'boolean'", "1", "!an int64, not a boolean"},
        {"'string'", "' a '", "' a '"},
        {"'string'", "1", "!an int64, not a string"},
        {"'bytes'", "'AQID'", "'AQID'"},
        {"'bytes'", "'?'", "!not base64"},
        {DECIMAL, "12.3", "12.30"},
        {DECIMAL, "-5", "-5.00"},
        {DECIMAL, "'1.230'", "1.23"},
        {DECIMAL, "12345678901234567890.12", "12345678901234567890.12"},
        {DECIMAL, "1.234", "!a decimal of scale 2 cannot hold"},
        {DATE, "'2024-02-29'", "2024-02-29"},
        {DATE, "1", "1970-01-02"},
        {DATE, "'2023-02-29'", "!not a date like 2024-01-31"},
        {DATE, "'01/02/2024'", "!TimestampConverter"},
        {DATE, "'20240102'", "!not a date"},
        {DATE, "'2024-01-02T03:04Z'", "!not a date"},
        {TIME, "'23:59'", "23:59:00.000Z"},
        {TIME, "'01:02:03,5'", "01:02:03.500Z"},
        {TIME, "'24:00'", "!not a time"},
        {TIME, "-1", "!cannot hold"},
        {TIMESTAMP, "'2024-01-02 03:04:05.678000+05:30'", "2024-01-01T21:34:05.678Z"},
        {TIMESTAMP, "'2024-01-02T03:04-08'", "2024-01-02T11:04:00.000Z"},
        {TIMESTAMP, "'2024-01-02'", "2024-01-02T00:00:00.000Z"},
        {TIMESTAMP, "1500", "1970-01-01T00:00:01.500Z"},
        {TIMESTAMP, "'2024-01-02T03:04:05.678901Z'", "!digits below a millisecond"},
        {TIMESTAMP, "'2024-01-02T03:04:05 PST'", "!not a timestamp"},
        {"{'type':'array','items':'int'}", "[1,'2']", "[1,2]"},
        {"{'type':'array','items':'int'}", "[1,{}]", "!v[1]"},
        {"{'type':'map','values':'int'}", "{'k':'2'}", "{'k':2}"},
        {"{'type':'map','values':'int'}", "[]", "!an array, not a map"},
        {"['int','string']", "'1'", "{'int':null,'string':'1'}"},
        {"['string','int']", "1", "{'string':null,'int':1}"},
        {"['string','int']", "1.5", "!fits no branch"},
        {"[{'type':'record','name':'A','fields':[{'name':'a','type':'int'}]},{'type':'record','name':'B','fields':[{'name':'b','type':'int'}]}]",
         "{'b':1}", "{'A':null,'B':{'b':1}}"},
        {"['null','R']", "{'v':{'v':null}}", "{'v':{'v':null}}"},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        const char *want = rows[i].want;
        expect_text(t, cv_str_format(t->arena, RECORD("{'name':'v','type':%s}"), rows[i].type).data,
                    cv_str_format(t->arena, "{'v':%s}", rows[i].value).data,
                    want[0] == '!' ? want : cv_str_format(t->arena, "{'v':%s}", want).data);
    }
}

CV_TEST(text_is_read_as_json_or_as_a_row, t) {
    static const struct {
        const char *properties, *text, *want;
    } rows[] = {
        {PERSON, "\xEF\xBB\xBF{'name':'a','id':1}\r", "{'id':1,'name':'a','age':9}"},
        {PERSON, "{'id':1,'age':null,'other':null}", "{'id':1,'name':null,'age':null}"},
        {PERSON "replace.null.with.default=true\n", "{'id':1,'age':null}",
         "{'id':1,'name':null,'age':9}"},
        {PERSON, "{'name':'a'}", "!t.schema.content to the value: field 'id': it is required"},
        {PERSON, "{'id':1,'nick':2}",
         "!field 'nick': the schema has no such field. Add it to the schema, or set t.unknown.fields=drop"},
        {PERSON "unknown.fields=drop\n", "{'id':1,'nick':2}", "{'id':1,'name':null,'age':9}"},
        {PERSON, "1,a,2", "!t.text.format=delimited"},
        {PERSON, "\xE9", "!not UTF-8"},
        {PERSON, " ", "dropped"},
        {PERSON, "null", "null"},
        {"schema.content={'type':'int64'}\n", "42", "42"},
        {"schema.content='string'\n", "{ no JSON", "{ no JSON"},
        {CSV, "1,'a,''b''',2\r\n", "{'id':1,'name':'a,\\'b\\'','age':2}"},
        {CSV, "1,,", "{'id':1,'name':null,'age':null}"},
        {CSV, "'1','',''", "{'id':1,'name':'','age':null}"},
        {CSV, "1,a,x", "!field 'age': the text is not a number"},
        {CSV, "1;a;2", "!the row is 1, not 3. Check the delimiter"},
        {CSV, "1,a,2\n3,b,4", "!more than one row"},
        {CSV, "", "dropped"},
        {CSV, "id,name,age", "!t.header=skip"},
        {CSV "header=skip\n", "\xEF\xBB\xBFID,Name,Age", "dropped"},
        {CSV "header=skip\n", "id, name, age", "!t.trim=true"},
        {CSV "header=skip\n", "id,age,name", "!in another order"},
        {CSV "header=skip\n", "id,id,age", "!field 'id': the text is not a number"},
        {CSV "delimiter=tab\ncolumns=age,id\nnull.text=NULL\ntrim=true\n", " NULL\t5",
         "{'id':5,'name':null,'age':null}"},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++)
        expect_text(t, rows[i].properties, rows[i].text, rows[i].want);
}

CV_TEST(maps_arrays_and_structs_take_a_schema, t) {
    cv_rig *rig = transform_rig(
        t, APPLY,
        "schema.content={'type':'struct','fields':[{'field':'n','type':'bytes','name':'" CV_DECIMAL_NAME
        "','parameters':{'scale':'2'}}]}");
    add_json(rig, NULL, "{'n':12.34}");
    add_json(rig, NULL, "['12.34']");
    add_json(rig, "{'type':'struct','fields':[{'field':'n','type':'string'}]}", "{'n':'12.34'}");
    add_json(rig, NULL, "{'n':12345678901234567.89}");
    const cv_record *tombstone = add_json(rig, "{'type':'string','optional':true}", "null");
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    for (size_t i = 0; i < 3; i++)
        expect_outcome(rig, i, "{'n':12.34}");
    expect_outcome(rig, 3, "!may have been rounded");
    expect_outcome(rig, 4, "null");
    CV_EXPECT(t, tombstone->value.schema == NULL);
}

CV_TEST(the_key_form_leaves_the_value_alone, t) {
    cv_rig *rig = transform_rig(t, APPLY "$Key", "schema.content='int'");
    cv_record *record = add_json(rig, NULL, "'7'");
    cv_record_set_key(record, NULL, cv_bytes(cv_cstr("8")));
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    CV_EXPECT(t, record->key.schema == cv_schema_of(CV_INT32) && record->key.value.as.integer == 8);
    CV_EXPECT(t, record->value.schema == NULL && record->value.value.type == CV_STRING);
}

CV_TEST(a_schema_file_may_have_a_byte_order_mark, t) {
    const char *path = cv_str_format(t->arena, "%s/n.avsc", cv_test_folder(t)).data;
    FILE *file = fopen(path, "w");
    CV_EXPECT(t, file != NULL);
    if (!file)
        return;
    fputs("\xEF\xBB\xBF{\r\n\"type\": \"long\"\r\n}\r\n", file);
    fclose(file);
    expect_text(t, cv_str_format(t->arena, "schema.file=%s\n", path).data, "5", "5");
}

CV_TEST(settings_that_conflict_are_refused, t) {
    static const struct {
        const char *properties, *want;
    } rows[] = {
        {"", "schema.content: there is no schema to apply"},
        {PERSON "schema.subject=s", "only one of"},
        {"schema.subject=s", "schema.registry.url"},
        {PERSON "schema.subject.version=2", "it needs schema.subject"},
        {"schema.infer=true\nunknown.fields=drop", "unknown.fields"},
        {"schema.infer=true\ntext.format=delimited", "columns"},
        {CSV "quote=ab", "quote must be one ASCII character"},
        {"schema.file=/nonexistent/a.avsc", "schema.file: could not read"},
        {"schema.content={'type':'struct','fields':[{'field':'a','type':'long'}]}",
         "The types are boolean, int8"},
        {RECORD("{'name':'a','type':'int64'}"), "int64"},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        t->row = rows[i].properties;
        cv_rig *rig = transform_rig(t, APPLY, rows[i].properties);
        CV_EXPECT_INT(t, rig->started, CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, rig->err.message, rows[i].want);
    }
}
