/* json.c - the rows of a JSON file: its documents, one after another, or the items of its arrays.
 * A row's offset is its index. */
#include "connectors/spooldir/format.h"
#include "connectors/spooldir/schemas.h"

#include <assert.h>
#include <culvert/cast.h>
#include <culvert/json.h>
#include <culvert/path.h>

enum { MAX_GENERATED_FIELDS = 4096 };
/* A struct has room for every field, so many sparse objects could ask for a huge row. */
enum { MAX_FIELDS_IN_ROW = 1 << 22 };

struct json_rows {
    const struct settings *settings;
    cv_json *json;
    const cv_schema *generated; /* A reference. */
    bool in_array;
    int64_t count;
    struct cell_reader reader;
    size_t fields_left;
    cv_path path;
};

static void json_release(void *parser) {
    struct json_rows *self = parser;
    cv_json_free(self->json);
    cv_schema_release(self->generated);
    cv_buffer_free(&self->reader.room);
}

static void *json_open(const struct settings *settings, cv_task *task, const char *file,
                       cv_arena *arena) {
    struct json_rows *self = cv_arena_alloc(arena, sizeof *self);
    *self = (struct json_rows){settings, cv_json_new(CV_JSON_INPUT_ORDER | CV_JSON_NUMBER_TEXT),
                               .reader = {.spelling = &settings->spelling}};
    cv_arena_defer(arena, json_release, self);
    return self;
}

/* Finding documents. */

static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/* The size of the value at the start of `text`, as far as brackets and quotes tell; 0 if it may go
 * on. The parser judges the rest. */
static size_t measure(cv_str text) {
    size_t depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '"') {
            for (i++; i < text.size && text.data[i] != '"'; i++)
                i += text.data[i] == '\\';
            if (i < text.size && depth == 0)
                return i + 1;
        } else if (c == '{' || c == '[') {
            depth++;
        } else if (depth == 0 && (is_space(c) || c == ',' || c == ']' || c == '}')) {
            return i + (i == 0);
        } else if ((c == '}' || c == ']') && --depth == 0) {
            return i + 1;
        }
    }
    return 0;
}

/* Passes over what stands between two rows. False when the text runs out. */
static bool reach_row(struct json_rows *self, struct text *text, bool opens_arrays) {
    size_t size = 0;
    for (; size < text->rest.size; size++) {
        char c = text->rest.data[size];
        if (opens_arrays && c == (self->in_array ? ']' : '['))
            self->in_array = !self->in_array;
        else if (cv_str_starts_with(cv_str_of(text->rest.data + size, text->rest.size - size),
                                    "\xEF\xBB\xBF"))
            size += 2; /* Files were joined. */
        else if (!is_space(c) && c != ',')
            break;
    }
    bool found = size < text->rest.size;
    text_take(text, size - (!found && !text->ended && cv_str_ends_with(text->rest, "\r")));
    return found;
}

static cv_status take_document(struct json_rows *self, struct text *text, bool opens_arrays,
                               struct row *row, cv_error *err) {
    bool found = reach_row(self, text, opens_arrays);
    *row = (struct row){.line = text->line};
    if (!found && text->ended && self->in_array)
        return cv_fail(err, CV_ERR_DATA, "the file ends inside an array");
    size_t size = found ? measure(text->rest) : 0;
    if (!found || (size == 0 && !text->ended))
        return CV_OK;
    row->text = text_take(text, size ? size : text->rest.size);
    row->offset = self->count++;
    if (text_check(row->text, "file.charset", err) != CV_OK)
        return err->status;
    return cv_json_read(self->json, NULL, row->text, self->reader.arena, &row->value, err);
}

/* Writes what was read, with its numbers as they were spelt. */
static void write_plain(cv_value value, cv_buffer *out) {
    if (value.type == CV_STRING) {
        cv_json_write_string(out, cv_value_str(value));
    } else if (value.type == CV_BYTES) {
        cv_buffer_add(out, cv_value_str(value));
    } else if (value.type < CV_ARRAY) {
        cv_buffer_add_cstr(out, value.type == CV_NULL ? "null"
                                : value.as.integer    ? "true"
                                                      : "false");
    } else {
        bool object = value.type == CV_MAP;
        cv_buffer_add_byte(out, object ? '{' : '[');
        for (size_t i = 0; i < (size_t)value.size << object; i++) {
            if (i > 0)
                cv_buffer_add_byte(out, object && i % 2 ? ':' : ',');
            write_plain(value.as.items[i], out);
        }
        cv_buffer_add_byte(out, object ? '}' : ']');
    }
}

static cv_value as_text(struct cell_reader *reader, cv_value value) {
    reader->room.size = 0;
    write_plain(value, &reader->room);
    return cv_string(cv_str_copy(reader->arena, cv_buffer_str(&reader->room)));
}

/* Fitting them to a schema. Each function returns false after an error, to which its caller adds a
 * step of the path. */

static bool fit(struct json_rows *self, const cv_schema *schema, cv_value *value, cv_error *err);

/* Members mostly come in the schema's order. */
static ptrdiff_t find_field(const cv_schema *schema, ptrdiff_t last, cv_str name) {
    size_t next = (size_t)(last + 1);
    return next < schema->field_count && cv_str_equal(schema->fields[next].name, name)
               ? (ptrdiff_t)next
               : cv_schema_find_field(schema, name);
}

