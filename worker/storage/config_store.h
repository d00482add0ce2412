/* config_store.h - what is wanted: connectors, their tasks and their target states.
 *
 * Every change is a record in the format of Connect's config topic, and the state is what those
 * records add up to. Any thread may call these. Writers must take turns if they check first. */
#ifndef WORKER_STORAGE_CONFIG_STORE_H
#define WORKER_STORAGE_CONFIG_STORE_H

#include "worker/config/files.h"
#include <jansson.h>

struct config_store;

/* One connector at one moment. A revision is the position of the record that made the change. */
struct wanted {
    json_t *entry; /* Holds the rest. NULL when there is no such connector. */
    json_t *config;
    int64_t revision;
    bool trusted; /* From the command line, so its paths are not restricted. */
    enum target_state target;

    json_t *tasks;   /* Their configurations; NULL until they are planned. */
    json_t *applied; /* The connector's configuration that they go with. */
    bool applied_trusted;
    int64_t tasks_revision;
};

/* Told of each change, with no lock held: {"type": "changed", "connector"} or
 * {"type": "restart", "connector", "include_tasks", "only_failed"}. Takes the reference. */
typedef void config_listener(void *context, json_t *event);

struct config_store *config_store_new(config_listener *listener, void *context);
void config_store_free(struct config_store *store);

/* Release the result, even if its entry is NULL. */
struct wanted config_store_get(struct config_store *store, const char *name);
void wanted_release(struct wanted *wanted);
json_t *config_store_names(struct config_store *store);

/* `initial` is written for a new connector only. */
cv_status config_store_put(struct config_store *store, const char *name, const json_t *config,
                           bool trusted, enum target_state initial, cv_error *err);
cv_status config_store_delete(struct config_store *store, const char *name, cv_error *err);
/* Stopping also removes the tasks. */
cv_status config_store_set_target(struct config_store *store, const char *name,
                                  enum target_state target, cv_error *err);
/* Does nothing if these tasks are stored already, for the connector's present configuration. */
cv_status config_store_put_tasks(struct config_store *store, const char *name, const json_t *tasks,
                                 cv_error *err);
cv_status config_store_request_restart(struct config_store *store, const char *name,
                                       bool include_tasks, bool only_failed, cv_error *err);

#endif
