/* decode.c - a message to a struct or an array of strings. */
#include "delimited.h"

#include <stdlib.h>
#include <strings.h>

const cv_schema *delimited_schema(const cv_str *names, size_t count, cv_error *err) {
    cv_field *fields = cv_alloc(count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] = (cv_field){names[i], cv_schema_optional(CV_STRING)};
    cv_schema draft = {.type = CV_STRUCT, .fields = fields, .field_count = count};
    const cv_schema *schema = cv_schema_intern(&draft, err);
    free(fields);
    return schema;
}

static bool is_blank(cv_str text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '\r' && text.data[i] != '\n' && text.data[i] != ' ')
            return false;
    return true;
}

/* Suggests the usual delimiter that the text has most of, unless that is the configured one. */
static bool hint_at_delimiter(const struct delimited *self, cv_str text, cv_error *err) {
    static const char *const common[][2] = {{",", ","}, {";", ";"}, {"\t", "tab"}, {"|", "|"}};
    size_t most = 0, best = 0;
    for (size_t i = 0; i < CV_COUNT(common); i++) {
        size_t count = 0;
        for (size_t at = 0; at < text.size; at++)
            count += text.data[at] == common[i][0][0];
        if (count > most) {
            most = count;
            best = i;
        }
    }
    if (most == 0 || cv_str_is(self->dialect.delimiter, common[best][0]))
        return false;
    cv_hint(err, "The text may have another delimiter: try %sdelimiter=%s", self->prefix,
            common[best][1]);
    return true;
}

static cv_status read_row(struct delimited *self, cv_str *rest, cv_arena *arena, cv_value *row,
                          cv_error *err) {
    if (cv_delimited_read(&self->dialect, rest, arena, &self->cells, row, err) == CV_OK)
        return CV_OK;
    if (!hint_at_delimiter(self, *rest, err))
        cv_hint(
            err,
            "Double each quote inside a quoted field, and keep a row's lines in one message. If quotes are ordinary text here, set %squote to nothing.",
            self->prefix);
    return err->status;
}

static bool is_name(cv_value cell, cv_str name) {
    cv_str text = cv_str_trim(cv_value_str(cell));
    return cell.type == CV_STRING && text.size == name.size &&
           strncasecmp(text.data, name.data, name.size) == 0;
}

/* Whether the row has every configured name in its place, in any letter case. */
static bool is_header(cv_list names, cv_value row) {
    for (size_t i = 0; i < names.count && row.size == names.count; i++)
        if (!is_name(row.as.items[i], names.items[i]))
            return false;
    return row.size == names.count;
}

/* Whether the row has every configured name, in whatever order. Data fails at the first name. */
static bool has_every_name(cv_list names, cv_value row) {
    for (size_t i = 0; i < names.count; i++) {
        size_t at = 0;
        while (at < row.size && !is_name(row.as.items[at], names.items[i]))
            at++;
        if (at == row.size)
            return false;
    }
    return true;
}

static cv_status refuse_header(const struct delimited *self, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "the header row differs from the setting columns");
    return cv_hint(err, "List the names in %scolumns in the order that the data has them.",
                   self->prefix);
}

/* Spaces around the names mean that the rows have them too, and they may or may not be data. */
static cv_status check_padding(const struct delimited *self, cv_value names, cv_error *err) {
    for (size_t i = 0; i < names.size && !self->trim_chosen; i++) {
        cv_str name = cv_value_str(names.as.items[i]);
        if (name.size > 0 && (name.data[0] == ' ' || name.data[name.size - 1] == ' ')) {
            cv_fail(err, CV_ERR_DATA, "the header row has spaces around its names");
            return cv_hint(err,
                           "Set %strim=true to drop spaces around fields, or false to keep them.",
                           self->prefix);
        }
    }
    return CV_OK;
}

