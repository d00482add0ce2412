/* encode.c - writing a struct by its plan. */
#include "encoder.h"
#include "wire.h"
#include <culvert/path.h>
#include <math.h>

#define MAX_ITEM_SIZE (2 * (size_t)MAX_VARINT_SIZE) /* A tag and a number. */
#define EXACT_IN_FLOAT (1 << 24)
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

struct writing {
    cv_buffer *out;
    int depth;
    cv_error *err;
    cv_path path;
};

static bool put_row(struct writing *, const cv_pb_encoder *, const cv_value *row);

__attribute__((cold)) static bool refuse(struct writing *w, const char *reason) {
    cv_fail(w->err, CV_ERR_DATA, "%s", reason);
    return false;
}

__attribute__((cold)) static bool mistyped(struct writing *w) {
    return refuse(w, "the value does not fit its schema");
}

/* Bytes. */

INLINE void put_varint(cv_buffer *out, uint64_t bits) {
    out->size = wire_put_varint(cv_buffer_reserve(out, MAX_VARINT_SIZE), bits) - out->data;
}

/* Leaves one byte for a length, which is what most need. Returns where the contents start. */
INLINE size_t open_sized(cv_buffer *out, uint32_t tag) {
    out->size = wire_put_varint(cv_buffer_reserve(out, MAX_ITEM_SIZE), tag) + 1 - out->data;
    return out->size;
}

INLINE void close_sized(cv_buffer *out, size_t start) {
    size_t size = out->size - start;
    if (size >= 0x80) {
        size_t extra = (63 - __builtin_clzll(size)) / 7;
        cv_buffer_reserve(out, extra);
        memmove(out->data + start + extra, out->data + start, size);
        out->size += extra;
    }
    wire_put_varint(out->data + start - 1, size);
}

INLINE void put_sized(cv_buffer *out, uint32_t tag, cv_str bytes) {
    char *at = cv_buffer_reserve(out, MAX_ITEM_SIZE + bytes.size);
    at = wire_put_varint(wire_put_varint(at, tag), bytes.size);
    out->size = at + bytes.size - out->data;
    memcpy(at, bytes.data, bytes.size);
}

/* The tag is 0 for an item among packed ones. */
INLINE void put_number(cv_buffer *out, uint32_t tag, uint8_t wire, uint64_t bits) {
    char *at = cv_buffer_reserve(out, MAX_ITEM_SIZE);
    if (tag)
        at = wire_put_varint(at, tag);
    if (wire == WIRE_VARINT) {
        at = wire_put_varint(at, bits);
    } else {
        bits = htole64(bits);
        memcpy(at, &bits, sizeof bits);
        at += wire == WIRE_32 ? 4 : 8;
    }
    out->size = at - out->data;
}

/* Scalars. */

/* Also reads back the name that a number without a symbol was given. */
static bool symbol_bits(struct writing *w, const struct pb_enum *enumeration, cv_str text,
                        uint64_t *bits) {
    const struct pb_symbol *symbol = pb_symbol_named(enumeration, text);
    int64_t number = symbol ? symbol->number : INT64_MAX;
    if (!symbol && cv_str_starts_with(text, UNKNOWN_SYMBOL)) {
        const char *digits = (const char *)memrchr(text.data, '_', text.size) + 1;
        if (!cv_str_to_int64(cv_str_of(digits, text.data + text.size - digits), &number))
            number = INT64_MAX;
    }
    *bits = number;
    if (number == (int32_t)number)
        return true;
    cv_fail(w->err, CV_ERR_DATA, "the value is not one of enum \"%s\"",
            enumeration->full_name.data);
    return false;
}

INLINE bool real_bits(struct writing *w, bool single, cv_value value, uint64_t *bits) {
    double real = value.as.real;
    if (value.type < CV_FLOAT32) {
        int64_t limit = single ? EXACT_IN_FLOAT : EXACT_IN_DOUBLE;
        if (value.as.integer < -limit || value.as.integer > limit)
            return refuse(w, "the integer is too large to be exact as a float or double");
        real = (double)value.as.integer;
    }
    if (!single) {
        memcpy(bits, &real, sizeof real);
        return true;
    }
    float narrow = (float)real;
    uint32_t low;
    memcpy(&low, &narrow, sizeof low);
    *bits = low;
    return !isinf(narrow) || isinf(real) || refuse(w, "the number is out of range for a float");
}

INLINE bool put_scalar(struct writing *w, const struct put_field *field, uint32_t tag, bool sparse,
                       cv_value value) {
    uint64_t bits = 0;
    if (field->op == PUT_BYTES) {
        if (value.size > 0 || !sparse)
            put_sized(w->out, tag, cv_value_str(value));
        return true;
    }
    if (field->op <= PUT_ZIGZAG) {
        int64_t number = value.as.integer;
        if (number < field->min || number > field->max)
            return refuse(w, "the number is out of range for its Protobuf type");
        bits = field->op == PUT_ZIGZAG ? (uint64_t)number << 1 ^ (uint64_t)(number >> 63)
                                       : (uint64_t)number;
    } else if (field->op == PUT_SYMBOL
                   ? !symbol_bits(w, field->target->enumeration, cv_value_str(value), &bits)
                   : !real_bits(w, field->op == PUT_FLOAT, value, &bits)) {
        return false;
    }
    if (bits != field->zero || !sparse)
        put_number(w->out, tag, field->wire, bits);
    return true;
}

/* Messages. */

