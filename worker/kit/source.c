/* source.c - the test of a source. Half of what its first life gives is committed, as if the worker
 * had then been killed, and its second life has to go on from there. */
#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/kit/bench.h"
#include "worker/unit/offset_text.h"
#include <poll.h>
#include <stdlib.h>

#define BATCH_RECORDS 8
/* A source may finish a page or a transaction in a full batch. */
#define MOST_IN_BATCH 10000
#define ENOUGH_RECORDS 100
#define IDLE_MS 500
#define STEP_MS 10

/* A record, or an offset that moved without one. The texts are JSON, and NULL without an offset. */
struct step {
    const char *partition, *offset;
    uint64_t token;
    bool is_record;
};

struct life {
    struct bench *bench;
    const cv_source *source;
    cv_task *task;
    struct step *steps;
    size_t count, records;
    _Atomic int64_t stop_at;
};

struct store {
    struct offset_text *codec;
    json_t *offsets; /* {partition: offset} */
    bool down, asked;
};

static cv_status serve_load_offset(cv_task *task, cv_value partition, cv_arena *arena,
                                   cv_value *offset, cv_error *err) {
    struct store *store = bench_of(task)->context;
    store->asked = true;
    if (store->down)
        return cv_fail(err, CV_ERR_RETRY, "the offsets cannot be read now");
    json_t *key = offset_text_write(store->codec, partition, err);
    if (!key)
        return err->status;
    const char *text = member_text(store->offsets, json_string_value(key));
    json_decref(key);
    return offset_text_read(store->codec, text, arena, offset, err);
}

static const char *text_of(struct bench *bench, cv_value map) {
    cv_error err;
    json_t *text = offset_text_write(((struct store *)bench->context)->codec, map, &err);
    if (!text)
        bench_break(bench, RULE_OFFSETS, "%s", err.message);
    const char *copy = cv_str_copy(bench->arena, cv_cstr(json_string_value(text))).data;
    json_decref(text);
    return copy;
}

static void add_step(struct life *life, const cv_record *record, const cv_offset *offset) {
    life->steps = cv_realloc(life->steps, life->count + 1, sizeof *life->steps);
    life->steps[life->count++] = (struct step){
        .partition = offset ? text_of(life->bench, offset->partition) : NULL,
        .offset = offset ? text_of(life->bench, offset->offset) : NULL,
        .token = record ? record->token : 0,
        .is_record = record != NULL,
    };
    life->records += record != NULL;
}

static void take_batch(struct life *life, const cv_batch *batch) {
    if (batch->record_count > MOST_IN_BATCH)
        bench_break(life->bench, RULE_BATCH, "poll added %zu records: ask cv_batch_is_full",
                    batch->record_count);
    for (size_t i = 0; i < batch->record_count; i++) {
        cv_value room[4];
        cv_offset offset;
        check_record(life->bench, batch->records[i]);
        add_step(life, batch->records[i],
                 offset_of_record(batch->records[i], 0, room, &offset) ? &offset : NULL);
    }
    for (size_t i = 0; i < batch->advance_count; i++)
        add_step(life, NULL, &batch->advances[i]);
}

/* As in a worker, the word to stop comes from another thread, and may find poll blocked. */
static void *stop_in_time(void *argument) {
    struct life *life = argument;
    while (clock_ms() < life->stop_at)
        poll(NULL, 0, STEP_MS);
    life->bench->stopping = true;
    if (life->source->interrupt)
        life->source->interrupt(life->task->state);
    return NULL;
}

/* Polls until there are enough records, or there are `least` and no more are coming. */
static void poll_source(struct life *life, size_t least) {
    struct bench *bench = life->bench;
    cv_task *task = life->task;
    int64_t deadline = clock_after(bench->patience_ms);
    life->stop_at = least > 0 ? deadline : clock_after(IDLE_MS);
    pthread_t stopper;
    if (pthread_create(&stopper, NULL, stop_in_time, life) != 0)
        bench_break(bench, RULE_RECORDS, "the test could not start a thread");
    cv_batch *batch = cvh_batch_new(BATCH_RECORDS, SIZE_MAX);
    while (!bench->stopping && life->records < ENOUGH_RECORDS && !task->caught_up) {
        cv_status status = life->source->poll(task->state, task, batch, bench_call(bench, "poll"));
        if (!bench->stopping || status != CV_ERR_RETRY)
            bench_retries(bench, RULE_RECORDS, status, deadline - IDLE_MS);
        take_batch(life, batch);
        if (batch->record_count == 0)
            poll(NULL, 0, STEP_MS);
        else if (life->records >= least && clock_after(IDLE_MS) < deadline)
            life->stop_at = clock_after(IDLE_MS);
        cvh_batch_reset(batch);
    }
    cvh_batch_free(batch);
    life->stop_at = 0;
    bench_call(bench, "interrupt");
    pthread_join(stopper, NULL);
}

