/* lifecycle.h - how the command line starts and stops the herder. */
#ifndef WORKER_HERDER_LIFECYCLE_H
#define WORKER_HERDER_LIFECYCLE_H

#include "worker/cluster/cluster.h"
#include "worker/herder/herder.h"
#include "worker/launcher/launcher.h"
#include "worker/storage/offset_desk.h"

/* All borrowed until the herder is freed. */
struct herder_parts {
    struct launcher *launcher;
    const struct site *site;
    struct stores *stores;
    struct offset_desk *offsets;
    struct cluster *cluster; /* These two are NULL in standalone mode. */
    struct peers *peers;
    const char *worker_id, *cluster_id;
};

/* Validates a connector from the command line, which needs no herder yet. */
struct reply connector_check_own(struct launcher *launcher, const struct site *site,
                                 const json_t *config);

/* In a cluster it also starts the joining, and is healthy from the first assignment on. */
struct herder *herder_start(const struct herder_parts *parts);
/* Adds one that has been checked. Its paths are not restricted. */
void herder_add_own(struct herder *herder, const json_t *config, enum target_state initial);
/* From now on a standalone worker is healthy. */
void herder_set_ready(struct herder *herder);
/* Stops every connector, giving each task its time to commit. Requests are still answered. */
void herder_stop(struct herder *herder);
void herder_free(struct herder *herder);

#endif
