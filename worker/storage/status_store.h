/* status_store.h - what is happening: the states of connectors and tasks, and the topics in use.
 * Any thread may call these, and none of them blocks. */
#ifndef WORKER_STORAGE_STATUS_STORE_H
#define WORKER_STORAGE_STATUS_STORE_H

#include <culvert/batch.h>
#include <jansson.h>

struct status_store;

struct status_store *status_store_new(const char *worker_id);
void status_store_free(struct status_store *store);

/* `task` is CV_NONE for the connector itself. `trace` and `version` may be NULL. */
void status_store_put(struct status_store *store, const char *connector, int task,
                      const char *state, const char *trace, const char *version);
void status_store_remove(struct status_store *store, const char *connector, int task);
/* {"state", "trace", "worker_id", "version"}, which must not be changed; or NULL. */
json_t *status_store_get(struct status_store *store, const char *connector, int task);

void status_store_add_topic(struct status_store *store, const char *connector, int task,
                            const char *topic);
json_t *status_store_topics(struct status_store *store, const char *connector);
void status_store_reset_topics(struct status_store *store, const char *connector);

#endif
