/* worker_settings.c - the table of the worker's own settings. */
#include "worker/config/worker_config.h"

#define BIND(key, field) CV_BIND(key, struct worker_config, field)

static const cv_setting settings[] = {
    {.name = "bootstrap.servers",
     .type = CV_SETTING_LIST,
     .required = true,
     .non_empty = true,
     .repeats = true,
     .doc = "Brokers to make first contact with, each as host:port."},
    {BIND("key.converter", key_converter), .required = true, .names_plugin = true,
     .doc = "The converter of keys, for connectors that name none. Its options follow as "
            "key.converter.*."},
    {BIND("value.converter", value_converter), .required = true, .names_plugin = true,
     .doc = "The converter of values, with its options as value.converter.*."},
    {BIND("header.converter", header_converter), .names_plugin = true,
     .fallback = "org.apache.kafka.connect.storage.SimpleHeaderConverter",
     .doc = "The converter of headers, with its options as header.converter.*."},
    {.name = "key.converter.plugin.version",
     .doc = "An exact version of key.converter, or a range such as [4.0,5.0)."},
    {.name = "value.converter.plugin.version", .doc = "The same for value.converter."},
    {.name = "header.converter.plugin.version", .doc = "The same for header.converter."},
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

/* The file's row is last, since offsets in memory do without it. */
static const cv_setting standalone[] = {
    {BIND("once.timeout.ms", once_timeout_ms), .fallback = "30000", .min = "0",
     .doc = "Under --once, how long an outage may keep a task from moving any record before the "
            "run fails. Not in Java."},
    {BIND("offset.storage", offset_storage), .fallback = "file",
     .choices = CV_CHOICES("file", "memory"),
     .doc = "With memory, source offsets end with the worker, and no file is needed. Not in Java."},
    {BIND("offset.storage.file.filename", offset_file), .required = true, .non_empty = true,
     .doc = "The file that keeps source offsets, in Java's format."},
};

cv_settings standalone_settings(void) { return (cv_settings)CV_SETTINGS(standalone); }
