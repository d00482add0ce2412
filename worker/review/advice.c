/* advice.c - the known traps. Advice quotes no value, since any may be a secret. */
#include "worker/review/advice.h"

#include "plugins/sdk/host.h"
#include "worker/base/format.h"
#include "worker/base/keep.h"
#include "worker/base/spelling.h"
#include "worker/base/warnings.h"
#include "worker/config/lists.h"
#include "worker/config/placeholders.h"
#include <stdlib.h>
#include <strings.h>

#define DLQ "errors.deadletterqueue."
#define HTTPS "listeners.https."

struct subject {
    const struct worker_config *worker;
    const cv_config *raw;
    const struct connector_config *config;
    json_t *findings;
};

CV_PRINTF(3, 4) static void advise(json_t *findings, const char *key, const char *format, ...) {
    char *text = FORMATTED(format);
    findings_add(findings, "advice", key, text);
    free(text);
}

static cv_str value_of(const cv_config *config, const char *key) {
    return cv_str_trim(cv_cstr(cv_config_get(config, key)));
}

static bool is_set_to(const cv_config *config, const char *key, const char *wanted) {
    cv_str value = value_of(config, key);
    return value.size == strlen(wanted) && strncasecmp(value.data, wanted, value.size) == 0;
}

/* Whether the class, without its package and any $Key or $Value, is `name`. */
static bool is_a(const cv_plugin *plugin, const char *name) {
    const char *simple = plugin ? simple_name(cvh_plugin_class(plugin)) : "";
    return cv_str_is(cv_str_of(simple, strcspn(simple, "$")), name);
}

static void advise_on_acks(const cv_config *config, const char *key, json_t *findings) {
    if (is_set_to(config, key, "0") || is_set_to(config, key, "1"))
        advise(findings, key,
               "Unless %s is all, offsets are committed for records that one broker's failure can "
               "still lose.",
               key);
}

static void advise_on_listeners(const struct worker_config *worker, json_t *findings) {
    cv_list listeners = list_parse(cv_config_get(worker->all, "listeners"), worker->arena);
    if (worker->cluster && listeners.count == 0)
        advise(findings, "listeners",
               "Without listeners the REST API is on 127.0.0.1 only, where workers on other "
               "machines cannot reach it. Java's default is listeners=http://:8083.");
    if (value_of(worker->all, "rest.extension.classes").size > 0)
        return;
    bool has_own_tls =
        cv_config_count(keep_config(worker->arena, cv_config_subset(worker->all, HTTPS))) > 0;
    bool wants_certificate = is_set_to(
        worker->all, has_own_tls ? HTTPS "ssl.client.auth" : "ssl.client.auth", "required");
    for (size_t i = 0; i < listeners.count; i++) {
        const char *url = listeners.items[i].data, *host = strstr(url, "://");
        if (wants_certificate && strncasecmp(url, "https:", 6) == 0)
            continue;
        if (host && strncmp(host, "://127.", 7) != 0 && strncmp(host, "://[::1]", 8) != 0 &&
            strncasecmp(host, "://localhost:", 13) != 0)
            advise(findings, "listeners",
                   "Whoever can reach the REST API can read connectors' settings and records, and "
                   "change them. Require a password, or HTTPS with client certificates.");
    }
}

static bool is_secured(const cv_config *config, const char *key) {
    return value_of(config, key).size > 0 && !is_set_to(config, key, "PLAINTEXT");
}

void advise_on_worker(const struct worker_config *worker, json_t *findings) {
    if (cv_str_starts_with(worker->offset_file, "/tmp/"))
        advise(findings, "offset.storage.file.filename",
               "Many systems empty /tmp when they start, and sources would then send everything "
               "again. Keep the offset file elsewhere.");
    static const char *const clients[] = {"producer.security.protocol",
                                          "consumer.security.protocol"};
    for (size_t i = 0; i < CV_COUNT(clients); i++)
        if (is_secured(worker->all, "security.protocol") && !cv_config_get(worker->all, clients[i]))
            advise(findings, "security.protocol",
                   "Tasks do not inherit security.protocol. Set %s, and give the ssl.* and sasl.* "
                   "settings that prefix too.",
                   clients[i]);
    advise_on_acks(worker->all, "producer.acks", findings);
    advise_on_listeners(worker, findings);
}

