/* write.c - values to JSON text, with a schema or without.
 *
 * The common values are written by the `put` functions, which pass the place to write along and
 * return the next, or NULL after an error. Kept in the buffer, it would be stored and loaded again
 * around every byte. The `write` functions use the buffer, between `leave` and `resume`. */
#include "plain.h"
#include "plan.h"
#include "plugins/sdk/core/digits.h"
#include "plugins/sdk/core/value.h"
#include "state.h"
#include <culvert/path.h>

#include <culvert/text.h>
#include <math.h>

struct writer {
    cv_buffer *out;
    size_t start; /* Of this document in `out`. */
    char *end;    /* Of the room in `out`. */
    cv_error *err;
    uint32_t flags;
    int depth;
    cv_path path;
};

#define INLINE static inline __attribute__((always_inline))

/* `node` is NULL for schemaless data. */
static char *put_any(struct writer *, const struct json_node *node, const cv_value *, char *at);
static char *put_container(struct writer *, const struct json_node *, const cv_value *, char *at);

static inline void leave(struct writer *writer, const char *at) {
    writer->out->size = (size_t)(at - writer->out->data);
}

static inline char *resume(struct writer *writer) {
    writer->end = writer->out->data + writer->out->capacity;
    return writer->out->data + writer->out->size;
}

static __attribute__((noinline)) char *grow(struct writer *writer, char *at, size_t size) {
    leave(writer, at);
    cv_buffer_reserve(writer->out, size);
    return resume(writer);
}

INLINE char *reserve(struct writer *writer, char *at, size_t size) {
    return __builtin_expect((size_t)(writer->end - at) > size, 1) ? at : grow(writer, at, size);
}

INLINE char *put_byte(struct writer *writer, char *at, char byte) {
    at = reserve(writer, at, 1);
    *at = byte;
    return at + 1;
}

static __attribute__((cold)) bool refuse(struct writer *writer, const char *reason) {
    cv_fail(writer->err, CV_ERR_DATA, "%s", reason);
    return false;
}

/* Names and defaults come from the schema, so a small value can make a vast text. */
static inline bool has_room(struct writer *writer) {
    return writer->out->size - writer->start < JSON_MAX_SIZE ||
           refuse(writer, "the JSON would be larger than the limit of 1 GiB");
}

