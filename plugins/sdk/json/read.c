/* read.c - JSON text to values, with a schema or without.
 *
 * Where Java would make up a 0, a false or a null for a value of the wrong type, this fails. */
#include "read.h"

#include "numbers.h"
#include "plugins/sdk/core/arena.h"
#include "plugins/sdk/core/value.h"
#include "shapes.h"
#include "short_numbers.h"

#include <culvert/text.h>
#include <math.h>

/* The type of a struct's field that no member has set yet. */
#define ABSENT UINT8_MAX
/* An absent field takes memory but no text, so many {} under a wide schema could take it all. */
#define MAX_ABSENT 4000000

#define INLINE static inline __attribute__((always_inline))

/* The size of a container is known only at its end, so its values wait on the reader's stack.
 * These two take them off, from `base` up. */

static cv_value *pop_to_arena(struct json_reader *reader, cv_value *base, size_t count) {
    reader->top = base;
    return memcpy(cv_values_new(reader->arena, count), base, count * sizeof *base);
}

static void pop_object(struct json_reader *reader, cv_value *base, size_t count, cv_value *map) {
    reader->top = base;
    cv_value *items = arena_alloc(reader->arena, 2 * count * sizeof *items);
    size_t entries = json_shapes_order(reader->json->shapes, base, count,
                                       reader->flags & CV_JSON_INPUT_ORDER, items);
    *map = cv_container(CV_MAP, items, entries);
}

static inline cv_value string_value(cv_str string) {
    return (cv_value){.type = CV_STRING, .size = (uint32_t)string.size, .as.data = string.data};
}

static inline bool read_string(struct json_reader *reader, cv_value *value) {
    cv_str string;
    bool read = json_string(reader, &string);
    *value = string_value(string);
    return read;
}

static __attribute__((cold)) bool mismatch(struct json_reader *reader, const char *wanted) {
    char first = json_peek(reader);
    if (!json_skip(reader))
        return false;
    const char *found = first == '{'                ? "an object"
                        : first == '['              ? "an array"
                        : first == '"'              ? "a string"
                        : first == 'n'              ? "null"
                        : json_starts_number(first) ? "a number"
                                                    : "a boolean";
    return json_fail(reader, "the schema says %s, but the JSON has %s", wanted, found);
}

/* The `take` functions read the commonest tokens without a call. They pass the cursor along and
 * return the next, or NULL after an error: kept in the reader, it would be stored and loaded again
 * around every token. */

INLINE const uint32_t *take_name(struct json_reader *reader, const uint32_t *token, cv_str *name) {
    const char *text = reader->text;
    if (text[token[0]] == '"' && text[token[1]] == ':' && text[token[1] - 1] == '"' &&
        reader->escape >= token[1]) {
        *name = cv_str_of(reader->source + token[0] + 1, token[1] - token[0] - 2);
        return token + 2;
    }
    cv_str uncommon; /* So that `name` can stay in registers. */
    reader->token = token;
    if (!json_name(reader, &uncommon))
        return NULL;
    *name = uncommon;
    return reader->token;
}

INLINE const uint32_t *take_value(struct json_reader *reader, const cv_schema *schema,
                                  const uint32_t *token, cv_value *value) {
    const char *text = reader->text;
    char first = text[token[0]];
    if (first == '"' && (!schema || schema->type == CV_STRING) && text[token[1] - 1] == '"' &&
        reader->escape >= token[1]) {
        *value = string_value(cv_str_of(reader->source + token[0] + 1, token[1] - token[0] - 2));
        return token + 1;
    }
    if (json_starts_number(first) && !(reader->flags & CV_JSON_NUMBER_TEXT) &&
        json_read_short_number(text + token[0], token[1] - token[0], schema, value))
        return token + 1;
    reader->token = token;
    return json_read_value(reader, schema, value) ? reader->token : NULL;
}

static inline bool take_comma(const struct json_reader *reader, const uint32_t **token) {
    if (reader->text[**token] != ',')
        return false;
    ++*token;
    return true;
}

/* As JSON_EACH, with the cursor in `token`. */
#define EACH_FROM(token, reader, mark)                                                             \
    for (bool more = (reader)->text[*(token)] != (mark); more; more = take_comma(reader, &(token)))

static bool read_array(struct json_reader *reader, const cv_schema *items, cv_value *array) {
    if (!json_enter(reader))
        return false;
    const uint32_t *token = reader->token;
    cv_value *base = reader->top;
    size_t count = 0;
    EACH_FROM(token, reader, ']') {
        reader->top = base + count + 1;
        if (!(token = take_value(reader, items, token, base + count)))
            return cv_path_index(&reader->path, count);
        count++;
    }
    *array = cv_container(CV_ARRAY, pop_to_arena(reader, base, count), count);
    reader->token = token;
    return json_leave(reader, ']');
}

