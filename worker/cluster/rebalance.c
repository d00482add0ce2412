/* rebalance.c - one round of the group protocol, as every member goes through it. */
#include "worker/cluster/internal.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include <inttypes.h>
#include <stdlib.h>

#define STATUS_FLUSH_MS 2000

static bool is_on_loopback(const struct cluster *cluster) {
    return !cv_config_get(cluster->parts.site->worker->all, "listeners");
}

static cv_status refuse_remote(const struct cluster *cluster, const char *url, cv_error *err) {
    cv_fail(
        err, CV_ERR_CONFIG,
        "Group %s has a member on another host, at %s, which could not forward requests to this "
        "worker: listeners is not set, so its REST API is on loopback only",
        cluster->config->group.data, url);
    return cv_hint(
        err, "Set listeners, such as to http://:8083, and protect it as docs/rest.md describes.");
}

cv_status check_reach(const struct cluster *cluster, const char *url, cv_error *err) {
    return is_on_loopback(cluster) && strcmp(url, cluster->parts.url) != 0 && peer_is_remote(url)
               ? refuse_remote(cluster, url, err)
               : CV_OK;
}

static void post_assignment(struct cluster *cluster, json_t *lease) {
    cluster->hooks.post(cluster->hooks.context,
                        json_pack("{sssOsIso*}", "type", "assign", "units", cluster->view.owned,
                                  "position", cluster->view.position, "until", lease));
}

static void give_up_everything(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    json_decref(cluster->view.owned);
    cluster->view.owned = json_object();
    pthread_mutex_unlock(&cluster->lock);
    post_assignment(cluster, NULL);
}

/* Nothing that we give up may still be running, or be uncommitted, when we join. */
static void prepare_to_join(struct cluster *cluster) {
    if (cluster->view.protocol == PROTOCOL_EAGER)
        give_up_everything(cluster);
    cluster->hooks.await_stops(cluster->hooks.context);
    status_store_flush(cluster->parts.stores->statuses, STATUS_FLUSH_MS);
    pthread_mutex_lock(&cluster->lock);
    cluster->join_wanted = false;
    pthread_mutex_unlock(&cluster->lock);
}

static size_t make_offers(const struct cluster *cluster, cv_arena *arena,
                          struct group_offer *offers) {
    int64_t position = config_store_position(cluster->parts.stores->configs);
    size_t count = 0;
    for (int protocol = cluster->config->protocol; protocol >= PROTOCOL_EAGER; protocol--) {
        struct assignment owned = cluster->last;
        owned.version = (enum protocol)protocol;
        owned.assigned = cluster->view.owned;
        owned.revoked = NULL;
        struct metadata metadata = {.version = owned.version,
                                    .url = cluster->parts.url,
                                    .config_offset = position,
                                    .owned = owned.leader_id ? &owned : NULL,
                                    .classes = roster_own_classes(cluster->roster)};
        offers[count++] =
            (struct group_offer){protocol_name(owned.version), metadata_encode(&metadata, arena)};
    }
    return count;
}

static enum protocol protocol_of(const struct group_round *round) {
    enum protocol protocol = PROTOCOL_SESSIONED;
    while (protocol > PROTOCOL_EAGER && strcmp(protocol_name(protocol), round->protocol) != 0)
        protocol--;
    return protocol;
}

/* False once the worker is stopping. */
static bool rest_a_beat(struct cluster *cluster) {
    int64_t deadline = clock_after(cluster->config->heartbeat_ms);
    pthread_mutex_lock(&cluster->lock);
    while (!cluster->stopping && clock_await(&cluster->changed, &cluster->lock, deadline))
        ;
    bool goes_on = !cluster->stopping;
    pthread_mutex_unlock(&cluster->lock);
    return goes_on;
}

/* Units must not start from an older configuration than the leader saw. A worker that cannot catch
 * up leaves for a while, so that the others need not wait for it. */
static cv_status catch_up(struct cluster *cluster, int64_t position, cv_error *err) {
    struct config_store *configs = cluster->parts.stores->configs;
    if (config_store_position(configs) >= position ||
        config_store_catch_up(configs, cluster->config->sync_ms, err) == CV_OK)
        return CV_OK;
    cv_wrap(err, "Leaving the group until the config topic can be read");
    log_failure(CLUSTER_LOGGER, CV_LOG_WARN, err);
    give_up_everything(cluster);
    cluster->hooks.await_stops(cluster->hooks.context);
    membership_leave(cluster->membership);
    bool patient = true;
    for (int64_t deadline = clock_after(cluster->config->unsync_backoff_ms);
         patient && config_store_catch_up(configs, cluster->config->sync_ms, err) != CV_OK;)
        patient = rest_a_beat(cluster) && clock_ms() < deadline;
    return err->status = CV_ERR_RETRY;
}

