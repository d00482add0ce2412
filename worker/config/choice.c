/* choice.c - finds the plugins that a configuration names. */
#include "worker/config/choice.h"
#include "plugins/sdk/host.h"
#include "worker/base/keep.h"
#include "worker/catalog/catalog.h"

const uint32_t converter_parts[3] = {CV_KEY, CV_VALUE, CV_HEADER};

const char *part_name(uint32_t part) {
    return part == CV_KEY ? "key" : part == CV_VALUE ? "value" : "header";
}

static const char *trimmed(const struct review *review, const char *key) {
    return cv_str_copy(review->arena, cv_str_trim(cv_cstr(cv_config_get(review->config, key))))
        .data;
}

/* Java has other words for a class that a setting names than for a connector's. */
static void reword_unknown(const char *setting, const char *name, cv_error *err) {
    cv_error original = *err;
    if (cv_str_starts_with(cv_cstr(original.message), "Failed to find"))
        cv_fail(err, CV_ERR_CONFIG, "Class %s could not be found.", name);
    cv_wrap(err, "Invalid value %.300s for configuration %s", name, setting);
    cv_hint(err, "%s", original.hint);
}

const cv_plugin *plugin_choose(const struct review *review, uint32_t kinds, const char *setting,
                               const char *version_setting) {
    const json_t *catalog = review->site->catalog;
    bool connector = kinds == KIND_CONNECTORS; /* Java does not trim its name. */
    const char *name =
        connector ? cv_config_get(review->config, setting) : trimmed(review, setting);
    const char *version = trimmed(review, version_setting);
    cv_error err;
    if (!name) {
        cv_setting_bind(&(cv_setting){.name = setting, .required = true}, NULL, NULL, NULL, &err);
        faults_add(review->faults, setting, &err);
        return NULL;
    }
    if (!catalog_find(catalog, kinds, name, NULL, &err)) {
        if (!connector)
            reword_unknown(setting, name, &err);
        faults_add(review->faults, setting, &err);
        return NULL;
    }
    if (!catalog_find(catalog, kinds, name, version, &err)) {
        faults_add(review->faults, setting, &err);
        faults_add(review->faults, version_setting, &err);
        version = NULL;
    }
    const cv_plugin *plugin = catalog_load(catalog, kinds, name, version, &err);
    if (!plugin)
        faults_add(review->faults, setting, &err);
    return plugin;
}

static struct choice choose(const struct review *review, uint32_t kind, const char *setting,
                            const char *prefix) {
    const char *version_setting = cv_str_format(review->arena, "%splugin.version", prefix).data;
    struct choice choice = {
        .plugin = plugin_choose(review, KIND(kind), setting, version_setting),
        .config = keep_config(review->arena, cv_config_subset(review->config, prefix)),
        .setting = setting,
        .prefix = prefix,
    };
    cv_config_set(choice.config, "plugin.version", NULL);
    return choice;
}

struct choice choice_of_alias(const struct review *review, uint32_t kind, const char *prefix) {
    return choose(review, kind, cv_str_format(review->arena, "%stype", prefix).data, prefix);
}

struct choice choice_of_converter(const struct review *review, const char *prefix, uint32_t part) {
    cv_arena *arena = review->arena;
    const char *setting = cv_str_format(arena, "%s%s.converter", prefix, part_name(part)).data;
    bool from_worker = !cv_config_get(review->config, setting);
    struct review source = *review;
    if (from_worker) {
        setting += strlen(prefix);
        source.config = review->site->worker->all;
    }
    struct choice choice =
        choose(&source, CV_KIND_converter, setting, cv_str_format(arena, "%s.", setting).data);
    choice.from_worker = from_worker;
    cv_config_set(choice.config, "converter.type", part_name(part));
    if (choice.plugin && !(((const cv_converter *)choice.plugin)->parts & part)) {
        faults_addf(review->faults, setting,
                    "Invalid value %s for configuration %s: This class cannot convert a %s.",
                    cvh_plugin_class(choice.plugin), setting, part_name(part));
        choice.plugin = NULL;
    }
    return choice;
}

cv_status converter_choose(const struct site *site, const cv_config *config, const char *prefix,
                           uint32_t part, cv_arena *arena, struct choice *choice, cv_error *err) {
    struct faults faults = {0};
    struct review review = {site, config, arena, &faults};
    *choice = choice_of_converter(&review, prefix, part);
    return faults_close(&faults, err);
}
