/* connector_config.c - takes a connector's configuration apart, and checks what all connectors
 * have in common. Messages have Java's words where Java has any. */
#include "worker/config/connector_config.h"
#include "worker/catalog/catalog.h"
#include "worker/config/choice.h"
#include "worker/config/connector_settings.h"
#include "worker/config/lists.h"
#include "worker/config/placeholders.h"
#include "worker/config/routing.h"

#include <culvert/regex.h>
#include <stdlib.h>

enum { MAX_ALIASES = 1000 };

static void bind_common(const struct review *review, struct connector_config *config) {
    for (const struct connector_setting *each = connector_settings; each->row.name; each++) {
        cv_error err;
        if (connector_setting_applies(each, config->plugin) &&
            cv_setting_bind(&each->row, cv_config_get(review->config, each->row.name),
                            review->arena, config, &err) != CV_OK)
            faults_add(review->faults, each->row.name, &err);
    }
}

static void check_name(const struct review *review, cv_str name) {
    cv_buffer controls = {0};
    for (size_t i = 0; i < name.size; i++) {
        int code = (unsigned char)name.data[i];
        if (code == 0xC2 && (unsigned char)name.data[i + 1] < 0xA0) /* U+0080 to U+009F. */
            code = (unsigned char)name.data[++i];
        else if (code >= ' ' && code != 0x7F)
            continue;
        cv_buffer_printf(&controls, "%s%d", controls.size ? ", " : "", code);
    }
    if (name.data && name.size == 0)
        faults_addf(review->faults, "name",
                    "Invalid value  for configuration name: String may not be empty");
    else if (controls.size > 0)
        faults_addf(review->faults, "name",
                    "Invalid value %.300s for configuration name: String may not contain control "
                    "sequences but had the following ASCII chars: %s",
                    name.data, cv_buffer_cstr(&controls));
    cv_buffer_free(&controls);
}

/* The aliases that `setting` lists, each once. */
static cv_list read_aliases(const struct review *review, const char *setting) {
    cv_list listed = list_parse(cv_config_get(review->config, setting), review->arena);
    if (listed.count > MAX_ALIASES) {
        faults_addf(review->faults, setting, "%s lists %zu aliases, and the limit is %d.", setting,
                    listed.count, MAX_ALIASES);
        return (cv_list){0};
    }
    cv_str *items = cv_arena_zero(review->arena, listed.count, sizeof *items);
    cv_list unique = {items, 0};
    for (size_t i = 0; i < listed.count; i++)
        if (!list_has(unique, listed.items[i]))
            items[unique.count++] = listed.items[i];
    if (unique.count < listed.count)
        faults_addf(review->faults, setting,
                    "Invalid value [%.300s] for configuration %s: Duplicate alias provided.",
                    list_join(listed, ", ", review->arena), setting);
    return unique;
}

/* Moves `predicate` and `negate` from the transform's settings to the step. */
static void read_condition(const struct review *review, const struct connector_config *config,
                           struct step *step) {
    const char *prefix = step->transform.prefix;
    const char *predicate_key = cv_str_format(review->arena, "%spredicate", prefix).data;
    cv_setting negate = {
        CV_BIND(cv_str_format(review->arena, "%snegate", prefix).data, struct step, negate)};
    const char *negated = cv_config_get(review->config, negate.name);
    cv_str alias = cv_str_trim(cv_cstr(cv_config_get(review->config, predicate_key)));
    size_t index = list_index(config->predicate_aliases, alias);
    cv_error err;

    if (cv_setting_bind(&negate, negated, NULL, step, &err) != CV_OK)
        faults_add(review->faults, negate.name, &err);
    if (index < config->predicate_aliases.count)
        step->predicate = config->predicates[index];
    else if (alias.data)
        faults_addf(review->faults, predicate_key,
                    "Invalid value %.*s for configuration %s: No predicate has this alias. List it "
                    "in predicates.",
                    CV_STR_ARG(alias), predicate_key);
    else if (negated)
        faults_addf(review->faults, step->transform.setting,
                    "Config '%s' was provided but there is no config '%s' defining a predicate to "
                    "be negated.",
                    negate.name, predicate_key);
    cv_config_set(step->transform.config, "predicate", NULL);
    cv_config_set(step->transform.config, "negate", NULL);
}

/* An alias becomes part of the keys in a validation answer, so a provider may give only those that
 * the user's own keys show anyway. */
static cv_list read_plugin_aliases(const struct review *review, const cv_config *raw,
                                   const char *setting) {
    cv_list aliases = read_aliases(review, setting);
    const char *written = cv_config_get(raw, setting);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = aliases.items[i].data;
        if (strstr(written, alias) ||
            cv_config_get(raw, cv_str_format(review->arena, "%s.%s.type", setting, alias).data))
            continue;
        faults_addf(review->faults, setting,
                    "Invalid value %s for configuration %s: It gives an alias that has no "
                    "%s.ALIAS.type.",
                    written, setting, setting);
        return (cv_list){0};
    }
    return aliases;
}

