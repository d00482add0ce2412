/* decode.c - reading a datum by its plan. Nothing in the bytes is trusted. */
#include "decoder.h"
#include "wire.h"
#include <culvert/path.h>

#define INLINE static inline __attribute__((always_inline))

struct reading {
    const uint8_t *at, *end;
    cv_arena *arena;
    size_t allowance; /* Of values. */
    int depth;
    cv_error *err;
    cv_path path;
};

static bool get_other(struct reading *, const cv_avro_decoder *, cv_value *);

__attribute__((cold)) static bool refuse(struct reading *in, const char *reason) {
    cv_fail(in->err, CV_ERR_DATA, "%s", reason);
    return false;
}

__attribute__((cold)) static bool truncated(struct reading *in) {
    refuse(in, "the Avro data ends too soon");
    cv_hint(in->err, "The record is cut short, or was written with another schema.");
    return false;
}

/* The inline functions take the cursor apart from `in`, so that a loop can keep it in a register.
 */

INLINE bool get_long(struct reading *in, const uint8_t **at, int64_t *number) {
    uint64_t bits = 0;
    if (__builtin_expect(*at < in->end && **at < 0x80, 1)) {
        bits = *(*at)++;
    } else {
        for (int shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
            if (*at == in->end)
                return truncated(in);
            byte = *(*at)++;
            if (shift == 63 && byte > 1)
                return refuse(in, "a number has more than 64 bits");
            bits |= (uint64_t)(byte & 0x7f) << shift;
        }
    }
    *number = (int64_t)(bits >> 1 ^ (0 - (bits & 1)));
    return true;
}

INLINE bool get_raw(struct reading *in, const uint8_t **at, uint64_t size, cv_str *bytes) {
    if (size > (size_t)(in->end - *at))
        return truncated(in);
    *bytes = cv_str_of(*at, size);
    *at += size;
    return true;
}

INLINE bool get_sized(struct reading *in, const uint8_t **at, cv_str *bytes) {
    int64_t size = 0;
    return get_long(in, at, &size) &&
           (size >= 0 ? get_raw(in, at, size, bytes) : refuse(in, "a length is negative"));
}

INLINE bool make_string(struct reading *in, cv_str text, cv_value *out) {
    *out = (cv_value){.type = CV_STRING, .size = (uint32_t)text.size, .as.data = text.data};
    return cv_str_is_ascii(text) || cv_str_is_utf8(text) || refuse(in, "a string is not UTF-8");
}

static bool make_bytes(struct reading *in, cv_value mark, cv_str bytes, cv_value *out) {
    if (mark.type == CV_STRING)
        return make_string(in, bytes, out);
    if (mark.logical == CV_DECIMAL) {
        if (bytes.size == 0)
            return refuse(in, "a decimal has no bytes");
        while (bytes.size > 1 && (int8_t)bytes.data[0] == (int8_t)bytes.data[1] >> 7)
            bytes = cv_str_of(bytes.data + 1, bytes.size - 1);
    }
    *out = mark;
    out->size = (uint32_t)bytes.size;
    out->as.data = bytes.data;
    return true;
}

INLINE bool get_integer(struct reading *in, const uint8_t **at, const cv_avro_decoder *plan,
                        int64_t *number) {
    return get_long(in, at, number) && ((*number >= plan->min && *number <= plan->max) ||
                                        refuse(in, "a number is out of range for its type"));
}

INLINE bool get_index(struct reading *in, const uint8_t **at, size_t count, const char *fault,
                      size_t *index) {
    int64_t number = 0;
    if (!get_long(in, at, &number))
        return false;
    *index = number;
    return *index < count || refuse(in, fault);
}

