/* consumer.h - a sink task's consumer, and where it stands in each of its partitions.
 *
 * A rebalance is only noted while polling. The task answers it once it has dealt with the records
 * of the same poll, so those always belong to partitions that it still owns. */
#ifndef WORKER_TASK_CONSUMER_H
#define WORKER_TASK_CONSUMER_H

#include "worker/kafka/client.h"
#include "worker/task/subscription.h"

/* Offsets are those of the next record to read, or CV_NONE. */
struct partition {
    cv_str topic; /* With a NUL after it. */
    int32_t number;
    int64_t next;      /* What came before has been put. */
    int64_t committed; /* By this task; or else where it began to read. */
    int64_t seek;      /* A seek that has yet to be made. */
    int64_t high;      /* The end of the partition, as last seen. */
    int64_t stored;    /* For the lag, until it is read: the group's offset, or else its start. */
    int64_t run_end;   /* Where the trigger's current run ends. */
    int64_t read_to;   /* Under a trigger, the end that was last met: it may lie beyond `next`. */
    bool pause_wanted; /* By the plugin. */
    bool resting;      /* Until the next run. */
    bool paused;
    int64_t topic_id; /* Half of it, or 0. These three are for renewals.h. */
    bool went_back;   /* Without a seek, since the id was last seen. */
    bool renewed;     /* Its offsets are of a deleted topic, so 0 is committed in their place. */
    size_t end_slot;  /* For the task: where its entry is among a batch's ends. */
    int topics_round;
};

struct consumer {
    struct unit *unit;
    struct client *client;
    rd_kafka_queue_t *queue;
    struct subscription subscription;
    int ready;           /* Becomes readable when there is something to poll. */
    size_t poll_records; /* max.poll.records */

    struct partition **partitions;
    size_t partition_count;
    cv_cache *by_name;
    cv_buffer key;
    bool all_paused, needs_steering, closing;
    int64_t lag_asked_at;
    rd_kafka_topic_partition_list_t *latest; /* For start.from=latest; empty once it is used. */

    /* A rebalance that awaits an answer. */
    rd_kafka_topic_partition_list_t *change;
    bool gains, lost;
};

/* Close it even if this fails. */
cv_status consumer_open(struct consumer *consumer, struct unit *unit, cv_error *err);
/* Settles `poll_records`, before the first poll. `wanted` is the plugin's wish, or 0. */
void consumer_size_polls(struct consumer *consumer, size_t wanted);
void consumer_close(struct consumer *consumer);

/* NULL when it is not ours. */
struct partition *consumer_find(struct consumer *consumer, cv_str topic, int32_t number);
/* Takes up to `most` records without waiting, each with its partition. After a failure the records
 * that came before it are still given. */
cv_status consumer_poll(struct consumer *consumer, rd_kafka_message_t **messages,
                        struct partition **owners, size_t most, size_t *count, cv_error *err);
/* Gives a record a message's raw bytes, headers and coordinates, but for its origin's topic. */
void consumer_read_message(const rd_kafka_message_t *message, cv_record *record);

/* The partitions that the rebalance gives or takes. Those it gives are ours from now on. Free it.
 */
struct partition **consumer_changing(struct consumer *consumer, size_t *count);
/* Answers the rebalance. Partitions that it takes are freed. */
cv_status consumer_accept_change(struct consumer *consumer, cv_error *err);

/* Makes the seeks and pauses that the partitions ask for, once `needs_steering` is set. */
void consumer_steer(struct consumer *consumer, bool pause_all);
/* Waits for the broker's answer for at most offset.flush.timeout.ms. A failure is logged. */
bool consumer_commit(struct consumer *consumer, const cv_position *positions, size_t count);
/* Records in our partitions that have not been put. */
int64_t consumer_lag(struct consumer *consumer);

#endif
