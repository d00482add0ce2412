/* decode.c - reading a message by its plan.
 *
 * A singular message may come in several pieces, which merge as if they were one. So its bytes are
 * first gathered in its slot, and are read when the message around it has ended. */
#include "decoder.h"
#include "wire.h"
#include <culvert/path.h>

#define FIRST_CAPACITY                                                                             \
    4 /* Of an array. It is full at that size, and at each power of two above.                     \
       */
/* In the place of a slot's `logical`: bytes of the record, or pieces that have been joined. */
enum { GATHERED = 0x80, JOINED };

struct reading {
    cv_arena *arena;
    size_t allowance; /* Of values. */
    int depth;
    cv_error *err;
    cv_path path;
};

static bool get_row(struct reading *, const cv_pb_decoder *, cv_str, cv_value **);

__attribute__((cold)) static bool refuse(struct reading *in, const char *reason) {
    cv_fail(in->err, CV_ERR_DATA, "%s", reason);
    return false;
}

__attribute__((cold)) static bool malformed(struct reading *in, const char *reason) {
    refuse(in, reason);
    cv_hint(in->err, "The record is cut short, or was written with another schema or framing.");
    return false;
}

INLINE bool spend(struct reading *in, size_t values) {
    if (values > in->allowance)
        return refuse(in, "the data declares far more values than it has bytes");
    in->allowance -= values;
    return true;
}

/* Scalars. */

