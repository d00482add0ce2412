/* value.c - copying and comparing values. */
#include "plugins/sdk/core/value.h"

#include "plugins/sdk/core/index.h"

#include <stdlib.h>

const char *cv_type_name(cv_type type) {
    static const char *const names[] = {"null",  "boolean", "int8",    "int16",  "int32",
                                        "int64", "float32", "float64", "string", "bytes",
                                        "array", "map",     "struct"};
    return type < CV_COUNT(names) ? names[type] : "unknown";
}

cv_value cv_value_copy(cv_arena *arena, cv_value value) {
    if (value.type == CV_STRING || value.type == CV_BYTES) {
        value.as.data = cv_str_copy(arena, cv_value_str(value)).data;
    } else if (value.type >= CV_ARRAY) {
        size_t count = value_item_count(value);
        cv_value *items = cv_values_new(arena, count);
        for (size_t i = 0; i < count; i++)
            items[i] = cv_value_copy(arena, value.as.items[i]);
        value.as.items = items;
    }
    return value;
}

uint64_t value_digest(cv_value value) {
    uint64_t digest = 0;
    switch (value.type) {
    case CV_NULL:
        return 0;
    case CV_FLOAT32:
    case CV_FLOAT64:
        digest = real_bits(value.as.real);
        break;
    case CV_STRING:
    case CV_BYTES:
        digest = cv_str_hash(cv_value_str(value)) + (uint64_t)(value.logical ? value.scale : 0);
        break;
    case CV_ARRAY:
    case CV_STRUCT:
        for (size_t i = 0; i < value.size; i++)
            digest = hash_mix(digest + 1, value_digest(value.as.items[i]));
        break;
    case CV_MAP:
        for (size_t i = 0; i < value_item_count(value); i += 2)
            digest +=
                hash_mix(3 * value_digest(value.as.items[i]), value_digest(value.as.items[i + 1]));
        break;
    default:
        digest = (uint64_t)value.as.integer;
    }
    return hash_mix(hash_mix(0, digest), value.type);
}

uint32_t *index_find_key(struct index index, const cv_value *pairs, cv_value key) {
    uint32_t *slot = index_first(index, value_digest(key));
    while (*slot && !cv_value_equal(pairs[2 * (size_t)(*slot - 1)], key))
        slot = index_next(index, slot);
    return slot;
}

static bool shuffled_pairs_equal(const cv_value *a, const cv_value *b, size_t count) {
    struct index index = index_new(count);
    for (size_t i = 0; i < count; i++)
        *index_find_key(index, a, a[2 * i]) = (uint32_t)i + 1;
    bool equal = true;
    for (size_t i = 0; i < count && equal; i++) {
        size_t found = *index_find_key(index, a, b[2 * i]);
        equal = found && cv_value_equal(a[2 * found - 1], b[2 * i + 1]);
    }
    free(index.slots);
    return equal;
}

static bool pairs_equal(const cv_value *a, const cv_value *b, size_t count) {
    for (; count > 0; count--, a += 2, b += 2) {
        if (!cv_value_equal(a[0], b[0]))
            return count > 1 && shuffled_pairs_equal(a, b, count);
        if (!cv_value_equal(a[1], b[1]))
            return false;
    }
    return true;
}

bool cv_value_equal(cv_value a, cv_value b) {
    if (a.type != b.type || (a.type != CV_NULL && a.logical != b.logical))
        return false;
    switch (a.type) {
    case CV_NULL:
        return true;
    case CV_FLOAT32:
    case CV_FLOAT64:
        return real_bits(a.as.real) == real_bits(b.as.real);
    case CV_STRING:
    case CV_BYTES:
        return (!a.logical || a.scale == b.scale) && cv_str_equal(cv_value_str(a), cv_value_str(b));
    case CV_ARRAY:
    case CV_STRUCT:
        for (size_t i = 0; i < a.size && a.size == b.size; i++) {
            if (!cv_value_equal(a.as.items[i], b.as.items[i]))
                return false;
        }
        return a.size == b.size;
    case CV_MAP:
        return a.size == b.size && pairs_equal(a.as.items, b.as.items, a.size);
    default:
        return a.as.integer == b.as.integer;
    }
}

const cv_value *cv_map_get(cv_value map, cv_str key) {
    for (size_t i = 0; map.type == CV_MAP && i < map.size; i++) {
        const cv_value *pair = &map.as.items[2 * i];
        if (pair->type == CV_STRING && cv_str_equal(cv_value_str(*pair), key))
            return pair + 1;
    }
    return NULL;
}

const char *value_kind_name(cv_type type, cv_logical logical) {
    static const char *const names[] = {[CV_DECIMAL] = "decimal",
                                        [CV_DATE] = "date",
                                        [CV_TIME] = "time",
                                        [CV_TIMESTAMP] = "timestamp"};
    return logical && logical <= CV_TIMESTAMP ? names[logical] : cv_type_name(type);
}
