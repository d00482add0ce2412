/* fields_test.c - nested paths, defaults of structs, errors, and the store of plans. */
#include "support.h"

#define V2 "field.syntax.version=V2\n"
#define INNER                                                                                      \
    "'type':'struct','fields':[{'field':'b','type':'int64'},{'field':'c','type':'string','optional':true,'default':'x'}]"
#define OUTER(more)                                                                                \
    "{'type':'struct','fields':[{'field':'a'," INNER more "},{'field':'z','type':'int8'}]}"
#define NESTED OUTER(",'optional':true")
#define DEFAULTED OUTER(",'optional':true,'default':{'b':5,'c':'y'}")
#define FULL "{'a':{'b':1,'c':'s'},'z':2}"
#define HOLLOW "{'a':null,'z':2}"

struct row {
    const char *name, *properties, *schema, *value, *want, *want_schema;
};

static void run_rows(cv_test *t, const struct row *rows, size_t count) {
    for (const struct row *row = rows; row < rows + count; row++) {
        t->row =
            cv_str_format(t->arena, "%s %s on %s", row->name, row->properties, row->value).data;
        cv_rig *rig = transform_rig(t, row->name, row->properties);
        for (int i = 0; i < 2; i++) /* The second finds the first one's plan. */
            add_json(rig, row->schema, row->value);
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        expect_outcome(rig, 0, row->want);
        expect_outcome(rig, 1, row->want);
        if (row->want_schema)
            CV_EXPECT_STR(t, cv_cstr(show_schema(t, cv_rig_record(rig, 1)->value.schema)),
                          row->want_schema);
    }
}

