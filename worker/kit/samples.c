/* samples.c - reads sample records. */
#include "worker/kit/samples.h"

#include "plugins/sdk/host.h"
#include "worker/kit/fence.h"
#include "worker/review/envelope.h"
#include <culvert/json.h>

#define SAMPLE_TIME_MS 1700000000000

static const char built_in[] =
    "{\"schema\":{\"type\":\"string\"},\"payload\":\"caf\\u00e9 \\\"au\\\" lait\"}\n"
    "{\"schema\":{\"type\":\"struct\",\"name\":\"Order\",\"fields\":["
    "{\"field\":\"id\",\"type\":\"int64\"},{\"field\":\"item\",\"type\":\"string\"},"
    "{\"field\":\"note\",\"type\":\"string\",\"optional\":true}]},"
    "\"payload\":{\"id\":1,\"item\":\"tea\",\"note\":null}}\n"
    "{\"id\":2,\"item\":\"milk\",\"price\":1.5,\"tags\":[\"fresh\",null]}\n"
    "{\"schema\":{\"type\":\"int64\"},\"payload\":-42}\n"
    "{\"schema\":{\"type\":\"bytes\"},\"payload\":\"AP8A\"}\n"
    "\"\"\n"
    "null\n";

static cv_status read_record(cv_json *json, cv_str text, cv_batch *batch, cv_error *err) {
    cv_value members;
    if (cv_json_split(json, text, batch->arena, &members, err) != CV_OK)
        return err->status;
    const cv_value *key = cv_map_get(members, cv_cstr("key"));
    const cv_value *value = cv_map_get(members, cv_cstr("value"));
    cv_record *record = cv_batch_add(batch, cv_cstr(SAMPLE_TOPIC));
    if (key && value && members.size == 2) {
        if (envelope_read(json, cv_value_str(*key), batch->arena, &record->key, err) != CV_OK)
            return cv_wrap(err, "the key");
        text = cv_value_str(*value);
    } else {
        cv_str name = cv_str_format(batch->arena, "key-%zu", batch->record_count);
        cv_record_set_key(record, cv_schema_optional(CV_STRING), cv_string(name));
    }
    return envelope_read(json, text, batch->arena, &record->value, err);
}

static cv_status read_records(cv_str input, cv_batch *batch, cv_error *err) {
    cv_json *json = cv_json_new(0);
    cv_status status = CV_OK;
    cv_str line;
    for (size_t number = 1; status == CV_OK && cv_str_split(&input, '\n', &line); number++) {
        if (cv_str_trim(line).size > 0 && read_record(json, line, batch, err) != CV_OK)
            status = cv_wrap(err, "line %zu", number);
    }
    cv_json_free(json);
    return status;
}

cv_status samples_check(cv_str input, cv_error *err) {
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    cv_status status = read_records(input, batch, err);
    if (status == CV_OK && batch->record_count == 0)
        status = cv_fail(err, CV_ERR_DATA, "it has no record");
    cvh_batch_free(batch);
    return status == CV_OK ? CV_OK : cv_hint(err, "Put one JSON value on each line.");
}

void samples_add(cv_str input, int64_t offset, cv_batch *batch) {
    cv_error impossible;
    read_records(input.data ? input : cv_cstr(built_in), batch, &impossible);
    const cv_schema *text = cv_schema_optional(CV_STRING);
    cv_str topic = fence_str(cv_cstr(SAMPLE_TOPIC));
    for (size_t i = 0; i < batch->record_count; i++) {
        cv_record *record = batch->records[i];
        record->topic = topic;
        record->partition = 0;
        record->origin = (cv_position){topic, 0, offset + (int64_t)i};
        record->timestamp = SAMPLE_TIME_MS + (int64_t)i;
        record->timestamp_type = CV_CREATE_TIME;
        record->value.value = fence_value(record->value.value);
        record->key.value = fence_value(record->key.value);
        if (i == 0)
            cv_record_add_header(record, fence_str(cv_cstr("trace")), text,
                                 fence_value(cv_string(cv_cstr("4bf92f35"))));
    }
}
