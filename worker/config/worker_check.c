/* worker_check.c - the checks of the worker's file that need plugins or the Kafka library. */
#include "worker/catalog/catalog.h"
#include "worker/config/choice.h"
#include "worker/config/placeholders.h"
#include "worker/config/rest_config.h"
#include "worker/config/trial.h"
#include "worker/config/unused.h"
#include "worker/kafka/overrides.h"

/* The internal topics' own settings, and those about Java's class loading and JMX. */
static const char *const harmless[] = {
    "config.storage.", "status.storage.", "offset.storage.", "plugin.discovery", "metrics.", NULL,
};

static const char *const client_prefixes[] = {
    [CV_PRODUCER] = "producer.", [CV_CONSUMER] = "consumer.", [CV_ADMIN] = "admin."};

static void check_converters(const struct review *review, const struct trial *trial,
                             struct known *known) {
    for (size_t i = 0; i < CV_COUNT(converter_parts); i++) {
        struct choice choice = choice_of_converter(review, "", converter_parts[i]);
        trial_run(trial, &choice, converter_parts[i]);
        known_add_choice(known, &choice);
    }
}

static void check_clients(const struct trial *trial, struct known *known) {
    known_add_names(known, "", client_setting_names(CV_ADMIN));
    for (int role = CV_PRODUCER; role <= CV_ADMIN; role++) {
        struct client_request request = trial_client(trial, role, NULL);
        cv_config *properties = NULL;
        cv_error err;
        if (client_translate(&request, &properties, &err) != CV_OK)
            faults_add(trial->faults, client_prefixes[role], &err);
        cv_config_free(properties);
        client_warn_ignored(&request);
        known_add_names(known, client_prefixes[role], client_setting_names(role));
    }
}

/* No policy governs a client without the override prefix, so only an unknown one fails here. */
static void check_policy(const struct trial *trial) {
    struct client_request request = trial_client(trial, CV_ADMIN, NULL);
    request.prefix = "";
    cv_error err;
    if (override_check_policy(&request, "", &err) != CV_OK)
        faults_add(trial->faults, "connector.client.config.override.policy", &err);
}

static void know_providers(const struct review *review, struct known *known) {
    known_add(known, "", PROVIDED_FILES_PREFIX);
    known_explain(known, "config.providers.", "its name is not listed in config.providers.");
    cv_list names = review->site->worker->config_providers;
    for (size_t i = 0; i < names.count; i++) {
        cv_arena *arena = review->arena;
        const char *prefix = cv_str_format(arena, "config.providers.%s.", names.items[i].data).data;
        const char *setting = cv_str_format(arena, "%sclass", prefix).data;
        const char *options = cv_str_format(arena, "%sparam.", prefix).data;
        known_add(known, "", setting);
        known_explain(known, prefix, "");
        const cv_plugin *plugin = cv_config_get(review->config, setting)
                                      ? plugin_choose(review, KIND(CV_KIND_provider), setting, "")
                                      : NULL;
        if (plugin && plugin->settings.rows)
            known_add_table(known, options, plugin->settings);
        else if (plugin)
            known_add(known, "", options);
    }
}

void worker_config_check(const struct site *site, struct faults *faults) {
    const struct worker_config *worker = site->worker;
    struct review review = {site, worker->all, cv_arena_new(), faults};
    struct trial trial = {.site = site, .trusted = true, .faults = faults};
    struct known *known = known_new();
    known_add_table(known, "", worker_settings());
    known_add_table(known, "", standalone_settings());
    known_add_table(known, "",
                    cluster_settings()); /* Java's standalone mode passes over them too. */
    known_add_table(known, "", rest_settings());
    known_add_names(known, "", harmless);
    check_converters(&review, &trial, known);
    check_clients(&trial, known);
    check_policy(&trial);
    know_providers(&review, known);
    known_warn(known, worker->all, worker->file, true);
    known_free(known);
    cv_arena_free(review.arena);
}
