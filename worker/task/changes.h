/* changes.h - send.changed.only: withholds a record whose key was last delivered with that value.
 *
 * It remembers only what Kafka has, and only in memory. So whatever it has forgotten, through a
 * restart, a failed send or its bound on keys, is sent again. The courier's thread uses it. */
#ifndef WORKER_TASK_CHANGES_H
#define WORKER_TASK_CHANGES_H

#include "worker/task/producer.h"

struct changes;

/* Remembers at least the last `most_keys`. NULL with an error. */
struct changes *changes_new(size_t most_keys, cv_error *err);
void changes_free(struct changes *changes); /* Accepts NULL. */

/* As producer_deliver. A letter that is withheld ends up settled, and without a partition. */
cv_status changes_deliver(struct changes *changes, struct producer *producer, struct parcel *parcel,
                          const struct delivery_hooks *hooks, cv_error *err);
/* Call it when delivered records are discarded. Accepts NULL. */
void changes_forget(struct changes *changes);

#endif
