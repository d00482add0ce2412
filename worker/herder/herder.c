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

void herder_post(struct herder *herder, json_t *event) {
    pthread_mutex_lock(&herder->lock);
    json_array_append_new(herder->inbox, event);
    herder->posted++;
    pthread_mutex_unlock(&herder->lock);
    waker_signal(herder->waker);
}

static void on_config_event(void *herder, json_t *event) { herder_post(herder, event); }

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

static void handle_event(struct herder *herder, const json_t *event) {
    struct local *local;
    if (member_is(event, "type", "close")) {
        herder->closing = true;
        reconcile_due(herder, INT64_MAX);
    } else if (member_is(event, "type", "levels")) {
        LIST_FOREACH(local, &herder->locals, link) {
            local_send(herder, local,
                       json_pack("{ssso}", "type", "levels", "levels", log_levels()));
        }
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
        herder->busy_since = 0;
        int count = epoll_wait(herder->events, ready, CV_COUNT(ready),
                               clock_left(herder->next_due, INT_MAX));
        herder->busy_since = clock_ms();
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
        .configs = config_store_new(on_config_event, herder),
        .statuses = status_store_new(parts->worker_id),
        .waker = waker_new(),
        .write_lock = PTHREAD_MUTEX_INITIALIZER,
        .events = epoll_create1(EPOLL_CLOEXEC),
        .next_due = INT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .inbox = json_array(),
        .unsettled = json_object(),
        .held = json_object(),
        .progress = json_object(),
    };
    if (epoll_ctl(herder->events, EPOLL_CTL_ADD, herder->waker,
                  &(struct epoll_event){.events = EPOLLIN}) != 0 ||
        pthread_create(&herder->thread, NULL, herder_thread, herder) != 0)
        abort();
    return herder;
}

void herder_set_ready(struct herder *herder) { herder->ready = true; }

void herder_stop(struct herder *herder) {
    herder_post(herder, json_pack("{ss}", "type", "close"));
    pthread_join(herder->thread, NULL);
}

void herder_free(struct herder *herder) {
    config_store_free(herder->configs);
    status_store_free(herder->statuses);
    json_decref(herder->inbox);
    json_decref(herder->unsettled);
    json_decref(herder->held);
    json_decref(herder->progress);
    close(herder->waker);
    close(herder->events);
    free(herder);
}

enum health herder_health(struct herder *herder) {
    int64_t since = herder->busy_since;
    if (!herder->ready)
        return HEALTH_STARTING;
    return since != 0 && clock_ms() - since > STUCK_MS ? HEALTH_STUCK : HEALTH_GOOD;
}

const struct site *herder_site(const struct herder *herder) { return herder->parts.site; }
const char *herder_cluster_id(const struct herder *herder) { return herder->parts.cluster_id; }

void herder_share_log_levels(struct herder *herder) {
    herder_post(herder, json_pack("{ss}", "type", "levels"));
}
