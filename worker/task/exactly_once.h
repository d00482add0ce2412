/* exactly_once.h - a source task's transactions, each of which holds records and their offsets. */
#ifndef WORKER_TASK_EXACTLY_ONCE_H
#define WORKER_TASK_EXACTLY_ONCE_H

#include "worker/task/producer.h"

struct exactly_once {
    struct unit *unit;
    struct producer *producer;
    struct destination *offsets_topic;
    struct parcel parcel; /* Of offsets. Free it after the producer is closed. */
    bool open;
};

/* Has every earlier producer of the connector fenced, and opens the task's own. Only after this may
 * offsets be read: until then a predecessor could still commit. */
cv_status exactly_once_open(struct exactly_once *self, struct unit *unit, cv_error *err);
/* Call it before delivering records. */
cv_status exactly_once_begin(struct exactly_once *self, cv_error *err);
/* Commits the records delivered so far together with {partition: offset}. Without `keep` it
 * discards the records, but still commits the offsets. */
cv_status exactly_once_commit(struct exactly_once *self, bool keep, json_t *offsets,
                              const struct delivery_hooks *hooks, cv_error *err);
/* Discards an open transaction, so that readers need not wait for it to time out. */
void exactly_once_abandon(struct exactly_once *self);

#endif
