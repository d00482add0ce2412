/* defaults.c - default values, which a schema gives as JSON. */
#include "schema.h"
#include "wire.h"
#include <culvert/text.h>
#include <math.h>
#include <stdlib.h>

/* From JSON to a datum. */

struct putting {
    cv_buffer *out;
    size_t *steps;
    int depth;
};

static bool put_json(struct putting *, const cv_avro_schema *, const json_t *);

static bool read_real(const json_t *json, double *real) {
    cv_str word = avro_text(json);
    *real = cv_str_is(word, "NaN")         ? NAN
            : cv_str_is(word, "Infinity")  ? INFINITY
            : cv_str_is(word, "-Infinity") ? -INFINITY
                                           : json_number_value(json);
    return json_is_number(json) || !isfinite(*real);
}

/* Each character stands for one byte. */
static bool put_latin1(cv_buffer *out, const cv_avro_schema *avro, cv_str text) {
    cv_buffer bytes = {0};
    bool fits = text.data != NULL;
    for (size_t i = 0; i < text.size && fits; i++) {
        uint8_t byte = text.data[i];
        fits = byte < 0xc4;
        cv_buffer_add_byte(&bytes,
                           (char)(byte < 0x80 ? byte : byte << 6 | (text.data[++i] & 0x3f)));
    }
    bool padded = bytes.size > 0 && bytes.size < avro->count && avro->count <= MAX_PADDED_SIZE &&
                  avro_mark(avro).logical == CV_DECIMAL;
    if (avro->kind == AVRO_BYTES)
        put_bytes(out, cv_buffer_str(&bytes));
    else if (padded)
        put_sign_extended(out, cv_buffer_str(&bytes), avro->count);
    else if (bytes.size == avro->count)
        cv_buffer_add(out, cv_buffer_str(&bytes));
    else
        fits = false;
    cv_buffer_free(&bytes);
    return fits;
}

static bool put_scalar(cv_buffer *out, const cv_avro_schema *avro, const json_t *json) {
    int64_t integer = json_integer_value(json);
    double real;
    bool is_real = read_real(json, &real);
    switch (avro->kind) {
    case AVRO_BOOLEAN:
        cv_buffer_add_byte(out, json_is_true(json));
        return json_is_boolean(json);
    case AVRO_INT:
    case AVRO_LONG:
        put_long(out, integer);
        return json_is_integer(json) && (avro->kind == AVRO_LONG || integer == (int32_t)integer);
    case AVRO_FLOAT:
        put_float(out, (float)real);
        return is_real;
    case AVRO_DOUBLE:
        put_double(out, real);
        return is_real;
    case AVRO_STRING:
        put_bytes(out, avro_text(json));
        return json_is_string(json);
    case AVRO_BYTES:
    case AVRO_FIXED:
        return put_latin1(out, avro, avro_text(json));
    case AVRO_ENUM:
        integer = avro_find(avro, avro_text(json));
        put_long(out, integer);
        return integer >= 0;
    default:
        return json_is_null(json);
    }
}

static bool put_collection(struct putting *putting, const cv_avro_schema *avro, json_t *json) {
    bool fits = avro->kind == AVRO_ARRAY ? json_is_array(json) : json_is_object(json);
    size_t count = json_array_size(json) + json_object_size(json), size;
    const char *key;
    json_t *item;
    if (!fits)
        return false;
    if (count > 0)
        put_long(putting->out, (int64_t)count);
    json_array_foreach(json, size, item) {
        if (!put_json(putting, avro->items, item))
            return false;
    }
    json_object_keylen_foreach(json, key, size, item) {
        put_bytes(putting->out, cv_str_of(key, size));
        if (!put_json(putting, avro->items, item))
            return false;
    }
    put_long(putting->out, 0);
    return true;
}

static bool put_record(struct putting *putting, const cv_avro_schema *avro, const json_t *json) {
    bool fits = json_is_object(json);
    for (size_t i = 0; i < avro->count && fits; i++) {
        const struct avro_member *field = &avro->members[i];
        /* While a recursive record is being generated, its later fields have no type yet. */
        if (!field->type)
            return false;
        const json_t *item = json_object_getn(json, field->name.data, field->name.size);
        fits =
            put_json(putting, field->type, item ? item : json_object_get(field->json, "default"));
    }
    return fits;
}

static bool put_union(struct putting *putting, const cv_avro_schema *avro, const json_t *json) {
    size_t start = putting->out->size;
    for (size_t i = 0; i < avro->count && *putting->steps > 0; i++) {
        putting->out->size = start;
        put_long(putting->out, (int64_t)i);
        if (put_json(putting, avro->members[i].type, json))
            return true;
    }
    return false;
}

