/* producer.h - delivers parcels to Kafka, in order.
 *
 * A parcel goes in rounds: about one request's worth is handed to librdkafka, flushed, and awaited.
 * Nothing then queues behind a request in flight, which would make an idempotent producer's thread
 * spin. And when the broker refuses a whole batch, for its size or for one bad record, nothing has
 * overtaken it, so it can be split and sent again as Java's producer does. */
#ifndef WORKER_TASK_PRODUCER_H
#define WORKER_TASK_PRODUCER_H

#include "worker/task/parcel.h"
#include "worker/unit/unit.h"

struct producer;

/* What the user's settings allow. */
struct producer_limits {
    size_t record_bytes; /* max.request.size */
    size_t batch_bytes;
    int64_t linger_ms; /* For the caller to apply. */
    int64_t transaction_ms;
};

struct delivery_hooks {
    /* Called a few times a second while the brokers are slow. Return false to give up. */
    bool (*keep_waiting)(void *context);
    /* Kafka will never take this one record. Return CV_OK to skip it, or else the DATA error. */
    cv_status (*refused)(void *context, cv_error *err);
    void *context;
};

/* `purpose` goes into the client.id. `transactional_id` may be NULL. */
struct producer *producer_open(struct unit *unit, const char *purpose, const char *transactional_id,
                               cv_error *err);
struct client *producer_client(const struct producer *producer);
/* Free parcels only after this: a request that was given up on may point into one. */
void producer_close(struct producer *producer);
const struct producer_limits *producer_limits(const struct producer *producer);

enum topic_use {
    TOPIC_OF_RECORDS, /* It is reported as in use, and can be found again. */
    TOPIC_OF_DEAD_LETTERS,
    TOPIC_OF_OFFSETS, /* Its keys are hashed, whatever the producer's partitioner. */
};

/* One thread may call these two while another delivers. The first gives NULL for a new topic. */
struct destination *producer_find_topic(struct producer *producer, cv_str topic);
struct destination *producer_add_topic(struct producer *producer, const char *topic,
                                       enum topic_use use, cv_error *err);
/* For that thread too. The count is at most half a minute old, unless the brokers are down. */
cv_status producer_count_partitions(struct producer *producer, struct destination *destination,
                                    int32_t *count, cv_error *err);

/* Blocks until every letter is settled. After a failure the producer can only be closed. */
cv_status producer_deliver(struct producer *producer, struct parcel *parcel,
                           const struct delivery_hooks *hooks, cv_error *err);

#endif
