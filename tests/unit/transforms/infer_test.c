/* infer_test.c - the schemas that ApplySchema infers, and how they grow. */
#include "support.h"

#include <culvert/avro.h>

#define APPLY "culvert.transforms.ApplySchema"
#define INFER "schema.infer=true\n"
#define ROWS(columns) INFER "text.format=delimited\ncolumns=" columns

/* Runs one batch, whose records are parted by |. Returns the last accepted record's schema. */
static const cv_schema *run_batch(cv_rig *rig, const char *texts) {
    cvh_batch_reset(rig->batch);
    cv_str rest = cv_cstr(quoted(rig->test, texts)), text;
    while (cv_str_split(&rest, '|', &text))
        cv_rig_add(rig, NULL, cv_string(text));
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    size_t live = cv_batch_count(rig->batch);
    const cv_schema *schema = live ? cv_batch_at(rig->batch, live - 1)->value.schema : NULL;
    return cv_schema_hold(rig->test->arena, schema);
}

static void expect_schema(cv_rig *rig, const char *texts, const char *want) {
    CV_EXPECT_STR(rig->test, cv_cstr(show_schema(rig->test, run_batch(rig, texts))), want);
}

CV_TEST(a_batch_gives_one_schema, t) {
    static const struct {
        const char *properties, *texts, *want;
    } rows[] = {
        {INFER, "{'b':1,'a':'2'}|{'c':true,'b':1.5}", "{b:float64?,a:string?,c:boolean?}"},
        {INFER, "{'a':null,'b':[],'c':{}}", "{c:{}?}"},
        {INFER, "{'a':[{'x':1},null,{'y':[[1,2.5]]}]}", "{a:[{x:int64?,y:[[float64?]?]?}?]?}"},
        {INFER, "{'a':123456789012345678901234567890,'b':0.30000000000000004}",
         "{a:decimal?,b:float64?}"},
        {INFER, "[1]", "[int64?]"},
        {ROWS("a,b,c,d,e"), "1,1,true,2024-01-02,2024-01-02T03:04:05Z|-2,2.50,FALSE,,",
         "{a:int64?,b:float64?,c:boolean?,d:date?,e:timestamp?}"},
        {ROWS("a,b,c"), ",,1|,2,x", "{a:string?,b:int64?,c:string?}"},
        {ROWS("a,b,c,d,e"), "1,1e5,+1,12345678901234567890,2024-01-02 03:04|01,1,1,1,",
         "{a:string?,b:string?,c:string?,d:string?,e:string?}"},
        {INFER "schema.content={'type':'struct','fields':[{'field':'n','type':'int8'}]}",
         "{'m':1,'n':'1'}", "{n:int8,m:int64?}"},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        t->row = rows[i].texts;
        cv_rig *rig = transform_rig(t, APPLY, rows[i].properties);
        expect_schema(rig, rows[i].texts, rows[i].want);
        CV_EXPECT_INT(t, cv_batch_count(rig->batch), rig->batch->record_count);
        CV_EXPECT(t, rig->batch->records[0]->value.schema ==
                         rig->batch->records[rig->batch->record_count - 1]->value.schema);
    }
}

CV_TEST(a_rejected_record_leaves_no_trace, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    expect_schema(rig, "{'a':1}", "{a:int64?}");
    expect_schema(rig, "{'junk':1,'b':true,'a':'x'}|{'b':2}|{'b':false,'more':1}",
                  "{a:int64?,b:int64?}");
    expect_outcome(
        rig, 0,
        "!t.schema.infer to the value: field 'a': the text is not a number. A field keeps the type");
    expect_outcome(rig, 1, "{'a':null,'b':2}");
    expect_outcome(rig, 2, "!field 'b': it is a boolean, not an int64");
}

CV_TEST(what_was_inferred_does_not_change_how_text_is_read, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    for (int i = 0; i < 2; i++) {
        expect_schema(rig, "'a'", "string");
        expect_outcome(rig, 0, "a");
    }
}

CV_TEST(widening_rounds_no_integer, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    expect_schema(rig, "{'a':1}", "{a:int64?}");
    expect_schema(rig, "{'a':9007199254740993}|{'a':0.5}", "{a:float64?}");
    expect_outcome(rig, 0, "{'a':9007199254740993}");
    expect_schema(rig, "{'a':9007199254740993}|{'a':2}", "{a:float64?}");
    expect_outcome(rig, 0, "!field 'a': a float64 cannot hold the number exactly");
}

CV_TEST(a_numeric_column_drops_no_leading_zero, t) {
    cv_rig *rig = transform_rig(t, APPLY, ROWS("zip,city"));
    expect_schema(rig, "10115,Berlin", "{zip:int64?,city:string?}");
    run_batch(rig, "01067,Dresden");
    expect_outcome(rig, 0, "!field 'zip': the text would lose its leading zero");
}

