/* batch.c - batches and their records. */
#include "plugins/sdk/core/arena.h"
#include "plugins/sdk/host.h"

#include <assert.h>
#include <stdlib.h>

cv_batch *cvh_batch_new(size_t max_records, size_t max_bytes) {
    cv_batch *batch = cv_alloc(1, sizeof *batch);
    *batch =
        (cv_batch){.arena = cv_arena_new(), .max_records = max_records, .max_bytes = max_bytes};
    return batch;
}

void cvh_batch_free(cv_batch *batch) {
    if (!batch)
        return;
    cv_arena_free(batch->arena);
    cv_buffer_free(&batch->scratch);
    free(batch->records);
    free(batch->view);
    free(batch->advances);
    free(batch);
}

void cvh_batch_reset(cv_batch *batch) {
    cv_arena_reset(batch->arena);
    batch->record_count = batch->view_count = batch->advance_count = batch->end_count = 0;
    batch->rejected = batch->bytes = 0;
    batch->ends = NULL;
    batch->ending = CVH_GO_ON;
}

void cvh_batch_select_live(cv_batch *batch) {
    cv_record **records = batch->records, **view = batch->view;
    size_t count = 0;
    for (size_t i = 0, end = batch->record_count; i < end; i++) {
        view[count] = records[i];
        count += records[i]->fate == CVH_LIVE;
    }
    batch->view_count = count;
}

cv_arena *cv_batch_arena(cv_batch *batch) { return batch->arena; }

size_t cv_batch_count(const cv_batch *batch) { return batch->view_count; }

cv_record *cv_batch_at(cv_batch *batch, size_t index) {
    assert(index < batch->view_count);
    return batch->view[index];
}

bool cv_batch_is_full(const cv_batch *batch) {
    return batch->record_count >= batch->max_records ||
           (batch->record_count > 0 && batch->bytes + batch->arena->used >= batch->max_bytes);
}

__attribute__((noinline)) static void grow(cv_batch *batch) {
    batch->capacity = batch->capacity ? batch->capacity * 2 : 64;
    batch->records = cv_realloc(batch->records, batch->capacity, sizeof(cv_record *));
    batch->view = cv_realloc(batch->view, batch->capacity, sizeof(cv_record *));
}

cv_record *cv_batch_add(cv_batch *batch, cv_str topic) {
    /* Copied, since an initializer compiles to `rep stos`, which is slow to start. */
    static const cv_record blank = {
        .partition = CV_NONE,
        .timestamp = CV_NONE,
        .origin = {.partition = CV_NONE, .offset = CV_NONE},
    };
    const cv_record *pattern = &blank;
    __asm__("" : "+r"(pattern)); /* Keeps the compiler from turning the copy back into one. */
    if (batch->record_count == batch->capacity)
        grow(batch);
    cv_record *record = arena_alloc(batch->arena, sizeof *record);
    *record = *pattern;
    record->batch = batch;
    record->topic = topic;
    batch->records[batch->record_count++] = record;
    batch->view[batch->view_count++] = record;
    return record;
}

void cv_batch_set_offset(cv_batch *batch, cv_value partition, cv_value offset) {
    if (batch->advance_count == batch->advance_capacity) {
        batch->advance_capacity = batch->advance_capacity * 2 + 4;
        batch->advances = cv_realloc(batch->advances, batch->advance_capacity, sizeof(cv_offset));
    }
    batch->advances[batch->advance_count++] = (cv_offset){partition, offset};
}

const cv_position *cv_batch_ends(const cv_batch *batch, size_t *count) {
    *count = batch->end_count;
    return batch->ends;
}

cv_str cv_record_topic(const cv_record *record) { return record->topic; }
int32_t cv_record_partition(const cv_record *record) { return record->partition; }
int64_t cv_record_timestamp(const cv_record *record) { return record->timestamp; }
int32_t cv_record_timestamp_type(const cv_record *record) { return record->timestamp_type; }
const cv_datum *cv_record_key(const cv_record *record) { return &record->key; }
const cv_datum *cv_record_value(const cv_record *record) { return &record->value; }
cv_position cv_record_origin(const cv_record *record) { return record->origin; }

