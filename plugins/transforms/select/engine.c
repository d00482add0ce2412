/* engine.c - a database without tables or files, and the two functions that read the row. */
#include "engine.h"

#include <stdlib.h>

enum { MAX_VALUE_BYTES = 128 << 20 };

/* Functions that reach beyond their arguments. Which of them exist depends on SQLite's build. */
static const char *const forbidden[] = {"load_extension", "fts3_tokenizer", "icu_load_collation",
                                        "sqlite_log"};

static int authorize(void *context, int action, const char *first, const char *name,
                     const char *database, const char *trigger) {
    for (size_t i = 0; action == SQLITE_FUNCTION && i < CV_COUNT(forbidden); i++)
        if (sqlite3_stricmp(name, forbidden[i]) == 0)
            return SQLITE_DENY;
    return action == SQLITE_SELECT || action == SQLITE_FUNCTION ? SQLITE_OK : SQLITE_DENY;
}

static void fail_call(struct engine *engine, sqlite3_context *context, const char *what,
                      ptrdiff_t column) {
    cv_str name = column == NO_COLUMN
                      ? cv_cstr("an expression")
                      : QUERY_ARRAY(engine->query, columns, struct column)[column].token->source;
    cv_wrap(engine->err, "%s%.*s", what, CV_STR_ARG(name));
    sqlite3_result_error_code(context, SQLITE_ABORT);
}

static cv_status read_literal(struct engine *engine, cv_str text, cv_value peer, cv_value *value) {
    cv_status status = value_as_peer(engine->metadata, text, peer, value, engine->err);
    if (value->type == CV_NULL) /* So that x <> '' holds for every number. */
        *value = cv_string(text);
    return status;
}

static cv_status read_operand(struct engine *engine, const struct operand *operand,
                              cv_datum *datum) {
    const struct cell *cell = &engine->row[operand->column];
    *datum = cell->datum;
    switch (operand->form) {
    case OPERAND_NUMBER:
        return value_as_number(engine->metadata->step, &datum->value, engine->err);
    case OPERAND_LITERAL:
        return read_literal(engine, operand->literal, cell->datum.value, &datum->value);
    case OPERAND_PAIRED:
        if (datum->value.type != CV_STRING)
            return CV_OK;
        return value_as_peer(engine->metadata, cv_value_str(datum->value),
                             engine->row[operand->peer].datum.value, &datum->value, engine->err);
    case OPERAND_PRESENT:
        datum->value = cv_boolean(cell->present);
        return CV_OK;
    case OPERAND_TEXT:
        if (datum->value.type == CV_BYTES && datum->value.logical == CV_PLAIN)
            datum->value.type = CV_STRING;
        return CV_OK;
    default:
        return CV_OK;
    }
}

static void call_operand(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct engine *engine = sqlite3_user_data(context);
    const struct operand *operand =
        &QUERY_ARRAY(engine->query, operands, struct operand)[sqlite3_value_int(arguments[0])];
    cv_datum datum;
    if (read_operand(engine, operand, &datum) != CV_OK ||
        value_to_sql(engine->metadata, datum, context, engine->err) != CV_OK)
        fail_call(engine, context,
                  operand->form == OPERAND_LITERAL ? "in the comparison with " : "",
                  (ptrdiff_t)operand->column);
}

static void call_cast(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct engine *engine = sqlite3_user_data(context);
    int index = sqlite3_value_int(arguments[0]);
    struct cast cast = QUERY_ARRAY(engine->query, casts, struct cast)[index];
    cv_datum from = cast.column == NO_COLUMN ? (cv_datum){0} : engine->row[cast.column].datum;
    cv_value *result = &engine->casts[index];
    if ((cast.column == NO_COLUMN &&
         value_from_sql(engine->metadata->step, arguments[1], &from.value, engine->err) != CV_OK) ||
        value_cast(engine->metadata, cast, from, result, engine->err) != CV_OK ||
        value_to_sql(engine->metadata, (cv_datum){.value = *result}, context, engine->err) != CV_OK)
        fail_call(engine, context, "in the CAST of ", cast.column);
}

static void engine_free(void *object) {
    struct engine *engine = object;
    sqlite3_finalize(engine->filter);
    sqlite3_finalize(engine->projection);
    sqlite3_close(engine->database);
}

