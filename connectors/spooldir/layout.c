/* layout.c - finds a CSV file's separator, header and columns. */
#include "connectors/spooldir/layout.h"

#include "connectors/spooldir/schemas.h"
#include "connectors/spooldir/text.h"
#include <inttypes.h>

enum { SAMPLE_ROWS = 30 };

static const char *const usual_separators[] = {",", ";", "\t", "|"};

/* The first rows that are not blank, as one separator splits them. */
struct sample {
    cv_dialect dialect;
    struct sample_row {
        cv_value cells;
        size_t filled;     /* Cells that are not blank. */
        size_t start, end; /* In the top. */
    } rows[SAMPLE_ROWS];
    size_t count;
    bool malformed; /* The row after them is, and the error says how. */
    cv_error fault;
};

struct finder {
    const struct settings *settings;
    cv_str top;
    size_t start; /* After a line that names the separator. */
    bool ended;
    cv_arena *arena;
    cv_error *err;
};

static size_t count_filled(cv_value row) {
    size_t filled = 0;
    for (size_t i = 0; i < row.size; i++)
        filled += !cell_is_blank(row.as.items[i]);
    return filled;
}

bool row_is_blank(cv_value row) {
    if (row.size == 1 && row.as.items[0].type == CV_STRING && row.as.items[0].size == 0)
        return false; /* "" is the only way to write an empty cell by itself. */
    return cell_is_blank(row.as.items[0]) && count_filled(row) == 0;
}

static struct sample *take_sample(const struct finder *in, cv_str separator) {
    struct sample *sample = cv_arena_zero(in->arena, 1, sizeof *sample);
    sample->dialect = (cv_dialect){separator, cv_cstr(""), (char)in->settings->quote,
                                   .escape = (char)in->settings->escape};
    cv_str rest = cv_str_of(in->top.data + in->start, in->top.size - in->start);
    cv_buffer cells = {0};
    while (rest.size > 0 && sample->count < SAMPLE_ROWS) {
        struct sample_row row = {.start = in->top.size - rest.size};
        sample->malformed = cv_delimited_read(&sample->dialect, &rest, in->arena, &cells,
                                              &row.cells, &sample->fault) != CV_OK;
        if (!sample->malformed && row.cells.size > MAX_COLUMNS)
            sample->malformed =
                cv_fail(&sample->fault, CV_ERR_DATA, "the row has more than %d cells", MAX_COLUMNS);
        if (sample->malformed || (rest.size == 0 && !in->ended))
            break;
        if (row_is_blank(row.cells))
            continue;
        row.cells = cv_value_copy(in->arena, row.cells);
        row.filled = count_filled(row.cells);
        row.end = in->top.size - rest.size;
        sample->rows[sample->count++] = row;
    }
    cv_buffer_free(&cells);
    return sample;
}

static cv_str name_at(cv_value row, size_t column) {
    return cv_str_trim(cv_value_str(row.as.items[column]));
}

/* The header. */

static size_t count_matches(const struct finder *in, cv_value row) {
    size_t matches = 0;
    for (size_t i = 0; i < row.size; i++)
        matches += schema_match(in->settings->value_schema, name_at(row, i),
                                in->settings->case_sensitive) >= 0;
    return matches;
}

/* The row that names the given schema's fields, and how many it names. A later one than the first
 * must be mostly names, and fuller than all that stands above it. */
static size_t find_header(const struct finder *in, const struct sample *sample, size_t *matches) {
    size_t best = 0, fullest = 0, fields = in->settings->value_schema->field_count;
    *matches = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sample_row *row = &sample->rows[i];
        size_t found = i == 0 || row->filled > fullest ? count_matches(in, row->cells) : 0;
        if (found > *matches &&
            (i == 0 || (found > 1 && (2 * found > row->filled || 2 * found > fields)))) {
            best = i;
            *matches = found;
        }
        fullest = row->filled > fullest ? row->filled : fullest;
    }
    return best;
}

/* The separator. */

/* How well a separator fits the names or the number of columns that are known. */
static size_t rate(const struct finder *in, const struct sample *sample) {
    const cv_schema *schema = in->settings->value_schema;
    size_t matches = 0;
    if (sample->count == 0)
        return 0;
    if (schema && in->settings->has_header) {
        find_header(in, sample, &matches);
        return matches;
    }
    if (schema)
        return sample->rows[0].cells.size >= schema->field_count;
    return in->settings->has_header && sample->rows[0].filled > 1 ? sample->rows[0].filled : 0;
}

/* The width that all rows from `first` on share, or 0. */
static size_t even_width(const struct sample *sample, size_t first) {
    for (size_t i = first; i < sample->count; i++)
        if (sample->rows[i].cells.size != sample->rows[first].cells.size)
            return 0;
    return first < sample->count ? sample->rows[first].cells.size : 0;
}