static bool read_object(struct json_reader *reader, const cv_schema *values, cv_value *map) {
    if (!json_enter(reader))
        return false;
    const uint32_t *token = reader->token;
    cv_value *base = reader->top, *pair = base;
    EACH_FROM(token, reader, '}') {
        cv_str name;
        if (!(token = take_name(reader, token, &name)))
            return false;
        pair[0] = string_value(name);
        reader->top = pair + 2;
        /* Under a schema the keys are data, which no message shows. */
        if (!(token = take_value(reader, values, token, &pair[1])))
            return values ? cv_path_index(&reader->path, (size_t)(pair - base) / 2)
                          : cv_path_field(&reader->path, cv_value_str(pair[0]));
        pair += 2;
    }
    pop_object(reader, base, (size_t)(pair - base) / 2, map);
    reader->token = token;
    return json_leave(reader, '}');
}

static bool read_pair(struct json_reader *reader, const cv_schema *schema) {
    if (!json_take(reader, '['))
        return mismatch(reader, "a [key, value] pair");
    if (!json_read_value(reader, schema->keys, reader->top++))
        return false;
    if (!json_take(reader, ','))
        return json_fail(reader, "an entry of the map is not a [key, value] pair");
    if (!json_read_value(reader, schema->values, reader->top++))
        return false;
    return json_take(reader, ']') ||
           json_fail(reader, "an entry of the map is not a [key, value] pair");
}

static bool read_pairs(struct json_reader *reader, const cv_schema *schema, cv_value *map) {
    if (!json_enter(reader))
        return false;
    cv_value *base = reader->top;
    size_t count = 0;
    JSON_EACH(reader, ']') {
        if (!read_pair(reader, schema))
            return cv_path_index(&reader->path, count);
        count++;
    }
    *map = cv_hash_map(pop_to_arena(reader, base, 2 * count), count, 16);
    return json_leave(reader, ']');
}

static bool read_null(struct json_reader *reader, const cv_schema *schema, bool absent,
                      cv_value *value) {
    if (absent && ++reader->absent > MAX_ABSENT)
        return json_fail(reader, "the JSON leaves out more than %d fields in all", MAX_ABSENT);
    *value = json_takes_default(reader->flags, schema, absent) ? schema->default_value : cv_null();
    return value->type != CV_NULL || schema->optional ||
           json_fail(reader, "the value is %s, but the schema requires %s",
                     absent ? "missing" : "null", value_kind_name(schema->type, schema->logical));
}

/* Members nearly always come in the schema's order, so `guess` is tried first. */
static inline ptrdiff_t find_field(const cv_schema *schema, cv_str name, size_t guess) {
    if (guess < schema->field_count && cv_name_equal(schema->fields[guess].name, name))
        return (ptrdiff_t)guess;
    return cv_schema_find_field(schema, name);
}

static bool read_struct(struct json_reader *reader, const cv_schema *schema, cv_value *row) {
    if (!json_enter(reader))
        return false;
    cv_value *fields = arena_alloc(reader->arena, schema->field_count * sizeof *fields);
    for (size_t i = 0; i < schema->field_count; i++)
        fields[i].type = ABSENT;

    size_t guess = 0;
    const uint32_t *token = reader->token;
    EACH_FROM(token, reader, '}') {
        cv_str name;
        if (!(token = take_name(reader, token, &name)))
            return false;
        ptrdiff_t at = find_field(schema, name, guess);
        if (at >= 0) {
            token = take_value(reader, schema->fields[at].schema, token, &fields[at]);
            guess = (size_t)at + 1;
        } else {
            reader->token = token;
            token = json_skip(reader) ? reader->token : NULL;
        }
        if (!token)
            return cv_path_field(&reader->path, name);
    }
    reader->token = token;
    if (!json_leave(reader, '}'))
        return false;

    for (size_t i = 0; i < schema->field_count; i++)
        if (fields[i].type == ABSENT &&
            !read_null(reader, schema->fields[i].schema, true, &fields[i]))
            return cv_path_field(&reader->path, schema->fields[i].name);
    *row = cv_container(CV_STRUCT, fields, schema->field_count);
    return true;
}

/* Drops the bytes that only repeat the sign. */
static cv_str shortest_unscaled(cv_str bytes) {
    while (bytes.size > 1 && (uint8_t)bytes.data[0] == (bytes.data[1] & 0x80 ? 0xFF : 0))
        bytes = cv_str_of(bytes.data + 1, bytes.size - 1);
    return bytes;
}

