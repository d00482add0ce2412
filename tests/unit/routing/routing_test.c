/* routing_test.c - ExtractTopic, SetKey and InsertMetadata. */
#include "rows.h"

#define EXTRACT "io.confluent.connect.transforms.ExtractTopic"
#define SET_KEY "culvert.transforms.SetKey"
#define METADATA "culvert.transforms.InsertMetadata"
#define PAIR STRUCT_OF(FIELD("a", "string", OPTIONAL) "," FIELD("n", "int32", ""))
#define SKIP "\nskip.missing.or.null=true"

struct row {
    const char *name, *properties, *schema, *value, *want;
};

static cv_rig *run(cv_test *t, const struct row *row) {
    cv_rig *rig = start(t, row->name, row->properties, false);
    add_from_kafka(rig, row->schema, row->value);
    add_from_kafka(rig, row->schema, row->value);
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    if (row->want && row->want[0] == '!')
        expect_outcome(rig, 1, row->want);
    return row->want && row->want[0] == '!' ? NULL : rig;
}

CV_TEST(topics_come_from_fields_keys_and_headers, t) {
    static const struct row rows[] = {
        {EXTRACT "$Value", "field=a", PAIR, "{'a':'eu','n':1}", "eu"},
        {EXTRACT, "field=n\ntopic.format=${topic}.${value}-$", PAIR, "{'n':1}", "!not a valid"},
        {EXTRACT, "field=n\ntopic.format=${topic}.${value}", PAIR, "{'n':1}", "topic.1"},
        {EXTRACT, "field=a", NULL, "{'a':'${topic}'}", "!not a valid topic name"},
        {EXTRACT, "field=a", NULL, "{'a':'..'}", "!not a valid topic name"},
        {EXTRACT, "field=a", NULL, "{'a':''}", "!not a valid topic name"},
        {EXTRACT, "field=a", NULL, "{'a':[1]}", "!it is an array, not text"},
        {EXTRACT, "field=a", PAIR, "{'n':1}", "!t.skip.missing.or.null=true"},
        {EXTRACT, "field=z", PAIR, "{'n':1}", "!no such field"},
        {EXTRACT, "field=a", NULL, "null", "!absent or null"},
        {EXTRACT, "field=a" SKIP, PAIR, "{'n':1}", "topic"},
        {EXTRACT, "field=z" SKIP, PAIR, "{'n':1}", "topic"},
        {EXTRACT, "field=z" SKIP, NULL, "{}", "topic"},
        {EXTRACT, "field=z" SKIP, NULL, "'text'", "!it is a string, not a map"},
        {EXTRACT, "", NULL, "'whole'", "whole"},
        {EXTRACT, "field=a.b", NULL, "{'a.b':'x','a':{'b':'y'}}", "x"},
        {EXTRACT, "field=a.b\nfield.syntax.version=V2", NULL, "{'a.b':'x','a':{'b':'y'}}", "y"},
        {EXTRACT, "field=$.a.b\nfield.format=JSON_PATH", NULL, "{'a':{'b':'y'}}", "y"},
        {EXTRACT, "field=$['a.b'][~c~]\nfield.format=JSON_PATH", NULL, "{'a.b':{'c':'z'}}", "z"},
        {EXTRACT "$Key", "", NULL, "null", "k1"},
        {EXTRACT "$Header", "field=h", NULL, "null", "7"},
        {EXTRACT "$Header", "field=other" SKIP, NULL, "1", "topic"},
    };
    for (const struct row *row = rows; row < rows + CV_COUNT(rows); row++) {
        cv_rig *rig = run(t, row);
        if (rig)
            CV_EXPECT_STR(t, cv_rig_topic(rig, 1), row->want);
    }
}

CV_TEST(only_a_source_is_held_to_kafkas_names_and_to_a_number_of_topics, t) {
    for (int sink = 0; sink < 2; sink++) {
        cv_rig *rig = start(t, EXTRACT, "topics.max=2", sink);
        static const char *const names[] = {"'a'", "'b'", "'a'", "'a b'"};
        for (size_t i = 0; i < CV_COUNT(names); i++)
            add_json(rig, NULL, names[i]);
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        CV_EXPECT_STR(t, cv_rig_topic(rig, 3), sink ? "a b" : NULL);
        add_json(rig, NULL, "'c'");
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), sink ? CV_OK : CV_ERR_CONFIG);
        CV_EXPECT(t, sink || strstr(rig->err.hint, "t.topics.max"));
    }
}

