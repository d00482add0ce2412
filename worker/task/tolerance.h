/* tolerance.h - errors.tolerance and errors.log.*: what becomes of a task after a bad record. */
#ifndef WORKER_TASK_TOLERANCE_H
#define WORKER_TASK_TOLERANCE_H

#include "worker/task/chain.h"

struct tolerance { /* Start it with the unit alone. One thread uses it. */
    struct unit *unit;
    int64_t quiet_until, logged;
};

/* Given a bad record's DATA error, counts and logs the skip, or else returns the error. */
cv_status tolerance_judge(struct tolerance *tolerance, cv_error *err);
/* The same for each record of a batch that the chain blames on a stage. */
cv_status tolerance_judge_batch(struct tolerance *tolerance, const struct chain *chain,
                                const cv_batch *batch, cv_error *err);

#endif