/* Where nothing is known of the columns, a wrong separator would go unnoticed. */
static bool is_rival(const struct finder *in, const struct sample *ours,
                     const struct sample *other) {
    if (in->settings->value_schema || in->settings->separator_given || other->count == 0)
        return false;
    if (!in->settings->has_header) {
        size_t width = even_width(other, 0);
        return width > 1 && width > even_width(ours, 0);
    }
    return other->count > 2 && even_width(other, other->count - 2) > 2;
}

/* Another of the usual ones is taken only when the configured one plainly does not fit. */
static const struct sample *choose_separator(const struct finder *in, cv_str configured) {
    const struct sample *ours = take_sample(in, configured), *best = ours, *rival = NULL;
    bool settled = in->start > 0 || in->settings->separator == 0 || rate(in, ours) > 0;
    for (size_t i = 0; i < CV_COUNT(usual_separators) && !settled; i++) {
        cv_str separator = cv_cstr(usual_separators[i]);
        if (cv_str_equal(separator, configured) || separator.data[0] == ours->dialect.quote ||
            separator.data[0] == ours->dialect.escape)
            continue;
        const struct sample *other = take_sample(in, separator);
        best = rate(in, other) > rate(in, best) ? other : best;
        rival = is_rival(in, ours, other) ? other : rival;
    }
    if (best != ours || !rival)
        return best;
    cv_fail(in->err, CV_ERR_DATA, "it is not clear which character separates the cells");
    cv_hint(in->err, "Set csv.separator.char to %d, or to %d if that is right after all.",
            rival->dialect.delimiter.data[0], in->settings->separator);
    return NULL;
}

static cv_str configured_separator(struct finder *in) {
    cv_str top = in->top;
    if (top.size > 5 && cv_str_starts_with(top, "sep=") && strchr(",;\t|", top.data[4]) &&
        top.data[4] && top.data[4] != in->settings->quote && top.data[4] != in->settings->escape &&
        (top.data[5] == '\r' || top.data[5] == '\n')) {
        in->start = 5; /* Excel's way to name it. What is left of the line is blank. */
        return cv_str_copy(in->arena, cv_str_of(top.data + 4, 1));
    }
    int32_t code = in->settings->separator;
    if (code < 0x80)
        return cv_str_copy(in->arena, cv_str_of(&(char){(char)code}, 1));
    if (code < 0x800)
        return cv_str_format(in->arena, "%c%c", 0xC0 | code >> 6, 0x80 | (code & 0x3F));
    return cv_str_format(in->arena, "%c%c%c", 0xE0 | code >> 12, 0x80 | (code >> 6 & 0x3F),
                         0x80 | (code & 0x3F));
}

/* The columns. */

static void make_columns(const struct finder *in, struct layout *layout, size_t width) {
    layout->width = width;
    layout->fields = cv_arena_zero(in->arena, width, sizeof *layout->fields);
}

/* Exact names go first, so that a column which only resembles one cannot take its field. */
static cv_status match_columns(const struct finder *in, cv_value names, struct layout *layout) {
    const cv_schema *schema = layout->schema;
    bool *taken = cv_arena_zero(in->arena, schema->field_count, sizeof *taken);
    size_t width = names.size;
    while (width > 0 && cell_is_blank(names.as.items[width - 1]))
        width--;
    make_columns(in, layout, width);
    for (size_t i = 0; i < width; i++) {
        ptrdiff_t field = layout->fields[i] = schema_match(schema, name_at(names, i), true);
        if (field >= 0 && taken[field])
            return cv_fail(in->err, CV_ERR_DATA, "the header has the name \"%s\" twice",
                           schema->fields[field].name.data);
        if (field >= 0)
            taken[field] = true;
    }
    for (size_t i = 0; i < width && !in->settings->case_sensitive; i++) {
        ptrdiff_t field =
            layout->fields[i] < 0 ? schema_match(schema, name_at(names, i), false) : -1;
        if (field >= 0 && !taken[field])
            taken[layout->fields[i] = field] = true;
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_schema *field = schema->fields[i].schema;
        if (!taken[i] && !field->optional && field->default_value.type == CV_NULL) {
            cv_fail(in->err, CV_ERR_DATA, "the header has no column for the field \"%s\"",
                    schema->fields[i].name.data);
            return cv_hint(in->err, "Add one, or make the field optional in value.schema.");
        }
    }
    return CV_OK;
}

static bool has_data(const struct sample *sample, size_t column) {
    for (size_t i = 0; i < sample->count; i++)
        if (column < sample->rows[i].cells.size &&
            !cell_is_blank(sample->rows[i].cells.as.items[column]))
            return true;
    return false;
}