static bool has_few_brokers(const struct worker_config *worker) {
    return worker && worker->cluster && worker->cluster->configs.replication_factor > 0 &&
           worker->cluster->configs.replication_factor < 3;
}

static void advise_on_errors(const struct subject *it) {
    const struct connector_config *config = it->config;
    bool sink = config->plugin->abi.kind == CV_KIND_sink;
    bool queues = config->dead_letter_topic.size > 0, tolerates = config->tolerance == TOLERATE_ALL;
    if (tolerates && !queues)
        advise(it->findings, "errors.tolerance",
               "With errors.tolerance=all, a bad record is skipped and not kept. %s",
               sink ? "Set " DLQ "topic.name to keep it."
                    : "A source has no dead letter queue, so watch the count of skipped records.");
    if (queues && !tolerates)
        advise(it->findings, DLQ "topic.name",
               "A bad record still fails the task, unless you set errors.tolerance=all.");
    if (queues && !config->dead_letter_headers)
        advise(it->findings, DLQ "topic.name",
               "Dead letters will not say why they failed, or where to replay them to. Set " DLQ
               "context.headers.enable=true.");
    if (queues && has_few_brokers(it->worker) &&
        !cv_config_get(it->raw, DLQ "topic.replication.factor"))
        advise(it->findings, DLQ "topic.name",
               "The queue is created with 3 replicas, which is more than the worker's own topics "
               "have. With fewer brokers, set " DLQ "topic.replication.factor.");
}

/* NULL for a converter that an unknown worker chooses. */
static const cv_plugin *converter_of(const struct subject *it, const struct choice *choice) {
    return choice->from_worker && !it->worker ? NULL : choice->plugin;
}

static size_t find_step(const struct connector_config *config, const char *name, size_t from) {
    while (from < config->step_count && !is_a(config->steps[from].transform.plugin, name))
        from++;
    return from;
}

static void advise_on_decoding(const struct subject *it) {
    const struct connector_config *config = it->config;
    const struct choice *key = &config->key_converter, *value = &config->value_converter;
    bool json = is_a(converter_of(it, value), "JsonConverter");
    if (json && !cv_config_get(value->config, "schemas.enable") &&
        !cv_config_get(value->config, "schema.content"))
        advise(it->findings, "value.converter",
               "JsonConverter expects each value to be {\"schema\": ..., \"payload\": ...}. For "
               "plain JSON, set value.converter.schemas.enable=false beside value.converter.");
    if (json && is_set_to(value->config, "schemas.enable", "false") &&
        is_a(config->plugin, "JdbcSinkConnector") &&
        find_step(config, "ApplySchema", 0) == config->step_count)
        advise(it->findings, "value.converter.schemas.enable",
               "The JDBC sink needs a schema, and plain JSON has none. Give one with "
               "value.converter.schema.content and schemas.enable=true, or with ApplySchema.");
    if (key->from_worker && !value->from_worker && converter_of(it, key) &&
        key->plugin != value->plugin && !is_a(key->plugin, "StringConverter") &&
        !is_a(key->plugin, "ByteArrayConverter"))
        advise(it->findings, "value.converter",
               "Keys are still read with the worker's %s. If they are not in its format, set "
               "key.converter too.",
               key->plugin->name);
}

static void advise_on_sink(const struct subject *it) {
    const cv_plugin *plugin = it->config->plugin;
    bool s3 = is_a(plugin, "S3SinkConnector");
    advise_on_decoding(it);
    if (s3 && !cv_config_get(it->raw, "rotate.schedule.interval.ms") &&
        !is_set_to(it->raw, "flush.size", "1"))
        advise(it->findings, "flush.size",
               "When a topic falls quiet, its last records wait for flush.size to be reached. "
               "rotate.schedule.interval.ms uploads them by the clock.");
    if ((s3 || is_a(plugin, "ElasticsearchSinkConnector")) &&
        !cv_config_get(it->raw, "behavior.on.null.values"))
        advise(it->findings, "connector.class",
               "A tombstone fails the task, unless you set behavior.on.null.values.");
}

