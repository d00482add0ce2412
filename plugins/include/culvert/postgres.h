/* postgres.h - a libpq connection that a task can be stopped in, and PostgreSQL's text for values.
 * Link with culvert-postgres and libpq.
 *
 * Errors are RETRY for an outage or a stop, DATA for SQLSTATE classes 22 and 23, CONFIG for a
 * refused login, a missing object or right, or bad SQL, and otherwise FATAL. They quote no values.
 * After RETRY, close the connection and open another. */
#ifndef CULVERT_POSTGRES_H
#define CULVERT_POSTGRES_H

#include <culvert/task.h>

struct pg_conn;   /* libpq's PGconn. */
struct pg_result; /* libpq's PGresult. */
typedef struct cv_pg cv_pg;

/* Any string may be NULL. Only these credentials are used, never the worker's own: not its
 * environment, ~/.pgpass, client certificate, Kerberos ticket or a local socket. Frozen. */
typedef struct cv_pg_options {
    const char *host, *port; /* Each may be a list with commas. */
    const char *database, *user, *password;
    const char *ssl_mode, *ssl_password;
    const char *ssl_root_cert, *ssl_cert, *ssl_key; /* Checked against file.allowed.paths. */
    const char *application;                        /* By default, the connector's name. */
    const char *server_options;                     /* libpq's "options". */
    const char *target_session;                     /* libpq's "target_session_attrs". */
    const char *channel_binding;
    int32_t connect_timeout_ms; /* For each host; 0 means ten seconds. */
    bool replication;           /* A logical replication connection. */
} cv_pg_options;

/* What cv_pg_open checks before it connects, for `validate`. */
CV_API cv_status cv_pg_check(cv_task *task, const cv_pg_options *options, cv_error *err);
/* NULL on failure. The session speaks UTF-8, with ISO dates in UTC, intervals in the "postgres"
 * style, exact floats and hexadecimal bytea. Notices go to the log at level DEBUG. */
CV_API cv_pg *cv_pg_open(cv_task *task, const cv_pg_options *options, cv_error *err);
CV_API void cv_pg_close(cv_pg *pg); /* Accepts NULL. */
/* For libpq's calls that do not wait, such as PQsendQuery and PQgetCopyData. It is non-blocking. */
CV_API struct pg_conn *cv_pg_conn(cv_pg *pg);

/* Runs `sql` to its end, or to the start of a COPY. With no `parameters` it may hold several
 * statements. `result`, unless NULL, gets the last result, for you to PQclear; NULL on failure. */
CV_API cv_status cv_pg_run(cv_pg *pg, const char *sql, const char *const *parameters, int count,
                           struct pg_result **result, cv_error *err);
/* Sends what libpq has queued. */
CV_API cv_status cv_pg_flush(cv_pg *pg, cv_error *err);
/* Flushes, and waits for what PQgetResult gives next, which is NULL after a query's last result.
 * A result that reports an error is given like any other: see cv_pg_explain. */
CV_API cv_status cv_pg_next(cv_pg *pg, struct pg_result **result, cv_error *err);
/* Takes the results of what was sent, as cv_pg_run does. */
CV_API cv_status cv_pg_finish(cv_pg *pg, struct pg_result **result, cv_error *err);
/* One cv_task_wait of at most `ms` for input, which it hands to libpq. */
CV_API cv_status cv_pg_receive(cv_pg *pg, int ms, cv_error *err);

/* CV_OK unless `result` reports an error. With NULL, explains the libpq call that just failed. */
CV_API cv_status cv_pg_explain(cv_pg *pg, const struct pg_result *result, cv_error *err);
/* The SQLSTATE of the last error that was explained; empty when the server gave none. */
CV_API const char *cv_pg_sqlstate(const cv_pg *pg);

/* Append "a name" and 'a text', quoted for SQL and for replication commands. */
CV_API void cv_pg_quote_name(cv_buffer *out, cv_str name);
CV_API void cv_pg_quote_text(cv_buffer *out, cv_str text);

/* Readers of the text that such a session sends. Each is false for malformed text, and for
 * "infinity" and "-infinity". */

/* Days since 1970. */
CV_API bool cv_pg_read_date(cv_str text, int64_t *days);
/* A time or a timetz, as microseconds since midnight in UTC: a zone can take it out of the day. */
CV_API bool cv_pg_read_time(cv_str text, int64_t *micros);
/* A timestamp or a timestamptz: seconds since 1970, and the microseconds after them. */
CV_API bool cv_pg_read_timestamp(cv_str text, int64_t *seconds, int32_t *micros);
CV_API bool cv_pg_read_bytea(cv_arena *arena, cv_str text, cv_str *bytes);
/* The elements of an array, unquoted, a NULL being the null string. They may borrow from `text`.
 * Those of an array of several `dimensions` come in one row. */
CV_API bool cv_pg_read_array(cv_arena *arena, cv_str text, char delimiter, cv_list *elements,
                             int *dimensions);

#endif
