/* offset_store.c - source offsets in memory, found by content, over the standalone file. */
#include "worker/storage/offset_store.h"

#include "worker/storage/locked_file.h"
#include "worker/storage/offset_file.h"
#include "worker/storage/offset_texts.h"
#include <culvert/memory.h>
#include <stdlib.h>

#define MAX_FILE_SIZE ((size_t)1 << 30)

struct entry {
    char *key;        /* As stored: ["connector",{partition}]. */
    char *connector;  /* NULL for a key of another shape, which is only carried along. */
    cv_str partition; /* Within the key. */
    char *offset;     /* NULL once deleted. */
    char *durable;    /* While `changed`, the offset that the file has. */
    bool changed;
    /* Java can store one partition under several spellings. They all change together. */
    struct entry *twin;
    struct entry *next;
};

struct offset_store {
    struct locked_file *file;
    struct entry *first, **last;
    size_t count;
    cv_cache *by_content;
    bool dirty;
};

static struct entry *find(const struct offset_store *store, const char *key) {
    char *identity = offset_identity_of(key);
    struct entry *entry = cv_cache_get(store->by_content, cv_cstr(identity));
    free(identity);
    return entry;
}

static struct entry *add_entry(struct offset_store *store, cv_str key, const char *connector) {
    struct entry *entry = cv_alloc(1, sizeof *entry);
    entry->key = cv_strdup(key);
    *store->last = entry;
    store->last = &entry->next;
    store->count++;
    if (connector) {
        entry->connector = cv_strdup(cv_cstr(connector));
        entry->partition = offset_key_partition(entry->key);
        char *identity = offset_identity_of(entry->key);
        entry->twin = cv_cache_get(store->by_content, cv_cstr(identity));
        cv_cache_put(store->by_content, cv_cstr(identity), entry);
        free(identity);
    }
    return entry;
}

/* The twin that speaks for the others. */
static const struct entry *with_offset(const struct entry *entry) {
    while (entry && !entry->offset)
        entry = entry->twin;
    return entry;
}

static json_t *parse_item(cv_str text) {
    if (!text.data || memchr(text.data, '\0', text.size))
        return NULL;
    return json_loadb(text.data, text.size, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
}

/* The file has no checksum, so text that is not JSON is the only sign of damage inside an entry. */
static bool load_pair(struct offset_store *store, struct offset_pair pair) {
    json_t *key = parse_item(pair.key), *value = parse_item(pair.value);
    bool sound = key && (value || !pair.value.data);
    if (sound) {
        const json_t *name = json_array_size(key) == 2 ? json_array_get(key, 0) : NULL;
        add_entry(store, pair.key, json_string_value(name))->offset = cv_strdup(pair.value);
    }
    json_decref(key);
    json_decref(value);
    return sound;
}

static cv_status load_pairs(struct offset_store *store, cv_str content, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    struct offset_pair *pairs;
    size_t count;
    cv_status status = offset_file_decode(content, arena, &pairs, &count, err);
    for (size_t i = 0; status == CV_OK && i < count; i++)
        if (!load_pair(store, pairs[i]))
            status = cv_fail(err, CV_ERR_DATA, "entry %zu of %zu is not JSON", i + 1, count);
    cv_arena_free(arena);
    return status;
}

static cv_status load(struct offset_store *store, const char *path, cv_error *err) {
    store->file = locked_file_open(path, err);
    if (!store->file)
        return cv_wrap(err, "cannot use \"%s\" as offset.storage.file.filename", path);
    cv_buffer content = {0};
    cv_status status = cv_buffer_read_file(&content, store->file->path, MAX_FILE_SIZE, err);
    if (status == CV_OK && load_pairs(store, cv_buffer_str(&content), err) != CV_OK) {
        cv_fail(err, CV_ERR_CONFIG, "the offset file \"%s\" is damaged: %s", path, err->message);
        status = cv_hint(
            err,
            "Check offset.storage.file.filename, or restore the file from a backup. If you remove it, every source connector starts again from its beginning.");
    }
    cv_buffer_free(&content);
    return status;
}

struct offset_store *offset_store_open(const char *path, cv_error *err) {
    struct offset_store *store = cv_alloc(1, sizeof *store);
    store->last = &store->first;
    store->by_content = cv_cache_new(1, NULL); /* Never trimmed. */
    if (!path || load(store, path, err) == CV_OK)
        return store;
    offset_store_close(store);
    return NULL;
}

void offset_store_close(struct offset_store *store) {
    if (!store)
        return;
    cv_cache_free(store->by_content);
    for (struct entry *entry = store->first, *next; entry; entry = next) {
        next = entry->next;
        free(entry->key);
        free(entry->connector);
        free(entry->offset);
        free(entry->durable);
        free(entry);
    }
    locked_file_close(store->file);
    free(store);
}

json_t *offset_store_list(const struct offset_store *store, const char *connector) {
    json_t *list = json_array();
    for (const struct entry *entry = store->first; entry; entry = entry->next)
        if (entry->connector && entry->offset && strcmp(entry->connector, connector) == 0 &&
            with_offset(find(store, entry->key)) == entry)
            json_array_append_new(list, json_pack("[s%s]", entry->partition.data,
                                                  entry->partition.size, entry->offset));
    return list;
}

const char *offset_store_get(const struct offset_store *store, const char *connector,
                             const char *partition) {
    char *key = offset_key_of(connector, partition);
    const struct entry *entry = with_offset(find(store, key));
    free(key);
    return entry ? entry->offset : NULL;
}

void offset_store_set(struct offset_store *store, const char *connector, const char *partition,
                      const char *offset) {
    char *key = offset_key_of(connector, partition);
    char *copy = cv_strdup(cv_cstr(offset)); /* It may be the very text that this replaces. */
    struct entry *entry = find(store, key);
    if (!entry && copy)
        entry = add_entry(store, cv_cstr(key), connector);
    for (; entry; entry = entry->twin) {
        if (cv_str_is(cv_cstr(entry->offset), copy))
            continue;
        if (entry->changed)
            free(entry->offset);
        else
            entry->durable = entry->offset;
        entry->offset = cv_strdup(cv_cstr(copy));
        entry->changed = store->dirty = true;
    }
    free(copy);
    free(key);
}

static cv_status write_file(struct offset_store *store, cv_error *err) {
    struct offset_pair *pairs = cv_alloc(store->count, sizeof *pairs), *pair = pairs;
    for (const struct entry *entry = store->first; entry; entry = entry->next)
        *pair++ = (struct offset_pair){cv_cstr(entry->key), cv_cstr(entry->offset)};
    cv_buffer content = {0};
    offset_file_encode(pairs, store->count, &content);
    cv_status status = locked_file_replace(store->file, cv_buffer_str(&content), err);
    cv_buffer_free(&content);
    free(pairs);
    return status;
}

cv_status offset_store_flush(struct offset_store *store, cv_error *err) {
    if (!store->dirty)
        return CV_OK;
    /* A failure can come after the rename, so the next flush writes in any case. */
    store->dirty = store->file && write_file(store, err) != CV_OK;
    for (struct entry *entry = store->first; entry; entry = entry->next) {
        if (!entry->changed)
            continue;
        char *kept = store->dirty ? entry->durable : entry->offset;
        free(store->dirty ? entry->offset : entry->durable);
        entry->offset = kept;
        entry->durable = NULL;
        entry->changed = false;
    }
    if (store->dirty)
        return cv_wrap(err, "could not write the offset file \"%s\"", store->file->path);
    return CV_OK;
}
