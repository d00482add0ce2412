/* delimited.c - any bytes through DelimitedConverter, whose settings the first byte picks. A row
 * that is read and written must read the same again. */
#include "plugins/sdk/host.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static cv_task *start(uint8_t choice) {
    static const char *const delimiters[] = {",", "tab", "space", "||"};
    static const char *const headers[] = {"none", "each", "none", "skip"};
    static cv_registry registry;
    cv_error err;
    if (registry.count == 0 && cv_plugin_entry(&registry, &err) != CV_OK)
        abort();

    cv_config *config = cv_config_new();
    cv_config_set(config, "delimiter", delimiters[choice & 3]);
    cv_config_set(config, "header", headers[choice >> 2 & 3]);
    cv_config_set(config, "columns", choice & 8 ? "a,b,c" : NULL);
    cv_config_set(config, "quote", choice & 16 ? "" : NULL);
    cv_config_set(config, "null.text", choice & 32 ? "\\N" : NULL);
    cv_config_set(config, "trim", choice & 128 ? "true" : NULL);
    cv_task *task =
        cvh_task_new(registry.plugins[0], config, &(struct cvh_place){.part = CV_VALUE});
    cv_config_free(config);
    if (cvh_task_start(task, &err) != CV_OK)
        abort();
    return task;
}

static cv_record *decode(cv_task *task, cv_batch *batch, cv_str bytes) {
    cv_error err;
    cv_record *record = cv_batch_add(batch, cv_cstr("topic"));
    cv_record_set_raw(record, (cv_position){record->topic, 0, 0}, cv_cstr(NULL), bytes);
    if (cvh_decode(task, batch, &err) != CV_OK)
        abort();
    record->raw = false; /* So that it is decoded only once. */
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    cv_task *task = start(data[0]);
    cv_batch *batch = cvh_batch_new(2, SIZE_MAX);
    cv_error err;
    const cv_record *first = decode(task, batch, cv_str_of(data + 1, size - 1));
    if (cvh_encode(task, batch, &err) != CV_OK)
        abort();
    if (first->fate == CVH_LIVE) {
        const cv_record *again = decode(task, batch, first->value.bytes);
        if (again->fate != CVH_LIVE || !cv_value_equal(first->value.value, again->value.value))
            abort();
    }
    cvh_batch_free(batch);
    cvh_task_free(task);
    return 0;
}
