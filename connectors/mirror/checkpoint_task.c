/* checkpoint_task.c - goes round a task's groups, a few at each poll: writes their checkpoints, and
 * commits those on the target. */
#include "connectors/mirror/groups.h"
#include "connectors/mirror/ledger.h"
#include "connectors/mirror/mirror.h"
#include "connectors/mirror/tail.h"

#include <sys/param.h>

enum { LONGEST_WAIT_MS = 500 }; /* Offset syncs pile up meanwhile. */

struct translator {
    struct settings settings;
    cv_task *task;
    cv_list groups;
    struct filter topics;
    cv_str checkpoints_topic;
    struct cluster source, target; /* The target only to commit there. */
    struct tail syncs, earlier_checkpoints;
    struct ledger *ledger;
    cv_arena *scratch;

    struct timer emit, sync;
    size_t done;  /* Groups in this round; all of them between rounds. */
    bool commits; /* This round does. */
    bool once;
    bool met_outage;
};

static void add_checkpoints(struct translator *self, cv_str group,
                            const rd_kafka_topic_partition_list_t *commits, cv_batch *batch) {
    cv_arena *arena = cv_batch_arena(batch);
    int64_t now = cv_now_ms();
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *commit = &commits->elems[i];
        cv_str topic = cv_cstr(commit->topic);
        if (commit->err || commit->offset < 0 || !filter_passes(&self->topics, topic))
            continue;
        struct checkpoint checkpoint = {group,
                                        name_of_copy(&self->settings, topic, arena),
                                        commit->partition,
                                        {.upstream = commit->offset},
                                        cv_str_of(commit->metadata, commit->metadata_size)};
        if (!ledger_translate(self->ledger, topic, &checkpoint))
            continue;
        cv_str texts[] = {cv_cstr("group"), group, cv_cstr("topic"), checkpoint.topic};
        add_own_record(batch, self->checkpoints_topic,
                       source_partition(texts, commit->partition, arena),
                       wire_checkpoint_key(&checkpoint, arena),
                       wire_checkpoint_value(&checkpoint, arena), now);
    }
}

/* Moves a group's offsets on the target forward to its checkpoints, and never back. */
static cv_status commit_on_target(struct translator *self, cv_str group, struct request *asked,
                                  cv_error *err) {
    const rd_kafka_topic_partition_list_t *there;
    if (group_await_offsets(asked, group.data, &there, err) != CV_OK)
        return err->status;
    rd_kafka_topic_partition_list_t *ahead = rd_kafka_topic_partition_list_new(0);
    for (const struct entry *each = ledger_entries(self->ledger, group); each; each = each->next) {
        const struct checkpoint *checkpoint = &each->checkpoint;
        const rd_kafka_topic_partition_t *commit = rd_kafka_topic_partition_list_find(
            there, checkpoint->topic.data, checkpoint->partition);
        if (commit && (commit->err || commit->offset >= checkpoint->offsets.downstream))
            continue;
        rd_kafka_topic_partition_t *change =
            rd_kafka_topic_partition_list_add(ahead, checkpoint->topic.data, checkpoint->partition);
        change->offset = checkpoint->offsets.downstream;
        change->metadata = cv_strdup(checkpoint->metadata); /* The list frees it. */
        change->metadata_size = checkpoint->metadata.size;
    }
    cv_status status = ahead->cnt
                           ? group_set_offsets(&self->target, group.data, ahead, self->scratch, err)
                           : CV_OK;
    rd_kafka_topic_partition_list_destroy(ahead);
    return status;
}

/* One group's failure is a warning, so that it holds up no other. */
static cv_status take_some_groups(struct translator *self, cv_batch *batch, cv_error *err) {
    if (cluster_reach(&self->source, self->scratch, err) != CV_OK ||
        (self->commits && cluster_reach(&self->target, self->scratch, err) != CV_OK))
        return err->status;
    const cv_str *groups = self->groups.items + self->done;
    size_t count = MIN(self->groups.count - self->done, GROUPS_AT_ONCE);
    struct request *here[GROUPS_AT_ONCE], *there[GROUPS_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++) {
        here[i] = group_ask_offsets(&self->source, groups[i].data, self->scratch);
        if (self->commits)
            there[i] = group_ask_offsets(&self->target, groups[i].data, self->scratch);
    }
    for (size_t i = 0; i < count && !cv_task_is_stopping(self->task); i++, self->done++) {
        const rd_kafka_topic_partition_list_t *commits;
        cv_status status = group_await_offsets(here[i], groups[i].data, &commits, err);
        if (status == CV_OK)
            add_checkpoints(self, groups[i], commits, batch);
        if (status == CV_OK && there[i])
            status = commit_on_target(self, groups[i], there[i], err);
        self->met_outage |= status == CV_ERR_RETRY;
        if (status != CV_OK && self->once)
            return status;
        if (status != CV_OK)
            warn_of(self->task, err);
    }
    return CV_OK;
}

