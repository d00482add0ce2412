/* write.c - values to JSON text, with a schema or without. */
#include "plan.h"
#include "plugins/sdk/core/value.h"
#include "state.h"
#include <culvert/path.h>

#include <culvert/text.h>
#include <math.h>

struct writer {
    cv_buffer *out;
    size_t start; /* Of this document in `out`. */
    cv_error *err;
    uint32_t flags;
    int depth;
    cv_path path;
};

/* `node` is NULL for schemaless data. */
static inline bool write_value(struct writer *, const struct json_node *node, const cv_value *);

static __attribute__((cold)) bool refuse(struct writer *writer, const char *reason) {
    cv_fail(writer->err, CV_ERR_DATA, "%s", reason);
    return false;
}

/* Names and defaults come from the schema, so a small value can make a vast text. */
static inline bool has_room(struct writer *writer) {
    return writer->out->size - writer->start < JSON_MAX_SIZE ||
           refuse(writer, "the JSON would be larger than the limit of 1 GiB");
}

static inline bool write_string(struct writer *writer, const cv_value *value) {
    return cv_json_write_string(writer->out, cv_value_str(*value)) ||
           refuse(writer, "the string is not UTF-8");
}

static void write_real(cv_buffer *out, const cv_value *value) {
    bool quoted = !isfinite(value->as.real);
    if (quoted)
        cv_buffer_add_byte(out, '"');
    if (value->type == CV_FLOAT32)
        cv_write_float32(out, (float)value->as.real);
    else
        cv_write_float64(out, value->as.real);
    if (quoted)
        cv_buffer_add_byte(out, '"');
}

static void write_bytes(cv_buffer *out, cv_str bytes) {
    cv_buffer_add_byte(out, '"');
    cv_write_base64(out, bytes);
    cv_buffer_add_byte(out, '"');
}

/* Base64 carries no scale, so it is right only at the schema's. */
static bool write_decimal(struct writer *writer, const struct json_node *node, cv_value decimal) {
    if (!node || writer->flags & CV_JSON_NUMERIC_DECIMALS) {
        cv_write_decimal(writer->out, decimal);
        if (decimal.scale == 0 && writer->flags & CV_JSON_REAL_DECIMALS)
            cv_buffer_add_cstr(writer->out, ".0");
        return true;
    }
    int16_t scale = node->schema->scale;
    if (decimal.scale == scale) {
        write_bytes(writer->out, cv_value_str(decimal));
        return true;
    }
    cv_arena *arena = cv_arena_new();
    cv_value rescaled;
    bool exact = cv_decimal_rescale(arena, decimal, scale, &rescaled);
    if (exact) {
        write_bytes(writer->out, cv_value_str(rescaled));
    } else {
        cv_fail(writer->err, CV_ERR_DATA, "the decimal has scale %d, but its schema has scale %d",
                decimal.scale, scale);
        cv_hint(writer->err, "Set decimal.format=NUMERIC to write every digit.");
    }
    cv_arena_free(arena);
    return exact;
}

static bool write_array(struct writer *writer, const struct json_node *node, cv_value array) {
    const struct json_node *items = node ? node->values : NULL;
    cv_buffer_add_byte(writer->out, '[');
    for (size_t i = 0; i < array.size; i++) {
        if (i > 0)
            cv_buffer_add_byte(writer->out, ',');
        if (!write_value(writer, items, &array.as.items[i]))
            return cv_path_index(&writer->path, i);
    }
    cv_buffer_add_byte(writer->out, ']');
    return true;
}

static bool write_pairs(struct writer *writer, const struct json_node *node, cv_value map) {
    bool named = node && writer->flags & CV_JSON_NAMED_PAIRS;
    cv_buffer_add_byte(writer->out, '[');
    for (size_t i = 0; i < map.size; i++) {
        if (i > 0)
            cv_buffer_add_byte(writer->out, ',');
        cv_buffer_add_cstr(writer->out, named ? "{\"key\":" : "[");
        if (!write_value(writer, node ? node->keys : NULL, &map.as.items[2 * i]))
            return cv_path_index(&writer->path, i);
        cv_buffer_add_cstr(writer->out, named ? ",\"value\":" : ",");
        if (!write_value(writer, node ? node->values : NULL, &map.as.items[2 * i + 1]))
            return cv_path_index(&writer->path, i);
        cv_buffer_add_byte(writer->out, named ? '}' : ']');
    }
    cv_buffer_add_byte(writer->out, ']');
    return true;
}

static bool write_object(struct writer *writer, const struct json_node *node, cv_value map) {
    const struct json_node *values = node ? node->values : NULL;
    cv_buffer_add_byte(writer->out, '{');
    for (size_t i = 0; i < map.size; i++) {
        const cv_value *key = &map.as.items[2 * i];
        if (i > 0)
            cv_buffer_add_byte(writer->out, ',');
        if (key->type != CV_STRING)
            return refuse(writer, "a key of the map is null or not a string");
        if (!write_string(writer, key))
            return cv_path_index(&writer->path, i);
        cv_buffer_add_byte(writer->out, ':');
        /* Under a schema the keys are data, which no message shows. */
        if (!write_value(writer, values, key + 1))
            return node ? cv_path_index(&writer->path, i)
                        : cv_path_field(&writer->path, cv_value_str(*key));
    }
    cv_buffer_add_byte(writer->out, '}');
    return true;
}

