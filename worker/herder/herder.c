/* herder.c - the herder's thread, and the inbox through which others reach it. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#define STUCK_MS 10000
/* Runners are told of the lease when it has grown by this much. */
#define LEASE_STEP_MS 250

void herder_post(struct herder *herder, json_t *event) {
    pthread_mutex_lock(&herder->lock);
    json_array_append_new(herder->inbox, event);
    herder->posted++;
    pthread_mutex_unlock(&herder->lock);
    waker_signal(herder->waker);
}

bool herder_claim(struct herder *herder, json_t *set, const char *name) {
    pthread_mutex_lock(&herder->lock);
    bool was_free = !json_object_get(set, name);
    json_object_set_new(set, name, json_null());
    pthread_mutex_unlock(&herder->lock);
    return was_free;
}

void herder_unclaim(struct herder *herder, json_t *set, const char *name) {
    pthread_mutex_lock(&herder->lock);
    json_object_del(set, name);
    pthread_mutex_unlock(&herder->lock);
}

static void post(void *herder, json_t *event) { herder_post(herder, event); }

/* The herder hears first, so that the cluster waits for the stops that the change calls for. */
static void on_config_event(void *context, json_t *event) {
    struct herder *herder = context;
    int64_t position = member_integer(event, "rebalance");
    herder_post(herder, event);
    if (herder->parts.cluster && position > 0)
        cluster_note_change(herder->parts.cluster, position);
}

static void on_topic_forgotten(void *herder, const char *connector) {
    herder_post(herder, json_pack("{ssss}", "type", "forget_topics", "connector", connector));
}

int64_t longest_stop_ms(const struct herder *herder) {
    return 2 * MIN(herder->parts.site->worker->task_shutdown_timeout_ms, INT32_MAX) + SETTLE_MS;
}

static bool any_stopping(struct herder *herder) {
    const char *name;
    json_t *stopping;
    json_object_foreach(herder->unsettled, name, stopping) {
        if (json_is_true(stopping))
            return true;
    }
    return false;
}

static void await_stops(void *context) {
    struct herder *herder = context;
    int64_t deadline = clock_after(longest_stop_ms(herder));
    pthread_mutex_lock(&herder->lock);
    uint64_t posted = herder->posted;
    while ((herder->handled < posted || any_stopping(herder)) &&
           clock_await(&herder->changed, &herder->lock, deadline))
        ;
    pthread_mutex_unlock(&herder->lock);
}

bool herder_await_settled(struct herder *herder, const char *name, int64_t ms) {
    int64_t deadline = clock_after(ms);
    pthread_mutex_lock(&herder->lock);
    uint64_t posted = herder->posted;
    bool settled;
    while (!(settled = herder->handled >= posted && !json_object_get(herder->unsettled, name)) &&
           clock_await(&herder->changed, &herder->lock, deadline))
        ;
    pthread_mutex_unlock(&herder->lock);
    return settled;
}

static void restart(struct herder *herder, struct local *local, struct slot *slot) {
    if (!slot->shown)
        return;
    slot->restart_wanted = true;
    slot_show(herder, local, slot, "RESTARTING", NULL, NULL);
}

static void restart_chosen(struct herder *herder, struct local *local, const json_t *event) {
    size_t count =
        member_flag(event, "include_tasks") ? local->slot_count : MIN(local->slot_count, 1);
    for (struct slot *slot = local->slots; slot < local->slots + count; slot++)
        if (!member_flag(event, "only_failed") || slot->phase == PHASE_FAILED ||
            slot->phase == PHASE_WAITING)
            restart(herder, local, slot);
}

