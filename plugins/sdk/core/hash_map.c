/* hash_map.c - Java's hash codes, and the order in which a HashMap gives its entries back.
 *
 * A HashMap walks its table from the first bin to the last, and a bin keeps the order of insertion
 * through every resize. So the order is a stable sort by bin in the table's final size.
 *
 * One thing is not followed. When a ninth key enters a bin of a table with 64 bins or more, Java
 * makes that bin a tree, and its order then depends on the rotations and at times on addresses.
 * Here such a bin stays in the order of insertion. It takes keys chosen to collide. */
#include "plugins/sdk/core/index.h"
#include "plugins/sdk/core/value.h"

#include <stdlib.h>

#define CROWDED_BIN 9
#define MIN_TREE_BINS 64
#define MAX_BINS ((size_t)1 << 30)
/* Up to here the work is done on the stack. */
#define SMALL_COUNT 96
#define SMALL_BINS 256

/* Over UTF-16 code units. */
static inline uint32_t string_hash(cv_str text) {
    const uint8_t *at = (const uint8_t *)text.data;
    uint32_t hash = 0;
    size_t i = 0;
    for (; i + 4 <= text.size && (at[i] | at[i + 1] | at[i + 2] | at[i + 3]) < 0x80; i += 4)
        hash = hash * (31 * 31 * 31 * 31) + at[i] * (31 * 31 * 31) + at[i + 1] * (31 * 31) +
               at[i + 2] * 31 + at[i + 3];
    while (i < text.size) {
        uint32_t code = at[i++];
        if (code >= 0xC0) {
            int more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
            for (code &= 0x3FU >> more; more > 0 && i < text.size; more--)
                code = code << 6 | (at[i++] & 0x3F);
            if (code >= 0x10000) {
                hash = hash * 31 + 0xD7C0 + (code >> 10);
                code = 0xDC00 + (code & 0x3FF);
            }
        }
        hash = hash * 31 + code;
    }
    return hash;
}

/* Over the 32-bit words of the magnitude, negated on the way up from the lowest byte. */
static uint32_t decimal_hash(cv_value decimal) {
    const uint8_t *bytes = (const uint8_t *)decimal.as.data;
    bool negative = decimal.size > 0 && bytes[0] >= 0x80;
    uint32_t hash = 0, weight = 1, carry = negative;
    for (size_t i = 0; i < decimal.size; i++) {
        uint32_t byte = (bytes[decimal.size - 1 - i] ^ (negative ? 0xFF : 0)) + carry;
        carry = byte >> 8;
        hash += weight * ((byte & 0xFF) << (i % 4 * 8));
        if (i % 4 == 3)
            weight *= 31;
    }
    return 31 * (negative ? 0 - hash : hash) + (uint32_t)decimal.scale;
}

/* As a ByteBuffer's, since that of a byte[] is its address. */
static uint32_t bytes_hash(cv_str bytes) {
    uint32_t hash = 1;
    for (size_t i = bytes.size; i > 0; i--)
        hash = hash * 31 + (uint32_t)(int8_t)bytes.data[i - 1];
    return hash;
}

static uint32_t long_hash(uint64_t bits) { return (uint32_t)(bits ^ bits >> 32); }

static uint32_t float_hash(float real) {
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? 0x7FC00000 : bits;
}

static uint32_t java_hash(cv_value value) {
    uint32_t hash = 0;
    switch (value.type) {
    case CV_NULL:
        return 0;
    case CV_BOOLEAN:
        return value.as.integer ? 1231 : 1237;
    case CV_FLOAT32:
        return float_hash((float)value.as.real);
    case CV_FLOAT64:
        return long_hash(real_bits(value.as.real));
    case CV_STRING:
        return string_hash(cv_value_str(value));
    case CV_BYTES:
        return value.logical ? decimal_hash(value) : bytes_hash(cv_value_str(value));
    case CV_ARRAY:
    case CV_STRUCT:
        hash = 1;
        for (size_t i = 0; i < value.size; i++)
            hash = hash * 31 + java_hash(value.as.items[i]);
        return hash;
    case CV_MAP:
        for (size_t i = 0; i < value_item_count(value); i += 2)
            hash += java_hash(value.as.items[i]) ^ java_hash(value.as.items[i + 1]);
        return hash;
    default:
        if (value.logical || value.type == CV_INT64)
            return long_hash((uint64_t)value_milliseconds(value));
        return (uint32_t)value.as.integer;
    }
}

