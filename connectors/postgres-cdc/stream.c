/* stream.c - transactions, relations and changes. */
#include "connectors/postgres-cdc/stream.h"

#include "connectors/postgres-cdc/snapshot.h"

#include <stdlib.h>

/* The server writes each message by itself. A short pause gathers them for far fewer reads. */
#define LINGER_MS 3
#define LINGERS 3
/* Ends a batch whose messages make no records. */
#define MOST_BYTES (1 << 20)
/* For a commit to show in the catalog, which can take a synchronous standby's answer. */
#define SHOW_MS 5000

struct relation {
    cv_buffer message; /* As it came. */
    bool is_captured;
    struct table *table; /* Compiled at its first change. */
    uint32_t compiled_in;
};

struct stream {
    struct wire *wire;
    struct events *events;
    struct capture *capture;
    struct incremental *incremental;
    cv_cache *relations;
    bool skips[128];    /* By kind of message. */
    struct mark mark;   /* The last message of the open transaction. */
    uint64_t opened_at; /* Whatever was sent before had committed by this position. */
    cv_buffer origin;
};

static void relation_free(void *entry) {
    struct relation *relation = entry;
    if (relation->table)
        cv_arena_free(relation->table->arena);
    cv_buffer_free(&relation->message);
    free(relation);
}

struct stream *stream_new(struct wire *wire, struct events *events, struct incremental *incremental,
                          uint64_t log_end) {
    const struct settings *settings = events->capture->settings;
    struct stream *self = cv_alloc(1, sizeof *self);
    *self = (struct stream){
        .wire = wire,
        .events = events,
        .capture = events->capture,
        .incremental = incremental,
        .opened_at = log_end,
        .relations = cv_cache_new(1, relation_free),
        .skips = {[MESSAGE_INSERT] = settings_skip(settings, 'c'),
                  [MESSAGE_UPDATE] = settings_skip(settings, 'u'),
                  [MESSAGE_DELETE] = settings_skip(settings, 'd'),
                  [MESSAGE_TRUNCATE] = settings_skip(settings, 't')},
    };
    events->is_counting = false;
    return self;
}

void stream_free(void *stream) {
    struct stream *self = stream;
    cv_cache_free(self->relations);
    cv_buffer_free(&self->origin);
    free(self);
}

static cv_status malformed(const struct message *message, const char *what, cv_error *err) {
    cv_fail(err, CV_ERR_FATAL, "PostgreSQL sent %s at %X/%X", what, LSN_ARG(message->lsn));
    return cv_hint(err, "If slot.stream.params changes the format of the stream, remove it.");
}

static void forget_table(struct stream *self, struct relation *relation) {
    if (relation->table)
        retire_arena(self->events, relation->table->arena);
    relation->table = NULL;
}

static void on_relation(struct stream *self, const struct message *message, cv_str bytes) {
    struct relation *relation = cv_cache_get_id(self->relations, message->relation);
    if (!relation)
        cv_cache_put_id(self->relations, message->relation,
                        relation = cv_alloc(1, sizeof *relation));
    forget_table(self, relation);
    relation->message.size = 0;
    cv_buffer_add(&relation->message, bytes);
    relation->is_captured =
        selection_captures(&self->capture->selection, message->schema,
                           cv_str_format(self->events->scratch.arena, "%.*s.%.*s",
                                         CV_STR_ARG(message->schema), CV_STR_ARG(message->name)));
}

static cv_status await_commit(struct stream *self, cv_arena *arena, cv_error *err) {
    cv_task *task = self->capture->task;
    for (int64_t deadline = cv_clock_ms() + SHOW_MS;; cv_task_wait(task, -1, 20)) {
        struct view view;
        if (catalog_view(self->capture, arena, &view, err) != CV_OK)
            return err->status;
        if (view_sees(&view, self->mark.xid) || cv_clock_ms() >= deadline)
            return CV_OK;
        if (cv_task_is_stopping(task))
            return cv_fail(err, CV_ERR_RETRY, "the task is stopping");
    }
}

