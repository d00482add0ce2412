/* convert.c - the CPU time that one converter takes per record, in one process.
 *
 *     convert ENVELOPES CLASS PROPERTIES LIBRARY...
 *
 * ENVELOPES is a file with one of JsonConverter's envelopes per line, and PROPERTIES is the text of
 * the converter's settings. It prints the nanoseconds to encode and to decode a record, in the best
 * of several passes, and the bytes that one takes. */
#include "plugins/sdk/host.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define PASSES 25
#define BATCH_RECORDS 500

struct data {
    cv_datum *items;
    size_t count;
};

static cv_error err;

static void require(cv_status status) {
    if (status == CV_OK)
        return;
    fprintf(stderr, "convert: %s. %s\n", err.message, err.hint);
    exit(1);
}

static cv_task *start(const cv_registry *registry, const char *class, const char *properties) {
    const cv_plugin *plugin = NULL;
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(cvh_plugin_class(registry->plugins[i]), class) == 0)
            plugin = registry->plugins[i];
    require(plugin ? CV_OK : cv_fail(&err, CV_ERR_CONFIG, "no library has %s", class));
    cv_config *config = cv_config_new();
    require(cv_properties_parse(cv_cstr(properties), config, NULL, &err));
    cv_task *task = cvh_task_new(plugin, config, &(struct cvh_place){.part = CV_VALUE});
    cv_config_free(config);
    require(cvh_task_start(task, &err));
    return task;
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Converts every datum, in batches as a task does, and returns the time of that alone. With `kept`,
 * the results replace the inputs, and live there. */
static double pass(cv_task *task, bool encoding, struct data data, cv_batch *batch,
                   cv_arena *kept) {
    cv_position origin = {cv_cstr("orders"), 0, 0};
    double spent = 0;
    for (cv_datum *first = data.items, *end = first + data.count; first < end;) {
        cvh_batch_reset(batch);
        for (cv_datum *datum = first; datum < end && datum < first + BATCH_RECORDS; datum++) {
            cv_record *record = cv_batch_add(batch, origin.topic);
            if (encoding)
                cv_record_set_value(record, datum->schema, datum->value);
            else
                cv_record_set_raw(record, origin, cv_cstr(NULL), datum->bytes);
        }
        double before = cpu_ns();
        require((encoding ? cvh_encode : cvh_decode)(task, batch, &err));
        spent += cpu_ns() - before;
        for (size_t i = 0; i < batch->record_count; i++, first++) {
            const cv_record *record = batch->records[i];
            if (record->fate != CVH_LIVE)
                require(cv_fail(&err, CV_ERR_DATA, "%s", record->reason));
            if (kept && encoding)
                first->bytes = cv_str_copy(kept, record->value.bytes);
            else if (kept)
                *first = (cv_datum){cv_schema_hold(kept, record->value.schema),
                                    .value = cv_value_copy(kept, record->value.value)};
        }
    }
    return spent;
}

static double best_of(cv_task *task, bool encoding, struct data data, cv_batch *batch) {
    double best = pass(task, encoding, data, batch, NULL);
    for (int i = 1; i < PASSES; i++) {
        double spent = pass(task, encoding, data, batch, NULL);
        best = spent < best ? spent : best;
    }
    return best / (double)data.count;
}

int main(int argc, char **argv) {
    static cv_registry registry;
    if (argc < 5) {
        fputs("usage: convert ENVELOPES CLASS PROPERTIES LIBRARY...\n", stderr);
        return 2;
    }
    for (int i = 4; i < argc; i++)
        require(cvh_library_load(argv[i], &registry, &err));
    cv_buffer file = {0}, lines = {0};
    require(cv_buffer_read_file(&file, argv[1], SIZE_MAX / 2, &err));
    for (cv_str rest = cv_str_trim(cv_buffer_str(&file)), line; cv_str_split(&rest, '\n', &line);)
        cv_buffer_add(&lines, cv_str_of(&(cv_datum){.bytes = line}, sizeof(cv_datum)));
    struct data data = {(cv_datum *)lines.data, lines.size / sizeof(cv_datum)};

    cv_arena *kept = cv_arena_new();
    cv_batch *batch = cvh_batch_new(BATCH_RECORDS, SIZE_MAX);
    cv_task *json = start(&registry, "org.apache.kafka.connect.json.JsonConverter", "");
    cv_task *task = start(&registry, argv[2], argv[3]);
    pass(json, false, data, batch, kept);
    pass(task, true, data, batch, kept);
    size_t bytes = 0;
    for (size_t i = 0; i < data.count; i++)
        bytes += data.items[i].bytes.size;
    double encode = best_of(task, true, data, batch), decode = best_of(task, false, data, batch);
    printf("%.0f %.0f %.0f\n", encode, decode, (double)bytes / (double)data.count);

    cvh_task_free(task);
    cvh_task_free(json);
    cvh_batch_free(batch);
    cv_arena_free(kept);
    cv_buffer_free(&lines);
    cv_buffer_free(&file);
    return 0;
}
