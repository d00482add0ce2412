/* sink_task.h - consumer, converters, transforms, put, flush, commit. */
#ifndef WORKER_TASK_SINK_TASK_H
#define WORKER_TASK_SINK_TASK_H

#include "worker/unit/unit.h"

/* Runs until the unit is to stop, or fails. Either way it commits what the plugin has flushed. */
cv_status sink_task_run(struct unit *unit, cv_error *err);

#endif
