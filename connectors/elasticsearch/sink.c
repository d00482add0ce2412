/* sink.c - the task: takes each record of a batch to its place in a bulk request. */
#include "connectors/elasticsearch/sink.h"

#include <sys/param.h>

#define KEPT_TARGETS 10000
#define KEPT_BYTES (16 << 20)
#define LONGEST_PAUSE_MS 10000

cv_status sink_start(void *state, cv_task *task, cv_error *err) {
    struct sink *self = state;
    const char *topics = cv_config_get(cv_task_config(task), "topics");
    self->task = task;
    self->merges_topics = !topics || !*topics || strchr(topics, ',');
    self->scratch = cv_arena_new();
    self->targets = cv_cache_new(KEPT_TARGETS, target_free);
    self->plain = cv_json_new(0);
    self->adapted =
        cv_json_new(CV_JSON_NUMERIC_DECIMALS | CV_JSON_REAL_DECIMALS | CV_JSON_NAMED_PAIRS |
                    (self->set.compact_maps ? 0 : CV_JSON_ALWAYS_PAIRS));
    if (self->set.bulk_bytes < 0)
        self->set.bulk_bytes = INT32_MAX;
    return server_open(self, err);
}

/* Returns whether the task goes on. */
static bool refuse_invalid(const struct sink *self, cv_record *record, cv_error *err) {
    if (!self->set.drop_invalid)
        cv_hint(err, "%s%sTo skip such records, set drop.invalid.message=true.", err->hint,
                err->hint[0] ? " " : "");
    cv_record_refuse(record, err, self->set.drop_invalid);
    return self->set.drop_invalid;
}

static cv_status write_record(struct sink *self, struct target *target, cv_record *record,
                              cv_error *err) {
    cv_status status = target_prepare(self, target, cv_record_value(record), err);
    return status == CV_OK ? action_add(self, target, record, err) : status;
}

static cv_status take_tombstone(struct sink *self, struct target *target, cv_record *record,
                                cv_error *err) {
    if (self->set.on_null == NULLS_FAIL) {
        cv_fail(err, CV_ERR_DATA, "its value is null");
        return cv_hint(err, "Set behavior.on.null.values to delete or ignore.");
    }
    /* Without a key, no document can be meant. */
    if (self->set.on_null == NULLS_IGNORE || target->ignores_key ||
        cv_record_key(record)->value.type == CV_NULL) {
        cv_record_done(record);
        return CV_OK;
    }
    return write_record(self, target, record, err);
}

/* Clears `goes_on` at a record that is to stop the task. */
static cv_status take(struct sink *self, cv_record *record, bool *goes_on, cv_error *err) {
    cv_type type = cv_record_value(record)->value.type;
    if (type != CV_NULL && type != CV_STRUCT && type != CV_MAP) {
        cv_fail(err, CV_ERR_DATA, "its value is of type %s, but a document must be an object",
                cv_type_name(type));
        cv_hint(err, "If the topic holds JSON, read it with JsonConverter. Otherwise wrap the "
                     "value with the HoistField transform.");
        *goes_on = refuse_malformed(self, record, err);
        return CV_OK;
    }
    struct target *target;
    cv_status status = target_find(self, cv_record_topic(record), &target, err);
    if (status == CV_OK)
        status = (type == CV_NULL ? take_tombstone : write_record)(self, target, record, err);
    if (status != CV_ERR_DATA)
        return status;
    *goes_on = refuse_invalid(self, record, err);
    return CV_OK;
}

static bool is_full(const struct sink *self) {
    return self->actions.size / sizeof(struct action) >= (size_t)self->set.batch_size ||
           self->body.size >= (size_t)self->set.bulk_bytes;
}

static void begin_put(struct sink *self) {
    if (self->targets_stale) {
        cv_cache_free(self->targets);
        self->targets = cv_cache_new(KEPT_TARGETS, target_free);
    }
    cv_cache_trim(self->targets);
    if (self->body.capacity > KEPT_BYTES) {
        cv_buffer_free(&self->body);
        cv_buffer_free(&self->document);
    }
    self->body.size = self->actions.size = 0;
    self->targets_stale = self->halted = self->pushed_back = false;
    self->known_end = (cv_position){.partition = CV_NONE};
}

/* A server that pushes back is waited for, however long it does. */
static void try_later(struct sink *self) {
    int32_t first_ms = self->set.backoff_ms;
    if (self->failures >= self->set.max_retries && !self->pushed_back)
        cv_task_give_up(self->task);
    cv_task_call_back(self->task, cv_http_pause_ms(self->http, self->failures++, first_ms,
                                                   MAX(first_ms, LONGEST_PAUSE_MS)));
}

cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    begin_put(self);
    cv_status status = CV_OK;
    bool goes_on = true;
    for (size_t i = 0, count = cv_batch_count(batch); i < count && goes_on; i++) {
        status = take(self, cv_batch_at(batch, i), &goes_on, err);
        if (status == CV_OK && (!goes_on || i + 1 == count || is_full(self)))
            status = bulk_send(self, err);
        goes_on = goes_on && status == CV_OK && !self->halted;
    }
    if (status == CV_ERR_RETRY)
        try_later(self);
    else
        self->failures = 0;
    return status;
}

void sink_stop(void *state, cv_task *task) {
    struct sink *self = state;
    cv_http_free(self->http);
    cv_arena_free(self->scratch);
    cv_cache_free(self->targets);
    cv_json_free(self->plain);
    cv_json_free(self->adapted);
    cv_buffer_free(&self->document);
    cv_buffer_free(&self->body);
    cv_buffer_free(&self->actions);
}
