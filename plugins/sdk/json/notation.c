/* notation.c - schemas as the JSON of an envelope's "schema" member. */
#include "read.h"

#include <culvert/text.h>

/* The notation repeats a shared schema at each use, so a small graph can make a vast text. */
#define MAX_TEXT_MB 64

static const char *const type_names[] = {
    [CV_BOOLEAN] = "boolean", [CV_INT8] = "int8",     [CV_INT16] = "int16",
    [CV_INT32] = "int32",     [CV_INT64] = "int64",   [CV_FLOAT32] = "float",
    [CV_FLOAT64] = "double",  [CV_STRING] = "string", [CV_BYTES] = "bytes",
    [CV_ARRAY] = "array",     [CV_MAP] = "map",       [CV_STRUCT] = "struct",
};

/* Reading. Members come in any order. As in Java, an unknown or mistyped one is ignored. */

struct description {
    cv_schema draft;
    cv_str type, field;
    const cv_schema *items, *keys, *values;
    const uint32_t *default_at; /* It can be read only once the schema is known. */
};

static bool read_schema(struct json_reader *reader, cv_field *field);

static bool read_child(struct json_reader *reader, const cv_schema **schema) {
    cv_field child = {0};
    bool read = read_schema(reader, &child);
    *schema = child.schema;
    return read;
}

static bool read_fields(struct json_reader *reader, cv_schema *draft) {
    cv_buffer fields = {0};
    bool read = json_enter(reader);
    if (!read)
        return false;
    JSON_EACH(reader, ']') {
        cv_field field = {0};
        read = read_schema(reader, &field) &&
               (field.name.data || json_fail(reader, "a struct's field has no \"field\" name"));
        if (!read) {
            cv_path_index(&reader->path, fields.size / sizeof field);
            break;
        }
        cv_buffer_add(&fields, cv_str_of(&field, sizeof field));
    }
    draft->fields = (const cv_field *)cv_str_copy(reader->arena, cv_buffer_str(&fields)).data;
    draft->field_count = fields.size / sizeof(cv_field);
    cv_buffer_free(&fields);
    return read && json_leave(reader, ']');
}

static bool set_parameters(struct json_reader *reader, cv_value map, cv_schema *draft) {
    cv_parameter *parameters = cv_arena_zero(reader->arena, map.size, sizeof *parameters);
    for (size_t i = 0; i < map.size; i++) {
        const cv_value *pair = &map.as.items[2 * i];
        if (pair[1].type != CV_STRING)
            return json_fail(reader, "a schema's parameters must be strings, such as \"2\"");
        parameters[i] = (cv_parameter){cv_value_str(pair[0]), cv_value_str(pair[1])};
    }
    draft->parameters = parameters;
    draft->parameter_count = map.size;
    return true;
}

static bool read_attribute(struct json_reader *reader, cv_str name, struct description *found) {
    cv_value value;
    uint32_t flags = reader->flags;
    reader->flags |= CV_JSON_INPUT_ORDER;
    bool read = json_read_value(reader, NULL, &value);
    reader->flags = flags;
    if (!read)
        return false;

    cv_schema *draft = &found->draft;
    cv_str text = value.type == CV_STRING ? cv_value_str(value) : cv_cstr(NULL);
    if (cv_str_is(name, "type")) {
        found->type = text;
    } else if (cv_str_is(name, "field")) {
        found->field = text;
    } else if (cv_str_is(name, "name")) {
        draft->name = text;
    } else if (cv_str_is(name, "doc")) {
        draft->doc = text;
    } else if (cv_str_is(name, "optional")) {
        draft->optional = value.type == CV_BOOLEAN && value.as.integer;
    } else if (cv_str_is(name, "version") && value.type == CV_INT64) {
        draft->has_version = true;
        draft->version = (int32_t)value.as.integer;
        return draft->version == value.as.integer ||
               json_fail(reader, "the number is beyond the range of int32");
    } else if (cv_str_is(name, "parameters") && value.type == CV_MAP) {
        return set_parameters(reader, value, draft);
    }
    return true;
}

static bool read_member(struct json_reader *reader, cv_str name, struct description *found) {
    char first = json_peek(reader);
    if (first == '[' && cv_str_is(name, "fields"))
        return read_fields(reader, &found->draft);
    if (first == '{' && cv_str_is(name, "items"))
        return read_child(reader, &found->items);
    if (first == '{' && cv_str_is(name, "keys"))
        return read_child(reader, &found->keys);
    if (first == '{' && cv_str_is(name, "values"))
        return read_child(reader, &found->values);
    if (!cv_str_is(name, "default"))
        return read_attribute(reader, name, found);
    found->default_at = reader->token;
    return json_skip(reader);
}

static bool set_type(struct json_reader *reader, struct description *found) {
    cv_schema *draft = &found->draft;
    for (int type = CV_BOOLEAN; type <= CV_STRUCT; type++)
        if (cv_str_is(found->type, type_names[type]))
            draft->type = type;
    if (draft->type == CV_NULL) {
        json_fail(reader, "the schema's \"type\" is %s", found->type.data ? "unknown" : "missing");
        cv_hint(reader->err, "The types are boolean, int8, int16, int32, int64, float, double, "
                             "string, bytes, array, map and struct.");
        return false;
    }
    if (draft->type == CV_STRUCT)
        return draft->fields || json_fail(reader, "a struct's schema needs an array of \"fields\"");
    draft->fields = NULL;
    draft->field_count = 0;
    if (draft->type == CV_ARRAY) {
        draft->values = found->items;
        return found->items || json_fail(reader, "an array's schema needs \"items\"");
    }
    if (draft->type == CV_MAP) {
        draft->keys = found->keys;
        draft->values = found->values;
        return (found->keys && found->values) ||
               json_fail(reader, "a map's schema needs \"keys\" and \"values\"");
    }
    return true;
}

