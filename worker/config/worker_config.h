/* worker_config.h - the worker's own settings. */
#ifndef WORKER_CONFIG_WORKER_CONFIG_H
#define WORKER_CONFIG_WORKER_CONFIG_H

#include "worker/config/cluster_config.h"
#include "worker/config/faults.h"
#include <jansson.h>

enum { OFFSETS_IN_FILE, OFFSETS_IN_MEMORY };

struct worker_config {
    cv_config *all; /* Every key, with placeholders resolved. header.converter is always there. */
    cv_arena *arena;
    char *file; /* The properties file that they came from. */

    const struct cluster_config *cluster; /* NULL in standalone mode. */

    cv_list plugin_path, config_providers, allowed_paths;
    cv_str key_converter, value_converter, header_converter, offset_file;
    int64_t offset_flush_interval_ms, offset_flush_timeout_ms, task_shutdown_timeout_ms;
    int64_t restart_backoff_ms, restart_backoff_max_ms;
    int64_t plugin_timeout_ms; /* For discovery, validation and other short jobs. */
    int64_t once_timeout_ms;
    int32_t max_connectors, offset_storage;
    bool topic_creation, topic_tracking, topic_tracking_reset;
};

/* What any code needs in order to judge a connector's configuration. Only the catalog changes, and
 * only in the supervisor, where each one stays valid. */
struct site {
    const struct worker_config *worker;
    const json_t *_Atomic catalog;
    struct discovery *discovery;   /* NULL in a runner. */
    const json_t *connector_files; /* The paths given on the command line after the worker's. */
    bool once;                     /* So was --once. */
};

/* The table of the settings above. REST's and the Kafka clients' are their own. */
cv_settings worker_settings(void);
cv_settings standalone_settings(void);
/* The worker's plugin.path alone, which is needed before placeholders can be resolved. */
cv_list worker_plugin_path(const cv_config *raw, cv_arena *arena);
/* Copies `resolved`. NULL with a CONFIG error that names the file and the setting. */
struct worker_config *worker_config_new(const char *file, const cv_config *resolved,
                                        bool distributed, cv_error *err);
/* The same, but it goes on after a mistake and records each. */
struct worker_config *worker_config_review(const char *file, const cv_config *resolved,
                                           bool distributed, struct faults *faults);
/* As faults_close, with the place in `file` before the message. */
cv_status worker_faults_close(const char *file, struct faults *faults, cv_error *err);
void worker_config_free(struct worker_config *config);
/* Runs in a runner. Checks the worker's converters and client settings, and logs a warning, with
 * the nearest known name, for each key that nothing uses. */
void worker_config_check(const struct site *site, struct faults *faults);

static inline bool worker_is_exactly_once(const struct worker_config *config) {
    return config->cluster && config->cluster->exactly_once == EXACTLY_ONCE_ENABLED;
}

#endif
