/* sink_task.c - a sink task's loop, and its calls to the plugin. */
#include "worker/task/sink_task.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/task/bounds.h"
#include "worker/task/dead_letters.h"
#include "worker/task/outage.h"
#include "worker/task/renewals.h"
#include "worker/task/tolerance.h"
#include "worker/task/trigger.h"
#include <stdlib.h>
#include <sys/param.h>

/* The longest between two polls, and so between two calls of put. */
#define IDLE_MS 1000
#define STEER_AGAIN_MS 50
#define LOOK_AROUND_MS 500
#define SHORTEST_INTERVAL_MS 10
#define END_QUERY_MS 3000

struct sink_task {
    struct unit *unit;
    const cv_sink *sink;
    cv_task *task;
    struct chain chain;
    struct consumer consumer;
    struct renewals renewals;
    struct dead_letters dead_letters;
    struct tolerance tolerance;

    /* The batch, and in step with its records, where they came from. An owner is NULL once its
     * partition has been taken away or rewound, so that the record no longer counts. */
    cv_batch *batch;
    rd_kafka_message_t **messages;
    struct partition **owners;
    size_t count;
    int64_t refusals; /* How often in a row put has asked for the same batch again. */

    int64_t commit_at, call_at, look_around_at;
    bool commit_refused;

    struct trigger trigger;
    int64_t drains, drain_at; /* Tries to end the current run. */
};

static const struct stage putting = {.action = ACTION_PUT};

static struct sink_task *sink_of(const cv_task *task) {
    return ((struct unit *)task->place.context)->owner;
}

static void serve_seek(cv_task *task, cv_position position) {
    struct consumer *consumer = &sink_of(task)->consumer;
    struct partition *partition = consumer_find(consumer, position.topic, position.partition);
    if (partition && position.offset >= 0)
        partition->seek = position.offset;
    consumer->needs_steering = true;
}

static void serve_pause(cv_task *task, cv_str topic, int32_t number, bool paused) {
    struct consumer *consumer = &sink_of(task)->consumer;
    struct partition *partition = consumer_find(consumer, topic, number);
    if (partition)
        partition->pause_wanted = paused;
    consumer->needs_steering = true;
}

static void serve_call_back(cv_task *task, int ms) {
    struct sink_task *self = sink_of(task);
    self->call_at = MIN(self->call_at, clock_after(MAX(ms, 0)));
}

static cv_status serve_end_offset(cv_task *task, cv_str topic, int32_t partition, int64_t *end,
                                  cv_error *err) {
    char *name = cv_strdup(topic);
    int64_t low;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
        sink_of(task)->consumer.client->kafka, name, partition, &low, end, END_QUERY_MS);
    if (code)
        cv_fail(err, CV_ERR_RETRY, "could not find the end of topic %s, partition %d: %s", name,
                partition, rd_kafka_err2str(code));
    free(name);
    return code ? CV_ERR_RETRY : CV_OK;
}

static void release_batch(struct sink_task *self) {
    cvh_batch_reset(self->batch);
    for (size_t i = 0; i < self->count; i++)
        rd_kafka_message_destroy(self->messages[i]);
    self->count = 0;
    self->refusals = 0;
}

/* Takes a partition's records out of a batch that is being held. */
static void disown(struct sink_task *self, const struct partition *partition) {
    for (size_t i = 0; i < self->count; i++) {
        if (self->owners[i] == partition) {
            self->owners[i] = NULL;
            cv_record_drop(self->batch->records[i]);
        }
    }
}

/* A seek counts as a commit, as in Java: what comes before it is the plugin's affair. */
static void take_seeks(struct sink_task *self) {
    struct consumer *consumer = &self->consumer;
    for (size_t i = 0; consumer->needs_steering && i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        if (partition->seek != CV_NONE) {
            partition->next = partition->committed = partition->seek;
            partition->read_to = CV_NONE;
            disown(self, partition);
        }
    }
}

static void find_ends(struct sink_task *self) {
    cv_batch *batch = self->batch;
    size_t most = MIN(self->chain.end, self->consumer.partition_count);
    cv_position *ends = cv_arena_alloc(batch->arena, most * sizeof *ends);
    size_t count = 0;
    for (size_t i = 0; i < self->chain.end; i++) {
        struct partition *owner = self->owners[i];
        if (!owner)
            continue;
        if (owner->end_slot >= count || ends[owner->end_slot].topic.data != owner->topic.data) {
            owner->end_slot = count++;
            ends[owner->end_slot] = (cv_position){owner->topic, owner->number, 0};
        }
        ends[owner->end_slot].offset = self->messages[i]->offset + 1;
    }
    batch->ends = ends;
    batch->end_count = count;
}

