/* control.c - deletes, pauses, stops and restarts connectors. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"

static struct reply settled(struct herder *herder, const char *name, struct reply reply) {
    if (reply.outcome == OUTCOME_DONE)
        herder_await_settled(herder, name, SETTLE_MS);
    return reply;
}

struct reply herder_delete(struct herder *herder, const char *name) {
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    cv_error err;
    cv_status status = config_store_delete(herder->configs, name, &err);
    if (status == CV_OK) {
        status_store_reset_topics(herder->statuses, name);
        log_at(HERDER_LOGGER, CV_LOG_INFO, "Deleted connector %s", name);
    }
    return settled(herder, name, end_turn(herder, &wanted, status, &err));
}

struct reply herder_set_target(struct herder *herder, const char *name, enum target_state target) {
    struct wanted wanted;
    cv_error err;
    if (target == TARGET_STOPPED || !herder->parts.cluster) {
        struct reply reply = take_turn(herder, name, true, &wanted);
        if (reply.outcome != OUTCOME_DONE)
            return reply;
        cv_status status = config_store_set_target(herder->configs, name, target, &err);
        return settled(herder, name, end_turn(herder, &wanted, status, &err));
    }
    wanted = find_connector(herder, name);
    struct reply reply = !wanted.entry ? reply_unknown_connector(name)
                         : config_store_set_target(herder->configs, name, target, &err) == CV_OK
                             ? reply_done(NULL)
                             : reply_of_error(&err);
    wanted_release(&wanted);
    return settled(herder, name, reply);
}

static void mark_restarting(json_t *unit, bool only_failed) {
    if (!only_failed || member_is(unit, "state", "FAILED"))
        json_object_set_new(unit, "state", json_string("RESTARTING"));
}

static struct reply restart_unit(struct herder *herder, const char *name, int task) {
    struct reply reply = require_owner(herder, name, task);
    if (reply.outcome == OUTCOME_DONE)
        herder_post(herder,
                    json_pack("{sssssi}", "type", "restart_unit", "connector", name, "task", task));
    return settled(herder, name, reply);
}

struct reply herder_restart_task(struct herder *herder, const char *name, int task) {
    struct wanted wanted = find_connector(herder, name);
    bool found = wanted.entry, has_task = task >= 0 && (size_t)task < json_array_size(wanted.tasks);
    wanted_release(&wanted);
    if (!found)
        return reply_unknown_connector(name);
    if (!has_task)
        return reply_failure(OUTCOME_NOT_FOUND, "Task %s-%d not found", name, task);
    return restart_unit(herder, name, task);
}

static struct reply restart_many(struct herder *herder, const char *name, bool include_tasks,
                                 bool only_failed) {
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    struct reply status = herder_status(herder, name);
    cv_error err;
    reply = end_turn(
        herder, &wanted,
        status.outcome == OUTCOME_DONE
            ? config_store_request_restart(herder->configs, name, include_tasks, only_failed, &err)
            : CV_OK,
        &err);
    if (reply.outcome != OUTCOME_DONE) {
        json_decref(status.body);
        return reply;
    }
    mark_restarting(json_object_get(status.body, "connector"), only_failed);
    json_t *tasks = json_object_get(status.body, "tasks");
    for (size_t i = 0; include_tasks && i < json_array_size(tasks); i++)
        mark_restarting(json_array_get(tasks, i), only_failed);
    return settled(herder, name, status);
}

struct reply herder_restart(struct herder *herder, const char *name, bool include_tasks,
                            bool only_failed) {
    struct wanted wanted = find_connector(herder, name);
    bool found = wanted.entry;
    wanted_release(&wanted);
    if (!found)
        return reply_failure(OUTCOME_NOT_FOUND, "Unknown connector: %s", name);
    return include_tasks || only_failed ? restart_many(herder, name, include_tasks, only_failed)
                                        : restart_unit(herder, name, CV_NONE);
}

struct reply herder_reset_topics(struct herder *herder, const char *name) {
    const struct worker_config *worker = herder->parts.site->worker;
    if (!worker->topic_tracking)
        return reply_failure(OUTCOME_FORBIDDEN, "Topic tracking is disabled.");
    if (!worker->topic_tracking_reset)
        return reply_failure(OUTCOME_FORBIDDEN, "Topic tracking reset is disabled.");
    status_store_reset_topics(herder->statuses, name);
    return settled(herder, name, reply_done(NULL));
}

struct reply herder_set_cluster_level(struct herder *herder, const char *logger,
                                      const char *level) {
    cv_error err;
    return config_store_set_level(herder->configs, logger, level, &err) == CV_OK
               ? reply_done(NULL)
               : reply_of_error(&err);
}
