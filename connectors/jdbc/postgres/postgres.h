/* postgres.h - what the parts of the PostgreSQL driver share. */
#ifndef CONNECTORS_JDBC_POSTGRES_POSTGRES_H
#define CONNECTORS_JDBC_POSTGRES_POSTGRES_H

#include "connectors/jdbc/database.h"

#include <libpq-fe.h>

struct postgres {
    struct database base;
    cv_pg *pg;
    cv_buffer text; /* Room for what is being sent. */
};

extern const struct writer postgres_writer;

static inline struct postgres *postgres_of(struct database *db) { return (struct postgres *)db; }

cv_status postgres_select(struct database *db, const char *sql, const char *const *parameters,
                          int count, cv_arena *arena, struct grid *grid, cv_error *err);

#endif
