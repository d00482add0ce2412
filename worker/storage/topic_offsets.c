/* topic_offsets.c - offsets in a topic, as Java keeps them. Notes are in a header. */
#include "worker/storage/offsets.h"

#include "worker/base/config_json.h"
#include "worker/storage/offset_texts.h"
#include <pthread.h>
#include <stdlib.h>

#define READ_TIMEOUT_MS 80000 /* Longer than a transaction may stay open by default. */
#define WRITE_TIMEOUT_MS 10000

struct topic_offsets {
    struct offsets base;
    struct topic_log *log;
    char *only;
    pthread_mutex_t lock;
    /* By connector, by a partition's identity, and by stored key: {"offset", "note"}. Java can
     * store one partition under several spellings, which go to different partitions of the topic,
     * so no order holds between them: they are all written together. */
    json_t *table;
};

static json_t *child(json_t *parent, const char *name) {
    if (!json_object_get(parent, name))
        json_object_set_new(parent, name, json_object());
    return json_object_get(parent, name);
}

static void read_entry(void *context, const struct log_entry *entry) {
    struct topic_offsets *self = context;
    json_t *parsed =
        entry->key.data ? json_loadb(entry->key.data, entry->key.size, JSON_ALLOW_NUL, NULL) : NULL;
    const char *connector =
        json_array_size(parsed) == 2 ? json_string_value(json_array_get(parsed, 0)) : NULL;
    if (connector && (!self->only || strcmp(connector, self->only) == 0)) {
        char *key = cv_strdup(entry->key), *partition = cv_strdup(offset_key_partition(key));
        char *identity = offset_identity_of(partition);
        json_t *value =
            json_pack("{so*so*}", "offset", json_stringn(entry->value.data, entry->value.size),
                      "note", json_stringn(entry->note.data, entry->note.size));
        pthread_mutex_lock(&self->lock);
        json_object_set_new(child(child(self->table, connector), identity), key, value);
        pthread_mutex_unlock(&self->lock);
        free(identity);
        free(partition);
        free(key);
    }
    json_decref(parsed);
}

/* A copy of a partition's spellings, or NULL. */
static json_t *spellings_of(struct topic_offsets *self, const char *connector,
                            const char *partition) {
    char *identity = offset_identity_of(partition);
    pthread_mutex_lock(&self->lock);
    json_t *spellings =
        json_copy(json_object_get(json_object_get(self->table, connector), identity));
    pthread_mutex_unlock(&self->lock);
    free(identity);
    return spellings;
}

/* The key whose offset counts: `preferred` if it has one, as for Java, or else any that has. */
static const char *speaker(json_t *spellings, const char *preferred) {
    const char *key, *found = NULL;
    json_t *value;
    json_object_foreach(spellings, key, value) {
        if (member_text(value, "offset") && (!found || strcmp(key, preferred) == 0))
            found = key;
    }
    return found;
}

static json_t *get(struct offsets *base, const char *connector, const char *partition) {
    json_t *spellings = spellings_of((struct topic_offsets *)base, connector, partition);
    char *own = offset_key_of(connector, partition);
    const char *key = speaker(spellings, own);
    const json_t *value = key ? json_object_get(spellings, key) : NULL;
    json_t *found = json_pack(
        "{ss?ss*}", "offset",
        offset_with_note(member_text(value, "offset"), member_text(value, "note")), "key", key);
    free(own);
    json_decref(spellings);
    return found;
}

static json_t *list(struct offsets *base, const char *connector) {
    struct topic_offsets *self = (struct topic_offsets *)base;
    json_t *offsets = json_object(), *spellings;
    const char *identity;
    pthread_mutex_lock(&self->lock);
    json_object_foreach(json_object_get(self->table, connector), identity, spellings) {
        const char *key = speaker(spellings, "");
        cv_str partition = key ? offset_key_partition(key) : cv_cstr(NULL);
        if (key)
            json_object_setn(offsets, partition.data, partition.size,
                             json_object_get(json_object_get(spellings, key), "offset"));
    }
    pthread_mutex_unlock(&self->lock);
    return offsets;
}

static cv_str keep(cv_arena *arena, char *text) {
    cv_arena_defer(arena, free, text);
    return cv_cstr(text);
}

static void add_entries(struct topic_offsets *self, const char *connector, const char *partition,
                        const char *offset, cv_arena *arena, cv_buffer *entries) {
    struct log_entry entry = {.value = keep(arena, offset_public_part(offset))};
    entry.note = cv_str_is(entry.value, offset) ? cv_cstr(NULL) : cv_cstr(offset);
    json_t *spellings = spellings_of(self, connector, partition), *unused;
    const char *key;
    json_object_foreach(spellings, key, unused) {
        entry.key = cv_str_copy(arena, cv_cstr(key));
        cv_buffer_add(entries, cv_str_of(&entry, sizeof entry));
    }
    if (!spellings) {
        entry.key = keep(arena, offset_key_of(connector, partition));
        cv_buffer_add(entries, cv_str_of(&entry, sizeof entry));
    }
    json_decref(spellings);
}

static cv_status write_changes(struct offsets *base, const json_t *changes, cv_error *err) {
    struct topic_offsets *self = (struct topic_offsets *)base;
    cv_arena *arena = cv_arena_new();
    cv_buffer entries = {0};
    const char *connector, *partition;
    json_t *offsets, *offset;
    json_object_foreach((json_t *)changes, connector, offsets) {
        json_object_foreach(offsets, partition, offset) {
            add_entries(self, connector, partition, json_string_value(offset), arena, &entries);
        }
    }
    cv_status status =
        topic_log_append(self->log, (const struct log_entry *)entries.data,
                         entries.size / sizeof(struct log_entry), false, WRITE_TIMEOUT_MS, err);
    cv_buffer_free(&entries);
    cv_arena_free(arena);
    return status;
}

static cv_status refresh(struct offsets *base, cv_error *err) {
    return topic_log_catch_up(((struct topic_offsets *)base)->log, READ_TIMEOUT_MS, err);
}

static void interrupt(struct offsets *base) {
    topic_log_interrupt(((struct topic_offsets *)base)->log);
}

static void close_topic(struct offsets *base) {
    struct topic_offsets *self = (struct topic_offsets *)base;
    topic_log_close(self->log);
    json_decref(self->table);
    free(self->only);
    free(self);
}

struct offsets *topic_offsets_open(struct log_spec *spec, const char *only, cv_error *err) {
    struct topic_offsets *self = cv_alloc(1, sizeof *self);
    *self = (struct topic_offsets){
        .base = {refresh, get, list, write_changes, interrupt, close_topic},
        .only = cv_strdup(cv_cstr(only)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .table = json_object(),
    };
    spec->read = read_entry;
    spec->context = self;
    if ((self->log = topic_log_open(spec, err)))
        return &self->base;
    close_topic(&self->base);
    return NULL;
}