/* Sets the relation's table, and returns it; NULL on failure. */
static struct table *compile(struct stream *self, struct relation *relation, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    struct message message;
    struct shape shape;
    forget_table(self, relation);
    pgoutput_read(arena, cv_str_copy(arena, cv_buffer_str(&relation->message)), &message);
    wire_release(self->wire);
    if (await_commit(self, self->events->scratch.arena, err) == CV_OK &&
        catalog_describe_relation(self->capture, arena, &message, &shape, err) == CV_OK)
        relation->table = table_new(self->capture, arena, &shape, err);
    wire_hold(self->wire);
    relation->compiled_in = self->mark.xid;
    if (!relation->table)
        cv_arena_free(arena);
    return relation->table;
}

/* Leaves `*table` NULL for one that is not captured. The server does not say when an enum grows. */
static cv_status find_table(struct stream *self, const struct message *message, uint32_t oid,
                            struct table **table, cv_error *err) {
    struct relation *relation = cv_cache_get_id(self->relations, oid);
    *table = NULL;
    if (!relation || !relation->is_captured)
        return relation ? CV_OK : malformed(message, "a change to an unknown table", err);
    if (!relation->table && !compile(self, relation, err))
        return err->status;
    size_t count = relation->table->count;
    if ((message->old.cells && message->old.count != count) ||
        (message->new.cells && message->new.count != count))
        return malformed(message, "a row that does not fit its table", err);
    if (relation->table->has_enums && relation->compiled_in != self->mark.xid &&
        !table_knows_labels(relation->table, &message->new) && !compile(self, relation, err))
        return err->status;
    *table = relation->table;
    return CV_OK;
}

static cv_status on_row(struct stream *self, const struct message *message, cv_error *err) {
    struct table *table;
    cv_status status = find_table(self, message, message->relation, &table, err);
    if (!table)
        return status;
    if (table->is_signal && message->kind == MESSAGE_INSERT && !self->events->muted &&
        agenda_signal(&self->incremental->agenda, self->capture, &message->new, err) != CV_OK)
        return err->status;
    /* A change of key is a delete and an insert, to skipped.operations too. */
    bool may_change_key = message->kind == MESSAGE_UPDATE && message->old.cells;
    return self->skips[message->kind] && !may_change_key
               ? CV_OK
               : events_change(self->events, table, message, err);
}

static cv_status on_truncate(struct stream *self, const struct message *message, cv_error *err) {
    struct table **tables =
        cv_arena_zero(self->events->scratch.arena, message->count, sizeof(struct table *));
    for (size_t i = 0; i < message->count && !self->skips[MESSAGE_TRUNCATE]; i++)
        if (find_table(self, message, message->truncated[i], &tables[i], err) != CV_OK)
            return err->status;
    for (size_t i = 0; i < message->count; i++)
        if (tables[i])
            events_truncate(self->events, tables[i]);
    return CV_OK;
}

static cv_status on_logical(struct stream *self, const struct message *message) {
    struct selection *selection = &self->capture->selection;
    if (selection_admits(selection, &selection->prefixes, message->name))
        events_message(self->events, message);
    return CV_OK;
}

static cv_status on_change(struct stream *self, const struct message *message, cv_error *err) {
    struct position *position = &self->capture->position;
    if (!self->mark.kind)
        return malformed(message, "a change outside a transaction", err);
    mark_advance(&self->mark, message);
    bool was_sent = self->events->muted = position_covers(position, &self->mark);
    if (was_sent && !self->events->is_counting)
        return CV_OK;
    self->events->source.lsn = message->lsn;
    cv_status status = message->kind == MESSAGE_TRUNCATE  ? on_truncate(self, message, err)
                       : message->kind == MESSAGE_LOGICAL ? on_logical(self, message)
                                                          : on_row(self, message, err);
    if (status == CV_OK && !was_sent)
        position->sent = self->mark;
    return status;
}

static cv_status on_begin(struct stream *self, const struct message *message, cv_error *err) {
    struct position *position = &self->capture->position;
    if (incremental_before(self->incremental, message->xid, err) != CV_OK)
        return err->status;
    self->mark = (struct mark){MESSAGE_BEGIN, message->xid, message->lsn, 0};
    self->events->source =
        (struct provenance){.time_us = message->time_us, .xid = message->xid, .lsn = message->lsn};
    if (!(self->events->muted = position_covers(position, &self->mark)))
        position->sent = self->mark;
    position->phase = PHASE_STREAMING;
    position->time_us = message->time_us;
    events_begin(self->events);
    return CV_OK;
}

