/* probe.c - runs records through Culvert's converters, transforms and predicates, from the shared
 * objects given as arguments. The protocol is described in __init__.py. */
#include "pipeline.h"

#include <culvert/text.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static cv_str text_of(const json_t *text) {
    return cv_str_of(json_string_value(text), json_string_length(text));
}

/* In an allocation of their own size, so that a sanitizer sees any read past their end. */
static cv_str bytes_of(cv_arena *arena, const json_t *base64) {
    cv_str bytes = {0};
    if (json_is_null(base64))
        return bytes;
    if (!cv_read_base64(arena, text_of(base64), &bytes))
        abort();
    return cv_str_of(memcpy(cv_arena_alloc(arena, bytes.size), bytes.data, bytes.size), bytes.size);
}

static json_t *bytes_to_json(cv_str bytes) {
    if (!bytes.data)
        return json_null();
    cv_buffer text = {0};
    cv_write_base64(&text, bytes);
    json_t *string = json_string(cv_buffer_cstr(&text));
    cv_buffer_free(&text);
    return string;
}

static int64_t number_of(const json_t *object, const char *name) {
    const json_t *number = json_object_get(object, name);
    return json_is_integer(number) ? json_integer_value(number) : CV_NONE;
}

static json_t *number_to_json(int64_t number) {
    return number == CV_NONE ? json_null() : json_integer(number);
}

static json_t *text_to_json(cv_str text) {
    return text.data ? json_stringn_nocheck(text.data, text.size) : json_null();
}

/* A message that was cut inside a character is given up to that character. */
static json_t *message_to_json(const char *message) {
    cv_str text = cv_cstr(message ? message : "");
    while (!cv_str_is_utf8(text))
        text.size--;
    return text_to_json(text);
}

static json_t *fault_to_json(const char *kind, cv_status status, const char *stage,
                             const char *message, const char *hint) {
    static const char *const statuses[] = {"OK", "CONFIG", "DATA", "RETRY", "FATAL"};
    return json_pack("{s:{s:s,s:s,s:o,s:o}}", kind, "status", statuses[status], "stage", stage,
                     "message", message_to_json(message), "hint", message_to_json(hint));
}

static void add_record(cv_batch *batch, const json_t *in, bool sink) {
    cv_position origin = {text_of(json_object_get(in, "topic")),
                          (int32_t)number_of(in, "partition"), number_of(in, "offset")};
    cv_record *record = cv_batch_add(batch, origin.topic);
    cv_record_set_raw(record, origin, bytes_of(batch->arena, json_object_get(in, "key")),
                      bytes_of(batch->arena, json_object_get(in, "value")));
    cv_record_set_partition(record, origin.partition);
    cv_record_set_timestamp(record, number_of(in, "timestamp"));
    record->timestamp_type = sink ? CV_CREATE_TIME : CV_NO_TIMESTAMP_TYPE;

    const json_t *headers = json_object_get(in, "headers");
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const json_t *header = json_array_get(headers, i);
        cv_str bytes = bytes_of(batch->arena, json_array_get(header, 1));
        cv_record_add_header(record, text_of(json_array_get(header, 0)), NULL, cv_null())
            ->datum.bytes = bytes;
    }
}

static json_t *record_to_json(const cv_record *record) {
    if (record->fate == CVH_DROPPED)
        return json_null();
    json_t *headers = json_array();
    for (size_t i = 0; i < record->header_count; i++)
        json_array_append_new(headers, json_pack("[oo]", text_to_json(record->headers[i].name),
                                                 bytes_to_json(record->headers[i].datum.bytes)));
    return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "topic", text_to_json(record->topic), "partition",
                     number_to_json(record->partition), "timestamp",
                     number_to_json(record->timestamp), "key", bytes_to_json(record->key.bytes),
                     "value", bytes_to_json(record->value.bytes), "headers", headers);
}

static json_t *run_batch(const struct pipeline *pipeline, cv_batch *batch, const json_t *records) {
    cvh_batch_reset(batch);
    for (size_t i = 0; i < json_array_size(records); i++)
        add_record(batch, json_array_get(records, i), pipeline->sink);
    const char **rejecters = cv_arena_zero(batch->arena, batch->record_count, sizeof *rejecters);

    for (size_t at = 0; at < pipeline->count; at++) {
        const struct stage *stage = &pipeline->stages[at];
        cv_error err;
        cv_status status = stage_run(stage, batch, &err);
        if (status != CV_OK)
            return fault_to_json("failed", status, stage->name, err.message, err.hint);
        for (size_t i = 0; i < batch->record_count; i++)
            if (batch->records[i]->fate == CVH_REJECTED && !rejecters[i])
                rejecters[i] = stage->name;
    }

    json_t *results = json_array();
    for (size_t i = 0; i < batch->record_count; i++) {
        const cv_record *record = batch->records[i];
        json_array_append_new(results, rejecters[i]
                                           ? fault_to_json("rejected", CV_ERR_DATA, rejecters[i],
                                                           record->reason, record->remedy)
                                           : record_to_json(record));
    }
    return json_pack("{s:o}", "records", results);
}

static json_t *reopen(struct pipeline *pipeline, const cv_registry *registry, json_t *request) {
    cv_config *config = cv_config_new();
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(request, "config"), key, value) {
        cv_config_set(config, key, json_string_value(value));
    }
    cv_error err;
    pipeline_close(pipeline);
    cv_status status = pipeline_open(pipeline, registry, config,
                                     json_is_true(json_object_get(request, "sink")), &err);
    cv_config_free(config);
    if (status == CV_OK)
        return json_object();
    json_t *reply = fault_to_json("failed", status, pipeline->stages[pipeline->count - 1].name,
                                  err.message, err.hint);
    pipeline_close(pipeline);
    return reply;
}

int main(int argc, char **argv) {
    static cv_registry registry;
    for (int i = 1; i < argc; i++) {
        cv_error err;
        if (cvh_library_load(argv[i], &registry, &err) != CV_OK)
            fprintf(stderr, "%s\n", err.message);
    }

    struct pipeline pipeline = {0};
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    json_t *request;
    while ((request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL))) {
        const json_t *records = json_object_get(request, "records");
        json_t *reply =
            records ? run_batch(&pipeline, batch, records) : reopen(&pipeline, &registry, request);
        if (json_dumpf(reply, stdout, JSON_COMPACT) != 0)
            abort();
        putchar('\n');
        fflush(stdout);
        json_decref(reply);
        json_decref(request);
    }
    cvh_batch_free(batch);
    pipeline_close(&pipeline);
    return feof(stdin) ? 0 : 1;
}
