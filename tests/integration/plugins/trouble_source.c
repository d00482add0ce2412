/* trouble_source.c - each task sends "<task>:<number>" for the numbers below `count`. */
#include "tests/integration/plugins/trouble.h"

#include <inttypes.h>

struct source {
    cv_str topic;
    int64_t count, padding, streams, per_poll, pause_ms, transaction, aborted, next;
};

static const cv_setting settings[] = {
    {CV_BIND("topic", struct source, topic), .required = true, .doc = "Where to write."},
    {CV_BIND("count", struct source, count), .fallback = "3", .doc = "Records per task."},
    {CV_BIND("padding", struct source, padding), .fallback = "0", .doc = "Spaces after each."},
    {CV_BIND("streams", struct source, streams), .fallback = "0",
     .doc = "Source partitions that take turns; with 0, a position that it resumes from."},
    {CV_BIND("per.poll", struct source, per_poll), .fallback = "1000", .doc = "Most per poll."},
    {CV_BIND("pause.ms", struct source, pause_ms), .fallback = "0", .doc = "Wait per poll."},
    {CV_BIND("transaction", struct source, transaction), .fallback = "0",
     .doc = "Records in each."},
    {CV_BIND("aborted", struct source, aborted), .fallback = "-1", .doc = "Which of them."},
    {.name = "journal.polls", .doc = "Set it to list the polls that give records too."},
    TROUBLE_SETTINGS,
};

static cv_status start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    cv_status status = trouble_at(task, "start", err);
    return status == CV_OK ? cv_task_load_position(task, &self->next, err) : status;
}

static cv_value pair(cv_arena *arena, const char *key, int64_t number) {
    cv_value *items = cv_values_new(arena, 2);
    items[0] = cv_string(cv_cstr(key));
    items[1] = cv_int64(number);
    return cv_container(CV_MAP, items, 1);
}

static cv_status poll_records(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct source *self = state;
    cv_arena *arena = cv_batch_arena(batch);
    if (self->next == self->count)
        return trouble_at(task, "poll", err);
    if (cv_config_get(cv_task_config(task), "journal.polls"))
        trouble_journal(task, "polled %" PRId64, self->next);
    if (self->pause_ms > 0)
        cv_task_wait(task, -1, (int)self->pause_ms);
    for (int64_t i = 0; i < self->per_poll && self->next < self->count && !cv_batch_is_full(batch);
         i++) {
        int64_t number = self->next++;
        cv_record *record = cv_batch_add(batch, self->topic);
        cv_str text = cv_str_format(arena, "%d:%" PRId64 "%*s", cv_task_number(task), number,
                                    (int)self->padding, "");
        cv_record_set_value(record, cv_schema_of(CV_STRING), cv_string(text));
        cv_record_set_token(record, (uint64_t)number);
        if (self->streams > 0)
            cv_record_set_offset(record, pair(arena, "stream", number % self->streams),
                                 pair(arena, "last", number));
        else
            cv_record_set_position(record, self->next);
        if (self->transaction > 0 && self->next % self->transaction == 0)
            cv_record_end_transaction(record, number / self->transaction != self->aborted);
    }
    return CV_OK;
}

static cv_status acked(void *state, cv_task *task, const cv_ack *acks, size_t count,
                       cv_error *err) {
    for (size_t i = 0; i < count; i++)
        trouble_journal(task, "acked %" PRIu64 " at %" PRId64, acks[i].token, acks[i].offset);
    return CV_OK;
}

static cv_status committed(void *state, cv_task *task, const cv_offset *offsets, size_t count,
                           cv_error *err) {
    for (size_t i = 0; i < count; i++)
        trouble_journal(task, "committed %" PRId64, offsets[i].offset.as.items[1].as.integer);
    return CV_OK;
}

static void stop(void *state, cv_task *task) {
    cv_error ignored;
    trouble_at(task, "stop", &ignored);
    trouble_journal(task, "stop");
}

const cv_source trouble_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "TroubleSource",
               .version = "1.0.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct source),
               .validate = trouble_validate},
    .connector = &trouble_connector,
    .start = start,
    .poll = poll_records,
    .acked = acked,
    .committed = committed,
    .stop = stop,
};
