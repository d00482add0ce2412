/* control.c - deletes, pauses, stops and restarts connectors. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"

static bool exists(struct herder *herder, const char *name) {
    struct wanted wanted = config_store_get(herder->configs, name);
    bool found = wanted.entry;
    wanted_release(&wanted);
    return found;
}

/* Unlocks the write lock, and waits a little for a change that was made. */
static struct reply conclude(struct herder *herder, const char *name, bool found, cv_status status,
                             const cv_error *err) {
    pthread_mutex_unlock(&herder->write_lock);
    if (!found)
        return reply_unknown_connector(name);
    if (status != CV_OK)
        return reply_of_error(err);
    herder_await_settled(herder, name, SETTLE_MS);
    return reply_done(NULL);
}

struct reply herder_delete(struct herder *herder, const char *name) {
    cv_error err;
    pthread_mutex_lock(&herder->write_lock);
    bool found = exists(herder, name);
    cv_status status = found ? config_store_delete(herder->configs, name, &err) : CV_OK;
    struct reply reply = conclude(herder, name, found, status, &err);
    if (reply.outcome == OUTCOME_DONE) {
        status_store_reset_topics(herder->statuses, name);
        log_at(HERDER_LOGGER, CV_LOG_INFO, "Deleted connector %s", name);
    }
    return reply;
}

struct reply herder_set_target(struct herder *herder, const char *name, enum target_state target) {
    cv_error err;
    pthread_mutex_lock(&herder->write_lock);
    bool found = exists(herder, name);
    cv_status status = found ? config_store_set_target(herder->configs, name, target, &err) : CV_OK;
    return conclude(herder, name, found, status, &err);
}

static void mark_restarting(json_t *unit, bool only_failed) {
    if (only_failed && !member_is(unit, "state", "FAILED"))
        return;
    json_object_set_new(unit, "state", json_string("RESTARTING"));
}

static struct reply restart_unit(struct herder *herder, const char *name, int task) {
    herder_post(herder,
                json_pack("{sssssi}", "type", "restart_unit", "connector", name, "task", task));
    herder_await_settled(herder, name, SETTLE_MS);
    return reply_done(NULL);
}

struct reply herder_restart(struct herder *herder, const char *name, bool include_tasks,
                            bool only_failed) {
    if (!exists(herder, name))
        return reply_failure(OUTCOME_NOT_FOUND, "Unknown connector: %s", name);
    if (!include_tasks && !only_failed)
        return restart_unit(herder, name, CV_NONE);
    struct reply reply = herder_status(herder, name);
    cv_error err;
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    if (config_store_request_restart(herder->configs, name, include_tasks, only_failed, &err) !=
        CV_OK) {
        json_decref(reply.body);
        return reply_of_error(&err);
    }
    mark_restarting(json_object_get(reply.body, "connector"), only_failed);
    json_t *tasks = json_object_get(reply.body, "tasks");
    for (size_t i = 0; include_tasks && i < json_array_size(tasks); i++)
        mark_restarting(json_array_get(tasks, i), only_failed);
    herder_await_settled(herder, name, SETTLE_MS);
    return reply;
}

struct reply herder_restart_task(struct herder *herder, const char *name, int task) {
    struct wanted wanted = config_store_get(herder->configs, name);
    bool found = wanted.entry, has_task = task >= 0 && (size_t)task < json_array_size(wanted.tasks);
    wanted_release(&wanted);
    if (!found)
        return reply_unknown_connector(name);
    if (!has_task)
        return reply_failure(OUTCOME_NOT_FOUND, "Task %s-%d not found", name, task);
    return restart_unit(herder, name, task);
}

struct reply herder_reset_topics(struct herder *herder, const char *name) {
    const struct worker_config *worker = herder->parts.site->worker;
    if (!worker->topic_tracking)
        return reply_failure(OUTCOME_FORBIDDEN, "Topic tracking is disabled.");
    if (!worker->topic_tracking_reset)
        return reply_failure(OUTCOME_FORBIDDEN, "Topic tracking reset is disabled.");
    status_store_reset_topics(herder->statuses, name);
    herder_post(herder, json_pack("{ssss}", "type", "forget_topics", "connector", name));
    herder_await_settled(herder, name, SETTLE_MS);
    return reply_done(NULL);
}
