/* capture.c - opens connections, and takes their results. */
#include "connectors/postgres-cdc/capture.h"

#include <ctype.h>
#include <stdio.h>

#define OLDEST_SERVER 130000
#define COPY_WAIT_MS 500

/* A snapshot may take hours, and a policy that hid rows from it would leave a gap. Only
 * PostgreSQL 17 and later have transaction_timeout. */
#define SESSION_SETTINGS                                                                           \
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;"                      \
    "SET row_security = off; SET jit = off;"                                                       \
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout'"

cv_pg_options capture_options(const struct settings *settings, cv_arena *arena) {
    char *ssl_mode = (char *)cv_str_copy(arena, settings->ssl_mode).data;
    for (size_t i = 0; i < settings->ssl_mode.size; i++)
        ssl_mode[i] = (char)tolower(ssl_mode[i]);
    return (cv_pg_options){
        .host = settings->host.data,
        .port = settings->port.data,
        .database = settings->database.data,
        .user = settings->user.data,
        .password = settings->password.data,
        .ssl_mode = ssl_mode,
        .ssl_password = settings->ssl_password.data,
        .ssl_root_cert = settings->ssl_root_cert.data,
        .ssl_cert = settings->ssl_cert.data,
        .ssl_key = settings->ssl_key.data,
    };
}

static cv_pg *open_connection(struct capture *self, bool replication, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    cv_pg_options options = capture_options(self->settings, arena);
    options.replication = replication;
    cv_pg *pg = cv_pg_open(self->task, &options, err);
    cv_arena_free(arena);
    return pg;
}

cv_pg *capture_connect_replication(struct capture *self, cv_error *err) {
    return open_connection(self, true, err);
}

static cv_status run_initial_statements(struct capture *self, cv_error *err) {
    cv_str given = self->settings->initial_statements;
    cv_buffer sql = {0};
    for (size_t i = 0; i < given.size; i++) {
        cv_buffer_add_byte(&sql, given.data[i]);
        i += given.data[i] == ';' && given.data[i + 1] == ';';
    }
    cv_status status = sql.size ? cv_pg_run(self->db, cv_buffer_cstr(&sql), NULL, 0, NULL, err) : 0;
    cv_buffer_free(&sql);
    return status == CV_OK ? CV_OK : cv_wrap(err, "could not run database.initial.statements");
}

cv_status capture_connect(struct capture *self, cv_error *err) {
    if (!(self->db = open_connection(self, false, err)))
        return err->status;
    int version = PQserverVersion(cv_pg_conn(self->db));
    if (version < OLDEST_SERVER)
        return cv_fail(err, CV_ERR_CONFIG, "the server is PostgreSQL %d, and %d or later is needed",
                       version / 10000, OLDEST_SERVER / 10000);
    if (cv_pg_run(self->db, SESSION_SETTINGS, NULL, 0, NULL, err) != CV_OK)
        return err->status;
    return run_initial_statements(self, err);
}

static void rows_free(void *rows) { PQclear(rows); }

PGresult *sql_rows(cv_pg *pg, cv_arena *arena, const char *sql, const char *const *parameters,
                   int count, cv_error *err) {
    PGresult *rows;
    if (cv_pg_run(pg, sql, parameters, count, &rows, err) != CV_OK)
        return NULL;
    cv_arena_defer(arena, rows_free, rows);
    return rows;
}

cv_str sql_text(const PGresult *rows, int row, int column) {
    return cv_cstr(PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column));
}

int64_t sql_number(const PGresult *rows, int row, int column) {
    int64_t number;
    return cv_str_to_int64(sql_text(rows, row, column), &number) ? number : 0;
}

bool sql_flag(const PGresult *rows, int row, int column) {
    return cv_str_is(sql_text(rows, row, column), "t");
}

cv_status sql_copy_next(cv_pg *pg, cv_arena *arena, cv_str *data, bool *ended, cv_error *err) {
    PGconn *conn = cv_pg_conn(pg);
    char *bytes;
    int size = PQgetCopyData(conn, &bytes, true);
    if (size == 0)
        size = PQconsumeInput(conn) ? PQgetCopyData(conn, &bytes, true) : -2;
    *data = (cv_str){0};
    *ended = size == -1;
    if (size < 0)
        return *ended ? cv_pg_finish(pg, NULL, err) : cv_pg_explain(pg, NULL, err);
    if (size > 0) {
        *data = cv_str_copy(arena, cv_str_of(bytes, (size_t)size));
        PQfreemem(bytes);
    }
    return CV_OK;
}

cv_status sql_copy_await(struct capture *self, cv_arena *arena, cv_str *data, cv_error *err) {
    for (bool ended;;) {
        if (sql_copy_next(self->db, arena, data, &ended, err) != CV_OK)
            return err->status;
        if (ended || data->data)
            return CV_OK;
        if (cv_task_is_stopping(self->task))
            return cv_fail(err, CV_ERR_RETRY, "the task is stopping");
        cv_task_wait(self->task, PQsocket(cv_pg_conn(self->db)), COPY_WAIT_MS);
    }
}

void capture_warn(struct capture *self, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (cv_cache_get(self->warnings, cv_cstr(text)))
        return;
    cv_cache_trim(self->warnings);
    cv_cache_put(self->warnings, cv_cstr(text), self);
    cv_log(self->task, CV_LOG_WARN, "%s", text);
}
