/* incremental.c - the queries for a chunk, and its place in the stream. */
#include "connectors/postgres-cdc/incremental.h"

#include "connectors/postgres-cdc/snapshot.h"

#include <sys/param.h>

#define CHUNK_BYTES (4 << 20)
/* Rows with equal keys may stretch a chunk to this. */
#define MOST_TIED_BYTES (64 << 20)
#define RECORD_BYTES 1024 /* About what a row takes in a batch, besides its text. */

struct chunk {
    cv_arena *arena; /* Holds it. */
    uint64_t turn;
    struct view view;
    struct table *table;
    cv_str keys; /* The columns that order the rows, for SQL. They end each line. */
    size_t key_count;
    struct line {
        cv_str text;
        struct line *next;
    } *lines;
    cv_str last_key;
    bool is_last;
};

void incremental_reset(struct incremental *self) {
    if (self->chunk)
        cv_arena_free(self->chunk->arena);
    cv_arena_free(self->arena);
    self->chunk = NULL;
    self->arena = NULL;
    self->table = NULL;
}

void incremental_close(struct incremental *self) {
    incremental_reset(self);
    agenda_free(&self->agenda);
}

bool incremental_is_due(const struct incremental *self) {
    return !self->chunk && agenda_first(&self->agenda) && !self->agenda.is_paused;
}

/* Sets `table`; false on failure. */
static bool find_table(struct incremental *self, cv_error *err) {
    struct capture *capture = self->events->capture;
    if (self->table && self->turn == self->agenda.turn)
        return true;
    incremental_reset(self);
    self->turn = self->agenda.turn;
    self->rows = capture->settings->chunk_rows;
    struct listings tables;
    if (catalog_list(capture, self->arena = cv_arena_new(), &tables, err) != CV_OK)
        return false;
    for (size_t i = 0; i < tables.count; i++)
        if (cv_str_equal(tables.items[i].title, agenda_first(&self->agenda)->title))
            self->table = &tables.items[i];
    if (!self->table) {
        cv_fail(err, CV_ERR_CONFIG, "it is gone, or no longer captured");
        return false;
    }
    cv_log(capture->task, CV_LOG_INFO, "The incremental snapshot of table %s %s",
           self->table->title.data, self->agenda.after.size ? "goes on" : "begins");
    return true;
}

/* A column's place in the order, from 1; 0 for none. */
static int rank_of(const struct column *column, cv_str surrogate, bool has_own_key) {
    if (surrogate.size > 0)
        return title_is(column->shape->attribute.name, surrogate);
    return has_own_key ? column->shape->key_rank : column->key_field + 1;
}

/* A comparison with NULL would leave its row out. */
static cv_status choose_keys(struct chunk *chunk, cv_str surrogate, cv_error *err) {
    const struct table *table = chunk->table;
    bool has_own_key = false, is_nullable = false;
    for (size_t i = 0; i < table->count; i++)
        has_own_key |= table->columns[i].shape->key_rank > 0;
    cv_buffer keys = {0};
    for (int rank = 1; (size_t)rank == chunk->key_count + 1; rank++)
        for (const struct column *each = table->columns; each < table->columns + table->count;
             each++) {
            if (rank_of(each, surrogate, has_own_key) != rank)
                continue;
            cv_buffer_add_cstr(&keys, chunk->key_count++ ? ", " : "");
            cv_pg_quote_name(&keys, each->shape->attribute.name);
            is_nullable |= each->shape->nullable;
            break;
        }
    chunk->keys = cv_str_copy(chunk->arena, cv_buffer_str(&keys));
    cv_buffer_free(&keys);
    if (chunk->key_count > 0 && !is_nullable)
        return CV_OK;
    return cv_fail(err, CV_ERR_CONFIG,
                   "it needs a key of NOT NULL columns, or such a column as the surrogate-key");
}

static void write_bound(const struct chunk *chunk, const char *relation, cv_str key,
                        cv_buffer *sql) {
    struct tuple row;
    if (!copy_read(chunk->arena, key, chunk->key_count, &row)) /* There is none yet. */
        return;
    cv_buffer_printf(sql, " AND (%s) %s (", chunk->keys.data, relation);
    for (size_t i = 0; i < row.count; i++) {
        cv_buffer_add_cstr(sql, i ? ", " : "");
        cv_pg_quote_text(sql, row.cells[i].text);
    }
    cv_buffer_add_byte(sql, ')');
}

