/* cache.c - a chained hash table whose nodes also form a list, most recently used first. */
#include "plugins/sdk/core/index.h"

#include <stdlib.h>

/* The key size of a node that is found by number. Its `code` is that number. */
#define BY_ID SIZE_MAX

struct node {
    uint64_t code; /* The number, or the key's hash. */
    size_t key_size;
    void *entry;
    struct node *chain, *newer, *older;
    char key[];
};

struct cv_cache {
    struct node *newest, *oldest;
    struct node **buckets;
    size_t bucket_count, count, capacity;
    void (*release)(void *);
};

cv_cache *cv_cache_new(size_t capacity, void (*release)(void *entry)) {
    cv_cache *cache = cv_alloc(1, sizeof *cache);
    *cache = (cv_cache){.bucket_count = 8, .capacity = capacity, .release = release};
    cache->buckets = cv_alloc(cache->bucket_count, sizeof(struct node *));
    return cache;
}

static struct node **bucket_of(const cv_cache *cache, uint64_t code) {
    return &cache->buckets[hash_mix(0, code) & (cache->bucket_count - 1)];
}

static void chain(cv_cache *cache, struct node *node) {
    struct node **bucket = bucket_of(cache, node->code);
    node->chain = *bucket;
    *bucket = node;
}

static void unlist(cv_cache *cache, struct node *node) {
    *(node->newer ? &node->newer->older : &cache->newest) = node->older;
    *(node->older ? &node->older->newer : &cache->oldest) = node->newer;
}

static void list_first(cv_cache *cache, struct node *node) {
    node->newer = NULL;
    node->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = node;
    cache->newest = node;
}

static void evict_oldest(cv_cache *cache) {
    struct node *node = cache->oldest, **link = bucket_of(cache, node->code);
    while (*link != node)
        link = &(*link)->chain;
    *link = node->chain;
    cache->oldest = node->newer;
    *(node->newer ? &node->newer->older : &cache->newest) = NULL;
    cache->count--;
    if (cache->release)
        cache->release(node->entry);
    free(node);
}

void cv_cache_trim(cv_cache *cache) {
    while (cache->count > cache->capacity)
        evict_oldest(cache);
}

void cv_cache_free(cv_cache *cache) {
    if (!cache)
        return;
    cache->capacity = 0;
    cv_cache_trim(cache);
    free(cache->buckets);
    free(cache);
}

static bool has_key(const struct node *node, cv_str key) {
    return node->key_size == key.size &&
           (key.size == BY_ID || cv_str_equal(cv_str_of(node->key, key.size), key));
}

/* Finds a node and makes it the newest. */
static struct node *use(cv_cache *cache, uint64_t code, cv_str key) {
    for (struct node *node = *bucket_of(cache, code); node; node = node->chain) {
        if (node->code == code && has_key(node, key)) {
            unlist(cache, node);
            list_first(cache, node);
            return node;
        }
    }
    return NULL;
}

void *cv_cache_get(cv_cache *cache, cv_str key) {
    struct node *node = cache->newest;
    if (node && !has_key(node, key))
        node = use(cache, cv_str_hash(key), key);
    return node ? node->entry : NULL;
}

void *cv_cache_get_id(cv_cache *cache, uint64_t id) {
    struct node *node = cache->newest;
    if (node && (node->code != id || node->key_size != BY_ID))
        node = use(cache, id, cv_str_of(NULL, BY_ID));
    return node ? node->entry : NULL;
}

static void grow(cv_cache *cache) {
    free(cache->buckets);
    cache->bucket_count *= 2;
    cache->buckets = cv_alloc(cache->bucket_count, sizeof(struct node *));
    for (struct node *node = cache->oldest; node; node = node->newer)
        chain(cache, node);
}

static void put(cv_cache *cache, uint64_t code, cv_str key, void *entry) {
    struct node *node = use(cache, code, key);
    if (node) {
        void *replaced = node->entry;
        node->entry = entry;
        if (cache->release && replaced != entry)
            cache->release(replaced);
        return;
    }
    if (++cache->count > cache->bucket_count)
        grow(cache);
    size_t stored_size = key.data ? key.size : 0;
    node = cv_alloc(1, sizeof *node + stored_size);
    *node = (struct node){.code = code, .key_size = key.size, .entry = entry};
    if (stored_size > 0)
        memcpy(node->key, key.data, stored_size);
    chain(cache, node);
    list_first(cache, node);
}

void cv_cache_put(cv_cache *cache, cv_str key, void *entry) {
    put(cache, cv_str_hash(key), key, entry);
}

void cv_cache_put_id(cv_cache *cache, uint64_t id, void *entry) {
    put(cache, id, cv_str_of(NULL, BY_ID), entry);
}
