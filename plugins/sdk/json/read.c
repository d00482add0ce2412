/* read.c - JSON text to values, with a schema or without.
 *
 * Where Java would make up a 0, a false or a null for a value of the wrong type, this fails. */
#include "read.h"

#include "numbers.h"
#include "plugins/sdk/core/value.h"
#include "shapes.h"
#include "words.h"

#include <culvert/text.h>
#include <math.h>

/* The type of a struct's field that no member has set yet. */
#define ABSENT UINT8_MAX
/* An absent field takes memory but no text, so many {} under a wide schema could take it all. */
#define MAX_ABSENT 4000000

static inline bool read_value(struct json_reader *, const cv_schema *, cv_value *);

/* The size of a container is known only at its end, so its values wait on a stack. */
static inline cv_value *push_new(struct json_reader *reader) {
    cv_buffer *stack = &reader->json->stack;
    cv_value *top = (cv_value *)cv_buffer_reserve(stack, sizeof *top);
    stack->size += sizeof *top;
    return top;
}

static inline void push(struct json_reader *reader, const cv_value *value) {
    *push_new(reader) = *value;
}

/* Copying a value that was just written stalls the processor, so it is read into its place. Only a
 * container cannot be, since reading it may move the stack. */
static inline __attribute__((always_inline)) bool read_and_push(struct json_reader *reader,
                                                                const cv_schema *schema) {
    char first = json_peek(reader);
    if (first != '{' && first != '[')
        return read_value(reader, schema, push_new(reader));
    cv_value container;
    if (!json_read_value(reader, schema, &container))
        return false;
    push(reader, &container);
    return true;
}

static inline size_t height(const struct json_reader *reader) {
    return reader->json->stack.size / sizeof(cv_value);
}

/* The values above `base`, valid until the next push. */
static inline const cv_value *pop(struct json_reader *reader, size_t base, size_t *count) {
    *count = height(reader) - base;
    reader->json->stack.size = base * sizeof(cv_value);
    return (const cv_value *)reader->json->stack.data + base;
}

static cv_value *pop_to_arena(struct json_reader *reader, size_t base, size_t *count) {
    const cv_value *items = pop(reader, base, count);
    return memcpy(cv_values_new(reader->arena, *count), items, *count * sizeof *items);
}

