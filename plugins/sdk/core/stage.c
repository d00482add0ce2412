/* stage.c - running a converter or a transform over a batch. */
#include "plugins/sdk/host.h"

static size_t count_headers(const cv_batch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->record_count; i++)
        count += batch->records[i]->header_count;
    return count;
}

/* Makes the view the live records, and returns how many slots it put in the batch's scratch. */
static inline size_t gather_slots(cv_batch *batch, uint32_t part, bool decoding) {
    size_t most = part == CV_HEADER ? count_headers(batch) : batch->record_count;
    cv_slot *slots = (cv_slot *)cv_buffer_reserve(&batch->scratch, most * sizeof *slots);
    cv_record **records = batch->records, **view = batch->view;
    size_t count = 0, live = 0;
    for (size_t i = 0, end = batch->record_count; i < end; i++) {
        cv_record *record = records[i];
        if (record->fate != CVH_LIVE)
            continue;
        view[live++] = record;
        if (decoding && !record->raw)
            continue;
        cv_str topic = decoding ? record->origin.topic : record->topic;
        if (part == CV_HEADER) {
            for (size_t h = 0; h < record->header_count; h++)
                slots[count++] = (cv_slot){record, &record->headers[h].datum, topic};
        } else {
            slots[count++] =
                (cv_slot){record, part == CV_KEY ? &record->key : &record->value, topic};
        }
    }
    batch->view_count = live;
    return count;
}

static inline cv_status convert(cv_task *task, cv_batch *batch, bool decoding, cv_error *err) {
    const cv_converter *converter = (const cv_converter *)task->plugin;
    __typeof__(converter->encode) run = decoding ? converter->decode : converter->encode;
    size_t count = gather_slots(batch, task->place.part, decoding);
    if (count == 0)
        return CV_OK;
    if (!run) /* Doing nothing would turn every record into a tombstone. */
        return cv_fail(err, CV_ERR_CONFIG, "converter %s cannot be used to %s Kafka",
                       task->plugin->name, decoding ? "read from" : "write to");
    size_t departures = batch->departures;
    cv_status status =
        run(task->state, task, batch->arena, (const cv_slot *)batch->scratch.data, count, err);
    if (batch->departures != departures)
        cvh_batch_select_live(batch);
    return status;
}

cv_status cvh_encode(cv_task *converter, cv_batch *batch, cv_error *err) {
    return convert(converter, batch, false, err);
}

cv_status cvh_decode(cv_task *converter, cv_batch *batch, cv_error *err) {
    return convert(converter, batch, true, err);
}

/* Narrows the view to the records that a predicate selects. */
static cv_status narrow(cv_task *task, bool negate, cv_batch *batch, cv_error *err) {
    const cv_predicate *predicate = (const cv_predicate *)task->plugin;
    size_t count = batch->view_count, selected = 0;
    bool *results = memset(cv_buffer_reserve(&batch->scratch, count), 0, count);
    cv_status status =
        predicate->test ? predicate->test(task->state, task, batch, results, err) : CV_OK;
    for (size_t i = 0; i < count; i++) {
        cv_record *record = batch->view[i];
        batch->view[selected] = record;
        selected += results[i] != negate && record->fate == CVH_LIVE;
    }
    batch->view_count = selected;
    return status;
}

cv_status cvh_transform(cv_task *transform, cv_task *predicate, bool negate, cv_batch *batch,
                        cv_error *err) {
    const cv_transform *plugin = (const cv_transform *)transform->plugin;
    size_t departures = batch->departures;
    cv_status status = CV_OK;
    cvh_batch_select_live(batch);
    if (predicate && batch->view_count > 0)
        status = narrow(predicate, negate, batch, err);
    if (status == CV_OK && batch->view_count > 0 && plugin->apply)
        status = plugin->apply(transform->state, transform, batch, err);
    if (predicate || batch->departures != departures)
        cvh_batch_select_live(batch);
    return status;
}
