/* catalog.h - what the database says of its tables. Results live in the arena that is given. */
#ifndef CDC_CATALOG_H
#define CDC_CATALOG_H

#include "connectors/postgres-cdc/capture.h"

/* A table that the settings capture. */
struct listing {
    uint32_t oid;
    cv_str schema, name, title;
    cv_str reference; /* Quoted for SQL, and without the tables that inherit from it. */
    bool is_logged;
    bool is_published; /* The stream has it under this name. */
    bool is_member;    /* The publication names it. */
    bool has_topic; /* False for the side of a partitioned table that the stream does not name. */
};

struct listings {
    struct listing *items;
    size_t count;
};

/* In the order of table.include.list, and then by name. */
cv_status catalog_list(struct capture *capture, cv_arena *arena, struct listings *tables,
                       cv_error *err);

struct column_shape {
    struct attribute attribute;
    struct sql_type type;
    cv_str fallback; /* The default's expression. */
    bool nullable, generated;
    int key_rank; /* Its place in the primary key, or else the first unique index, from 1. */
};

struct shape {
    cv_str schema, name;
    struct column_shape *columns;
    size_t count;
};

/* The table as it is now. One that is gone has no columns. */
cv_status catalog_describe(struct capture *capture, cv_arena *arena, const struct listing *table,
                           struct shape *shape, cv_error *err);
/* The table as it was at that point of the stream, as far as that can be known. */
cv_status catalog_describe_relation(struct capture *capture, cv_arena *arena,
                                    const struct message *relation, struct shape *shape,
                                    cv_error *err);

/* Which transactions a statement sees, and how far the log had got by then. */
struct view {
    uint32_t xmin, xmax;
    uint32_t *running;
    size_t running_count;
    uint64_t lsn;
};

/* The end of the log that can be streamed, as a number. */
#define SQL_LOG_END                                                                                \
    "(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() "                                \
    "ELSE pg_current_wal_flush_lsn() END - '0/0')"

#define SQL_BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"

cv_status catalog_view(struct capture *capture, cv_arena *arena, struct view *view, cv_error *err);
/* For a transaction that is known to have committed. */
bool view_sees(const struct view *view, uint32_t xid);

/* In a transaction: keeps the table as it is until the end. A RETRY error if it was rewritten since
 * the transaction's snapshot, to which it would then look empty. */
cv_status catalog_hold(struct capture *capture, cv_arena *arena, const struct listing *table,
                       cv_error *err);

#endif
