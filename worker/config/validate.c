/* validate.c - walks a connector's configuration in Java's order, listing and checking each key. */
#include "worker/config/validate.h"
#include "plugins/sdk/host.h"
#include "worker/base/config_json.h"
#include "worker/base/secrecy.h"
#include "worker/catalog/catalog.h"
#include "worker/config/choice.h"
#include "worker/config/definitions.h"
#include "worker/config/trial.h"
#include "worker/kafka/java_settings.h"
#include "worker/kafka/topic_rules.h"

#include "worker/config/cluster_rules.h"
#include <stdlib.h>

struct validation {
    const struct site *site;
    struct connector_config *config;
    struct faults faults;
    struct report report;
    struct trial trial;
};

static const char *join(struct validation *v, const char *first, const char *second) {
    return cv_str_concat(v->config->arena, cv_cstr(first), cv_cstr(second)).data;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Recommends for `key`, sorted, the `member` of each catalog entry that fits. */
static void recommend(struct validation *v, const char *key, const char *member, uint32_t kind,
                      uint32_t part, const char *class) {
    const json_t *catalog = v->site->catalog;
    const char **texts = cv_arena_zero(v->config->arena, json_array_size(catalog), sizeof *texts);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(catalog); i++) {
        const json_t *entry = json_array_get(catalog, i);
        if (member_integer(entry, "kind") == kind && member_text(entry, member) &&
            (member_integer(entry, "parts") & part) == part &&
            (!class || member_is(entry, "class", class)))
            texts[count++] = member_text(entry, member);
    }
    qsort((void *)texts, count, sizeof *texts, compare_texts);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(texts[i - 1], texts[i]) != 0)
            report_recommend(&v->report, key, texts[i]);
}

static void describe_version(struct validation *v, const char *key, const cv_plugin *plugin) {
    if (!plugin)
        return;
    report_set(&v->report, key, "definition", "default_value", json_string(plugin->version));
    if (!cv_config_get(v->report.raw, key))
        report_show(&v->report, key, json_string(plugin->version));
    recommend(v, key, "version", plugin->abi.kind, 0, cvh_plugin_class(plugin));
}

/* Completes the entries of the key that names a plugin, and of the one with its version. */
static void describe_choice(struct validation *v, const struct choice *choice, uint32_t kind,
                            uint32_t part) {
    report_show(&v->report, choice->setting,
                choice->plugin ? json_string(cvh_plugin_class(choice->plugin)) : NULL);
    recommend(v, choice->setting, "class", kind, part, NULL);
    describe_version(v, join(v, choice->prefix, "plugin.version"), choice->plugin);
}

static void describe_converter(struct validation *v, const struct choice *choice, uint32_t part) {
    cv_error err;
    const json_t *workers =
        catalog_find(v->site->catalog, KIND(CV_KIND_converter),
                     part == CV_KEY     ? v->site->worker->key_converter.data
                     : part == CV_VALUE ? v->site->worker->value_converter.data
                                        : v->site->worker->header_converter.data,
                     NULL, &err);
    report_set(&v->report, choice->setting, "definition", "default_value",
               json_incref(json_object_get(workers, "class")));
    describe_choice(v, choice, CV_KIND_converter, part);
    report_set(&v->report, join(v, choice->prefix, "plugin.version"), "value", "visible",
               json_boolean(choice->plugin));
}

static void add_common(struct validation *v) {
    const struct connector_config *config = v->config;
    for (const struct connector_setting *each = connector_settings; each->row.name; each++)
        if (connector_setting_applies(each, config->plugin) &&
            (!each->ours || cv_config_get(config->resolved, each->row.name)))
            report_add(&v->report, each->row.name, &each->row,
                       definition_of_common(each, config->plugin));
    /* Java goes on to check the range of a number that it could not read, and counts both errors.
     */
    const char *tasks = cv_config_get(config->resolved, "tasks.max");
    if (cv_setting_bind(&(cv_setting){.name = "", .type = CV_SETTING_INT}, tasks, NULL, NULL,
                        &(cv_error){0}) != CV_OK)
        faults_addf(&v->faults, "tasks.max",
                    "Invalid value null for configuration tasks.max: Value must be non-null");
    describe_version(v, "connector.plugin.version", config->plugin);
    describe_converter(v, &config->key_converter, CV_KEY);
    describe_converter(v, &config->value_converter, CV_VALUE);
    describe_converter(v, &config->header_converter, CV_HEADER);
}

