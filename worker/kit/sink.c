/* sink.c - the test of a sink. It gets a partition, records and a flush, and after a restart more
 * records, and then loses the partition. */
#include "worker/base/clock.h"
#include "worker/kit/bench.h"
#include "worker/kit/fence.h"
#include "worker/kit/samples.h"
#include <inttypes.h>

struct life {
    struct bench *bench;
    const cv_sink *sink;
    cv_task *task;
    cv_position next; /* After all that it has been given. */
};

static cv_status serve_end_offset(cv_task *task, cv_str topic, int32_t partition, int64_t *end,
                                  cv_error *err) {
    *end = ((struct life *)bench_of(task)->context)->next.offset;
    return CV_OK;
}

/* The offset that the sink wants to start from, or CV_NONE. */
static int64_t open_partition(struct life *life, enum rule rule) {
    struct bench *bench = life->bench;
    cv_task *task = life->task = bench_start(bench, rule, 0);
    cv_position position = {life->next.topic, 0, CV_NONE};
    if (life->sink->open)
        bench_expect(bench, rule,
                     life->sink->open(task->state, task, &position, 1, bench_call(bench, "open")));
    return position.offset;
}

static void put(struct life *life, cv_batch *batch) {
    struct bench *bench = life->bench;
    int64_t deadline = clock_after(bench->patience_ms);
    life->next.offset += (int64_t)batch->record_count;
    batch->ends = &life->next;
    batch->end_count = batch->record_count > 0;
    for (bool again = true; again;) {
        batch->held = false;
        cv_error *err = bench_call(bench, "put");
        cv_status status = life->sink->put(life->task->state, life->task, batch, err);
        again = bench_retries(bench, RULE_RECORDS, status, deadline) || batch->held;
        if (batch->held && clock_ms() >= deadline)
            bench_break(bench, RULE_RECORDS, "put goes on holding its batch");
        for (size_t i = 0; i < batch->record_count; i++)
            if (batch->records[i]->done)
                cv_record_drop(batch->records[i]);
        cvh_batch_select_live(batch);
    }
}

/* An empty batch comes first, as it does from an idle topic. */
static void put_samples(struct life *life, bool reporting) {
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    put(life, batch);
    samples_add(life->bench->input, life->next.offset, batch);
    put(life, batch);
    if (reporting)
        check_taken(life->bench, batch);
    cvh_batch_free(batch);
    fence_take_back();
}

static void flush(struct life *life) {
    struct bench *bench = life->bench;
    cv_task *task = life->task;
    cv_position position = life->next;
    task->draining = true;
    if (life->sink->flush)
        bench_expect(
            bench, RULE_OFFSETS,
            life->sink->flush(task->state, task, &position, 1, bench_call(bench, "flush")));
    task->draining = false;
    if (position.offset > life->next.offset || position.offset < CV_NONE)
        bench_break(bench, RULE_OFFSETS, "flush turned the offset %" PRId64 " into %" PRId64,
                    life->next.offset, position.offset);
    bench_report(bench, RULE_OFFSETS, KEPT, "");
}

static void finish(struct life *life, bool lost) {
    struct bench *bench = life->bench;
    cv_task *task = life->task;
    if (life->sink->close)
        bench_expect(
            bench, RULE_STOP,
            life->sink->close(task->state, task, &life->next, 1, lost, bench_call(bench, "close")));
    bench->stopping = true;
    if (life->sink->interrupt) {
        bench_call(bench, "interrupt");
        life->sink->interrupt(task->state);
    }
    bench_stop(bench, task);
}

void bench_sink(struct bench *bench) {
    struct life life = {.bench = bench,
                        .sink = (const cv_sink *)bench->plugin,
                        .next = {.topic = cv_cstr(SAMPLE_TOPIC)}};
    bench->context = &life;
    bench->services.end_offset = serve_end_offset;
    int64_t sought = open_partition(&life, RULE_START);
    if (sought > 0) /* It has kept an offset from an earlier test. */
        life.next.offset = sought;
    put_samples(&life, true);
    flush(&life);
    finish(&life, false);

    sought = open_partition(&life, RULE_RESTART);
    if (sought > life.next.offset)
        bench_break(bench, RULE_RESTART,
                    "open skips to the offset %" PRId64 ", and the next record is at %" PRId64,
                    sought, life.next.offset);
    put_samples(&life, false);
    finish(&life, true);
    bench_report(bench, RULE_RESTART, KEPT, "");
}
