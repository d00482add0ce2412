/* source.c - a task's course: connect, read the snapshot, stream, and connect again after a fault.
 *
 * The position moves as records are added, and each batch carries one offset, for its end. Records
 * that were added are delivered or fail the task, so a new connection starts from the position in
 * memory. Only an offset that the worker has stored is confirmed to the server. */
#include "connectors/postgres-cdc/source.h"

#include "connectors/postgres-cdc/slot.h"

#include <sys/param.h>

/* Between offsets that no record goes with, and between readings of the lag. */
#define TICK_MS 1000

bool placeholder_decode(cv_arena *arena, cv_str *placeholder) {
    size_t start = strlen("hex:");
    return !cv_str_starts_with(*placeholder, "hex:") ||
           hex_read(arena, cv_str_of(placeholder->data + start, placeholder->size - start),
                    placeholder);
}

static cv_value partition_of(const struct source *self) {
    return cv_container(CV_MAP, self->partition, 1);
}

static void note_durable(struct source *self, const struct position *stored) {
    /* One beyond the position is from before the database was replaced. */
    if (stored->phase == PHASE_IN_SNAPSHOT || stored->resume > self->capture.position.resume ||
        !self->settings.flushes || self->settings.flush == FLUSH_MANUAL)
        return;
    self->durable = stored->resume;
    if (self->wire)
        wire_confirm(self->wire, self->durable);
}

cv_status source_start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    struct capture *capture = &self->capture;
    cv_arena *arena = cv_task_arena(task);
    placeholder_decode(arena, &self->settings.modes.placeholder);
    *capture = (struct capture){
        .task = task, .settings = &self->settings, .warnings = cv_cache_new(4096, NULL)};
    self->incremental.events = &self->events;
    self->partition[0] = cv_string(cv_cstr("server"));
    self->partition[1] = cv_string(self->settings.prefix);
    cv_value offset;
    if (selection_init(&capture->selection, &self->settings, cv_task_config(task), arena, err) ||
        events_open(&self->events, capture, err) != CV_OK ||
        cv_task_load_offset(task, partition_of(self), arena, &offset, err) != CV_OK ||
        position_read(offset, &capture->position, err) != CV_OK)
        return err->status;
    self->told = capture->position;
    note_durable(self, &capture->position);
    return agenda_read_offset(&self->incremental.agenda, offset, err);
}

cv_status source_committed(void *state, cv_task *task, const cv_offset *offsets, size_t count,
                           cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        struct position stored;
        if (position_read(offsets[i].offset, &stored, err) != CV_OK)
            return err->status;
        note_durable(state, &stored);
    }
    return CV_OK;
}

static bool needs_snapshot(const struct source *self) {
    int32_t mode = self->settings.snapshot;
    return mode < SNAPSHOT_NO_DATA && (self->capture.position.phase <= PHASE_IN_SNAPSHOT ||
                                       (mode == SNAPSHOT_ALWAYS && !self->has_begun));
}

/* Forgets the position if the slot has lost changes, provided that the settings allow for it. */
static cv_status review_position(struct source *self, const struct slot *slot, cv_error *err) {
    struct capture *capture = &self->capture;
    if (capture->position.phase == PHASE_NEW || slot_check(capture, slot, err) == CV_OK)
        return CV_OK;
    bool reads_again = self->settings.snapshot == SNAPSHOT_WHEN_NEEDED ||
                       self->settings.snapshot == SNAPSHOT_ALWAYS;
    bool was_dropped = self->settings.drop_slot && !slot->exists && !self->has_begun;
    if (err->status != CV_ERR_FATAL || !(reads_again || was_dropped))
        return err->status;
    cv_log(capture->task, CV_LOG_WARN, "Starting afresh, as %s allows: %s",
           reads_again ? "snapshot.mode" : "slot.drop.on.stop", err->message);
    bool skips_snapshot = !reads_again && capture->position.phase != PHASE_IN_SNAPSHOT;
    capture->position = (struct position){.phase = skips_snapshot ? PHASE_STREAMING : PHASE_NEW};
    self->durable = 0;
    return CV_OK;
}

/* A snapshot that was cut short is read again at a later state of the database, but the stream
 * still starts where the slot does: else a row sent then, and deleted since, would stay for good.
 */
static cv_status prepare_slot(struct source *self, cv_pg **holder, cv_buffer *exported,
                              cv_error *err) {
    struct capture *capture = &self->capture;
    struct position *position = &capture->position;
    struct slot slot;
    if (slot_inspect(capture, &slot, err) != CV_OK || review_position(self, &slot, err) != CV_OK ||
        publication_prepare(capture, position->resume != 0, err) != CV_OK ||
        (slot.is_lost && slot_drop(capture, err) != CV_OK) ||
        ((slot.is_lost || !slot.exists) && slot_create(capture, &slot, holder, exported, err)))
        return err->status;
    if (position->phase <= PHASE_IN_SNAPSHOT || position->resume == 0)
        position->resume = slot.confirmed;
    if (position->phase <= PHASE_IN_SNAPSHOT)
        position->phase = needs_snapshot(self) ? PHASE_IN_SNAPSHOT : PHASE_STREAMING;
    return CV_OK;
}

