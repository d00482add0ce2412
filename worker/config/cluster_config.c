/* cluster_config.c - the table of distributed mode's settings. */
#include "worker/config/cluster_config.h"

#define BIND(key, field) CV_BIND(key, struct cluster_config, field)

const char *const hmac_names[] = {"HmacSHA1",   "HmacSHA224", "HmacSHA256",
                                  "HmacSHA384", "HmacSHA512", NULL};

static const cv_setting settings[] = {
    {BIND("group.id", group), .required = true, .non_empty = true,
     .doc = "The name that the workers of one cluster share."},
    {BIND("config.storage.topic", configs.name), .required = true, .non_empty = true,
     .doc = "The topic that keeps configurations."},
    {BIND("offset.storage.topic", offsets.name), .required = true, .non_empty = true,
     .doc = "The topic that keeps source offsets."},
    {BIND("status.storage.topic", statuses.name), .required = true, .non_empty = true,
     .doc = "The topic that keeps statuses."},
    {BIND("config.storage.replication.factor", configs.replication_factor), .fallback = "3",
     .min = "-1",
     .doc = "For creating that topic; -1 is the brokers' default. Other config.storage.* keys "
            "become settings of the topic, and likewise for the other two."},
    {BIND("offset.storage.replication.factor", offsets.replication_factor), .fallback = "3",
     .min = "-1", .doc = "The same for offsets."},
    {BIND("status.storage.replication.factor", statuses.replication_factor), .fallback = "3",
     .min = "-1", .doc = "The same for statuses."},
    {BIND("offset.storage.partitions", offsets.partitions), .fallback = "25", .min = "-1",
     .doc = "For creating the offset topic; -1 is the brokers' default."},
    {BIND("status.storage.partitions", statuses.partitions), .fallback = "5", .min = "-1",
     .doc = "The same for statuses."},
    {BIND("session.timeout.ms", session_ms), .fallback = "10000", .min = "1",
     .doc =
         "A worker that is silent for this long loses its work. Also the default for sinks' consumers."},
    {BIND("heartbeat.interval.ms", heartbeat_ms), .fallback = "3000", .min = "1",
     .doc = "How often a worker reports to the coordinator, and so how soon it learns of a "
            "rebalance. Also the default for sinks' consumers."},
    {BIND("rebalance.timeout.ms", rebalance_ms), .fallback = "60000", .min = "1",
     .doc = "How long a rebalance waits for a worker."},
    {BIND("scheduled.rebalance.max.delay.ms", max_delay_ms), .fallback = "0", .min = "0",
     .doc =
         "How long the work of a worker that has left waits for it to return. Java's default is 300000."},
    {BIND("worker.sync.timeout.ms", sync_ms), .fallback = "3000", .min = "1",
     .doc =
         "How long a worker that is behind may take to read the config topic, before it leaves the group."},
    {BIND("worker.unsync.backoff.ms", unsync_backoff_ms), .fallback = "300000", .min = "0",
     .doc = "The longest that it then stays away. It returns as soon as it has caught up."},
    {BIND("connect.protocol", protocol), .fallback = "sessioned",
     .choices = CV_CHOICES("eager", "compatible", "sessioned"),
     .doc =
         "The newest rebalance protocol to offer. Only sessioned signs requests between workers."},
    {BIND("exactly.once.source.support", exactly_once), .fallback = "disabled",
     .choices = CV_CHOICES("disabled", "preparing", "enabled"),
     .doc = "Write source records and their offsets in transactions. To turn it on in a running "
            "cluster, roll every worker to preparing first."},
    {BIND("inter.worker.key.generation.algorithm", key_algorithm), .fallback = "HmacSHA256",
     .choices = hmac_names, .doc = "The kind of session key that a leader makes."},
    {BIND("inter.worker.key.size", key_bits), .min = "8", .max = "65536",
     .doc = "Its size in bits; by default the algorithm's own."},
    {BIND("inter.worker.key.ttl.ms", key_ttl_ms), .fallback = "3600000", .min = "0",
     .doc = "How long a session key is used; 0 for ever."},
    {BIND("inter.worker.signature.algorithm", signature_algorithm), .fallback = "HmacSHA256",
     .choices = hmac_names, .doc = "How this worker signs its requests to the leader."},
    {BIND("inter.worker.verification.algorithms", verification_algorithms),
     .fallback = "HmacSHA256", .choices = hmac_names, .non_empty = true,
     .doc = "The signatures that it accepts."},
};

cv_settings cluster_settings(void) { return (cv_settings)CV_SETTINGS(settings); }

cv_status cluster_config_check(const struct cluster_config *config, const char **key,
                               cv_error *err) {
    *key = "heartbeat.interval.ms";
    if (config->heartbeat_ms >= config->session_ms) {
        cv_fail(err, CV_ERR_CONFIG,
                "heartbeat.interval.ms (%d) must be below session.timeout.ms (%d)",
                config->heartbeat_ms, config->session_ms);
        return cv_hint(err, "A third of it is usual.");
    }
    const struct internal_topic *topics[] = {&config->configs, &config->offsets, &config->statuses};
    const char *const keys[] = {"config.storage.topic", "offset.storage.topic",
                                "status.storage.topic"};
    for (size_t i = 0; i < CV_COUNT(topics); i++) {
        size_t next = (i + 1) % CV_COUNT(topics);
        *key = keys[i];
        if (!cv_topic_is_valid(topics[i]->name))
            return cv_fail(err, CV_ERR_CONFIG, "%s: \"%s\" is not a valid topic name", keys[i],
                           topics[i]->name.data);
        if (cv_str_equal(topics[i]->name, topics[next]->name)) {
            cv_fail(err, CV_ERR_CONFIG, "%s and %s name the same topic", keys[i], keys[next]);
            return cv_hint(err, "Give each its own.");
        }
    }
    return CV_OK;
}
