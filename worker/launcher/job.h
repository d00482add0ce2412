/* job.h - has a short-lived runner do one thing that needs plugin code or a Kafka client.
 * worker/launcher/job_names.h lists the jobs. Any thread may call these. */
#ifndef WORKER_LAUNCHER_JOB_H
#define WORKER_LAUNCHER_JOB_H

#include "worker/config/worker_config.h"
#include "worker/launcher/launcher.h"

/* A runner that has been told about the worker. `site` is NULL while that is still being learnt. */
struct channel *runner_spawn(struct launcher *launcher, const struct site *site, cv_error *err);

/* Blocks for at most `timeout_ms`, and returns the job's result. Takes the reference to `request`.
 * NULL with the job's error, or with a RETRY error for a crash or a time-out. */
json_t *job_run(struct launcher *launcher, const struct site *site, const char *job,
                json_t *request, int64_t timeout_ms, cv_error *err);

/* Gets each message that a job sends before its answer. A failure ends the job. */
struct job_audience {
    cv_status (*hear)(void *context, json_t *message, cv_error *err);
    void *context;
};
/* As job_run, where the time limit starts anew with each message. */
json_t *job_follow(struct launcher *launcher, const struct site *site, const char *job,
                   json_t *request, int64_t timeout_ms, struct job_audience audience,
                   cv_error *err);

#endif
