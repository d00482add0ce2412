/* csv.c - the rows of a CSV file. A row's offset is the number of lines from the header to its end.
 */
#include "connectors/spooldir/format.h"
#include "connectors/spooldir/layout.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct csv {
    const struct settings *settings;
    cv_task *task;
    const char *file;
    cv_arena *arena;
    struct layout layout;
    struct cell_reader reader;
    cv_buffer cells;
};

static void csv_release(void *parser) {
    struct csv *self = parser;
    cv_buffer_free(&self->cells);
    cv_buffer_free(&self->reader.room);
}

static void *csv_open(const struct settings *settings, cv_task *task, const char *file,
                      cv_arena *arena) {
    struct csv *self = cv_arena_alloc(arena, sizeof *self);
    *self = (struct csv){settings, task, file, arena, .reader = {.spelling = &settings->spelling}};
    cv_arena_defer(arena, csv_release, self);
    return self;
}

/* False when more text is needed. */
static bool skip_lines(struct text *text, int64_t count) {
    while (text->line <= count && text->rest.size > 0) {
        cv_str rest = text->rest;
        size_t size = 0;
        while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r')
            size++;
        if (size + 2 > rest.size && !text->ended)
            return false;
        size += cv_str_starts_with(cv_str_of(rest.data + size, rest.size - size), "\r\n");
        text_take(text, size + (size < rest.size));
    }
    return text->line > count;
}

static void tell_of_layout(const struct csv *self) {
    const struct layout *layout = &self->layout;
    if (layout->titles > 0)
        cv_log(self->task, CV_LOG_INFO, "Passing over %zu title row%s in \"%s\"", layout->titles,
               layout->titles == 1 ? "" : "s", self->file);
    bool *found = cv_arena_zero(self->arena, layout->schema->field_count, sizeof *found);
    for (size_t i = 0; i < layout->width; i++)
        if (layout->fields[i] >= 0)
            found[layout->fields[i]] = true;
    for (size_t i = 0; i < layout->schema->field_count; i++)
        if (!found[i])
            cv_log(self->task, CV_LOG_WARN, "\"%s\" has no column for the field \"%s\"", self->file,
                   layout->schema->fields[i].name.data);
}

static cv_status find_layout(struct csv *self, struct text *text, cv_error *err) {
    enum { LEAST_TOP_BYTES = 64 << 10 };
    if (!skip_lines(text, self->settings->skip_lines) ||
        (text->rest.size < LEAST_TOP_BYTES && !text->ended && text->fault.status == CV_OK))
        return CV_OK;
    if (layout_find(self->settings, text->rest, text->ended, self->arena, &self->layout, err) !=
        CV_OK)
        return err->status;
    if (self->layout.schema) {
        text_take(text, self->layout.data_start);
        tell_of_layout(self);
    }
    return CV_OK;
}

/* A line break inside a cell is LF, whatever the file's lines end with. */
static cv_str with_plain_breaks(cv_str cell, cv_arena *arena) {
    if (cell.size == 0 || !memchr(cell.data, '\r', cell.size))
        return cell;
    char *copy = cv_arena_alloc(arena, cell.size);
    size_t size = 0;
    for (size_t i = 0; i < cell.size; i++)
        if (cell.data[i] != '\n' || i == 0 || cell.data[i - 1] != '\r')
            copy[size++] = cell.data[i] == '\r' ? '\n' : cell.data[i];
    return cv_str_of(copy, size);
}

static cv_status read_cell(struct csv *self, const cv_schema *schema, cv_value cell, bool multiline,
                           cv_value *value, cv_error *err) {
    cv_str text = cv_value_str(cell);
    if (cell.size == 0) {
        bool is_null =
            self->settings->null_cells & (cell.type == CV_NULL ? NULL_IF_BARE : NULL_IF_QUOTED);
        text = cv_cstr(is_null ? NULL : "");
    } else if (multiline) {
        text = with_plain_breaks(text, self->reader.arena);
    }
    if (cell_read(&self->reader, schema, text, value, err) != CV_OK)
        return err->status;
    return value->type == CV_NULL ? cell_settle(schema, value, err) : CV_OK;
}

