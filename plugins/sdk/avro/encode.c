/* encode.c - writing a value by its plan. */
#include "encoder.h"
#include "wire.h"
#include <culvert/path.h>
#include <culvert/text.h>

#define INLINE static inline __attribute__((always_inline))
#define REFUSE(to, ...) (cv_fail((to)->err, CV_ERR_DATA, __VA_ARGS__), false)
#define HASH_MAP_CAPACITY 16

struct writing {
    cv_buffer *out;
    cv_avro_encoder *encoder;
    cv_error *err;
    cv_path path;
};

static bool put_other(struct writing *, const struct put *, cv_value);

static cv_arena *scratch(struct writing *to) {
    to->encoder->used_scratch = true;
    return to->encoder->scratch;
}

/* A value that is not of its schema's type: null, or a mistake. */
static bool put_null(struct writing *to, const struct put *plan, cv_value value) {
    if (value.type != CV_NULL)
        return REFUSE(to, "the value is %s, but its schema says %s", cv_type_name(value.type),
                      cv_type_name(plan->schema->type));
    if (!plan->schema->optional)
        return REFUSE(to, "the value is null, but its schema is not optional");
    if (plan->null_branch >= 0)
        put_long(to->out, plan->null_branch);
    return plan->null_branch >= 0 || plan->avro->kind == AVRO_NULL ||
           REFUSE(to, "the value is null, which the Avro schema does not allow");
}

/* The commonest types are written in the caller's loop. */
INLINE bool put_value(struct writing *to, const struct put *plan, cv_value value) {
    if (value.type != plan->schema->type)
        return put_null(to, plan, value);
    if (plan->branch >= 0)
        put_long(to->out, plan->branch);
    if (plan->op == PUT_LONG)
        put_long(to->out, value.as.integer);
    else if (plan->op == PUT_BYTES)
        put_bytes(to->out, cv_value_str(value));
    else if (plan->op == PUT_DOUBLE && value.type >= CV_FLOAT32)
        put_double(to->out, value.as.real);
    else
        return put_other(to, plan, value);
    return true;
}

INLINE cv_value field_value(const struct put_field *field, const cv_value *items) {
    return items[field->at].type != CV_NULL ? items[field->at] : field->fallback;
}

static bool put_fields(struct writing *to, const struct put *plan, const cv_value *items) {
    for (const struct put_field *field = plan->fields, *end = field + plan->count; field < end;
         field++) {
        if (!field->plan)
            cv_buffer_add(to->out, cv_value_str(field->fallback));
        else if (!put_value(to, field->plan, field_value(field, items)))
            return cv_path_field(&to->path, field->name);
    }
    return true;
}

static bool put_member(struct writing *to, const struct put *plan, const cv_value *items) {
    const struct put_field *field = plan->fields, *end = field + plan->count;
    while (field < end && items[field->at].type == CV_NULL)
        field++;
    /* A member's default is used only when none is set, or it would hide the one that is. */
    if (field == end)
        for (field = plan->fields; field < end && field->fallback.type == CV_NULL;)
            field++;
    if (field == end)
        return put_null(to, plan, cv_null());
    return put_value(to, field->plan, field_value(field, items)) ||
           cv_path_field(&to->path, field->name);
}

static bool put_struct(struct writing *to, const struct put *plan, cv_value value) {
    if (value.size != plan->schema->field_count)
        return REFUSE(to, "the struct has %u fields, but its schema has %zu", value.size,
                      plan->schema->field_count);
    return plan->op == PUT_RECORD ? put_fields(to, plan, value.as.items)
                                  : put_member(to, plan, value.as.items);
}

static bool put_pair(struct writing *to, const struct put *plan, const cv_value *pair) {
    if (plan->op == PUT_ENTRIES)
        return put_fields(to, plan, pair);
    if (pair[0].type != CV_STRING)
        return REFUSE(to, "a map's key is %s, and Avro's are strings", cv_type_name(pair[0].type));
    put_bytes(to->out, cv_value_str(pair[0]));
    return put_value(to, plan->items, pair[1]);
}

static bool put_collection(struct writing *to, const struct put *plan, cv_value value) {
    /* Java copies a map into a new HashMap, whose order decides a key's bytes and partition. */
    if (plan->op == PUT_MAP && value.size > 1) {
        size_t size = 2 * (size_t)value.size * sizeof(cv_value);
        cv_value *pairs = memcpy(cv_arena_alloc(scratch(to), size), value.as.items, size);
        value = cv_hash_map(pairs, value.size, HASH_MAP_CAPACITY);
    }
    if (value.size > 0)
        put_long(to->out, value.size);
    for (size_t i = 0; i < value.size; i++)
        if (plan->op == PUT_ARRAY ? !put_value(to, plan->items, value.as.items[i])
                                  : !put_pair(to, plan, &value.as.items[2 * i]))
            return cv_path_index(&to->path, i);
    put_long(to->out, 0);
    return true;
}