static void read_steps(const struct review *review, const cv_config *raw,
                       struct connector_config *config) {
    cv_arena *arena = review->arena;
    cv_list aliases = config->predicate_aliases = read_plugin_aliases(review, raw, "predicates");
    config->predicates = cv_arena_zero(arena, aliases.count, sizeof *config->predicates);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *prefix = cv_str_format(arena, "predicates.%s.", aliases.items[i].data).data;
        config->predicates[i] = choice_of_alias(review, CV_KIND_predicate, prefix);
    }

    aliases = read_plugin_aliases(review, raw, "transforms");
    config->steps = cv_arena_zero(arena, aliases.count, sizeof *config->steps);
    config->step_count = aliases.count;
    for (size_t i = 0; i < aliases.count; i++) {
        struct step *step = &config->steps[i];
        step->alias = aliases.items[i].data;
        const char *prefix = cv_str_format(arena, "transforms.%s.", step->alias).data;
        step->transform = choice_of_alias(review, CV_KIND_transform, prefix);
        read_condition(review, config, step);
    }
}

static void check_topic_name(const struct review *review, const char *setting, cv_str topic) {
    if (topic.size > 0 && !cv_topic_is_valid(topic))
        faults_addf(review->faults, setting,
                    "Invalid value %.300s for configuration %s: A topic's name has at most 249 "
                    "ASCII letters, digits, '.', '_' and '-'.",
                    topic.data, setting);
}

static void check_regex(const struct review *review, const struct connector_config *config) {
    cv_error err;
    cv_regex *regex = cv_regex_new(config->topics_regex, &err);
    bool matches = false;
    if (!regex || (config->dead_letter_topic.size > 0 &&
                   cv_regex_matches(regex, config->dead_letter_topic, &matches, &err) != CV_OK)) {
        cv_wrap(&err, "Invalid value %.300s for configuration topics.regex: Invalid regex",
                config->topics_regex.data);
        faults_add(review->faults, "topics.regex", &err);
    }
    if (matches)
        faults_addf(review->faults, "topics.regex",
                    "The DLQ topic '%s' may not be matched by the regex for the topics "
                    "('topics.regex=%s') consumed by the connector",
                    config->dead_letter_topic.data, config->topics_regex.data);
    cv_regex_free(regex);
}

static void check_subscription(const struct review *review, const struct connector_config *config) {
    bool listed = cv_str_trim(cv_cstr(cv_config_get(review->config, "topics"))).size > 0;
    bool matched = config->topics_regex.size > 0;
    if (matched)
        check_regex(review, config);
    if (listed == matched) {
        const char *message =
            listed ? "topics and topics.regex are mutually exclusive options, but both are set."
                   : "Must configure one of topics or topics.regex";
        faults_addf(review->faults, "topics", "%s", message);
        faults_addf(review->faults, "topics.regex", "%s", message);
    }
    for (size_t i = 0; i < config->topics.count; i++)
        check_topic_name(review, "topics", config->topics.items[i]);
    check_topic_name(review, "errors.deadletterqueue.topic.name", config->dead_letter_topic);
    if (config->dead_letter_topic.size > 0 && list_has(config->topics, config->dead_letter_topic))
        faults_addf(review->faults, "topics",
                    "The DLQ topic '%s' may not be included in the list of topics ('topics=[%s]') "
                    "consumed by the connector",
                    config->dead_letter_topic.data, list_join(config->topics, ", ", review->arena));
}

static void default_converters(struct connector_config *config) {
    static const char *const keys[] = {"key.converter", "value.converter", "header.converter"};
    if (config->plugin->abi.kind != CV_KIND_source)
        return;
    for (size_t i = 0; i < CV_COUNT(keys); i++)
        if (!cv_config_get(config->resolved, keys[i]))
            cv_config_set(config->resolved, keys[i],
                          ((const cv_source *)config->plugin)->converter);
}

struct connector_config *connector_config_review(const struct site *site, const cv_config *raw,
                                                 bool trusted, struct faults *faults) {
    struct connector_config *config = cv_alloc(1, sizeof *config);
    config->resolved = placeholders_resolve_each(site, raw, trusted, faults);
    config->arena = cv_arena_new();
    config->trusted = trusted;
    struct review review = {site, config->resolved, config->arena, faults};
    config->plugin =
        plugin_choose(&review, KIND_CONNECTORS, "connector.class", "connector.plugin.version");
    if (!config->plugin)
        return config;

    config->topics_regex = config->dead_letter_topic = cv_cstr("");
    config->boundary_interval_ms = site->worker->offset_flush_interval_ms;
    bind_common(&review, config);
    check_name(&review, config->name);
    default_converters(config);
    config->key_converter = choice_of_converter(&review, "", CV_KEY);
    config->value_converter = choice_of_converter(&review, "", CV_VALUE);
    config->header_converter = choice_of_converter(&review, "", CV_HEADER);
    read_steps(&review, raw, config);
    routing_review(&review, config);
    if (config->plugin->abi.kind == CV_KIND_sink)
        check_subscription(&review, config);
    else
        read_aliases(&review, "topic.creation.groups");
    return config;
}

struct connector_config *connector_config_new(const struct site *site, const cv_config *raw,
                                              bool trusted, cv_error *err) {
    struct faults faults = {0};
    struct connector_config *config = connector_config_review(site, raw, trusted, &faults);
    if (faults_close(&faults, err) == CV_OK)
        return config;
    connector_config_free(config);
    return NULL;
}

bool connector_uses_client(const struct connector_config *config, int role) {
    if (config->plugin->abi.kind == CV_KIND_sink)
        return role == CV_CONSUMER || config->dead_letter_topic.size > 0;
    return role != CV_CONSUMER;
}

void connector_config_free(struct connector_config *config) {
    if (!config)
        return;
    cv_config_free(config->resolved);
    cv_arena_free(config->arena);
    free(config);
}
