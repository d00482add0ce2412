/* settings.c - the mirror connectors' tables, and the checks beyond them. */
#include "connectors/mirror/settings.h"

#include "connectors/mirror/names.h"
#include <culvert/kafka.h>

#define BIND(key, field) CV_BIND(key, struct settings, field)
#define CLUSTERS CV_CHOICES("source", "target")

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): `field` is a designator. */
#define SCHEDULE(stem, field, on, interval, what)                                                  \
    {BIND(stem ".enabled", field.enabled), .fallback = (on), .doc = (what)},                       \
    {BIND(stem ".interval.seconds", field.seconds), .fallback = (interval),                        \
     .doc = "How often to do that."}
/* NOLINTEND(bugprone-macro-parentheses) */
#define PATTERNS(key, field, default_list, what)                                                   \
    {BIND(key, field), .fallback = (default_list), .repeats = true, .importance = CV_HIGH,         \
     .doc = (what)}
#define REPLICAS(key)                                                                              \
    {BIND(key, own_topic_replicas), .fallback = "3", .min = "-1",                                  \
     .doc = "For that topic, when it is created. -1 is the brokers' default."}
#define JAVA_CLASS(key, class)                                                                     \
    {.name = (key), .fallback = (class), .refused = "Culvert cannot load Java classes. Remove it."}
#define RENAMED(key, now) {.name = (key), .refused = "Since Kafka 4 it is called " now "."}
#define CLIENT(prefix, what) {.name = (prefix), .doc = (what)}
#define CLUSTER(side)                                                                              \
    {.name = side ".cluster.security.protocol", .importance = CV_MEDIUM,                           \
     .doc = "As in a Java client, for the " side " cluster."},                                     \
    CLIENT(side ".cluster.ssl.", "Its TLS settings."),                                             \
    CLIENT(side ".cluster.sasl.", "Its login settings."),                                          \
    CLIENT(side ".consumer.", "Java consumer settings for the " side " cluster."),                 \
    CLIENT(side ".producer.", "Java producer settings for offset syncs on the " side " cluster."), \
    CLIENT(side ".admin.", "Java admin settings for the " side " cluster.")

#define COMMON_ROWS                                                                                \
    {BIND("source.cluster.alias", source_alias), .required = true, .importance = CV_HIGH,          \
     .doc = "The name of the cluster that is read. Copies of its topics start with it."},          \
    {BIND("target.cluster.alias", target_alias), .fallback = "target", .importance = CV_HIGH,      \
     .doc = "The name of the cluster that is written to."},                                        \
    {BIND("source.cluster.bootstrap.servers", source_servers), .importance = CV_HIGH,              \
     .doc = "The brokers to read from."},                                                          \
    {BIND("target.cluster.bootstrap.servers", target_servers), .importance = CV_HIGH,              \
     .doc = "Where topics are created. Records go through the worker's producer, so these must be brokers of the cluster that it writes to."}, \
    CLUSTER("source"),                                                                             \
    CLUSTER("target"),                                                                             \
    CLIENT("consumer.", "Java consumer settings for both clusters."),                              \
    CLIENT("producer.", "Java producer settings for offset syncs on either cluster."),             \
    CLIENT("admin.", "Java admin settings for both clusters."),                                    \
    {BIND("enabled", enabled), .fallback = "true", .doc = "With false, there are no tasks."},      \
    {BIND("admin.timeout.ms", admin_timeout_ms), .fallback = "60000",                              \
     .doc = "How long one admin request may take."},                                               \
    {BIND("replication.policy.class", policy), .fallback = MIRROR_PACKAGE "DefaultReplicationPolicy", \
     .choices = CV_CHOICES(MIRROR_PACKAGE "DefaultReplicationPolicy", MIRROR_PACKAGE "IdentityReplicationPolicy"), \
     .doc = "The default puts the source's alias before a topic's name. The identity policy keeps the name, and cannot stop a cycle."}, \
    {BIND("replication.policy.separator", separator), .fallback = ".",                             \
     .doc = "Stands between the alias and the topic's name."},                                     \
    {BIND("replication.policy.internal.topic.separator.enabled", separator_in_internal_topics),    \
     .fallback = "true", .doc = "Use it in the names of the offset sync and checkpoint topics too."}, \
    JAVA_CLASS("forwarding.admin.class", "org.apache.kafka.clients.admin.ForwardingAdmin")