/* The order in which Java lists a transform's or predicate's settings. */
static int compare_rows(const void *first, const void *second) {
    const cv_setting *a = first, *b = second;
    if (a->required != b->required)
        return b->required - a->required;
    if (a->importance != b->importance)
        return (int)b->importance - (int)a->importance;
    return strcmp(a->name, b->name);
}

static const cv_setting condition_rows[] = {
    {.name = "predicate",
     .importance = CV_MEDIUM,
     .doc = "The alias of a predicate. Only records that it selects are transformed."},
    {.name = "negate",
     .type = CV_SETTING_BOOLEAN,
     .fallback = "false",
     .importance = CV_MEDIUM,
     .doc = "Transform the records that the predicate does not select."},
};

/* A transform's or predicate's rows: its class, its version, and its settings in Java's order. */
static cv_setting *alias_rows(const struct choice *choice, bool transform, const char *alias,
                              cv_arena *arena, size_t *count) {
    const char *noun = transform ? "Transformation" : "Predicate";
    cv_settings own = choice->plugin ? choice->plugin->settings : (cv_settings){0};
    cv_setting *rows = cv_arena_zero(arena, 2 + CV_COUNT(condition_rows) + own.count, sizeof *rows);
    rows[0] = (cv_setting){
        .name = "type",
        .names_plugin = true,
        .required = true,
        .importance = CV_HIGH,
        .display_name = cv_str_format(arena, "%s type for %s", noun, alias).data,
        .doc = "The plugin's class.",
    };
    rows[1] = (cv_setting){
        .name = "plugin.version",
        .importance = CV_HIGH,
        .display_name = cv_str_format(arena, "%s version for %s", noun, alias).data,
        .doc = "An exact version of the plugin, or a range. By default the newest.",
    };
    *count = 2;
    for (size_t i = 0; i < CV_COUNT(condition_rows) && transform && choice->plugin; i++)
        rows[(*count)++] = condition_rows[i];
    for (size_t i = 0; i < own.count; i++) {
        rows[*count] = cv_settings_at(own, i);
        *count += !setting_is_prefix(&rows[*count]);
    }
    qsort(rows + 2, *count - 2, sizeof *rows, compare_rows);
    return rows;
}

static void add_alias(struct validation *v, const struct choice *choice, uint32_t kind,
                      const char *alias) {
    bool transform = kind == CV_KIND_transform;
    const char *group = join(v, transform ? "Transforms: " : "Predicates: ", alias);
    size_t count;
    cv_setting *rows = alias_rows(choice, transform, alias, v->config->arena, &count);
    for (size_t i = 0; i < count; i++) {
        const char *key = join(v, choice->prefix, rows[i].name);
        rows[i].group = group;
        report_add(&v->report, key, &rows[i], definition_new(&rows[i], choice->prefix, (int)i));
        if (i < 2)
            report_set(&v->report, key, "definition", "width", json_string("LONG"));
    }
    describe_choice(v, choice, kind, 0);
    trial_run(&v->trial, choice, 0);
}

static void add_aliases(struct validation *v) {
    const struct connector_config *config = v->config;
    for (size_t i = 0; i < config->step_count; i++)
        add_alias(v, &config->steps[i].transform, CV_KIND_transform, config->steps[i].alias);
    for (size_t i = 0; i < config->predicate_aliases.count; i++)
        add_alias(v, &config->predicates[i], CV_KIND_predicate,
                  config->predicate_aliases.items[i].data);
}

static void add_plugin(struct validation *v, const struct choice *choice, uint32_t part) {
    if (!choice->plugin || choice->from_worker)
        return;
    cv_settings settings = choice->plugin->settings;
    for (size_t i = 0; i < settings.count; i++) {
        cv_setting row = cv_settings_at(settings, i);
        if (setting_is_prefix(&row))
            continue;
        json_t *definition = definition_of_plugin_row(settings, i, choice->prefix);
        if (part && strcmp(row.name, "converter.type") == 0)
            row.fallback = part_name(part);
        const char *key = join(v, choice->prefix, row.name);
        report_add(&v->report, key, &row, definition);
        /* Forms offer these. Java's converters recommend nothing. */
        for (const char *const *each = row.choices; each && *each && !part; each++)
            report_recommend(&v->report, key, *each);
    }
    trial_run(&v->trial, choice, part);
}

