/* rig.c - a small host for plugins under test. */
#include "tests/unit/support/rig.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_RECORDS 2000
#define MAX_BYTES ((size_t)1024 * 1024)

static const cv_plugin *find(const cv_registry *registry, const char *name) {
    for (size_t i = 0; i < registry->count; i++) {
        const cv_plugin *plugin = registry->plugins[i];
        bool found = strcmp(plugin->name, name) == 0;
        for (const char *const *alias = plugin->aliases; !found && alias && *alias; alias++)
            found = strcmp(*alias, name) == 0;
        if (found)
            return plugin;
    }
    return NULL;
}

const cv_plugin *cv_test_plugin(const char *name) {
    static cv_registry registry;
    static glob_t libraries;
    static size_t loaded;
    if (libraries.gl_pathc == 0) {
        char *program = realpath("/proc/self/exe", NULL);
        *strrchr(program, '/') = '\0';
        char *pattern = cv_format("%s/../lib/culvert/plugins/*.so", program);
        glob(pattern, 0, NULL, &libraries);
        free(pattern);
        free(program);
    }
    while (!find(&registry, name) && loaded < libraries.gl_pathc) {
        cv_error err;
        if (cvh_library_load(libraries.gl_pathv[loaded++], &registry, &err) != CV_OK)
            fprintf(stderr, "%s\n", err.message);
    }
    const cv_plugin *plugin = find(&registry, name);
    if (!plugin) {
        fprintf(stderr, "no plugin that has been built is named %s\n", name);
        exit(1);
    }
    return plugin;
}

static void keep_log(cv_task *task, int level, const char *text) {
    cv_rig *rig = task->place.context;
    cv_buffer_printf(&rig->log, "%s\n", text);
}

static void rig_free(void *object) {
    cv_rig *rig = object;
    cvh_batch_free(rig->batch);
    cvh_task_free(rig->task);
    cv_buffer_free(&rig->log);
}

static void complete_place(cv_rig *rig, const cv_plugin *plugin, struct cvh_place *place) {
    static const struct cvh_services services = {.log = keep_log};
    static const char *const prefixes[] = {[CV_KEY] = "key.converter.",
                                           [CV_VALUE] = "value.converter.",
                                           [CV_HEADER] = "header.converter."};
    if (!place->services) {
        place->services = &services;
        place->context = rig;
    }
    if (!place->connector)
        place->connector = "test";
    if (plugin->abi.kind == CV_KIND_converter && !place->part)
        place->part = ((const cv_converter *)plugin)->parts & CV_VALUE ? CV_VALUE : CV_HEADER;
    if (!place->prefix)
        place->prefix = prefixes[place->part];
}

cv_rig *cv_test_rig_at(cv_test *t, const char *row, const char *name, const char *properties,
                       struct cvh_place place) {
    const cv_plugin *plugin = cv_test_plugin(name);
    cv_rig *rig = cv_arena_zero(t->arena, 1, sizeof *rig);
    cv_arena_defer(t->arena, rig_free, rig);
    if (row)
        t->row = row;
    rig->test = t;
    rig->batch = cvh_batch_new(MAX_RECORDS, MAX_BYTES);
    complete_place(rig, plugin, &place);
    cv_config *config = cv_config_new();
    cv_str text = cv_cstr(properties ? properties : "");
    CV_EXPECT_OK(t, cv_properties_parse(text, config, NULL, &rig->err), &rig->err);
    rig->task = cvh_task_new(plugin, config, &place);
    cv_config_free(config);
    rig->started = cvh_task_start(rig->task, &rig->err);
    return rig;
}

cv_rig *cv_test_rig(cv_test *t, const char *row, const char *name, const char *properties) {
    return cv_test_rig_at(t, row, name, properties, (struct cvh_place){0});
}

cv_batch *cv_rig_batch(cv_rig *rig) { return rig->batch; }

cv_record *cv_rig_add(cv_rig *rig, const cv_schema *schema, cv_value value) {
    cv_record *record = cv_batch_add(rig->batch, cv_cstr("topic"));
    cv_record_set_value(record, schema, value);
    return record;
}