static cv_status prepare(struct engine *engine, const char *setting, const char *before,
                         cv_str expression, const char *after, sqlite3_stmt **statement,
                         cv_error *err) {
    char *sql = cv_format("%s%s%s", before, expression.data, after);
    int code =
        sqlite3_prepare_v3(engine->database, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
    free(sql);
    if (code == SQLITE_OK)
        return CV_OK;
    const char *reason = sqlite3_errmsg(engine->database);
    return step_refuse(engine->metadata->step, setting, err, "%s",
                       strstr(reason, OPERAND_FUNCTION) ? "an operator or a comma is missing"
                                                        : reason);
}

/* An aggregate would be computed over the one record. As a condition, SQLite refuses it. */
static cv_status check_items(struct engine *engine, cv_error *err) {
    const struct item *items = QUERY_ARRAY(engine->query, items, struct item);
    for (size_t i = 0; i < QUERY_COUNT(engine->query, items, struct item); i++) {
        sqlite3_stmt *trial = NULL;
        if (items[i].kind >= ITEM_CAST &&
            prepare(engine, "select", "SELECT 1 WHERE (", items[i].sql, ")", &trial, err) != CV_OK)
            return cv_wrap(err, "in \"%.*s\"", CV_STR_ARG(items[i].name));
        sqlite3_finalize(trial);
    }
    return CV_OK;
}

static cv_status open_database(struct engine *engine, cv_error *err) {
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_MEMORY | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", &engine->database, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(engine->database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) !=
            SQLITE_OK ||
        sqlite3_create_function(engine->database, OPERAND_FUNCTION, 1, SQLITE_UTF8, engine,
                                call_operand, NULL, NULL) != SQLITE_OK ||
        sqlite3_create_function(engine->database, CAST_FUNCTION, 2, SQLITE_UTF8, engine, call_cast,
                                NULL, NULL) != SQLITE_OK)
        return cv_fail(err, CV_ERR_FATAL, "could not start SQLite: %s",
                       sqlite3_errmsg(engine->database));
    sqlite3_limit(engine->database, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_limit(engine->database, SQLITE_LIMIT_EXPR_DEPTH, 1000);
    sqlite3_set_authorizer(engine->database, authorize, NULL);
    return CV_OK;
}

struct engine *engine_new(struct metadata *metadata, const struct query *query, cv_error *err) {
    cv_arena *arena = metadata->step->arena;
    struct engine *engine = cv_arena_zero(arena, 1, sizeof *engine);
    engine->metadata = metadata;
    engine->query = query;
    engine->row =
        cv_arena_zero(arena, QUERY_COUNT(query, columns, struct column), sizeof *engine->row);
    engine->casts = cv_values_new(arena, QUERY_COUNT(query, casts, struct cast));
    engine->results = cv_values_new(arena, QUERY_COUNT(query, items, struct item));
    cv_arena_defer(arena, engine_free, engine);
    if (open_database(engine, err) != CV_OK || check_items(engine, err) != CV_OK ||
        (query->projection.data && prepare(engine, "select", "SELECT ", query->projection, "",
                                           &engine->projection, err) != CV_OK) ||
        (query->filter.data && prepare(engine, "where", "SELECT 1 WHERE (", query->filter, ")",
                                       &engine->filter, err) != CV_OK))
        return NULL;
    return engine;
}

/* Leaves the statement on its row, if it has one. */
static cv_status run(struct engine *engine, sqlite3_stmt *statement, bool *has_row, cv_error *err) {
    engine->err = err;
    int code = sqlite3_step(statement);
    *has_row = code == SQLITE_ROW;
    if (code == SQLITE_ROW || code == SQLITE_DONE)
        return CV_OK;
    if (code != SQLITE_ABORT)
        cv_fail(err, code == SQLITE_NOMEM ? CV_ERR_FATAL : CV_ERR_DATA, "%s",
                sqlite3_errmsg(engine->database));
    return err->status;
}

cv_status engine_test(struct engine *engine, bool *passes, cv_error *err) {
    *passes = true;
    if (!engine->filter)
        return CV_OK;
    cv_status status = run(engine, engine->filter, passes, err);
    sqlite3_reset(engine->filter);
    return status;
}

cv_status engine_project(struct engine *engine, cv_error *err) {
    if (!engine->projection)
        return CV_OK;
    const struct item *items = QUERY_ARRAY(engine->query, items, struct item);
    bool has_row;
    cv_status status = run(engine, engine->projection, &has_row, err);
    for (size_t i = 0; i < QUERY_COUNT(engine->query, items, struct item) && status == CV_OK; i++)
        if (items[i].kind == ITEM_COMPUTED)
            status = value_from_sql(engine->metadata->step,
                                    sqlite3_column_value(engine->projection, (int)items[i].index),
                                    &engine->results[items[i].index], err);
    sqlite3_reset(engine->projection);
    return status;
}