/* The commonest types are read in the caller's loop. */
INLINE bool get_value(struct reading *in, const uint8_t **at, const cv_avro_decoder *plan,
                      cv_value *out) {
    cv_str bytes = {0};
    uint64_t bits;
    size_t branch = 0;
    if (plan->op == GET_UNION) { /* No branch is itself a union. */
        if (!get_index(in, at, plan->count, "a union has no such branch", &branch))
            return false;
        plan = plan->fields[branch].plan;
    }
    switch (plan->op) {
    case GET_NULL:
        *out = cv_null();
        return true;
    case GET_INTEGER:
        *out = plan->mark;
        return get_integer(in, at, plan, &out->as.integer);
    case GET_STRING:
        return get_sized(in, at, &bytes) && make_string(in, bytes, out);
    case GET_DOUBLE:
        if (!get_raw(in, at, sizeof bits, &bytes))
            return false;
        memcpy(&bits, bytes.data, sizeof bits);
        *out = cv_integer(CV_FLOAT64, (int64_t)le64toh(bits));
        return true;
    default:
        in->at = *at;
        bool read = get_other(in, plan, out);
        *at = in->at;
        return read;
    }
}

INLINE bool spend(struct reading *in, uint64_t values) {
    if (values > in->allowance)
        return refuse(in, "the data declares far more values than it has bytes");
    in->allowance -= values;
    return true;
}

static bool get_record(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    size_t size = plan->mark.size;
    if (!spend(in, size > plan->count ? size : plan->count))
        return false;
    cv_value *items = cv_values_new(in->arena, size + 1);
    if (plan->values)
        memcpy(items, plan->values, size * sizeof *items);
    const uint8_t *at = in->at;
    for (const struct get_field *field = plan->fields, *end = field + plan->count; field < end;
         field++)
        if (!get_value(in, &at, field->plan, &items[field->at]))
            return cv_path_field(&in->path, field->name);
    in->at = at;
    *out = cv_container(CV_STRUCT, items, size);
    return true;
}

static bool get_anything(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    cv_value record;
    if (!get_record(in, plan, &record))
        return false;
    *out = cv_null();
    for (size_t i = 0; i < record.size && out->type == CV_NULL; i++)
        *out = record.as.items[i];
    return true;
}

static bool get_member(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    if (!spend(in, plan->mark.size))
        return false;
    cv_value *items = cv_arena_zero(in->arena, plan->mark.size, sizeof *items);
    *out = cv_container(CV_STRUCT, items, plan->mark.size);
    return get_value(in, &in->at, plan->items, &items[plan->at]);
}

/* The number of items in the next block, which is 0 at the end. */
static bool get_block(struct reading *in, const cv_avro_decoder *plan, size_t *count) {
    int64_t declared = 0, size;
    if (!get_long(in, &in->at, &declared) || (declared < 0 && !get_long(in, &in->at, &size)))
        return false;
    *count = declared < 0 ? 0 - (uint64_t)declared : (uint64_t)declared;
    enum get_op item = plan->items->op;
    bool may_be_empty = plan->op != GET_MAP && (item == GET_NULL || item == GET_FIXED ||
                                                item == GET_MEMBER || item == GET_RECORD);
    if (*count > (size_t)(in->end - in->at) && !may_be_empty)
        return truncated(in);
    return spend(in, *count) && (plan->op == GET_ARRAY || spend(in, *count));
}

INLINE bool get_item(struct reading *in, const cv_avro_decoder *plan, cv_value *item) {
    cv_str key = {0};
    if (plan->op == GET_MAP && !(get_sized(in, &in->at, &key) && make_string(in, key, item++)))
        return false;
    if (!get_value(in, &in->at, plan->items, item))
        return false;
    if (plan->op == GET_ENTRIES) {
        const cv_value *entry = item->as.items;
        item[0] = entry[plan->at];
        item[1] = entry[1 - plan->at];
    }
    return true;
}