#define TOPIC_ROWS                                                                                 \
    PATTERNS("topics", topics, ".*", "The topics to mirror, as names or regular expressions."),    \
    PATTERNS("topics.exclude", excluded_topics, "mm2.*\\.internal, .*\\.replica, __.*",            \
             "Topics to leave out, even if they match."),                                          \
    {BIND("emit.offset-syncs.enabled", emit_syncs), .fallback = "true",                            \
     .doc = "Record which offsets records get in their copies. Checkpoints need that."},           \
    {BIND("offset-syncs.topic.location", syncs_cluster), .fallback = "source", .choices = CLUSTERS, \
     .doc = "The cluster that holds the offset syncs."},                                           \
    RENAMED("topics.blacklist", "topics.exclude"),                                                 \
    JAVA_CLASS("topic.filter.class", MIRROR_PACKAGE "DefaultTopicFilter")

static const cv_setting source_rows[] = {
    COMMON_ROWS,
    TOPIC_ROWS,
    REPLICAS("offset-syncs.topic.replication.factor"),
    {BIND("offset.lag.max", offset_lag_max), .fallback = "100",
     .doc = "How many records of a partition may pass between two offset syncs."},
    {BIND("replication.factor", replicas), .fallback = "2", .min = "-1", .max = "32767",
     .doc = "For the copies of topics, when they are created. -1 is the brokers' default."},
    {BIND("heartbeats.replication.enabled", copy_heartbeats), .fallback = "true",
     .doc = "Mirror heartbeat topics even if `topics` leaves them out."},
    SCHEDULE("refresh.topics", refresh, "true", "600", "Look for new topics and partitions."),
    SCHEDULE("sync.topic.configs", sync_configs, "true", "600", "Give copies the settings of their originals."),
    PATTERNS("config.properties.exclude", excluded_properties,
             "follower.replication.throttled.replicas, leader.replication.throttled.replicas, "
             "message.timestamp.difference.max.ms, log.message.timestamp.before.max.ms, "
             "log.message.timestamp.after.max.ms, message.timestamp.type, "
             "unclean.leader.election.enable, min.insync.replicas",
             "Topic settings that are not copied."),
    {BIND("use.defaults.from", defaults_cluster), .fallback = "target", .choices = CLUSTERS,
     .doc = "Whose defaults hold for the settings that a topic does not set."},
    SCHEDULE("sync.topic.acls", sync_acls, "true", "600", "Give copies the ACLs of their originals, without the right to write."),
    RENAMED("config.properties.blacklist", "config.properties.exclude"),
    JAVA_CLASS("config.property.filter.class", MIRROR_PACKAGE "DefaultConfigPropertyFilter"),
};

static const cv_setting checkpoint_rows[] = {
    COMMON_ROWS,
    TOPIC_ROWS,
    PATTERNS("groups", groups, ".*", "The consumer groups to follow, as names or regular expressions."),
    PATTERNS("groups.exclude", excluded_groups, "console-consumer-.*, connect-.*, __.*",
             "Groups to leave out, even if they match."),
    SCHEDULE("refresh.groups", refresh, "true", "600", "Look for new groups."),
    SCHEDULE("emit.checkpoints", emit, "true", "60", "Write translated offsets to the checkpoint topic."),
    REPLICAS("checkpoints.topic.replication.factor"),
    SCHEDULE("sync.group.offsets", sync_groups, "false", "60", "Also commit them on the target, for groups that have no members there."),
    RENAMED("groups.blacklist", "groups.exclude"),
    JAVA_CLASS("group.filter.class", MIRROR_PACKAGE "DefaultGroupFilter"),
};

static const cv_setting heartbeat_rows[] = {
    COMMON_ROWS,
    SCHEDULE("emit.heartbeats", emit, "true", "1", "Write a record to the topic `heartbeats`."),
    REPLICAS("heartbeats.topic.replication.factor"),
};
/* clang-format on */

enum {
    CLUSTER_LAYER,
    ROLE_LAYER,
    OWN_LAYER,
    LAYER_COUNT
}; /* Of a client's settings, lowest first. */

static const char *prefix_of(cv_task *task, int cluster, int role, int layer) {
    static const char *const roles[] = {
        [CV_PRODUCER] = "producer.", [CV_CONSUMER] = "consumer.", [CV_ADMIN] = "admin."};
    if (layer == ROLE_LAYER)
        return roles[role];
    return cv_str_format(cv_task_arena(task), "%s.%s", cluster == SOURCE ? "source" : "target",
                         layer == CLUSTER_LAYER ? "cluster." : roles[role])
        .data;
}

static void add_layer(cv_task *task, const char *prefix, int layer, cv_config *client) {
    cv_config *given = cv_config_subset(cv_task_config(task), prefix);
    for (size_t i = 0; i < cv_config_count(given); i++) {
        cv_str key = cv_cstr(cv_config_key_at(given, i));
        bool connects = cv_str_is(key, "bootstrap.servers") ||
                        cv_str_is(key, "security.protocol") || cv_str_starts_with(key, "ssl.") ||
                        cv_str_starts_with(key, "sasl.");
        bool is_no_clients = cv_str_starts_with(key, "override.") || cv_str_is(key, "timeout.ms") ||
                             cv_str_is(key, "poll.timeout.ms");
        if (layer == CLUSTER_LAYER ? connects : !is_no_clients)
            cv_config_set(client, key.data, cv_config_value_at(given, i));
    }
    cv_config_free(given);
}