static void handle_connector_event(struct herder *herder, const json_t *event) {
    const char *name = member_text(event, "connector");
    struct local *local =
        member_is(event, "type", "changed") ? local_get(herder, name) : local_find(herder, name);
    if (!local)
        return;
    if (member_is(event, "type", "answer")) {
        if (local->runner == member_integer(event, "runner"))
            local_send(herder, local, json_incref(json_object_get(event, "message")));
        return;
    }
    if (member_is(event, "type", "taps"))
        taps_share(herder, local);
    size_t index = (size_t)member_integer(event, "task") + 1;
    if (member_is(event, "type", "restart"))
        restart_chosen(herder, local, event);
    else if (member_is(event, "type", "restart_unit") && index < local->slot_count)
        restart(herder, local, &local->slots[index]);
    for (size_t i = 1; member_is(event, "type", "forget_topics") && i < local->slot_count; i++)
        if (slot_is_live(&local->slots[i]))
            slot_order(herder, local, &local->slots[i], "forget_topics", NULL);
    reconcile(herder, local);
}

static void reconcile_due(struct herder *herder, int64_t now) {
    herder->next_due = INT64_MAX;
    for (struct local *local = LIST_FIRST(&herder->locals), *next; local; local = next) {
        next = LIST_NEXT(local, link);
        if (local->due <= now)
            reconcile(herder, local);
        else
            herder->next_due = MIN(herder->next_due, local->due);
    }
}

/* A lease that has run out stays so until the next assignment: others may have our units by now. */
static void watch_lease(struct herder *herder) {
    if (herder->lease_until == 0 || clock_ms() < herder->lease_until)
        return;
    log_at(
        HERDER_LOGGER, CV_LOG_WARN,
        "This worker has lost touch with its group, and stops its work until it has joined again");
    herder->lease_until = 0;
    reconcile_due(herder, INT64_MAX);
    cluster_request_join(herder->parts.cluster);
}

static void renew_lease(struct herder *herder, int64_t until) {
    herder->lease_until = MAX(until, 1);
    watch_lease(herder);
    if (herder->lease_until < herder->lease_told + LEASE_STEP_MS)
        return;
    herder->lease_told = until;
    struct local *local;
    LIST_FOREACH(local, &herder->locals, link) { local_send_lease(herder, local); }
}

static void take_assignment(struct herder *herder, const json_t *event) {
    json_decref(herder->owned);
    herder->owned = json_incref(json_object_get(event, "units"));
    herder->assigned_position = member_integer(event, "position");
    if (json_object_get(event, "until")) {
        renew_lease(herder, MAX(member_integer(event, "until"), herder->lease_until));
        herder->ready = true;
    }
    const char *name;
    json_t *unused;
    json_object_foreach(herder->owned, name, unused) { local_get(herder, name); }
    reconcile_due(herder, INT64_MAX);
}

static void share_levels(struct herder *herder) {
    struct local *local;
    LIST_FOREACH(local, &herder->locals, link) {
        local_send(herder, local, json_pack("{ssso}", "type", "levels", "levels", log_levels()));
    }
}

static void handle_event(struct herder *herder, const json_t *event) {
    if (member_is(event, "type", "close")) {
        herder->closing = true;
        reconcile_due(herder, INT64_MAX);
    } else if (member_is(event, "type", "assign")) {
        take_assignment(herder, event);
    } else if (member_is(event, "type", "lease")) {
        if (herder->lease_until > 0)
            renew_lease(herder, member_integer(event, "until"));
    } else if (member_is(event, "type", "level")) {
        int level = log_level_parse(member_text(event, "level"));
        json_decref(level >= 0 ? log_set_level(member_text(event, "logger"), level) : NULL);
        share_levels(herder);
    } else if (member_is(event, "type", "plugins")) {
        herder->plugins = PLUGINS_FRESH;
        reconcile_due(herder, INT64_MAX);
        herder->plugins = PLUGINS_UNCHECKED;
    } else if (member_is(event, "type", "levels")) {
        share_levels(herder);
    } else {
        handle_connector_event(herder, event);
    }
}

static void empty_inbox(struct herder *herder) {
    pthread_mutex_lock(&herder->lock);
    json_t *events = herder->inbox, *event;
    herder->inbox = json_array();
    pthread_mutex_unlock(&herder->lock);
    size_t i;
    json_array_foreach(events, i, event) { handle_event(herder, event); }
    pthread_mutex_lock(&herder->lock);
    herder->handled += json_array_size(events);
    pthread_cond_broadcast(&herder->changed);
    pthread_mutex_unlock(&herder->lock);
    json_decref(events);
}