static bool put_binary(struct writing *to, const struct put *plan, cv_value value) {
    bool decimal = value.logical == CV_DECIMAL;
    if (decimal && value.scale != plan->scale &&
        !cv_decimal_rescale(scratch(to), value, plan->scale, &value))
        return REFUSE(to, "the decimal has more than the %d decimal places of its schema",
                      plan->scale);
    size_t size = plan->avro->count;
    if (plan->avro->kind == AVRO_BYTES)
        put_bytes(to->out, cv_value_str(value));
    else if (value.size == size)
        cv_buffer_add(to->out, cv_value_str(value));
    else if (decimal && value.size > 0 && value.size < size && size <= MAX_PADDED_SIZE)
        put_sign_extended(to->out, cv_value_str(value), size);
    else
        return REFUSE(to, "the value has %u bytes, and fixed \"%.*s\" has %zu", value.size,
                      CV_STR_ARG(plan->avro->name), size);
    return true;
}

static bool keeps_integer(struct writing *to, int64_t number, double real) {
    return (real < 0x1p63 && (int64_t)real == number) ||
           REFUSE(to, "the integer is too large to be exact as a float or double");
}

static bool put_other(struct writing *to, const struct put *plan, cv_value value) {
    int64_t number = value.as.integer;
    bool integer = value.type < CV_FLOAT32;
    switch (plan->op) {
    case PUT_BOOLEAN:
        cv_buffer_add_byte(to->out, (char)(number != 0));
        return true;
    case PUT_INT:
        put_long(to->out, number);
        return number == (int32_t)number || REFUSE(to, "the number is too large for Avro's int");
    case PUT_SCALED:
        if (__builtin_mul_overflow(number, plan->factor, &number))
            return REFUSE(to, "the time is too far off for its Avro type");
        put_long(to->out, number);
        return true;
    case PUT_FLOAT:
        put_float(to->out, integer ? (float)number : (float)value.as.real);
        return !integer || keeps_integer(to, number, (float)number);
    case PUT_DOUBLE:
        put_double(to->out, (double)number);
        return keeps_integer(to, number, (double)number);
    case PUT_BINARY:
        return put_binary(to, plan, value);
    case PUT_ENUM:
        number = avro_find(plan->avro, cv_value_str(value));
        put_long(to->out, number);
        return number >= 0 || REFUSE(to, "the value is not a symbol of enum \"%.*s\"",
                                     CV_STR_ARG(plan->avro->name));
    case PUT_RECORD:
    case PUT_MEMBER:
        return put_struct(to, plan, value);
    case PUT_FAULT:
        return REFUSE(to, "%s", plan->fault);
    default:
        return put_collection(to, plan, value);
    }
}

static bool put_anything(struct writing *to, cv_value value);

static bool put_bare_value(struct writing *to, cv_value value) {
    if (value.type == CV_FLOAT32) {
        put_float(to->out, (float)value.as.real);
    } else if (value.type == CV_FLOAT64) {
        put_double(to->out, value.as.real);
    } else if (value.type == CV_STRING || value.type == CV_BYTES) {
        put_bytes(to->out, cv_value_str(value));
    } else if (value.type == CV_BOOLEAN) {
        cv_buffer_add_byte(to->out, (char)(value.as.integer != 0));
    } else if (value.type < CV_FLOAT32) {
        put_long(to->out, value.as.integer);
    } else {
        size_t width = value.type == CV_MAP ? 2 : 1;
        if (value.size > 0)
            put_long(to->out, value.size);
        for (size_t i = 0; i < width * value.size; i++)
            if (!put_anything(to, value.as.items[i]))
                return cv_path_index(&to->path, i / width);
        put_long(to->out, 0);
    }
    return true;
}

/* Anything has a nullable field per type, of which at most one is set. */
static bool put_anything(struct writing *to, cv_value value) {
    static const cv_type fields[] = {CV_BOOLEAN, CV_BYTES,  CV_FLOAT64, CV_FLOAT32, CV_INT32,
                                     CV_INT64,   CV_STRING, CV_ARRAY,   CV_MAP};
    if (value.logical != CV_PLAIN || value.type == CV_STRUCT) {
        cv_fail(to->err, CV_ERR_DATA, "a decimal, date, time or struct needs a schema for Avro");
        cv_hint(to->err, "Give the record one with the transform culvert.transforms.ApplySchema.");
        return false;
    }
    cv_type type = value.type == CV_INT8 || value.type == CV_INT16 ? CV_INT32 : value.type;
    for (size_t i = 0; i < CV_COUNT(fields); i++) {
        put_long(to->out, fields[i] == type);
        if (fields[i] == type && !put_bare_value(to, value))
            return false;
    }
    return true;
}

static void drop_length(cv_buffer *out, size_t start) {
    size_t length_size = 1;
    while (out->data[start + length_size - 1] & 0x80)
        length_size++;
    out->size -= length_size;
    memmove(out->data + start, out->data + start + length_size, out->size - start);
}

cv_status cv_avro_encode(cv_avro_encoder *encoder, cv_value value, cv_buffer *out, cv_error *err) {
    if (encoder->used_scratch)
        cv_arena_reset(encoder->scratch);
    encoder->used_scratch = false;
    struct writing to; /* Not initialised as a whole, since the path is long. */
    to.out = out;
    to.encoder = encoder;
    to.err = err;
    cv_path_clear(&to.path);
    size_t start = out->size;
    const struct put *root = encoder->root;
    if (root->op == PUT_ANYTHING ? !put_anything(&to, value) : !put_value(&to, root, value)) {
        out->size = start;
        return cv_path_report(&to.path, err);
    }
    if (encoder->bare)
        drop_length(out, start);
    return CV_OK;
}
