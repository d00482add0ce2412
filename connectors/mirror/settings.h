/* settings.h - the settings of the three mirror connectors. Each table fills part of one struct,
 * which must be the first member of a task's state. */
#ifndef CONNECTORS_MIRROR_SETTINGS_H
#define CONNECTORS_MIRROR_SETTINGS_H

#include "connectors/mirror/timer.h"
#include <culvert/plugin.h>

#define MIRROR_PACKAGE "org.apache.kafka.connect.mirror."
#define ASSIGNED_PARTITIONS "task.assigned.partitions"
#define ASSIGNED_GROUPS "task.assigned.groups"

enum { SOURCE, TARGET };                  /* The two clusters. */
enum { DEFAULT_POLICY, IDENTITY_POLICY }; /* How copies are named. */

struct settings {
    bool enabled;
    cv_str source_alias, target_alias, source_servers, target_servers;
    int32_t policy;
    cv_str separator;
    bool separator_in_internal_topics;
    int64_t admin_timeout_ms;
    int16_t own_topic_replicas; /* Of the topic that this connector keeps its records in. */

    cv_list topics, excluded_topics;
    int32_t syncs_cluster;
    bool emit_syncs;
    struct schedule refresh, emit;

    /* Of the source connector. */
    int32_t replicas, defaults_cluster;
    cv_list excluded_properties;
    bool copy_heartbeats;
    int64_t offset_lag_max;
    struct schedule sync_configs, sync_acls;

    /* Of the checkpoint connector. */
    cv_list groups, excluded_groups;
    struct schedule sync_groups;
};

/* It is also its descriptor's `data`. */
struct table {
    cv_settings settings;
    cv_status (*validate)(const void *state, cv_task *, cv_error *);
};
extern const struct table source_table, checkpoint_table, heartbeat_table;

/* For a connector, whose state the worker does not bind. */
cv_status settings_bind(cv_task *task, struct settings *settings, cv_error *err);
/* The Java settings of a client for one cluster and role, in a config that you free. */
cv_config *settings_of_client(cv_task *task, int cluster, int role);

#endif
