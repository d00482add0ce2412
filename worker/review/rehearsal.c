/* rehearsal.c - puts sample records through a task's own chain, with a tap on it and no task. */
#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/warnings.h"
#include "worker/config/definitions.h"
#include "worker/config/lists.h"
#include "worker/config/logging.h"
#include "worker/config/validate.h"
#include "worker/review/envelope.h"
#include "worker/review/jobs.h"
#include "worker/task/dispatch.h"
#include <culvert/json.h>
#include <culvert/text.h>

#define REGISTERS "auto.register.schemas"

struct rehearsal {
    const json_t *request;
    struct unit *unit;
    struct chain chain;
    cv_json *json;
    cv_batch *batch;
    cv_str topic, origin; /* Of records that name none. The second differs only in a copy. */
    bool is_decoded;      /* The connector reads Kafka, so that a sample is bytes. */
    bool is_mirror;       /* It passes those bytes on as they are. */
};

/* A sample must leave no schema behind: later ones would have to be compatible with it. */
static void adapt_converter(const struct rehearsal *self, struct choice *choice,
                            const char *assumed) {
    if (choice->from_worker && member_flag(self->request, "stand_in") && assumed)
        warn_about(
            CONFIG_LOGGER, NULL, choice->setting,
            "%s is not set, so %s is assumed. Name the worker's file first, to use its converters.",
            choice->setting, assumed);
    if (unit_is_sink(self->unit) || !plugin_has_setting(choice->plugin, REGISTERS))
        return;
    const char *given = cv_config_get(choice->config, REGISTERS);
    if (given && strcasestr(given, "false"))
        return;
    cv_config_set(choice->config, REGISTERS, "false");
    warn_about(CONFIG_LOGGER, NULL, choice->setting,
               "%s" REGISTERS " is false for this trial, so a new schema cannot be encoded.",
               choice->prefix);
}

static cv_str first_topic(const struct connector_config *config, const char *const *key,
                          cv_str otherwise) {
    for (; *key; key++) {
        cv_list topics = list_parse(cv_config_get(config->resolved, *key), config->arena);
        if (topics.count > 0 && cv_topic_is_valid(topics.items[0]))
            return topics.items[0];
    }
    return otherwise;
}

static bool has_keys(const json_t *request) {
    const json_t *records = json_object_get(request, "records");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (json_is_object(json_object_get(json_array_get(records, i), "key")))
            return true;
    return false;
}

static cv_status prepare(struct rehearsal *self, cv_error *err) {
    struct unit *unit = self->unit;
    if (unit_configure(unit, err) != CV_OK)
        return err->status;
    struct connector_config *config = unit->config;
    cv_config *raw = config_from_json(json_object_get(self->request, "config"));
    connector_warn_unused(&unit->link->site, raw);
    cv_config_free(raw);
    adapt_converter(self, &config->key_converter, has_keys(self->request) ? "a string" : NULL);
    adapt_converter(self, &config->value_converter, "plain JSON");
    config->partitioner.plugin = NULL;
    const char *topic = member_text(self->request, "topic");
    self->topic =
        topic ? cv_cstr(topic)
              : first_topic(config, CV_CHOICES("topic", "kafka.topic", "topics", "source.topics"),
                            cv_cstr("sample"));
    self->origin =
        topic ? self->topic : first_topic(config, CV_CHOICES("source.topics"), self->topic);
    bool sink = unit_is_sink(unit),
         copies = plugin_has_setting(config->plugin, "source.value.converter");
    self->is_decoded = sink || copies;
    self->is_mirror = !self->is_decoded && ((const cv_source *)config->plugin)->converter;
    if (chain_open(&self->chain, unit, err) != CV_OK)
        return err->status;
    return copies ? chain_add_decoders(&self->chain, config->resolved, "source.", err) : CV_OK;
}

static cv_str bytes_of(cv_arena *arena, const json_t *sample) {
    const json_t *data = json_object_get(sample, "data");
    cv_str bytes = cv_str_of(json_string_value(data), json_string_length(data));
    if (member_is(sample, "format", "base64") && bytes.size > 0)
        cv_read_base64(arena, bytes, &bytes);
    return bytes;
}

