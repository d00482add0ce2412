/* leader.c - the leader's duties: assignments, the session key, and stale statuses. */
#include "worker/cluster/internal.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/cluster/signing.h"
#include <sys/param.h>

struct decision {
    struct cluster *cluster;
    json_t *connectors; /* A snapshot of the config store. */
    struct assignee *members;
};

static enum fit fit(void *context, size_t member, const char *connector) {
    const struct decision *decision = context;
    return roster_fit(decision->cluster->roster, decision->members[member].id, connector,
                      json_object_get(json_object_get(decision->connectors, connector), "config"));
}

static json_t *configured_units(json_t *connectors) {
    json_t *units = json_object(), *entry;
    const char *name;
    json_object_foreach(connectors, name, entry) {
        for (int task = CV_NONE; task < (int)json_array_size(json_object_get(entry, "tasks"));
             task++)
            units_add(units, name, task);
    }
    return units;
}

/* Gives the highest config offset among the members. One whose metadata makes no sense claims
 * nothing, and is still sent an assignment. */
static cv_status read_members(struct cluster *cluster, const struct group_round *round,
                              cv_arena *arena, struct assignee *members, int64_t *highest,
                              cv_error *err) {
    json_t *listed = json_object();
    cv_status status = CV_OK;
    for (size_t i = 0; i < round->member_count && status == CV_OK; i++) {
        struct metadata metadata;
        if (metadata_decode(round->members[i].metadata, arena, &metadata, err) != CV_OK) {
            log_at(CLUSTER_LOGGER, CV_LOG_WARN, "Member %s: %s", round->members[i].id,
                   err->message);
            metadata = (struct metadata){.url = "", .config_offset = -1, .classes = cv_cstr("")};
        } else {
            status = check_reach(cluster, metadata.url, err);
        }
        members[i] = (struct assignee){.id = round->members[i].id,
                                       .url = metadata.url,
                                       .is_culvert = metadata.classes.size > 0,
                                       .claims = metadata.owned ? metadata.owned->assigned : NULL};
        *highest = MAX(*highest, metadata.config_offset);
        json_object_set_new(listed, members[i].id,
                            json_pack("{ssso*}", "url", metadata.url, "classes",
                                      json_stringn(metadata.classes.data, metadata.classes.size)));
    }
    roster_set_members(cluster->roster, listed);
    json_decref(listed);
    return status;
}

static json_t *owners_after(const struct assignee *members, size_t count, bool eager) {
    json_t *owners = json_object();
    for (const struct assignee *member = members; member < members + count; member++) {
        json_t *units =
            json_object(); /* What is revoked counts until its owner has joined again. */
        units_add_all(units, eager ? NULL : member->claims);
        units_add_all(units, member->assigned);
        units_add_all(units, json_object_get(owners, member->url));
        json_object_set_new(owners, member->url, units);
    }
    return owners;
}

cv_status leader_assign(struct cluster *cluster, enum protocol protocol, struct group_round *round,
                        cv_arena *arena, json_t **owners, cv_error *err) {
    struct assignee *members = cv_arena_zero(arena, round->member_count, sizeof *members);
    int64_t highest = -1;
    if (read_members(cluster, round, arena, members, &highest, err) != CV_OK)
        return err->status;
    struct config_store *configs = cluster->parts.stores->configs;
    if (config_store_catch_up(configs, cluster->config->sync_ms, err) != CV_OK)
        log_failure(CLUSTER_LOGGER, CV_LOG_WARN, err);
    struct assignment assignment = {
        .version = protocol, .leader_id = round->member_id, .leader_url = cluster->parts.url};
    struct decision decision = {cluster, config_store_snapshot(configs, &assignment.config_offset),
                                members};
    assignment.config_mismatch = assignment.config_offset < highest;
    assignment.config_offset = MAX(assignment.config_offset, highest);
    if (!assignment.config_mismatch) {
        json_t *configured = configured_units(decision.connectors);
        struct assignor_round input = {.configured = configured,
                                       .members = members,
                                       .member_count = round->member_count,
                                       .eager = protocol == PROTOCOL_EAGER,
                                       .now = clock_ms(),
                                       .max_delay_ms = cluster->config->max_delay_ms,
                                       .fit = fit,
                                       .context = &decision};
        assignment.delay_ms = assignor_assign(&input, &cluster->memory);
        json_decref(configured);
    }
    *owners = owners_after(members, round->member_count, protocol == PROTOCOL_EAGER);
    for (size_t i = 0; i < round->member_count; i++) {
        assignment.assigned = members[i].assigned;
        assignment.revoked = members[i].revoked;
        round->members[i].assignment = assignment_encode(&assignment, arena);
        json_decref(members[i].assigned);
        json_decref(members[i].revoked);
    }
    json_decref(decision.connectors);
    return CV_OK;
}

static bool key_is_due(struct cluster *cluster) {
    json_t *key = config_store_session_key(cluster->parts.stores->configs);
    bool due =
        cluster->view.protocol == PROTOCOL_SESSIONED && session_key_is_due(cluster->config, key);
    json_decref(key);
    return due;
}

/* Taking the turn is also what fences the last leader's writer. */
static void renew_key(struct cluster *cluster) {
    struct config_store *configs = cluster->parts.stores->configs;
    cv_error err;
    cv_status status = config_store_take_turn(configs, &err);
    if (status == CV_OK) {
        if (key_is_due(cluster))
            status = config_store_put_session_key(configs, session_key_new(cluster->config), &err);
        config_store_end_turn(configs);
    }
    if (status != CV_OK)
        log_failure(CLUSTER_LOGGER, CV_LOG_WARN, &err);
}

static bool unit_exists(void *configs, const char *connector, int task) {
    struct wanted wanted = config_store_get(configs, connector);
    bool exists = wanted.entry && task < (int)json_array_size(wanted.tasks);
    wanted_release(&wanted);
    return exists;
}

void leader_take_office(struct cluster *cluster, bool is_new) {
    if (is_new || key_is_due(cluster))
        renew_key(cluster);
    status_store_sweep(cluster->parts.stores->statuses, unit_exists,
                       cluster->parts.stores->configs);
}

void leader_tend(struct cluster *cluster) {
    if (key_is_due(cluster))
        renew_key(cluster);
    roster_watch_failures(cluster->roster, cluster->parts.stores->statuses, cluster->view.owners);
}