/* Everything before `lsn` has come, and no transaction is open. */
static cv_status rest_at(struct stream *self, uint64_t lsn, cv_error *err) {
    struct position *position = &self->capture->position;
    if (lsn > position->resume) {
        position->resume = lsn;
        position->phase = PHASE_STREAMING;
    }
    if (lsn >= self->opened_at) /* The offset's transaction will not come again. */
        position->sent.kind = MESSAGE_NONE;
    return incremental_at_rest(self->incremental, err);
}

static cv_status on_commit(struct stream *self, const struct message *message, cv_error *err) {
    struct position *position = &self->capture->position;
    self->events->source.lsn = position->last_commit = message->lsn;
    events_commit(self->events);
    self->mark.kind = position->sent.kind = MESSAGE_NONE;
    return rest_at(self, message->lsn, err);
}

static cv_status on_lone_message(struct stream *self, const struct message *message,
                                 cv_error *err) {
    struct position *position = &self->capture->position;
    self->events->muted = false;
    self->events->source = (struct provenance){.time_us = position->time_us, .lsn = message->lsn};
    position->last_commit = message->lsn;
    on_logical(self, message);
    return rest_at(self, message->lsn, err);
}

static cv_status handle(struct stream *self, cv_str bytes, cv_error *err) {
    struct message message;
    if (!pgoutput_read(self->events->scratch.arena, bytes, &message))
        return malformed(&message, "a malformed message", err);
    switch (message.kind) {
    case MESSAGE_KEEPALIVE:
        wire_answer(self->wire, &message);
        return self->mark.kind ? CV_OK : rest_at(self, message.lsn, err);
    case MESSAGE_BEGIN:
        return on_begin(self, &message, err);
    case MESSAGE_COMMIT:
        return on_commit(self, &message, err);
    case MESSAGE_ORIGIN:
        self->origin.size = 0;
        cv_buffer_add(&self->origin, message.name);
        self->events->source.origin = cv_buffer_str(&self->origin);
        self->events->source.origin_lsn = message.origin_lsn;
        return CV_OK;
    case MESSAGE_RELATION:
        on_relation(self, &message, bytes);
        return CV_OK;
    case MESSAGE_TYPE:
        return CV_OK;
    default:
        return message.kind == MESSAGE_LOGICAL && !message.transactional
                   ? on_lone_message(self, &message, err)
                   : on_change(self, &message, err);
    }
}

/* A batch that begins within a transaction ends with it, so that work that must lie between
 * transactions gets its turn however busy the stream is. */
static cv_status read_messages(struct stream *self, int64_t patience_ms, cv_error *err) {
    cv_batch *batch = self->events->batch;
    cv_arena *arena = self->events->scratch.arena;
    bool began_within = self->mark.kind, got_any = cv_batch_count(batch) > 0;
    for (int waits = 0; !cv_batch_is_full(batch) && cv_arena_used(arena) < MOST_BYTES &&
                        (self->mark.kind || !began_within);) {
        cv_str bytes;
        if (wire_next(self->wire, arena, &bytes, err) != CV_OK ||
            (bytes.data && handle(self, bytes, err) != CV_OK))
            return err->status;
        got_any |= bytes.data != NULL;
        if (bytes.data)
            continue;
        if (waits++ > (got_any ? LINGERS : 0))
            break;
        if (got_any || incremental_is_due(self->incremental))
            cv_task_wait(self->capture->task, -1, LINGER_MS);
        else
            wire_wait(self->wire, patience_ms);
    }
    return CV_OK;
}

cv_status stream_poll(struct stream *self, int64_t patience_ms, cv_error *err) {
    if (!self->mark.kind && (incremental_read(self->incremental, err) != CV_OK ||
                             incremental_at_rest(self->incremental, err) != CV_OK))
        return err->status;
    wire_hold(self->wire);
    cv_status status = read_messages(self, patience_ms, err);
    wire_release(self->wire);
    return status;
}
