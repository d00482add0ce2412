/* driver.c - connects to PostgreSQL, and reads its catalogue. */
#include "connectors/jdbc/postgres/postgres.h"

#include <stdlib.h>

static void postgres_close(struct database *db) {
    struct postgres *self = postgres_of(db);
    PQclear(self->page);
    cv_pg_close(self->pg);
    cv_buffer_free(&self->text);
    free(self);
}

static struct database *postgres_open(const struct database *base, cv_error *err) {
    const struct address *address = base->address;
    struct postgres *self = cv_alloc(1, sizeof *self);
    self->base = *base;
    self->pg = cv_pg_open(base->task, &address->postgres, err);
    if (self->pg && (!address->search_path ||
                     cv_pg_run(self->pg, "SELECT pg_catalog.set_config('search_path', $1, false)",
                               &address->search_path, 1, NULL, err) == CV_OK))
        return &self->base;
    if (err->status == CV_ERR_DATA) /* Of a setting's value. */
        err->status = CV_ERR_CONFIG;
    postgres_close(&self->base);
    return NULL;
}

static cv_status postgres_run(struct database *db, const char *statements, cv_error *err) {
    return cv_pg_run(postgres_of(db)->pg, statements, NULL, 0, NULL, err);
}

static cv_status postgres_select(struct database *db, const char *sql,
                                 const char *const *parameters, int count, cv_arena *arena,
                                 struct grid *grid, cv_error *err) {
    PGresult *result;
    if (cv_pg_run(postgres_of(db)->pg, sql, parameters, count, &result, err) != CV_OK)
        return err->status;
    int rows = PQntuples(result), columns = PQnfields(result);
    cv_str *cell = cv_arena_zero(arena, (size_t)rows * columns, sizeof *cell);
    *grid = (struct grid){rows, columns, cell};
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++, cell++)
            if (!PQgetisnull(result, row, column))
                *cell = cv_str_copy(arena, cv_cstr(PQgetvalue(result, row, column)));
    PQclear(result);
    return CV_OK;
}

/* COPY passes over rules and GENERATED ALWAYS, and is refused by views and by row security. */
static cv_status postgres_describe(struct database *db, const struct name *table, cv_arena *arena,
                                   struct grid *grid, cv_error *err) {
    const char *name = name_join(arena, table, true).data;
    return postgres_select(db,
                           "SELECT a.attname, t.typname,"
                           " c.relkind IN ('r', 'p') AND NOT c.relhasrules AND NOT c.relrowsecurity"
                           "  AND a.attidentity <> 'a'"
                           " FROM pg_catalog.pg_class c"
                           " LEFT JOIN pg_catalog.pg_attribute a"
                           "  ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
                           " LEFT JOIN pg_catalog.pg_type t ON t.oid = a.atttypid"
                           " WHERE c.oid = pg_catalog.to_regclass($1) ORDER BY a.attnum",
                           &name, 1, arena, grid, err);
}

static cv_status postgres_list(struct database *db, const char *schema_pattern, cv_arena *arena,
                               struct grid *grid, cv_error *err) {
    return postgres_select(
        db,
        "SELECT n.nspname, c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW'"
        "  WHEN 'p' THEN 'PARTITIONED TABLE' WHEN 'm' THEN 'MATERIALIZED VIEW'"
        "  ELSE 'FOREIGN TABLE' END"
        " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
        " WHERE c.relkind IN ('r', 'v', 'p', 'm', 'f') AND n.nspname LIKE $1"
        " AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' ORDER BY 1, 2",
        &schema_pattern, 1, arena, grid, err);
}

const struct driver postgres_driver = {
    .dialect = "PostgreSqlDatabaseDialect",
    .folds_names = true,
    .longest_name = 63,
    .temporary_schema = "pg_temp",
    .open = postgres_open,
    .close = postgres_close,
    .run = postgres_run,
    .select = postgres_select,
    .describe = postgres_describe,
    .list = postgres_list,
    .writer = &postgres_writer,
    .reader = &postgres_reader,
};