static cv_status misshapen(const struct layout *layout, size_t cells, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "the row has %zu cell%s, and there %s %zu column%s", cells,
            cells == 1 ? "" : "s", layout->least_width == 1 ? "is" : "are", layout->least_width,
            layout->least_width == 1 ? "" : "s");
    return cv_hint(
        err, "%s",
        cells < layout->least_width
            ? "Every row needs all of its separators. Remove any title, note or total."
            : "Put quotes around a cell that holds the separator, and give each column a name or a field.");
}

static cv_status make_row(struct csv *self, cv_value cells, bool multiline, struct row *row,
                          cv_error *err) {
    const struct layout *layout = &self->layout;
    const cv_schema *schema = layout->schema;
    if (cells.size < layout->least_width)
        return misshapen(layout, cells.size, err);
    for (size_t i = layout->least_width; i < cells.size; i++)
        if (!cell_is_blank(cells.as.items[i]))
            return misshapen(layout, cells.size, err);
    cv_value *items = cv_values_new(self->reader.arena, schema->field_count);
    memcpy(items, layout->absent, schema->field_count * sizeof *items);
    for (size_t i = 0; i < layout->least_width; i++) {
        ptrdiff_t field = layout->fields[i];
        if (field == COLUMN_EMPTY && !cell_is_blank(cells.as.items[i]))
            return cv_fail(err, CV_ERR_DATA, "column %zu has data, and no name in the header",
                           i + 1);
        if (field >= 0 && read_cell(self, schema->fields[field].schema, cells.as.items[i],
                                    multiline, &items[field], err) != CV_OK)
            return cv_wrap(err, "field \"%s\"", schema->fields[field].name.data);
    }
    row->schema = schema;
    row->value = cv_container(CV_STRUCT, items, schema->field_count);
    return CV_OK;
}

/* Takes one row's cells and its text, which is null if more is needed to be sure of them. */
static cv_status take_cells(struct csv *self, struct text *text, cv_value *cells, cv_str *taken,
                            cv_error *err) {
    *taken = cv_cstr(NULL);
    if (cv_str_starts_with(text->rest, BYTE_ORDER_MARK)) /* Files were joined. */
        text_take(text, strlen(BYTE_ORDER_MARK));
    cv_str rest = text->rest;
    if (cv_delimited_read(&self->layout.dialect, &rest, self->reader.arena, &self->cells, cells,
                          err) != CV_OK) {
        if (!text->ended && text->rest.size <= MAX_ROW_BYTES)
            return CV_OK;
        return cv_hint(
            err,
            "Double each quote inside a quoted cell. If a cell ends with a backslash, set csv.rfc.4180.parser.enabled=true.");
    }
    if (rest.size == 0 && !text->ended && !cv_str_ends_with(text->rest, "\n"))
        return CV_OK;
    *taken = text_take(text, text->rest.size - rest.size);
    return CV_OK;
}

static cv_status csv_next(void *parser, struct text *text, cv_arena *arena, struct row *row,
                          cv_error *err) {
    struct csv *self = parser;
    const struct layout *layout = &self->layout;
    self->reader.arena = arena;
    *row = (struct row){.line = self->settings->skip_lines + INT64_C(1)};
    if (!layout->schema && find_layout(self, text, err) != CV_OK)
        return err->status;
    while (layout->schema && text->rest.size > 0) {
        cv_value cells;
        cv_str taken;
        row->line = text->line;
        cv_status status = take_cells(self, text, &cells, &taken, err);
        if (status != CV_OK || !taken.data)
            return status;
        bool has_ending = cv_str_ends_with(taken, "\n") || cv_str_ends_with(taken, "\r");
        taken.size -= has_ending + cv_str_ends_with(taken, "\r\n");
        if (row_is_blank(cells) || (layout->least_width > 1 && layout->header.data &&
                                    cv_str_equal(cv_str_trim(taken), layout->header)))
            continue;
        int64_t last_line = text->line - has_ending;
        row->text = taken;
        row->offset = last_line - self->settings->skip_lines - self->settings->has_header;
        if (text_check(taken, "csv.file.charset", err) != CV_OK)
            return err->status;
        return make_row(self, cells, last_line > row->line, row, err);
    }
    return CV_OK;
}

const struct format csv_format = {&csv_settings, true, csv_open, csv_next};
