/* schemas.c - reads, generates and searches the schemas of rows. */
#include "connectors/spooldir/schemas.h"

#include <ctype.h>
#include <culvert/cast.h>
#include <culvert/json.h>
#include <stdlib.h>
#include <strings.h>

struct reader {
    cv_arena *arena;
    cv_buffer room;
    cv_error *err;
};

/* Gives the member, or null. False if it is there with another type. */
static bool take(struct reader *in, cv_value object, const char *name, cv_type type,
                 cv_value *member) {
    const cv_value *found = cv_map_get(object, cv_cstr(name));
    *member = found ? *found : cv_null();
    if (member->type == CV_NULL || member->type == type)
        return true;
    cv_fail(in->err, CV_ERR_CONFIG, "\"%s\" is not %s", name,
            type == CV_MAP ? "an object" : cv_describe_type(type, CV_PLAIN));
    return false;
}

static bool read_type(struct reader *in, cv_value object, cv_schema *draft) {
    cv_value name;
    if (!take(in, object, "type", CV_STRING, &name))
        return false;
    for (int type = CV_BOOLEAN; type <= CV_STRUCT; type++) {
        draft->type = type;
        const char *known = cv_type_name(draft->type);
        if (name.size == strlen(known) && strncasecmp(name.as.data, known, name.size) == 0)
            return true;
    }
    cv_fail(in->err, CV_ERR_CONFIG, "\"type\" is missing or unknown");
    cv_hint(
        in->err,
        "It is one of BOOLEAN, INT8, INT16, INT32, INT64, FLOAT32, FLOAT64, STRING, BYTES, ARRAY, MAP and STRUCT.");
    return false;
}

static bool read_parameters(struct reader *in, cv_value map, cv_schema *draft) {
    cv_parameter *parameters = cv_arena_zero(in->arena, map.size, sizeof *parameters);
    for (size_t i = 0; i < map.size; i++) {
        cv_value value = map.as.items[2 * i + 1];
        if (value.type == CV_NULL)
            continue;
        if (cv_cast(in->arena, &in->room, CV_STRING, &value, in->err) != CV_OK)
            return false;
        parameters[draft->parameter_count++] =
            (cv_parameter){cv_value_str(map.as.items[2 * i]), cv_value_str(value)};
    }
    draft->parameters = parameters;
    return true;
}

static const cv_schema *read_schema(struct reader *in, cv_value object);

static const cv_schema *read_part(struct reader *in, cv_str name, const cv_value *object) {
    const cv_schema *schema = read_schema(in, object ? *object : cv_null());
    if (!schema)
        cv_wrap(in->err, "in \"%.*s\"", CV_STR_ARG(name));
    return schema;
}

static bool read_parts(struct reader *in, cv_value object, cv_schema *draft) {
    cv_str keys = cv_cstr("keySchema"), values = cv_cstr("valueSchema");
    if (draft->type == CV_MAP && !(draft->keys = read_part(in, keys, cv_map_get(object, keys))))
        return false;
    if (draft->type == CV_MAP || draft->type == CV_ARRAY)
        return (draft->values = read_part(in, values, cv_map_get(object, values)));
    if (draft->type != CV_STRUCT)
        return true;
    cv_value members;
    if (!take(in, object, "fieldSchemas", CV_MAP, &members))
        return false;
    if (members.type == CV_NULL) {
        cv_fail(in->err, CV_ERR_CONFIG, "a STRUCT needs \"fieldSchemas\", an object of its fields");
        return false;
    }
    cv_field *fields = cv_arena_zero(in->arena, members.size, sizeof *fields);
    for (size_t i = 0; i < members.size; i++) {
        fields[i].name = cv_value_str(members.as.items[2 * i]);
        if (!(fields[i].schema = read_part(in, fields[i].name, &members.as.items[2 * i + 1])))
            return false;
    }
    draft->fields = fields;
    draft->field_count = members.size;
    return true;
}

