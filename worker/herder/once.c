/* once.c - starts connectors in turn, and judges their tasks by their states and progress. */
#include "worker/herder/once.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/herder/internal.h"
#include <inttypes.h>
#include <stdlib.h>

/* A task that fails again after moving some records may be sending the same ones each time. */
#define MOST_RELAPSES 5

/* The history of a connector's instance, or of a task. Times are since 1970. */
struct watch {
    int64_t trouble_since; /* 0 while there is none. */
    int64_t restarts, relapses, records_at_restart;
    bool given_up;
};

struct job {
    const json_t *config;
    const char *name;
    bool is_sink;
    enum { JOB_WAITING, JOB_RUNNING, JOB_OVER } phase;
    struct watch *watches; /* The instance, then the tasks. */
    size_t watch_count;
};

struct once {
    struct herder *herder;
    struct job *jobs;
    size_t count;
    bool failed;
};

struct once *once_new(struct herder *herder) {
    struct once *once = cv_alloc(1, sizeof *once);
    once->herder = herder;
    return once;
}

void once_free(struct once *once) {
    if (!once)
        return;
    for (size_t i = 0; i < once->count; i++)
        free(once->jobs[i].watches);
    free(once->jobs);
    free(once);
}

void once_add(struct once *once, const json_t *config, enum target_state initial) {
    const char *name = member_text(config, "name");
    if (initial != TARGET_RUNNING) {
        log_at(HERDER_LOGGER, CV_LOG_WARN, "Connector %s is left out, for its initial_state", name);
        return;
    }
    once->jobs = cv_realloc(once->jobs, once->count + 1, sizeof *once->jobs);
    once->jobs[once->count++] =
        (struct job){.config = config,
                     .name = name,
                     .is_sink = strcmp(connector_type(once->herder, config), "sink") == 0};
}

/* Why a unit that has not finished is not waited for any longer; NULL while it is. */
static const char *find_cause(struct watch *watch, const json_t *progress, int64_t patience) {
    const json_t *error = json_object_get(progress, "last_error");
    const char *awaited = member_text(progress, "waiting_for");
    int64_t moved_at = member_integer(progress, "last_progress");
    int64_t trouble_at = awaited ? clock_wall_ms() : member_integer(error, "time");
    if (member_integer(progress, "restarts") > watch->restarts) {
        watch->restarts = member_integer(progress, "restarts");
        watch->relapses += member_integer(progress, "records") > watch->records_at_restart;
        watch->records_at_restart = member_integer(progress, "records");
    }
    if (member_is(progress, "state", "FAILED") || watch->relapses > MOST_RELAPSES)
        return error ? member_text(error, "message") : "";
    if (trouble_at <= moved_at)
        return NULL;
    if (watch->trouble_since <= moved_at)
        watch->trouble_since = trouble_at;
    if (trouble_at - watch->trouble_since < patience)
        return NULL;
    return awaited ? awaited : member_text(error, "message");
}

/* True when nothing more is expected of the unit. */
static bool is_over(struct once *once, struct job *job, int number, const json_t *progress) {
    struct watch *watch = &job->watches[number + 1];
    if (watch->given_up || member_is(progress, "state", "FINISHED"))
        return true;
    const char *cause =
        find_cause(watch, progress, once->herder->parts.site->worker->once_timeout_ms);
    if (!cause)
        return false;
    log_set_context(job->name, number);
    log_at(HERDER_LOGGER, CV_LOG_ERROR, "Did not finish%s: %s",
           member_is(progress, "state", "FAILED") ? "" : " within once.timeout.ms", cause);
    log_set_context(NULL, CV_NONE);
    return watch->given_up = once->failed = true;
}

static void log_result(const struct job *job, const json_t *tasks) {
    int64_t records = 0, skipped = 0;
    bool complete = true;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        records += member_integer(json_array_get(tasks, i), "records");
        skipped += member_integer(json_array_get(tasks, i), "skipped");
    }
    for (size_t i = 0; i < job->watch_count; i++)
        complete &= !job->watches[i].given_up;
    log_at(HERDER_LOGGER, complete && skipped == 0 ? CV_LOG_INFO : CV_LOG_WARN,
           "Connector %s %s: %" PRId64 " record(s) moved, %" PRId64 " skipped", job->name,
           complete ? "has caught up" : "has not caught up", records, skipped);
}

/* An instance says that it runs before it plans, and is unsettled from its start until then. So
 * tasks that are read after this are all that there are, even if there are none. */
static bool has_planned(struct herder *herder, const char *name, json_t **state) {
    bool settled = herder_await_settled(herder, name, 0);
    json_t *status = status_store_get(herder->statuses, name, CV_NONE);
    *state = json_incref(json_object_get(status, "state"));
    bool runs = member_is(status, "state", "RUNNING");
    json_decref(status);
    return settled && runs && herder_await_settled(herder, name, 0);
}

static bool tend(struct once *once, struct job *job) {
    json_t *state;
    bool over = has_planned(once->herder, job->name, &state);
    json_t *progress = herder_progress(once->herder, job->name).body;
    const json_t *tasks = json_object_get(progress, "tasks");
    json_object_set_new(progress, "state", state);
    for (; job->watch_count <= json_array_size(tasks); job->watch_count++) {
        job->watches = cv_realloc(job->watches, job->watch_count + 1, sizeof *job->watches);
        job->watches[job->watch_count] = (struct watch){0};
    }
    for (size_t i = 0; i < json_array_size(tasks); i++)
        over &= is_over(once, job, (int)i, json_array_get(tasks, i));
    over |= is_over(once, job, CV_NONE, progress);
    if (over)
        log_result(job, tasks);
    json_decref(progress);
    return over;
}

/* True when the job is over. */
static bool advance(struct once *once, struct job *job) {
    if (job->phase == JOB_WAITING) {
        herder_add_own(once->herder, job->config, TARGET_RUNNING);
        job->phase = JOB_RUNNING;
    } else if (job->phase == JOB_RUNNING && tend(once, job)) {
        json_decref(herder_set_target(once->herder, job->name, TARGET_STOPPED).body);
        job->phase = JOB_OVER;
    }
    return job->phase == JOB_OVER;
}

bool once_step(struct once *once, bool *complete) {
    for (struct job *job = once->jobs; job < once->jobs + once->count; job++)
        if (!job->is_sink && !advance(once, job))
            return false;
    bool over = true;
    for (struct job *job = once->jobs; job < once->jobs + once->count; job++)
        over &= advance(once, job);
    *complete = !once->failed;
    return over;
}
