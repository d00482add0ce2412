/* converter.c - the test of a converter. One life writes the samples, and the next reads them. */
#include "worker/kit/bench.h"
#include "worker/kit/fence.h"
#include "worker/kit/samples.h"
#include <sys/param.h>

/* How many bytes at the start of a sample are each cut at, and each changed. */
#define DAMAGED_BYTES 64
#define DAMAGED_SAMPLES 16

/* Each record holds one datum, in the place of its value. */
static void convert(struct bench *bench, cv_task *task, enum rule rule, cv_batch *batch,
                    bool decoding) {
    const cv_converter *converter = (const cv_converter *)bench->plugin;
    size_t count = batch->record_count;
    cv_slot *slots = cv_arena_zero(batch->arena, count, sizeof *slots);
    for (size_t i = 0; i < count; i++)
        slots[i] = (cv_slot){batch->records[i], &batch->records[i]->value, cv_cstr(SAMPLE_TOPIC)};
    cv_error *err = bench_call(bench, decoding ? "decode" : "encode");
    if (count > 0)
        bench_expect(bench, rule,
                     (decoding ? converter->decode : converter->encode)(
                         task->state, task, batch->arena, slots, count, err));
    for (size_t i = 0; i < count && decoding; i++)
        if (batch->records[i]->fate == CVH_LIVE)
            check_datum(bench, rule, bench_part(bench), &batch->records[i]->value);
}

/* A record for the same sample as `from`, whose headers may be part of the format. */
static void add_bytes(cv_batch *batch, const cv_record *from, cv_str bytes) {
    cv_record *record = cv_batch_add(batch, cv_cstr(SAMPLE_TOPIC));
    record->token = from->token;
    record->value.bytes = fence_str(cv_str_copy(batch->arena, bytes));
    for (const cv_header *each = from->headers; each < from->headers + from->header_count; each++)
        cv_record_add_header(record, cv_str_copy(batch->arena, each->name), NULL, cv_null())
            ->datum.bytes = cv_str_copy(batch->arena, each->datum.bytes);
}

/* What is in Kafka, out of reach of the converter that wrote it. */
static cv_batch *in_kafka(const cv_batch *encoded) {
    cv_batch *sent = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    for (size_t i = 0; i < encoded->record_count; i++)
        if (encoded->records[i]->fate == CVH_LIVE)
            add_bytes(sent, encoded->records[i], encoded->records[i]->value.bytes);
    return sent;
}

static void expect_all(struct bench *bench, const cv_batch *batch) {
    for (size_t i = 0; i < batch->record_count; i++)
        if (batch->records[i]->fate == CVH_REJECTED)
            bench_break(bench, RULE_ROUND_TRIP, "%s rejected what came of record %zu: %s",
                        bench->callback, (size_t)batch->records[i]->token,
                        batch->records[i]->reason);
}

static cv_batch *write_samples(struct bench *bench, cv_task *task) {
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    samples_add(bench->input, 0, batch);
    if (!((const cv_converter *)bench->plugin)->encode) { /* Then it gets a sample's text. */
        for (size_t i = 0; i < batch->record_count; i++) {
            cv_datum *datum = &batch->records[i]->value;
            if (datum->value.type == CV_STRING || datum->value.type == CV_BYTES)
                datum->bytes = cv_value_str(datum->value);
        }
        return in_kafka(batch);
    }
    convert(bench, task, RULE_RECORDS, batch, false);
    check_taken(bench, batch);
    for (size_t i = 0; i < batch->record_count; i++) {
        cv_record *record = batch->records[i];
        const cv_datum *datum = &record->value;
        record->token = i + 1;
        if (datum->value.type == CV_NULL && !datum->schema &&
            (datum->bytes.data || record->fate != CVH_LIVE))
            bench_break(bench, RULE_ROUND_TRIP, "encode did not give null bytes for a null");
        if (datum->value.type != CV_NULL && !datum->bytes.data && record->fate == CVH_LIVE)
            bench_break(bench, RULE_ROUND_TRIP,
                        "encode neither set the bytes of record %zu nor rejected it, so it would "
                        "become a tombstone",
                        i + 1);
    }
    return in_kafka(batch);
}

/* A format may lose something, such as a type, but only the first time. */
static void read_back(struct bench *bench, cv_task *task, const cv_batch *written) {
    cv_batch *once = in_kafka(written);
    convert(bench, task, RULE_ROUND_TRIP, once, true);
    expect_all(bench, once);
    for (size_t i = 0; i < once->record_count; i++) {
        cv_datum *datum = &once->records[i]->value;
        if (!datum->bytes.data && datum->value.type != CV_NULL)
            bench_break(bench, RULE_ROUND_TRIP, "decode did not give a null for null bytes");
        *datum = (cv_datum){.schema = cv_schema_hold(once->arena, datum->schema),
                            .value = cv_value_copy(once->arena, datum->value)};
        once->records[i]->header_count = 0;
    }
    convert(bench, task, RULE_ROUND_TRIP, once, false);
    expect_all(bench, once);
    cv_batch *twice = in_kafka(once);
    convert(bench, task, RULE_ROUND_TRIP, twice, true);
    expect_all(bench, twice);
    for (size_t i = 0; i < twice->record_count; i++)
        if (!cv_value_equal(once->records[i]->value.value, twice->records[i]->value.value))
            bench_break(bench, RULE_ROUND_TRIP, "record %zu changes each time it is converted",
                        (size_t)twice->records[i]->token);
    bench_report(bench, RULE_ROUND_TRIP, KEPT, "");
}

static void read_damaged(struct bench *bench, cv_task *task, const cv_batch *written) {
    cv_batch *batch = cvh_batch_new(SIZE_MAX, SIZE_MAX);
    for (size_t i = 0; i < MIN(written->record_count, DAMAGED_SAMPLES); i++) {
        const cv_record *record = written->records[i];
        cv_str bytes = record->value.bytes;
        for (size_t at = 0; at < MIN(bytes.size, DAMAGED_BYTES); at++) {
            cv_str changed = cv_str_copy(batch->arena, bytes);
            ((unsigned char *)changed.data)[at] = 0xFF;
            add_bytes(batch, record, cv_str_of(bytes.data, at));
            add_bytes(batch, record, changed);
        }
    }
    convert(bench, task, RULE_BAD_BYTES, batch, true);
    bench_report(bench, RULE_BAD_BYTES, batch->record_count > 0 ? KEPT : UNTESTED, "");
}

void bench_converter(struct bench *bench) {
    const cv_converter *converter = (const cv_converter *)bench->plugin;
    cv_task *task = bench_start(bench, RULE_START, bench_part(bench));
    const cv_batch *written = write_samples(bench, task);
    bench_stop(bench, task);
    task = bench_start(bench, RULE_RESTART, bench_part(bench));
    if (converter->encode && converter->decode)
        read_back(bench, task, written);
    if (converter->decode)
        read_damaged(bench, task, written);
    fence_take_back();
    bench_stop(bench, task);
}