static json_t *owned_after(const struct cluster *cluster, const struct assignment *assignment,
                           enum protocol protocol) {
    json_t *owned = json_object();
    if (protocol != PROTOCOL_EAGER)
        units_add_all(owned, cluster->view.owned);
    units_remove_all(owned, assignment->revoked);
    units_add_all(owned, assignment->assigned);
    return owned;
}

/* Takes the reference to `owners`, which only a leader has. */
static void adopt(struct cluster *cluster, const struct group_round *round, json_t *owners) {
    const struct assignment *assignment = &cluster->last;
    struct view before = cluster->view,
                view = {
                    .protocol = protocol_of(round),
                    .leads = owners != NULL,
                    .generation = round->generation,
                    .rebalances = before.rebalances + 1,
                    .leader_url = cv_strdup(cv_cstr(assignment->leader_url)),
                    .position =
                        assignment->config_mismatch ? before.position : assignment->config_offset,
                    .owned = owned_after(cluster, assignment, protocol_of(round)),
                    .owners = owners,
                };
    cluster->delay_ends_at =
        assignment->delay_ms > 0 ? clock_after(assignment->delay_ms) : INT64_MAX;
    status_store_set_generation(cluster->parts.stores->statuses, round->generation);
    pthread_mutex_lock(&cluster->lock);
    cluster->view = view;
    cluster->lease_until = round->lease_until;
    cluster->join_wanted |= assignment->config_mismatch || units_count(assignment->revoked) > 0;
    pthread_mutex_unlock(&cluster->lock);
    /* A leader that lags has not judged our claims, which an eviction may have made stale. */
    post_assignment(cluster, assignment->config_mismatch ? NULL : json_integer(round->lease_until));

    bool is_news = !json_equal(before.owned, view.owned) ||
                   !cv_str_is(cv_cstr(before.leader_url), view.leader_url);
    log_at(CLUSTER_LOGGER, is_news ? CV_LOG_INFO : CV_LOG_DEBUG,
           "Generation %" PRId32 " is led by %s; this worker runs %zu connector(s) and task(s)",
           round->generation, view.leads ? "this worker" : view.leader_url,
           units_count(view.owned));
    if (view.leads) {
        leader_take_office(cluster, !before.leads);
    } else if (before.leads) {
        config_store_resign(cluster->parts.stores->configs);
        assignor_forget(&cluster->memory);
    }
    free(before.leader_url);
    json_decref(before.owned);
    json_decref(before.owners);
}

static cv_status agree(struct cluster *cluster, cv_arena *arena, struct group_round *round,
                       json_t **owners, struct assignment *assignment, cv_error *err) {
    struct group_offer offers[PROTOCOL_SESSIONED + 1];
    size_t count = make_offers(cluster, arena, offers);
    if (membership_join(cluster->membership, offers, count, arena, round, err) != CV_OK)
        return err->status;
    bool leads = strcmp(round->member_id, round->leader_id) == 0;
    if ((leads && leader_assign(cluster, protocol_of(round), round, arena, owners, err) != CV_OK) ||
        membership_sync(cluster->membership, arena, round, err) != CV_OK)
        return err->status;
    if (assignment_decode(round->assignment, arena, assignment, err) != CV_OK)
        return cv_wrap(err, "The leader of group %s sent an assignment that cannot be read",
                       cluster->config->group.data);
    /* We hold that port here, so a leader with our address has the same file on another host. */
    if (!leads && is_on_loopback(cluster) &&
        strcmp(assignment->leader_url, cluster->parts.url) == 0)
        return refuse_remote(cluster, "its own loopback address", err);
    if (check_reach(cluster, assignment->leader_url, err) != CV_OK)
        return err->status;
    return catch_up(cluster, assignment->config_offset, err);
}

/* Both sides have read to the end by now, so if this lasts, they are reading different topics. */
static void note_discord(struct cluster *cluster) {
    if (!cluster->last.config_mismatch &&
        config_store_position(cluster->parts.stores->configs) >= cluster->last.config_offset)
        return;
    log_at(CLUSTER_LOGGER, CV_LOG_WARN,
           "The members of group %s disagree on where the config topic ends, which keeps work from "
           "starting. If this lasts, check that all have one config.storage.topic, and that each "
           "cluster has a group.id of its own.",
           cluster->config->group.data);
    if (cluster->last.config_mismatch)
        rest_a_beat(cluster);
}

cv_status rebalance(struct cluster *cluster, cv_error *err) {
    prepare_to_join(cluster);
    cv_arena *arena = cv_arena_new();
    struct group_round round;
    struct assignment assignment;
    json_t *owners = NULL;
    if (agree(cluster, arena, &round, &owners, &assignment, err) != CV_OK) {
        json_decref(owners);
        cv_arena_free(arena);
        return err->status;
    }
    cv_arena_free(cluster->last_round);
    cluster->last_round = arena;
    cluster->last = assignment;
    adopt(cluster, &round, owners);
    note_discord(cluster);
    return CV_OK;
}
