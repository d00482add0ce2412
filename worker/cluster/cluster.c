/* cluster.c - the cluster's thread, and the questions that others ask of its view. */
#include "worker/cluster/internal.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define TEND_MS 1000

void cluster_request_join(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    cluster->join_wanted = true;
    pthread_cond_broadcast(&cluster->changed);
    pthread_mutex_unlock(&cluster->lock);
}

void cluster_note_change(struct cluster *cluster, int64_t position) {
    pthread_mutex_lock(&cluster->lock);
    cluster->changed_position = position;
    pthread_cond_broadcast(&cluster->changed);
    pthread_mutex_unlock(&cluster->lock);
}

static void on_must_join(void *cluster) { cluster_request_join(cluster); }

static void on_lease(void *context, int64_t until) {
    struct cluster *cluster = context;
    pthread_mutex_lock(&cluster->lock);
    cluster->lease_until = until;
    bool started = cluster->started && !cluster->left;
    if (started)
        cluster->hooks.post(cluster->hooks.context,
                            json_pack("{sssI}", "type", "lease", "until", until));
    pthread_mutex_unlock(&cluster->lock);
}

static cv_status check_members(struct cluster *cluster, cv_error *err) {
    if (cv_config_get(cluster->parts.site->worker->all, "listeners"))
        return CV_OK;
    cv_arena *arena = cv_arena_new();
    struct group_member *members;
    size_t count = 0;
    cv_status status = CV_OK;
    /* If they cannot be seen now, each rebalance still shows the leader. */
    if (membership_describe(cluster->membership, arena, &members, &count, err) != CV_OK)
        count = 0;
    for (size_t i = 0; i < count && status == CV_OK; i++) {
        struct metadata metadata;
        if (metadata_decode(members[i].metadata, arena, &metadata, err) == CV_OK)
            status = check_reach(cluster, metadata.url, err);
    }
    cv_arena_free(arena);
    return status;
}

struct cluster *cluster_open(const struct cluster_parts *parts, cv_error *err) {
    const struct worker_config *worker = parts->site->worker;
    struct cluster *cluster = cv_alloc(1, sizeof *cluster);
    *cluster = (struct cluster){
        .parts = *parts,
        .config = worker->cluster,
        .roster = roster_new(parts->site->catalog, parts->peers, on_must_join, cluster),
        .failed = waker_new(),
        .delay_ends_at = INT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .view = {.protocol = (enum protocol)worker->cluster->protocol,
                 .position = -1,
                 .owned = json_object()},
        .changed_position = -1,
        .join_wanted = true,
    };
    const char *own_id = cv_config_get(worker->all, "client.id");
    char *client_id = own_id && *own_id ? cv_strdup(cv_str_trim(cv_cstr(own_id)))
                                        : cv_format("connect-%s", parts->worker_id);
    struct membership_settings settings = {.worker = worker->all,
                                           .group = cluster->config->group.data,
                                           .client_id = client_id,
                                           .session_ms = cluster->config->session_ms,
                                           .heartbeat_ms = cluster->config->heartbeat_ms,
                                           .rebalance_ms = cluster->config->rebalance_ms,
                                           .lease = on_lease,
                                           .must_join = on_must_join,
                                           .context = cluster};
    cluster->membership = membership_open(&settings, err);
    free(client_id);
    if (cluster->membership && check_members(cluster, err) == CV_OK)
        return cluster;
    cluster_close(cluster);
    return NULL;
}

/* With the lock held. */
static bool is_outdated(const struct cluster *cluster) {
    return cluster->join_wanted || cluster->changed_position > cluster->view.position;
}

enum duty { DUTY_JOIN, DUTY_TEND, DUTY_STOP };

static enum duty await_duty(struct cluster *cluster) {
    int64_t deadline =
        MIN(cluster->delay_ends_at, cluster->view.leads ? clock_after(TEND_MS) : INT64_MAX);
    pthread_mutex_lock(&cluster->lock);
    cluster->rebalancing = false;
    pthread_cond_broadcast(&cluster->changed);
    while (!cluster->stopping && !is_outdated(cluster) &&
           clock_await(&cluster->changed, &cluster->lock, deadline))
        ;
    enum duty duty = cluster->stopping                                              ? DUTY_STOP
                     : is_outdated(cluster) || clock_ms() >= cluster->delay_ends_at ? DUTY_JOIN
                                                                                    : DUTY_TEND;
    cluster->rebalancing = duty != DUTY_TEND;
    pthread_mutex_unlock(&cluster->lock);
    return duty;
}

static void *cluster_thread(void *argument) {
    struct cluster *cluster = argument;
    for (enum duty duty; (duty = await_duty(cluster)) != DUTY_STOP;) {
        if (duty == DUTY_TEND) {
            leader_tend(cluster);
            continue;
        }
        cv_error err;
        cv_status status = rebalance(cluster, &err);
        if (status == CV_ERR_RETRY) {
            cluster_request_join(cluster);
        } else if (status != CV_OK) {
            pthread_mutex_lock(&cluster->lock);
            cluster->failure = err;
            pthread_mutex_unlock(&cluster->lock);
            waker_signal(cluster->failed);
            break;
        }
    }
    return NULL;
}

void cluster_start(struct cluster *cluster, const struct cluster_hooks *hooks) {
    pthread_mutex_lock(&cluster->lock);
    cluster->hooks = *hooks;
    cluster->started = true;
    pthread_mutex_unlock(&cluster->lock);
    if (pthread_create(&cluster->thread, NULL, cluster_thread, cluster) != 0)
        abort();
}

