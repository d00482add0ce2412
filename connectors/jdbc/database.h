/* database.h - what the sink and the source both ask of a database.
 *
 * Errors are RETRY for an outage, DATA for a row that the database refuses, and otherwise CONFIG or
 * FATAL. After RETRY the connection must be closed. */
#ifndef CONNECTORS_JDBC_DATABASE_H
#define CONNECTORS_JDBC_DATABASE_H

#include "connectors/jdbc/moment.h"
#include "connectors/jdbc/name.h"
#include "connectors/jdbc/url.h"

/* Starts each driver's own connection. What it points to lasts longer than it does. */
struct database {
    const struct driver *driver;
    const struct address *address;
    const struct calendar *calendar;
    cv_task *task;
};

/* A small result, as text with a NUL after it. */
struct grid {
    size_t rows, columns;
    cv_str *cells;
};

static inline cv_str grid_at(const struct grid *grid, size_t row, size_t column) {
    return grid->cells[row * grid->columns + column];
}

enum { COLUMN_NAME, COLUMN_TYPE, COLUMN_TAKES_COPY };
enum { TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE };

struct driver {
    const char *dialect;          /* Java's dialect.name. */
    bool folds_names;             /* A name without quotes means its lower case. */
    size_t longest_name;          /* In bytes. The database cuts longer ones. */
    const char *temporary_schema; /* Its tables end with the connection. */
    struct database *(*open)(const struct database *base, cv_error *);
    void (*close)(struct database *);
    cv_status (*run)(struct database *, const char *statements, cv_error *);
    cv_status (*select)(struct database *, const char *sql, const char *const *parameters,
                        int count, cv_arena *, struct grid *, cv_error *);
    /* A row for each column, and so none if there is no such table. */
    cv_status (*describe)(struct database *, const struct name *table, cv_arena *, struct grid *,
                          cv_error *);
    /* A row for each of the user's tables, in order, with JDBC's name for its type. */
    cv_status (*list)(struct database *, const char *schema_pattern, cv_arena *, struct grid *,
                      cv_error *);
    const struct writer *writer;
    const struct reader *reader;
};

extern const struct driver postgres_driver, sqlite_driver;

#endif
