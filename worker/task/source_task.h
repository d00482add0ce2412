/* source_task.h - poll, transforms, converters, producer. */
#ifndef WORKER_TASK_SOURCE_TASK_H
#define WORKER_TASK_SOURCE_TASK_H

#include "worker/unit/unit.h"

/* Runs until the unit is to stop, or fails. Either way it commits what was delivered. */
cv_status source_task_run(struct unit *unit, cv_error *err);

#endif