/* Ends and frees `sql`. With parameters the server takes one statement, whatever the filter has. */
static cv_status start_copy(struct capture *capture, cv_buffer *sql, cv_error *err) {
    cv_buffer_add_cstr(sql, ") TO STDOUT");
    int sent = PQsendQueryParams(cv_pg_conn(capture->db), cv_buffer_cstr(sql), 0, NULL, NULL, NULL,
                                 NULL, 0);
    cv_buffer_free(sql);
    return sent ? cv_pg_finish(capture->db, NULL, err) : cv_pg_explain(capture->db, NULL, err);
}

/* Later rows come through the stream, so a table that grows is not chased for ever. */
static cv_status read_greatest_key(struct incremental *self, const struct chunk *chunk,
                                   cv_error *err) {
    struct capture *capture = self->events->capture;
    cv_buffer sql = {0};
    cv_buffer_printf(&sql, "COPY (SELECT %s FROM %s ORDER BY", chunk->keys.data,
                     self->table->reference.data);
    for (size_t i = 1; i <= chunk->key_count; i++)
        cv_buffer_printf(&sql, " %zu DESC%s", i, i < chunk->key_count ? "," : " LIMIT 1");
    cv_status status = start_copy(capture, &sql, err);
    for (cv_str line = cv_cstr(""); status == CV_OK && line.data;)
        if ((status = sql_copy_await(capture, chunk->arena, &line, err)) == CV_OK)
            cv_buffer_add(&self->agenda.until, line);
    return status;
}

static cv_str key_of(const struct chunk *chunk, cv_str line) {
    cv_str cell;
    for (size_t i = 0; i < chunk->table->count; i++)
        cv_str_split(&line, '\t', &cell);
    return line;
}

/* Keeps what fits, and never parts rows with equal keys: the next chunk starts after the key. */
static cv_status read_lines(struct incremental *self, struct chunk *chunk, cv_error *err) {
    struct capture *capture = self->events->capture;
    cv_arena *passing = cv_arena_new();
    struct line **end = &chunk->lines;
    size_t bytes = 0;
    int64_t kept = 0, seen = 0;
    bool overflows = false;
    cv_status status;
    for (cv_str text; (status = sql_copy_await(capture, passing, &text, err)) == CV_OK && text.data;
         seen++, cv_arena_reset(passing)) {
        if (kept < seen ||
            (bytes >= CHUNK_BYTES && !cv_str_equal(key_of(chunk, text), chunk->last_key)))
            continue;
        if ((overflows = bytes >= MOST_TIED_BYTES))
            continue;
        struct line *line = *end = cv_arena_zero(chunk->arena, 1, sizeof *line);
        line->text = cv_str_copy(chunk->arena, text);
        end = &line->next;
        chunk->last_key = key_of(chunk, line->text);
        bytes += text.size + RECORD_BYTES;
        kept++;
    }
    cv_arena_free(passing);
    if (status == CV_OK && overflows)
        return cv_fail(err, CV_ERR_CONFIG,
                       "the rows with one value of %s take more than %d MB, so it needs a "
                       "surrogate-key with fewer ties",
                       chunk->keys.data, MOST_TIED_BYTES >> 20);
    chunk->is_last = kept == seen && seen < self->rows;
    self->rows =
        (int32_t)MIN(kept < seen ? kept : 2 * (int64_t)self->rows, capture->settings->chunk_rows);
    return status;
}

static cv_status read_rows(struct incremental *self, struct chunk *chunk, cv_error *err) {
    struct capture *capture = self->events->capture;
    struct agenda *agenda = &self->agenda;
    const struct order *order = agenda_first(agenda);
    struct shape shape;
    if (catalog_hold(capture, chunk->arena, self->table, err) != CV_OK ||
        catalog_describe(capture, chunk->arena, self->table, &shape, err) != CV_OK ||
        !(chunk->table = table_new(capture, chunk->arena, &shape, err)) ||
        choose_keys(chunk, order->surrogate_key, err) != CV_OK ||
        (agenda->until.size == 0 && read_greatest_key(self, chunk, err) != CV_OK))
        return err->status;
    cv_buffer sql = {0};
    cv_buffer_add_cstr(&sql, "COPY (SELECT ");
    snapshot_write_columns(chunk->table, NULL, &sql);
    cv_buffer_printf(&sql, ", %s FROM %s WHERE (%s\n)", chunk->keys.data,
                     self->table->reference.data, order->filter.size ? order->filter.data : "true");
    write_bound(chunk, ">", cv_buffer_str(&agenda->after), &sql);
    write_bound(chunk, "<=", cv_buffer_str(&agenda->until), &sql);
    cv_buffer_printf(&sql, " ORDER BY %s FETCH FIRST %d ROWS WITH TIES", chunk->keys.data,
                     self->rows);
    return start_copy(capture, &sql, err) == CV_OK ? read_lines(self, chunk, err) : err->status;
}