static bool write_value(struct writer *writer, const struct json_node *node,
                        const cv_value *value) {
    char *at = put_any(writer, node, value, resume(writer));
    if (at)
        leave(writer, at);
    return at;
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

static bool write_null(struct writer *writer, const struct json_node *node) {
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

/* Any value but a container that fits its schema. */
static bool write_scalar(struct writer *writer, const struct json_node *node,
                         const cv_value *value) {
    if (value->type == CV_NULL)
        return write_null(writer, node);
    if (node && (value->type != node->schema->type || value->logical != node->schema->logical))
        return mismatch(writer, node->schema, *value);
    if (value->type == CV_STRING)
        return cv_json_write_string(writer->out, cv_value_str(*value)) ||
               refuse(writer, "the string is not UTF-8");
    if (value->logical != CV_PLAIN)
        return value->logical == CV_DECIMAL ? write_decimal(writer, node, *value)
                                            : write_temporal(writer, node, *value);
    if (value->type == CV_BYTES)
        write_bytes(writer->out, cv_value_str(*value));
    else
        write_real(writer->out, value);
    return true;
}

static __attribute__((noinline)) char *
put_uncommon(struct writer *writer, const struct json_node *node, const cv_value *value, char *at) {
    leave(writer, at);
    return write_scalar(writer, node, value) ? resume(writer) : NULL;
}

/* A value's parts, read before anything is written. A read that follows a write may have to wait
 * until the place of that is known, and the next place depends on what is read. */
struct loaded {
    const cv_value *value;
    cv_type type;
    cv_logical logical;
    size_t size;
    __typeof__((cv_value){0}.as) as;
};

INLINE struct loaded load(const cv_value *value) {
    return (struct loaded){value, value->type, value->logical, value->size, value->as};
}

INLINE char *put_string(struct writer *writer, struct loaded string, char *at) {
    at = reserve(writer, at, string.size + 2);
    if (!copy_plain(at + 1, string.as.data, string.size))
        return put_uncommon(writer, NULL, string.value, at);
    at[0] = at[string.size + 1] = '"';
    return at + string.size + 2;
}

INLINE char *put_value(struct writer *writer, const struct json_node *node, struct loaded item,
                       char *at) {
    if (node && (item.type != node->type || item.logical != node->logical))
        return put_uncommon(writer, node, item.value, at);
    if (item.type == CV_STRING)
        return put_string(writer, item, at);
    if (item.type >= CV_ARRAY)
        return put_container(writer, node, item.value, at);
    at = reserve(writer, at, DIGITS_ROOM);
    if (item.type >= CV_INT8 && item.type <= CV_INT64 && item.logical == CV_PLAIN)
        return put_int64(at, item.as.integer);
    if (item.type == CV_BOOLEAN) {
        memcpy(at, item.as.integer ? "true " : "false", sizeof "false");
        return at + strlen("false") - (item.as.integer != 0);
    }
    char *end = item.type == CV_FLOAT64 ? put_few_places(at, item.as.real) : NULL;
    return end ? end : put_uncommon(writer, node, item.value, at);
}

static char *put_any(struct writer *writer, const struct json_node *node, const cv_value *value,
                     char *at) {
    return put_value(writer, node, load(value), at);
}

static char *put_array(struct writer *writer, const struct json_node *node, cv_value array,
                       char *at) {
    const struct json_node *items = node ? node->values : NULL;
    for (size_t i = 0; i < array.size; i++) {
        struct loaded item = load(&array.as.items[i]);
        at = put_value(writer, items, item, put_byte(writer, at, i > 0 ? ',' : '['));
        if (!at) {
            cv_path_index(&writer->path, i);
            return NULL;
        }
    }
    return put_byte(writer, array.size > 0 ? at : put_byte(writer, at, '['), ']');
}

static char *put_object(struct writer *writer, const struct json_node *node, cv_value map,
                        char *at) {
    const struct json_node *values = node ? node->values : NULL;
    for (size_t i = 0; i < map.size; i++) {
        struct loaded key = load(&map.as.items[2 * i]), item = load(key.value + 1);
        if (key.type != CV_STRING) {
            refuse(writer, "a key of the map is null or not a string");
            return NULL;
        }
        char *named = put_string(writer, key, put_byte(writer, at, i > 0 ? ',' : '{'));
        at = named ? put_value(writer, values, item, put_byte(writer, named, ':')) : NULL;
        if (at)
            continue;
        if (node || !named) /* Under a schema the keys are data, which no message shows. */
            cv_path_index(&writer->path, i);
        else
            cv_path_field(&writer->path, cv_value_str(*key.value));
        return NULL;
    }
    return put_byte(writer, map.size > 0 ? at : put_byte(writer, at, '{'), '}');
}

static char *put_map(struct writer *writer, const struct json_node *node, cv_value map, char *at) {
    bool is_object =
        !node || (node->keys->schema->type == CV_STRING && !(writer->flags & CV_JSON_ALWAYS_PAIRS));
    for (size_t i = 0; !node && i < map.size; i++)
        is_object &= map.as.items[2 * i].type == CV_STRING;
    if (is_object)
        return put_object(writer, node, map, at);
    leave(writer, at);
    return write_pairs(writer, node, map) ? resume(writer) : NULL;
}

INLINE char *put_label(struct writer *writer, cv_str label, char *at) {
    at = reserve(writer, at, label.size + JSON_LABEL_BLOCK);
    memcpy(at, label.data, JSON_LABEL_BLOCK);
    for (size_t done = JSON_LABEL_BLOCK; done < label.size; done += JSON_LABEL_BLOCK)
        memcpy(at + done, label.data + done, JSON_LABEL_BLOCK);
    return at + label.size;
}

static char *put_struct(struct writer *writer, const struct json_node *node, cv_value row,
                        char *at) {
    if (!node || node->schema->field_count != row.size) {
        refuse(writer, "the struct does not come with its own schema");
        return NULL;
    }
    const struct json_member *members = node->members;
    for (size_t i = 0; i < row.size; i++) {
        struct json_member member = members[i];
        struct loaded item = load(&row.as.items[i]);
        at = put_value(writer, member.node, item, put_label(writer, member.label, at));
        if (!at) {
            cv_path_field(&writer->path, node->schema->fields[i].name);
            return NULL;
        }
    }
    return put_byte(writer, row.size > 0 ? at : put_byte(writer, at, '{'), '}');
}

static __attribute__((noinline)) char *put_container(struct writer *writer,
                                                     const struct json_node *node,
                                                     const cv_value *value, char *at) {
    if (++writer->depth > CV_MAX_DEPTH) {
        cv_fail(writer->err, CV_ERR_DATA, "the value is nested more than %d deep", CV_MAX_DEPTH);
        return NULL;
    }
    at = value->type == CV_STRUCT  ? put_struct(writer, node, *value, at)
         : value->type == CV_ARRAY ? put_array(writer, node, *value, at)
                                   : put_map(writer, node, *value, at);
    writer->depth--;
    if (at)
        leave(writer, at);
    return at && has_room(writer) ? at : NULL;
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
    cv_buffer_reserve(out, 1); /* So that it has an address. */

    if (write_value(&writer, schema ? json_plan_find(json->plans, schema) : NULL, &value))
        return CV_OK;
    out->size = writer.start;
    return cv_path_report(&writer.path, err);
}
