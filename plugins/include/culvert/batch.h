/* batch.h - the records that move through a task together.
 *
 * A batch owns an arena, so nothing is freed record by record. Setters borrow: whatever you attach
 * to a record, schemas included, must live in that arena or until your next callback. Copy whatever
 * you want to keep from a batch. One thread uses a batch at a time. */
#ifndef CULVERT_BATCH_H
#define CULVERT_BATCH_H

#include <culvert/schema.h>

typedef struct cv_batch cv_batch;
typedef struct cv_record cv_record;

/* A key, a value or a header's value. Frozen. */
typedef struct cv_datum {
    const cv_schema *schema; /* NULL for schemaless data. */
    cv_value value;
    cv_str bytes; /* As in Kafka. For converters: decode reads it, and encode sets it. */
} cv_datum;

typedef struct cv_header { /* Frozen. */
    cv_str name;
    cv_datum datum;
} cv_header;

/* A place in a Kafka partition. Frozen. */
typedef struct cv_position {
    cv_str topic;
    int32_t partition;
    int64_t offset;
} cv_position;

/* An unset partition, offset or timestamp. */
#define CV_NONE (-1)

enum { CV_NO_TIMESTAMP_TYPE, CV_CREATE_TIME, CV_LOG_APPEND_TIME };

CV_API cv_arena *cv_batch_arena(cv_batch *batch);
/* The records that this callback is to see. Dropping or rejecting one moves no index. */
CV_API size_t cv_batch_count(const cv_batch *batch);
CV_API cv_record *cv_batch_at(cv_batch *batch, size_t index);
/* Whether a source should stop adding: the batch has enough records, or enough bytes. */
CV_API bool cv_batch_is_full(const cv_batch *batch);
/* Appends a record with a null key and value. Records do not move. */
CV_API cv_record *cv_batch_add(cv_batch *batch, cv_str topic);
/* Advances a source partition without a record, once the batch's records are delivered. */
CV_API void cv_batch_set_offset(cv_batch *batch, cv_value partition, cv_value offset);
/* For a sink: the next offset of each partition in the batch, filtered records included. */
CV_API const cv_position *cv_batch_ends(const cv_batch *batch, size_t *count);

CV_API cv_str cv_record_topic(const cv_record *record);
CV_API int32_t cv_record_partition(const cv_record *record);
CV_API int64_t cv_record_timestamp(const cv_record *record);
CV_API int32_t cv_record_timestamp_type(const cv_record *record);
CV_API const cv_datum *cv_record_key(const cv_record *record);
CV_API const cv_datum *cv_record_value(const cv_record *record);
/* In order; a name may repeat. Valid until the record's headers change. */
CV_API const cv_header *cv_record_headers(const cv_record *record, size_t *count);
/* Where in Kafka the record was read, whatever transforms did to it. The topic is null and the
 * offset CV_NONE for a record that does not come from Kafka. */
CV_API cv_position cv_record_origin(const cv_record *record);

CV_API void cv_record_set_topic(cv_record *record, cv_str topic);
CV_API void cv_record_set_partition(cv_record *record, int32_t partition);
CV_API void cv_record_set_timestamp(cv_record *record, int64_t milliseconds);
/* For a source that reads Kafka. Transforms see it; it is not sent on. */
CV_API void cv_record_set_timestamp_type(cv_record *record, int32_t type);
CV_API void cv_record_set_key(cv_record *record, const cv_schema *schema, cv_value value);
CV_API void cv_record_set_value(cv_record *record, const cv_schema *schema, cv_value value);
/* Returns the new header, whose bytes a key or value converter must set itself. */
CV_API cv_header *cv_record_add_header(cv_record *record, cv_str name, const cv_schema *schema,
                                       cv_value value);
CV_API void cv_record_remove_header(cv_record *record, size_t index);

/* For a source that reads Kafka: the record as it is there, to be decoded: see cv_task_decode. */
CV_API void cv_record_set_raw(cv_record *record, cv_position origin, cv_str key, cv_str value);

/* For a source: where to resume after this record. Both are flat maps with string keys, stored
 * with their members in the order given, and only after Kafka has acknowledged this record and all
 * before it. Reuse one partition value for many records: that is the fast path. */
CV_API void cv_record_set_offset(cv_record *record, cv_value partition, cv_value offset);
/* A member of an offset whose name starts with this is stored apart, where neither Java nor REST
 * shows it. So a source can keep more than its Java counterpart does. It is gone once either sets
 * the offset. */
#define CV_PRIVATE_MEMBER "culvert."
/* Shorthand for a source with one stream per task: the partition {"task": N} and the offset
 * {"position": position}. See cv_task_load_position. */
CV_API void cv_record_set_position(cv_record *record, int64_t position);
/* For a source: a number that comes back in its `acked` callback. */
CV_API void cv_record_set_token(cv_record *record, uint64_t token);

/* For a source under exactly-once with transaction.boundary=connector; otherwise they do nothing.
 * They end the transaction after this record, or after this batch, which may be empty. An abort
 * discards the records, but still moves the offsets past them. */
CV_API void cv_record_end_transaction(cv_record *record, bool commit);
CV_API void cv_batch_end_transaction(cv_batch *batch, bool commit);

/* Filters the record out. This is not an error. */
CV_API void cv_record_drop(cv_record *record);
/* Marks the record as bad data, for errors.tolerance to decide. Only inside the callback that was
 * given the record. The first reason stands. Never reject a record because of an outage. */
CV_API void cv_record_reject(cv_record *record, const char *format, ...) CV_PRINTF(2, 3);
/* The same, with the message and the hint of `err`. */
CV_API void cv_record_fail(cv_record *record, const cv_error *err);
/* The same, for a plugin that decides in place of errors.tolerance, as by a setting. The
 * record goes to the dead letter queue, if there is one. Unless `skip`, the task then fails, and
 * neither this record nor a later one is committed. */
CV_API void cv_record_refuse(cv_record *record, const cv_error *err, bool skip);
/* For a sink: the record has been delivered, so it is not offered again after CV_ERR_RETRY, and may
 * be committed before the rest of its batch. */
CV_API void cv_record_done(cv_record *record);
/* For a sink that needs long for a batch: once `put` has returned CV_OK and the worker has done its
 * own work, the records that are neither done nor rejected are offered again. */
CV_API void cv_batch_hold(cv_batch *batch);

#endif