static bool get_collection(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    size_t width = plan->op == GET_ARRAY ? 1 : 2, count = 0, capacity = 0, block = 0;
    cv_value *items = out; /* An empty one needs some address. */
    for (;;) {
        if (!get_block(in, plan, &block))
            return false;
        if (block == 0)
            break;
        if (count + block > capacity) {
            capacity = count + (block > count ? block : count);
            items = memcpy(cv_values_new(in->arena, capacity * width), items,
                           count * width * sizeof *items);
        }
        for (; block > 0; block--, count++)
            if (!get_item(in, plan, &items[count * width]))
                return cv_path_index(&in->path, count);
    }
    if (count == 0)
        items = cv_values_new(in->arena, 0);
    *out = width == 1 ? cv_container(CV_ARRAY, items, count) : cv_hash_map(items, count, count);
    return true;
}

static bool get_container(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    if (in->depth == CV_MAX_DEPTH) {
        cv_fail(in->err, CV_ERR_DATA, "the data is nested more than %d levels deep", CV_MAX_DEPTH);
        return false;
    }
    in->depth++;
    bool read = plan->op == GET_RECORD     ? get_record(in, plan, out)
                : plan->op == GET_MEMBER   ? get_member(in, plan, out)
                : plan->op == GET_ANYTHING ? get_anything(in, plan, out)
                                           : get_collection(in, plan, out);
    in->depth--;
    return read;
}

static bool get_float(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    cv_str bytes = {0};
    uint32_t bits;
    float real;
    if (!get_raw(in, &in->at, sizeof bits, &bytes))
        return false;
    memcpy(&bits, bytes.data, sizeof bits);
    bits = le32toh(bits);
    memcpy(&real, &bits, sizeof real);
    *out = plan->mark;
    out->as.real = real;
    return true;
}

static bool get_other(struct reading *in, const cv_avro_decoder *plan, cv_value *out) {
    cv_str bytes = {0};
    int64_t number = 0;
    size_t index = 0;
    switch (plan->op) {
    case GET_BOOLEAN:
        if (!get_raw(in, &in->at, 1, &bytes))
            return false;
        *out = cv_boolean(bytes.data[0]);
        return (uint8_t)bytes.data[0] <= 1 || refuse(in, "a boolean is neither 0 nor 1");
    case GET_INTEGER_AS_REAL:
        if (!get_integer(in, &in->at, plan, &number))
            return false;
        *out =
            plan->mark.type == CV_FLOAT32 ? cv_float32((float)number) : cv_float64((double)number);
        return true;
    case GET_FLOAT:
        return get_float(in, plan, out);
    case GET_BYTES:
        return get_sized(in, &in->at, &bytes) && make_bytes(in, plan->mark, bytes, out);
    case GET_FIXED:
        return get_raw(in, &in->at, plan->count, &bytes) && make_bytes(in, plan->mark, bytes, out);
    case GET_REST:
        return get_raw(in, &in->at, in->end - in->at, &bytes) &&
               make_bytes(in, plan->mark, bytes, out);
    case GET_ENUM:
        if (!get_index(in, &in->at, plan->count, "an enum has no such symbol", &index))
            return false;
        *out = plan->values[index];
        return out->type != CV_NULL || refuse(in, "the reader's enum lacks this symbol");
    case GET_FAULT:
        return refuse(in, plan->fault);
    default:
        return get_container(in, plan, out);
    }
}

cv_status cv_avro_decode(const cv_avro_decoder *decoder, cv_str *input, cv_arena *arena,
                         cv_value *value, cv_error *err) {
    size_t size = input->size < INT32_MAX ? input->size : INT32_MAX;
    size_t allowance = CV_AVRO_FREE_VALUES + CV_AVRO_VALUES_PER_BYTE * size;
    struct reading in; /* Not initialised as a whole, since the path is long. */
    in.at = (const uint8_t *)(input->data ? input->data : "");
    in.end = in.at + size;
    in.arena = arena;
    in.allowance = allowance < UINT32_MAX ? allowance : UINT32_MAX;
    in.depth = 0;
    in.err = err;
    cv_path_clear(&in.path);
    if (!get_value(&in, &in.at, decoder, value))
        return cv_path_report(&in.path, err);
    *input = cv_str_of(in.at, input->size - size + (in.end - in.at));
    return CV_OK;
}