static void advise_on_source(const struct subject *it) {
    const struct connector_config *config = it->config;
    const struct choice *value = &config->value_converter;
    advise_on_acks(config->resolved, "producer.override.acks", it->findings);
    if (is_a(config->plugin, "JdbcSourceConnector") &&
        is_a(converter_of(it, value), "JsonConverter") &&
        !cv_config_get(value->config, "decimal.format") &&
        !cv_config_get(it->raw, "numeric.mapping"))
        advise(it->findings, "value.converter",
               "DECIMAL and NUMERIC columns are written in base64: 12.34 as \"BNI=\". For numbers, "
               "set value.converter.decimal.format=NUMERIC beside value.converter.");
    size_t keyed = find_step(config, "ValueToKey", 0);
    if (keyed < config->step_count &&
        find_step(config, "ExtractField", keyed) == config->step_count &&
        is_a(converter_of(it, &config->key_converter), "StringConverter"))
        advise(it->findings, config->steps[keyed].transform.setting,
               "ValueToKey makes a structure even of one field, so keys will read like "
               "Struct{id=7}. Follow it with ExtractField$Key.");
}

static void advise_on_step(const struct subject *it, const struct step *step) {
    const struct choice *choice = &step->transform;
    cv_arena *arena = it->config->arena;
    if (is_a(choice->plugin, "Filter") &&
        !cv_config_get(it->raw, cv_str_format(arena, "%spredicate", choice->prefix).data))
        advise(it->findings, choice->setting, "Without %spredicate, Filter drops every record.",
               choice->prefix);
    for (const char *const *old = CV_CHOICES("whitelist", "blacklist"); *old; old++) {
        const char *key = cv_str_format(arena, "%s%s", choice->prefix, *old).data;
        if (is_a(choice->plugin, "ReplaceField") && cv_config_get(it->raw, key))
            advise(it->findings, key,
                   "Culvert obeys %s, and Java Connect 4 ignores it. Both obey %s.", key,
                   **old == 'w' ? "include" : "exclude");
    }
    for (const char *const *name = CV_CHOICES("format", "timestamp.format"); *name; name++) {
        const char *key = cv_str_format(arena, "%s%s", choice->prefix, *name).data;
        const char *pattern = cv_config_get(it->raw, key);
        if (pattern && strstr(pattern, "YY") && !strchr(pattern, 'w') &&
            (is_a(choice->plugin, "TimestampConverter") || is_a(choice->plugin, "TimestampRouter")))
            advise(it->findings, key,
                   "In %s, Y is the year of the week, which is wrong around New Year. Write y.",
                   key);
    }
}

static void advise_on_secrets(const struct subject *it, const cv_plugin *plugin,
                              const char *prefix) {
    for (size_t i = 0; plugin && i < plugin->settings.count; i++) {
        cv_setting row = cv_settings_at(plugin->settings, i);
        const char *key = cv_str_format(it->config->arena, "%s%s", prefix, row.name).data;
        if (row.secret && value_of(it->raw, key).size > 0 &&
            !placeholders_occur(cv_config_get(it->raw, key)))
            advise(it->findings, key,
                   "The REST API shows %s to whoever asks for the configuration. A placeholder "
                   "such as ${file:PATH:KEY} keeps it out.",
                   key);
    }
}

void advise_on_connector(const struct worker_config *worker, const cv_config *raw,
                         const struct connector_config *config, json_t *findings) {
    struct subject it = {worker, raw, config, findings};
    advise_on_errors(&it);
    (config->plugin->abi.kind == CV_KIND_sink ? advise_on_sink : advise_on_source)(&it);
    for (size_t i = 0; i < config->step_count; i++)
        advise_on_step(&it, &config->steps[i]);
    advise_on_secrets(&it, config->plugin, "");
    advise_on_secrets(&it, config->key_converter.plugin, "key.converter.");
    advise_on_secrets(&it, config->value_converter.plugin, "value.converter.");
}
