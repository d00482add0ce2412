/* chain.h - the converters and transforms that a task's records pass through. */
#ifndef WORKER_TASK_CHAIN_H
#define WORKER_TASK_CHAIN_H

#include "worker/unit/unit.h"

enum action {
    ACTION_POLL,
    ACTION_DECODE,
    ACTION_TRANSFORM,
    ACTION_ENCODE,
    ACTION_PUT,
    ACTION_PRODUCE
};

/* A place where a record can be rejected. */
struct stage {
    enum action action;
    struct choice choice;
    uint32_t part; /* Of a converter. */
    cv_task *instance, *predicate;
    bool negate;
};

struct chain {
    struct unit *unit;
    cv_arena *arena;
    struct stage decoders[3], encoders[3], *transforms;
    size_t transform_count;
    struct stage partitioner; /* Started here, but run by placement.c. */

    /* About the current batch. */

    /* By record, the stage that rejected it. NULL while none was rejected. */
    const struct stage **blame;
    /* The records before this one go on. With errors.tolerance=none it is the first rejected
     * record, so that what came before is still delivered and the task resumes exactly there. */
    size_t end;
    struct tapping *tapping; /* NULL unless someone is looking. */
};

/* Starts the connector's converters and transforms. Close the chain even if this fails. */
cv_status chain_open(struct chain *chain, struct unit *unit, cv_error *err);
void chain_close(struct chain *chain);
/* Implements cv_task_decode. */
cv_status chain_add_decoders(struct chain *chain, const cv_config *config, const char *prefix,
                             cv_error *err);

/* Runs every stage over a new batch. An error concerns the whole batch, and none of it may go on.
 */
cv_status chain_run(struct chain *chain, cv_batch *batch, cv_error *err);
/* Lays the records that were rejected since the last stage at the door of `stage`. */
void chain_blame(struct chain *chain, cv_batch *batch, const struct stage *stage);

#endif