/* Positions pass a rejected record only once the dead letter queue has it. */
static cv_status finish_batch(struct sink_task *self, cv_error *err) {
    cv_batch *batch = self->batch;
    if (dead_letters_send(&self->dead_letters, &self->chain, batch, self->messages, err) != CV_OK)
        return err->status;
    if (self->chain.blame)
        find_ends(self);
    for (size_t i = 0; i < batch->end_count; i++) {
        const cv_position *end = &batch->ends[i];
        struct partition *partition = consumer_find(&self->consumer, end->topic, end->partition);
        partition->next = end->offset;
        unit_report_topic(self->unit, partition->topic.data, &partition->topics_round);
    }
    unit_count(self->unit, batch->view_count, 0);
    return tolerance_judge_batch(&self->tolerance, &self->chain, batch, err);
}

/* Takes the delivered records out of an unfinished batch. Positions pass those that come first, so
 * that a commit spares them a second delivery. */
static void pass_delivered(struct sink_task *self) {
    size_t delivered = 0;
    bool leading = true;
    for (size_t i = 0; i < self->chain.end; i++) {
        cv_record *record = self->batch->records[i];
        if (record->done && record->fate == CVH_LIVE) {
            cv_record_drop(record);
            delivered++;
        }
        leading = leading && record->fate == CVH_DROPPED;
        if (leading && record->done && self->owners[i])
            self->owners[i]->next = self->messages[i]->offset + 1;
    }
    unit_count(self->unit, delivered, 0);
}

static cv_status put(struct sink_task *self, cv_error *err) {
    cvh_batch_select_live(self->batch);
    find_ends(self);
    if (clock_ms() >= self->call_at)
        self->call_at = INT64_MAX;
    self->batch->held = false;
    cv_status status = self->sink->put(self->task->state, self->task, self->batch, err);
    chain_blame(&self->chain, self->batch, &putting);
    if (status == CV_ERR_RETRY && !self->task->gave_up) {
        outage_note(self->unit, err);
        pass_delivered(self);
        self->refusals++;
        if (self->call_at == INT64_MAX)
            self->call_at = clock_after(outage_pause_ms(self->unit, self->refusals));
        return CV_OK;
    }
    if (status == CV_OK && self->batch->held) {
        pass_delivered(self);
        self->refusals++;
        self->call_at = clock_ms();
        return CV_OK;
    }
    if (status == CV_OK)
        status = finish_batch(self, err);
    else
        pass_delivered(self);
    release_batch(self);
    return status;
}

static cv_status poll_and_put(struct sink_task *self, bool *idle, cv_error *err) {
    cv_error poll_err;
    cv_status polled = consumer_poll(&self->consumer, self->messages, self->owners,
                                     self->consumer.poll_records, &self->count, &poll_err);
    *idle = self->count == 0;
    for (size_t i = 0; i < self->count; i++)
        consumer_read_message(self->messages[i], cv_batch_add(self->batch, self->owners[i]->topic));
    cv_status status = chain_run(&self->chain, self->batch, err);
    if (status == CV_OK)
        status = put(self, err);
    if (status == CV_OK && polled != CV_OK)
        status = (*err = poll_err).status;
    return status;
}

/* Every partition is paused, but polling keeps the task in its group. */
static cv_status poll_while_holding(struct sink_task *self, cv_error *err) {
    rd_kafka_message_t *message;
    struct partition *owner;
    size_t count;
    cv_status status = consumer_poll(&self->consumer, &message, &owner, 1, &count, err);
    if (count > 0) { /* It has nowhere to go, so the task must start again from its commit. */
        rd_kafka_message_destroy(message);
        return cv_fail(err, CV_ERR_RETRY, "a record arrived from topic %s, which is paused",
                       owner->topic.data);
    }
    if (status == CV_OK && clock_ms() >= self->call_at && !self->unit->paused)
        status = put(self, err);
    return status;
}

static cv_position *positions_of(struct partition *const *partitions, size_t count) {
    cv_position *positions = cv_alloc(count + 1, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] =
            (cv_position){partitions[i]->topic, partitions[i]->number, partitions[i]->next};
    return positions;
}

/* After an outage in flush, whatever was put since the last commit is read again. */
static void rewind_to_commits(struct sink_task *self) {
    struct consumer *consumer = &self->consumer;
    for (size_t i = 0; i < consumer->partition_count; i++)
        if (consumer->partitions[i]->seek == CV_NONE)
            consumer->partitions[i]->seek = consumer->partitions[i]->committed;
    consumer->needs_steering = true;
    take_seeks(self);
}