static cv_status read_header(struct delimited *self, cv_str *rest, cv_arena *arena,
                             const cv_schema **schema, cv_error *err) {
    cv_str line = *rest;
    cv_value row;
    if (read_row(self, rest, arena, &row, err) != CV_OK)
        return err->status;
    line.size -= rest->size;
    if (rest->size == 0) {
        cv_fail(err, CV_ERR_DATA, "the message has one line, where a header and a row should be");
        return cv_hint(err, "If messages are bare rows, unset %sheader and set %scolumns.",
                       self->prefix, self->prefix);
    }
    if (check_padding(self, row, err) != CV_OK)
        return err->status;
    if (self->schema)
        return is_header(self->columns, row) ? CV_OK : refuse_header(self, err);
    *schema = cv_cache_get(self->schemas, line);
    if (*schema)
        return CV_OK;

    cv_str *names = cv_arena_zero(arena, row.size, sizeof *names);
    for (size_t i = 0; i < row.size; i++) {
        cv_value cell = row.as.items[i];
        names[i] = cell.type == CV_NULL ? self->dialect.null_text : cv_str_trim(cv_value_str(cell));
    }
    *schema = delimited_schema(names, row.size, err);
    if (!*schema)
        return cv_wrap(err, "in the header row");
    cv_cache_put(self->schemas, line, (void *)*schema);
    return CV_OK;
}

static cv_status check_width(const struct delimited *self, const cv_schema *schema, cv_value row,
                             cv_str text, cv_error *err) {
    if (!schema || schema->field_count == row.size)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the row has %u field%s, but there %s %zu column%s", row.size,
            row.size == 1 ? "" : "s", schema->field_count == 1 ? "is" : "are", schema->field_count,
            schema->field_count == 1 ? "" : "s");
    if (!hint_at_delimiter(self, text, err))
        cv_hint(
            err,
            "Check %scolumns. A title or total line does not fit, and a field that holds the delimiter needs quotes.",
            self->prefix);
    return CV_ERR_DATA;
}

cv_status delimited_decode(struct delimited *self, cv_datum *datum, cv_arena *arena,
                           enum line *line, cv_error *err) {
    cv_str rest = datum->bytes;
    const cv_schema *schema = self->schema;
    datum->schema = NULL;
    datum->value = cv_null();
    if (!rest.data)
        return CV_OK;
    if (!cv_str_is_utf8(rest)) {
        cv_fail(err, CV_ERR_DATA, "the row is not UTF-8");
        return cv_hint(err, "Save or produce the text as UTF-8.");
    }
    if (cv_str_starts_with(rest, "\xEF\xBB\xBF"))
        rest = cv_str_of(rest.data + 3, rest.size - 3);
    /* With one column, or spaces between them, a blank line is a row of nulls. */
    if (self->columns.count > 1 && self->dialect.delimiter.data[0] != ' ' && is_blank(rest)) {
        *line = LINE_NO_DATA;
        return CV_OK;
    }

    cv_value row;
    if (self->header == HEADER_EACH && read_header(self, &rest, arena, &schema, err) != CV_OK)
        return err->status;
    if (read_row(self, &rest, arena, &row, err) != CV_OK)
        return err->status;
    if (!is_blank(rest)) {
        cv_fail(err, CV_ERR_DATA, "the message holds more than one row");
        return cv_hint(
            err, "Send one row per message. If each starts with its header, set %sheader=each.",
            self->prefix);
    }
    if (check_width(self, schema, row, datum->bytes, err) != CV_OK)
        return err->status;
    if (self->header == HEADER_SKIP && has_every_name(self->columns, row)) {
        *line = is_header(self->columns, row) ? LINE_NO_DATA : LINE_OTHER_ORDER;
        return *line == LINE_NO_DATA ? check_padding(self, row, err) : refuse_header(self, err);
    }

    cv_value *items = cv_values_new(arena, row.size);
    memcpy(items, row.as.items, row.size * sizeof *items);
    datum->schema = schema;
    datum->value = cv_container(schema ? CV_STRUCT : CV_ARRAY, items, row.size);
    return CV_OK;
}
