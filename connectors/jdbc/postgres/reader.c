/* reader.c - reads PostgreSQL through a cursor, and tells which transactions are open. */
#include "connectors/jdbc/source/reader.h"
#include "connectors/jdbc/postgres/postgres.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define CURSOR "culvert"
/* Pages start small, and grow while they stay below this many bytes. */
#define FIRST_PAGE_ROWS 16
#define PAGE_GROWTH 8
#define PAGE_BYTES (1 << 20)

/* Any other type is sent as its text. */
static const struct {
    const char *name;
    struct result_column column;
} types[] = {
    {"bool", {.type = CV_BOOLEAN}},
    {"bit", {.type = CV_BOOLEAN}},
    {"int2", {.type = CV_INT16}},
    {"int4", {.type = CV_INT32}},
    {"int8", {.type = CV_INT64}},
    {"oid", {.type = CV_INT64}},
    {"float4", {.type = CV_FLOAT32}},
    {"float8", {.type = CV_FLOAT64}},
    {"money", {.type = CV_FLOAT64, .escaped = true}},
    {"bytea", {.type = CV_BYTES, .escaped = true}},
    {"numeric", {.logical = CV_DECIMAL}},
    {"date", {.logical = CV_DATE}},
    {"time", {.logical = CV_TIME}},
    {"timetz", {.logical = CV_TIME}},
    {"timestamp", {.logical = CV_TIMESTAMP, .scale = 6}},
    {"timestamptz", {.logical = CV_TIMESTAMP, .scale = 6, .zoned = true}},
};

enum { FACT_TYPE, FACT_DELIMITER, FACT_NOT_NULL, FACT_COUNTS };

/* Takes arrays of the columns' types, tables and numbers. */
static const char facts_sql[] =
    "SELECT CASE b.typnamespace WHEN 'pg_catalog'::regnamespace THEN b.typname END, e.typdelim,"
    " a.attnotnull OR declared.typnotnull,"
    " a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) LIKE '%nextval(%'"
    " FROM unnest($1::oid[], $2::oid[], $3::int2[]) WITH ORDINALITY f (type, rel, num, place)"
    " LEFT JOIN pg_attribute a ON a.attrelid = f.rel AND a.attnum = f.num"
    " LEFT JOIN pg_attrdef d ON d.adrelid = f.rel AND d.adnum = f.num"
    " LEFT JOIN pg_type declared ON declared.oid = a.atttypid"
    " LEFT JOIN pg_type e ON e.typarray = f.type AND coalesce(a.attndims, 0) < 2"
    " LEFT JOIN pg_type b ON b.oid = coalesce(nullif(e.typbasetype, 0), e.oid, f.type)"
    " ORDER BY f.place";

