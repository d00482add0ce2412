/* source_connector.c - finds the partitions to mirror, looks after their copies, and plans. */
#include "connectors/mirror/mirror.h"
#include "connectors/mirror/topics.h"

#define TOPICS_HINT "Correct topics or topics.exclude. A single run does not wait for a topic."

struct connector {
    struct mirror mirror;
    struct timer refresh, sync_configs, sync_acls;
    cv_buffer partitions; /* Such as "orders-0,orders-1". */
    cv_arena *scratch;
};

/* A single run cannot wait for a topic. Heartbeats, which are mirrored unasked, do not count. */
static cv_status expect_topics(const struct mirror *mirror, struct topics topics, cv_error *err) {
    cv_list asked = mirror->settings.topics;
    for (size_t i = 0; i < asked.count; i++) {
        bool found = !cv_topic_is_valid(asked.items[i]); /* A pattern names no one topic. */
        for (size_t at = 0; at < topics.count && !found; at++)
            found = cv_str_equal(topics.items[at].name, asked.items[i]);
        if (found)
            continue;
        cv_fail(err, CV_ERR_CONFIG,
                "`topics` names \"%s\", but the source cluster has no such topic to mirror",
                asked.items[i].data);
        return cv_hint(err, TOPICS_HINT);
    }
    for (size_t at = 0; at < topics.count; at++)
        if (filter_passes(&mirror->topics, topics.items[at].name))
            return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "no topic of the source cluster matches `topics`");
    return cv_hint(err, TOPICS_HINT);
}

/* The copies are made before any task writes to them, or a broker would make them with one
 * partition and its own settings. */
static cv_status refresh(struct connector *self, cv_error *err) {
    struct topics topics;
    if (topics_survey(&self->mirror, self->scratch, &topics, err) != CV_OK ||
        (cv_task_runs_once(self->mirror.source.task) &&
         expect_topics(&self->mirror, topics, err) != CV_OK) ||
        topics_create(&self->mirror, topics, err) != CV_OK)
        return err->status;
    cv_buffer found = {0};
    for (const struct topic *topic = topics.items; topic < topics.items + topics.count; topic++)
        for (int32_t number = 0; number < topic->partitions; number++)
            cv_buffer_printf(&found, "%s%s-%d", found.size ? "," : "", topic->name.data, number);
    if (!cv_str_equal(cv_buffer_str(&found), cv_buffer_str(&self->partitions)))
        cv_task_replan(self->mirror.source.task);
    cv_buffer_free(&self->partitions);
    self->partitions = found;
    return CV_OK;
}

static cv_status sync_configs(struct connector *self, cv_error *err) {
    struct topics topics;
    if (topics_survey(&self->mirror, self->scratch, &topics, err) != CV_OK)
        return err->status;
    return topics_sync_settings(&self->mirror, topics, err);
}

/* The tasks go on with what they have, so nothing here fails the connector. */
static cv_status connector_watch(void *state, cv_task *task, cv_error *err) {
    struct connector *self = state;
    if (!self->mirror.settings.enabled)
        return CV_OK;
    if (timer_rings(&self->refresh) && refresh(self, err) != CV_OK)
        timer_failed(&self->refresh, task, err);
    if (timer_rings(&self->sync_configs) && sync_configs(self, err) != CV_OK)
        timer_failed(&self->sync_configs, task, err);
    if (timer_rings(&self->sync_acls) &&
        topics_sync_acls(&self->mirror, self->scratch, err) != CV_OK)
        timer_failed(&self->sync_acls, task, err);
    cv_arena_reset(self->scratch);
    return CV_OK;
}

static cv_status open_mirror(struct mirror *mirror, cv_task *task, cv_error *err) {
    const struct settings *settings = &mirror->settings;
    cv_arena *arena = cv_task_arena(task);
    cv_str any = cv_cstr(".*");
    if (filter_init(&mirror->topics, settings->topics, settings->excluded_topics, arena, err) !=
            CV_OK ||
        filter_init(&mirror->properties, (cv_list){&any, 1}, settings->excluded_properties, arena,
                    err) != CV_OK ||
        cluster_open(&mirror->source, task, settings, SOURCE, err) != CV_OK ||
        cluster_open(&mirror->target, task, settings, TARGET, err) != CV_OK)
        return err->status;
    if (!settings->emit_syncs)
        return CV_OK;
    return topics_create_own(task, settings, settings->syncs_cluster,
                             name_of_syncs(settings, arena),
                             "offset-syncs.topic.replication.factor", err);
}

static cv_status connector_start(void *state, cv_task *task, cv_error *err) {
    struct connector *self = state;
    struct settings *settings = &self->mirror.settings;
    if (settings_bind(task, settings, err) != CV_OK)
        return err->status;
    if (!settings->enabled)
        return CV_OK;
    self->scratch = cv_arena_new();
    self->refresh = timer_of(settings->refresh);
    self->sync_configs = timer_of(settings->sync_configs);
    self->sync_acls = timer_of(settings->sync_acls);
    timer_rings(&self->refresh);
    if (open_mirror(&self->mirror, task, err) != CV_OK || refresh(self, err) != CV_OK)
        return err->status;
    if (self->partitions.size == 0)
        cv_log(task, CV_LOG_WARN, "no topic of the source cluster matches `topics` yet");
    return connector_watch(self, task, err);
}

static cv_status connector_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                                cv_error *err) {
    struct connector *self = state;
    plan_shares(plan, max_tasks, ASSIGNED_PARTITIONS, cv_buffer_str(&self->partitions));
    return CV_OK;
}

static void connector_stop(void *state, cv_task *task) {
    struct connector *self = state;
    cv_arena_free(self->scratch);
    cluster_close(&self->mirror.source);
    cluster_close(&self->mirror.target);
    cv_buffer_free(&self->partitions);
}

static cv_status connector_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                         bool *managed, cv_error *err) {
    static const struct offset_shape shape = {{"cluster", "topic"}, .has_partition = true};
    return check_offsets(&shape, offsets, count, managed, err);
}

static cv_status connector_capabilities(cv_task *task, uint32_t *flags, cv_error *err) {
    cv_config *consumer = settings_of_client(task, SOURCE, CV_CONSUMER);
    const char *isolation = cv_config_get(consumer, "isolation.level");
    *flags = isolation && strcasestr(isolation, "read_uncommitted") ? 0 : CV_EXACTLY_ONCE;
    cv_config_free(consumer);
    return CV_OK;
}

const cv_connector mirror_source_connector = {
    .abi = CV_ABI(connector),
    .state_size = sizeof(struct connector),
    .task_class = MIRROR_PACKAGE "MirrorSourceTask",
    .start = connector_start,
    .plan = connector_plan,
    .watch = connector_watch,
    .alter_offsets = connector_alter_offsets,
    .capabilities = connector_capabilities,
    .stop = connector_stop,
};
