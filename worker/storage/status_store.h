/* status_store.h - what is happening: the states of connectors and tasks, and the topics in use.
 *
 * In a cluster it is kept in Connect's status topic, and a write shows once it has been read back.
 * Any thread may call these, and only the flush blocks. */
#ifndef WORKER_STORAGE_STATUS_STORE_H
#define WORKER_STORAGE_STATUS_STORE_H

#include "worker/storage/topic_log.h"
#include <jansson.h>

struct status_store;

struct status_store *status_store_new(const char *worker_id);
cv_status status_store_attach(struct status_store *store, struct log_spec *spec, cv_error *err);
void status_store_free(struct status_store *store);
/* The group's generation, which goes with each status from now on. */
void status_store_set_generation(struct status_store *store, int32_t generation);
/* Waits for the brokers to have what was written, and gives up quietly. */
void status_store_flush(struct status_store *store, int timeout_ms);

/* `task` is CV_NONE for the connector itself. `trace` and `version` may be NULL. FAILED and
 * UNASSIGNED never replace what another worker wrote in a later generation. */
void status_store_put(struct status_store *store, const char *connector, int task,
                      const char *state, const char *trace, const char *version);
void status_store_remove(struct status_store *store, const char *connector, int task);
/* {"state", "trace", "worker_id", "generation", "version"}, which must not be changed; or NULL. */
json_t *status_store_get(struct status_store *store, const char *connector, int task);
/* Removes the statuses of the units for which `exists` is false. */
void status_store_sweep(struct status_store *store,
                        bool (*exists)(void *context, const char *connector, int task),
                        void *context);

void status_store_add_topic(struct status_store *store, const char *connector, int task,
                            const char *topic);
json_t *status_store_topics(struct status_store *store, const char *connector);
void status_store_reset_topics(struct status_store *store, const char *connector);
/* From now on `forgotten` is called, and must not block, when one of a connector's topics is reset.
 */
void status_store_listen(struct status_store *store,
                         void (*forgotten)(void *context, const char *connector), void *context);

#endif
