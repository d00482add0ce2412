/* shape.c - builds a result's schema, and its rows' values. */
#include "connectors/jdbc/source/shape.h"

void shape_replace(struct shape *shape, cv_arena *arena, struct result result) {
    for (size_t i = 0; i < result.count && i < shape->result.count; i++) {
        struct result_column *column = &result.columns[i];
        const struct result_column *old = &shape->result.columns[i];
        if (!cv_str_equal(column->name, old->name))
            continue;
        column->nullable |= old->nullable && !shape->name.data; /* A table's own word holds. */
        if (column->untyped && old->untyped)
            column->type = old->type;
    }
    cv_arena_free(shape->arena);
    *shape = (struct shape){.arena = arena, .name = shape->name, .result = result};
}

static cv_status build(struct shape *shape, const struct reading *reading, cv_error *err) {
    size_t count = shape->result.count;
    cv_arena *drafts = cv_arena_new();
    cv_field *fields = cv_arena_alloc(drafts, count * sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        const struct result_column *column = &shape->result.columns[i];
        fields[i] = (cv_field){column->name, cell_schema(reading, column, drafts)};
    }
    cv_schema draft = {
        .type = CV_STRUCT, .name = shape->name, .fields = fields, .field_count = count};
    const cv_schema *schema = cv_schema_intern(&draft, err);
    shape->schema = cv_schema_hold(shape->arena, schema);
    cv_schema_release(schema);
    cv_arena_free(drafts);
    return schema ? CV_OK : cv_hint(err, "Give each column a name of its own, with AS.");
}

/* An untyped column only ever moves on: from integers to floats, to text, to bytes. */
static bool widen(struct result_column *column, cv_value cell) {
    if (cell.type == CV_NULL && !column->nullable)
        column->nullable = true;
    else if (column->untyped && cell.type > column->type)
        column->type = cell.type;
    else
        return false;
    return true;
}

static void reject(cv_record *record, cv_str column, const cv_schema *schema) {
    bool is_array = schema->type == CV_ARRAY;
    schema = is_array ? schema->values : schema;
    cv_error err;
    cv_fail(&err, CV_ERR_DATA, "the value in column \"%s\" does not fit %s%s", column.data,
            is_array ? "an array, with one dimension, of " : "the type ",
            schema->name.data ? schema->name.data : cv_type_name(schema->type));
    cv_hint(&err, "Correct the row, or cast the column to text in a query or a view.");
    cv_record_fail(record, &err);
}

cv_status shape_read(struct shape *shape, struct reading *reading, const cv_value *cells,
                     cv_arena *arena, cv_record *record, cv_error *err) {
    size_t count = shape->result.count;
    struct result_column *columns = shape->result.columns;
    bool is_stale = !shape->schema;
    for (size_t i = 0; i < count; i++)
        is_stale |= widen(&columns[i], cells[i]);
    if (is_stale && build(shape, reading, err) != CV_OK)
        return err->status;
    cv_value *values = cv_values_new(arena, count);
    for (size_t i = 0; i < count; i++) {
        const cv_schema *schema = shape->schema->fields[i].schema;
        values[i] = cv_null();
        if (cells[i].type != CV_NULL &&
            !cell_read(reading, &columns[i], schema, cells[i], arena, &values[i])) {
            reject(record, columns[i].name, schema);
            return CV_OK;
        }
    }
    cv_record_set_value(record, shape->schema, cv_container(CV_STRUCT, values, count));
    return CV_OK;
}
