/* index.h - hashing, and a hash table of positions in an array that its user keeps. */
#ifndef CULVERT_SDK_CORE_INDEX_H
#define CULVERT_SDK_CORE_INDEX_H

#include <culvert/value.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ 0x243F6A8885A308D3U) *
                                0x9E3779B97F4A7C15U; /* Digits of pi, and of the golden ratio. */
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A hash that agrees with cv_value_equal. Unlike Java's, it has no handy collisions. */
uint64_t value_digest(cv_value value);

/* A slot holds a position plus 1, or 0 when it is free. To find an item, walk from index_first with
 * index_next until the item or a free slot, which is where it belongs. */
struct index {
    uint32_t *slots;
    size_t size; /* From index_size. */
};

/* The slots that `count` items need. */
static inline size_t index_size(size_t count) {
    size_t size = 4;
    while (size < 2 * count)
        size *= 2;
    return size;
}

/* Free the slots. */
static inline struct index index_new(size_t count) {
    size_t size = index_size(count);
    return (struct index){cv_alloc(size, sizeof(uint32_t)), size};
}

static inline uint32_t *index_first(struct index index, uint64_t hash) {
    return &index.slots[hash & (index.size - 1)];
}

static inline uint32_t *index_next(struct index index, const uint32_t *slot) {
    return index_first(index, (uint64_t)(slot - index.slots) + 1);
}

/* The slot of `key` among a map's `pairs`. */
uint32_t *index_find_key(struct index index, const cv_value *pairs, cv_value key);

#endif
