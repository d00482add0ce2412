/* engine.h - has SQLite evaluate a query over one row at a time. */
#ifndef SELECT_ENGINE_H
#define SELECT_ENGINE_H

#include "values.h"

/* A column of the current record. */
struct cell {
    cv_datum datum;
    bool present;
};

struct engine {
    struct metadata *metadata;
    const struct query *query;
    struct cell *row; /* For the caller to fill: one for each of the query's columns. */
    cv_value *casts;  /* The latest result of each. */
    cv_value *results;

    sqlite3 *database;
    sqlite3_stmt *filter, *projection;
    cv_error *err; /* For the functions that SQLite calls. */
};

/* Lives in the step's arena. NULL with an error, which blames the setting. */
struct engine *engine_new(struct metadata *metadata, const struct query *query, cv_error *err);

/* A DATA error concerns this row alone. */
cv_status engine_test(struct engine *engine, bool *passes, cv_error *err);
/* Sets `casts` and `results`, which last as long as the batch. */
cv_status engine_project(struct engine *engine, cv_error *err);

#endif
