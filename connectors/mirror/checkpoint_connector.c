/* checkpoint_connector.c - finds the groups that read mirrored topics, and plans. */
#include "connectors/mirror/groups.h"
#include "connectors/mirror/mirror.h"
#include "connectors/mirror/topics.h"

#include <sys/param.h>

struct connector {
    struct settings settings;
    struct cluster source;
    struct filter groups, topics;
    struct timer refresh;
    bool met_outage;
    cv_buffer found; /* The groups' names, escaped, with commas between them. */
};

/* A group whose offsets cannot be read just now is kept, for its task to try again. */
static bool is_of_interest(struct connector *self, struct request *request, const char *group) {
    const rd_kafka_topic_partition_list_t *offsets;
    cv_error err;
    if (group_await_offsets(request, group, &offsets, &err) != CV_OK) {
        warn_of(self->source.task, &err);
        self->met_outage |= err.status == CV_ERR_RETRY;
        return err.status == CV_ERR_RETRY;
    }
    for (int i = 0; i < offsets->cnt; i++)
        if (filter_passes(&self->topics, cv_cstr(offsets->elems[i].topic)))
            return true;
    return false;
}

static void sift(struct connector *self, const cv_str *groups, size_t count, cv_buffer *found) {
    cv_arena *arena = cv_arena_new();
    struct request *requests[GROUPS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        requests[i] = group_ask_offsets(&self->source, groups[i].data, arena);
    for (size_t i = 0; i < count && !cv_task_is_stopping(self->source.task); i++) {
        if (!is_of_interest(self, requests[i], groups[i].data))
            continue;
        cv_buffer_add_cstr(found, found->size ? "," : "");
        group_escape(groups[i], found);
    }
    cv_arena_free(arena);
}

static cv_status refresh(struct connector *self, cv_task *task, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    cv_list groups = {0};
    cv_buffer found = {0};
    cv_status status = groups_list(&self->source, &self->groups, arena, &groups, err);
    for (size_t i = 0; i < groups.count && !cv_task_is_stopping(task); i += GROUPS_AT_ONCE)
        sift(self, groups.items + i, MIN(groups.count - i, GROUPS_AT_ONCE), &found);
    cv_arena_free(arena);
    if (self->met_outage)
        status = cluster_renew(&self->source, err);
    self->met_outage = false;
    if (status != CV_OK || cv_str_equal(cv_buffer_str(&found), cv_buffer_str(&self->found))) {
        cv_buffer_free(&found);
        return status;
    }
    cv_buffer_free(&self->found);
    self->found = found;
    cv_task_replan(task);
    return CV_OK;
}

static bool has_work(const struct settings *settings) {
    return settings->enabled && schedule_is_on(settings->emit);
}

static cv_status connector_start(void *state, cv_task *task, cv_error *err) {
    struct connector *self = state;
    const struct settings *settings = &self->settings;
    cv_arena *arena = cv_task_arena(task);
    if (settings_bind(task, &self->settings, err) != CV_OK)
        return err->status;
    if (!has_work(settings))
        return CV_OK;
    self->refresh = timer_of(settings->refresh);
    timer_rings(&self->refresh);
    if (filter_init(&self->groups, settings->groups, settings->excluded_groups, arena, err) !=
            CV_OK ||
        filter_init(&self->topics, settings->topics, settings->excluded_topics, arena, err) !=
            CV_OK ||
        cluster_open_for_groups(&self->source, task, settings, SOURCE, err) != CV_OK ||
        topics_create_own(task, settings, TARGET, name_of_checkpoints(settings, arena),
                          "checkpoints.topic.replication.factor", err) != CV_OK)
        return err->status;
    return refresh(self, task, err);
}

static cv_status connector_watch(void *state, cv_task *task, cv_error *err) {
    struct connector *self = state;
    if (has_work(&self->settings) && timer_rings(&self->refresh) &&
        refresh(self, task, err) != CV_OK)
        timer_failed(&self->refresh, task, err);
    return CV_OK;
}

static cv_status connector_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                                cv_error *err) {
    plan_shares(plan, max_tasks, ASSIGNED_GROUPS,
                cv_buffer_str(&((struct connector *)state)->found));
    return CV_OK;
}

static void connector_stop(void *state, cv_task *task) {
    struct connector *self = state;
    cluster_close(&self->source);
    cv_buffer_free(&self->found);
}

static cv_status connector_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                         bool *managed, cv_error *err) {
    static const struct offset_shape shape = {{"group", "topic"}, true, true};
    return check_offsets(&shape, offsets, count, managed, err);
}

const cv_connector mirror_checkpoint_connector = {
    .abi = CV_ABI(connector),
    .state_size = sizeof(struct connector),
    .task_class = MIRROR_PACKAGE "MirrorCheckpointTask",
    .start = connector_start,
    .plan = connector_plan,
    .watch = connector_watch,
    .alter_offsets = connector_alter_offsets,
    .stop = connector_stop,
};
