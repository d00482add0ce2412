/* jobs.h - does the work of a short-lived runner. */
#ifndef WORKER_RUNNER_JOBS_H
#define WORKER_RUNNER_JOBS_H

#include "worker/launcher/job_names.h"

struct link;
struct json_t;

/* Does a job on this thread, and sends the answer. */
void jobs_answer(struct link *link, const char *job, struct json_t *request);

#endif