static bool read_bytes(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    cv_str text, bytes;
    if (!json_string(reader, &text))
        return false;
    if (!cv_read_base64(reader->arena, text, &bytes))
        return json_fail(reader, "the schema says %s, but the string is not padded base64",
                         value_kind_name(schema->type, schema->logical));
    if (schema->logical != CV_DECIMAL) {
        *value = cv_bytes(bytes);
        return true;
    }
    *value = cv_decimal(shortest_unscaled(bytes), schema->scale);
    return bytes.size > 0 || json_fail(reader, "the schema says decimal, but the string is empty");
}

/* The strings that the writer uses for what JSON has no number for. */
static bool read_nonfinite(struct json_reader *reader, cv_type type, cv_value *value) {
    const uint32_t *start = reader->token;
    cv_str text;
    if (!json_string(reader, &text))
        return false;
    bool negative = cv_str_is(text, "-Infinity"),
         infinite = negative || cv_str_is(text, "Infinity");
    if (!infinite && !cv_str_is(text, "NaN")) {
        json_seek(reader, start);
        return mismatch(reader, cv_type_name(type));
    }
    *value = cv_float64(negative ? -INFINITY : infinite ? INFINITY : NAN);
    value->type = type;
    return true;
}

static bool read_boolean(struct json_reader *reader, bool truth, cv_value *value) {
    *value = cv_boolean(truth);
    return truth ? json_word(reader, "true") : json_word(reader, "false");
}

static bool read_typed(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    char first = json_peek(reader);
    if (first == 'n')
        return json_word(reader, "null") && read_null(reader, schema, false, value);
    switch (schema->type) {
    case CV_STRING:
        if (first == '"')
            return read_string(reader, value);
        break;
    case CV_BOOLEAN:
        if (first == 't' || first == 'f')
            return read_boolean(reader, first == 't', value);
        break;
    case CV_FLOAT32:
    case CV_FLOAT64:
        if (json_starts_number(first))
            return json_read_real(reader, schema->type, value);
        if (first == '"')
            return read_nonfinite(reader, schema->type, value);
        break;
    case CV_BYTES:
        if (first == '"')
            return read_bytes(reader, schema, value);
        if (schema->logical == CV_DECIMAL && json_starts_number(first))
            return json_read_decimal(reader, value);
        break;
    case CV_ARRAY:
        if (first == '[')
            return read_array(reader, schema->values, value);
        break;
    case CV_MAP:
        if (schema->keys->type != CV_STRING)
            return first == '[' ? read_pairs(reader, schema, value)
                                : mismatch(reader, "a map of [key, value] pairs");
        if (first == '{')
            return read_object(reader, schema->values, value);
        break;
    case CV_STRUCT:
        if (first == '{')
            return read_struct(reader, schema, value);
        break;
    default:
        if (json_starts_number(first))
            return json_read_integer(reader, schema, value);
    }
    return mismatch(reader, value_kind_name(schema->type, schema->logical));
}

static bool read_untyped(struct json_reader *reader, cv_value *value) {
    char first = json_peek(reader);
    if (first == '"')
        return read_string(reader, value);
    if (json_starts_number(first))
        return json_read_any_number(reader, value);
    if (first == '{')
        return read_object(reader, NULL, value);
    if (first == '[')
        return read_array(reader, NULL, value);
    if (first == 't' || first == 'f')
        return read_boolean(reader, first == 't', value);
    *value = cv_null();
    return first == 'n' ? json_word(reader, "null") : json_expected(reader, "a value");
}

bool json_read_value(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    return schema ? read_typed(reader, schema, value) : read_untyped(reader, value);
}

cv_status cv_json_read(cv_json *json, const cv_schema *schema, cv_str text, cv_arena *arena,
                       cv_value *value, cv_error *err) {
    struct json_reader reader;
    return json_close(&reader, json_open(&reader, json, text, arena, err) &&
                                   json_read_value(&reader, schema, value));
}

/* The object itself does not count as nesting, so that a member reads alone as it does here. */
static bool split(struct json_reader *reader, cv_value *members) {
    *members = cv_null();
    if (!json_take(reader, '{'))
        return json_skip(reader);
    cv_value *base = reader->top;
    JSON_EACH(reader, '}') {
        cv_str name;
        if (!json_name(reader, &name))
            return false;
        uint32_t start = *reader->token;
        if (!json_skip(reader))
            return false;
        cv_str text =
            cv_str_of(reader->source + start, json_end_before(reader, reader->token) - start);
        *reader->top++ = string_value(name);
        *reader->top++ = string_value(text);
    }
    reader->flags |= CV_JSON_INPUT_ORDER;
    pop_object(reader, base, (size_t)(reader->top - base) / 2, members);
    return json_leave(reader, '}');
}

cv_status cv_json_split(cv_json *json, cv_str text, cv_arena *arena, cv_value *members,
                        cv_error *err) {
    struct json_reader reader;
    return json_close(&reader,
                      json_open(&reader, json, text, arena, err) && split(&reader, members));
}