static bool sees_all_sent(const struct incremental *self, const struct view *view) {
    for (size_t i = 0; i < MIN(self->recent_count, RECENT_TRANSACTIONS); i++)
        if (!view_sees(view, self->recent[i]))
            return false;
    return true;
}

/* Leaves `self->chunk` NULL when it is too early. */
static cv_status read_chunk(struct incremental *self, cv_error *err) {
    struct capture *capture = self->events->capture;
    cv_arena *arena = cv_arena_new();
    struct chunk *chunk = cv_arena_alloc(arena, sizeof *chunk);
    *chunk = (struct chunk){.arena = arena, .turn = self->agenda.turn};
    cv_status status = cv_pg_run(capture->db, SQL_BEGIN_READING, NULL, 0, NULL, err);
    if (status == CV_OK)
        status = catalog_view(capture, arena, &chunk->view, err);
    if (status == CV_OK && sees_all_sent(self, &chunk->view)) {
        self->recent_count = 0;
        if ((status = read_rows(self, chunk, err)) == CV_OK)
            self->chunk = chunk;
    }
    if (!self->chunk)
        cv_arena_free(arena);
    cv_error lost;
    if (status != CV_ERR_RETRY && cv_pg_run(capture->db, "ROLLBACK", NULL, 0, NULL, &lost) != CV_OK)
        status = (*err = lost).status;
    return status;
}

/* A signal that cannot be obeyed must not stop the stream, since it would come again each time. */
cv_status incremental_read(struct incremental *self, cv_error *err) {
    if (!incremental_is_due(self))
        return CV_OK;
    if (find_table(self, err) && read_chunk(self, err) == CV_OK)
        return CV_OK;
    if (err->status == CV_ERR_RETRY)
        return err->status;
    cv_log(self->events->capture->task, CV_LOG_ERROR,
           "The incremental snapshot of table %s is abandoned: %s",
           agenda_first(&self->agenda)->title.data, err->message);
    agenda_remove_first(&self->agenda);
    return CV_OK;
}

static cv_status add_chunk(struct incremental *self, cv_error *err) {
    struct events *events = self->events;
    struct chunk *chunk = self->chunk;
    self->chunk = NULL;
    retire_arena(events, chunk->arena);
    if (chunk->turn != self->agenda.turn || self->agenda.is_paused)
        return CV_OK;
    events->muted = false;
    events->source = (struct provenance){
        .snapshot = "incremental", .lsn = events->capture->position.resume, .hides_lsn = true};
    for (const struct line *line = chunk->lines; line; line = line->next)
        if (snapshot_add_line(events, chunk->table, line->text, chunk->key_count, err) != CV_OK)
            return err->status;
    self->agenda.after.size = 0;
    cv_buffer_add(&self->agenda.after, chunk->last_key);
    if (chunk->is_last) {
        cv_log(events->capture->task, CV_LOG_INFO, "The incremental snapshot of table %s is done",
               chunk->table->title.data);
        agenda_remove_first(&self->agenda);
    }
    return CV_OK;
}

cv_status incremental_at_rest(struct incremental *self, cv_error *err) {
    return self->chunk && self->events->capture->position.resume >= self->chunk->view.lsn
               ? add_chunk(self, err)
               : CV_OK;
}

cv_status incremental_before(struct incremental *self, uint32_t xid, cv_error *err) {
    self->recent[self->recent_count++ % RECENT_TRANSACTIONS] = xid;
    return self->chunk && !view_sees(&self->chunk->view, xid) ? add_chunk(self, err) : CV_OK;
}
