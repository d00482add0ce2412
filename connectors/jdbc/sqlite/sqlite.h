/* sqlite.h - what the parts of the SQLite driver share. */
#ifndef CONNECTORS_JDBC_SQLITE_SQLITE_H
#define CONNECTORS_JDBC_SQLITE_SQLITE_H

#include "connectors/jdbc/database.h"

#include <sqlite3.h>

struct sqlite {
    struct database base;
    sqlite3 *handle;
    int64_t busy_until;
    cv_arena *scratch;
    cv_buffer text;
    sqlite3_stmt *scan;
};

extern const struct writer sqlite_writer;
extern const struct reader sqlite_reader;

static inline struct sqlite *sqlite_of(struct database *db) { return (struct sqlite *)db; }

/* CV_OK unless `code`, which the last call returned, is an error. */
cv_status sqlite_check(struct sqlite *self, int code, cv_error *err);
/* RETRY when the path no longer leads to the open file, which SQLite would go on using. */
cv_status sqlite_check_file(struct sqlite *self, cv_error *err);
cv_status sqlite_prepare(struct sqlite *self, const char *sql, sqlite3_stmt **statement,
                         cv_error *err);
/* What SQLite's rules make of a column with this declared type: SQLITE_INTEGER, SQLITE_FLOAT,
 * SQLITE_TEXT, SQLITE_BLOB, or 0 for NUMERIC. */
int sqlite_affinity(const char *declared);
/* Defines the reader's `time_function`. */
cv_status sqlite_add_time_function(struct sqlite *self, cv_error *err);

#endif
