/* tail.h - follows one of the mirror's own topics from its beginning. */
#ifndef CONNECTORS_MIRROR_TAIL_H
#define CONNECTORS_MIRROR_TAIL_H

#include "connectors/mirror/cluster.h"

struct tail {
    cv_task *task;
    cv_client *client; /* NULL while it is closed. */
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *fetched;
    bool reached_end; /* At least once. Until then the task is woken when records come. */
    bool missing;     /* The topic does not exist yet. */
    bool warned;
};

/* Takes a record, and says whether it made sense. */
typedef bool tail_reader(void *context, cv_str key, cv_str value);

cv_status tail_open(struct tail *tail, cv_task *task, int side, cv_str topic, cv_error *err);
/* Hands over what has arrived, without waiting. The error is CONFIG if reading is not allowed. */
cv_status tail_read(struct tail *tail, tail_reader *take, void *context, cv_error *err);
void tail_close(struct tail *tail); /* Accepts one that is zeroed or closed. */

#endif