static cv_status flush_and_commit(struct sink_task *self, struct partition *const *partitions,
                                  size_t count, cv_error *err) {
    take_seeks(self);
    cv_position *positions = positions_of(partitions, count);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (positions[i].offset != CV_NONE)
            positions[known++] = positions[i];
    cv_status status = CV_OK;
    if (known > 0 && self->sink->flush)
        status = self->sink->flush(self->task->state, self->task, positions, known, err);
    if (status == CV_OK)
        self->commit_refused = !consumer_commit(&self->consumer, positions, known);
    else /* So that no later flush, which might succeed, commits what this one lost. */
        rewind_to_commits(self);
    free(positions);
    if (status != CV_ERR_RETRY || self->unit->once) /* A single run counts its restarts. */
        return status;
    outage_note(self->unit, err);
    return CV_OK;
}

static cv_status open_partitions(struct sink_task *self, struct partition *const *partitions,
                                 size_t count, cv_error *err) {
    if (count == 0 || !self->sink->open)
        return CV_OK;
    cv_position *positions = positions_of(partitions, count);
    cv_status status = self->sink->open(self->task->state, self->task, positions, count, err);
    for (size_t i = 0; i < count; i++)
        serve_seek(self->task, positions[i]);
    free(positions);
    take_seeks(self);
    return status;
}

static cv_status close_partitions(struct sink_task *self, struct partition *const *partitions,
                                  size_t count, bool lost, cv_error *err) {
    if (count == 0)
        return CV_OK;
    cv_status status = lost ? CV_OK : flush_and_commit(self, partitions, count, err);
    for (size_t i = 0; i < count; i++)
        disown(self, partitions[i]);
    if (status != CV_OK || !self->sink->close)
        return status;
    cv_position *positions = positions_of(partitions, count);
    status = self->sink->close(self->task->state, self->task, positions, count, lost, err);
    free(positions);
    return status;
}

static cv_status rebalance(struct sink_task *self, cv_error *err) {
    struct consumer *consumer = &self->consumer;
    size_t count;
    struct partition **changing = consumer_changing(consumer, &count);
    log_at(UNIT_LOGGER, CV_LOG_INFO, "%s %zu partition(s)",
           consumer->gains  ? "Was given"
           : consumer->lost ? "Lost"
                            : "Gave up",
           count);
    cv_status status = consumer->gains
                           ? bounds_commit_starts(consumer, err)
                           : close_partitions(self, changing, count, consumer->lost, err);
    if (status == CV_OK && consumer->gains)
        status = open_partitions(self, changing, count, err);
    free(changing);
    self->renewals.ask_at = 0;
    cv_error later;
    cv_status accepted = consumer_accept_change(consumer, status == CV_OK ? err : &later);
    return status == CV_OK ? accepted : status;
}

/* An outage is waited out, but refused credentials fail the task. */
static cv_status look_around(struct sink_task *self, cv_error *err) {
    self->look_around_at = clock_after(LOOK_AROUND_MS);
    unit_set_lag(self->unit, consumer_lag(&self->consumer), false);
    cv_status trouble = client_trouble(self->consumer.client, err);
    if (trouble == CV_ERR_RETRY)
        unit_note_error(self->unit, err);
    return trouble == CV_ERR_RETRY ? CV_OK : trouble;
}

/* What an interval's run leaves uncommitted goes with a later commit. A single run has none. */
static cv_status end_run(struct sink_task *self, cv_error *err) {
    struct consumer *consumer = &self->consumer;
    self->task->draining = true;
    cv_status status = flush_and_commit(self, consumer->partitions, consumer->partition_count, err);
    self->task->draining = false;
    take_seeks(self);
    if (status != CV_OK)
        return status;
    if (bounds_reached(consumer) && (!self->unit->once || bounds_committed(consumer))) {
        trigger_end(&self->trigger);
        self->drains = 0;
        return CV_OK;
    }
    self->drain_at = clock_after(clock_backoff(++self->drains, STEER_AGAIN_MS, IDLE_MS));
    bool at_work = self->call_at <= clock_ms();
    if (!self->commit_refused && !at_work && !bounds_committed(consumer)) {
        cv_fail(err, CV_ERR_RETRY, "%s holds records back", self->sink->plugin.name);
        cv_hint(err, "Its flush must write them out when cv_task_is_draining.");
        outage_note(self->unit, err);
    }
    return CV_OK;
}

/* Partitions that a rebalance brings get a run at once. */
static cv_status follow_trigger(struct sink_task *self, cv_error *err) {
    if (trigger_begins(&self->trigger))
        bounds_forget_ends(&self->consumer);
    cv_status status = bounds_find_ends(&self->consumer, &self->trigger.running, err);
    if (status == CV_ERR_RETRY)
        outage_note(self->unit, err);
    else if (status != CV_OK)
        return status;
    if (!bounds_reached(&self->consumer)) {
        self->trigger.running = true;
        return CV_OK;
    }
    return self->trigger.running && clock_ms() >= self->drain_at ? end_run(self, err) : CV_OK;
}