/* Acknowledges the first `count` steps, and stores their offsets. */
static void commit(struct life *life, size_t count) {
    struct bench *bench = life->bench;
    struct store *store = bench->context;
    cv_task *task = life->task;
    cv_ack *acks = cv_arena_zero(bench->arena, count, sizeof *acks);
    size_t acked = 0;
    for (const struct step *step = life->steps; step < life->steps + count; step++) {
        if (step->offset)
            json_object_set_new(store->offsets, step->partition, json_string(step->offset));
        if (step->is_record) {
            acks[acked] = (cv_ack){.token = step->token, .offset = (int64_t)acked};
            acked++;
        }
    }
    if (life->source->acked && acked > 0)
        bench_expect(
            bench, RULE_OFFSETS,
            life->source->acked(task->state, task, acks, acked, bench_call(bench, "acked")));
    size_t stored = json_object_size(store->offsets);
    if (!life->source->committed || stored == 0)
        return;
    cv_offset *offsets;
    cv_error *err = bench_call(bench, "committed");
    bench_expect(bench, RULE_OFFSETS,
                 offset_text_read_all(store->codec, store->offsets, bench->arena, &offsets, err));
    bench_expect(bench, RULE_OFFSETS,
                 life->source->committed(task->state, task, offsets, stored, err));
}

static size_t times_given(const struct life *life, const struct step *wanted) {
    size_t times = 0;
    for (const struct step *step = life->steps; step < life->steps + life->count; step++)
        times += step->is_record && step->offset && strcmp(step->offset, wanted->offset) == 0 &&
                 strcmp(step->partition, wanted->partition) == 0;
    return times;
}

/* The first record with an offset among the steps from `start` up to `end`, if there is one. */
static const struct step *first_placed(const struct life *life, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        if (life->steps[i].is_record && life->steps[i].offset)
            return &life->steps[i];
    return NULL;
}

/* Records that share an offset, as those of a snapshot do, can only come again together. */
static void compare(const struct life *first, size_t committed, const struct life *second) {
    struct bench *bench = first->bench;
    const struct step *due = first_placed(first, committed, first->count);
    for (const struct step *step = first->steps; step < first->steps + committed; step++)
        if (step->is_record && step->offset && times_given(first, step) == 1 &&
            times_given(second, step) > 0)
            bench_break(bench, RULE_RESTART,
                        "the record with the offset %s was committed, and came again",
                        step->offset);
    if (due && times_given(second, due) == 0)
        bench_break(bench, RULE_RESTART,
                    "the record with the offset %s is lost: it was not committed, and did not come "
                    "again",
                    due->offset);
    bench_report(bench, RULE_RESTART, KEPT, "");
}

static void start_in_outage(struct bench *bench, struct store *store) {
    store->down = true;
    store->asked = false;
    cv_task *task = bench_instance(bench, 0, 0);
    cv_status status = cvh_task_start(task, bench_call(bench, "start"));
    if (store->asked && status == CV_OK)
        bench_break(bench, RULE_OUTAGE, "start ignored the error, and would begin all over again");
    bench_stop(bench, task);
    if (store->asked)
        bench_report(bench, RULE_OUTAGE, KEPT, "");
}

void bench_source(struct bench *bench) {
    struct store store = {.codec = offset_text_new(), .offsets = json_object()};
    bench->context = &store;
    bench->services.load_offset = serve_load_offset;
    struct life first = {.bench = bench, .source = (const cv_source *)bench->plugin};
    struct life second = {.bench = bench, .source = first.source};

    first.task = bench_start(bench, RULE_START, 0);
    poll_source(&first, 2);
    if (first.records == 0)
        bench_break(bench, RULE_RECORDS, "poll gave no record: set it up so that it has some");
    bench_report(bench, RULE_RECORDS, KEPT,
                 cv_str_format(bench->arena, "%zu polled", first.records).data);
    bench_report(bench, RULE_BATCH, KEPT, "");
    size_t committed = (first.count + 1) / 2;
    commit(&first, committed);
    bench_stop(bench, first.task);

    bool placed = first_placed(&first, 0, first.count) != NULL;
    bench_report(bench, RULE_OFFSETS, placed ? KEPT : UNTESTED,
                 placed ? "" : "No record has an offset, so it cannot go on after a restart.");
    second.task = bench_start(bench, RULE_RESTART, 0);
    poll_source(&second, first_placed(&first, committed, first.count) != NULL);
    bench_stop(bench, second.task);
    if (placed)
        compare(&first, committed, &second);
    start_in_outage(bench, &store);
    free(first.steps);
    free(second.steps);
}
