/* input.c - reads JSON text, rows and structs as plain values. */
#include "apply_schema.h"

#include <strings.h>

bool input_is_row(const cv_schema *schema) {
    if (schema->type == CV_ARRAY)
        return schema->values->type == CV_STRING;
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].schema->type != CV_STRING)
            return false;
    return schema->type == CV_STRUCT;
}

static cv_value without_structs(cv_arena *arena, const cv_schema *schema, cv_value value) {
    if (value.type < CV_ARRAY)
        return value;
    bool array = value.type == CV_ARRAY;
    cv_value *items = cv_values_new(arena, (array ? 1 : 2) * (size_t)value.size);
    for (size_t i = 0; i < value.size; i++) {
        if (array) {
            items[i] = without_structs(arena, schema->values, value.as.items[i]);
        } else if (value.type == CV_MAP) {
            items[2 * i] = without_structs(arena, schema->keys, value.as.items[2 * i]);
            items[2 * i + 1] = without_structs(arena, schema->values, value.as.items[2 * i + 1]);
        } else {
            items[2 * i] = cv_string(schema->fields[i].name);
            items[2 * i + 1] = without_structs(arena, schema->fields[i].schema, value.as.items[i]);
        }
    }
    return cv_container(array ? CV_ARRAY : CV_MAP, items, value.size);
}

static bool spells(cv_value cell, cv_value name) {
    cv_str text = cv_str_trim(cv_value_str(cell));
    return cell.type == CV_STRING && name.type == CV_STRING && text.size == name.size &&
           strncasecmp(text.data, name.as.data, name.size) == 0;
}

/* Finds a header row: one that has every column's name. Data fails at the first name. */
static cv_status check_header(const struct apply_schema *self, struct input *input, cv_error *err) {
    const cv_value *pairs = input->value.as.items;
    size_t count = input->value.size;
    bool in_order = true, padded = false;
    if (count < 2 && self->header == HEADER_NONE)
        return CV_OK;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < count && !spells(pairs[2 * at + 1], pairs[2 * i]))
            at++;
        if (at == count)
            return CV_OK;
        in_order &= at == i;
        padded |= pairs[2 * at + 1].size != pairs[2 * i].size;
    }
    input->other_order = !in_order;
    /* The rows will have such spaces too, and they may or may not be data. */
    if (padded && !cv_config_get(cv_task_config(self->step.task), "trim")) {
        cv_fail(err, CV_ERR_DATA, "it is a header row with spaces around its names");
        return cv_hint(err, "Set %strim=true to drop spaces around cells, or false to keep them.",
                       self->prefix);
    }
    input->no_data = in_order && self->header == HEADER_SKIP;
    if (input->no_data)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "it is a header row%s",
            in_order ? "" : ", with the columns in another order");
    return in_order
               ? cv_hint(err, "Set %sheader=skip.", self->prefix)
               : cv_hint(err, "List the names in %scolumns as the data has them.", self->prefix);
}

/* Pairs the cells of a row with the names of their columns, if those are known. */
static cv_status name_cells(struct apply_schema *self, const cv_schema *target, struct input *input,
                            cv_error *err) {
    cv_value row = input->value;
    size_t count = self->columns.count;
    if (count == 0 && (!target || target->type != CV_STRUCT))
        return CV_OK;
    if (count == 0)
        count = target->field_count;
    if (row.size != count) {
        input->unnamed = self->columns.count == 0;
        cv_fail(err, CV_ERR_DATA, "the number of cells in the row is %u, not %zu", row.size, count);
        return cv_hint(
            err,
            "Check the delimiter and %scolumns. A title or total line does not fit, and a cell that holds the delimiter needs quotes.",
            self->prefix);
    }
    cv_value *pairs = cv_values_new(self->step.batch_arena, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] =
            cv_string(self->columns.count ? self->columns.items[i] : target->fields[i].name);
        pairs[2 * i + 1] = row.as.items[i];
    }
    input->value = cv_container(CV_MAP, pairs, count);
    return check_header(self, input, err);
}

static cv_status read_line(struct apply_schema *self, cv_str text, const cv_schema *target,
                           struct input *input, cv_error *err) {
    cv_arena *arena = self->step.batch_arena;
    cv_value row;
    if (cv_delimited_read(&self->dialect, &text, arena, &self->cells, &row, err) != CV_OK)
        return err->status;
    if (cv_str_trim(text).size > 0)
        return cv_fail(err, CV_ERR_DATA, "it holds more than one row");
    size_t size = row.size * sizeof(cv_value);
    row.as.items = memcpy(cv_arena_alloc(arena, size), row.as.items, size);
    input->value = row;
    input->cells = true;
    return name_cells(self, target, input, err);
}

/* With one column, or with white space for a delimiter, a blank line is a row of nulls. */
static bool is_filler(const struct apply_schema *self, cv_str text, const cv_schema *target) {
    if (cv_str_trim(text).size > 0)
        return false;
    if (self->text_format == TEXT_JSON)
        return true;
    size_t columns = self->columns.count || !target ? self->columns.count : target->field_count;
    return columns != 1 && !memchr(text.data, self->dialect.delimiter.data[0], text.size);
}

static cv_status read_text(struct apply_schema *self, cv_str text, const cv_schema *target,
                           struct input *input, cv_error *err) {
    if (!cv_str_is_utf8(text)) {
        cv_fail(err, CV_ERR_DATA, "it is not UTF-8");
        return cv_hint(err, "Save or produce the text as UTF-8.");
    }
    if (cv_str_starts_with(text, "\xEF\xBB\xBF"))
        text = cv_str_of(text.data + 3, text.size - 3);
    input->value = cv_string(text);
    if (target && target->type < CV_ARRAY)
        return CV_OK;
    input->no_data = is_filler(self, text, target);
    if (input->no_data)
        return CV_OK;
    if (self->text_format == TEXT_DELIMITED)
        return read_line(self, text, target, input, err);
    if (cv_json_read(self->json, NULL, text, self->step.batch_arena, &input->value, err) != CV_OK)
        return cv_hint(err, "If the text is a row of cells, set %stext.format=delimited.",
                       self->prefix);
    return CV_OK;
}

cv_status input_read(struct apply_schema *self, const cv_datum *datum, const cv_schema *target,
                     struct input *input, cv_error *err) {
    cv_value value = datum->value;
    *input = (struct input){.value = value};
    bool bytes = value.type == CV_BYTES && value.logical == CV_PLAIN;
    if (bytes && target && target->type == CV_BYTES && target->logical == CV_PLAIN)
        return CV_OK;
    if (bytes || value.type == CV_STRING)
        return read_text(self, cv_value_str(value), target, input, err);
    if (datum->schema) {
        input->value = without_structs(self->step.batch_arena, datum->schema, value);
        input->cells = input_is_row(datum->schema);
    }
    if (value.type != CV_ARRAY)
        return CV_OK;
    cv_status status = name_cells(self, target, input, err);
    input->cells |= input->value.type == CV_MAP;
    for (size_t i = 0; i < value.size; i++)
        input->cells &= value.as.items[i].type == CV_STRING || value.as.items[i].type == CV_NULL;
    return status;
}