const cv_header *cv_record_headers(const cv_record *record, size_t *count) {
    *count = record->header_count;
    return record->headers;
}

void cv_record_set_topic(cv_record *record, cv_str topic) { record->topic = topic; }

void cv_record_set_partition(cv_record *record, int32_t partition) {
    record->partition = partition;
}

void cv_record_set_timestamp_type(cv_record *record, int32_t type) {
    record->timestamp_type = (uint8_t)type;
}

void cv_record_set_timestamp(cv_record *record, int64_t milliseconds) {
    record->timestamp = milliseconds;
}

static inline void set_datum(cv_record *record, cv_datum *datum, const cv_schema *schema,
                             cv_value value) {
    datum->schema = schema;
    datum->value = value;
    if (value.type == CV_STRING || value.type == CV_BYTES)
        record->batch->bytes += value.size;
}

void cv_record_set_key(cv_record *record, const cv_schema *schema, cv_value value) {
    set_datum(record, &record->key, schema, value);
}

void cv_record_set_value(cv_record *record, const cv_schema *schema, cv_value value) {
    set_datum(record, &record->value, schema, value);
}

cv_header *cv_record_add_header(cv_record *record, cv_str name, const cv_schema *schema,
                                cv_value value) {
    if (record->header_count >= record->header_capacity) {
        record->header_capacity = record->header_count ? record->header_count * 2 : 2;
        cv_header *headers =
            arena_alloc(record->batch->arena, record->header_capacity * sizeof *headers);
        if (record->header_count > 0)
            memcpy(headers, record->headers, record->header_count * sizeof *headers);
        record->headers = headers;
    }
    cv_header *header = &record->headers[record->header_count++];
    *header = (cv_header){name, {.schema = schema, .value = value}};
    return header;
}

void cv_record_remove_header(cv_record *record, size_t index) {
    assert(index < record->header_count);
    cv_header *header = &record->headers[index];
    memmove(header, header + 1, (--record->header_count - index) * sizeof *header);
}

void cv_record_set_raw(cv_record *record, cv_position origin, cv_str key, cv_str value) {
    record->raw = true;
    record->origin = origin;
    record->key.bytes = key;
    record->value.bytes = value;
    record->batch->bytes += key.size + value.size;
}

void cv_record_set_offset(cv_record *record, cv_value partition, cv_value offset) {
    record->has_offset = true;
    record->has_position = false;
    record->source = (cv_offset){partition, offset};
}

void cv_record_set_position(cv_record *record, int64_t position) {
    record->has_offset = false;
    record->has_position = true;
    record->source.offset = cv_int64(position);
}

void cv_record_set_token(cv_record *record, uint64_t token) { record->token = token; }

void cv_record_end_transaction(cv_record *record, bool commit) {
    record->ending = commit ? CVH_COMMIT : CVH_ABORT;
}

void cv_batch_end_transaction(cv_batch *batch, bool commit) {
    batch->ending = commit ? CVH_COMMIT : CVH_ABORT;
}

void cv_record_drop(cv_record *record) {
    if (record->fate != CVH_LIVE)
        return;
    record->fate = CVH_DROPPED;
    record->batch->departures++;
}

void cv_record_reject(cv_record *record, const char *format, ...) {
    if (record->fate == CVH_REJECTED)
        return;
    va_list args;
    va_start(args, format);
    record->reason = arena_vformat(record->batch->arena, format, args).data;
    va_end(args);
    record->fate = CVH_REJECTED;
    record->batch->rejected++;
    record->batch->departures++;
}

void cv_record_fail(cv_record *record, const cv_error *err) {
    if (record->fate != CVH_REJECTED && err->hint[0])
        record->remedy = cv_str_copy(record->batch->arena, cv_cstr(err->hint)).data;
    cv_record_reject(record, "%s", err->message);
}

void cv_record_refuse(cv_record *record, const cv_error *err, bool skip) {
    if (record->fate != CVH_REJECTED)
        record->verdict = skip ? CVH_SKIP : CVH_STOP;
    cv_record_fail(record, err);
}

void cv_record_done(cv_record *record) { record->done = true; }

void cv_batch_hold(cv_batch *batch) { batch->held = true; }
