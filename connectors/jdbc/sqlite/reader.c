/* reader.c - steps through a SELECT in SQLite, where a column's type is only a hint. */
#include "connectors/jdbc/source/reader.h"
#include "connectors/jdbc/sqlite/sqlite.h"

#include <stdlib.h>

#define TIME_FUNCTION "culvert_millis"
#define MOST_DIGITS 1000

static cv_value value_of(sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return cv_int64(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return cv_float64(sqlite3_value_double(value));
    if (type == SQLITE_NULL)
        return cv_null();
    const void *data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    cv_str bytes = cv_str_of(data ? data : "", sqlite3_value_bytes(value));
    return type == SQLITE_TEXT ? cv_string(bytes) : cv_bytes(bytes);
}

/* One column may hold times as text, as milliseconds and as Julian days, which SQL cannot order. */
static void give_millis(sqlite3_context *context, int count, sqlite3_value **arguments) {
    const cv_zone *zone = sqlite3_user_data(context);
    cv_value cell = value_of(arguments[0]);
    struct moment at;
    int64_t millis;
    bool local;
    if (cell.type == CV_NULL)
        sqlite3_result_null(context);
    else if (moment_read(cell, &at, &local) &&
             moment_ticks(local ? moment_from_local(zone, at) : at, MILLIS, &millis))
        sqlite3_result_int64(context, millis);
    else
        sqlite3_result_error(context,
                             "a timestamp is neither milliseconds, a Julian day nor text such as "
                             "2024-03-01 09:30:00",
                             -1);
}

cv_status sqlite_add_time_function(struct sqlite *self, cv_error *err) {
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
    int code = sqlite3_create_function(self->handle, TIME_FUNCTION, 1, flags,
                                       (void *)self->base.calendar->zone, give_millis, NULL, NULL);
    return sqlite_check(self, code, err);
}

static struct result_column decimal_of(const char *declared) {
    char *end = strchr(declared, '(');
    long precision = end ? strtol(end + 1, &end, 10) : 0;
    long scale = end && (end = strchr(end, ',')) ? strtol(end + 1, NULL, 10) : 0;
    bool is_sound = precision > 0 && precision <= MOST_DIGITS && labs(scale) <= MOST_DIGITS;
    return (struct result_column){.logical = CV_DECIMAL,
                                  .precision = is_sound ? precision : 0,
                                  .scale = is_sound ? scale : 0};
}

static struct result_column column_of(const char *declared) {
    static const struct {
        const char *part;
        struct result_column column;
    } named[] = {
        {"BOOL", {.type = CV_BOOLEAN}},          {"TIMESTAMP", {.logical = CV_TIMESTAMP}},
        {"DATETIME", {.logical = CV_TIMESTAMP}}, {"DATE", {.logical = CV_DATE}},
        {"TIME", {.logical = CV_TIME}},
    };
    static const cv_type by_affinity[] = {[SQLITE_INTEGER] = CV_INT64,
                                          [SQLITE_FLOAT] = CV_FLOAT64,
                                          [SQLITE_TEXT] = CV_STRING,
                                          [SQLITE_BLOB] = CV_BYTES};
    int affinity = *declared ? sqlite_affinity(declared) : 0;
    if (affinity)
        return (struct result_column){.type = by_affinity[affinity]};
    for (size_t i = 0; i < CV_COUNT(named); i++)
        if (strcasestr(declared, named[i].part))
            return named[i].column;
    if (strcasestr(declared, "DECIMAL") || strcasestr(declared, "NUMERIC"))
        return decimal_of(declared);
    return (struct result_column){.untyped = true};
}

static struct result_column describe(struct sqlite *self, int i, cv_arena *arena) {
    const char *declared = sqlite3_column_decltype(self->scan, i);
    const char *table = sqlite3_column_table_name(self->scan, i);
    int not_null = 0, in_key = 0, counts = 0;
    if (table)
        sqlite3_table_column_metadata(self->handle, NULL, table,
                                      sqlite3_column_origin_name(self->scan, i), NULL, NULL,
                                      &not_null, &in_key, &counts);
    struct result_column column = column_of(declared ? declared : "");
    column.name = cv_str_copy(arena, cv_cstr(sqlite3_column_name(self->scan, i)));
    column.nullable = !not_null;
    column.in_key = in_key;
    column.counts = counts;
    return column;
}

/* A statement is compiled for the schema as last seen, and its columns could change at the first
 * step. In a transaction that has read the schema, they cannot. */
static cv_status open_scan(struct database *db, const char *sql, int32_t most_rows, cv_arena *arena,
                           struct result *result, cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    if (db->driver->run(db, "BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1", err) != CV_OK ||
        sqlite_prepare(self, sql, &self->scan, err) != CV_OK)
        return err->status;
    if (sqlite3_bind_parameter_count(self->scan) > 0)
        return cv_fail(err, CV_ERR_CONFIG, "it has parameters, and nothing gives them values");
    int count = sqlite3_column_count(self->scan);
    *result = (struct result){count, cv_arena_zero(arena, count, sizeof *result->columns)};
    for (int i = 0; i < count; i++)
        result->columns[i] = describe(self, i, arena);
    return CV_OK;
}

static cv_status next_row(struct database *db, cv_value *cells, bool *found, cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    int code = sqlite3_step(self->scan);
    *found = code == SQLITE_ROW;
    for (int i = 0, count = sqlite3_data_count(self->scan); i < count; i++)
        cells[i] = value_of(sqlite3_column_value(self->scan, i));
    return sqlite_check(self, code, err);
}

static cv_status close_scan(struct database *db, cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    sqlite3_finalize(self->scan);
    self->scan = NULL;
    return db->driver->run(db, "COMMIT", err);
}

const struct reader sqlite_reader = {
    .open = open_scan,
    .next = next_row,
    .close = close_scan,
    .now = "SELECT strftime('%Y-%m-%d %H:%M:%fZ', 'now')",
    .time_function = TIME_FUNCTION,
};
