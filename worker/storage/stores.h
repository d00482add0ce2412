/* stores.h - a worker's three stores: in memory and a file, or in Connect's three topics. */
#ifndef WORKER_STORAGE_STORES_H
#define WORKER_STORAGE_STORES_H

#include "worker/config/worker_config.h"
#include "worker/storage/config_store.h"
#include "worker/storage/offsets.h"
#include "worker/storage/status_store.h"

struct stores {
    struct config_store *configs;
    struct status_store *statuses;
    struct offsets *offsets; /* Set it to NULL when a desk takes it over. */

    cv_arena *arena;
    struct client_request leader_writer;
};

/* Close them even if this fails. */
cv_status stores_open(struct stores *stores, const struct worker_config *worker,
                      const char *worker_id, cv_error *err);
void stores_close(struct stores *stores);

/* How the worker's file says to create an internal topic. `prefix` is such as "offset.storage.". */
struct new_topic internal_topic_creation(const struct worker_config *worker, const char *prefix,
                                         const struct internal_topic *topic, cv_arena *arena);

#endif
