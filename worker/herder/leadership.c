/* leadership.c - finds the worker that may do what a request asks. Standalone, that is this one. */
#include "worker/herder/internal.h"

#include <stdlib.h>

static struct reply reply_of_whereabouts(enum whereabouts where, char *url) {
    struct reply reply =
        where == UNKNOWN
            ? reply_rebalancing()
            : (struct reply){where == HERE ? OUTCOME_DONE : OUTCOME_ELSEWHERE, json_string(url)};
    free(url);
    return reply;
}

/* Tools know these words, and try again. */
struct reply reply_rebalancing(void) {
    return reply_failure(
        OUTCOME_CONFLICT,
        "Cannot complete request because of a conflicting operation (e.g. worker rebalance)");
}

struct reply require_leader(struct herder *herder) {
    char *url = NULL;
    enum whereabouts where =
        herder->parts.cluster ? cluster_find_leader(herder->parts.cluster, REBALANCE_WAIT_MS, &url)
                              : HERE;
    return reply_of_whereabouts(where, url);
}

struct reply require_owner(struct herder *herder, const char *name, int task) {
    char *url = NULL;
    enum whereabouts where =
        herder->parts.cluster
            ? cluster_find_owner(herder->parts.cluster, name, task, REBALANCE_WAIT_MS, &url)
            : HERE;
    return reply_of_whereabouts(where, url);
}

struct reply take_turn(struct herder *herder, const char *name, bool must_exist,
                       struct wanted *wanted) {
    struct reply reply = require_leader(herder);
    cv_error err;
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    if (config_store_take_turn(herder->configs, &err) != CV_OK)
        return reply_of_outage(&err);
    *wanted = config_store_get(herder->configs, name);
    if (wanted->entry || !must_exist)
        return reply;
    config_store_end_turn(herder->configs);
    return reply_unknown_connector(name);
}

struct reply end_turn(struct herder *herder, struct wanted *wanted, cv_status status,
                      const cv_error *err) {
    config_store_end_turn(herder->configs);
    wanted_release(wanted);
    return status == CV_OK ? reply_done(NULL) : reply_of_error(err);
}

struct reply find_able(struct herder *herder, const json_t *config) {
    char *url = herder->parts.cluster ? cluster_find_able(herder->parts.cluster, config) : NULL;
    return reply_of_whereabouts(url ? ELSEWHERE : HERE, url);
}

struct wanted find_connector(struct herder *herder, const char *name) {
    struct wanted wanted = config_store_get(herder->configs, name);
    if (wanted.entry || !herder->parts.cluster)
        return wanted;
    herder_catch_up(herder);
    return config_store_get(herder->configs, name);
}

void herder_catch_up(struct herder *herder) {
    cv_error ignored; /* What is known is then the best answer there is. */
    config_store_catch_up(herder->configs, SETTLE_MS, &ignored);
}

struct peers *herder_peers(const struct herder *herder) { return herder->parts.peers; }
const char *herder_worker_id(const struct herder *herder) { return herder->parts.worker_id; }