static bool put_json(struct putting *putting, const cv_avro_schema *avro, const json_t *json) {
    size_t cost = 1 + json_string_length(json) / 16;
    if (!json || *putting->steps < cost || putting->depth == CV_MAX_DEPTH)
        return false;
    *putting->steps -= cost;
    putting->depth++;
    bool fits = avro->kind == AVRO_RECORD  ? put_record(putting, avro, json)
                : avro->kind == AVRO_UNION ? put_union(putting, avro, json)
                : avro->items              ? put_collection(putting, avro, (json_t *)json)
                                           : put_scalar(putting->out, avro, json);
    putting->depth--;
    return fits;
}

bool avro_put_default(const cv_avro_schema *avro, const json_t *json, size_t *steps,
                      cv_buffer *out) {
    size_t start = out->size;
    bool fits = put_json(&(struct putting){out, steps, 0}, avro, json);
    if (!fits)
        out->size = start;
    return fits;
}

/* From Connect to JSON. */

/* A float becomes the double with the same shortest digits, so that 0.1 prints as 0.1. */
static json_t *real_json(cv_value value) {
    cv_buffer text = {0};
    if (value.type == CV_FLOAT32)
        cv_write_float32(&text, (float)value.as.real);
    else
        cv_write_float64(&text, value.as.real);
    const char *digits = cv_buffer_cstr(&text);
    json_t *json = isfinite(value.as.real) ? json_real(strtod(digits, NULL)) : json_string(digits);
    cv_buffer_free(&text);
    return json;
}

static json_t *latin1_json(cv_arena *arena, cv_str bytes) {
    char *start = cv_arena_alloc(arena, 2 * bytes.size), *out = start;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte >= 0x80)
            *out++ = (char)(0xc0 | byte >> 6);
        *out++ = (char)(byte < 0x80 ? byte : 0x80 | (byte & 0x3f));
    }
    return json_stringn_nocheck(start, out - start);
}

static json_t *map_json(cv_arena *arena, const cv_schema *schema, cv_value map, uint32_t flags) {
    bool by_name = connect_has_avro_keys(schema, flags);
    json_t *json = by_name ? json_object() : json_array();
    for (const cv_value *pair = map.as.items; pair < map.as.items + 2 * (size_t)map.size;
         pair += 2) {
        json_t *value = avro_default_json(arena, schema->values, pair[1], flags);
        if (by_name)
            json_object_setn_new(json, pair[0].as.data, pair[0].size, value);
        else
            json_array_append_new(
                json,
                json_pack("[oo]", avro_default_json(arena, schema->keys, pair[0], flags), value));
    }
    return json;
}

static json_t *struct_json(cv_arena *arena, const cv_schema *schema, cv_value value,
                           uint32_t flags) {
    if (connect_is_union(schema) && schema->field_count > 0)
        return avro_default_json(arena, schema->fields[0].schema, value.as.items[0], flags);
    json_t *json = json_object();
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_field *field = &schema->fields[i];
        cv_str name =
            flags & CV_AVRO_SCRUB_NAMES ? cv_scrub_name(arena, field->name, 0) : field->name;
        cv_value item = value.as.items[i];
        if (item.type == CV_NULL && !field->schema->recursive)
            item = field->schema->default_value;
        json_object_setn_new(json, name.data, name.size,
                             avro_default_json(arena, field->schema, item, flags));
    }
    return json;
}

json_t *avro_default_json(cv_arena *arena, const cv_schema *schema, cv_value value,
                          uint32_t flags) {
    json_t *list;
    switch (value.type) {
    case CV_NULL:
        return json_null();
    case CV_BOOLEAN:
        return json_boolean(value.as.integer);
    case CV_FLOAT32:
    case CV_FLOAT64:
        return real_json(value);
    case CV_STRING:
        return json_stringn_nocheck(value.as.data, value.size);
    case CV_BYTES:
        return latin1_json(arena, cv_value_str(value));
    case CV_ARRAY:
        list = json_array();
        for (size_t i = 0; i < value.size; i++)
            json_array_append_new(
                list, avro_default_json(arena, schema->values, value.as.items[i], flags));
        return list;
    case CV_MAP:
        return map_json(arena, schema, value, flags);
    case CV_STRUCT:
        return struct_json(arena, schema, value, flags);
    default:
        return json_integer(value.as.integer);
    }
}
