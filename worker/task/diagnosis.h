/* diagnosis.h - says what is wrong with a rejected record, and what to do about it. */
#ifndef WORKER_TASK_DIAGNOSIS_H
#define WORKER_TASK_DIAGNOSIS_H

#include "worker/task/chain.h"

/* A DATA error that gives the record's coordinates, never its contents. */
void diagnose(const struct unit *unit, const struct stage *stage, const cv_record *record,
              cv_error *err);

#endif