static cv_status keep_house(struct sink_task *self, cv_error *err) {
    struct unit *unit = self->unit;
    struct consumer *consumer = &self->consumer;
    bool paused = unit->paused;
    int64_t now = clock_ms();
    cv_status status = CV_OK;
    if (atomic_exchange(&unit->requested, false) || now >= self->commit_at ||
        (paused && !consumer->all_paused)) {
        status = flush_and_commit(self, consumer->partitions, consumer->partition_count, err);
        self->commit_at =
            clock_after(MAX(unit->worker->offset_flush_interval_ms, SHORTEST_INTERVAL_MS));
    }
    take_seeks(self);
    if (status == CV_OK && self->trigger.enabled && !paused && self->refusals == 0)
        status = follow_trigger(self, err);
    if (status == CV_OK)
        status = renewals_tend(&self->renewals, consumer, err);
    consumer_steer(consumer, paused || self->refusals > 0);
    unit_report_state(unit, paused ? "PAUSED" : "RUNNING", NULL);
    if (status == CV_OK && now >= self->look_around_at)
        status = look_around(self, err);
    return status == CV_OK ? subscription_tend(&consumer->subscription, err) : status;
}

static void wait_for_work(struct sink_task *self) {
    struct consumer *consumer = &self->consumer;
    int64_t until = MIN(self->commit_at, consumer->subscription.look_at);
    if (!self->unit->paused)
        until = MIN(until, self->call_at);
    if (self->trigger.enabled && !self->trigger.running && !self->unit->paused &&
        self->refusals == 0)
        until = MIN(until, self->trigger.next_at);
    if (unit_wait(self->unit, consumer->ready,
                  clock_left(until, consumer->needs_steering ? STEER_AGAIN_MS : IDLE_MS)))
        waker_clear(consumer->ready);
}

static cv_status run(struct sink_task *self, cv_error *err) {
    cv_status status = CV_OK;
    while (status == CV_OK && !self->unit->stopping) {
        bool idle = true;
        status = keep_house(self, err);
        if (self->unit->finished)
            break;
        if (status == CV_OK)
            status =
                self->refusals > 0 ? poll_while_holding(self, err) : poll_and_put(self, &idle, err);
        if (status == CV_OK && self->consumer.change)
            status = rebalance(self, err);
        else if (status == CV_OK && idle && !self->unit->stopping)
            wait_for_work(self);
    }
    return status;
}

static cv_status start(struct sink_task *self, cv_error *err) {
    struct unit *unit = self->unit;
    if (!self->sink->put)
        return cv_fail(err, CV_ERR_FATAL, "sink %s has no put callback", self->sink->plugin.name);
    if (chain_open(&self->chain, unit, err) != CV_OK ||
        dead_letters_open(&self->dead_letters, unit, err) != CV_OK ||
        consumer_open(&self->consumer, unit, err) != CV_OK ||
        bounds_open(&self->consumer, err) != CV_OK ||
        unit_start_task(unit, self->sink->interrupt, &self->task, err) != CV_OK)
        return err->status;
    consumer_size_polls(&self->consumer, self->task->batch_size);
    self->messages = cv_alloc(self->consumer.poll_records, sizeof(rd_kafka_message_t *));
    self->owners = cv_alloc(self->consumer.poll_records, sizeof(struct partition *));
    return CV_OK;
}

cv_status sink_task_run(struct unit *unit, cv_error *err) {
    struct sink_task self = {
        .unit = unit,
        .sink = (const cv_sink *)unit->config->plugin,
        .tolerance = {.unit = unit},
        .batch = cvh_batch_new(SIZE_MAX, SIZE_MAX),
        .commit_at = clock_after(unit->worker->offset_flush_interval_ms),
        .call_at = INT64_MAX,
        .trigger = trigger_of(unit),
    };
    unit->owner = &self;
    unit->services.seek = serve_seek;
    unit->services.pause = serve_pause;
    unit->services.call_back = serve_call_back;
    unit->services.end_offset = serve_end_offset;
    cv_status status = start(&self, err);
    if (status == CV_OK) {
        status = run(&self, err);
        struct consumer *consumer = &self.consumer;
        cv_error later;
        cv_status closed =
            close_partitions(&self, consumer->partitions, consumer->partition_count,
                             consumer->change && consumer->lost, status == CV_OK ? err : &later);
        status = status == CV_OK ? closed : status;
        unit_set_lag(unit, consumer_lag(consumer), false);
    }
    unit_stop_task(unit, self.task);
    release_batch(&self);
    cvh_batch_free(self.batch);
    free(self.messages);
    free(self.owners);
    renewals_close(&self.renewals);
    consumer_close(&self.consumer);
    dead_letters_close(&self.dead_letters);
    chain_close(&self.chain);
    return status;
}