static void pop_object(struct json_reader *reader, size_t base, cv_value *map) {
    size_t count;
    const cv_value *pairs = pop(reader, base, &count);
    cv_value *items = cv_values_new(reader->arena, count);
    size_t entries = json_shapes_order(reader->json->shapes, pairs, count / 2,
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

static bool read_array(struct json_reader *reader, const cv_schema *items, cv_value *array) {
    size_t base = height(reader), count;
    if (!json_enter(reader))
        return false;
    JSON_EACH(reader, ']') {
        size_t index = height(reader) - base;
        if (!read_and_push(reader, items))
            return cv_path_index(&reader->path, index);
    }
    const cv_value *values = pop_to_arena(reader, base, &count);
    *array = cv_container(CV_ARRAY, values, count);
    return json_leave(reader, ']');
}

static bool read_object(struct json_reader *reader, const cv_schema *values, cv_value *map) {
    size_t base = height(reader), index = 0;
    if (!json_enter(reader))
        return false;
    JSON_EACH(reader, '}') {
        cv_str name;
        if (!json_name(reader, &name))
            return false;
        *push_new(reader) = string_value(name);
        /* Under a schema the keys are data, which no message shows. */
        if (!read_and_push(reader, values))
            return values ? cv_path_index(&reader->path, index)
                          : cv_path_field(&reader->path, name);
        index++;
    }
    pop_object(reader, base, map);
    return json_leave(reader, '}');
}

static bool read_pair(struct json_reader *reader, const cv_schema *schema) {
    cv_value key, value;
    if (!json_take(reader, '['))
        return mismatch(reader, "a [key, value] pair");
    if (!read_value(reader, schema->keys, &key))
        return false;
    if (!json_take(reader, ','))
        return json_fail(reader, "an entry of the map is not a [key, value] pair");
    if (!read_value(reader, schema->values, &value))
        return false;
    push(reader, &key);
    push(reader, &value);
    return json_take(reader, ']') ||
           json_fail(reader, "an entry of the map is not a [key, value] pair");
}

static bool read_pairs(struct json_reader *reader, const cv_schema *schema, cv_value *map) {
    size_t base = height(reader), index = 0, count;
    if (!json_enter(reader))
        return false;
    JSON_EACH(reader, ']') {
        if (!read_pair(reader, schema))
            return cv_path_index(&reader->path, index);
        index++;
    }
    cv_value *pairs = pop_to_arena(reader, base, &count);
    *map = cv_hash_map(pairs, count / 2, 16);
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
    if (guess < schema->field_count && schema->fields[guess].name.size == name.size &&
        same_bytes(schema->fields[guess].name.data, name.data, name.size))
        return (ptrdiff_t)guess;
    return cv_schema_find_field(schema, name);
}

static bool read_struct(struct json_reader *reader, const cv_schema *schema, cv_value *row) {
    if (!json_enter(reader))
        return false;
    cv_value *fields = cv_values_new(reader->arena, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        fields[i].type = ABSENT;

    size_t guess = 0;
    JSON_EACH(reader, '}') {
        cv_str name;
        if (!json_name(reader, &name))
            return false;
        ptrdiff_t at = find_field(schema, name, guess);
        if (!(at < 0 ? json_skip(reader)
                     : read_value(reader, schema->fields[at].schema, &fields[at])))
            return cv_path_field(&reader->path, name);
        guess = at < 0 ? guess : (size_t)at + 1;
    }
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

static __attribute__((noinline)) bool read_typed(struct json_reader *reader,
                                                 const cv_schema *schema, cv_value *value) {
    char first = json_peek(reader);
    if (first == 'n')
        return json_word(reader, "null") && read_null(reader, schema, false, value);
    switch (schema->type) {
    case CV_STRING:
        break; /* read_value has taken any string. */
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

static __attribute__((noinline)) bool read_untyped(struct json_reader *reader, cv_value *value) {
    char first = json_peek(reader);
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

/* Strings, the commonest values, are read without a call. */
static inline __attribute__((always_inline)) bool
read_value(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    if (json_peek(reader) == '"' && (!schema || schema->type == CV_STRING))
        return read_string(reader, value);
    return schema ? read_typed(reader, schema, value) : read_untyped(reader, value);
}

bool json_read_value(struct json_reader *reader, const cv_schema *schema, cv_value *value) {
    return read_value(reader, schema, value);
}

cv_status cv_json_read(cv_json *json, const cv_schema *schema, cv_str text, cv_arena *arena,
                       cv_value *value, cv_error *err) {
    struct json_reader reader;
    return json_close(&reader, json_open(&reader, json, text, arena, err) &&
                                   read_value(&reader, schema, value));
}

/* The object itself does not count as nesting, so that a member reads alone as it does here. */
static bool split(struct json_reader *reader, cv_value *members) {
    *members = cv_null();
    if (!json_take(reader, '{'))
        return json_skip(reader);
    JSON_EACH(reader, '}') {
        cv_str name;
        if (!json_name(reader, &name))
            return false;
        uint32_t start = *reader->token;
        if (!json_skip(reader))
            return false;
        cv_str text =
            cv_str_of(reader->source + start, json_end_before(reader, reader->token) - start);
        cv_value pair[] = {string_value(name), string_value(text)};
        push(reader, &pair[0]);
        push(reader, &pair[1]);
    }
    reader->flags |= CV_JSON_INPUT_ORDER;
    pop_object(reader, 0, members);
    return json_leave(reader, '}');
}

cv_status cv_json_split(cv_json *json, cv_str text, cv_arena *arena, cv_value *members,
                        cv_error *err) {
    struct json_reader reader;
    return json_close(&reader,
                      json_open(&reader, json, text, arena, err) && split(&reader, members));
}
