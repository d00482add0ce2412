/* config.c - strings by name, in the order they were first set. */
#include "plugins/sdk/core/index.h"

#include <culvert/config.h>

#include <stdlib.h>

struct entry {
    char *key, *value;
};

struct cv_config {
    struct entry *entries;
    size_t count, capacity;
    struct index index;
};

static uint32_t *find(const cv_config *config, const char *key) {
    uint32_t *slot = index_first(config->index, cv_str_hash(cv_cstr(key)));
    while (*slot && strcmp(config->entries[*slot - 1].key, key) != 0)
        slot = index_next(config->index, slot);
    return slot;
}

static void resize(cv_config *config, size_t capacity) {
    config->capacity = capacity;
    config->entries = cv_realloc(config->entries, capacity, sizeof *config->entries);
    free(config->index.slots);
    config->index = index_new(capacity);
    for (size_t i = 0; i < config->count; i++)
        *find(config, config->entries[i].key) = (uint32_t)i + 1;
}

cv_config *cv_config_new(void) {
    cv_config *config = cv_alloc(1, sizeof *config);
    resize(config, 8);
    return config;
}

cv_config *cv_config_copy(const cv_config *config) { return cv_config_subset(config, ""); }

cv_config *cv_config_subset(const cv_config *config, const char *prefix) {
    cv_config *subset = cv_config_new();
    size_t size = strlen(prefix);
    for (size_t i = 0; i < config->count; i++) {
        const struct entry *entry = &config->entries[i];
        if (strncmp(entry->key, prefix, size) == 0)
            cv_config_set(subset, entry->key + size, entry->value);
    }
    return subset;
}

void cv_config_free(cv_config *config) {
    if (!config)
        return;
    for (size_t i = 0; i < config->count; i++) {
        free(config->entries[i].key);
        free(config->entries[i].value);
    }
    free(config->entries);
    free(config->index.slots);
    free(config);
}

const char *cv_config_get(const cv_config *config, const char *key) {
    uint32_t found = *find(config, key);
    return found ? config->entries[found - 1].value : NULL;
}

static void remove_at(cv_config *config, size_t at) {
    struct entry *entry = &config->entries[at];
    free(entry->key);
    free(entry->value);
    memmove(entry, entry + 1, (--config->count - at) * sizeof *entry);
    resize(config, config->capacity);
}

void cv_config_set(cv_config *config, const char *key, const char *value) {
    if (value && config->count == config->capacity)
        resize(config, config->capacity * 2);
    uint32_t *slot = find(config, key);
    char *copy = cv_strdup(cv_cstr(value)); /* First, as `value` may be the one it replaces. */
    if (copy && *slot) {
        free(config->entries[*slot - 1].value);
        config->entries[*slot - 1].value = copy;
    } else if (copy) {
        config->entries[config->count++] = (struct entry){cv_strdup(cv_cstr(key)), copy};
        *slot = (uint32_t)config->count;
    } else if (*slot) {
        remove_at(config, *slot - 1);
    }
}

void cv_config_merge(cv_config *config, const cv_config *other) {
    for (size_t i = 0; i < other->count; i++)
        cv_config_set(config, other->entries[i].key, other->entries[i].value);
}

size_t cv_config_count(const cv_config *config) { return config->count; }

const char *cv_config_key_at(const cv_config *config, size_t index) {
    return config->entries[index].key;
}

const char *cv_config_value_at(const cv_config *config, size_t index) {
    return config->entries[index].value;
}
