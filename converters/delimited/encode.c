/* encode.c - a struct, a map, an array or a single value to a row. */
#include "delimited.h"

#include <culvert/text.h>
#include <stdlib.h>

struct cell {
    cv_str name; /* Null for an item of an array. */
    const cv_schema *schema;
    cv_value value;
};

struct row {
    struct cell *cells;
    size_t count;
};

static struct row new_row(struct delimited *self, size_t count) {
    size_t size = count * sizeof(struct cell);
    self->cells.size = 0;
    struct row row = {memset(cv_buffer_reserve(&self->cells, size), 0, size), count};
    for (size_t i = 0; i < count && i < self->columns.count; i++)
        row.cells[i].name = self->columns.items[i];
    return row;
}

static cv_status refuse_field(const struct delimited *self, cv_str name, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "field \"%.*s\" has no column", CV_STR_ARG(name));
    return cv_hint(err, "Add it to %scolumns, or remove it with ReplaceField.", self->prefix);
}

/* The column of each of a struct's fields, or -1. */
static const ptrdiff_t *find_order(struct delimited *self, const cv_schema *schema) {
    ptrdiff_t *order = cv_cache_get_id(self->orders, schema->id);
    if (order)
        return order;
    order = cv_alloc(schema->field_count, sizeof *order);
    for (size_t i = 0; i < schema->field_count; i++)
        order[i] = cv_schema_find_field(self->schema, schema->fields[i].name);
    cv_cache_put_id(self->orders, schema->id, order);
    return order;
}

static cv_status lay_out_struct(struct delimited *self, const cv_datum *datum, struct row *row,
                                cv_error *err) {
    const cv_schema *schema = datum->schema;
    if (!schema || schema->field_count != datum->value.size)
        return cv_fail(err, CV_ERR_DATA, "the struct does not come with its own schema");
    const ptrdiff_t *order = self->schema ? find_order(self, schema) : NULL;
    *row = new_row(self, order ? self->columns.count : schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_field *field = &schema->fields[i];
        ptrdiff_t at = order ? order[i] : (ptrdiff_t)i;
        if (at < 0)
            return refuse_field(self, field->name, err);
        row->cells[at] = (struct cell){field->name, field->schema, datum->value.as.items[i]};
    }
    return CV_OK;
}

static cv_status lay_out_map(struct delimited *self, const cv_datum *datum, struct row *row,
                             cv_error *err) {
    cv_value map = datum->value;
    if (!self->schema && self->header != HEADER_EACH) {
        cv_fail(err, CV_ERR_DATA, "a map or schemaless JSON object has no fixed order of columns");
        return cv_hint(err, "List the columns in %scolumns.", self->prefix);
    }
    *row = new_row(self, self->schema ? self->columns.count : map.size);
    for (size_t i = 0; i < map.size; i++) {
        const cv_value *pair = &map.as.items[2 * i];
        if (pair[0].type != CV_STRING)
            return cv_fail(err, CV_ERR_DATA, "a key of the map is not a string");
        cv_str name = cv_value_str(pair[0]);
        ptrdiff_t at = self->schema ? cv_schema_find_field(self->schema, name) : (ptrdiff_t)i;
        if (at < 0)
            return refuse_field(self, name, err);
        row->cells[at] = (struct cell){name, datum->schema ? datum->schema->values : NULL, pair[1]};
    }
    return CV_OK;
}

/* An array, or a single value as a row of one field. */
static cv_status lay_out_items(struct delimited *self, const cv_datum *datum, struct row *row,
                               cv_error *err) {
    bool array = datum->value.type == CV_ARRAY;
    size_t count = array ? datum->value.size : 1;
    if (self->schema && count != self->columns.count) {
        cv_fail(err, CV_ERR_DATA, "the %s makes a row of %zu, but there are %zu columns",
                cv_type_name(datum->value.type), count, self->columns.count);
        return cv_hint(err, "Check %scolumns. Text that is a row already needs StringConverter.",
                       self->prefix);
    }
    if (!self->schema && self->header == HEADER_EACH) {
        cv_fail(err, CV_ERR_DATA, "the %s has no names for a header",
                cv_type_name(datum->value.type));
        return cv_hint(err, "List them in %scolumns.", self->prefix);
    }
    *row = new_row(self, count);
    for (size_t i = 0; i < count; i++) {
        row->cells[i].schema = array && datum->schema ? datum->schema->values : datum->schema;
        row->cells[i].value = array ? datum->value.as.items[i] : datum->value;
    }
    return CV_OK;
}

/* The text is valid until the next call. */
static cv_status spell(struct delimited *self, const struct cell *cell, cv_str *text,
                       cv_error *err) {
    cv_value value = cell->value;
    if (value.type == CV_NULL || value.type == CV_STRING) {
        *text = value.type == CV_NULL ? cv_cstr(NULL) : cv_value_str(value);
        return CV_OK;
    }
    cv_status status = CV_OK;
    self->text.size = 0;
    if (value.type >= CV_ARRAY)
        status = cv_json_write(self->json, cell->schema, value, &self->text, err);
    else
        cv_write_literal(&self->text, cell->schema, value);
    *text = cv_buffer_str(&self->text);
    return status;
}

static cv_status write_line(struct delimited *self, struct row row, bool names, cv_error *err) {
    for (size_t i = 0; i < row.count; i++) {
        const struct cell *cell = &row.cells[i];
        cv_str text = cell->name;
        cv_status status = names ? CV_OK : spell(self, cell, &text, err);
        if (i > 0)
            cv_buffer_add(&self->out, self->dialect.delimiter);
        if (status == CV_OK && !cv_delimited_write(&self->dialect, text, &self->out)) {
            cv_fail(err, CV_ERR_DATA, "without quotes, the text would be taken for %s",
                    cv_str_equal(text, self->null_text) ? "null" : "other fields or rows");
            status = cv_hint(err, "Set %squote, or choose another delimiter or null.text.",
                             self->prefix);
        }
        if (status != CV_OK)
            return cell->name.data ? cv_wrap(err, "column \"%.*s\"", CV_STR_ARG(cell->name))
                                   : cv_wrap(err, "column %zu", i + 1);
    }
    return CV_OK;
}

cv_status delimited_encode(struct delimited *self, cv_datum *datum, cv_arena *arena,
                           cv_error *err) {
    cv_type type = datum->value.type;
    if (type == CV_NULL) {
        datum->bytes = cv_cstr(NULL);
        return CV_OK;
    }
    struct row row = {0};
    cv_status status = type == CV_STRUCT ? lay_out_struct(self, datum, &row, err)
                       : type == CV_MAP  ? lay_out_map(self, datum, &row, err)
                                         : lay_out_items(self, datum, &row, err);
    if (status != CV_OK)
        return status;
    if (row.count == 0)
        return cv_fail(err, CV_ERR_DATA, "the %s is empty, and a row has at least one field",
                       cv_type_name(type));

    self->out.size = 0;
    if (self->header == HEADER_EACH) {
        if (write_line(self, row, true, err) != CV_OK)
            return err->status;
        cv_buffer_add_byte(&self->out, '\n');
    }
    size_t start = self->out.size;
    if (write_line(self, row, false, err) != CV_OK)
        return err->status;
    if (start > 0 && self->out.size == start) /* An empty last line is a row only if it ends. */
        cv_buffer_add_byte(&self->out, '\n');
    if (!cv_str_is_utf8(cv_buffer_str(&self->out)))
        return cv_fail(err, CV_ERR_DATA, "a string is not UTF-8");
    datum->bytes = cv_str_copy(arena, cv_buffer_str(&self->out));
    return CV_OK;
}
