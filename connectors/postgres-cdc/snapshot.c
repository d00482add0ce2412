/* snapshot.c - COPY of each table. A row is held back until the next shows whether it is the last.
 */
#include "connectors/postgres-cdc/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

struct snapshot {
    struct events *events;
    struct capture *capture;
    cv_arena *arena;
    struct listings tables;
    size_t next;
    struct table *copying; /* NULL between tables. */
    int64_t rows;
    bool first_table_has_rows; /* Otherwise Debezium marks no row as the first. */

    struct table *held_table; /* NULL before the first row. */
    cv_str held;
    bool held_is_first; /* Of its table. */
    cv_buffer held_between_polls;
};

static void arena_free(void *arena) { cv_arena_free(arena); }

void retire_arena(struct events *events, cv_arena *arena) {
    cv_arena_defer(events->scratch.arena, arena_free, arena);
}

static cv_status choose_tables(struct snapshot *self, cv_error *err) {
    struct selection *selection = &self->capture->selection;
    struct listings all;
    if (catalog_list(self->capture, self->arena, &all, err) != CV_OK)
        return err->status;
    self->tables.items = all.items;
    for (const struct listing *table = all.items; table < all.items + all.count; table++) {
        if (!table->has_topic ||
            (selection->snapshot.count > 0 &&
             selection_find(selection, &selection->snapshot, table->title) < 0))
            continue;
        if (catalog_hold(self->capture, self->arena, table, err) != CV_OK)
            return err->status;
        self->tables.items[self->tables.count++] = *table;
    }
    return CV_OK;
}

static cv_status begin(struct snapshot *self, cv_str exported, cv_error *err) {
    struct capture *capture = self->capture;
    cv_buffer sql = {0};
    cv_buffer_add_cstr(&sql, SQL_BEGIN_READING);
    if (exported.size > 0) {
        cv_buffer_add_cstr(&sql, "SET TRANSACTION SNAPSHOT ");
        cv_pg_quote_text(&sql, exported);
    }
    cv_status status = cv_pg_run(capture->db, cv_buffer_cstr(&sql), NULL, 0, NULL, err);
    cv_buffer_free(&sql);
    struct view view;
    if (status != CV_OK || catalog_view(capture, self->arena, &view, err) != CV_OK ||
        choose_tables(self, err) != CV_OK)
        return err->status;
    capture->position = (struct position){
        .phase = PHASE_IN_SNAPSHOT,
        .resume = capture->position.resume ? capture->position.resume : view.lsn,
        .sent.xid = view.xmax,
        .time_us = events_now_us(self->events),
    };
    self->events->is_counting = self->events->muted = false;
    self->events->source = (struct provenance){
        .time_us = capture->position.time_us, .xid = view.xmax, .lsn = capture->position.resume};
    cv_log(capture->task, CV_LOG_INFO, "The snapshot of %zu tables begins", self->tables.count);
    return CV_OK;
}

struct snapshot *snapshot_open(struct events *events, cv_str exported, cv_error *err) {
    struct snapshot *self = cv_alloc(1, sizeof *self);
    *self =
        (struct snapshot){.events = events, .capture = events->capture, .arena = cv_arena_new()};
    if (begin(self, exported, err) == CV_OK)
        return self;
    snapshot_free(self);
    return NULL;
}

void snapshot_free(void *snapshot) {
    struct snapshot *self = snapshot;
    if (self->copying && self->copying != self->held_table)
        cv_arena_free(self->copying->arena);
    if (self->held_table)
        cv_arena_free(self->held_table->arena);
    cv_buffer_free(&self->held_between_polls);
    cv_arena_free(self->arena);
    free(self);
}

void snapshot_write_columns(const struct table *table, const PGresult *offered, cv_buffer *sql) {
    for (size_t i = 0; i < table->count; i++) {
        cv_buffer_add_cstr(sql, i ? ", " : "");
        size_t start = sql->size;
        cv_pg_quote_name(sql, table->columns[i].shape->attribute.name);
        if (!column_is_used(&table->columns[i]) ||
            (offered && PQfnumber(offered, cv_buffer_cstr(sql) + start) < 0)) {
            sql->size = start;
            cv_buffer_add_cstr(sql, "NULL");
        }
    }
}

/* The user's own query for the table, as a subquery; null when there is none. */
static cv_str override_of(const struct capture *capture, cv_arena *arena, cv_str title) {
    cv_list tables = capture->settings->overridden;
    for (size_t i = 0; i < tables.count; i++) {
        if (!title_is(title, tables.items[i]))
            continue;
        cv_str key = cv_str_concat(arena, cv_cstr(OVERRIDE_PREFIX), tables.items[i]);
        cv_str query = cv_str_trim(cv_cstr(cv_config_get(cv_task_config(capture->task), key.data)));
        query.size -= cv_str_ends_with(query, ";");
        return cv_str_format(arena, "(%.*s\n) given", CV_STR_ARG(query));
    }
    return (cv_str){0};
}