/* As the connector would have made it. */
static cv_status read_datum(struct rehearsal *self, const json_t *sample, cv_datum *datum,
                            cv_error *err) {
    cv_str bytes = bytes_of(self->batch->arena, sample);
    if (self->is_decoded) {
        datum->bytes = bytes;
    } else if (self->is_mirror || member_is(sample, "format", "base64")) {
        *datum = (cv_datum){.schema = cv_schema_optional(CV_BYTES), .value = cv_bytes(bytes)};
    } else if (member_is(sample, "format", "json")) {
        return envelope_read(self->json, bytes, self->batch->arena, datum, err);
    } else if (bytes.data) {
        *datum = (cv_datum){.schema = cv_schema_of(CV_STRING), .value = cv_string(bytes)};
    }
    return CV_OK;
}

static int64_t number_or(const json_t *sample, const char *name, int64_t otherwise) {
    return json_is_integer(json_object_get(sample, name)) ? member_integer(sample, name)
                                                          : otherwise;
}

static cv_status add_record(struct rehearsal *self, const json_t *sample, int64_t index,
                            cv_error *err) {
    const char *topic = member_text(sample, "topic");
    cv_record *record = cv_batch_add(self->batch, topic ? cv_cstr(topic) : self->topic);
    bool from_kafka = self->is_decoded || self->is_mirror;
    record->partition = (int32_t)number_or(sample, "partition", from_kafka ? 0 : CV_NONE);
    record->timestamp = number_or(sample, "timestamp", clock_wall_ms());
    record->timestamp_type = from_kafka ? CV_CREATE_TIME : CV_NO_TIMESTAMP_TYPE;
    if (read_datum(self, json_object_get(sample, "key"), &record->key, err) != CV_OK ||
        read_datum(self, json_object_get(sample, "value"), &record->value, err) != CV_OK)
        return err->status;
    cv_position origin = {topic ? record->topic : self->origin, record->partition,
                          number_or(sample, "offset", index)};
    if (self->is_decoded)
        cv_record_set_raw(record, origin, record->key.bytes, record->value.bytes);
    json_t *each;
    size_t i;
    json_array_foreach(json_object_get(sample, "headers"), i, each) {
        cv_header *header =
            cv_record_add_header(record, cv_cstr(member_text(each, "name")), NULL, cv_null());
        if (read_datum(self, json_object_get(each, "value"), &header->datum, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static cv_status check_topic(const struct rehearsal *self, cv_error *err) {
    const cv_record *record = self->batch->records[0];
    if (unit_is_sink(self->unit) || record->fate != CVH_LIVE)
        return CV_OK;
    return dispatch_check_topic(record->topic, err);
}

/* Each record is a batch, so that one which is rejected hides none of the others. */
static cv_status run_records(struct rehearsal *self, cv_error *err) {
    struct unit *unit = self->unit;
    json_t *sample;
    size_t i;
    json_array_foreach(json_object_get(self->request, "records"), i, sample) {
        json_decref(unit->taps);
        unit->taps = json_pack("{s{sisIsb}}", "try", "count", 1, "value_bytes",
                               member_integer(self->request, "value_bytes"), "schemas",
                               member_flag(self->request, "schemas"));
        unit->tapped = true;
        cvh_batch_reset(self->batch);
        if (add_record(self, sample, (int64_t)i, err) != CV_OK ||
            chain_run(&self->chain, self->batch, err) != CV_OK || check_topic(self, err) != CV_OK)
            return cv_wrap(err, "The record on line %d", (int)member_integer(sample, "line"));
    }
    return CV_OK;
}

json_t *rehearse(struct link *link, json_t *request, cv_error *err) {
    struct rehearsal self = {.request = request,
                             .unit = unit_new(link, request),
                             .json = cv_json_new(0),
                             .batch = cvh_batch_new(SIZE_MAX, SIZE_MAX)};
    json_t *findings = json_array();
    warnings_collect(findings);
    cv_status status = prepare(&self, err);
    warnings_collect(NULL);
    link_send(link, json_pack("{sssosb}", "type", "ready", "findings", findings, "takes_strings",
                              status == CV_OK && !self.is_decoded && !self.is_mirror));
    self.unit->stopping = true; /* So no outage is waited out. */
    if (status == CV_OK)
        status = run_records(&self, err);
    cvh_batch_free(self.batch);
    chain_close(&self.chain);
    cv_json_free(self.json);
    unit_free(self.unit);
    return status == CV_OK ? json_true() : NULL;
}