static const cv_schema *hold(struct reader *in, const cv_schema *draft) {
    const cv_schema *schema = cv_schema_intern(draft, in->err);
    cv_schema_hold(in->arena, schema);
    cv_schema_release(schema);
    return schema;
}

static const cv_schema *read_schema(struct reader *in, cv_value object) {
    cv_schema draft = {0};
    cv_value name, doc, version, optional, parameters;
    if (!read_type(in, object, &draft) || !take(in, object, "name", CV_STRING, &name) ||
        !take(in, object, "doc", CV_STRING, &doc) ||
        !take(in, object, "version", CV_INT64, &version) ||
        !take(in, object, "isOptional", CV_BOOLEAN, &optional) ||
        !take(in, object, "parameters", CV_MAP, &parameters) ||
        !read_parameters(in, parameters, &draft) || !read_parts(in, object, &draft))
        return NULL;
    draft.name = name.size ? cv_value_str(name) : cv_cstr(NULL);
    draft.doc = doc.size ? cv_value_str(doc) : cv_cstr(NULL);
    draft.has_version = version.type != CV_NULL;
    draft.version = (int32_t)version.as.integer;
    draft.optional = optional.as.integer;
    const cv_schema *schema = hold(in, &draft);
    const cv_value *fallback = cv_map_get(object, cv_cstr("defaultValue"));
    if (!schema || !fallback || fallback->type == CV_NULL)
        return schema;
    draft.default_value = *fallback;
    if (schema->type >= CV_ARRAY)
        cv_fail(in->err, CV_ERR_CONFIG, "only a primitive type may have one");
    else if (cv_fit(in->arena, &in->room, schema, &draft.default_value, in->err) == CV_OK)
        return hold(in, &draft);
    cv_wrap(in->err, "\"defaultValue\"");
    return NULL;
}

const cv_schema *schema_read(cv_str text, cv_arena *arena, cv_error *err) {
    struct reader in = {.arena = arena, .err = err};
    cv_json *json = cv_json_new(CV_JSON_INPUT_ORDER);
    cv_value object;
    const cv_schema *schema = NULL;
    if (cv_json_read(json, NULL, text, arena, &object, err) == CV_OK)
        schema = read_schema(&in, object);
    cv_json_free(json);
    cv_buffer_free(&in.room);
    if (schema && schema->type == CV_STRUCT)
        return schema;
    if (schema)
        cv_fail(err, CV_ERR_CONFIG, "it must be a STRUCT");
    err->status = CV_ERR_CONFIG;
    return NULL;
}

const cv_schema *schema_of_strings(cv_str name, const cv_str *fields, size_t count, cv_error *err) {
    cv_field *all = cv_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (cv_field){fields[i], cv_schema_optional(CV_STRING)};
    const cv_schema *schema = cv_schema_intern(
        &(cv_schema){.type = CV_STRUCT, .name = name, .fields = all, .field_count = count}, err);
    free(all);
    return schema;
}

/* Takes the next byte that counts, in lower case; -1 at the end. */
static int take_letter(cv_str *name) {
    while (name->size > 0) {
        uint8_t byte = *name->data++;
        name->size--;
        if (byte > ' ' && byte != '-' && byte != '_')
            return tolower(byte);
    }
    return -1;
}

static bool are_alike(cv_str a, cv_str b) {
    for (size_t count = 0;; count++) {
        int letter = take_letter(&a);
        if (letter != take_letter(&b))
            return false;
        if (letter < 0)
            return count > 0;
    }
}

ptrdiff_t schema_match(const cv_schema *schema, cv_str name, bool exact) {
    ptrdiff_t index = cv_schema_find_field(schema, name);
    for (size_t i = 0; index < 0 && !exact && i < schema->field_count; i++)
        if (are_alike(schema->fields[i].name, name))
            index = (ptrdiff_t)i;
    return index;
}
