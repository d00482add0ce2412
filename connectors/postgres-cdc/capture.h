/* capture.h - what every part of a task shares: its settings, and its connection for SQL. */
#ifndef CDC_CAPTURE_H
#define CDC_CAPTURE_H

#include "connectors/postgres-cdc/position.h"
#include "connectors/postgres-cdc/selection.h"

#include <culvert/postgres.h>
#include <libpq-fe.h>

struct capture {
    cv_task *task;
    const struct settings *settings;
    struct selection selection;
    struct position position;
    cv_pg *db; /* NULL between connections. */
    cv_cache *warnings;
};

cv_pg_options capture_options(const struct settings *settings, cv_arena *arena);
/* Sets `db`. */
cv_status capture_connect(struct capture *self, cv_error *err);
/* A connection for the replication protocol; NULL on failure. */
cv_pg *capture_connect_replication(struct capture *self, cv_error *err);

/* Runs `sql`, and gives rows that last as long as `arena`; NULL on failure. */
PGresult *sql_rows(cv_pg *pg, cv_arena *arena, const char *sql, const char *const *parameters,
                   int count, cv_error *err);
cv_str sql_text(const PGresult *rows, int row, int column); /* Null for NULL. */
int64_t sql_number(const PGresult *rows, int row, int column);
bool sql_flag(const PGresult *rows, int row, int column);
/* Takes the next row of a COPY or message of the stream, if one has arrived, into `arena`. At the
 * end it sets `ended`, and gives the command's outcome. */
cv_status sql_copy_next(cv_pg *pg, cv_arena *arena, cv_str *data, bool *ended, cv_error *err);
/* The same, but it waits until there is data or the end. */
cv_status sql_copy_await(struct capture *self, cv_arena *arena, cv_str *data, cv_error *err);

/* Logs each text once. */
void capture_warn(struct capture *self, const char *format, ...) CV_PRINTF(2, 3);

#endif
