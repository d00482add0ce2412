/* gather.h - puts a request to all the workers that have a part of the answer. */
#ifndef WORKER_REST_GATHER_H
#define WORKER_REST_GATHER_H

#include "worker/rest/endpoints.h"

/* Adds to `workers`, as keys, the "worker_id" of `described` and of each of its "tasks". */
void gather_add_workers(json_t *workers, const json_t *described);

/* Repeats the call's request to each of `workers` but this one, all at once, and sets each member
 * to that worker's reply. It stays null for one that gave no 200, as a Java worker will not.
 * `meanwhile`, which may be NULL, does this worker's part. No other worker is left in `workers` for
 * a request that was itself passed on. */
void gather(const struct call *call, json_t *workers, int timeout_ms, void (*meanwhile)(void *),
            void *argument);

#endif
