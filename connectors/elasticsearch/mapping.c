/* mapping.c - an index's mapping, from a Connect schema. */
#include "connectors/elasticsearch/sink.h"

/* A schema can use one struct in many places, so a small one can have a vast mapping. */
#define MAX_MAPPING (16 << 20)
/* The server guesses what lies inside. */
#define OPEN_OBJECT "{\"type\":\"object\"}"

struct ancestor {
    const cv_schema *schema;
    const struct ancestor *parent;
};

static void write_schema(const struct settings *, const cv_schema *, const struct ancestor *,
                         cv_buffer *);

static void write_fields(const struct settings *set, const cv_field *fields, size_t count,
                         const struct ancestor *owner, cv_buffer *out) {
    const char *separator = "";
    cv_buffer_add_cstr(out, "{\"properties\":{");
    for (size_t i = 0; i < count && out->size <= MAX_MAPPING; i++) {
        if (!owner->parent && writes_streams(set) && cv_str_is(fields[i].name, STREAM_TIME))
            continue;
        cv_buffer_add_cstr(out, separator);
        cv_json_write_string(out, fields[i].name);
        cv_buffer_add_byte(out, ':');
        write_schema(set, fields[i].schema, owner, out);
        separator = ",";
    }
    cv_buffer_add_cstr(out, "}}");
}

static void write_scalar(const cv_schema *schema, cv_buffer *out) {
    static const char *const types[] = {
        [CV_BOOLEAN] = "boolean", [CV_INT8] = "byte",   [CV_INT16] = "short",
        [CV_INT32] = "integer",   [CV_INT64] = "long",  [CV_FLOAT32] = "float",
        [CV_FLOAT64] = "double",  [CV_STRING] = "text", [CV_BYTES] = "binary",
    };
    cv_buffer_printf(out, "{\"type\":\"%s\"",
                     schema->logical == CV_PLAIN     ? types[schema->type]
                     : schema->logical == CV_DECIMAL ? "double"
                                                     : "date");
    if (schema->type == CV_STRING)
        cv_buffer_add_cstr(out,
                           ",\"fields\":{\"keyword\":{\"type\":\"keyword\",\"ignore_above\":256}}");
    cv_buffer_add_byte(out, '}');
}

static bool is_among(const cv_schema *schema, const struct ancestor *ancestor) {
    while (ancestor && ancestor->schema != schema)
        ancestor = ancestor->parent;
    return ancestor != NULL;
}

static void write_schema(const struct settings *set, const cv_schema *schema,
                         const struct ancestor *parent, cv_buffer *out) {
    struct ancestor self = {schema, parent};
    if (schema->type < CV_ARRAY) {
        write_scalar(schema, out);
    } else if ((schema->recursive && is_among(schema, parent)) ||
               (schema->type == CV_MAP && schema->keys->type == CV_STRING && set->compact_maps)) {
        cv_buffer_add_cstr(out, OPEN_OBJECT);
    } else if (schema->type == CV_ARRAY) {
        write_schema(set, schema->values, &self, out);
    } else if (schema->type == CV_MAP) {
        cv_field pair[] = {{cv_cstr("key"), schema->keys}, {cv_cstr("value"), schema->values}};
        write_fields(set, pair, CV_COUNT(pair), &self, out);
    } else {
        write_fields(set, schema->fields, schema->field_count, &self, out);
    }
}

cv_status mapping_write(const struct settings *set, const cv_schema *schema, cv_buffer *out,
                        cv_error *err) {
    write_schema(set, schema, NULL, out);
    if (out->size <= MAX_MAPPING)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "the schema's mapping is larger than %d MiB", MAX_MAPPING >> 20);
    return cv_hint(err, "Create the mapping yourself, or set schema.ignore=true.");
}