static cv_status open_database(struct source *self, cv_error *err) {
    cv_pg *holder = NULL;
    cv_buffer exported = {0};
    cv_status status = capture_connect(&self->capture, err);
    if (status == CV_OK && self->settings.snapshot != SNAPSHOT_INITIAL_ONLY)
        status = prepare_slot(self, &holder, &exported, err);
    if (status == CV_OK && needs_snapshot(self) &&
        !(self->snapshot = snapshot_open(&self->events, cv_buffer_str(&exported), err)))
        status = err->status;
    self->has_begun |= status == CV_OK;
    cv_buffer_free(&exported);
    cv_pg_close(holder);
    return status;
}

/* The slot is checked once more when nothing else can move it. A RETRY has it reviewed. */
static cv_status open_stream(struct source *self, cv_error *err) {
    struct capture *capture = &self->capture;
    struct slot slot;
    if (!(self->wire = wire_open(capture, err))) {
        cv_error other;
        if (slot_inspect(capture, &slot, &other) == CV_OK && (!slot.exists || slot.is_lost))
            err->status = CV_ERR_RETRY;
        return err->status;
    }
    if (slot_inspect(capture, &slot, err) != CV_OK)
        return err->status;
    if (slot_check(capture, &slot, err) != CV_OK)
        return err->status = CV_ERR_RETRY;
    if (self->durable >= slot.confirmed)
        wire_confirm(self->wire, self->durable);
    self->stream = stream_new(self->wire, &self->events, &self->incremental, slot.log_end);
    cv_log(capture->task, CV_LOG_INFO, "Streaming from slot %s at %X/%X", self->settings.slot.data,
           LSN_ARG(capture->position.resume));
    return CV_OK;
}

/* `arena` frees what its records may borrow from. */
static void disconnect(struct source *self, cv_arena *arena) {
    if (self->snapshot)
        cv_arena_defer(arena, snapshot_free, self->snapshot);
    if (self->stream)
        cv_arena_defer(arena, stream_free, self->stream);
    incremental_reset(&self->incremental);
    wire_close(self->wire);
    cv_pg_close(self->capture.db);
    self->snapshot = NULL;
    self->stream = NULL;
    self->wire = NULL;
    self->capture.db = NULL;
}

static cv_status read_snapshot(struct source *self, cv_error *err) {
    if (snapshot_poll(self->snapshot, err) != CV_OK)
        return err->status;
    if (self->capture.position.phase == PHASE_AFTER_SNAPSHOT) {
        cv_arena_defer(self->events.scratch.arena, snapshot_free, self->snapshot);
        self->snapshot = NULL;
    }
    return CV_OK;
}

static cv_status beat(struct source *self, cv_error *err) {
    const char *sql = self->settings.heartbeat_query.data;
    if (sql && *sql && cv_pg_run(self->capture.db, sql, NULL, 0, NULL, err) != CV_OK) {
        if (err->status == CV_ERR_RETRY && cv_cstr(cv_pg_sqlstate(self->capture.db)).size == 0)
            return err->status;
        capture_warn(&self->capture, "heartbeat.action.query failed: %s", err->message);
    }
    events_heartbeat(&self->events);
    return CV_OK;
}

static cv_status read_lag(struct source *self, cv_error *err) {
    struct slot slot;
    if (slot_inspect(&self->capture, &slot, err) != CV_OK)
        return err->status;
    if (!slot.has_publication) /* From PostgreSQL 18 the stream goes on without it, and is empty. */
        return cv_fail(err, CV_ERR_RETRY, "publication %s is gone",
                       self->settings.publication.data);
    cv_task_set_byte_lag(self->capture.task,
                         (int64_t)(slot.log_end - MIN(slot.confirmed, slot.log_end)));
    if (self->in_run && self->run_end == 0)
        self->run_end = slot.log_end;
    return CV_OK;
}

static cv_status read_stream(struct source *self, int64_t now, cv_error *err) {
    if (now >= self->lag_at) {
        self->lag_at = now + TICK_MS;
        if (read_lag(self, err) != CV_OK)
            return err->status;
    }
    bool beats = self->settings.heartbeat_ms > 0;
    if (beats && now >= self->heartbeat_at) {
        self->heartbeat_at = now + self->settings.heartbeat_ms;
        if (beat(self, err) != CV_OK)
            return err->status;
    }
    return stream_poll(self->stream,
                       MIN(self->lag_at, beats ? self->heartbeat_at : INT64_MAX) - now, err);
}