CV_TEST(paths_reach_into_maps, t) {
    static const struct row rows[] = {
        {"Cast$Value", V2 "spec=a.b:string,z:boolean", NULL, FULL,
         "{'a':{'b':'1','c':'s'},'z':true}", NULL},
        {"Cast$Value", V2 "spec=a.b:string,q.r:int8", NULL, HOLLOW, HOLLOW, NULL},
        {"MaskField$Value", V2 "fields=a.c", NULL, FULL, "{'a':{'b':1,'c':''},'z':2}", NULL},
        {"MaskField$Value", V2 "fields=`a.b`", NULL, "{'a.b':1,'a':{'b':1}}",
         "{'a.b':0,'a':{'b':1}}", NULL},
        {"ReplaceField$Value", V2 "include=a.c", NULL, FULL, "{'a':{'c':'s'}}", NULL},
        {"ReplaceField$Value", V2 "include=a.c,a", NULL, FULL, "{'a':{'b':1,'c':'s'}}", NULL},
        {"ReplaceField$Value", V2 "include=a\nexclude=a.b", NULL, FULL, "{'a':{'c':'s'}}", NULL},
        {"ReplaceField$Value", V2 "renames=a:p,a.b:`q.r`\nexclude=a.c,z", NULL, FULL,
         "{'p':{'q.r':1}}", NULL},
        {"InsertField$Value", V2 "topic.field=m.n.t\nstatic.field=a.b\nstatic.value=v", NULL, FULL,
         "{'a':{'b':'v','c':'s'},'m':{'n':{'t':'topic'}},'z':2}", NULL},
        {"InsertField$Value", V2 "topic.field=a.t\ntimestamp.field=m.at", NULL, HOLLOW, HOLLOW,
         NULL},
        {"TimestampConverter$Value", V2 "field=a.b\ntarget.type=string\nformat=ss.SSS", NULL, FULL,
         "{'a':{'b':'00.001','c':'s'},'z':2}", NULL},
        {"HoistField$Value", V2 "field=p.q", NULL, "1", "{'p':{'q':1}}", NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(paths_reach_into_structs, t) {
    static const struct row rows[] = {
        {"Cast$Value", V2 "spec=a.b:string", NESTED, FULL, "{'a':{'b':'1','c':'s'},'z':2}",
         "{a:{b:string,c:string?=x}?,z:int8}"},
        {"Cast$Value", V2 "spec=a.b:string", NESTED, HOLLOW, HOLLOW,
         "{a:{b:string,c:string?=x}?,z:int8}"},
        {"MaskField$Value", V2 "fields=a.c\nreplacement=?", NESTED, FULL,
         "{'a':{'b':1,'c':'?'},'z':2}", "{a:{b:int64,c:string?=x}?,z:int8}"},
        {"ReplaceField$Value", V2 "include=a.b\nrenames=a.b:n", NESTED, FULL, "{'a':{'n':1}}",
         "{a:{n:int64}?}"},
        {"InsertField$Value", V2 "topic.field=a.t!\nstatic.field=m.s\nstatic.value=v", NESTED, FULL,
         "{'a':{'b':1,'c':'s','t':'topic'},'z':2,'m':{'s':'v'}}",
         "{a:{b:int64,c:string?=x,t:string}?,z:int8,m:{s:string?}}"},
        {"TimestampConverter$Value", V2 "field=a.b\ntarget.type=Date", NESTED, HOLLOW, HOLLOW,
         "{a:{b:date,c:string?=x}?,z:int8}"},
        {"ExtractField$Value", V2 "field=a.b", NESTED, FULL, "1", "int64"},
        {"ExtractField$Value", V2 "field=a.b", NESTED, HOLLOW, "null", "int64?"},
        {"HoistField$Value", V2 "field=p.q", "{'type':'int8'}", "1", "{'p':{'q':1}}",
         "{p:{q:int8}}"},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(a_structs_default_follows_its_fields, t) {
    static const struct row rows[] = {
        {"Cast$Value", V2 "spec=a.b:string", DEFAULTED, HOLLOW, HOLLOW,
         "{a:{b:string,c:string?=x}?={'b':'5','c':'y'},z:int8}"},
        {"MaskField$Value", V2 "fields=a.b\nreplace.null.with.default=true", DEFAULTED, HOLLOW,
         "{'a':{'b':0,'c':'y'},'z':2}", NULL},
        {"InsertField$Value", V2 "topic.field=a.t", DEFAULTED, HOLLOW, HOLLOW,
         "{a:{b:int64,c:string?=x,t:string?}?,z:int8}"},
        {"Flatten$Value", "", DEFAULTED, HOLLOW, "{'a.b':null,'a.c':null,'z':2}",
         "{a.b:int64?=5,a.c:string?=x,z:int8}"},
        {"Flatten$Value", "replace.null.with.default=true", DEFAULTED, HOLLOW,
         "{'a.b':5,'a.c':'y','z':2}", NULL},
        {"TimestampConverter$Value", "field=b\ntarget.type=Time",
         "{" INNER ",'default':{'b':5,'c':null}}", "{'b':1}", "{'b':00:00:00.001Z,'c':'x'}",
         "{b:time,c:string?=x}={'b':00:00:00.005Z,'c':null}"},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(errors_name_the_field_and_the_setting, t) {
    static const struct row rows[] = {
        {"Cast$Value", V2 "spec=a.c:int8", NULL, FULL,
         "!t.spec to field 'a.c' of the value: the text is not an int8", NULL},
        {"Cast$Value", "spec=int8", NULL, "300",
         "!t.spec to the value: the number is out of range for int8", NULL},
        {"Cast$Value", V2 "spec=a.c:int8", NESTED, HOLLOW,
         "!field 'a.c' of the value: in the schema's default", NULL},
        {"MaskField$Value", V2 "fields=a.b", NULL, "{'a':[{'b':1}]}",
         "!t.fields to field 'a' of the value: it is an array, not a map", NULL},
        {"MaskField$Value", V2 "fields=z.b", NESTED, FULL,
         "!field 'z' of the value: it is an int8, not a struct", NULL},
        {"MaskField$Value", "fields=z\nreplacement=x", NULL, FULL,
         "!field 'z' of the value: it is an int64, which cannot hold the text of t.replacement",
         NULL},
        {"ReplaceField$Value", "exclude=a", NULL, "'{}'",
         "!it is a string, not a map. If it holds JSON", NULL},
        {"ReplaceField$Value", "renames=a:z", NESTED, FULL,
         "!t.renames to field 'z' of the value: two fields", NULL},
        {"InsertField$Value", "topic.field=z", NESTED, FULL,
         "!t.topic.field to field 'z' of the value: the schema has a field of that name", NULL},
        {"InsertField$Value", "timestamp.field=at!", NESTED, FULL,
         "!t.timestamp.field to field 'at' of the value: the field is required", NULL},
        {"ExtractField$Value", "field=a.b", NESTED, FULL,
         "!no such field. To reach a nested field, set t.field.syntax.version=V2", NULL},
        {"ValueToKey", V2 "fields=z.y", NULL, FULL,
         "!t.fields to field 'z.y' of the value: at 'z': it is an int64", NULL},
        {"Flatten$Value", "", NULL, "{'a':{'b':1},'a.b':2}",
         "!t.delimiter to field 'a.b' of the value: two fields", NULL},
        {"SetSchemaMetadata$Value", "schema.name=x", NULL, FULL,
         "!t.schema.name to the value: it has no schema", NULL},
        {"TimestampConverter$Value", V2 "field=a.c\ntarget.type=unix\nformat=yyyy", NULL, FULL,
         "!field 'a.c' of the value: the text does not fit t.format 'yyyy': expected the year at character 1",
         NULL},
        {"TimestampRouter", "", NULL, FULL, "!t.timestamp.format: the record has no timestamp",
         NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(bad_paths_are_refused, t) {
    static const struct {
        const char *name, *properties, *want;
    } rows[] = {
        {"MaskField$Key", V2 "fields=a,a.b", "fields: \"a.b\" overlaps \"a\""},
        {"Cast$Key", V2 "spec=a.b:int8,a:int8", "spec: \"a\" overlaps \"a.b\""},
        {"InsertField$Key", "topic.field=a\npartition.field=a!",
         "partition.field: \"a\" overlaps \"a\", which topic.field names"},
        {"ReplaceField$Key", V2 "renames=a.b:a.c", "renames: the new name \"a.c\" is a path"},
        {"ValueToKey", V2 "fields=a.id,b.id", "fields: two paths end in the same name"},
        {"HoistField$Key", V2 "field=a.`b", "field: the backtick at character 3"},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        t->row = rows[i].properties;
        cv_rig *rig = transform_rig(t, rows[i].name, rows[i].properties);
        CV_EXPECT_INT(t, rig->started, CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, rig->err.message, rows[i].want);
    }
}

CV_TEST(nested_fields_become_keys_and_headers, t) {
    cv_rig *keys = transform_rig(t, "ValueToKey", V2 "fields=a.b,z");
    cv_rig *headers =
        transform_rig(t, "HeaderFrom$Value", V2 "fields=a.b\nheaders=h\noperation=move");
    const char *schemas[] = {NULL, NESTED};
    for (size_t i = 0; i < CV_COUNT(schemas); i++) {
        const cv_record *keyed = add_json(keys, schemas[i], FULL),
                        *moved = add_json(headers, schemas[i], FULL);
        CV_EXPECT_STATUS(keys, cv_rig_apply(keys), CV_OK);
        CV_EXPECT_STR(t, cv_cstr(show_value(t, &keyed->key)), "{'b':1,'z':2}");
        CV_EXPECT_STR(t, cv_cstr(show_schema(t, keyed->key.schema)), i ? "{b:int64?,z:int8}" : "");
        CV_EXPECT_STATUS(headers, cv_rig_apply(headers), CV_OK);
        CV_EXPECT_STR(t, cv_cstr(show_value(t, &moved->value)), "{'a':{'c':'s'},'z':2}");
        if (CV_EXPECT_INT(t, moved->header_count, 1))
            CV_EXPECT_STR(t, cv_cstr(show_value(t, &moved->headers[0].datum)), "1");
    }
}

CV_TEST(a_recursive_struct_is_edited_but_not_flattened, t) {
    cv_schema node = {
        .type = CV_STRUCT, .optional = true, .name = cv_cstr("Node"), .field_count = 2};
    const cv_field fields[] = {{cv_cstr("n"), cv_schema_of(CV_INT32)}, {cv_cstr("next"), &node}};
    node.fields = fields;
    cv_error err;
    const cv_schema *schema = cv_schema_intern(&node, &err);
    const cv_value tail[] = {cv_int32(2), cv_null()};
    const cv_value head[] = {cv_int32(1), cv_container(CV_STRUCT, tail, 2)};

    cv_rig *rig = transform_rig(t, "MaskField$Value", V2 "fields=next.n");
    const cv_record *record = cv_rig_add(rig, schema, cv_container(CV_STRUCT, head, 2));
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    expect_outcome(rig, 0, "{'n':1,'next':{'n':0,'next':null}}");
    CV_EXPECT(t, record->value.schema == schema);

    rig = transform_rig(t, "Flatten$Value", "");
    cv_rig_add(rig, schema, cv_container(CV_STRUCT, head, 2));
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    expect_outcome(rig, 0, "!field 'next' of the value: a struct that contains itself");
    cv_schema_release(schema);
}

CV_TEST(flatten_refuses_names_that_multiply, t) {
    static const struct {
        int prefix, fields;
        bool fits;
    } cases[] = {{200, 5000, true}, {20000, 3, true}, {20000, 100, false}, {250, 70000, false}};
    for (size_t row = 0; row < CV_COUNT(cases); row++) {
        cv_buffer text = {0};
        cv_buffer_printf(&text, "{'%0*d':{'0':0", cases[row].prefix, 0);
        for (int i = 1; i < cases[row].fields; i++)
            cv_buffer_printf(&text, ",'%d':0", i);
        cv_buffer_add_cstr(&text, "}}");
        cv_rig *rig = transform_rig(t, "Flatten$Value", "");
        const cv_record *record = add_json(rig, NULL, cv_buffer_cstr(&text));
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        if (cases[row].fits)
            CV_EXPECT_INT(t, cv_record_value(record)->value.size, cases[row].fields);
        else
            expect_outcome(rig, 0, "!the joined names would exceed 16 MiB, or add more than");
        cv_buffer_free(&text);
    }
}

/* The shapes outnumber the plans that are kept, and each batch reuses the last one's memory. */
CV_TEST(plans_stay_right_while_shapes_come_and_go, t) {
    cv_rig *rig = transform_rig(t, "ReplaceField$Value", "exclude=k1\nrenames=k2:two");
    for (int round = 0; round < 12; round++) {
        int keys[300];
        cvh_batch_reset(rig->batch);
        for (size_t i = 0; i < CV_COUNT(keys); i++) {
            keys[i] = cv_test_random(t, cv_test_random(t, 3) ? 100000 : 4);
            const char *schema =
                cv_str_format(t->arena,
                              "{'type':'struct','fields':[{'field':'k%d','type':'int8'}]}", keys[i])
                    .data;
            add_json(rig, i % 3 ? NULL : schema,
                     cv_str_format(t->arena, "{'k%d':7}", keys[i]).data);
        }
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        for (size_t i = 0; i < CV_COUNT(keys); i++) {
            const char *same = cv_str_format(t->arena, "{'k%d':7}", keys[i]).data;
            expect_outcome(rig, i, keys[i] == 1 ? "{}" : keys[i] == 2 ? "{'two':7}" : same);
        }
    }
}