CV_TEST(each_topic_has_a_schema_of_its_own, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    add_json(rig, NULL, "{'a':1}");
    cv_record_set_topic(add_json(rig, NULL, "{'a':'x'}"), cv_cstr("other"));
    add_json(rig, NULL, "{'b':1}");
    add_json(rig, "{'type':'struct','fields':[{'field':'typed','type':'int8'}]}", "{'typed':1}");
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    expect_outcome(rig, 0, "{'a':1,'b':null}");
    expect_outcome(rig, 1, "{'a':'x'}");
    expect_outcome(rig, 2, "{'a':null,'b':1}");
    expect_outcome(rig, 3, "{'typed':1}");
}

CV_TEST(names_that_are_data_stop_at_a_limit, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    cv_buffer text = {0};
    for (int i = 0; i < 4096; i++)
        cv_buffer_printf(&text, "%c'id%d':1", i ? ',' : '{', i);
    cv_buffer_add_byte(&text, '}');
    const cv_schema *full = run_batch(rig, cv_buffer_cstr(&text));
    CV_EXPECT(t, full && full->field_count == 4096);
    CV_EXPECT(t, run_batch(rig, "{'more':1}|{'id7':1}") == full);
    expect_outcome(rig, 0, "!at most 4096 fields");
    cv_buffer_free(&text);
}

CV_TEST(sparse_objects_cannot_claim_much_memory, t) {
    cv_rig *rig = transform_rig(t, APPLY, INFER);
    cv_buffer text = {0};
    for (int i = 0; i < 1000; i++)
        cv_buffer_printf(&text, "%s'id%d':1", i ? "," : "[{", i);
    cv_buffer_add_byte(&text, '}');
    for (int i = 0; i < 1000; i++)
        cv_buffer_add_cstr(&text, ",{}");
    cv_buffer_add_byte(&text, ']');
    run_batch(rig, cv_buffer_cstr(&text));
    expect_outcome(rig, 0, "!fill under one in 128");
    CV_EXPECT(t, cv_arena_used(rig->batch->arena) < 1 << 20);
    cv_buffer_free(&text);
}

/* A field's name settles its kind, but now and then a record breaks that rule. */
static void add_random_value(cv_test *t, cv_buffer *out, int kind, int depth) {
    if (cv_test_random(t, 60) == 0)
        kind = cv_test_random(t, 6);
    if (depth == 0 || cv_test_random(t, 10) == 0) {
        cv_buffer_add_cstr(out, "null");
    } else if (kind < 4) {
        static const char *const scalars[][2] = {
            {"1", "2"}, {"1", "2.5"}, {"'a'", "'3'"}, {"true", "false"}};
        cv_buffer_add_cstr(out, scalars[kind][cv_test_random(t, 8) == 0]);
    } else {
        cv_buffer_add_byte(out, kind == 4 ? '[' : '{');
        for (int name = cv_test_random(t, 8), first = name; name < 12;
             name += 1 + cv_test_random(t, 6)) {
            cv_buffer_add_cstr(out, name == first ? "" : ",");
            if (kind == 5)
                cv_buffer_printf(out, "'f%d':", name);
            add_random_value(t, out, kind == 4 ? (depth % 2 ? 5 : 1) : name % 6, depth - 1);
        }
        cv_buffer_add_byte(out, kind == 4 ? ']' : '}');
    }
}

static void expect_successor(cv_test *t, const cv_schema *old, const cv_schema *next) {
    cv_error err;
    const cv_avro_schema *writer = cv_avro_from_connect(t->arena, old, 0, &err);
    const cv_avro_schema *reader = cv_avro_from_connect(t->arena, next, 0, &err);
    CV_EXPECT_OK(t, writer && reader ? cv_avro_check(reader, writer, &err) : err.status, &err);
    CV_EXPECT(t, next->field_count >= old->field_count);
    for (size_t i = 0; i < old->field_count && i < next->field_count; i++)
        CV_EXPECT_BYTES(t, next->fields[i].name, old->fields[i].name);
}

CV_TEST(every_schema_can_read_the_data_of_those_before, t) {
    cv_buffer texts = {0};
    int changes = 0;
    for (int round = 0; round < 12 && !t->failures; round++) {
        cv_rig *rig = transform_rig(t, APPLY, INFER);
        const cv_schema *old = run_batch(rig, "{}");
        for (int batch = 0; batch < 25; batch++) {
            texts.size = 0;
            for (int i = cv_test_random(t, 3); i >= 0; i--) {
                add_random_value(t, &texts, 5, 4);
                cv_buffer_add_byte(&texts, '|');
            }
            cv_buffer_add_cstr(&texts, "{}");
            const cv_schema *next = run_batch(rig, cv_buffer_cstr(&texts));
            for (size_t i = 0; i < rig->batch->record_count; i++)
                outcome(rig, i); /* Checks the value against its schema. */
            expect_successor(t, old, next);
            changes += next != old;
            old = next;
        }
    }
    CV_EXPECT(t, changes > 50);
    cv_buffer_free(&texts);
}
