/* ledger.c - turns commits into checkpoints. */
#include "connectors/mirror/ledger.h"

#include "connectors/mirror/history.h"
#include <stdlib.h>
#include <sys/param.h>

struct group {
    struct entry *entries;
};

struct ledger {
    cv_cache *histories; /* By the key of their syncs. */
    cv_cache *entries;   /* By the key of their checkpoints. */
    cv_cache *groups;    /* By name. */
    cv_arena *names, *scratch;
};

static void release_history(void *history) {
    history_free(history);
    free(history);
}

static void release_entry(void *entry) {
    free((void *)((struct entry *)entry)->checkpoint.metadata.data);
    free(entry);
}

struct ledger *ledger_new(cv_list groups) {
    struct ledger *self = cv_alloc(1, sizeof *self);
    *self = (struct ledger){cv_cache_new(0, release_history), cv_cache_new(0, release_entry),
                            cv_cache_new(0, free), cv_arena_new(), cv_arena_new()};
    for (size_t i = 0; i < groups.count; i++)
        cv_cache_put(self->groups, groups.items[i], cv_alloc(1, sizeof(struct group)));
    return self;
}

void ledger_free(struct ledger *self) {
    if (!self)
        return;
    cv_cache_free(self->histories);
    cv_cache_free(self->entries);
    cv_cache_free(self->groups);
    cv_arena_free(self->names);
    cv_arena_free(self->scratch);
    free(self);
}

bool ledger_take_sync(void *ledger, cv_str key, cv_str value) {
    struct ledger *self = ledger;
    struct offsets sync;
    if (key.size == 0 || !wire_read_sync(value, &sync))
        return false;
    struct history *history = cv_cache_get(self->histories, key);
    if (!history)
        cv_cache_put(self->histories, key, history = cv_alloc(1, sizeof *history));
    history_add(history, sync);
    return true;
}

/* Another task's groups are passed over. */
static void keep(struct ledger *self, cv_str key, const struct checkpoint *checkpoint) {
    struct group *group = cv_cache_get(self->groups, checkpoint->group);
    if (!group)
        return;
    struct entry *entry = cv_cache_get(self->entries, key);
    if (!entry) {
        entry = cv_alloc(1, sizeof *entry);
        *entry = (struct entry){{.group = cv_str_copy(self->names, checkpoint->group),
                                 .topic = cv_str_copy(self->names, checkpoint->topic),
                                 .partition = checkpoint->partition},
                                group->entries};
        cv_cache_put(self->entries, key, group->entries = entry);
    }
    free((void *)entry->checkpoint.metadata.data);
    entry->checkpoint.offsets = checkpoint->offsets;
    entry->checkpoint.metadata =
        cv_str_of(cv_strdup(checkpoint->metadata), checkpoint->metadata.size);
}

bool ledger_take_checkpoint(void *self, cv_str key, cv_str value) {
    struct checkpoint checkpoint;
    if (!wire_read_checkpoint(key, value, &checkpoint))
        return false;
    keep(self, key, &checkpoint);
    return true;
}

bool ledger_translate(struct ledger *self, cv_str topic, struct checkpoint *checkpoint) {
    cv_arena_reset(self->scratch);
    const struct history *history =
        cv_cache_get(self->histories, wire_sync_key(topic, checkpoint->partition, self->scratch));
    if (!history)
        return false;
    cv_str key = wire_checkpoint_key(checkpoint, self->scratch);
    const struct entry *entry = cv_cache_get(self->entries, key);
    struct offsets *now = &checkpoint->offsets;
    now->downstream = history_translate(history, now->upstream);
    struct offsets last = entry ? entry->checkpoint.offsets : (struct offsets){0, -1};
    if (!history_reaches(history, last.downstream)) /* The last one would now skip records. */
        now->downstream = MAX(now->downstream, 0);
    else if (now->upstream >= last.upstream && now->downstream <= last.downstream)
        return false;
    if (now->downstream < 0)
        return false;
    keep(self, key, checkpoint);
    return true;
}

const struct entry *ledger_entries(struct ledger *self, cv_str group) {
    const struct group *found = cv_cache_get(self->groups, group);
    return found ? found->entries : NULL;
}