CV_TEST(keys_are_joined_hashed_fixed_or_removed, t) {
    static const struct row rows[] = {
        {SET_KEY, "fields=a,n", PAIR, "{'a':'x','n':5}", "x|5"},
        {SET_KEY, "fields=n,a\nseparator=::", NULL, "{'a':'x:y','n':1.5}", "1.5::x\\:y"},
        {SET_KEY, "fields=a,b", NULL, "{'a':'x|y','b':'z\\\\'}", "x\\|y|z\\\\"},
        {SET_KEY, "fields=a,b\nseparator=§", NULL, "{'a':'£§','b':true}", "£\\§§true"},
        {SET_KEY, "fields=a,b\nseparator=", NULL, "{'a':'\\\\','b':'|'}", "\\|"},
        {SET_KEY, "fields=a", NULL, "{'a':'x|y'}", "x|y"},
        {SET_KEY, "fields=a.b\nfield.syntax.version=V2", NULL, "{'a':{'b':''}}", ""},
        {SET_KEY, "fields=a,n", PAIR, "{'n':5}", "!t.null.text"},
        {SET_KEY, "fields=misspelt", NULL, "{'a':1}", "!absent or null"},
        {SET_KEY, "fields=a,n\nnull.text=-", PAIR, "{'n':5}", "-|5"},
        {SET_KEY, "fields=a\nmode=md5", NULL, "{'a':'abc'}", "900150983cd24fb0d6963f7d28e17f72"},
        {SET_KEY, "fields=a\nmode=SHA256", NULL, "{'a':'abc'}",
         "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        {SET_KEY, "mode=constant\nconstant=all", NULL, "1", "all"},
        {SET_KEY, "mode=none", NULL, "1", NULL},
        {SET_KEY, "mode=uuid", NULL, "null", "k1"},
    };
    for (const struct row *row = rows; row < rows + CV_COUNT(rows); row++) {
        cv_rig *rig = run(t, row);
        if (rig)
            CV_EXPECT_STR(t, cv_value_str(cv_rig_record(rig, 1)->key.value), row->want);
    }
}

CV_TEST(different_fields_never_share_a_key, t) {
    cv_rig *rig = start(t, SET_KEY, "fields=a,b\nseparator=::", false);
    cv_cache *seen = cv_cache_new(1, NULL);
    for (size_t i = 0; i < 3000; i++) {
        char parts[2][16] = {{0}};
        for (size_t p = 0; p < 2; p++)
            for (uint64_t n = cv_test_random(t, 4); n > 0; n--)
                memcpy(strchr(parts[p], 0), &":\0x\0\\\\"[2 * cv_test_random(t, 3)], 2);
        const char *value = cv_str_format(t->arena, "{'a':'%s','b':'%s'}", parts[0], parts[1]).data;
        cvh_batch_reset(rig->batch);
        cv_record *record = add_json(rig, NULL, value);
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        const char *earlier = cv_cache_get(seen, cv_value_str(record->key.value));
        CV_EXPECT_STR(t, cv_cstr(value), earlier ? earlier : value);
        cv_cache_put(seen, cv_value_str(record->key.value), (void *)value);
    }
    cv_cache_free(seen);
}

CV_TEST(uuids_are_of_version_4_and_differ, t) {
    cv_rig *rig = start(t, SET_KEY, "mode=uuid", false);
    cv_cache *seen = cv_cache_new(1, NULL);
    for (size_t i = 0; i < 600; i++)
        add_json(rig, NULL, "1");
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    for (size_t i = 0; i < 600; i++) {
        cv_str key = cv_value_str(cv_rig_record(rig, i)->key.value);
        CV_EXPECT(t, key.size == 36 && strspn(key.data, "0123456789abcdef-") == 36);
        CV_EXPECT(t, !strncmp(key.data + 13, "-4", 2) && strchr("89ab", key.data[19]));
        CV_EXPECT(t, !cv_cache_get(seen, key));
        cv_cache_put(seen, key, seen);
    }
    cv_cache_free(seen);
}

#define COORDINATES                                                                                \
    "topic.field=t\npartition.field=p\noffset.field=o\ntimestamp.field=at\n"                       \
    "timestamp.type.field=how\nheaders.field=h"

CV_TEST(metadata_joins_or_wraps_the_value, t) {
    static const struct row rows[] = {
        {METADATA, COORDINATES, NULL, "{'a':1}",
         "{'a':1,'t':'orders','p':3,'o':42,'at':1700000000123,'how':'LogAppendTime','h':{'h':'7'}}"},
        {METADATA, "key.field=k\noffset.field=o", PAIR, "{'n':1}",
         "{'a':null,'n':1,'k':'azE=','o':42}"},
        {METADATA, "value.field=v\ntopic.field=t", PAIR, "{'n':1}",
         "{'v':{'a':null,'n':1},'t':'orders'}"},
        {METADATA, "value.field=v\ntopic.field=t", NULL, "null", "{'v':null,'t':'orders'}"},
        {METADATA, "topic.field=t", NULL, "null", "null"},
        {METADATA, "topic.field=a", PAIR, "{'n':1}", "!a field of that name already"},
        {METADATA, "topic.field=a", NULL, "{'a':1}", "!a field of that name already"},
        {METADATA, "topic.field=t", "{'type':'string'}", "'x'", "!Set t.value.field"},
    };
    for (const struct row *row = rows; row < rows + CV_COUNT(rows); row++) {
        cv_rig *rig = run(t, row);
        if (rig)
            expect_outcome(rig, 1, row->want);
    }
}

CV_TEST(metadata_keeps_its_schema_over_nulls_and_mixes_with_schemaless_data, t) {
    cv_rig *rig = start(t, METADATA, "key.field=k\nvalue.field=v\n" COORDINATES, false);
    cv_record *typed = add_json(rig, PAIR, "{'n':1}"), *tombstone = add_json(rig, NULL, "null");
    cv_record *plain = add_json(rig, NULL, "{'x':2}"), *mixed = add_json(rig, PAIR, "{'n':3}");
    typed->key = plain->key = typed->value;
    mixed->key = plain->value;
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    CV_EXPECT_STR(t, cv_cstr(show_schema(t, typed->value.schema)),
                  "{k:{a:string?,n:int32}?,v:{a:string?,n:int32}?,t:string,p:int32?,o:int64?,"
                  "at:timestamp?,how:string,h:map}");
    CV_EXPECT(t, tombstone->value.schema == typed->value.schema);
    expect_outcome(rig, 2,
                   "{'k':{'a':null,'n':1},'v':{'x':2},'t':'topic','p':null,'o':null,'at':null,"
                   "'how':'NoTimestampType','h':{}}");
    CV_EXPECT_STR(t, cv_value_str(mixed->value.value.as.items[0]), "{\"x\":2}");
}

CV_TEST(mistaken_settings_are_named, t) {
    static const struct refusal topics[] = {
        {"topic.format=${topic}", "t.topic.format: it must contain ${value}"},
        {"field=$.a[0]\nfield.format=JSON_PATH", "t.field: \"$.a[0]\" is not a path"},
        {"field=$..a\nfield.format=JSON_PATH", "is not a path"},
        {"field=$['a\nfield.format=JSON_PATH", "is not a path"},
    };
    static const struct refusal keys[] = {
        {"", "t.fields: it must be set in the mode fields"},
        {"mode=uuid\nfields=a", "t.fields: it must be unset"},
        {"mode=constant", "t.constant: it must be set"},
        {"fields=a\nseparator=\\\\", "t.separator"},
    };
    static const struct refusal metadata[] = {
        {"", "no field to insert"},
        {"key.field=a\ntopic.field=a", "t.topic.field: key.field has the same name"},
    };
    expect_refusals(t, EXTRACT, topics, CV_COUNT(topics));
    expect_refusals(t, EXTRACT "$Header", &(struct refusal){"", "must name a header"}, 1);
    expect_refusals(t, SET_KEY, keys, CV_COUNT(keys));
    expect_refusals(t, METADATA, metadata, CV_COUNT(metadata));
}