/* Under a header, a column with neither a name nor data is only a spreadsheet's padding. */
static cv_status generate_columns(const struct finder *in, const struct sample *sample,
                                  struct layout *layout) {
    cv_value first = sample->rows[0].cells;
    cv_str *names = cv_arena_zero(in->arena, first.size, sizeof *names);
    size_t count = 0;
    make_columns(in, layout, first.size);
    for (size_t i = 0; i < first.size; i++) {
        cv_str name = in->settings->has_header ? name_at(first, i) : cv_cstr(NULL);
        bool padding = in->settings->has_header && !has_data(sample, i);
        layout->fields[i] = padding ? COLUMN_EMPTY : (ptrdiff_t)count;
        if (!padding)
            names[count++] = name.size ? name : cv_str_format(in->arena, "column%02zu", i + 1);
    }
    const cv_schema *schema = schema_of_strings(in->settings->value_name, names, count, in->err);
    layout->schema = cv_schema_hold(in->arena, schema);
    cv_schema_release(schema);
    return schema ? CV_OK : cv_wrap(in->err, "in the header");
}

static cv_status refuse_title(const struct finder *in, const struct sample *sample) {
    const struct sample_row *first = sample->rows;
    bool is_alone = first->filled == 1 && !cell_is_blank(first->cells.as.items[0]);
    for (const struct sample_row *row = first + 1; row < first + sample->count; row++) {
        if (row->filled <= 2 * first->filled && !(is_alone && row->filled > 1))
            continue;
        cv_fail(in->err, CV_ERR_DATA, "the header has %zu name%s, and a later row has %zu cells",
                first->filled, first->filled == 1 ? "" : "s", row->filled);
        struct text above = {.rest = in->top, .line = in->settings->skip_lines};
        text_take(&above, row->start);
        return cv_hint(
            in->err,
            "If the file starts with a title, and that row is the header, set csv.skip.lines=%" PRId64
            ".",
            above.line);
    }
    return CV_OK;
}

/* Spaces around the names mean that the rows are padded too. */
static bool is_padded(cv_value names) {
    size_t padded = 0;
    for (size_t i = 0; i < names.size; i++)
        padded += name_at(names, i).size < names.as.items[i].size;
    return names.size > 1 && padded + 1 >= names.size;
}

static cv_status read_header(const struct finder *in, const struct sample *sample,
                             struct layout *layout) {
    size_t matches = 1;
    if (layout->schema)
        layout->titles = find_header(in, sample, &matches);
    const struct sample_row *row = &sample->rows[layout->titles];
    cv_str header = cv_str_of(in->top.data + row->start, row->end - row->start);
    if (text_check(header, "csv.file.charset", in->err) != CV_OK)
        return in->err->status;
    if (matches == 0) {
        cv_fail(in->err, CV_ERR_DATA, "the header names no field of value.schema");
        return cv_hint(in->err,
                       "Check csv.first.row.as.header, csv.skip.lines and csv.separator.char.");
    }
    layout->header = cv_str_copy(in->arena, cv_str_trim(header));
    layout->data_start = row->end;
    layout->dialect.trim = is_padded(row->cells);
    if (layout->schema)
        return match_columns(in, row->cells, layout);
    return refuse_title(in, sample) == CV_OK ? generate_columns(in, sample, layout)
                                             : in->err->status;
}

static cv_status find_columns(const struct finder *in, const struct sample *sample,
                              struct layout *layout) {
    layout->schema = in->settings->value_schema;
    if (in->settings->has_header)
        return read_header(in, sample, layout);
    if (!layout->schema)
        return generate_columns(in, sample, layout);
    make_columns(in, layout, layout->schema->field_count);
    for (size_t i = 0; i < layout->width; i++)
        layout->fields[i] = (ptrdiff_t)i;
    return CV_OK;
}

cv_status layout_find(const struct settings *settings, cv_str top, bool ended, cv_arena *arena,
                      struct layout *layout, cv_error *err) {
    enum { PROBED_BYTES = 64 };
    struct finder in = {
        .settings = settings, .top = top, .ended = ended, .arena = arena, .err = err};
    *layout = (struct layout){0};
    if (settings->separator &&
        memchr(top.data, 0, top.size < PROBED_BYTES ? top.size : PROBED_BYTES)) {
        cv_fail(err, CV_ERR_DATA,
                "this is not a text file, or it is UTF-16 without a byte order mark");
        return cv_hint(err, "Save a workbook as CSV, or set csv.file.charset.");
    }
    const struct sample *sample = choose_separator(&in, configured_separator(&in));
    if (!sample)
        return err->status;
    if (sample->count == 0)
        return sample->malformed && ended ? (*err = sample->fault).status : CV_OK;
    layout->dialect = sample->dialect;
    layout->data_start = in.start ? sample->rows[0].start : 0;
    if (find_columns(&in, sample, layout) != CV_OK)
        return err->status;
    for (size_t i = 0; i < layout->width; i++)
        if (layout->fields[i] != COLUMN_EMPTY)
            layout->least_width = i + 1;
    layout->absent = cv_values_new(arena, layout->schema->field_count);
    for (size_t i = 0; i < layout->schema->field_count; i++)
        layout->absent[i] = layout->schema->fields[i].schema->default_value;
    return CV_OK;
}
