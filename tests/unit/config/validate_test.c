/* validate_test.c - taking connector configurations apart, and validating them. Shapes and wording
 * are compared with Java's in tests/integration/config. */
#include "tests/unit/config/rig.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/config/connector_config.h"
#include "worker/config/validate.h"

#include <stdlib.h>

#define SINK "name=n\nconnector.class=FileStreamSink\ntopics=t\n"
#define SOURCE "name=n\nconnector.class=FileStreamSource\ntopic=t\n"
#define MASK "transforms=m\ntransforms.m.type=MaskField$Value\ntransforms.m.fields=f\n"

static void release_json(void *json) { json_decref(json); }

static json_t *validate(struct rig *rig, const cv_config *config, cv_error *err) {
    json_t *raw = config_to_json(config), *answer = connector_validate(&rig->site, raw, false, err);
    json_decref(raw);
    cv_arena_defer(rig->t->arena, release_json, answer);
    return answer;
}

/* "key: error|" for each. */
static const char *errors_of(struct rig *rig, const char *properties) {
    cv_error err;
    json_t *answer = validate(rig, rig_config(rig, properties), &err), *entry, *error;
    cv_str text = cv_str_copy(rig->t->arena, cv_cstr(answer ? "" : err.message));
    size_t i, k;
    json_array_foreach(json_object_get(answer, "configs"), i, entry) {
        json_t *value = json_object_get(entry, "value");
        json_array_foreach(json_object_get(value, "errors"), k, error) {
            text = cv_str_format(rig->t->arena, "%s%s: %s|", text.data, member_text(value, "name"),
                                 json_string_value(error));
        }
    }
    return text.data;
}

CV_TEST(a_configuration_is_taken_apart, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "key.converter.converter.encoding=UTF-16\nvalue.converter.schemas.enable=false");
    cv_error err;
    struct connector_config *config = connector_config_new(
        &rig->site,
        rig_config(rig, SINK MASK "transforms.m.predicate=p\ntransforms.m.negate=TRUE\n"
                                  "predicates=p\npredicates.p.type=RecordIsTombstone\n"
                                  "value.converter=Json \nkey.converter.converter.encoding=ASCII\n"
                                  "errors.tolerance=all"),
        false, &err);
    if (!CV_EXPECT_OK(t, config ? CV_OK : err.status, &err) || !config)
        return;
    CV_EXPECT_INT(t, config->tolerance, TOLERATE_ALL);
    CV_EXPECT(t, config->key_converter.from_worker && !config->value_converter.from_worker);
    CV_EXPECT_STR(t, cv_cstr(cv_config_get(config->key_converter.config, "converter.encoding")),
                  "UTF-16");
    CV_EXPECT(t, !cv_config_get(config->value_converter.config, "schemas.enable"));
    CV_EXPECT_INT(t, config->step_count, 1);
    CV_EXPECT(t, config->steps[0].negate && config->steps[0].predicate.plugin);
    CV_EXPECT(t, !cv_config_get(config->steps[0].transform.config, "predicate"));
    connector_config_free(config);
}

CV_TEST(each_mistake_is_reported_under_its_key, t) {
    static const struct {
        const char *config, *want;
    } cases[] = {
        {"connector.class=FileStreamSnk", "Failed to find any class that implements Connector"},
        {"name=n", "Missing required configuration \"connector.class\""},
        {SINK "name=a\\u0085", "ASCII chars: 133|"},
        {SINK "topics=a b", "topics: Invalid value a b for configuration topics: A topic's name"},
        {SINK "file=/elsewhere", "file: Invalid configuration file: \"/elsewhere\" leads outside"},
        {SINK "key.converter=StringConvertr", "Did you mean org.apache.kafka.connect.storage.Str"},
        {SINK "key.converter=SimpleHeaderConverter", "cannot convert a key"},
        {SINK "value.converter=Json\nvalue.converter.schemas.enable=no",
         "for configuration value.converter.schemas.enable: Expected"},
        {SINK "connector.plugin.version=[4", "connector.plugin.version: "},
        {SINK MASK "transforms.m.plugin.version=1", "transforms.m.plugin.version: Plugin"},
        {SINK MASK "transforms.m.predicate=p", "transforms.m.predicate: Invalid value p"},
        {SINK MASK "transforms.m.fields=", "transforms.m.fields: Invalid configuration transforms"},
        {SINK "consumer.override.fetch.min.bytes=few", "consumer.override.fetch.min.bytes: "},
        {SINK "consumer.override.ssl.keystore.location=@/offsets", "offset store"},
        {SINK "topics=${file:@/absent:k}", "topics: could not resolve ${file:"},
        {SOURCE "topic.creation.default.partitions=1", "topic.creation.default.replication.factor"},
        {SOURCE "connector.class=TopicSource\nsource.topics=s\nsource.value.converter=Jsn",
         "source.value.converter: Invalid value Jsn"},
    };
    struct rig *rig = rig_new(t);
    rig_start(rig, PROVIDERS);
    CV_EXPECT_STR(t, cv_cstr(errors_of(rig, SINK MASK "file=@/out")), "");
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].config;
        CV_EXPECT_HAS(t, errors_of(rig, cases[i].config), cases[i].want);
    }
}

