/* config_store.h - what is wanted: connectors, their tasks and their target states.
 *
 * Every change is a record in the format of Connect's config topic, and the state is what those
 * records add up to. A standalone worker has no such topic, and applies them at once. Any thread
 * may call these. A write returns when its effect can be read. */
#ifndef WORKER_STORAGE_CONFIG_STORE_H
#define WORKER_STORAGE_CONFIG_STORE_H

#include "worker/config/files.h"
#include "worker/storage/topic_log.h"
#include <jansson.h>

struct config_store;

/* One connector at one moment. A revision is the position just after the record of that change. */
struct wanted {
    json_t *entry; /* Holds the rest. NULL when there is no such connector. */
    json_t *config;
    int64_t revision;
    bool trusted; /* From the command line, so its paths are not restricted. */
    enum target_state target;

    json_t *tasks;   /* Their configurations; NULL until a complete set is stored. */
    json_t *applied; /* The connector's configuration that they go with. */
    bool applied_trusted;
    int64_t tasks_revision;
    bool adopted; /* They came before the connector, so Java workers may lack them. */

    bool needs_fencing;   /* Producers of earlier tasks may still be able to write. */
    int64_t fenced_tasks; /* How many tasks there were at the last fencing. */
};

/* Told of each change from now on, in order. It must not block. Takes the reference to one of:
 *   {"type": "changed", "connector"}, with "rebalance", its position, if the set of units changes
 *   {"type": "restart", "connector", "include_tasks", "only_failed"}
 *   {"type": "level", "logger", "level"} */
typedef void config_listener(void *context, json_t *event);

struct config_store *config_store_new(void);
/* Keeps the store in a topic, and reads that to its end. With a `leader_writer`, which must outlive
 * the store, the leader's writes are transactions. */
cv_status config_store_attach(struct config_store *store, struct log_spec *spec,
                              const struct client_request *leader_writer, cv_error *err);
void config_store_listen(struct config_store *store, config_listener *listener, void *context);
void config_store_interrupt(struct config_store *store);
void config_store_free(struct config_store *store);

/* Reads. */

cv_status config_store_catch_up(struct config_store *store, int timeout_ms, cv_error *err);
/* Release the result, even if its entry is NULL. */
struct wanted config_store_get(struct config_store *store, const char *name);
void wanted_release(struct wanted *wanted);
json_t *config_store_names(struct config_store *store);
/* Connect's config offset: the position after the last record read, or -1. */
int64_t config_store_position(struct config_store *store);
/* At one `position`: {name: {"config", "tasks"}}. The entries must not be changed. */
json_t *config_store_snapshot(struct config_store *store, int64_t *position);
/* {"key", "algorithm", "creation-timestamp"}, or NULL. */
json_t *config_store_session_key(struct config_store *store);

/* Writes that any worker may make. */

/* Stopping also removes the tasks, which is the leader's to do. */
cv_status config_store_set_target(struct config_store *store, const char *name,
                                  enum target_state target, cv_error *err);
cv_status config_store_set_level(struct config_store *store, const char *logger, const char *level,
                                 cv_error *err);

/* The leader's writes. It takes its turn, which brings the store up to date, checks, and writes. */

/* The turn is taken only if this succeeds. */
cv_status config_store_take_turn(struct config_store *store, cv_error *err);
void config_store_end_turn(struct config_store *store);
/* For a worker that is no longer the leader. */
void config_store_resign(struct config_store *store);

/* `initial` is written for a new connector only. */
cv_status config_store_put(struct config_store *store, const char *name, const json_t *config,
                           bool trusted, enum target_state initial, cv_error *err);
cv_status config_store_delete(struct config_store *store, const char *name, cv_error *err);
cv_status config_store_put_tasks(struct config_store *store, const char *name, const json_t *tasks,
                                 cv_error *err);
cv_status config_store_put_fencing(struct config_store *store, const char *name, size_t task_count,
                                   cv_error *err);
cv_status config_store_request_restart(struct config_store *store, const char *name,
                                       bool include_tasks, bool only_failed, cv_error *err);
/* Takes the reference. */
cv_status config_store_put_session_key(struct config_store *store, json_t *key, cv_error *err);

/* Whether these tasks are stored already, for the connector's present configuration. */
bool wanted_has_tasks(const struct wanted *wanted, const json_t *tasks);

#endif
