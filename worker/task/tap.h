/* tap.h - follows some of a task's records through its stages, for whoever is looking.
 *
 * A tap is a member of an order's "taps": {id: openapi.json's TapRequest}. While there is none, a
 * batch costs one look at `unit->tapped`. A tap only reads, and never holds a record back. */
#ifndef WORKER_TASK_TAP_H
#define WORKER_TASK_TAP_H

#include "worker/task/chain.h"

/* For the runner's main thread: makes the order's taps the unit's. */
void tap_update(struct unit *unit, const json_t *order);

/* Picks records of a batch that has just been read. NULL when no tap wants any. */
struct tapping *tap_begin(const struct chain *chain, const cv_batch *batch);
/* Call it after each stage. */
void tap_note(struct tapping *tapping, const struct stage *stage);
/* Sends what was seen, unless the batch as a whole failed, and frees `tapping`. */
void tap_end(struct tapping *tapping, bool passed);

#endif
