/* batch_test.c - batches, and the stages that run over them. */
#include "tests/unit/support/rig.h"

static void release_batch(void *batch) { cvh_batch_free(batch); }
static void release_task(void *task) { cvh_task_free(task); }

/* Records whose values are 0, 1, 2 and so on. */
static cv_batch *numbered(cv_test *t, int count) {
    cv_batch *batch = cvh_batch_new(1000, 100000);
    cv_arena_defer(t->arena, release_batch, batch);
    for (int i = 0; i < count; i++)
        cv_record_set_value(cv_batch_add(batch, cv_cstr("now")), NULL, cv_int32(i));
    return batch;
}

static cv_task *instance(cv_test *t, const cv_plugin *plugin, uint32_t part) {
    cv_task *task = cvh_task_new(plugin, NULL, &(struct cvh_place){.part = part});
    cv_arena_defer(t->arena, release_task, task);
    return task;
}

static int64_t number_at(cv_batch *batch, size_t index) {
    return cv_record_value(cv_batch_at(batch, index))->value.as.integer;
}

CV_TEST(a_new_record_is_blank_even_in_a_reused_batch, t) {
    cv_batch *batch = numbered(t, 1);
    cv_record *record = cv_batch_at(batch, 0);
    cv_record_set_partition(record, 3);
    cv_record_set_position(record, 3);
    cv_record_reject(record, "bad");
    cv_batch_set_offset(batch, cv_null(), cv_null());
    cvh_batch_reset(batch);
    record = cv_batch_add(batch, cv_cstr("topic"));
    CV_EXPECT(t, cv_batch_count(batch) == 1 && batch->rejected == 0 && batch->advance_count == 0);
    CV_EXPECT(t, record->fate == CVH_LIVE && !record->has_position && !record->reason);
    CV_EXPECT(t, cv_record_partition(record) == CV_NONE && cv_record_timestamp(record) == CV_NONE);
    CV_EXPECT(t,
              cv_record_origin(record).offset == CV_NONE && !cv_record_origin(record).topic.data);
    CV_EXPECT(t, cv_record_value(record)->value.type == CV_NULL && !cv_record_key(record)->schema);
}

CV_TEST(a_batch_fills_by_records_or_by_bytes, t) {
    CV_EXPECT(t, !cv_batch_is_full(numbered(t, 0)));
    cv_batch *batch = numbered(t, 99);
    batch->max_records = 100;
    CV_EXPECT(t, !cv_batch_is_full(batch));
    cv_batch_add(batch, cv_cstr("topic"));
    CV_EXPECT(t, cv_batch_is_full(batch));

    batch = numbered(t, 1);
    cv_record_set_key(cv_batch_at(batch, 0), NULL,
                      cv_string(cv_str_format(t->arena, "%060000d", 0)));
    CV_EXPECT(t, !cv_batch_is_full(batch));
    cv_arena_alloc(cv_batch_arena(batch), 40000);
    CV_EXPECT(t, cv_batch_is_full(batch));
}

CV_TEST(headers_keep_their_order, t) {
    cv_record *record = cv_batch_at(numbered(t, 1), 0);
    for (int i = 0; i < 40; i++)
        cv_record_add_header(record, cv_cstr("same"), NULL, cv_int32(i));
    for (size_t i = 0; i < 20; i++)
        cv_record_remove_header(record, i + 1);
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    CV_EXPECT_INT(t, count, 20);
    for (size_t i = 0; i < count; i++)
        CV_EXPECT_INT(t, headers[i].datum.value.as.integer, 2 * i);
}

CV_TEST(the_first_rejection_stands, t) {
    cv_batch *batch = numbered(t, 2);
    cv_record *record = cv_batch_at(batch, 0);
    cv_record_fail(record, &(cv_error){CV_ERR_DATA, "100% wrong", "Fix it."});
    cv_record_fail(record, &(cv_error){CV_ERR_DATA, "later", "Later."});
    cv_record_drop(record);
    CV_EXPECT(t,
              record->fate == CVH_REJECTED && batch->rejected == 1 && cv_batch_count(batch) == 2);
    CV_EXPECT_STR(t, cv_cstr(record->reason), "100% wrong");
    CV_EXPECT_STR(t, cv_cstr(record->remedy), "Fix it.");
}

