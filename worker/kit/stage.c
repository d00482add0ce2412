/* stage.c - the test of the kinds that keep no offsets and have one callback. */
#include "worker/kit/bench.h"
#include "worker/kit/fence.h"
#include "worker/kit/samples.h"
#include <culvert/text.h>

#define PARTITIONS 3

/* A partitioner sees bytes, which here are the text of the key. */
static void place(struct bench *bench, cv_task *task, cv_batch *batch) {
    size_t count = batch->record_count;
    cv_placement *placements = cv_arena_zero(batch->arena, count, sizeof *placements);
    for (size_t i = 0; i < count; i++) {
        cv_record *record = batch->records[i];
        record->partition = CV_NONE;
        cv_buffer text = {0};
        cv_write_text(&text, record->key.schema, record->key.value);
        if (record->key.value.type != CV_NULL)
            record->key.bytes = fence_str(cv_str_copy(batch->arena, cv_buffer_str(&text)));
        cv_buffer_free(&text);
        placements[i] = (cv_placement){record, PARTITIONS};
    }
    const cv_partitioner *partitioner = (const cv_partitioner *)bench->plugin;
    cv_error *err = bench_call(bench, "place");
    bench_expect(bench, RULE_RECORDS,
                 partitioner->place(task->state, task, placements, count, err));
    for (size_t i = 0; i < count; i++)
        if (batch->records[i]->partition >= PARTITIONS)
            bench_break(bench, RULE_RECORDS, "place chose a partition that does not exist");
}

static void pass_samples(struct bench *bench, cv_task *task, bool reporting) {
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    samples_add(bench->input, 0, batch);
    if (bench->plugin->abi.kind == CV_KIND_transform) {
        bench_expect(bench, RULE_RECORDS,
                     cvh_transform(task, NULL, false, batch, bench_call(bench, "apply")));
    } else if (bench->plugin->abi.kind == CV_KIND_predicate) {
        bool *results = cv_arena_zero(batch->arena, batch->record_count, sizeof *results);
        const cv_predicate *predicate = (const cv_predicate *)bench->plugin;
        bench_expect(bench, RULE_RECORDS,
                     predicate->test(task->state, task, batch, results, bench_call(bench, "test")));
    } else {
        place(bench, task, batch);
    }
    for (size_t i = 0; i < batch->record_count; i++)
        check_record(bench, batch->records[i]);
    if (reporting)
        check_taken(bench, batch);
    cvh_batch_free(batch);
    fence_take_back();
}

/* Each life has two batches, so that what is kept from the first is used in the second. */
void bench_stage(struct bench *bench) {
    for (int life = 0; life < 2; life++) {
        cv_task *task = bench_start(bench, life == 0 ? RULE_START : RULE_RESTART, 0);
        for (int round = 0; round < 2 && bench->plugin->abi.kind != CV_KIND_provider; round++)
            pass_samples(bench, task, life + round == 0);
        bench_stop(bench, task);
    }
    bench_report(bench, RULE_RESTART, KEPT, "");
}