static bool is_object(const struct writer *writer, const struct json_node *node, cv_value map) {
    if (node)
        return node->keys->schema->type == CV_STRING && !(writer->flags & CV_JSON_ALWAYS_PAIRS);
    for (size_t i = 0; i < map.size; i++)
        if (map.as.items[2 * i].type != CV_STRING)
            return false;
    return true;
}

static inline void write_label(cv_buffer *out, cv_str label) {
    char *to = cv_buffer_reserve(out, label.size + JSON_LABEL_BLOCK);
    for (size_t at = 0; at < label.size; at += JSON_LABEL_BLOCK)
        memcpy(to + at, label.data + at, JSON_LABEL_BLOCK);
    out->size += label.size;
}

static bool write_struct(struct writer *writer, const struct json_node *node, cv_value row) {
    if (!node || node->schema->field_count != row.size)
        return refuse(writer, "the struct does not come with its own schema");
    if (row.size == 0)
        cv_buffer_add_byte(writer->out, '{');
    for (size_t i = 0; i < row.size; i++) {
        write_label(writer->out, node->members[i].label);
        if (!write_value(writer, node->members[i].node, &row.as.items[i]))
            return cv_path_field(&writer->path, node->schema->fields[i].name);
    }
    cv_buffer_add_byte(writer->out, '}');
    return true;
}

static __attribute__((noinline)) bool
write_container(struct writer *writer, const struct json_node *node, cv_value value) {
    if (++writer->depth > CV_MAX_DEPTH) {
        cv_fail(writer->err, CV_ERR_DATA, "the value is nested more than %d deep", CV_MAX_DEPTH);
        return false;
    }
    bool written = value.type == CV_STRUCT          ? write_struct(writer, node, value)
                   : value.type == CV_ARRAY         ? write_array(writer, node, value)
                   : is_object(writer, node, value) ? write_object(writer, node, value)
                                                    : write_pairs(writer, node, value);
    writer->depth--;
    return written && has_room(writer);
}

static __attribute__((noinline)) bool write_null(struct writer *writer,
                                                 const struct json_node *node) {
    if (node && json_takes_default(writer->flags, node->schema, false))
        return write_value(writer, node, &node->schema->default_value) && has_room(writer);
    if (node && !node->schema->optional)
        return refuse(writer, "the value is null, but its schema requires one");
    cv_buffer_add_cstr(writer->out, "null");
    return true;
}

static bool write_temporal(struct writer *writer, const struct json_node *node, cv_value value) {
    if (!node && writer->flags & CV_JSON_BARE_TIMES && value.logical == CV_DATE)
        value.as.integer = (int32_t)value.as.integer * (int64_t)MS_PER_DAY;
    if (!node && !(writer->flags & CV_JSON_BARE_TIMES)) {
        cv_fail(writer->err, CV_ERR_DATA, "a %s cannot be written without a schema",
                value_kind_name(value.type, value.logical));
        cv_hint(writer->err, "Convert it with TimestampConverter, to target.type string or unix.");
        return false;
    }
    if (value.logical == CV_TIME && (value.as.integer < 0 || value.as.integer > MS_PER_DAY))
        return refuse(writer, "the time is not within a day");
    cv_write_int64(writer->out, value.as.integer);
    return true;
}

static __attribute__((cold)) bool mismatch(struct writer *writer, const cv_schema *schema,
                                           cv_value value) {
    cv_fail(writer->err, CV_ERR_DATA, "the value is %s, but its schema says %s",
            value_kind_name(value.type, value.logical),
            value_kind_name(schema->type, schema->logical));
    return false;
}

static inline __attribute__((always_inline)) bool
write_value(struct writer *writer, const struct json_node *node, const cv_value *value) {
    if (value->type == CV_NULL)
        return write_null(writer, node);
    if (node && (value->type != node->schema->type || value->logical != node->schema->logical))
        return mismatch(writer, node->schema, *value);
    if (value->type == CV_STRING)
        return write_string(writer, value);
    if (value->type >= CV_ARRAY)
        return write_container(writer, node, *value);
    if (value->logical != CV_PLAIN)
        return value->logical == CV_DECIMAL ? write_decimal(writer, node, *value)
                                            : write_temporal(writer, node, *value);

    if (value->type == CV_BOOLEAN && value->as.integer)
        cv_buffer_add_cstr(writer->out, "true");
    else if (value->type == CV_BOOLEAN)
        cv_buffer_add_cstr(writer->out, "false");
    else if (value->type <= CV_INT64)
        cv_write_int64(writer->out, value->as.integer);
    else if (value->type == CV_BYTES)
        write_bytes(writer->out, cv_value_str(*value));
    else
        write_real(writer->out, value);
    return true;
}

cv_status cv_json_write(cv_json *json, const cv_schema *schema, cv_value value, cv_buffer *out,
                        cv_error *err) {
    struct writer writer;
    writer.out = out;
    writer.start = out->size;
    writer.err = err;
    writer.flags = json->flags;
    writer.depth = 0;
    cv_path_clear(&writer.path);

    if (write_value(&writer, schema ? json_plan_find(json->plans, schema) : NULL, &value))
        return CV_OK;
    out->size = writer.start;
    return cv_path_report(&writer.path, err);
}
