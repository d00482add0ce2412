/* once.h - culvert standalone --once: runs connectors until each has moved what was there.
 *
 * The sources go one after another, in the order added, and then the sinks together. So what one
 * writes reaches those after it in the same run. One thread makes these calls. */
#ifndef WORKER_HERDER_ONCE_H
#define WORKER_HERDER_ONCE_H

#include "worker/herder/herder.h"

#define ONCE_STEP_MS 20

struct once;

struct once *once_new(struct herder *herder);
void once_free(struct once *once); /* Accepts NULL. */
/* Borrows the configuration of a connector that has been checked. */
void once_add(struct once *once, const json_t *config, enum target_state initial);
/* Call it about every ONCE_STEP_MS, until it returns true. Then `complete` tells whether every task
 * caught up and committed. */
bool once_step(struct once *once, bool *complete);

#endif