static bool put_logical(struct writing *w, enum pb_kind kind, cv_value value) {
    struct pb_parts parts;
    const char *fault = pb_logical_split(kind, value, &parts);
    if (fault)
        return refuse(w, fault);
    if (parts.unscaled.size > 0)
        put_sized(w->out, 1 << 3 | WIRE_SIZED, parts.unscaled);
    for (uint32_t i = 0; i < CV_COUNT(parts.numbers); i++)
        if (parts.numbers[i] != 0)
            put_number(w->out, (i + 1) << 3, WIRE_VARINT, parts.numbers[i]);
    return true;
}

INLINE bool put_nested(struct writing *w, const struct put_field *field, const cv_value *row) {
    if (field->wire == WIRE_GROUP) {
        put_varint(w->out, field->tag);
        bool put = put_row(w, field->message, row);
        put_varint(w->out, field->tag - WIRE_GROUP + WIRE_GROUP_END);
        return put;
    }
    size_t start = open_sized(w->out, field->tag);
    bool put = put_row(w, field->message, row);
    close_sized(w->out, start);
    return put;
}

static bool put_item(struct writing *w, const struct put_field *field, cv_value value) {
    if (value.type != field->expects)
        return mistyped(w);
    if (field->op == PUT_STRUCT)
        return value.size == field->message->size ? put_nested(w, field, value.as.items)
                                                  : mistyped(w);
    if (field->op != PUT_LOGICAL && !field->wrapped)
        return put_scalar(w, field, field->packed ? 0 : field->tag, field->sparse, value);
    size_t start = open_sized(w->out, field->tag);
    bool put = field->wrapped ? put_scalar(w, field, 1 << 3 | field->wire, true, value)
                              : put_logical(w, field->target->message->kind, value);
    close_sized(w->out, start);
    return put;
}

/* Fields. */

/* What stands for a null. It may be null too. */
static cv_value fill_null(const cv_pb_encoder *plan, const cv_schema *schema) {
    return plan->keep_nulls && schema->optional ? cv_null() : schema->default_value;
}

static bool put_array(struct writing *w, const cv_pb_encoder *plan, const struct put_field *field,
                      cv_value array) {
    size_t start = field->packed ? open_sized(w->out, field->tag) : 0;
    for (size_t i = 0; i < array.size; i++) {
        cv_value item = array.as.items[i];
        if (item.type == CV_NULL)
            item = fill_null(plan, field->schema->values);
        if (item.type == CV_NULL ? !refuse(w, "a Protobuf array cannot hold a null")
                                 : !put_item(w, field, item))
            return cv_path_index(&w->path, i);
    }
    if (field->packed)
        close_sized(w->out, start);
    return true;
}

static bool put_map(struct writing *w, const struct put_field *field, cv_value map) {
    for (size_t i = 0; i < map.size; i++)
        if (!put_nested(w, field, &map.as.items[2 * i]))
            return cv_path_index(&w->path, i);
    return true;
}

static cv_value value_in(const cv_value *row, const struct put_field *field) {
    cv_value value = row[field->at];
    if (field->member == NOT_IN_UNION)
        return value;
    return value.type == CV_STRUCT && field->member < value.size ? value.as.items[field->member]
                                                                 : cv_null();
}

static bool put_other(struct writing *w, const cv_pb_encoder *plan, const struct put_field *field,
                      const cv_value *row) {
    cv_value value = value_in(row, field);
    if (value.type == CV_NULL && !field->oneof)
        value = fill_null(plan, field->schema);
    if (value.type == CV_NULL) {
        bool required = field->target && field->target->label == PB_REQUIRED;
        return (!required && (field->schema->optional || field->member != NOT_IN_UNION)) ||
               refuse(w, "it is required, but is null");
    }
    if (field->op == PUT_FAULT) {
        refuse(w, "the message has no such field");
        cv_hint(w->err, "Add it to the schema, or drop it with the ReplaceField transform.");
        return false;
    }
    for (const struct put_field *rival = field->rival; rival; rival = rival->rival)
        if (value_in(row, rival).type != CV_NULL)
            return refuse(w, "another member of its oneof is set too");
    if (!field->repeated)
        return put_item(w, field, value);
    if (value.type != field->schema->type)
        return mistyped(w);
    return value.size == 0 ||
           (field->op == PUT_ENTRY ? put_map(w, field, value) : put_array(w, plan, field, value));
}

static bool put_row(struct writing *w, const cv_pb_encoder *plan, const cv_value *row) {
    if (w->depth++ > PB_MAX_NESTING)
        return refuse(w, "messages are nested more than 100 levels deep");
    const struct put_field *field = plan->fields.items;
    for (size_t left = plan->fields.count; left > 0; left--, field++) {
        bool put = field->plain && row[field->at].type == field->expects
                       ? put_scalar(w, field, field->tag, field->sparse, row[field->at])
                       : put_other(w, plan, field, row);
        if (!put)
            return cv_path_field(&w->path, field->name);
    }
    w->depth--;
    return true;
}

cv_status cv_pb_encode(const cv_pb_encoder *encoder, cv_value value, cv_buffer *out,
                       cv_error *err) {
    struct writing w; /* Not initialised as a whole, since the path is long. */
    w.out = out;
    w.depth = 0;
    w.err = err;
    cv_path_clear(&w.path);
    bool fits = encoder->bare || (value.type == CV_STRUCT && value.size == encoder->size);
    if (fits ? put_row(&w, encoder, encoder->bare ? &value : value.as.items) : mistyped(&w))
        return CV_OK;
    return cv_path_report(&w.path, err);
}
