/* shapes.c - a small table of key sequences, in which a newcomer replaces whatever has its slot. */
#include "shapes.h"

#include <stdlib.h>

#define SLOT_BITS 8
/* A larger object is ordered afresh each time, which bounds the table at about 2 MB. */
#define MAX_KEYS 256
#define MAX_KEY_BYTES 4096

struct shape {
    size_t count;   /* Of keys as written. */
    size_t entries; /* Of distinct keys. */
    bool input_order;
    cv_buffer keys;
    struct {
        uint16_t key_size; /* Of the key written at this position. */
        uint16_t source;   /* The pair that goes to this position. */
    } at[MAX_KEYS];
};

struct json_shapes {
    struct shape *slots[1 << SLOT_BITS];
};

struct json_shapes *json_shapes_new(void) { return cv_alloc(1, sizeof(struct json_shapes)); }

void json_shapes_free(struct json_shapes *shapes) {
    for (size_t i = 0; shapes && i < CV_COUNT(shapes->slots); i++) {
        if (shapes->slots[i])
            cv_buffer_free(&shapes->slots[i]->keys);
        free(shapes->slots[i]);
    }
    free(shapes);
}

static size_t slot_of(const cv_value *pairs, size_t count) {
    uint64_t hash = count;
    for (const cv_value *key = pairs; key < pairs + 2 * count; key += 2)
        hash = hash * 33 + (key->size ? key->size << 8 | (uint8_t)key->as.data[key->size - 1] : 0);
    return (hash * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS);
}

static bool matches(const struct shape *shape, const cv_value *pairs, size_t count) {
    if (shape->count != count)
        return false;
    const char *known = shape->keys.data;
    for (size_t i = 0; i < count; i++) {
        const cv_value *key = &pairs[2 * i];
        if (!cv_name_equal(cv_value_str(*key), cv_str_of(known, shape->at[i].key_size)))
            return false;
        known += key->size;
    }
    return true;
}

static int by_source(const void *a, const void *b) {
    int64_t first = ((const cv_value *)a)[1].as.integer,
            second = ((const cv_value *)b)[1].as.integer;
    return (first > second) - (first < second);
}

/* Fills `items` with a map from each key to the position of its pair. Returns its size. */
static size_t order_keys(const cv_value *pairs, size_t count, bool input_order, cv_value *items) {
    for (size_t i = 0; i < count; i++) {
        items[2 * i] = pairs[2 * i];
        items[2 * i + 1] = cv_int64((int64_t)i);
    }
    size_t entries = cv_hash_map(items, count, 16).size;
    if (input_order)
        qsort(items, entries, 2 * sizeof *items, by_source);
    return entries;
}

static void remember(struct shape **slot, const cv_value *pairs, size_t count, bool input_order,
                     const cv_value *ordered, size_t entries) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pairs[2 * i].size;
    if (count > MAX_KEYS || bytes > MAX_KEY_BYTES)
        return;
    if (!*slot)
        *slot = cv_alloc(1, sizeof **slot);

    struct shape *shape = *slot;
    shape->count = count;
    shape->entries = entries;
    shape->input_order = input_order;
    shape->keys.size = 0;
    cv_buffer_reserve(&shape->keys, bytes);
    for (size_t i = 0; i < count; i++) {
        cv_buffer_add(&shape->keys, cv_value_str(pairs[2 * i]));
        shape->at[i].key_size = (uint16_t)pairs[2 * i].size;
    }
    for (size_t i = 0; i < entries; i++)
        shape->at[i].source = (uint16_t)ordered[2 * i + 1].as.integer;
}

size_t json_shapes_order(struct json_shapes *shapes, const cv_value *pairs, size_t count,
                         bool input_order, cv_value *items) {
    if (count == 0)
        return 0;

    struct shape **slot = &shapes->slots[slot_of(pairs, count)];
    const struct shape *shape = *slot;
    if (shape && shape->input_order == input_order && matches(shape, pairs, count)) {
        size_t entries = shape->entries;
        for (size_t i = 0; i < entries; i++) {
            const cv_value *pair = &pairs[2 * (size_t)shape->at[i].source];
            cv_value key = pair[0], value = pair[1];
            items[2 * i] = key;
            items[2 * i + 1] = value;
        }
        return entries;
    }

    size_t entries = order_keys(pairs, count, input_order, items);
    remember(slot, pairs, count, input_order, items, entries);
    for (size_t i = 0; i < entries; i++)
        items[2 * i + 1] = pairs[2 * items[2 * i + 1].as.integer + 1];
    return entries;
}