static struct table *start_copy(struct capture *capture, cv_arena *arena,
                                const struct listing *listing, cv_error *err) {
    struct shape shape;
    struct table *table = NULL;
    if (catalog_describe(capture, arena, listing, &shape, err) != CV_OK ||
        !(table = table_new(capture, arena, &shape, err)))
        return NULL;
    cv_str from = override_of(capture, arena, listing->title);
    PGresult *offered = NULL;
    if (from.data &&
        !(offered = sql_rows(capture->db, arena,
                             cv_str_format(arena, "SELECT * FROM %s LIMIT 0", from.data).data, NULL,
                             0, err)))
        return NULL;
    cv_buffer sql = {0};
    cv_buffer_add_cstr(&sql, "COPY (SELECT ");
    snapshot_write_columns(table, offered, &sql);
    cv_buffer_printf(&sql, " FROM %s) TO STDOUT", from.data ? from.data : listing->reference.data);
    cv_status status = cv_pg_run(capture->db, cv_buffer_cstr(&sql), NULL, 0, NULL, err);
    cv_buffer_free(&sql);
    return status == CV_OK ? table : NULL;
}

cv_status snapshot_add_line(struct events *events, struct table *table, cv_str line, size_t extra,
                            cv_error *err) {
    struct tuple tuple;
    if (!copy_read(events->scratch.arena, line, table->count + extra, &tuple))
        return cv_fail(err, CV_ERR_FATAL, "PostgreSQL sent a malformed row of table %s",
                       table->title.data);
    return events_read(events, table, &tuple, err);
}

/* `next` is the table of the row that follows; NULL when none does. */
static cv_status add_held(struct snapshot *self, const struct table *next, cv_error *err) {
    struct table *table = self->held_table;
    if (!table)
        return CV_OK;
    bool is_first = self->rows == 0 && self->first_table_has_rows;
    self->events->source.snapshot = !next                 ? "last"
                                    : is_first            ? "first"
                                    : next != table       ? "last_in_data_collection"
                                    : self->held_is_first ? "first_in_data_collection"
                                                          : "true";
    self->rows++;
    return snapshot_add_line(self->events, table, self->held, 0, err);
}

static cv_status read_row(struct snapshot *self, cv_error *err) {
    cv_str line;
    if (sql_copy_await(self->capture, self->events->scratch.arena, &line, err) != CV_OK)
        return cv_wrap(err, "could not read table %s", self->copying->title.data);
    if (!line.data) {
        if (self->copying != self->held_table)
            cv_arena_free(self->copying->arena);
        self->copying = NULL;
        return CV_OK;
    }
    if (add_held(self, self->copying, err) != CV_OK)
        return err->status;
    self->held_is_first = self->held_table != self->copying;
    if (self->held_is_first && self->held_table)
        retire_arena(self->events, self->held_table->arena);
    self->held_table = self->copying;
    self->held = line;
    self->first_table_has_rows |= self->next == 1;
    return CV_OK;
}

static cv_status next_table(struct snapshot *self, cv_error *err) {
    const struct listing *listing = &self->tables.items[self->next++];
    cv_arena *arena = cv_arena_new();
    if ((self->copying = start_copy(self->capture, arena, listing, err)))
        return CV_OK;
    cv_arena_free(arena);
    return cv_wrap(err, "could not read table %s", listing->title.data);
}

static cv_status finish(struct snapshot *self, cv_error *err) {
    if (cv_pg_run(self->capture->db, "COMMIT", NULL, 0, NULL, err) != CV_OK ||
        add_held(self, NULL, err) != CV_OK)
        return err->status;
    self->capture->position.phase = PHASE_AFTER_SNAPSHOT;
    cv_log(self->capture->task, CV_LOG_INFO, "The snapshot has read all its %" PRId64 " rows",
           self->rows);
    return CV_OK;
}

cv_status snapshot_poll(struct snapshot *self, cv_error *err) {
    self->held = cv_str_copy(self->events->scratch.arena, cv_buffer_str(&self->held_between_polls));
    while (!cv_batch_is_full(self->events->batch)) {
        if (!self->copying && self->next == self->tables.count)
            return finish(self, err);
        if ((self->copying ? read_row(self, err) : next_table(self, err)) != CV_OK)
            return err->status;
    }
    self->held_between_polls.size = 0;
    cv_buffer_add(&self->held_between_polls, self->held);
    return CV_OK;
}