int32_t cv_value_hash(cv_value value) { return (int32_t)java_hash(value); }

struct entry {
    cv_value key, value;
};

static inline uint32_t spread_hash(cv_value key) {
    uint32_t hash = key.type == CV_STRING ? string_hash(cv_value_str(key)) : java_hash(key);
    return hash ^ hash >> 16;
}

/* These two gather the distinct keys, each with its last value and its hash, and count them. */

static size_t gather_few(const cv_value *pairs, size_t count, struct entry *entries,
                         uint32_t *hashes) {
    uint64_t seen[4] = {0}; /* A bit per low byte of a hash, which spares most searches. */
    size_t distinct = 0;
    for (; count > 0; count--, pairs += 2) {
        uint32_t hash = spread_hash(pairs[0]);
        uint64_t *word = &seen[hash >> 6 & 3], bit = (uint64_t)1 << (hash & 63);
        size_t at = *word & bit ? 0 : distinct;
        *word |= bit;
        while (at < distinct && (hashes[at] != hash || !cv_value_equal(entries[at].key, pairs[0])))
            at++;
        entries[at] = (struct entry){pairs[0], pairs[1]};
        hashes[at] = hash;
        distinct += at == distinct;
    }
    return distinct;
}

static size_t gather_many(const cv_value *pairs, size_t count, struct entry *entries,
                          uint32_t *hashes) {
    struct index index = index_new(count);
    uint32_t distinct = 0;
    for (; count > 0; count--, pairs += 2) {
        uint32_t *slot = index_find_key(index, (const cv_value *)entries, pairs[0]);
        if (!*slot) {
            hashes[distinct] = spread_hash(pairs[0]);
            *slot = ++distinct;
        }
        entries[*slot - 1] = (struct entry){pairs[0], pairs[1]};
    }
    free(index.slots);
    return distinct;
}

/* A table doubles when it is more than 3/4 full. A small one also does for a crowded bin. */
static size_t final_bin_count(const uint32_t *hashes, size_t count, size_t capacity) {
    size_t bins = 1;
    while (bins < capacity && bins < MAX_BINS)
        bins *= 2;
    for (size_t put = 0; count >= CROWDED_BIN && bins < MIN_TREE_BINS && put < count;) {
        uint8_t loads[MIN_TREE_BINS] = {0};
        for (size_t i = 0; i < put; i++)
            loads[hashes[i] & (bins - 1)]++;
        for (size_t before = bins; bins == before && put < count; put++) {
            if (++loads[hashes[put] & (bins - 1)] >= CROWDED_BIN)
                bins *= 2;
            if (put + 1 > bins * 3 / 4)
                bins *= 2;
        }
    }
    while (count > bins * 3 / 4 && bins < MAX_BINS)
        bins *= 2;
    return bins;
}

/* A counting sort. */
static void sort_by_bin(const struct entry *entries, const uint32_t *hashes, size_t count,
                        size_t bins, cv_value *pairs) {
    uint32_t on_stack[SMALL_BINS];
    uint32_t *starts = bins <= SMALL_BINS ? memset(on_stack, 0, bins * sizeof *starts)
                                          : cv_alloc(bins, sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[hashes[i] & (bins - 1)]++;
    for (uint32_t bin = 0, total = 0; bin < bins; bin++) {
        uint32_t load = starts[bin];
        starts[bin] = total;
        total += load;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(&pairs[2 * (size_t)starts[hashes[i] & (bins - 1)]++], &entries[i], sizeof *entries);
    if (starts != on_stack)
        free(starts);
}

cv_value cv_hash_map(cv_value *pairs, size_t count, size_t capacity) {
    if (count > SMALL_COUNT) {
        struct entry *entries = cv_realloc(NULL, count, sizeof *entries);
        uint32_t *hashes = cv_realloc(NULL, count, sizeof *hashes);
        count = gather_many(pairs, count, entries, hashes);
        sort_by_bin(entries, hashes, count, final_bin_count(hashes, count, capacity), pairs);
        free(hashes);
        free(entries);
    } else if (count > 1) {
        struct entry entries[SMALL_COUNT];
        uint32_t hashes[SMALL_COUNT];
        count = gather_few(pairs, count, entries, hashes);
        sort_by_bin(entries, hashes, count, final_bin_count(hashes, count, capacity), pairs);
    }
    return cv_container(CV_MAP, pairs, count);
}