int cluster_failure_fd(const struct cluster *cluster) { return cluster->failed; }

void cluster_failure(struct cluster *cluster, cv_error *err) {
    pthread_mutex_lock(&cluster->lock);
    *err = cluster->failure;
    pthread_mutex_unlock(&cluster->lock);
}

void cluster_stop(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    cluster->stopping = true;
    pthread_cond_broadcast(&cluster->changed);
    pthread_mutex_unlock(&cluster->lock);
    membership_interrupt(cluster->membership);
    config_store_interrupt(cluster->parts.stores->configs);
    if (cluster->started)
        pthread_join(cluster->thread, NULL);
}

void cluster_leave(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    cluster->left = true;
    pthread_mutex_unlock(&cluster->lock);
    membership_leave(cluster->membership);
}

void cluster_close(struct cluster *cluster) {
    if (!cluster)
        return;
    if (cluster->membership)
        membership_close(cluster->membership);
    roster_free(cluster->roster);
    assignor_forget(&cluster->memory);
    cv_arena_free(cluster->last_round);
    free(cluster->view.leader_url);
    json_decref(cluster->view.owned);
    json_decref(cluster->view.owners);
    close(cluster->failed);
    free(cluster);
}

/* The next three are called with the lock held. A leader leads for as long as it is a member, so it
 * need not wait for a rebalance. */
static bool knows_leader(const struct cluster *cluster) {
    return cluster->view.leader_url && clock_ms() < cluster->lease_until && !cluster->stopping;
}

static bool is_stable(const struct cluster *cluster) {
    return knows_leader(cluster) && !cluster->rebalancing && !is_outdated(cluster);
}

static bool keeps_waiting(struct cluster *cluster, int64_t deadline) {
    return !cluster->stopping && clock_await(&cluster->changed, &cluster->lock, deadline);
}

enum whereabouts cluster_find_leader(struct cluster *cluster, int wait_ms, char **url) {
    int64_t deadline = clock_after(wait_ms);
    pthread_mutex_lock(&cluster->lock);
    while (!knows_leader(cluster) && keeps_waiting(cluster, deadline))
        ;
    enum whereabouts where = !knows_leader(cluster) ? UNKNOWN
                             : cluster->view.leads  ? HERE
                                                    : ELSEWHERE;
    *url = where == ELSEWHERE ? cv_strdup(cv_cstr(cluster->view.leader_url)) : NULL;
    pthread_mutex_unlock(&cluster->lock);
    return where;
}

static const char *owner_url(const struct cluster *cluster, const char *connector, int task) {
    const char *url;
    json_t *units;
    json_object_foreach(cluster->view.owners, url, units) {
        if (units_have(units, connector, task))
            return url;
    }
    return cluster->view.leads ? NULL : cluster->view.leader_url;
}

enum whereabouts cluster_find_owner(struct cluster *cluster, const char *connector, int task,
                                    int wait_ms, char **url) {
    int64_t deadline = clock_after(wait_ms);
    pthread_mutex_lock(&cluster->lock);
    while (!(is_stable(cluster) && owner_url(cluster, connector, task)) &&
           keeps_waiting(cluster, deadline))
        ;
    const char *owner = is_stable(cluster) ? owner_url(cluster, connector, task) : NULL;
    enum whereabouts where = !owner                                             ? UNKNOWN
                             : units_have(cluster->view.owned, connector, task) ? HERE
                                                                                : ELSEWHERE;
    *url = where == ELSEWHERE ? cv_strdup(cv_cstr(owner)) : NULL;
    pthread_mutex_unlock(&cluster->lock);
    return where;
}

static bool is_released(const struct cluster *cluster, const char *connector, int64_t revision) {
    const char *url;
    json_t *units;
    json_object_foreach(cluster->view.owners, url, units) {
        if (json_object_size(json_object_get(units, connector)) >
            units_have(units, connector, CV_NONE))
            return false;
    }
    return cluster->view.leads && cluster->view.position >= revision;
}

bool cluster_await_release(struct cluster *cluster, const char *connector, int64_t revision,
                           int wait_ms) {
    int64_t deadline = clock_after(wait_ms);
    pthread_mutex_lock(&cluster->lock);
    while (!is_released(cluster, connector, revision) && keeps_waiting(cluster, deadline))
        ;
    bool released = is_released(cluster, connector, revision);
    pthread_mutex_unlock(&cluster->lock);
    return released;
}

char *cluster_find_able(struct cluster *cluster, const json_t *config) {
    return roster_find_able(cluster->roster, config);
}

bool cluster_signs_requests(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    bool signs = cluster->view.protocol == PROTOCOL_SESSIONED;
    pthread_mutex_unlock(&cluster->lock);
    return signs;
}

json_t *cluster_describe(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    const struct view *view = &cluster->view;
    int connectors = 0;
    const char *name;
    json_t *unused;
    json_object_foreach(view->owned, name, unused) {
        connectors += units_have(view->owned, name, CV_NONE);
    }
    json_t *facts =
        json_pack("{sisisisIsissss?}", "connectors", connectors, "tasks",
                  (int)units_count(view->owned) - connectors, "rebalancing", cluster->rebalancing,
                  "rebalances", view->rebalances, "generation", view->generation, "protocol",
                  view->protocol == PROTOCOL_EAGER ? "eager" : protocol_name(view->protocol),
                  "leader", view->leader_url);
    pthread_mutex_unlock(&cluster->lock);
    return facts;
}
