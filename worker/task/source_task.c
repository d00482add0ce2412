/* source_task.c - a source task's loop, and its calls to the plugin. */
#include "worker/task/source_task.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/task/dispatch.h"
#include "worker/task/outage.h"
#include "worker/task/pace.h"
#include "worker/task/tolerance.h"

/* Small enough for a batch to stay in the processor's cache from poll to parcel. */
#define BATCH_RECORDS 500
#define BATCH_BYTES (512 << 10)
#define LONGEST_IDLE_MS 100

struct source_task {
    struct unit *unit;
    const cv_source *source;
    cv_task *task;
    cv_batch *batch;
    struct chain chain;
    struct dispatch dispatch;
    struct tolerance tolerance;
    struct pace pace;
    int64_t empty_polls, outages; /* In a row. */
};

static cv_status serve_decode(cv_task *task, const char *prefix, cv_error *err) {
    struct source_task *self = ((struct unit *)task->place.context)->owner;
    return chain_add_decoders(&self->chain, task->config, prefix, err);
}

/* As in Java, a failure of these two callbacks is only logged: the records are in Kafka. */
static void tell_plugin(struct source_task *self, const struct courier_news *news) {
    cv_task *task = self->task;
    cv_error err = {0};
    if (news->acks.size > 0 &&
        self->source->acked(task->state, task, (const cv_ack *)news->acks.data,
                            news->acks.size / sizeof(cv_ack), &err) != CV_OK)
        outage_note(self->unit, &err);
    if (!news->committed || !self->source->committed)
        return;
    cv_arena *arena = cv_arena_new();
    cv_offset *offsets;
    if (offset_text_read_all(self->dispatch.codec, news->committed, arena, &offsets, &err) !=
            CV_OK ||
        self->source->committed(task->state, task, offsets, json_object_size(news->committed),
                                &err) != CV_OK)
        outage_note(self->unit, &err);
    cv_arena_free(arena);
}

static cv_status collect(struct source_task *self, cv_error *err) {
    struct courier_news news;
    cv_status status = courier_collect(self->dispatch.courier, &news, err);
    tell_plugin(self, &news);
    cv_buffer_free(&news.acks);
    json_decref(news.committed);
    return status;
}

static cv_status send_batch(struct source_task *self, cv_error *err) {
    cv_status status = chain_run(&self->chain, self->batch, err);
    if (status == CV_OK)
        status = dispatch_batch(&self->dispatch, &self->chain, self->batch, err);
    if (status == CV_OK)
        status = tolerance_judge_batch(&self->tolerance, &self->chain, self->batch, err);
    return status;
}

static cv_status pump(struct source_task *self, cv_error *err) {
    struct unit *unit = self->unit;
    cv_batch *batch = self->batch;
    bool may_poll;
    cv_status paced = pace_may_poll(&self->pace, &may_poll, err);
    if (!may_poll)
        return paced;
    unit->waited = false;
    cv_status polled = self->source->poll(self->task->state, self->task, batch, err);
    if (polled == CV_ERR_RETRY && !unit->interrupted)
        outage_note(unit, err);

    /* What a poll added before an outage is sound, and is sent like any other batch. */
    bool empty = batch->record_count + batch->advance_count == 0 && batch->ending == CVH_GO_ON;
    cv_status sent = CV_OK;
    if (!empty && (polled == CV_OK || polled == CV_ERR_RETRY)) {
        cv_error send_err;
        if ((sent = send_batch(self, &send_err)) != CV_OK)
            *err = send_err;
    }
    pace_note_poll(&self->pace, batch, polled);
    cvh_batch_reset(batch);
    if (sent != CV_OK || (polled != CV_OK && (polled != CV_ERR_RETRY || self->task->gave_up)))
        return sent != CV_OK ? sent : polled;

    self->outages = polled == CV_ERR_RETRY ? self->outages + 1 : 0;
    self->empty_polls = empty ? self->empty_polls + 1 : 0;
    if (self->outages > 0)
        unit_sleep(unit, outage_pause_ms(unit, self->outages));
    else if (empty && !unit->waited)
        unit_wait(unit, -1, (int)clock_backoff(self->empty_polls, 1, LONGEST_IDLE_MS));
    return CV_OK;
}

static cv_status run(struct source_task *self, cv_error *err) {
    struct unit *unit = self->unit;
    cv_status status = CV_OK;
    self->pace = (struct pace){
        .trigger = trigger_of(unit), .courier = self->dispatch.courier, .task = self->task};
    for (bool was_paused = false; status == CV_OK && !unit->stopping && !unit->finished;) {
        bool paused = unit->paused;
        unit_report_state(unit, paused ? "PAUSED" : "RUNNING", NULL);
        if (atomic_exchange(&unit->requested, false) || (paused && !was_paused))
            courier_request_commit(self->dispatch.courier);
        was_paused = paused;
        if (paused || !courier_has_room(self->dispatch.courier))
            unit_wait(unit, -1, -1);
        else
            status = pump(self, err);
        if (status == CV_OK)
            status = collect(self, err);
    }
    return status;
}

cv_status source_task_run(struct unit *unit, cv_error *err) {
    struct source_task self = {
        .unit = unit,
        .source = (const cv_source *)unit->config->plugin,
        .batch = cvh_batch_new(BATCH_RECORDS, BATCH_BYTES),
        .tolerance = {.unit = unit},
    };
    unit->owner = &self;
    unit->services.decode = serve_decode;
    cv_status status = chain_open(&self.chain, unit, err);
    if (status == CV_OK && !self.source->poll)
        status =
            cv_fail(err, CV_ERR_FATAL, "source %s has no poll callback", self.source->plugin.name);
    if (status == CV_OK)
        status = dispatch_open(&self.dispatch, unit, self.source->acked != NULL, err);
    if (status == CV_OK) {
        status = unit_start_task(unit, self.source->interrupt, &self.task, err);
        if (status == CV_OK)
            status = run(&self, err);
        /* A courier that fails interrupts the plugin, so its failure is the cause of any other. */
        bool courier_failed = unit->interrupted && !unit->stopping;
        courier_finish(self.dispatch.courier);
        cv_error last;
        if (collect(&self, &last) != CV_OK && (status == CV_OK || courier_failed))
            status = (*err = last).status;
    }
    unit_stop_task(unit, self.task);
    cvh_batch_free(self.batch);
    dispatch_close(&self.dispatch);
    chain_close(&self.chain);
    return status;
}
