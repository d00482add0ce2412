/* heartbeat.c - MirrorHeartbeatConnector, whose records show that a route between clusters works.
 */
#include "connectors/mirror/mirror.h"
#include "connectors/mirror/topics.h"
#include "connectors/mirror/wire.h"

enum { LONGEST_WAIT_MS = 60000 };

struct heart {
    struct settings settings;
    struct timer timer;
};

static cv_status heart_start(void *state, cv_task *task, cv_error *err) {
    struct heart *self = state;
    self->timer = timer_of(self->settings.emit);
    return CV_OK;
}

static cv_status heart_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    return heart_start(state, task, err);
}

static cv_status heart_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct heart *self = state;
    if (!timer_rings(&self->timer)) {
        cv_task_wait(task, -1, timer_left(&self->timer, LONGEST_WAIT_MS));
        return CV_OK;
    }
    cv_arena *arena = cv_batch_arena(batch);
    cv_str source = self->settings.source_alias, target = self->settings.target_alias;
    cv_str texts[] = {cv_cstr("sourceClusterAlias"), source, cv_cstr("targetClusterAlias"), target};
    int64_t now = cv_now_ms();
    add_own_record(batch, cv_cstr(HEARTBEATS), source_partition(texts, CV_NONE, arena),
                   wire_heartbeat_key(source, target, arena), wire_heartbeat_value(now, arena),
                   now);
    cv_task_set_caught_up(task);
    return CV_OK;
}

static cv_status connector_start(void *state, cv_task *task, cv_error *err) {
    struct settings *settings = state;
    if (settings_bind(task, settings, err) != CV_OK)
        return err->status;
    if (!settings->enabled)
        return CV_OK;
    return topics_create_own(task, settings, TARGET, cv_cstr(HEARTBEATS),
                             "heartbeats.topic.replication.factor", err);
}

static cv_status connector_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                                cv_error *err) {
    const struct settings *settings = state;
    if (settings->enabled && schedule_is_on(settings->emit))
        cv_plan_add(plan);
    return CV_OK;
}

static cv_status connector_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                         bool *managed, cv_error *err) {
    static const struct offset_shape shape = {{"sourceClusterAlias", "targetClusterAlias"},
                                              .always_zero = true};
    return check_offsets(&shape, offsets, count, managed, err);
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .state_size = sizeof(struct settings),
    .task_class = MIRROR_PACKAGE "MirrorHeartbeatTask",
    .start = connector_start,
    .plan = connector_plan,
    .alter_offsets = connector_alter_offsets,
};

const cv_source mirror_heartbeats = {
    .plugin = {.abi = CV_ABI(source),
               .name = "MirrorHeartbeatConnector",
               .aliases = CV_ALIASES(MIRROR_PACKAGE "MirrorHeartbeatConnector"),
               .state_size = sizeof(struct heart),
               .data = (void *)&heartbeat_table},
    .connector = &connector,
    .start = heart_start,
    .poll = heart_poll,
    .begin_run = heart_begin_run,
};
