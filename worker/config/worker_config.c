/* worker_config.c - the table of the worker's own settings, and their binding. */
#include "worker/config/worker_config.h"
#include "worker/config/files.h"
#include "worker/config/guard.h"
#include "worker/config/lists.h"

#include <stdlib.h>

#define BIND(key, field) CV_BIND(key, struct worker_config, field)

static const cv_setting settings[] = {
    {BIND("bootstrap.servers", bootstrap_servers), .required = true, .non_empty = true,
     .repeats = true, .doc = "Brokers to make first contact with, each as host:port."},
    {BIND("key.converter", key_converter), .required = true, .names_plugin = true,
     .doc = "The converter of keys, for connectors that name none. Its options follow as "
            "key.converter.*."},
    {BIND("value.converter", value_converter), .required = true, .names_plugin = true,
     .doc = "The same for values."},
    {BIND("header.converter", header_converter), .names_plugin = true,
     .fallback = "org.apache.kafka.connect.storage.SimpleHeaderConverter",
     .doc = "The same for headers."},
    {.name = "key.converter.plugin.version",
     .doc = "An exact version of key.converter, or a range such as [4.0,5.0)."},
    {.name = "value.converter.plugin.version", .doc = "The same for value.converter."},
    {.name = "header.converter.plugin.version", .doc = "The same for header.converter."},
    {BIND("offset.storage.file.filename", offset_file), .required = true, .non_empty = true,
     .doc = "The file that keeps source offsets, in Java's format."},
    {BIND("offset.flush.interval.ms", offset_flush_interval_ms), .fallback = "60000", .min = "0",
     .doc = "How often tasks commit their offsets."},
    {BIND("offset.flush.timeout.ms", offset_flush_timeout_ms), .fallback = "5000", .min = "0",
     .doc = "How long a commit may take."},
    {BIND("task.shutdown.graceful.timeout.ms", task_shutdown_timeout_ms), .fallback = "5000",
     .min = "0", .doc = "How long tasks have to stop before their runner is killed."},
    {BIND("task.restart.backoff.ms", restart_backoff_ms), .fallback = "1000", .min = "1",
     .doc = "The pause before a task restarts after an outage or a crash. It doubles each time. "
            "Not in Java."},
    {BIND("task.restart.backoff.max.ms", restart_backoff_max_ms), .fallback = "60000", .min = "1",
     .doc = "The longest such pause. Not in Java."},
    {.name = "plugin.path",
     .type = CV_SETTING_LIST,
     .repeats = true,
     .doc = "Folders with further plugins. Jars and folders that do not exist are passed over."},
    {BIND("plugin.timeout.ms", plugin_timeout_ms), .fallback = "60000", .min = "1",
     .doc = "How long a plugin may take to load, to validate or to provide a value. Not in Java."},
    {BIND("connectors.max", max_connectors), .fallback = "1000", .min = "1",
     .doc = "How many connectors the worker accepts. Not in Java."},
    {.name = "file.allowed.paths",
     .type = CV_SETTING_LIST,
     .repeats = true,
     .doc = "The folders whose files a connector created over REST may use. By default the "
            "temporary folder, and the working folder unless that is the root or a home folder. "
            "Empty, it allows none. Not in Java."},
    {.name = "config.providers",
     .type = CV_SETTING_LIST,
     .repeats = true,
     .doc = "Names for ${NAME:path:key} placeholders. Each needs config.providers.NAME.class, and "
            "takes its options as config.providers.NAME.param.*."},
    {.name = "connector.client.config.override.policy",
     .fallback = "All",
     .doc = "Which Kafka client settings a connector may override: All, None, Allowlist or "
            "Principal. Any other class is refused."},
    {.name = "connector.client.config.override.allowlist",
     .type = CV_SETTING_LIST,
     .repeats = true,
     .doc = "The client settings that the policy Allowlist permits."},
    {BIND("topic.creation.enable", topic_creation), .fallback = "true",
     .doc = "Let source connectors create topics by their topic.creation.* rules."},
    {BIND("topic.tracking.enable", topic_tracking), .fallback = "true",
     .doc = "Keep a list of the topics that each connector has used."},
    {BIND("topic.tracking.allow.reset", topic_tracking_reset), .fallback = "true",
     .doc = "Let that list be emptied over REST."},
};

cv_settings worker_settings(void) { return (cv_settings)CV_SETTINGS(settings); }

cv_list worker_plugin_path(const cv_config *raw, cv_arena *arena) {
    return list_parse(cv_config_get(raw, "plugin.path"), arena);
}

static cv_status bind(struct worker_config *config, cv_error *err) {
    for (const cv_setting *row = settings; row < settings + CV_COUNT(settings); row++) {
        const char *value = cv_config_get(config->all, row->name);
        if (cv_setting_bind(row, value, config->arena, config, err) == CV_OK)
            continue;
        if (!value && cv_config_get(config->all, "connector.class"))
            cv_hint(err, "This looks like a connector's file. The worker's comes first.");
        else if (!value)
            cv_hint(err, "Add it to the file. %s", row->doc);
        char *place = worker_file_locate(config->file, row->name);
        cv_wrap(err, "%s", place);
        free(place);
        return err->status;
    }
    return CV_OK;
}

struct worker_config *worker_config_new(const char *file, const cv_config *resolved,
                                        cv_error *err) {
    struct worker_config *config = cv_alloc(1, sizeof *config);
    config->all = cv_config_copy(resolved);
    config->arena = cv_arena_new();
    config->file = cv_strdup(cv_cstr(file));
    if (bind(config, err) != CV_OK) {
        worker_config_free(config);
        return NULL;
    }
    cv_config_set(config->all, "header.converter", config->header_converter.data);
    const char *allowed = cv_config_get(resolved, "file.allowed.paths");
    cv_arena *arena = config->arena;
    config->plugin_path = worker_plugin_path(resolved, arena);
    config->config_providers = list_parse(cv_config_get(resolved, "config.providers"), arena);
    config->allowed_paths = allowed ? list_parse(allowed, arena) : guard_default_paths(arena);
    return config;
}

void worker_config_free(struct worker_config *config) {
    if (!config)
        return;
    cv_config_free(config->all);
    cv_arena_free(config->arena);
    free(config->file);
    free(config);
}
