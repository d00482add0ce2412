/* connector_warnings.c - what is legal in a connector's configuration, but has no effect. */
#include "worker/base/warnings.h"
#include "worker/config/connector_settings.h"
#include "worker/config/lists.h"
#include "worker/config/logging.h"
#include "worker/config/unused.h"
#include "worker/config/validate.h"
#include "worker/kafka/client.h"

#include <strings.h>

static void know_converter(struct known *known, const struct choice *choice, cv_arena *arena) {
    if (!choice->from_worker) {
        known_add_choice(known, choice);
        return;
    }
    cv_str reason = cv_str_format(
        arena, "a converter's options apply only beside its class. Set %s in the connector too.",
        choice->setting);
    known_explain(known, choice->prefix, reason.data);
}

static void know_alias(struct known *known, const struct choice *choice) {
    known_add_choice(known, choice);
    known_explain(known, choice->prefix, ""); /* Listed, so its keys are misspelt. */
}

static void know_steps(struct known *known, const struct connector_config *config) {
    known_explain(known, "transforms.", "its alias is not listed in transforms.");
    known_explain(known, "predicates.", "its alias is not listed in predicates.");
    for (size_t i = 0; i < config->step_count; i++) {
        const struct choice *transform = &config->steps[i].transform;
        know_alias(known, transform);
        known_add_names(known, transform->prefix, CV_CHOICES("predicate", "negate"));
    }
    for (size_t i = 0; i < config->predicate_aliases.count; i++)
        know_alias(known, &config->predicates[i]);
}

static void know_clients(struct known *known, const struct connector_config *config) {
    for (int role = CV_PRODUCER; role <= CV_ADMIN; role++) {
        const char *prefix = client_override_prefix(role);
        bool used = connector_uses_client(config, role);
        if (used)
            known_add_names(known, prefix, client_setting_names(role));
        known_explain(known, prefix, used ? "" : "this connector has no such Kafka client.");
        cv_str bare = cv_str_of(prefix, strlen(prefix) - strlen("override."));
        known_explain(
            known, cv_str_copy(config->arena, bare).data,
            cv_str_format(config->arena, "in a connector, client settings start with %s", prefix)
                .data);
    }
}

static void know_topic_creation(struct known *known, const struct site *site,
                                const struct connector_config *config) {
    if (!site->worker->topic_creation) {
        known_explain(known, "topic.creation.", "the worker has topic.creation.enable=false.");
        return;
    }
    known_explain(known, "topic.creation.", "its alias is not listed in topic.creation.groups.");
    known_add(known, "topic.creation.", "default.");
    cv_list groups =
        list_parse(cv_config_get(config->resolved, "topic.creation.groups"), config->arena);
    for (size_t i = 0; i < groups.count; i++)
        known_add(known, "topic.creation.",
                  cv_str_format(config->arena, "%s.", groups.items[i].data).data);
}

/* A plugin without a table reads what it likes, so only the worker's prefixes can be judged. */
static void know_free_keys(struct known *known, const cv_config *raw) {
    static const char *const reserved[] = {
        "transforms.",       "predicates.",        "key.converter.",  "value.converter.",
        "header.converter.", "producer.override.", "admin.override.", "consumer.override.",
    };
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        bool free_key = true;
        for (size_t r = 0; r < CV_COUNT(reserved); r++)
            free_key &= !cv_str_starts_with(cv_cstr(cv_config_key_at(raw, i)), reserved[r]);
        if (free_key)
            known_add(known, "", cv_config_key_at(raw, i));
    }
}

static void warn(const struct site *site, const cv_config *raw,
                 const struct connector_config *config) {
    struct known *known = known_new();
    known_add_table(known, "", config->plugin->settings);
    if (!config->plugin->settings.rows)
        know_free_keys(known, raw);
    for (const struct connector_setting *each = connector_settings; each->row.name; each++)
        if (connector_setting_applies(each, config->plugin))
            known_add(known, "", each->row.name);
    know_converter(known, &config->key_converter, config->arena);
    know_converter(known, &config->value_converter, config->arena);
    know_converter(known, &config->header_converter, config->arena);
    know_steps(known, config);
    know_clients(known, config);
    if (config->partitioner.plugin)
        known_add_choice(known, &config->partitioner);
    if (config->plugin->abi.kind == CV_KIND_source)
        know_topic_creation(known, site, config);

    const char *owner =
        cv_str_format(config->arena, "Connector %.*s", CV_STR_ARG(config->name)).data;
    known_warn(known, raw, owner, false);
    known_free(known);

    if (!site->worker->cluster && config->plugin->abi.kind == CV_KIND_source &&
        config->exactly_once == EXACTLY_ONCE_REQUIRED)
        warn_about(
            CONFIG_LOGGER, owner, "exactly.once.support",
            "exactly.once.support=required has no effect. Standalone mode delivers at least once.");
}

void connector_warn_unused(const struct site *site, const cv_config *raw) {
    struct faults faults = {0}; /* Validation reports them. */
    struct connector_config *config = connector_config_review(site, raw, false, &faults);
    faults_close(&faults, NULL);
    if (config->plugin)
        warn(site, raw, config);
    connector_config_free(config);
}