/* The reader's arena owns the reference. */
static bool intern(struct json_reader *reader, const cv_schema *draft, const cv_schema **schema) {
    *schema = cv_schema_intern(draft, reader->err);
    cv_schema_hold(reader->arena, *schema);
    cv_schema_release(*schema);
    return *schema != NULL;
}

static bool add_default(struct json_reader *reader, struct description *found,
                        const cv_schema **schema) {
    const uint32_t *after = reader->token;
    json_seek(reader, found->default_at);
    if (!json_read_value(reader, *schema, &found->draft.default_value))
        return cv_path_field(&reader->path, cv_cstr("default"));
    json_seek(reader, after);
    /* A number keeps its own scale, but a default must have the schema's. */
    cv_value rescaled;
    if (found->draft.default_value.logical == CV_DECIMAL &&
        cv_decimal_rescale(reader->arena, found->draft.default_value, (*schema)->scale, &rescaled))
        found->draft.default_value = rescaled;
    return intern(reader, &found->draft, schema);
}

static bool read_schema(struct json_reader *reader, cv_field *field) {
    struct description found = {0};
    if (json_peek(reader) != '{')
        return json_skip(reader) && json_fail(reader, "a schema must be an object with a \"type\"");
    if (!json_enter(reader))
        return false;
    JSON_EACH(reader, '}') {
        cv_str name;
        if (!json_name(reader, &name))
            return false;
        if (!read_member(reader, name, &found))
            return cv_path_field(&reader->path, name);
    }
    field->name = found.field;
    return json_leave(reader, '}') && set_type(reader, &found) &&
           intern(reader, &found.draft, &field->schema) &&
           (!found.default_at || add_default(reader, &found, &field->schema));
}

cv_status cv_json_read_schema(cv_json *json, cv_str text, const cv_schema **schema, cv_error *err) {
    struct json_reader reader;
    cv_arena *arena = cv_arena_new();
    const cv_schema *root = NULL;
    bool read =
        json_open(&reader, json, text, arena, err) &&
        (json_peek(&reader) == 'n' ? json_word(&reader, "null") : read_child(&reader, &root));
    cv_status status = json_close(&reader, read);
    *schema = status == CV_OK ? cv_schema_retain(root) : NULL;
    cv_arena_free(arena);
    return status;
}

/* Writing. */

static void write_text(cv_buffer *out, const char *label, cv_str text) {
    if (!text.data)
        return;
    cv_buffer_add_cstr(out, label);
    cv_json_write_string(out, text);
}

static void write_attributes(const cv_schema *schema, cv_buffer *out) {
    cv_buffer_add_cstr(out, schema->optional ? ",\"optional\":true" : ",\"optional\":false");
    write_text(out, ",\"name\":", schema->name);
    if (schema->has_version)
        cv_buffer_printf(out, ",\"version\":%d", schema->version);
    write_text(out, ",\"doc\":", schema->doc);
    for (size_t i = 0; i < schema->parameter_count; i++) {
        const cv_parameter *parameter = &schema->parameters[i];
        write_text(out, i == 0 ? ",\"parameters\":{" : ",", parameter->name);
        write_text(out, ":", parameter->value);
        if (!parameter->value.data)
            cv_buffer_add_cstr(out, ":null");
    }
    if (schema->parameter_count > 0)
        cv_buffer_add_byte(out, '}');
}

/* Writes `lead` and then the schema. `field` is null outside a struct. */
static bool write_schema(cv_json *json, const char *lead, const cv_schema *schema, cv_str field,
                         cv_buffer *out, cv_error *err) {
    const cv_str none = {0};
    if (out->size > (size_t)MAX_TEXT_MB << 20) {
        cv_fail(err, CV_ERR_DATA, "the schema is larger than %d MiB as JSON", MAX_TEXT_MB);
        return false;
    }
    cv_buffer_printf(out, "%s{\"type\":\"%s\"", lead, type_names[schema->type]);
    bool written = true;
    if (schema->type == CV_ARRAY) {
        written = write_schema(json, ",\"items\":", schema->values, none, out, err);
    } else if (schema->type == CV_MAP) {
        written = write_schema(json, ",\"keys\":", schema->keys, none, out, err) &&
                  write_schema(json, ",\"values\":", schema->values, none, out, err);
    } else if (schema->type == CV_STRUCT) {
        cv_buffer_add_cstr(out, ",\"fields\":[");
        for (size_t i = 0; written && i < schema->field_count; i++)
            written = write_schema(json, i > 0 ? "," : "", schema->fields[i].schema,
                                   schema->fields[i].name, out, err);
        cv_buffer_add_byte(out, ']');
    }
    write_attributes(schema, out);
    if (written && schema->default_value.type != CV_NULL) {
        cv_buffer_add_cstr(out, ",\"default\":");
        written = cv_json_write(json, schema, schema->default_value, out, err) == CV_OK;
    }
    write_text(out, ",\"field\":", field);
    cv_buffer_add_byte(out, '}');
    return written;
}

cv_status cv_json_write_schema(cv_json *json, const cv_schema *schema, cv_buffer *out,
                               cv_error *err) {
    if (!schema) {
        cv_buffer_add_cstr(out, "null");
        return CV_OK;
    }
    if (schema->recursive)
        return cv_fail(err, CV_ERR_DATA, "the schema is recursive, which its JSON cannot express");
    return write_schema(json, "", schema, cv_cstr(NULL), out, err) ? CV_OK : err->status;
}