static struct result_column column_of(cv_str type, int modifier) {
    struct result_column column = {.type = CV_STRING};
    for (size_t i = 0; i < CV_COUNT(types); i++)
        if (cv_str_is(type, types[i].name) && (!cv_str_is(type, "bit") || modifier == 1))
            column = types[i].column;
    if (column.logical == CV_TIMESTAMP && modifier >= 0)
        column.scale = modifier;
    if (column.logical == CV_DECIMAL && modifier >= 4) { /* The scale is 11 bits, with a sign. */
        column.precision = (modifier - 4) >> 16;
        column.scale = (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400;
    }
    return column;
}

static cv_status describe(struct database *db, const PGresult *fields, cv_arena *arena,
                          struct result *result, cv_error *err) {
    int count = PQnfields(fields);
    cv_buffer lists[3] = {{0}};
    const char *parameters[CV_COUNT(lists)];
    for (size_t k = 0; k < CV_COUNT(lists); k++) {
        cv_buffer_add_byte(&lists[k], '{');
        for (int i = 0; i < count; i++) {
            int64_t numbers[] = {PQftype(fields, i), PQftable(fields, i), PQftablecol(fields, i)};
            cv_buffer_add_cstr(&lists[k], i > 0 ? "," : "");
            cv_write_int64(&lists[k], numbers[k]);
        }
        parameters[k] = cv_str_concat(arena, cv_buffer_str(&lists[k]), cv_cstr("}")).data;
        cv_buffer_free(&lists[k]);
    }
    struct grid facts;
    if (db->driver->select(db, facts_sql, parameters, CV_COUNT(lists), arena, &facts, err) != CV_OK)
        return err->status;
    *result = (struct result){count, cv_arena_zero(arena, count, sizeof *result->columns)};
    for (int i = 0; i < count; i++) {
        struct result_column *column = &result->columns[i];
        cv_str delimiter = grid_at(&facts, i, FACT_DELIMITER);
        *column = column_of(grid_at(&facts, i, FACT_TYPE), PQfmod(fields, i));
        column->name = cv_str_copy(arena, cv_cstr(PQfname(fields, i)));
        column->delimiter = delimiter.data ? delimiter.data[0] : '\0';
        column->nullable = !cv_str_is(grid_at(&facts, i, FACT_NOT_NULL), "t");
        column->counts = cv_str_is(grid_at(&facts, i, FACT_COUNTS), "t");
    }
    return CV_OK;
}

static cv_status finish(struct postgres *self, int sent, PGresult **result, cv_error *err) {
    return sent ? cv_pg_finish(self->pg, result, err) : cv_pg_explain(self->pg, NULL, err);
}

/* Sent with parameters, though it has none, the declaration can hold no second statement. */
static cv_status open_cursor(struct database *db, const char *sql, int32_t most_rows,
                             cv_arena *arena, struct result *result, cv_error *err) {
    struct postgres *self = postgres_of(db);
    PGconn *conn = cv_pg_conn(self->pg);
    const char *declare =
        cv_str_format(arena, "DECLARE " CURSOR " NO SCROLL CURSOR FOR %s", sql).data;
    PGresult *fields = NULL;
    self->most_rows = most_rows;
    if (db->driver->run(db, "BEGIN", err) != CV_OK ||
        finish(self, PQsendQueryParams(conn, declare, 0, NULL, NULL, NULL, NULL, 0), NULL, err) ||
        finish(self, PQsendDescribePortal(conn, CURSOR), &fields, err) != CV_OK)
        return err->status;
    cv_status status = describe(db, fields, arena, result, err);
    PQclear(fields);
    return status;
}

static cv_status ask(struct postgres *self, size_t rows, cv_error *err) {
    char sql[sizeof "FETCH 2147483647 FROM " CURSOR + 1];
    self->asked = (int)MAX(MIN(rows, (size_t)self->most_rows), 1);
    snprintf(sql, sizeof sql, "FETCH %d FROM " CURSOR, self->asked);
    return PQsendQuery(cv_pg_conn(self->pg), sql) ? cv_pg_flush(self->pg, err)
                                                  : cv_pg_explain(self->pg, NULL, err);
}

/* The server makes the next page while this one is being converted. */
static cv_status turn_page(struct postgres *self, cv_error *err) {
    if (!self->page && ask(self, FIRST_PAGE_ROWS, err) != CV_OK)
        return err->status;
    PQclear(self->page);
    self->row = 0;
    if (cv_pg_finish(self->pg, &self->page, err) != CV_OK)
        return err->status;
    size_t rows = PQntuples(self->page);
    if (rows == (size_t)self->asked)
        return ask(
            self, MIN(rows * PAGE_GROWTH, rows * PAGE_BYTES / PQresultMemorySize(self->page)), err);
    self->asked = 0;
    return CV_OK;
}

static cv_status next_row(struct database *db, cv_value *cells, bool *found, cv_error *err) {
    struct postgres *self = postgres_of(db);
    if ((!self->page || (self->row == PQntuples(self->page) && self->asked > 0)) &&
        turn_page(self, err) != CV_OK)
        return err->status;
    const PGresult *page = self->page;
    *found = self->row < PQntuples(page);
    if (!*found)
        return CV_OK;
    for (int row = self->row++, i = 0, count = PQnfields(page); i < count; i++) {
        int size = PQgetlength(page, row, i);
        bool is_null = size == 0 && PQgetisnull(page, row, i);
        cells[i] = is_null ? cv_null() : cv_string(cv_str_of(PQgetvalue(page, row, i), size));
    }
    return CV_OK;
}

static cv_status close_cursor(struct database *db, cv_error *err) {
    struct postgres *self = postgres_of(db);
    PQclear(self->page);
    self->page = NULL;
    return db->driver->run(db, "COMMIT", err);
}

enum { FENCE_OPEN, FENCE_WHO, FENCE_HORIZON, FENCE_OLDEST };

/* Locks are the only sign of a transaction that every user may see. Each one locks its own virtual
 * id, and takes RowExclusiveLock to write or to call nextval. A standby sees none of its primary's
 * locks, only the ids of transactions that have written. */
static const char fence_sql[] =
    "SELECT array_agg(DISTINCT l.virtualtransaction),"
    " string_agg(DISTINCT coalesce('process ' || l.pid, 'pg_prepared_xacts'), ', '),"
    " CASE WHEN pg_is_in_recovery() THEN txid_snapshot_xmax(txid_current_snapshot()) ELSE 0 END,"
    " txid_snapshot_xmin(txid_current_snapshot())"
    " FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid"
    " WHERE NOT pg_is_in_recovery() AND ($1::text[] IS NULL OR l.virtualtransaction = ANY ($1))"
    " AND (l.mode = 'RowExclusiveLock'"
    "   AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    "  OR $2::boolean AND l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock')"
    " AND (a.pid IS NULL"
    "  OR a.pid <> pg_backend_pid() AND a.datname = current_database() AND a.usesysid IS NOT NULL"
    "   AND coalesce(a.application_name, '') !~ '^(pg_dump$|" READER_APPLICATION ")'"
    "   AND a.pid NOT IN (SELECT pid FROM pg_stat_replication)"
    "   AND a.pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum))";

static cv_status check_fence(struct database *db, bool all, struct fence *fence, cv_error *err) {
    const char *parameters[] = {!fence->stands ? NULL
                                : fence->open  ? fence->open
                                               : "{}",
                                all ? "t" : "f"};
    cv_arena *arena = cv_arena_new();
    struct grid found;
    cv_status status = db->driver->select(db, fence_sql, parameters, 2, arena, &found, err);
    if (status == CV_OK) {
        int64_t oldest = 0;
        cv_str_to_int64(grid_at(&found, 0, FENCE_OLDEST), &oldest);
        if (!fence->stands)
            cv_str_to_int64(grid_at(&found, 0, FENCE_HORIZON), &fence->horizon);
        free(fence->open);
        fence->open = cv_strdup(grid_at(&found, 0, FENCE_OPEN));
        fence->stands = fence->open || oldest < fence->horizon;
        snprintf(fence->what, sizeof fence->what, "open transactions (%.150s)",
                 fence->open ? grid_at(&found, 0, FENCE_WHO).data : "on the primary");
    } else if (status != CV_ERR_RETRY) {
        cv_wrap(err, "could not list the open transactions");
        cv_hint(err, "With open.transactions.wait.ms=0 they are not looked at.");
    }
    cv_arena_free(arena);
    return status;
}

const struct reader postgres_reader = {
    .open = open_cursor,
    .next = next_row,
    .close = close_cursor,
    .now = "SELECT now()",
    .check_fence = check_fence,
};
