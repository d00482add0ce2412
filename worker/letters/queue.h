/* queue.h - reads one connector's letters from its dead letter queue. It joins no group. */
#ifndef WORKER_LETTERS_QUEUE_H
#define WORKER_LETTERS_QUEUE_H

#include "worker/kafka/admin.h"
#include "worker/letters/spans.h"
#include "worker/unit/unit.h"

struct lane { /* A partition of the queue. */
    struct span held;
    /* What needs no replay: it has had one, or is another connector's, or is gone. */
    struct spans done;
};

struct range {
    int32_t partition;
    struct span rest;
};

struct letter_queue {
    struct unit *unit;
    cv_arena *arena;
    const char *topic;
    struct topic_identity identity; /* No partitions, when the topic does not exist. */
    struct lane *lanes;
    int64_t others;   /* Letters of other connectors that were passed over. */
    int64_t deadline; /* For any call to Kafka. Reading ends well before it. */

    struct client *client;
    rd_kafka_topic_t *handle;
    struct range *ranges, *range, *last_range; /* All, the present one, and the end. */
    bool reversed, with_done, fetching, has_answered;
    int64_t read_until;
    rd_kafka_message_t *message;
    cv_batch *batch;
};

struct dead_letter {
    int32_t partition;
    int64_t offset;
    cv_record *record;  /* Raw, and without the context headers. NULL when there is no more. */
    cv_position origin; /* Its topic is null without those headers. */
    const cv_header *context;
    size_t context_count;
};

/* Takes the "ranges" of the request's options, or else all that the queue holds now. Close it even
 * if this fails. From here on the unit's producers write to where its consumers read. */
cv_status queue_open(struct letter_queue *queue, struct link *link, json_t *request, bool with_done,
                     cv_error *err);
void queue_close(struct letter_queue *queue);

/* The next letter, which is valid until the next call. There is none once the time is up. */
cv_status queue_peek(struct letter_queue *queue, struct dead_letter *letter, cv_error *err);
/* Call it between two peeks. */
void queue_pass(struct letter_queue *queue, const struct dead_letter *letter);
/* The ranges that are left, or JSON null. */
json_t *queue_rest(const struct letter_queue *queue);
/* The lanes' `done`, to be stored. */
json_t *queue_marks(const struct letter_queue *queue);

/* The value of the header __connect.errors.NAME, or null. */
cv_str letter_context(const struct dead_letter *letter, const char *name);
int64_t letter_context_number(const struct dead_letter *letter, const char *name); /* Or CV_NONE. */

#endif