cv_config *settings_of_client(cv_task *task, int cluster, int role) {
    cv_config *client = cv_config_new();
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        add_layer(task, prefix_of(task, cluster, role, layer), layer, client);
    return client;
}

static void check_client(cv_task *task, int cluster, int role) {
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        const char *prefix = prefix_of(task, cluster, role, layer);
        cv_config *given = cv_config_new();
        add_layer(task, prefix, layer, given);
        cv_client_check(task,
                        &(cv_client_options){.role = role, .settings = given, .prefix = prefix});
        cv_config_free(given);
    }
}

static void check_admin(cv_task *task, int cluster) {
    cv_config *admin = settings_of_client(task, cluster, CV_ADMIN);
    if (!cv_config_get(admin, "bootstrap.servers"))
        cv_task_refuse(task,
                       cluster == SOURCE ? "source.cluster.bootstrap.servers"
                                         : "target.cluster.bootstrap.servers",
                       "It is required: the mirror connectors take no addresses from the worker");
    cv_config_free(admin);
    check_client(task, cluster, CV_ADMIN);
}

static void check_patterns(cv_task *task, const char *key, cv_list patterns) {
    cv_error err;
    struct filter filter;
    if (filter_init(&filter, patterns, (cv_list){0}, cv_task_arena(task), &err) != CV_OK)
        cv_task_refuse(task, key, "%s", err.message);
}

static cv_status validate_heartbeats(const void *state, cv_task *task, cv_error *err) {
    if (((const struct settings *)state)->enabled)
        check_admin(task, TARGET);
    return CV_OK;
}

static void check_topics(const struct settings *self, cv_task *task) {
    check_admin(task, SOURCE);
    check_admin(task, TARGET);
    check_patterns(task, "topics", self->topics);
    check_patterns(task, "topics.exclude", self->excluded_topics);
    if (!cv_topic_is_valid(name_of_checkpoints(self, cv_task_arena(task))))
        cv_task_refuse(task, "source.cluster.alias",
                       "With replication.policy.separator, it makes no valid topic name");
    if (self->emit_syncs && !cv_topic_is_valid(name_of_syncs(self, cv_task_arena(task))))
        cv_task_refuse(task, "target.cluster.alias",
                       "With replication.policy.separator, it makes no valid topic name");
}

static cv_status validate_source(const void *state, cv_task *task, cv_error *err) {
    const struct settings *self = state;
    if (!self->enabled)
        return CV_OK;
    check_topics(self, task);
    check_client(task, SOURCE, CV_CONSUMER);
    if (self->emit_syncs)
        check_client(task, self->syncs_cluster, CV_PRODUCER);
    check_patterns(task, "config.properties.exclude", self->excluded_properties);
    if (self->policy == IDENTITY_POLICY && self->source_servers.size > 0 &&
        cv_str_equal(self->source_servers, self->target_servers) &&
        cv_cstr(cv_config_get(cv_task_config(task), "transforms")).size == 0)
        cv_task_refuse(
            task, "replication.policy.class",
            "Both clusters have the same brokers, so each topic would be copied into itself for ever");
    return CV_OK;
}

static cv_status validate_checkpoints(const void *state, cv_task *task, cv_error *err) {
    const struct settings *self = state;
    if (!self->enabled)
        return CV_OK;
    check_topics(self, task);
    check_client(task, self->syncs_cluster, CV_CONSUMER);
    check_client(task, TARGET, CV_CONSUMER);
    check_patterns(task, "groups", self->groups);
    check_patterns(task, "groups.exclude", self->excluded_groups);
    if (!self->emit.enabled)
        cv_task_refuse(task, "emit.checkpoints.enabled",
                       "Without checkpoints this connector has no work. Set enabled=false instead");
    if (!self->emit_syncs)
        cv_task_refuse(task, "emit.offset-syncs.enabled", "Checkpoints are made from offset syncs");
    return CV_OK;
}

const struct table source_table = {CV_SETTINGS(source_rows), validate_source};
const struct table checkpoint_table = {CV_SETTINGS(checkpoint_rows), validate_checkpoints};
const struct table heartbeat_table = {CV_SETTINGS(heartbeat_rows), validate_heartbeats};

cv_status settings_bind(cv_task *task, struct settings *settings, cv_error *err) {
    const struct table *table = cv_task_data(task);
    return cv_settings_bind(table->settings, cv_task_config(task), cv_task_arena(task), settings,
                            err);
}