static bool fit_struct(struct json_rows *self, const cv_schema *schema, cv_value *value,
                       cv_error *err) {
    if (self->fields_left < schema->field_count)
        return !cv_fail(err, CV_ERR_DATA, "the row's structs have over %d fields",
                        MAX_FIELDS_IN_ROW);
    self->fields_left -= schema->field_count;
    cv_value *items = cv_values_new(self->reader.arena, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        items[i] = schema->fields[i].schema->default_value;
    ptrdiff_t last = -1;
    for (const cv_value *pair = value->as.items; pair < value->as.items + (size_t)2 * value->size;
         pair += 2) {
        ptrdiff_t index = find_field(schema, last, cv_value_str(pair[0]));
        if (index < 0)
            continue;
        items[last = index] = pair[1];
        if (!fit(self, schema->fields[index].schema, &items[index], err))
            return cv_path_field(&self->path, cv_value_str(pair[0]));
    }
    for (size_t i = 0; i < schema->field_count; i++)
        if (items[i].type == CV_NULL &&
            cell_settle(schema->fields[i].schema, &items[i], err) != CV_OK)
            return cv_path_field(&self->path, schema->fields[i].name);
    if (last < 0 && value->size > 0 && schema == self->settings->value_schema)
        return !cv_fail(err, CV_ERR_DATA, "the object has none of the fields of value.schema");
    *value = cv_container(CV_STRUCT, items, schema->field_count);
    return true;
}

static bool fit_items(struct json_rows *self, const cv_schema *schema, cv_value *value,
                      cv_error *err) {
    bool map = schema->type == CV_MAP;
    size_t count = (size_t)value->size << map;
    cv_value *items = cv_values_new(self->reader.arena, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = value->as.items[i];
        if (!fit(self, map && i % 2 == 0 ? schema->keys : schema->values, &items[i], err))
            return cv_path_index(&self->path, i >> map);
    }
    value->as.items = items;
    return true;
}

static bool fit(struct json_rows *self, const cv_schema *schema, cv_value *value, cv_error *err) {
    cv_type type = value->type;
    cv_status status = CV_OK;
    if (type == CV_MAP && schema->type == CV_STRUCT)
        return fit_struct(self, schema, value, err);
    if (type >= CV_ARRAY && type == schema->type)
        return fit_items(self, schema, value, err);
    if (type == CV_STRING)
        status = cell_read(&self->reader, schema, cv_value_str(*value), value, err);
    else if (type == CV_BYTES)
        status = cell_read_number(&self->reader, schema, cv_value_str(*value), value, err);
    else if (type != CV_NULL && schema->type == CV_STRING)
        *value = as_text(&self->reader, *value);
    else if (type != CV_NULL && type != schema->type)
        status = cv_fail(err, CV_ERR_DATA, "it is %s, not %s", cv_describe_type(type, CV_PLAIN),
                         cv_describe_type(schema->type, schema->logical));
    return status == CV_OK && cell_settle(schema, value, err) == CV_OK;
}

/* Gives the generated schema the object's new members. Earlier rows' batch keeps the old one. */
static cv_status widen(struct json_rows *self, cv_value object, cv_error *err) {
    const cv_schema *old = self->generated;
    size_t known = old ? old->field_count : 0, count = known;
    cv_str *names = NULL;
    ptrdiff_t last = -1;
    for (size_t i = 0; i < object.size; i++) {
        cv_str name = cv_value_str(object.as.items[2 * i]);
        if (old && (last = find_field(old, last, name)) >= 0)
            continue;
        if (count == MAX_GENERATED_FIELDS) {
            cv_fail(err, CV_ERR_DATA, "the file's objects have over %d names",
                    MAX_GENERATED_FIELDS);
            return cv_hint(err, "Give value.schema, or use SpoolDirSchemaLessJsonSourceConnector.");
        }
        if (!names)
            names = cv_arena_alloc(self->reader.arena, (known + object.size) * sizeof *names);
        names[count++] = name;
    }
    if (old && !names)
        return CV_OK;
    for (size_t i = 0; names && i < known; i++)
        names[i] = old->fields[i].name;
    const cv_schema *wider = schema_of_strings(self->settings->value_name, names, count, err);
    if (!wider)
        return err->status;
    cv_schema_hold(self->reader.arena, old);
    cv_schema_release(old);
    self->generated = wider;
    return CV_OK;
}

static cv_status json_next(void *parser, struct text *text, cv_arena *arena, struct row *row,
                           cv_error *err) {
    struct json_rows *self = parser;
    self->reader.arena = arena;
    cv_status status = take_document(self, text, true, row, err);
    if (status != CV_OK || !row->text.data)
        return status;
    if (row->value.type != CV_MAP)
        return cv_fail(err, CV_ERR_DATA, "the row is not a JSON object");
    if (!self->settings->value_schema && widen(self, row->value, err) != CV_OK)
        return err->status;
    row->schema = self->settings->value_schema ? self->settings->value_schema : self->generated;
    assert(row->schema);
    self->fields_left = MAX_FIELDS_IN_ROW;
    cv_path_clear(&self->path);
    return fit(self, row->schema, &row->value, err) ? CV_OK : cv_path_report(&self->path, err);
}

static cv_status schemaless_next(void *parser, struct text *text, cv_arena *arena, struct row *row,
                                 cv_error *err) {
    struct json_rows *self = parser;
    self->reader.arena = arena;
    cv_status status = take_document(self, text, false, row, err);
    if (status == CV_OK && row->text.data) {
        row->schema = cv_schema_of(CV_STRING);
        row->value = as_text(&self->reader, row->value);
    }
    return status;
}

const struct format json_format = {&json_settings, true, json_open, json_next};
const struct format schemaless_format = {&schemaless_settings, false, json_open, schemaless_next};
