/* mirror.h - the three connectors' descriptors, and what their tasks have in common. */
#ifndef CONNECTORS_MIRROR_MIRROR_H
#define CONNECTORS_MIRROR_MIRROR_H

#include "connectors/mirror/settings.h"

/* The entry point completes each from its table. */
extern const cv_source mirror_source, mirror_checkpoints, mirror_heartbeats;
extern const cv_connector mirror_source_connector, mirror_checkpoint_connector;

/* Deals `work`, a list with commas, out to at most `max_tasks` tasks, under `key`. */
void plan_shares(cv_plan *plan, int max_tasks, const char *key, cv_str work);

/* A source partition with its members in Java's order. `texts` holds two names, each followed by
 * its value; `partition` is left out if it is CV_NONE. Borrows the values. */
cv_value source_partition(const cv_str texts[4], int32_t partition, cv_arena *arena);
/* Adds a checkpoint or a heartbeat, whose offset is always {"offset": 0}. */
void add_own_record(cv_batch *batch, cv_str topic, cv_value partition, cv_str key, cv_str value,
                    int64_t time);

/* What a connector's offsets look like. */
struct offset_shape {
    const char *texts[2]; /* The members of a partition that are strings. */
    bool has_partition, always_zero;
};

cv_status check_offsets(const struct offset_shape *shape, const cv_offset *offsets, size_t count,
                        bool *managed, cv_error *err);

#endif