static void *herder_thread(void *argument) {
    struct herder *herder = argument;
    while (!herder->closing || !LIST_EMPTY(&herder->locals)) {
        struct epoll_event ready[64];
        int64_t due = MIN(herder->next_due, herder->lease_until ? herder->lease_until : INT64_MAX);
        herder->busy_since = 0;
        int count = epoll_wait(herder->events, ready, CV_COUNT(ready), clock_left(due, INT_MAX));
        herder->busy_since = clock_ms();
        watch_lease(herder);
        for (int i = 0; i < count; i++) {
            struct local *local = ready[i].data.ptr;
            if (!local) {
                waker_clear(herder->waker);
                continue;
            }
            if (ready[i].events & EPOLLOUT)
                local_flush(herder, local);
            if (read_reports(herder, local))
                reconcile(herder, local);
        }
        if (clock_ms() >= herder->next_due)
            reconcile_due(herder, clock_ms());
        empty_inbox(herder);
    }
    herder->busy_since = 0;
    return NULL;
}

struct herder *herder_start(const struct herder_parts *parts) {
    struct herder *herder = cv_alloc(1, sizeof *herder);
    *herder = (struct herder){
        .parts = *parts,
        .configs = parts->stores->configs,
        .statuses = parts->stores->statuses,
        .waker = waker_new(),
        .errands = crew_new(),
        .events = epoll_create1(EPOLL_CLOEXEC),
        .next_due = INT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .inbox = json_array(),
        .unsettled = json_object(),
        .plans = json_object(),
        .fencing = json_object(),
        .held = json_object(),
        .replaying = json_object(),
        .progress = json_object(),
        .usage = json_object(),
        .started_at = clock_wall_ms(),
    };
    if (epoll_ctl(herder->events, EPOLL_CTL_ADD, herder->waker,
                  &(struct epoll_event){.events = EPOLLIN}) != 0 ||
        pthread_create(&herder->thread, NULL, herder_thread, herder) != 0)
        abort();
    config_store_listen(herder->configs, on_config_event, herder);
    status_store_listen(herder->statuses, on_topic_forgotten, herder);
    if (parts->cluster)
        cluster_start(parts->cluster, &(struct cluster_hooks){post, await_stops, herder});
    return herder;
}

void herder_set_ready(struct herder *herder) { herder->ready = true; }

void herder_stop(struct herder *herder) {
    herder_post(herder, json_pack("{ss}", "type", "close"));
    pthread_join(herder->thread, NULL);
    pthread_mutex_lock(&herder->lock);
    herder->stopped = true;
    pthread_cond_broadcast(&herder->changed);
    pthread_mutex_unlock(&herder->lock);
}

void herder_free(struct herder *herder) {
    crew_free(herder->errands);
    config_store_listen(herder->configs, NULL, NULL);
    status_store_listen(herder->statuses, NULL, NULL);
    json_decref(herder->owned);
    json_decref(herder->plans);
    json_decref(herder->fencing);
    json_decref(herder->inbox);
    json_decref(herder->unsettled);
    json_decref(herder->held);
    json_decref(herder->replaying);
    json_decref(herder->progress);
    json_decref(herder->usage);
    close(herder->waker);
    close(herder->events);
    free(herder);
}

enum health herder_health(struct herder *herder) {
    int64_t since = herder->busy_since;
    if (!herder->ready)
        return HEALTH_STARTING;
    bool cut_off = herder->parts.cluster && clock_ms() >= herder->lease_until;
    return cut_off || (since != 0 && clock_ms() - since > STUCK_MS) ? HEALTH_STUCK : HEALTH_GOOD;
}

const struct site *herder_site(const struct herder *herder) { return herder->parts.site; }
const char *herder_cluster_id(const struct herder *herder) { return herder->parts.cluster_id; }

void herder_share_log_levels(struct herder *herder) {
    herder_post(herder, json_pack("{ss}", "type", "levels"));
}
