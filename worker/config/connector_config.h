/* connector_config.h - a connector's configuration, resolved and taken apart. Loads plugins, so it
 * is for runners only. */
#ifndef WORKER_CONFIG_CONNECTOR_CONFIG_H
#define WORKER_CONFIG_CONNECTOR_CONFIG_H

#include "worker/config/faults.h"
#include "worker/config/worker_config.h"
#include <culvert/plugin.h>

/* A plugin that a configuration names, with its own settings. */
struct choice {
    const cv_plugin *plugin;
    cv_config *config;   /* Without the prefix. */
    const char *setting; /* The key that names it: "value.converter", "transforms.a.type". */
    const char *prefix;  /* Of its settings: "value.converter.", "transforms.a.". */
    bool from_worker;    /* The connector names none, so this is the worker's. */
};

struct step {
    const char *alias;
    struct choice transform;
    struct choice predicate; /* Its plugin is NULL when there is none. */
    bool negate;
};

enum { TOLERATE_NONE, TOLERATE_ALL };
enum { EXACTLY_ONCE_REQUIRED, EXACTLY_ONCE_REQUESTED };
enum { BOUNDARY_INTERVAL, BOUNDARY_POLL, BOUNDARY_CONNECTOR };
enum { START_UNSET = -3, START_EARLIEST, START_LATEST };

struct connector_config {
    cv_config *resolved;
    cv_arena *arena;
    const cv_plugin *plugin; /* A cv_source or a cv_sink. */
    bool trusted;            /* From the command line. */

    cv_str name;
    int32_t tasks_max;
    bool tasks_max_enforce;
    struct choice key_converter, value_converter, header_converter;
    struct step *steps;
    size_t step_count;
    struct choice *predicates; /* One for each of predicate_aliases, used by a step or not. */
    cv_list predicate_aliases;

    int32_t tolerance;
    int64_t retry_timeout_ms, retry_delay_max_ms;
    bool log_errors, log_messages;
    int64_t trigger_interval_ms;

    /* Sources. */
    int32_t exactly_once, boundary;
    int64_t boundary_interval_ms;
    cv_str offsets_topic;      /* Null when unset. */
    struct choice partitioner; /* Its plugin is NULL when the producer chooses. */
    bool synchronous, changed_only;
    int32_t changed_keys;
    int64_t trigger_idle_ms;

    /* Sinks. */
    cv_str start_from;
    int64_t start_at; /* A time, or one of START_. */
    cv_list topics;
    cv_str topics_regex, dead_letter_topic; /* Empty when unset. */
    int16_t dead_letter_replication;
    bool dead_letter_headers;
};

/* Resolves placeholders and finds every plugin. NULL with a CONFIG error. */
struct connector_config *connector_config_new(const struct site *site, const cv_config *raw,
                                              bool trusted, cv_error *err);
/* The same, but it goes on after a mistake and records each. A plugin that was not found is NULL.
 * Without the connector's own, nothing else is looked at. */
struct connector_config *connector_config_review(const struct site *site, const cv_config *raw,
                                                 bool trusted, struct faults *faults);
/* Whether the connector has a Kafka client in this role: CV_PRODUCER, CV_CONSUMER or CV_ADMIN. */
bool connector_uses_client(const struct connector_config *config, int role);
void connector_config_free(struct connector_config *config);

/* The converter for `part` that `config` names under <prefix>key.converter and so on, or else the
 * worker's. `arena` owns what `choice` points to. */
cv_status converter_choose(const struct site *site, const cv_config *config, const char *prefix,
                           uint32_t part, cv_arena *arena, struct choice *choice, cv_error *err);

#endif