static const char *const keys[] = {
    "name",
    "tasks.max",
    "topics",
    "topics.regex",
    "file",
    "key.converter",
    "value.converter.decimal.format",
    "value.converter.plugin.version",
    "transforms",
    "transforms.m.type",
    "transforms.m.fields",
    "transforms.m.predicate",
    "transforms.m.negate",
    "predicates",
    "errors.tolerance",
    "errors.deadletterqueue.topic.name",
    "consumer.override.auto.offset.reset",
    "producer.override.linger.ms",
    "topic.creation.groups",
    "topic.creation.default.partitions",
};

CV_TEST(no_answer_shows_a_provided_value, t) {
    struct rig *rig = rig_new(t);
    cv_buffer lengthy = {0};
    for (int i = 0; i < 100; i++)
        cv_buffer_printf(&lengthy, "s3cr3t(%d", i);
    const char *secrets[] = {"/s3cr3t(word\n", "s3cr3t(a, s3cr3t(a, s3cr3t(b",
                             cv_buffer_cstr(&lengthy)};
    rig_start(rig, PROVIDERS);
    for (size_t round = 0; round < 2 * CV_COUNT(secrets) * CV_COUNT(keys); round++) {
        rig_write(rig, "@/d/pw", cv_cstr(secrets[round / 2 / CV_COUNT(keys)]));
        cv_config *config = rig_config(rig, round % 2 ? SINK MASK : SOURCE MASK);
        cv_config_set(config, "value.converter", "JsonConverter");
        t->row = keys[round / 2 % CV_COUNT(keys)];
        cv_config_set(config, t->row, rig_text(rig, "${dir:@/d:pw}"));
        cv_error err;
        char *answer = json_dumps(validate(rig, config, &err), 0);
        const char *leak = answer ? strstr(answer, "s3cr3t") : "no answer";
        CV_EXPECT_STR(t, cv_cstr(leak), NULL);
        free(answer);
    }
    cv_buffer_free(&lengthy);
}

CV_TEST(what_validates_can_be_taken_apart, t) {
    static const char *const values[] = {
        NULL, "",  " ",    ",",    "m",  "m,m", "-1",   "1",  "99999999999999999999",
        "(",  "é", "true", "Json", "${", "a.*", "[1,)", "\n", "${env:}",
    };
    struct rig *rig = rig_new(t);
    rig_start(rig, PROVIDERS);
    json_decref(log_set_level("culvert.config", CV_LOG_ERROR));
    int valid = 0;
    for (int round = 0; round < 400; round++) {
        cv_config *raw = rig_config(rig, round % 2 ? SINK MASK : SOURCE MASK);
        for (uint64_t left = 1 + cv_test_random(t, 3); left > 0; left--)
            cv_config_set(raw, keys[cv_test_random(t, CV_COUNT(keys))],
                          values[cv_test_random(t, CV_COUNT(values))]);
        cv_error err;
        json_t *answer = validate(rig, raw, &err);
        connector_warn_unused(&rig->site, raw);
        if (!CV_EXPECT(t, answer) || member_integer(answer, "error_count") > 0)
            continue;
        struct connector_config *config = connector_config_new(&rig->site, raw, false, &err);
        CV_EXPECT_OK(t, config ? CV_OK : err.status, &err);
        connector_config_free(config);
        valid++;
    }
    CV_EXPECT(t, valid > 40 && valid < 360);
}
