/* internal.h - the cluster's own structure, shared by cluster.c, rebalance.c and leader.c. */
#ifndef WORKER_CLUSTER_INTERNAL_H
#define WORKER_CLUSTER_INTERNAL_H

#include "worker/cluster/cluster.h"
#include "worker/cluster/roster.h"
#include "worker/group/membership.h"
#include <pthread.h>

/* What the last rebalance settled. The sets are replaced, never changed. */
struct view {
    enum protocol protocol;
    bool leads;
    char *leader_url; /* NULL while there is no assignment that holds. */
    int64_t position; /* Of the config topic. */
    int32_t generation;
    int64_t rebalances; /* So far. */
    json_t *owned;
    json_t *owners; /* For the leader: each member's units, by URL. */
};

struct cluster {
    struct cluster_parts parts;
    const struct cluster_config *config;
    struct cluster_hooks hooks;
    struct membership *membership;
    struct roster *roster;
    pthread_t thread;
    bool started;
    int failed; /* A waker. */

    /* The thread's own. */
    cv_arena *last_round;
    struct assignment last; /* In that arena. Its leader_id is NULL before the first. */
    struct assignor_memory memory;
    int64_t delay_ends_at;

    pthread_mutex_t lock; /* Guards the rest. Only the thread changes the view. */
    pthread_cond_t changed;
    struct view view;
    cv_error failure;
    int64_t lease_until, changed_position;
    bool join_wanted, rebalancing, stopping, left;
};

/* rebalance.c: one join and sync. RETRY asks for another. */
cv_status rebalance(struct cluster *cluster, cv_error *err);
/* Fails for a member that could not reach a REST server on loopback. */
cv_status check_reach(const struct cluster *cluster, const char *url, cv_error *err);

/* leader.c */

/* Sets each member's assignment, and gives the units that each then has, by URL. */
cv_status leader_assign(struct cluster *cluster, enum protocol protocol, struct group_round *round,
                        cv_arena *arena, json_t **owners, cv_error *err);
/* What a leader does after each rebalance. */
void leader_take_office(struct cluster *cluster, bool is_new);
/* And about once a second. */
void leader_tend(struct cluster *cluster);

#endif
