/* apply_schema.c - fuzzes ApplySchema. Each line of the input is a record, and each two a batch. */
#include "plugins/sdk/host.h"
#include "support/fuzz.h"

#include <stdlib.h>

static const char *const configurations[] = {
    "schema.infer=true",
    "schema.infer=true\ntext.format=delimited\nheader=skip\ncolumns=a,b,c",
    "schema.content={\"type\":\"record\",\"name\":\"R\",\"fields\":["
    "{\"name\":\"a\",\"type\":[\"null\",\"int\",\"float\",\"bytes\",\"R\"]},"
    "{\"name\":\"b\",\"type\":[\"null\",{\"type\":\"long\",\"logicalType\":\"timestamp-millis\"}]},"
    "{\"name\":\"c\",\"type\":[\"null\",{\"type\":\"map\",\"values\":"
    "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":9,\"scale\":2}}]}]}",
};

static cv_registry registry;

static void check(cv_status status) {
    if (status != CV_OK)
        abort();
}

static void run(const char *properties, cv_str rest) {
    cv_error err;
    cv_config *config = cv_config_new();
    check(cv_properties_parse(cv_cstr(properties), config, NULL, &err));
    cv_task *task = cvh_task_new(registry.plugins[1], config, &(struct cvh_place){0});
    check(cvh_task_start(task, &err));
    cv_batch *batch = cvh_batch_new(2, SIZE_MAX);
    while (rest.data) {
        cv_str line;
        cvh_batch_reset(batch);
        for (int i = 0; i < 2 && cv_str_split(&rest, '\n', &line); i++)
            cv_record_set_value(cv_batch_add(batch, cv_cstr("topic")), NULL, cv_bytes(line));
        check(cvh_transform(task, NULL, false, batch, &err));
        for (size_t i = 0; i < cv_batch_count(batch); i++) {
            const cv_datum *datum = cv_record_value(cv_batch_at(batch, i));
            if (datum->value.type != CV_NULL)
                check(cv_schema_check(datum->schema, datum->value, &err));
        }
    }
    cvh_batch_free(batch);
    cvh_task_free(task);
    cv_config_free(config);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    cv_error err;
    check(cv_plugin_entry(&registry, &err));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < CV_COUNT(configurations); i++)
        run(configurations[i], cv_str_of(data, size));
    return 0;
}
