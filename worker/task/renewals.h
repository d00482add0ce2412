/* renewals.h - notices that a sink's topic was deleted and made again.
 *
 * A consumer that misses the moment in between goes on from its old offset, or waits for ever for
 * the old topic's leader epoch. So the topics' ids are looked up now and then. */
#ifndef WORKER_TASK_RENEWALS_H
#define WORKER_TASK_RENEWALS_H

#include "worker/task/consumer.h"

/* Start it zeroed. */
struct renewals {
    rd_kafka_queue_t *answers;
    bool asking;
    int64_t ask_at; /* Set it to 0 when partitions are gained. */
};

/* Never waits. Marks the partitions that are `renewed`, and then fails with RETRY: only a new
 * consumer can read them. */
cv_status renewals_tend(struct renewals *self, struct consumer *consumer, cv_error *err);
/* Before the consumer is closed. */
void renewals_close(struct renewals *self);

#endif
