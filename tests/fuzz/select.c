/* select.c - fuzzes Select. The input's lines are the select list, the condition, and JSON values.
 */
#include "plugins/sdk/host.h"
#include "support/fuzz.h"

#include <culvert/json.h>
#include <stdlib.h>

static const char schema_text[] =
    "{\"type\":\"struct\",\"fields\":[{\"field\":\"a\",\"type\":\"int32\"},"
    "{\"field\":\"b\",\"type\":\"string\",\"optional\":true},"
    "{\"field\":\"t\",\"type\":\"int64\",\"optional\":true,\"name\":\"" CV_TIMESTAMP_NAME "\"},"
    "{\"field\":\"s\",\"type\":\"struct\",\"optional\":true,"
    "\"fields\":[{\"field\":\"f\",\"type\":\"float\"}]}]}";

static cv_registry registry;
static cv_json *json;
static const cv_schema *schemas[2]; /* The first stays NULL. */

static void check(cv_status status) {
    if (status != CV_OK)
        abort();
}

static void run(cv_task *task, cv_str text, const cv_schema *schema) {
    cv_batch *batch = cvh_batch_new(1, SIZE_MAX);
    cv_value value;
    cv_error err;
    if (cv_json_read(json, schema, text, batch->arena, &value, &err) == CV_OK) {
        cv_record *record = cv_batch_add(batch, cv_cstr("topic"));
        cv_record_set_key(record, schema, value);
        cv_record_set_value(record, schema, value);
        check(cvh_transform(task, NULL, false, batch, &err));
        if (record->value.schema && record->value.value.type != CV_NULL)
            check(cv_schema_check(record->value.schema, record->value.value, &err));
    }
    cvh_batch_free(batch);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    cv_error err;
    json = cv_json_new(0);
    check(cv_plugin_entry(&registry, &err));
    check(cv_json_read_schema(json, cv_cstr(schema_text), &schemas[1], &err));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const keys[] = {"select", "where"};
    cv_str rest = cv_str_of(data, size), line;
    cv_config *config = cv_config_new();
    for (size_t i = 0; i < CV_COUNT(keys) && cv_str_split(&rest, '\n', &line); i++) {
        char *text = cv_strdup(line);
        cv_config_set(config, keys[i], text);
        free(text);
    }
    cv_task *task = cvh_task_new(registry.plugins[0], config, NULL);
    if (cvh_task_start(task, &(cv_error){0}) == CV_OK)
        while (cv_str_split(&rest, '\n', &line))
            for (size_t i = 0; i < CV_COUNT(schemas); i++)
                run(task, line, schemas[i]);
    cvh_task_free(task);
    cv_config_free(config);
    return 0;
}
