/* driver.c - opens a SQLite file, and reads its catalogue. */
#include "connectors/jdbc/sqlite/sqlite.h"

#include <stdlib.h>

#define BUSY_PAUSE_MS 5
#define STEPS_BETWEEN_STOP_CHECKS 100000

static cv_status classify(int code) {
    switch (code & 0xFF) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return CV_OK;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return CV_ERR_DATA;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_READONLY:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_NOMEM:
    case SQLITE_INTERRUPT:
    case SQLITE_PROTOCOL:
    case SQLITE_SCHEMA:
        return CV_ERR_RETRY;
    case SQLITE_ERROR:
    case SQLITE_CANTOPEN:
    case SQLITE_NOTADB:
    case SQLITE_PERM:
        return CV_ERR_CONFIG;
    default:
        return CV_ERR_FATAL;
    }
}

cv_status sqlite_check(struct sqlite *self, int code, cv_error *err) {
    cv_status status = classify(code);
    if (status == CV_OK)
        return CV_OK;
    return cv_fail(err, status, "%s (SQLite file %s)", sqlite3_errmsg(self->handle),
                   self->base.address->path);
}

cv_status sqlite_check_file(struct sqlite *self, cv_error *err) {
    int moved = 0;
    sqlite3_file_control(self->handle, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return cv_fail(err, CV_ERR_RETRY, "the file %s has been replaced",
                       self->base.address->path);
    return CV_OK;
}

cv_status sqlite_prepare(struct sqlite *self, const char *sql, sqlite3_stmt **statement,
                         cv_error *err) {
    const char *tail = "";
    if (sqlite_check_file(self, err) != CV_OK ||
        sqlite_check(self, sqlite3_prepare_v2(self->handle, sql, -1, statement, &tail), err))
        return err->status;
    if (cv_str_trim(cv_cstr(tail)).size == 0)
        return CV_OK;
    sqlite3_finalize(*statement);
    *statement = NULL;
    return cv_fail(err, CV_ERR_CONFIG, "it is more than one statement");
}

int sqlite_affinity(const char *declared) {
    static const struct {
        const char *part;
        int affinity;
    } rules[] = {
        {"INT", SQLITE_INTEGER}, {"CHAR", SQLITE_TEXT},  {"CLOB", SQLITE_TEXT},
        {"TEXT", SQLITE_TEXT},   {"BLOB", SQLITE_BLOB},  {"REAL", SQLITE_FLOAT},
        {"FLOA", SQLITE_FLOAT},  {"DOUB", SQLITE_FLOAT},
    };
    for (size_t i = 0; i < CV_COUNT(rules); i++)
        if (strcasestr(declared, rules[i].part))
            return rules[i].affinity;
    return *declared ? 0 : SQLITE_BLOB;
}

static int is_stopping(void *task) { return cv_task_is_stopping(task); }

static int keep_waiting(void *context, int waits) {
    struct sqlite *self = context;
    if (waits == 0)
        self->busy_until = cv_clock_ms() + self->base.address->busy_ms;
    cv_task_wait(self->base.task, -1, BUSY_PAUSE_MS);
    return !is_stopping(self->base.task) && cv_clock_ms() < self->busy_until;
}

static cv_status sqlite_run(struct database *db, const char *statements, cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    return sqlite_check(self, sqlite3_exec(self->handle, statements, NULL, NULL, NULL), err);
}

static void sqlite_close(struct database *db) {
    struct sqlite *self = sqlite_of(db);
    sqlite3_finalize(self->scan);
    sqlite3_close_v2(self->handle);
    cv_arena_free(self->scratch);
    cv_buffer_free(&self->text);
    free(self);
}

/* No statement, and no trigger or view in the file, may reach another file or the process. */
static void confine(sqlite3 *handle) {
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
}

/* A source opens the file for writing too, or it could not recover from a writer's crash. */
static struct database *sqlite_open(const struct database *base, cv_error *err) {
    struct sqlite *self = cv_alloc(1, sizeof *self);
    *self = (struct sqlite){.base = *base, .scratch = cv_arena_new()};
    bool writes = cv_task_is_sink(base->task);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(base->address->path, &self->handle, flags, NULL);
    if (code == SQLITE_OK) {
        confine(self->handle);
        sqlite3_busy_handler(self->handle, keep_waiting, self);
        sqlite3_progress_handler(self->handle, STEPS_BETWEEN_STOP_CHECKS, is_stopping, base->task);
    }
    if (sqlite_check(self, code, err) == CV_OK &&
        sqlite_run(&self->base, base->address->pragmas, err) == CV_OK &&
        (writes || (sqlite_run(&self->base, "PRAGMA query_only = on", err) == CV_OK &&
                    sqlite_add_time_function(self, err) == CV_OK)))
        return &self->base;
    sqlite_close(&self->base);
    return NULL;
}

static cv_status sqlite_select(struct database *db, const char *sql, const char *const *parameters,
                               int count, cv_arena *arena, struct grid *grid, cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    sqlite3_stmt *statement = NULL;
    if (sqlite_prepare(self, sql, &statement, err) != CV_OK)
        return err->status;
    for (int i = 0; i < count; i++)
        sqlite3_bind_text(statement, i + 1, parameters[i], -1, SQLITE_STATIC);
    *grid = (struct grid){.columns = sqlite3_column_count(statement)};
    cv_buffer cells = {0};
    int code;
    for (; (code = sqlite3_step(statement)) == SQLITE_ROW; grid->rows++) {
        for (int i = 0; i < (int)grid->columns; i++) {
            cv_str cell =
                cv_str_copy(arena, cv_cstr((const char *)sqlite3_column_text(statement, i)));
            cv_buffer_add(&cells, cv_str_of(&cell, sizeof cell));
        }
    }
    grid->cells = (cv_str *)cells.data;
    cv_arena_defer(arena, free, cells.data);
    cv_status status = sqlite_check(self, code, err);
    sqlite3_finalize(statement);
    return status;
}

static cv_status sqlite_describe(struct database *db, const struct name *table, cv_arena *arena,
                                 struct grid *grid, cv_error *err) {
    if (table->count > 2)
        return cv_fail(err, CV_ERR_CONFIG, "a SQLite table's name cannot have three parts");
    const char *parameters[] = {name_table(table).data,
                                table->count > 1 ? table->parts[0].data : "main"};
    return sqlite_select(db, "SELECT name, type, 'f' FROM pragma_table_info(?1, ?2)", parameters, 2,
                         arena, grid, err);
}

static cv_status sqlite_list(struct database *db, const char *schema_pattern, cv_arena *arena,
                             struct grid *grid, cv_error *err) {
    return sqlite_select(db,
                         "SELECT NULL, name, upper(type) FROM sqlite_schema"
                         " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 2",
                         NULL, 0, arena, grid, err);
}

const struct driver sqlite_driver = {
    .dialect = "SqliteDatabaseDialect",
    .longest_name = SIZE_MAX,
    .temporary_schema = "temp",
    .open = sqlite_open,
    .close = sqlite_close,
    .run = sqlite_run,
    .select = sqlite_select,
    .describe = sqlite_describe,
    .list = sqlite_list,
    .writer = &sqlite_writer,
    .reader = &sqlite_reader,
};