static bool is_finished(const struct source *self) {
    return self->settings.snapshot == SNAPSHOT_INITIAL_ONLY && !needs_snapshot(self);
}

static cv_status work(struct source *self, int64_t now, cv_error *err) {
    if (is_finished(self)) {
        disconnect(self, self->events.scratch.arena);
        cv_task_wait(self->capture.task, -1, self->in_run ? 0 : 60 * TICK_MS);
        return CV_OK;
    }
    if (!self->capture.db && open_database(self, err) != CV_OK)
        return err->status;
    if (self->snapshot)
        return read_snapshot(self, err);
    if (!self->stream && open_stream(self, err) != CV_OK)
        return err->status;
    return read_stream(self, now, err);
}

static void give_offset(struct source *self, cv_batch *batch) {
    self->members.size = 0;
    position_write(&self->capture.position, &self->members);
    events_write_offset(&self->events, &self->members);
    agenda_write_offset(&self->incremental.agenda, &self->members);
    cv_value members = cv_container(CV_MAP, (const cv_value *)self->members.data,
                                    self->members.size / (2 * sizeof(cv_value)));
    cv_batch_set_offset(batch, partition_of(self), cv_value_copy(cv_batch_arena(batch), members));
}

/* Changes to other tables move the position too, and so the slot, but are in no hurry. */
static void tell_worker(struct source *self, cv_batch *batch, int64_t now, bool hurries) {
    const struct position *position = &self->capture.position, *told = &self->told;
    bool is_milestone = position->phase != told->phase &&
                        (position->phase == PHASE_AFTER_SNAPSHOT || told->phase == PHASE_NEW);
    bool has_moved = position->resume != told->resume;
    hurries |= now >= self->tell_at || (told->sent.kind && !position->sent.kind);
    if (position->resume == 0 ||
        !(cv_batch_count(batch) > 0 || is_milestone || (has_moved && hurries) ||
          self->incremental.agenda.turn != self->told_turn))
        return;
    give_offset(self, batch);
    if (!position->sent.kind)
        cv_batch_end_transaction(batch, true);
    if (is_milestone)
        cv_task_request_commit(self->capture.task);
    self->told = *position;
    self->told_turn = self->incremental.agenda.turn;
    self->tell_at = now + TICK_MS;
}

static bool has_caught_up(const struct source *self) {
    const struct agenda *agenda = &self->incremental.agenda;
    return is_finished(self) ||
           (self->stream && self->run_end && self->capture.position.resume >= self->run_end &&
            !self->capture.position.sent.kind && (!agenda_first(agenda) || agenda->is_paused));
}

/* The worker's pauses start shorter than Debezium's, which errors.max.retries was chosen for. */
static bool may_retry(const struct source *self, int64_t now) {
    const struct settings *settings = &self->settings;
    return settings->max_retries < 0 || self->failures <= settings->max_retries ||
           now - self->failing_since < (int64_t)settings->max_retries * settings->retry_wait_ms;
}

cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct source *self = state;
    int64_t now = cv_clock_ms();
    events_start_batch(&self->events, batch);
    cv_status status = work(self, now, err);
    if (self->capture.selection.fault.status != CV_OK)
        status = (*err = self->capture.selection.fault).status;
    bool ends_run = status == CV_OK && self->in_run && has_caught_up(self);
    if (status == CV_OK || status == CV_ERR_RETRY)
        tell_worker(self, batch, now, ends_run);
    if (ends_run) {
        cv_task_set_caught_up(task);
        self->in_run = false;
    }
    self->failures = status == CV_OK ? 0 : self->failures + 1;
    if (self->failures == 1)
        self->failing_since = now;
    if (status != CV_ERR_RETRY)
        return status;
    disconnect(self, cv_batch_arena(batch));
    if (may_retry(self, now) || cv_task_is_stopping(task))
        return status;
    err->status = CV_ERR_FATAL;
    return cv_wrap(err, "gave up, as errors.max.retries is %d", self->settings.max_retries);
}

cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct source *self = state;
    self->in_run = true;
    self->run_end = 0;
    self->lag_at = 0;
    return CV_OK;
}

void source_stop(void *state, cv_task *task) {
    struct source *self = state;
    cv_error err;
    disconnect(self, cv_task_arena(task));
    if (self->settings.drop_slot && self->has_begun &&
        self->settings.snapshot != SNAPSHOT_INITIAL_ONLY &&
        slot_drop(&self->capture, &err) != CV_OK)
        cv_log(task, CV_LOG_WARN, "%s", err.message);
    incremental_close(&self->incremental);
    events_close(&self->events);
    cv_cache_free(self->capture.warnings);
    cv_buffer_free(&self->members);
}
