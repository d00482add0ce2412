/* reconcile.c - decides which units to start and stop. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/cluster/protocol.h"
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* What should become of one unit. */
struct goal {
    bool exists, ours, runs, paused;
    int64_t revision; /* A failure stands until this changes. */
};

static struct goal goal_of(const struct herder *herder, const struct local *local,
                           const struct wanted *wanted, const struct slot *slot) {
    bool is_task = slot->number != CV_NONE;
    struct goal goal = {
        .exists =
            is_task ? (size_t)slot->number < json_array_size(wanted->tasks) : wanted->entry != NULL,
        .ours = !herder->parts.cluster ||
                (herder->lease_until > 0 && units_have(herder->owned, local->name, slot->number)),
        .paused = wanted->target == TARGET_PAUSED,
    };
    if (goal.exists && goal.ours && wanted->target != TARGET_STOPPED)
        goal.revision = is_task ? wanted->tasks_revision : wanted->revision;
    /* Pausing stops the instance, but tasks stay, to keep their place in a consumer group. */
    goal.runs = goal.revision != 0 && (is_task || !goal.paused) && !herder->closing;
    /* New tasks wait for the rebalance, by which every member has stopped the old ones. */
    if (is_task && herder->parts.cluster && wanted->tasks_revision > herder->assigned_position)
        goal.runs = false;
    return goal;
}

static void stop(struct herder *herder, struct local *local, struct slot *slot) {
    slot->phase = PHASE_STOPPING;
    slot->due = clock_after(herder->parts.site->worker->task_shutdown_timeout_ms);
    slot_order(herder, local, slot, "stop", NULL);
    if (slot->number == CV_NONE)
        errand_publish(herder, local->name, NULL);
}

static void start(struct herder *herder, struct local *local, struct slot *slot,
                  const struct wanted *wanted, struct goal goal) {
    bool is_task = slot->number != CV_NONE;
    slot->revision = goal.revision;
    slot->paused = goal.paused;
    slot->epoch = ++herder->last_epoch;
    slot->started_at = clock_ms();
    json_decref(slot->earlier);
    slot->earlier = json_incref(slot->progress);
    cv_error err;
    if (!local->channel && local_spawn_runner(herder, local, &err) != CV_OK) {
        char *trace = error_text(&err, "\n");
        slot_fail(herder, local, slot, trace, true);
        free(trace);
        return;
    }
    slot->phase = PHASE_STARTING;
    slot_order(herder, local, slot, "start",
               json_pack("{sisosOsO*sbsb}", "tasks", (int)json_array_size(wanted->tasks), "taps",
                         taps_for(herder, local, slot), "config",
                         is_task ? wanted->applied : wanted->config, "task_config",
                         is_task ? json_array_get(wanted->tasks, (size_t)slot->number) : NULL,
                         "trusted", is_task ? wanted->applied_trusted : wanted->trusted, "paused",
                         goal.paused));
}

static void steer_live(struct herder *herder, struct local *local, struct slot *slot,
                       struct goal goal) {
    if (slot->phase == PHASE_STOPPING)
        return;
    if (!goal.runs || goal.revision != slot->revision || slot->restart_wanted || local->doomed) {
        stop(herder, local, slot);
    } else if (goal.paused != slot->paused) {
        slot->paused = goal.paused;
        slot_order(herder, local, slot, goal.paused ? "pause" : "resume", NULL);
    }
}

static void steer_resting(struct slot *slot, struct goal goal) {
    if (slot->restart_wanted || goal.revision != slot->revision) {
        slot->phase = PHASE_IDLE;
        slot->failures = 0;
        slot->restart_wanted = false;
    } else if (slot->phase == PHASE_WAITING && (!goal.runs || clock_ms() >= slot->due)) {
        slot->phase = PHASE_IDLE;
    }
}

/* A unit that is running, waiting or failed has its status from its reports. */
static void show_goal(struct herder *herder, struct local *local, struct slot *slot,
                      const struct wanted *wanted, struct goal goal) {
    if (!goal.exists) {
        if (slot->shown)
            status_store_remove(herder->statuses, local->name, slot->number);
        slot_withdraw(herder, local, slot);
    } else if (slot->phase != PHASE_IDLE) {
        return;
    } else if (!goal.ours) {
        if (slot->shown)
            slot_show(herder, local, slot, "UNASSIGNED", NULL, NULL);
        slot_withdraw(herder, local, slot);
    } else if (slot->number == CV_NONE && wanted->target != TARGET_RUNNING && !herder->closing) {
        slot_show(herder, local, slot, goal.paused ? "PAUSED" : "STOPPED", NULL,
                  connector_version(herder, wanted->config));
    } else if (!goal.runs || !member_is(slot->shown, "state", "RESTARTING")) {
        slot_show(herder, local, slot, "UNASSIGNED", NULL, NULL);
    }
}

