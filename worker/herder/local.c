/* local.c - the herder's records of connectors, and their runners' channels. */
#include "worker/herder/local.h"

#include "worker/base/config_json.h"
#include "worker/launcher/job.h"
#include <search.h>
#include <stdlib.h>
#include <sys/epoll.h>

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct local *local_find(struct herder *herder, const char *name) {
    struct local **found = tfind(&name, &herder->locals_by_name, by_name);
    return found ? *found : NULL;
}

struct local *local_get(struct herder *herder, const char *name) {
    struct local *local = local_find(herder, name);
    if (local)
        return local;
    local = cv_alloc(1, sizeof *local);
    local->name = cv_strdup(cv_cstr(name));
    LIST_INSERT_HEAD(&herder->locals, local, link);
    tsearch(local, &herder->locals_by_name, by_name);
    return local;
}

void local_free(struct herder *herder, struct local *local) {
    pthread_mutex_lock(&herder->lock);
    json_object_del(herder->progress, local->name);
    json_object_del(herder->usage, local->name);
    pthread_mutex_unlock(&herder->lock);
    tdelete(local, &herder->locals_by_name, by_name);
    LIST_REMOVE(local, link);
    for (size_t i = 0; i < local->slot_count; i++) {
        json_decref(local->slots[i].shown);
        json_decref(local->slots[i].progress);
        json_decref(local->slots[i].earlier);
    }
    free(local->slots);
    free(local->name);
    free(local);
}

void local_grow(struct local *local, size_t slot_count) {
    if (slot_count > local->slot_count)
        local->slots = cv_realloc(local->slots, slot_count, sizeof *local->slots);
    for (; local->slot_count < slot_count; local->slot_count++)
        local->slots[local->slot_count] = (struct slot){.number = (int)local->slot_count - 1};
}

static void watch(struct herder *herder, struct local *local, int operation, uint32_t events) {
    struct epoll_event event = {.events = events, .data.ptr = local};
    epoll_ctl(herder->events, operation, channel_fd(local->channel), &event);
}

cv_status local_spawn_runner(struct herder *herder, struct local *local, cv_error *err) {
    local->catalog = herder->parts.site->catalog;
    local->channel = runner_spawn(herder->parts.launcher, herder->parts.site, err);
    if (!local->channel)
        return err->status;
    local->runner = ++herder->last_epoch;
    watch(herder, local, EPOLL_CTL_ADD, EPOLLIN | EPOLLOUT);
    if (herder->parts.cluster)
        local_send_lease(herder, local);
    return CV_OK;
}

void local_release_runner(struct herder *herder, struct local *local) {
    usage_follow(herder, local->name, 0);
    watch(herder, local, EPOLL_CTL_DEL, 0);
    channel_free(local->channel);
    local->channel = NULL;
    local->doomed = false;
}

void local_flush(struct herder *herder, struct local *local) {
    watch(herder, local, EPOLL_CTL_MOD,
          channel_flush(local->channel) ? EPOLLIN : EPOLLIN | EPOLLOUT);
}

void local_send(struct herder *herder, struct local *local, json_t *message) {
    if (!local->channel) {
        json_decref(message);
        return;
    }
    channel_send(local->channel, message);
    local_flush(herder, local);
}

void local_send_lease(struct herder *herder, struct local *local) {
    local_send(herder, local,
               json_pack("{sssI}", "type", "lease", "until", (json_int_t)herder->lease_until));
}

void slot_order(struct herder *herder, struct local *local, const struct slot *slot,
                const char *type, json_t *members) {
    json_t *order = json_pack("{sssssisI}", "type", type, "connector", local->name, "task",
                              slot->number, "epoch", slot->epoch);
    if (members)
        json_object_update_new(order, members);
    local_send(herder, local, order);
}

void slot_show(struct herder *herder, struct local *local, struct slot *slot, const char *state,
               const char *trace, const char *version) {
    json_t *shown = json_pack("{ssss?ss?}", "state", state, "trace", trace, "version",
                              version ? version : member_text(slot->shown, "version"));
    if (!json_equal(shown, slot->shown)) {
        slot_publish(herder, local, slot, json_copy(shown));
        status_store_put(herder->statuses, local->name, slot->number, state, trace,
                         member_text(shown, "version"));
    }
    json_decref(slot->shown);
    slot->shown = shown;
}

void slot_withdraw(struct herder *herder, struct local *local, struct slot *slot) {
    if (slot->shown)
        slot_publish(herder, local, slot, json_pack("{sn}", "state"));
    json_decref(slot->shown);
    slot->shown = NULL;
}

void slot_publish(struct herder *herder, struct local *local, struct slot *slot, json_t *members) {
    json_object_update_missing(members, slot->progress);
    json_decref(slot->progress);
    slot->progress = members;

    pthread_mutex_lock(&herder->lock);
    if (!json_object_get(herder->progress, local->name))
        json_object_set_new(herder->progress, local->name, json_array());
    json_t *units = json_object_get(herder->progress, local->name);
    while (json_array_size(units) < local->slot_count)
        json_array_append_new(units, json_null());
    json_array_set(units, (size_t)slot->number + 1, members);
    pthread_mutex_unlock(&herder->lock);
}
