/* admin.h - requests about the cluster, topics and groups. Each blocks for at most `timeout_ms`,
 * and an outage is CV_ERR_RETRY. */
#ifndef WORKER_KAFKA_ADMIN_H
#define WORKER_KAFKA_ADMIN_H

#include "worker/kafka/client.h"

/* Free the id. Needs only a metadata request. */
cv_status admin_cluster_id(struct client *admin, int timeout_ms, char **id, cv_error *err);

struct new_topic {
    int32_t partitions, replication_factor; /* -1 for the broker's default. */
    const cv_config *settings;              /* May be NULL. */
};
/* Leaves a topic that exists alone, even without the right to create topics. */
cv_status admin_ensure_topic(struct client *admin, const char *topic, const struct new_topic *spec,
                             int timeout_ms, cv_error *err);

struct topic_identity {
    size_t partitions; /* 0 when it does not exist. */
    char id[24];       /* Empty when the brokers are too old to have one. */
};
/* Any client can ask, and asking creates no topic. */
cv_status admin_topic_identity(struct client *client, const char *topic, int timeout_ms,
                               struct topic_identity *identity, cv_error *err);

struct topic_facts {
    size_t partitions;
    char cleanup_policy[32]; /* Empty when the user may not read it. */
};
/* Waits for a topic that was only just created. */
cv_status admin_topic_facts(struct client *admin, const char *topic, int timeout_ms,
                            struct topic_facts *facts, cv_error *err);
/* The high watermarks of a topic's first `count` partitions. Any client can ask. */
cv_status admin_end_offsets(struct client *client, const char *topic, size_t count, int timeout_ms,
                            int64_t *ends, cv_error *err);
/* Where those partitions start, and where they end for this client's isolation level. */
cv_status admin_held_offsets(struct client *client, const char *topic, size_t count, int timeout_ms,
                             int64_t *starts, int64_t *ends, cv_error *err);

/* A group's committed offsets, in `arena`. */
cv_status admin_group_offsets(struct client *admin, const char *group, int timeout_ms,
                              cv_arena *arena, cv_position **offsets, size_t *count, cv_error *err);
/* Sets offsets, and deletes those that are CV_NONE. The group must be empty. */
cv_status admin_alter_group(struct client *admin, const char *group, const cv_position *offsets,
                            size_t count, int timeout_ms, cv_error *err);
/* CV_ERR_RETRY while the group has members. Any client can ask. */
cv_status admin_expect_empty_group(struct client *client, const char *group, int timeout_ms,
                                   cv_error *err);
/* A group that does not exist is no error. */
cv_status admin_delete_group(struct client *admin, const char *group, int timeout_ms,
                             cv_error *err);

#endif
