/* cluster.h - this worker's place in a cluster: its membership, and who leads and owns what.
 *
 * A thread of its own joins the group, again and again, and tells the herder what to run. Any
 * thread may make these calls. */
#ifndef WORKER_CLUSTER_CLUSTER_H
#define WORKER_CLUSTER_CLUSTER_H

#include "worker/cluster/peers.h"
#include "worker/storage/stores.h"

#define CLUSTER_LOGGER "culvert.cluster"

struct cluster;

/* Borrowed until the cluster is closed. */
struct cluster_parts {
    const struct site *site;
    struct stores *stores;
    struct peers *peers;
    const char *url, *worker_id;
};

struct cluster_hooks {
    /* Takes the reference to one of these, and must not block:
     *   {"type": "assign", "units", "position"}  run these, as configured up to that position
     *   {"type": "lease", "until"}               and no longer than this clock_ms()
     * An assignment that a leader has decided has "until" too. */
    void (*post)(void *context, json_t *event);
    /* Waits until what has been posted has taken effect, and no unit is still stopping. */
    void (*await_stops)(void *context);
    void *context;
};

/* Refuses a group with members that could not reach this worker. */
struct cluster *cluster_open(const struct cluster_parts *parts, cv_error *err);
void cluster_start(struct cluster *cluster, const struct cluster_hooks *hooks);
/* Becomes readable when the worker cannot go on; cluster_failure then says why. */
int cluster_failure_fd(const struct cluster *cluster);
void cluster_failure(struct cluster *cluster, cv_error *err);
/* Joins no more, but stays a member, so that nobody takes over units that are still stopping. */
void cluster_stop(struct cluster *cluster);
void cluster_leave(struct cluster *cluster);
void cluster_close(struct cluster *cluster); /* Accepts NULL. */

/* Joins again unless the assignment covers that `position` of the config topic. */
void cluster_note_change(struct cluster *cluster, int64_t position);
void cluster_request_join(struct cluster *cluster);

/* The next three wait for at most `wait_ms` while a rebalance keeps them from knowing. */

enum whereabouts { HERE, ELSEWHERE, UNKNOWN };
/* Sets `url`, to be freed, for ELSEWHERE. */
enum whereabouts cluster_find_leader(struct cluster *cluster, int wait_ms, char **url);
/* Only the leader knows the others' units, so a follower is sent to the leader. */
enum whereabouts cluster_find_owner(struct cluster *cluster, const char *connector, int task,
                                    int wait_ms, char **url);
/* For the leader: whether every member has given up a connector's tasks, as of that revision. */
bool cluster_await_release(struct cluster *cluster, const char *connector, int64_t revision,
                           int wait_ms);

/* For the leader, when it lacks a class that `config` names: the URL of a member that has them all,
 * to be freed. Otherwise NULL. */
char *cluster_find_able(struct cluster *cluster, const json_t *config);
/* {"connectors", "tasks", "rebalancing", "rebalances", "generation"}, all numbers, and "protocol"
 * and "leader", which is a URL or null. */
json_t *cluster_describe(struct cluster *cluster);
/* Whether requests between workers are signed under the present protocol. */
bool cluster_signs_requests(struct cluster *cluster);

#endif