cv_status cv_rig_apply(cv_rig *rig) { return cv_rig_apply_if(rig, NULL, false); }

cv_status cv_rig_apply_if(cv_rig *rig, cv_rig *predicate, bool negate) {
    if (rig->started != CV_OK)
        return rig->started;
    if (predicate && predicate->started != CV_OK) {
        rig->err = predicate->err;
        return predicate->started;
    }
    return cvh_transform(rig->task, predicate ? predicate->task : NULL, negate, rig->batch,
                         &rig->err);
}

cv_status cv_rig_test(cv_rig *rig, bool *results) {
    if (rig->started != CV_OK)
        return rig->started;
    const cv_predicate *predicate = (const cv_predicate *)rig->task->plugin;
    cvh_batch_select_live(rig->batch);
    return predicate->test(rig->task->state, rig->task, rig->batch, results, &rig->err);
}

cv_status cv_rig_encode(cv_rig *rig) {
    return rig->started != CV_OK ? rig->started : cvh_encode(rig->task, rig->batch, &rig->err);
}

cv_status cv_rig_decode(cv_rig *rig) {
    return rig->started != CV_OK ? rig->started : cvh_decode(rig->task, rig->batch, &rig->err);
}

/* Adds a record with `*datum` in the converter's part, and converts it in a batch of its own. */
static cv_status convert_one(cv_rig *rig, cv_status (*convert)(cv_rig *), cv_datum *datum) {
    cv_batch *batch = rig->batch;
    cv_record *record = cv_rig_add(rig, NULL, cv_null());
    cv_record_set_raw(record, (cv_position){record->topic, 0, 0}, cv_cstr(NULL), cv_cstr(NULL));
    cv_datum *place = rig->task->place.part == CV_KEY ? &record->key : &record->value;
    if (rig->task->place.part == CV_HEADER)
        place = &cv_record_add_header(record, cv_cstr("header"), NULL, cv_null())->datum;
    *place = *datum;

    size_t earlier = batch->record_count - 1;
    batch->records += earlier;
    batch->record_count = 1;
    cv_status status = convert(rig);
    batch->records -= earlier;
    batch->record_count += earlier;

    *datum = *place;
    if (status != CV_OK || record->fate != CVH_REJECTED)
        return status;
    cv_fail(&rig->err, CV_ERR_DATA, "%s", record->reason);
    return cv_hint(&rig->err, "%s", record->remedy ? record->remedy : "");
}

cv_status cv_rig_encode_one(cv_rig *rig, const cv_schema *schema, cv_value value, cv_str *bytes) {
    cv_datum datum = {.schema = schema, .value = value};
    cv_status status = convert_one(rig, cv_rig_encode, &datum);
    *bytes = cv_str_copy(rig->batch->arena, datum.bytes); /* Outlives the converter's next call. */
    return status;
}

cv_status cv_rig_decode_one(cv_rig *rig, cv_str bytes, cv_datum *datum) {
    *datum = (cv_datum){.bytes = bytes};
    cv_status status = convert_one(rig, cv_rig_decode, datum);
    if (status == CV_OK) {
        cv_schema_hold(rig->batch->arena, datum->schema);
        datum->value = cv_value_copy(rig->batch->arena, datum->value);
    }
    return status;
}

cv_record *cv_rig_record(cv_rig *rig, size_t index) { return rig->batch->records[index]; }

cv_str cv_rig_topic(cv_rig *rig, size_t index) {
    const cv_record *record = cv_rig_record(rig, index);
    return record->fate == CVH_LIVE ? record->topic : cv_cstr(NULL);
}

const char *cv_rig_reason(cv_rig *rig, size_t index) { return cv_rig_record(rig, index)->reason; }

bool cv_rig_check_status(cv_rig *rig, cv_status got, cv_status want, const char *file, int line) {
    return cv_test_check(rig->test, got == want, file, line, "got status %d, want %d: %s", got,
                         want, got == CV_OK ? "no error" : rig->err.message);
}