/* A thread cannot be killed by itself, so the runner goes: but only after its other units have had
 * their time to stop cleanly. */
static void watch_for_hangs(struct local *local) {
    bool all_overdue = true;
    for (size_t i = 0; i < local->slot_count; i++) {
        struct slot *slot = &local->slots[i];
        if (slot->phase == PHASE_STOPPING && clock_ms() >= slot->due) {
            local->doomed = true;
            slot->due = INT64_MAX;
        }
        all_overdue &=
            !slot_is_live(slot) || (slot->phase == PHASE_STOPPING && slot->due == INT64_MAX);
    }
    if (local->doomed && all_overdue)
        channel_kill(local->channel);
}

static bool any_in(const struct local *local, enum phase first, enum phase last) {
    for (size_t i = 0; i < local->slot_count; i++)
        if (local->slots[i].phase >= first && local->slots[i].phase <= last)
            return true;
    return false;
}

static bool is_held(struct herder *herder, const struct local *local) {
    pthread_mutex_lock(&herder->lock);
    bool held = json_object_get(herder->held, local->name);
    pthread_mutex_unlock(&herder->lock);
    return held;
}

static void start_idle(struct herder *herder, struct local *local, const struct wanted *wanted) {
    struct slot *end = local->slots + local->slot_count;
    bool any = false;
    for (struct slot *slot = local->slots; slot < end; slot++)
        any |= slot->phase == PHASE_IDLE && goal_of(herder, local, wanted, slot).runs;
    enum upgrade upgrade = any ? upgrade_needed(herder, local) : UPGRADE_NONE;
    for (struct slot *slot = local->slots; slot < end; slot++) {
        struct goal goal = goal_of(herder, local, wanted, slot);
        if (upgrade == UPGRADE_NONE && slot->phase == PHASE_IDLE && goal.runs) {
            start(herder, local, slot, wanted, goal);
        } else if (upgrade == UPGRADE_RUNNER && slot_is_live(slot)) {
            slot_show(herder, local, slot, "RESTARTING", NULL, NULL);
            stop(herder, local, slot);
        }
    }
}

static void publish_outlook(struct herder *herder, struct local *local) {
    local->due = INT64_MAX;
    for (size_t i = 0; i < local->slot_count; i++)
        if (local->slots[i].phase == PHASE_WAITING || local->slots[i].phase == PHASE_STOPPING)
            local->due = MIN(local->due, local->slots[i].due);
    herder->next_due = MIN(herder->next_due, local->due);

    pthread_mutex_lock(&herder->lock);
    bool stopping = any_in(local, PHASE_STOPPING, PHASE_STOPPING);
    if (stopping || any_in(local, PHASE_STARTING, PHASE_STARTING))
        json_object_set_new(herder->unsettled, local->name, json_boolean(stopping));
    else
        json_object_del(herder->unsettled, local->name);
    pthread_mutex_unlock(&herder->lock);
}

void reconcile(struct herder *herder, struct local *local) {
    struct wanted wanted = config_store_get(herder->configs, local->name);
    local_grow(local, 1 + json_array_size(wanted.tasks));
    watch_for_hangs(local);
    for (struct slot *slot = local->slots; slot < local->slots + local->slot_count; slot++) {
        struct goal goal = goal_of(herder, local, &wanted, slot);
        if (slot_is_live(slot))
            steer_live(herder, local, slot, goal);
        else
            steer_resting(slot, goal);
        show_goal(herder, local, slot, &wanted, goal);
    }
    /* Once everything has stopped, a fresh runner takes over, so a full restart sheds any leak. */
    if (local->channel && !any_in(local, PHASE_STARTING, PHASE_STOPPING))
        local_release_runner(herder, local);

    /* Work can move between tasks, so the old ones must have committed before new ones start. */
    if (!any_in(local, PHASE_STOPPING, PHASE_STOPPING) && !is_held(herder, local))
        start_idle(herder, local, &wanted);
    publish_outlook(herder, local);
    if (!local->channel && (!wanted.entry || herder->closing))
        local_free(herder, local);
    wanted_release(&wanted);
}
