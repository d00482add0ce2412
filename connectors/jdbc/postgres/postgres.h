/* postgres.h - what the parts of the PostgreSQL driver share. */
#ifndef CONNECTORS_JDBC_POSTGRES_POSTGRES_H
#define CONNECTORS_JDBC_POSTGRES_POSTGRES_H

#include "connectors/jdbc/database.h"

#include <libpq-fe.h>

struct postgres {
    struct database base;
    cv_pg *pg;
    cv_buffer text; /* Room for what is being sent. */

    PGresult *page; /* Of the open cursor. */
    int row;        /* The next one in `page`. */
    int asked;      /* How many rows a FETCH that is under way asks for; else 0. */
    int most_rows;
};

extern const struct writer postgres_writer;
extern const struct reader postgres_reader;

static inline struct postgres *postgres_of(struct database *db) { return (struct postgres *)db; }

#endif