INLINE double real_of(uint8_t type, uint64_t bits) {
    uint32_t low = (uint32_t)bits;
    float single;
    double real;
    memcpy(&single, &low, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return type == PB_FLOAT ? single : real;
}

INLINE bool get_int32(struct reading *in, cv_type type, int32_t number, cv_value *out) {
    *out = cv_integer(type, number);
    return type == CV_INT32 || number == (type == CV_INT8 ? (int8_t)number : (int16_t)number) ||
           refuse(in, "a number is out of range for its connect.type");
}

INLINE bool get_scalar(struct reading *in, const struct get_field *field,
                       const struct wire_item *item, cv_value *out) {
    uint64_t bits = item->bits;
    switch (field->type) {
    case PB_STRING:
        *out = (cv_value){.type = CV_STRING, .size = (uint32_t)bits, .as.data = item->bytes.data};
        return cv_str_is_ascii(item->bytes) || cv_str_is_utf8(item->bytes) ||
               refuse(in, "a string is not UTF-8");
    case PB_BYTES:
        *out = cv_bytes(item->bytes);
        return true;
    case PB_DOUBLE:
        *out = cv_float64(real_of(PB_DOUBLE, bits));
        return true;
    case PB_FLOAT:
        *out = cv_float32((float)real_of(PB_FLOAT, bits));
        return true;
    case PB_BOOL:
        *out = cv_boolean(bits != 0);
        return true;
    case PB_INT32:
    case PB_SFIXED32:
        return get_int32(in, field->connect, (int32_t)bits, out);
    case PB_SINT32:
        return get_int32(in, field->connect, (int32_t)((uint32_t)bits >> 1 ^ (0 - (bits & 1))),
                         out);
    case PB_UINT32:
        *out = cv_int64((uint32_t)bits);
        return true;
    case PB_SINT64:
        *out = cv_int64((int64_t)(bits >> 1 ^ (0 - (bits & 1))));
        return true;
    default:
        *out = cv_int64((int64_t)bits);
        return true;
    }
}

/* Null for a number that is to be dropped. */
static cv_value get_enum(struct reading *in, const struct get_field *field, int32_t number) {
    const struct pb_enum *enumeration = field->source->enumeration;
    const struct pb_symbol *symbol = pb_symbol_numbered(enumeration, number);
    if (!symbol && field->closed)
        return cv_null();
    if (field->connect == CV_INT32)
        return cv_int32(number);
    if (symbol)
        return cv_string(symbol->name);
    return cv_string(
        cv_str_format(in->arena, UNKNOWN_SYMBOL "%.*s_%d", CV_STR_ARG(enumeration->name), number));
}

/* Messages that are not structs. */

static bool get_wrapped(struct reading *in, const struct get_field *field, cv_str bytes,
                        cv_value *out) {
    struct wire wire = wire_of(bytes);
    struct wire_item item, last = {.bytes = {"", 0}};
    while (wire_next(&wire, &item))
        if (item.number == 1 && item.type == pb_types[field->type].wire)
            last = item;
    return wire.fault ? malformed(in, wire.fault) : get_scalar(in, field, &last, out);
}

static bool get_logical(struct reading *in, enum pb_kind kind, cv_str bytes, cv_value *out) {
    struct wire wire = wire_of(bytes);
    struct wire_item item;
    struct pb_parts parts = {0};
    while (wire_next(&wire, &item)) {
        if (item.type == WIRE_VARINT && item.number <= CV_COUNT(parts.numbers))
            parts.numbers[item.number - 1] = (int64_t)item.bits;
        else if (item.type == WIRE_SIZED && item.number == 1)
            parts.unscaled = item.bytes;
    }
    if (wire.fault)
        return malformed(in, wire.fault);
    const char *fault = pb_logical_join(kind, &parts, in->arena, out);
    return !fault || refuse(in, fault);
}

/* An entry gives two values. */
INLINE bool get_message(struct reading *in, const struct get_field *field, cv_str bytes,
                        cv_value *out) {
    cv_value *row = NULL;
    if (field->op == GET_WRAPPED)
        return get_wrapped(in, field, bytes, out);
    if (field->op == GET_LOGICAL)
        return get_logical(in, field->source->message->kind, bytes, out);
    if (!get_row(in, field->message, bytes, &row))
        return false;
    if (field->op == GET_ENTRY)
        memcpy(out, row, 2 * sizeof *row);
    else
        *out = cv_container(CV_STRUCT, row, field->message->size);
    return true;
}

/* Repeated fields. */

/* Room for the next item of an array, or entry of a map. */
INLINE cv_value *next_item(struct reading *in, cv_value *list) {
    size_t size = list->size, width = list->type == CV_MAP ? 2 : 1;
    if (size == 0 || (size >= FIRST_CAPACITY && (size & (size - 1)) == 0)) {
        cv_value *items = cv_values_new(in->arena, width * (size ? 2 * size : FIRST_CAPACITY));
        if (size > 0)
            memcpy(items, list->as.items, width * size * sizeof *items);
        list->as.items = items;
    }
    return (cv_value *)list->as.items + width * list->size++;
}

INLINE bool add_item(struct reading *in, const struct get_field *field,
                     const struct wire_item *item, cv_value *list) {
    if (field->op == GET_ENUM) {
        cv_value symbol = get_enum(in, field, (int32_t)item->bits);
        if (symbol.type != CV_NULL)
            *next_item(in, list) = symbol;
        return spend(in, symbol.size / sizeof symbol);
    }
    cv_value *out = next_item(in, list);
    return (field->op == GET_SCALAR ? get_scalar(in, field, item, out)
                                    : get_message(in, field, item->bytes, out)) ||
           cv_path_index(&in->path, list->size - 1);
}

static bool add_packed(struct reading *in, const struct get_field *field, cv_str bytes,
                       cv_value *list) {
    struct wire wire = wire_of(bytes);
    struct wire_item item = {.type = field->wire};
    while (wire.at < wire.end)
        if (wire_contents(&wire, &item) ? !add_item(in, field, &item, list)
                                        : !malformed(in, wire.fault))
            return false;
    return true;
}

/* Singular fields. */

/* A piece that ended inside a field would take bytes from the next. */
static bool check_piece(struct reading *in, cv_str piece) {
    struct wire wire = wire_of(piece);
    struct wire_item item;
    while (wire_next(&wire, &item))
        continue;
    return !wire.fault || malformed(in, wire.fault);
}

static size_t capacity_for(size_t size) { return (size_t)2 << (63 - __builtin_clzll(size | 1)); }

static bool join_piece(struct reading *in, cv_str piece, cv_value *slot) {
    if ((slot->logical == GATHERED && !check_piece(in, cv_value_str(*slot))) ||
        !check_piece(in, piece))
        return false;
    size_t capacity = capacity_for(slot->size + piece.size);
    if (slot->logical == GATHERED || capacity > capacity_for(slot->size)) {
        if (!spend(in, capacity / sizeof *slot))
            return false;
        slot->as.data = memcpy(cv_arena_alloc(in->arena, capacity), slot->as.data, slot->size);
        slot->logical = JOINED;
    }
    memcpy((char *)slot->as.data + slot->size, piece.data, piece.size);
    slot->size += piece.size;
    return true;
}

/* Any field that is not plain. What has the wrong wire type is an unknown field. */
static bool get_other(struct reading *in, const struct get_field *field,
                      const struct wire_item *item, cv_value *slot) {
    if (item->type != field->wire)
        return !field->repeated || item->type != WIRE_SIZED || field->wire == WIRE_GROUP ||
               add_packed(in, field, item->bytes, slot);
    if (field->repeated)
        return add_item(in, field, item, slot);
    cv_value value;
    if (field->op == GET_ENUM) {
        value = get_enum(in, field, (int32_t)item->bits);
        if (value.type == CV_NULL)
            return true;
        if (!spend(in, value.size / sizeof value))
            return false;
    } else if (field->op == GET_SCALAR) {
        if (!get_scalar(in, field, item, &value))
            return false;
    } else if (slot->logical >= GATHERED && (!field->member || slot[1].as.data == (char *)field)) {
        return join_piece(in, item->bytes, slot);
    } else {
        value = cv_bytes(item->bytes);
        value.logical = GATHERED;
    }
    slot[0] = value;
    if (field->member)
        slot[1].as.data = (const char *)field;
    return true;
}

/* The end of a message. */

static bool finish_field(struct reading *in, const struct get_field *field, cv_value *slot) {
    if (slot->logical >= GATHERED)
        return get_message(in, field, cv_value_str(*slot), slot);
    if (slot->type == CV_MAP && slot->size > 1)
        *slot = cv_hash_map((cv_value *)slot->as.items, slot->size, 16);
    return slot->type != CV_NULL || field->source->label != PB_REQUIRED ||
           refuse(in, "it is required, but the record lacks it");
}

static bool finish_oneof(struct reading *in, const struct get_oneof *oneof, cv_value *row) {
    cv_value *slot = &row[oneof->slot], *members = row;
    const struct get_field *field = (const struct get_field *)slot[1].as.data;
    if (!field)
        return true;
    if (!finish_field(in, field, slot))
        return cv_path_field(&in->path, field->source->name);
    if (oneof->size > 0) {
        if (!spend(in, oneof->size))
            return false;
        members = cv_arena_zero(in->arena, oneof->size, sizeof *members);
        row[oneof->position] = cv_container(CV_STRUCT, members, oneof->size);
    }
    members[field->position] = *slot;
    return true;
}

static bool finish_row(struct reading *in, const cv_pb_decoder *plan, cv_value *row) {
    for (size_t i = 0; i < plan->unfinished.count; i++) {
        const struct get_field *field = &plan->fields[plan->unfinished.items[i]];
        if (!finish_field(in, field, &row[field->slot]))
            return cv_path_field(&in->path, field->source->name);
    }
    for (size_t i = 0; i < plan->oneofs.count; i++)
        if (!finish_oneof(in, &plan->oneofs.items[i], row))
            return false;
    return true;
}

INLINE const struct get_field *field_numbered(const cv_pb_decoder *plan, uint32_t number) {
    if (number < plan->direct_count)
        return plan->by_number[number];
    const struct pb_field *source = pb_field_numbered(plan->source, number);
    return source ? &plan->fields[source - plan->source->fields.items] : NULL;
}

static bool get_row(struct reading *in, const cv_pb_decoder *plan, cv_str bytes, cv_value **out) {
    if (in->depth++ > PB_MAX_NESTING)
        return refuse(in, "messages are nested more than 100 levels deep");
    if (!spend(in, plan->slot_count))
        return false;
    cv_value *row = *out = cv_values_new(in->arena, plan->slot_count);
    memcpy(row, plan->blank, plan->slot_count * sizeof *row);
    struct wire wire = wire_of(bytes);
    struct wire_item item;
    while (wire_next(&wire, &item)) {
        const struct get_field *field = field_numbered(plan, item.number);
        if (!field)
            continue;
        bool read;
        if (field->plain) {
            read = item.type != field->wire || get_scalar(in, field, &item, &row[field->slot]);
        } else {
            struct wire_item copy = item; /* So that `item` can stay in registers. */
            read = get_other(in, field, &copy, &row[field->slot]);
        }
        if (!read)
            return cv_path_field(&in->path, field->source->name);
    }
    if (wire.fault)
        return malformed(in, wire.fault);
    if (plan->unfinished.count + plan->oneofs.count > 0 && !finish_row(in, plan, row))
        return false;
    in->depth--;
    return true;
}

cv_status cv_pb_decode(const cv_pb_decoder *decoder, cv_str bytes, cv_arena *arena, cv_value *value,
                       cv_error *err) {
    struct reading in; /* Not initialised as a whole, since the path is long. */
    in.arena = arena;
    in.allowance = PB_FREE_VALUES + PB_VALUES_PER_BYTE * bytes.size;
    in.depth = 0;
    in.err = err;
    cv_path_clear(&in.path);
    cv_value *row = NULL;
    if (!get_row(&in, decoder, bytes, &row))
        return cv_path_report(&in.path, err);
    *value = decoder->unwrapped ? row[0] : cv_container(CV_STRUCT, row, decoder->size);
    return CV_OK;
}
