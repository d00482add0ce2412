/* dead_letters.h - a sink's dead letter queue. */
#ifndef WORKER_TASK_DEAD_LETTERS_H
#define WORKER_TASK_DEAD_LETTERS_H

#include "worker/task/chain.h"
#include "worker/task/producer.h"
#include <librdkafka/rdkafka.h>

#define CONTEXT_PREFIX "__connect.errors."

struct dead_letters { /* Zeroed, there is no queue. */
    struct unit *unit;
    struct producer *producer;
    struct destination *destination;
    struct parcel parcel;
};

/* Creates the topic, if the connector names one and it is missing. Close it even if this fails. */
cv_status dead_letters_open(struct dead_letters *queue, struct unit *unit, cv_error *err);
void dead_letters_close(struct dead_letters *queue);
/* Sends each rejected record as it was in `messages`, and waits until Kafka has it. */
cv_status dead_letters_send(struct dead_letters *queue, const struct chain *chain, cv_batch *batch,
                            rd_kafka_message_t *const *messages, cv_error *err);

#endif
