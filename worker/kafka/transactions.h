/* transactions.h - a transactional producer's steps, with our errors.
 *
 * Each waits until `deadline`, a clock_ms(), or until `cancel` is set, which may be NULL. After a
 * failure the producer can only abort, and be closed. */
#ifndef WORKER_KAFKA_TRANSACTIONS_H
#define WORKER_KAFKA_TRANSACTIONS_H

#include "worker/kafka/client.h"
#include <stdatomic.h>

/* Fences every earlier producer with the same id, and ends its open transaction. */
cv_status transaction_init(struct client *producer, int64_t deadline, const atomic_bool *cancel,
                           cv_error *err);
cv_status transaction_begin(struct client *producer, cv_error *err);
cv_status transaction_end(struct client *producer, bool commit, int64_t deadline,
                          const atomic_bool *cancel, cv_error *err);

#endif
