/* offset_jobs.h - the offsets API's work that needs a connector's code or its credentials. */
#ifndef WORKER_RUNNER_OFFSET_JOBS_H
#define WORKER_RUNNER_OFFSET_JOBS_H

#include "worker/unit/unit.h"

json_t *offset_job_read(struct link *link, json_t *request, cv_error *err);
json_t *offset_job_alter(struct link *link, json_t *request, cv_error *err);
json_t *offset_job_store(struct link *link, json_t *request, cv_error *err);

#endif
