/* table.c - matches a target's columns to its table's, and creates or evolves the table. */
#include "connectors/jdbc/sink/target.h"

/* Other tasks may be creating or altering the same table. */
#define MOST_CHANGES 4
#define NO_MATCH SIZE_MAX

struct survey {
    struct target *target;
    const struct mapping *mapping;
    struct database *db;
    cv_arena *arena;
    struct grid table;
    size_t *matches; /* For each of the target's columns, its row in `table`. */
    cv_buffer change;
};

/* A column takes one field only, and a field of its exact name before any other. */
static void match_columns(struct survey *survey) {
    const struct target *target = survey->target;
    bool *taken = cv_arena_zero(survey->arena, survey->table.rows, sizeof *taken);
    survey->matches = cv_arena_alloc(survey->arena, target->count * sizeof *survey->matches);
    for (size_t i = 0; i < target->count; i++)
        survey->matches[i] = NO_MATCH;
    bool (*const tests[])(cv_str, cv_str) = {cv_str_equal, name_equal_in_any_case};
    for (size_t test = 0; test < CV_COUNT(tests); test++) {
        for (size_t i = 0; i < target->count; i++) {
            for (size_t row = 0; row < survey->table.rows && survey->matches[i] == NO_MATCH;
                 row++) {
                cv_str name = grid_at(&survey->table, row, COLUMN_NAME);
                if (!taken[row] && tests[test](name, target->columns[i].name)) {
                    taken[row] = true;
                    survey->matches[i] = row;
                }
            }
        }
    }
}

static bool has_default(const struct column *column) {
    return column->schema->default_value.type != CV_NULL;
}

static bool is_nullable(const struct column *column) {
    return column->schema->optional && !column->is_key;
}

static cv_status add_definition(struct survey *survey, const struct column *column, cv_error *err) {
    const struct writer *writer = survey->db->driver->writer;
    struct leaf leaf = column_leaf(column);
    cv_buffer *out = &survey->change;
    cv_pg_quote_name(out, column->name);
    cv_buffer_printf(out, " %s%s", writer->type_name(leaf.type, leaf.logical),
                     leaf.depth > 0 ? "[]" : "");
    if (!has_default(column)) {
        cv_buffer_add_cstr(out, is_nullable(column) ? " NULL" : " NOT NULL");
        return CV_OK;
    }
    cv_buffer_add_cstr(out, " DEFAULT ");
    return writer->write_literal(survey->db, column, column->schema->default_value, out, err);
}

static cv_status plan_creation(struct survey *survey, cv_error *err) {
    const struct target *target = survey->target;
    cv_buffer *out = &survey->change;
    if (!survey->mapping->creates) {
        cv_fail(err, CV_ERR_CONFIG, "it does not exist, and auto.create is false");
        return cv_hint(err, "Create it, or set auto.create=true.");
    }
    if (target->deletes)
        return CV_OK;
    cv_buffer_printf(out, "CREATE TABLE %s (", target->quoted.data);
    for (size_t i = 0; i < target->count; i++) {
        cv_buffer_add_cstr(out, i > 0 ? ", " : "");
        if (add_definition(survey, &target->columns[i], err) != CV_OK)
            return err->status;
    }
    size_t keys = 0;
    for (size_t i = 0; i < target->count; i++) {
        if (target->columns[i].is_key) {
            cv_buffer_add_cstr(out, keys++ > 0 ? ", " : ", PRIMARY KEY (");
            cv_pg_quote_name(out, target->columns[i].name);
        }
    }
    cv_buffer_add_cstr(out, keys > 0 ? "))" : ")");
    return CV_OK;
}

static cv_status plan_evolution(struct survey *survey, cv_error *err) {
    const struct target *target = survey->target;
    match_columns(survey);
    for (size_t i = 0; i < target->count; i++) {
        const struct column *column = &target->columns[i];
        if (survey->matches[i] != NO_MATCH)
            continue;
        bool can_add = !target->deletes && (is_nullable(column) || has_default(column));
        if (!can_add || !survey->mapping->evolves) {
            cv_fail(err, CV_ERR_DATA, "it has no column \"%s\", and %s", column->name.data,
                    can_add ? "auto.evolve is false"
                            : "auto.evolve adds only fields that are optional or have a default");
            return cv_hint(err, "Add the column, or %s.",
                           column->is_key ? "check pk.fields"
                                          : "leave the field out with fields.whitelist");
        }
        cv_buffer_printf(&survey->change, "ALTER TABLE %s ADD ", target->quoted.data);
        if (add_definition(survey, column, err) != CV_OK)
            return err->status;
        cv_buffer_add_cstr(&survey->change, "; ");
    }
    return CV_OK;
}

static void adopt_table(const struct survey *survey) {
    struct target *target = survey->target;
    const struct writer *writer = survey->db->driver->writer;
    bool copies = true;
    for (size_t i = 0; i < target->count; i++) {
        struct column *column = &target->columns[i];
        size_t row = survey->matches[i];
        column->name = cv_str_copy(target->arena, grid_at(&survey->table, row, COLUMN_NAME));
        copies &= writer->fit(column, grid_at(&survey->table, row, COLUMN_TYPE));
        copies &= cv_str_is(grid_at(&survey->table, row, COLUMN_TAKES_COPY), "t");
    }
    target_write_sql(target, survey->mapping, writer, copies);
}

static cv_status settle(struct survey *survey, cv_error *err) {
    struct database *db = survey->db;
    const struct target *target = survey->target;
    for (int changes = 1;; changes++) {
        survey->change.size = 0;
        if (db->driver->describe(db, &target->table, survey->arena, &survey->table, err) != CV_OK ||
            (survey->table.rows > 0 ? plan_evolution : plan_creation)(survey, err) != CV_OK)
            return err->status;
        if (survey->change.size == 0)
            return CV_OK;
        cv_status status = db->driver->run(db, cv_buffer_cstr(&survey->change), err);
        if (status == CV_OK)
            cv_log(db->task, CV_LOG_INFO, "%s table %s",
                   survey->table.rows > 0 ? "Added columns to" : "Created", target->quoted.data);
        if (status == CV_ERR_RETRY || changes == MOST_CHANGES)
            return status != CV_OK ? status
                                   : cv_fail(err, CV_ERR_FATAL, "its new columns do not appear");
    }
}

cv_status target_prepare(struct target *target, const struct mapping *mapping, struct database *db,
                         cv_error *err) {
    struct survey survey = {target, mapping, db, .arena = cv_arena_new()};
    cv_status status = settle(&survey, err);
    if (status == CV_OK && survey.table.rows > 0)
        adopt_table(&survey);
    if (status != CV_OK)
        cv_wrap(err, "table %s", target->quoted.data);
    if (status != CV_OK && status != CV_ERR_RETRY && survey.table.rows == 0)
        target_hint_at_dots(target, mapping, err);
    cv_buffer_free(&survey.change);
    cv_arena_free(survey.arena);
    return status;
}
