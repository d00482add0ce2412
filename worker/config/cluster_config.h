/* cluster_config.h - the worker's settings for distributed mode. */
#ifndef WORKER_CONFIG_CLUSTER_CONFIG_H
#define WORKER_CONFIG_CLUSTER_CONFIG_H

#include <culvert/config.h>

enum { EXACTLY_ONCE_DISABLED, EXACTLY_ONCE_PREPARING, EXACTLY_ONCE_ENABLED };

struct internal_topic {
    cv_str name;
    int32_t partitions;
    int16_t replication_factor;
};

struct cluster_config {
    cv_str group;
    struct internal_topic configs, offsets, statuses;
    int32_t session_ms, heartbeat_ms, rebalance_ms, sync_ms, unsync_backoff_ms, max_delay_ms;
    int32_t protocol; /* An enum protocol. */
    int32_t exactly_once;
    int32_t key_algorithm, signature_algorithm; /* Places in hmac_names. */
    cv_list verification_algorithms;
    int32_t key_bits, key_ttl_ms;
};

/* Java's names, such as HmacSHA256. Ends with NULL. */
extern const char *const hmac_names[];

cv_settings cluster_settings(void);
/* What the table cannot check. The error is about the setting in `key`. */
cv_status cluster_config_check(const struct cluster_config *config, const char **key,
                               cv_error *err);

#endif
