/* internal_requests.c - what workers ask of their leader: to store task configurations, and to
 * fence. */
#include "worker/herder/internal.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/cluster/signing.h"
#include "worker/launcher/job_names.h"

#define FENCE_WAIT_MS 80000

struct reply herder_check_signature(struct herder *herder, cv_str body, const char *signature,
                                    const char *algorithm) {
    if (!herder->parts.cluster)
        return reply_failure(
            OUTCOME_FAILED,
            "This endpoint is for the workers of a cluster, and this worker is standalone");
    if (!cluster_signs_requests(herder->parts.cluster))
        return reply_done(NULL);
    if (!signature || !algorithm)
        return reply_failure(OUTCOME_INVALID, "Internal request missing required signature");
    if (!signature_is_allowed(herder->parts.site->worker->cluster, algorithm))
        return reply_failure(
            OUTCOME_INVALID,
            "The signature's algorithm, %s, is not among this worker's inter.worker.verification.algorithms",
            algorithm);
    cv_arena *arena = cv_arena_new();
    const char *expected = NULL;
    bool valid = false;
    for (int attempt = 0; attempt < 2 && !valid; attempt++) {
        if (attempt > 0) /* The sender may have read a newer key. */
            herder_catch_up(herder);
        json_t *key = config_store_session_key(herder->configs);
        expected = signature_of(key, algorithm, body, arena);
        valid = expected && signatures_equal(expected, signature);
        json_decref(key);
    }
    struct reply reply =
        valid ? reply_done(NULL)
        : expected
            ? reply_failure(OUTCOME_FORBIDDEN, "Internal request contained invalid signature.")
            : reply_failure(OUTCOME_UNAVAILABLE,
                            "This worker is still starting up, and has no session key yet");
    cv_arena_free(arena);
    return reply;
}

struct reply herder_put_tasks(struct herder *herder, const char *name, const json_t *tasks) {
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    cv_error err;
    cv_status status = CV_OK;
    if (wanted.target == TARGET_STOPPED && json_array_size(tasks) > 0)
        status =
            cv_fail(&err, CV_ERR_CONFIG,
                    "Cannot submit non-empty set of task configs for stopped connector %s", name);
    else
        status = config_store_put_tasks(herder->configs, name, tasks, &err);
    return end_turn(herder, &wanted, status, &err);
}

/* One at a time per connector: a second fencing could hit the tasks that the first let start. */
static bool begin_fencing(struct herder *herder, const char *name) {
    int64_t deadline = clock_after(FENCE_WAIT_MS);
    pthread_mutex_lock(&herder->lock);
    while (json_object_get(herder->fencing, name) &&
           clock_await(&herder->changed, &herder->lock, deadline))
        ;
    bool ours = !json_object_get(herder->fencing, name);
    json_object_set_new(herder->fencing, name, json_null());
    pthread_mutex_unlock(&herder->lock);
    return ours;
}

static void end_fencing(struct herder *herder, const char *name) {
    pthread_mutex_lock(&herder->lock);
    json_object_del(herder->fencing, name);
    pthread_cond_broadcast(&herder->changed);
    pthread_mutex_unlock(&herder->lock);
}

/* A single task that follows a single task fences it by itself, having the same id. */
static struct reply fence(struct herder *herder, const char *name, const struct wanted *before) {
    size_t count = json_array_size(before->tasks);
    cv_error err;
    if (before->fenced_tasks > 0 && (before->fenced_tasks != 1 || count != 1)) {
        json_t *request = json_pack("{sssisOsI}", "connector", name, "task", CV_NONE, "config",
                                    before->config, "count", before->fenced_tasks);
        if (!run_job(&herder->parts, JOB_FENCE, request, &err))
            return reply_of_outage(&err);
    }
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    bool outdated = wanted.tasks_revision != before->tasks_revision;
    reply = end_turn(
        herder, &wanted,
        outdated ? CV_OK : config_store_put_fencing(herder->configs, name, count, &err), &err);
    return outdated ? reply_failure(
                          OUTCOME_CONFLICT,
                          "Failed to fence zombies because a new set of task configs was generated")
                    : reply;
}

struct reply herder_fence(struct herder *herder, const char *name) {
    if (!begin_fencing(herder, name))
        return reply_rebalancing();
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome == OUTCOME_DONE) {
        config_store_end_turn(herder->configs);
        if (strcmp(connector_type(herder, wanted.config), "sink") == 0)
            reply = reply_failure(OUTCOME_INVALID, "Connector %s is not a source connector", name);
        else if (wanted.needs_fencing)
            reply = fence(herder, name, &wanted);
        wanted_release(&wanted);
    }
    end_fencing(herder, name);
    return reply;
}