/* The converters that a connector opens itself, such as source.value.converter. */
static void add_inner_converters(struct validation *v) {
    struct review review = {v->site, v->config->resolved, v->config->arena, &v->faults};
    cv_settings settings = v->config->plugin->settings;
    for (size_t i = 0; i < settings.count; i++) {
        cv_setting row = cv_settings_at(settings, i);
        for (size_t p = 0; p < CV_COUNT(converter_parts) && row.names_plugin; p++) {
            const char *suffix = join(v, part_name(converter_parts[p]), ".converter");
            if (!cv_str_ends_with(cv_cstr(row.name), suffix))
                continue;
            cv_str prefix = cv_str_of(row.name, strlen(row.name) - strlen(suffix));
            struct choice choice = choice_of_converter(
                &review, cv_str_copy(review.arena, prefix).data, converter_parts[p]);
            add_plugin(v, &choice, converter_parts[p]);
        }
    }
}

static void add_overrides(struct validation *v, int role) {
    if (!connector_uses_client(v->config, role))
        return;
    cv_config *overrides = cv_config_subset(v->config->resolved, client_override_prefix(role));
    struct client_request request = trial_client(&v->trial, role, overrides);
    for (size_t i = 0; i < cv_config_count(overrides); i++) {
        const char *name = cv_config_key_at(overrides, i), *key = join(v, request.prefix, name);
        const struct java_setting *known = java_setting_find(role, name);
        cv_setting row = {
            .name = key,
            .secret = known ? known->flags & JAVA_SECRET
                            : setting_is_secret(key, cv_config_value_at(overrides, i), false)};
        cv_error err;
        report_add(&v->report, key, &row, NULL);
        if (client_check_override(&request, name, &err) != CV_OK)
            faults_add(&v->faults, key, &err);
    }
    cv_config_free(overrides);
}

/* The longest of the user's topic.creation keys that `message` names, or else the list of groups.
 */
static const char *blamed_creation_key(const cv_config *raw, const char *message) {
    const char *blamed = NULL;
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        const char *key = cv_config_key_at(raw, i);
        if (cv_str_starts_with(cv_cstr(key), "topic.creation.") && strstr(message, key) &&
            (!blamed || strlen(key) > strlen(blamed)))
            blamed = key;
    }
    return blamed ? blamed : "topic.creation.groups";
}

static void check_topic_creation(struct validation *v) {
    struct topic_rules *rules = NULL;
    cv_error err;
    if (v->trial.sink || !v->site->worker->topic_creation)
        return;
    if (topic_rules_new(v->config->resolved, &rules, &err) != CV_OK)
        faults_add(&v->faults, blamed_creation_key(v->report.raw, err.message), &err);
    topic_rules_free(rules);
}

static void add_nulls(struct validation *v, const json_t *raw) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)raw, key, value) {
        if (!json_is_null(value))
            continue;
        report_show(&v->report, key, NULL);
        faults_addf(&v->faults, key, "Null value can not be supplied as the configuration value.");
    }
}

static json_t *answer(struct validation *v, const json_t *raw) {
    struct connector_config *config = v->config;
    struct choice connector = {
        .plugin = config->plugin,
        .config = config->resolved,
        .setting = "connector.class",
        .prefix = "",
    };
    add_common(v);
    add_aliases(v);
    add_plugin(v, &connector, 0);
    add_inner_converters(v);
    add_plugin(v, &config->partitioner, 0);
    add_overrides(v, CV_PRODUCER);
    add_overrides(v, CV_CONSUMER);
    add_overrides(v, CV_ADMIN);
    add_plugin(v, &config->header_converter, CV_HEADER);
    add_plugin(v, &config->key_converter, CV_KEY);
    add_plugin(v, &config->value_converter, CV_VALUE);
    check_topic_creation(v);
    cluster_rules_check(&v->trial, config);
    add_nulls(v, raw);
    return report_close(&v->report, &v->faults);
}

json_t *connector_validate(const struct site *site, const json_t *raw, bool trusted,
                           cv_error *err) {
    cv_config *written = config_from_json(raw);
    struct validation v = {.site = site};
    v.config = connector_config_review(site, written, trusted, &v.faults);
    json_t *result = NULL;
    if (v.config->plugin) {
        v.report = (struct report){written, v.config->resolved, json_object()};
        v.trial = (struct trial){
            .site = site,
            .connector = v.config->name.data,
            .sink = v.config->plugin->abi.kind == CV_KIND_sink,
            .trusted = trusted,
            .faults = &v.faults,
            .report = &v.report,
        };
        result = answer(&v, raw);
    }
    faults_close(&v.faults, result ? NULL : err);
    connector_config_free(v.config);
    cv_config_free(written);
    return result;
}
