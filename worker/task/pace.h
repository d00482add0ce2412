/* pace.h - decides when a source may be polled: synchronous sends, and the trigger's runs. */
#ifndef WORKER_TASK_PACE_H
#define WORKER_TASK_PACE_H

#include "worker/task/courier.h"
#include "worker/task/trigger.h"

struct pace {
    struct trigger trigger;
    struct courier *courier;
    cv_task *task;
    bool unacknowledged; /* A synchronous send is under way. */
    bool caught_up;      /* The run is over once its offsets are stored. */
    int64_t quiet_since, commit_again_at;
};

/* When it may not, this has waited a little: collect the courier's news, and ask again. */
cv_status pace_may_poll(struct pace *pace, bool *may, cv_error *err);
/* Call it with each poll's result, before the batch is reset. */
void pace_note_poll(struct pace *pace, const cv_batch *batch, cv_status polled);

#endif