/* Without them, a checkpoint may be lower than the one before, which costs only some re-reading. */
static cv_status read_earlier_checkpoints(struct translator *self, cv_error *err) {
    struct tail *tail = &self->earlier_checkpoints;
    cv_status status = tail_read(tail, ledger_take_checkpoint, self->ledger, err);
    if (status != CV_OK)
        warn_of(self->task, err);
    if (status == CV_OK && !tail->reached_end && !tail->missing)
        return cv_client_trouble(tail->client, err);
    tail_close(tail);
    return CV_OK;
}

static cv_status read_syncs(struct translator *self, cv_error *err) {
    if (tail_read(&self->syncs, ledger_take_sync, self->ledger, err) != CV_OK)
        return err->status;
    if (self->syncs.missing && self->once) {
        cv_fail(err, CV_ERR_CONFIG, "topic \"%s\" does not exist",
                rd_kafka_topic_name(self->syncs.topic));
        return cv_hint(err, "Run the MirrorSourceConnector first, with the same aliases.");
    }
    cv_task_set_waiting(self->task,
                        self->syncs.missing
                            ? "the offset sync topic, which the MirrorSourceConnector creates"
                            : NULL);
    return self->syncs.reached_end ? CV_OK : cv_client_trouble(self->syncs.client, err);
}

static cv_status translator_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct translator *self = state;
    if (read_syncs(self, err) != CV_OK ||
        (self->earlier_checkpoints.client && read_earlier_checkpoints(self, err) != CV_OK))
        return err->status;
    if (!self->syncs.reached_end || self->earlier_checkpoints.client) {
        cv_task_wait(task, -1, LONGEST_WAIT_MS);
        return CV_OK;
    }
    if (self->done == self->groups.count) {
        bool emits = timer_rings(&self->emit);
        self->commits = timer_rings(&self->sync);
        if (!emits && !self->commits) {
            cv_task_wait(task, -1,
                         timer_left(&self->emit, timer_left(&self->sync, LONGEST_WAIT_MS)));
            return CV_OK;
        }
        self->done = 0;
    }
    cv_status status = take_some_groups(self, batch, err);
    cv_arena_reset(self->scratch);
    if (self->met_outage && (cluster_renew(&self->source, err) != CV_OK ||
                             (self->target.client && cluster_renew(&self->target, err) != CV_OK)))
        return err->status;
    self->met_outage = false;
    if (self->done == self->groups.count)
        cv_task_set_caught_up(task);
    cv_task_wait(task, -1, 0); /* There is no need to back off. */
    return status;
}

static cv_status translator_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct translator *self = state;
    self->emit = timer_of(self->settings.emit);
    self->sync = timer_of(self->settings.sync_groups);
    self->done = self->groups.count;
    self->once = once;
    return CV_OK;
}

static cv_list assigned_groups(cv_task *task) {
    cv_arena *arena = cv_task_arena(task);
    cv_str rest = cv_cstr(cv_config_get(cv_task_config(task), ASSIGNED_GROUPS)), name;
    cv_buffer groups = {0};
    while (cv_str_split(&rest, ',', &name)) {
        name = group_unescape(cv_str_trim(name), arena);
        if (name.size > 0)
            cv_buffer_add(&groups, cv_str_of(&name, sizeof name));
    }
    cv_str *items = cv_arena_alloc(arena, groups.size);
    memcpy(items, cv_buffer_str(&groups).data, groups.size);
    cv_list list = {items, groups.size / sizeof name};
    cv_buffer_free(&groups);
    return list;
}

static cv_status translator_start(void *state, cv_task *task, cv_error *err) {
    struct translator *self = state;
    const struct settings *settings = &self->settings;
    cv_arena *arena = cv_task_arena(task);
    self->task = task;
    self->groups = assigned_groups(task);
    self->checkpoints_topic = name_of_checkpoints(settings, arena);
    self->ledger = ledger_new(self->groups);
    self->scratch = cv_arena_new();
    if (filter_init(&self->topics, settings->topics, settings->excluded_topics, arena, err) !=
            CV_OK ||
        cluster_open_for_groups(&self->source, task, settings, SOURCE, err) != CV_OK ||
        (schedule_is_on(settings->sync_groups) &&
         cluster_open_for_groups(&self->target, task, settings, TARGET, err) != CV_OK) ||
        tail_open(&self->syncs, task, settings->syncs_cluster, name_of_syncs(settings, arena),
                  err) != CV_OK ||
        tail_open(&self->earlier_checkpoints, task, TARGET, self->checkpoints_topic, err) != CV_OK)
        return err->status;
    return translator_begin_run(self, task, false, err);
}

static void translator_stop(void *state, cv_task *task) {
    struct translator *self = state;
    cv_arena_free(self->scratch);
    tail_close(&self->syncs);
    tail_close(&self->earlier_checkpoints);
    cluster_close(&self->source);
    cluster_close(&self->target);
    ledger_free(self->ledger);
}

const cv_source mirror_checkpoints = {
    .plugin = {.abi = CV_ABI(source),
               .name = "MirrorCheckpointConnector",
               .aliases = CV_ALIASES(MIRROR_PACKAGE "MirrorCheckpointConnector"),
               .state_size = sizeof(struct translator),
               .data = (void *)&checkpoint_table},
    .connector = &mirror_checkpoint_connector,
    .start = translator_start,
    .poll = translator_poll,
    .stop = translator_stop,
    .begin_run = translator_begin_run,
};
