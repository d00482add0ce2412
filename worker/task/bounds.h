/* bounds.h - where a sink starts to read, and where its runs end. */
#ifndef WORKER_TASK_BOUNDS_H
#define WORKER_TASK_BOUNDS_H

#include "worker/task/consumer.h"

/* Call it before the first poll. For start.from=latest it notes where the topics end. Under --once
 * it gives the task its share of their partitions, as a rebalance would: with no group to form,
 * each task knows when all of its work is done. */
cv_status bounds_open(struct consumer *consumer, cv_error *err);
/* Before partitions are accepted: commits the offsets that start.from gives to those with none. */
cv_status bounds_commit_starts(struct consumer *consumer, cv_error *err);

/* A run begins: the partitions' ends are to be found again. */
void bounds_forget_ends(struct consumer *consumer);
/* Finds the ends that are unknown, and sets `found` if there were any. */
cv_status bounds_find_ends(struct consumer *consumer, bool *found, cv_error *err);
/* Rests each partition that has been read to its end. True when all have. */
bool bounds_reached(struct consumer *consumer);
/* Whether all that was put is committed. */
bool bounds_committed(const struct consumer *consumer);

#endif
