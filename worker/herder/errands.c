/* errands.c - what units in a cluster need from the leader. Each errand has a thread of its own. */
#include "worker/herder/internal.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/cluster/signing.h"
#include <culvert/http.h>
#include <stdlib.h>

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 10000
#define LEADER_TIMEOUT_MS 90000
#define QUIET_FAILURES 3
#define FENCE_TRIES 8

static struct reply ask_leader(struct herder *herder, const char *url, const char *name,
                               const json_t *tasks) {
    cv_arena *arena = cv_arena_new();
    char *body = json_dumps(tasks, JSON_COMPACT);
    struct peer_request request = {
        .method = tasks ? "POST" : "PUT",
        .url = url,
        .path = cv_str_format(arena, "connectors/%s/%s?forward=false",
                              cv_http_escape(arena, cv_cstr(name)).data, tasks ? "tasks" : "fence")
                    .data,
        .body = cv_cstr(body ? body : ""),
        .timeout_ms = LEADER_TIMEOUT_MS,
    };
    json_t *key = config_store_session_key(herder->configs);
    const char *algorithm = hmac_names[herder->parts.site->worker->cluster->signature_algorithm];
    request.signature = signature_of(key, algorithm, request.body, arena);
    request.algorithm = request.signature ? algorithm : NULL;
    json_decref(key);
    struct reply reply = ask_peer(herder, &request);
    free(body);
    cv_arena_free(arena);
    return reply;
}

/* Has the leader, wherever that is, store `tasks`, or without them fence. */
static struct reply have_leader(struct herder *herder, const char *name, const json_t *tasks) {
    struct reply reply = require_leader(herder);
    if (reply.outcome == OUTCOME_DONE)
        reply = tasks ? herder_put_tasks(herder, name, tasks) : herder_fence(herder, name);
    if (reply.outcome != OUTCOME_ELSEWHERE)
        return reply;
    json_t *url = reply.body;
    reply = ask_leader(herder, json_string_value(url), name, tasks);
    json_decref(url);
    return reply;
}

struct reply ask_peer(struct herder *herder, const struct peer_request *request) {
    cv_arena *arena = cv_arena_new();
    struct peer_reply answer;
    struct reply reply;
    cv_error err;
    if (peers_send(herder->parts.peers, request, arena, &answer, &err) != CV_OK)
        reply = reply_of_outage(&err);
    else if (answer.status / 100 == 2)
        reply = reply_done(json_incref(answer.body));
    else
        reply = reply_failure(
            answer.status == 400 ? OUTCOME_INVALID : OUTCOME_FAILED,
            "The worker at %s answered %d: %s", request->url, answer.status,
            member_text(answer.body, "message") ? member_text(answer.body, "message") : "");
    cv_arena_free(arena);
    return reply;
}

/* True when nothing more needs doing about this plan. */
static bool publish(struct herder *herder, const char *name, const json_t *plan, int64_t failures) {
    herder_catch_up(herder);
    struct wanted wanted = config_store_get(herder->configs, name);
    const json_t *tasks = json_object_get(plan, "tasks");
    bool needed = wanted.revision == member_integer(plan, "revision") &&
                  wanted.target != TARGET_STOPPED && !wanted_has_tasks(&wanted, tasks);
    wanted_release(&wanted);
    struct reply reply = needed ? have_leader(herder, name, tasks) : reply_done(NULL);
    if (reply.outcome != OUTCOME_DONE)
        log_at(HERDER_LOGGER, failures < QUIET_FAILURES ? CV_LOG_DEBUG : CV_LOG_WARN,
               "Could not store the connector's tasks, and will try again: %s",
               json_string_value(reply.body));
    json_decref(reply.body);
    return reply.outcome == OUTCOME_DONE;
}

/* Forgets `done` if it is still the latest plan. Returns the latest, or NULL when the errand ends.
 */
static json_t *next_plan(struct herder *herder, const char *name, const json_t *done) {
    pthread_mutex_lock(&herder->lock);
    json_t *plan = json_object_get(herder->plans, name);
    bool over = plan == done || json_is_null(plan);
    plan = over ? NULL : json_incref(plan);
    if (over)
        json_object_del(herder->plans, name);
    pthread_mutex_unlock(&herder->lock);
    return plan;
}

static void publish_plans(void *context, json_t *argument) {
    struct herder *herder = context;
    const char *name = json_string_value(argument);
    log_set_context(name, CV_NONE);
    json_t *plan = next_plan(herder, name, NULL);
    for (int64_t failures = 0; plan;) {
        bool done = publish(herder, name, plan, failures);
        failures = done ? 0 : failures + 1;
        bool goes_on = done || crew_sleep(herder->errands, clock_backoff(failures, FIRST_PAUSE_MS,
                                                                         LONGEST_PAUSE_MS));
        json_t *next = goes_on ? next_plan(herder, name, done ? plan : NULL) : NULL;
        json_decref(plan);
        plan = next;
    }
}

void errand_publish(struct herder *herder, const char *name, json_t *plan) {
    pthread_mutex_lock(&herder->lock);
    bool under_way = json_object_get(herder->plans, name);
    if (plan || under_way)
        json_object_set_new(herder->plans, name, plan ? plan : json_null());
    pthread_mutex_unlock(&herder->lock);
    if (plan && !under_way)
        crew_start(herder->errands, publish_plans, herder, json_string(name));
}

static cv_status get_fenced(struct herder *herder, const char *name, cv_error *err) {
    for (int tries = 1;; tries++) {
        struct reply reply = have_leader(herder, name, NULL);
        if (reply.outcome != OUTCOME_DONE)
            cv_fail(err, CV_ERR_RETRY,
                    "The leader could not fence the connector's earlier tasks: %s",
                    json_string_value(reply.body));
        json_decref(reply.body);
        if (reply.outcome == OUTCOME_DONE)
            return CV_OK;
        if (tries == FENCE_TRIES ||
            !crew_sleep(herder->errands,
                        clock_backoff(tries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS / 5)))
            return CV_ERR_RETRY;
    }
}

/* A task that is a zombie by now must not go on, lest it read offsets that its successor moves. */
static cv_status confirm(struct herder *herder, const json_t *request, cv_error *err) {
    if (config_store_catch_up(herder->configs, LEADER_TIMEOUT_MS, err) != CV_OK)
        return err->status;
    struct wanted wanted = config_store_get(herder->configs, member_text(request, "connector"));
    bool current = wanted.tasks_revision == member_integer(request, "revision") &&
                   clock_ms() < herder->lease_until;
    wanted_release(&wanted);
    return current ? CV_OK
                   : cv_fail(err, CV_ERR_RETRY, "The task was reconfigured or moved as it started");
}

static void clear_task(void *context, json_t *request) {
    struct herder *herder = context;
    cv_error err;
    cv_status status = member_is(request, "type", "fence")
                           ? get_fenced(herder, member_text(request, "connector"), &err)
                           : confirm(herder, request, &err);
    return_answer(herder, request,
                  status == CV_OK ? json_pack("{sn}", "result")
                                  : json_pack("{so}", "error", error_to_json(&err)));
}

void errand_clear_task(struct herder *herder, json_t *request) {
    crew_start(herder->errands, clear_task, herder, json_incref(request));
}