static cv_status drop_first(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    cv_record_drop(cv_batch_at(batch, 0));
    return CV_OK;
}

static cv_status is_odd(void *state, cv_task *task, cv_batch *batch, bool *results, cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        results[i] = number_at(batch, i) % 2;
        if (number_at(batch, i) == 1)
            cv_record_reject(cv_batch_at(batch, i), "one");
    }
    return CV_OK;
}

CV_TEST(a_transform_sees_the_live_records_that_its_predicate_selects, t) {
    static const cv_transform dropper = {.plugin = {.abi = CV_ABI(transform)}, .apply = drop_first};
    static const cv_predicate odd = {.plugin = {.abi = CV_ABI(predicate)}, .test = is_odd};
    cv_task *transform = instance(t, &dropper.plugin, 0), *predicate = instance(t, &odd.plugin, 0);
    cv_batch *batch = numbered(t, 6);
    cv_error err;
    CV_EXPECT_OK(t, cvh_transform(transform, predicate, false, batch, &err),
                 &err); /* 1 and 3 go. */
    CV_EXPECT(t, cv_batch_count(batch) == 4 && number_at(batch, 2) == 4);
    CV_EXPECT_OK(t, cvh_transform(transform, predicate, true, batch, &err), &err);
    CV_EXPECT_OK(t, cvh_transform(transform, NULL, false, batch, &err), &err);
    CV_EXPECT(t,
              cv_batch_count(batch) == 2 && number_at(batch, 0) == 4 && batch->record_count == 6);
}

/* Leaves each slot's topic as its bytes, and rejects the number 2. */
static cv_status stamp(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                       size_t count, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        slots[i].datum->bytes = slots[i].topic;
        if (cv_record_value(slots[i].record)->value.as.integer == 2)
            cv_record_reject(slots[i].record, "two");
    }
    return CV_OK;
}

CV_TEST(a_converter_gets_its_part_of_the_right_records, t) {
    static const cv_converter stamper = {
        .plugin = {.abi = CV_ABI(converter)}, .encode = stamp, .decode = stamp};
    cv_batch *batch = numbered(t, 4);
    cv_record **records = batch->records;
    cv_record_set_raw(records[1], (cv_position){cv_cstr("origin"), 0, 0}, cv_cstr("k"),
                      cv_cstr("v"));
    cv_record_drop(records[3]);
    cv_error err;
    CV_EXPECT_OK(t, cvh_decode(instance(t, &stamper.plugin, CV_KEY), batch, &err), &err);
    CV_EXPECT_STR(t, records[0]->key.bytes, NULL);
    CV_EXPECT_STR(t, records[1]->key.bytes, "origin");
    CV_EXPECT_STR(t, records[1]->value.bytes, "v");

    CV_EXPECT_OK(t, cvh_encode(instance(t, &stamper.plugin, CV_VALUE), batch, &err), &err);
    CV_EXPECT_STR(t, records[1]->value.bytes, "now");
    CV_EXPECT_STR(t, records[3]->value.bytes, NULL);
    CV_EXPECT_INT(t, cv_batch_count(batch), 2);

    for (int i = 0; i < 50; i++)
        cv_record_add_header(records[1], cv_cstr("h"), NULL, cv_null());
    CV_EXPECT_OK(t, cvh_encode(instance(t, &stamper.plugin, CV_HEADER), batch, &err), &err);
    CV_EXPECT_STR(t, records[1]->headers[49].datum.bytes, "now");
}

CV_TEST(a_converter_that_cannot_encode_writes_no_tombstones, t) {
    static const cv_converter reader = {.plugin = {.abi = CV_ABI(converter), .name = "Reader"}};
    cv_error err;
    CV_EXPECT_INT(t, cvh_encode(instance(t, &reader.plugin, CV_VALUE), numbered(t, 1), &err),
                  CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, "Reader cannot be used to write");
}
