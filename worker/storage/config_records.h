/* config_records.h - adds the records of Connect's config topic up to a state. It has no lock. */
#ifndef WORKER_STORAGE_CONFIG_RECORDS_H
#define WORKER_STORAGE_CONFIG_RECORDS_H

#include "worker/storage/config_store.h"

/* Each key is one of these, and then a name. */
#define KEY_CONNECTOR "connector-"
#define KEY_TARGET "target-state-"
#define KEY_TASK "task-"
#define KEY_COMMIT "commit-"
#define KEY_FENCING "tasks-fencing-"
#define KEY_RESTART "restart-connector-"
#define KEY_LOGGER "logger-cluster-"
#define KEY_SESSION "session-key"

extern const char *const target_names[];

/* All by connector. Entries are replaced, never changed, so that readers can share them. */
struct config_state {
    int64_t position;
    json_t *connectors;
    json_t *targets;  /* After compaction one can come before its connector. */
    json_t *pending;  /* And by number: the task records that await their commit. */
    json_t *orphans;  /* The committed tasks that have come before their connector. */
    json_t *fencings; /* They outlive their connectors, as producers may. */
    json_t *session_key;
};

void config_state_init(struct config_state *state);
void config_state_free(struct config_state *state);
/* `value` is NULL for a tombstone. Passes over a record that makes no sense, as Java does. Returns
 * the event for the listener, if there is one. */
json_t *config_state_apply(struct config_state *state, const char *key, json_t *value,
                           int64_t position, bool trusted);
/* At the topic's end, tasks that still have no connector are a deleted one's. */
void config_state_forget_orphans(struct config_state *state);
struct wanted config_state_get(const struct config_state *state, const char *name);

#endif
