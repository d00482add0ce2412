/* review.c - gathers everything that can be said of a configuration without running it. */
#include "worker/base/config_json.h"
#include "worker/base/secrets.h"
#include "worker/base/warnings.h"
#include "worker/catalog/catalog.h"
#include "worker/config/placeholders.h"
#include "worker/config/trial.h"
#include "worker/config/validate.h"
#include "worker/rest/rest.h"
#include "worker/review/advice.h"
#include "worker/review/jobs.h"
#include <stdlib.h>

/* The REST API adds this, as Java does, to the error about a count that is no number. */
#define JAVAS_ECHO "Invalid value null for configuration tasks.max"

static void add_error(json_t *findings, const char *key, const char *message, const char *hint) {
    cv_error err;
    cv_fail(&err, CV_ERR_CONFIG, "%s", message);
    cv_hint(&err, "%s", hint);
    char *text = error_text(&err, " ");
    findings_add(findings, "error", key, text);
    free(text);
}

/* A setting that is missing is missed by several checks, and the clients' miss the brokers. */
static bool is_echo(const struct faults *faults, const struct fault *fault) {
    for (const struct fault *earlier = faults->first; earlier != fault; earlier = earlier->next)
        if (strcmp(earlier->key, fault->key) == 0 ||
            (strcmp(earlier->key, "bootstrap.servers") == 0 &&
             strstr(fault->message, earlier->key)))
            return true;
    return false;
}

static void judge_worker(struct site *site, const json_t *request, const cv_config *resolved,
                         json_t *findings) {
    struct faults faults = {0};
    struct worker_config *worker = worker_config_review(
        member_text(request, "file"), resolved, member_flag(request, "distributed"), &faults);
    site->worker = worker;
    worker_config_check(site, &faults);
    cv_error err;
    if (rest_check(worker, &err) != CV_OK)
        faults_add(&faults, "", &err);
    for (const struct fault *fault = faults.first; fault; fault = fault->next)
        if (!is_echo(&faults, fault))
            add_error(findings, fault->key, fault->message, fault->hint);
    faults_close(&faults, NULL);
    advise_on_worker(worker, findings);
    worker_config_free(worker);
}

json_t *review_worker(struct link *link, json_t *request, cv_error *err) {
    struct site site = {.catalog = json_object_get(request, "catalog"),
                        .connector_files = json_object_get(request, "connector_files")};
    cv_config *raw = config_from_json(json_object_get(request, "config")), *resolved = NULL;
    json_t *findings = json_array();
    warnings_collect(findings);
    if (placeholders_resolve_worker(site.catalog, raw, &resolved, err) == CV_OK)
        judge_worker(&site, request, resolved, findings);
    else
        add_error(findings, "", err->message, err->hint);
    warnings_collect(NULL);
    json_t *config = findings_count(findings, "error") == 0 ? config_to_json(resolved) : NULL;
    cv_config_free(resolved);
    cv_config_free(raw);
    return json_pack("{sososo*}", "findings", findings, "secrets", secrets_export(), "config",
                     config);
}

static void add_validation(const struct site *site, const json_t *request, json_t *findings) {
    cv_error err;
    json_t *entry, *error;
    json_t *validation = connector_validate(site, json_object_get(request, "config"),
                                            member_flag(request, "trusted"), &err);
    if (!validation)
        add_error(findings, "connector.class", err.message, err.hint);
    size_t i, k;
    json_array_foreach(json_object_get(validation, "configs"), i, entry) {
        const json_t *value = json_object_get(entry, "value");
        json_array_foreach(json_object_get(value, "errors"), k, error) {
            if (!cv_str_starts_with(cv_cstr(json_string_value(error)), JAVAS_ECHO))
                findings_add(findings, "error", member_text(value, "name"),
                             json_string_value(error));
        }
    }
    json_decref(validation);
}

/* Validation takes each override by itself. Together with the worker's settings they may still not
 * make a client, as when a login is missing. */
static void judge_clients(const struct site *site, const json_t *request,
                          const struct connector_config *config, json_t *findings) {
    struct trial trial = {.site = site, .trusted = config->trusted};
    for (int role = CV_PRODUCER; role <= CV_ADMIN; role++) {
        if (!connector_uses_client(config, role))
            continue;
        cv_config *overrides = cv_config_subset(config->resolved, client_override_prefix(role));
        cv_config *properties = NULL;
        struct client_request client = trial_client(&trial, role, overrides);
        cv_error err;
        client_warn_ignored(&client);
        if (!member_flag(request, "stand_in") && findings_count(findings, "error") == 0 &&
            client_translate(&client, &properties, &err) != CV_OK)
            add_error(findings, "", err.message, err.hint);
        cv_config_free(properties);
        cv_config_free(overrides);
    }
}

static void note_missing(const struct site *site, const cv_config *raw, const char *setting,
                         uint32_t kinds, json_t *missing) {
    const char *written = setting ? cv_config_get(raw, setting) : NULL;
    char *name = cv_strdup(cv_str_trim(cv_cstr(written)));
    if (name && !placeholders_occur(name) &&
        !catalog_find(site->catalog, kinds, name, NULL, &(cv_error){0}))
        json_object_set_new(missing, name, json_true());
    free(name);
}

static json_t *missing_classes(const struct site *site, const cv_config *raw,
                               const struct connector_config *config) {
    json_t *missing = json_object(), *names = json_array(), *unused;
    note_missing(site, raw, "connector.class", KIND_CONNECTORS, missing);
    const struct choice *converters[] = {&config->key_converter, &config->value_converter,
                                         &config->header_converter};
    for (size_t i = 0; i < CV_COUNT(converters); i++)
        note_missing(site, raw, converters[i]->setting, KIND(CV_KIND_converter), missing);
    for (size_t i = 0; i < config->step_count; i++)
        note_missing(site, raw, config->steps[i].transform.setting, KIND(CV_KIND_transform),
                     missing);
    for (size_t i = 0; i < config->predicate_aliases.count; i++)
        note_missing(site, raw, config->predicates[i].setting, KIND(CV_KIND_predicate), missing);
    const char *name;
    json_object_foreach(missing, name, unused) { json_array_append_new(names, json_string(name)); }
    json_decref(missing);
    return names;
}

/* Takes back what was found only because the real worker's providers and mode are unknown. */
static void allow_for_stand_in(const cv_config *raw, json_t *findings) {
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const json_t *finding = json_array_get(findings, i);
        const char *key = member_text(finding, "key");
        if (placeholders_occur(cv_config_get(raw, key))
                ? !strstr(member_text(finding, "message"), " is not used")
                : strcmp(key, "exactly.once.support") == 0 &&
                      member_is(finding, "level", "warning"))
            json_array_remove(findings, i);
    }
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        const char *key = cv_config_key_at(raw, i);
        char *text =
            cv_format("%.300s is not checked: its placeholder needs a worker's file.", key);
        if (placeholders_occur(cv_config_value_at(raw, i)))
            findings_add(findings, "advice", key, text);
        free(text);
    }
}

json_t *review_connector(struct link *link, json_t *request, cv_error *err) {
    const struct site *site = &link->site;
    cv_config *raw = config_from_json(json_object_get(request, "config"));
    json_t *findings = json_array();
    warnings_collect(findings);
    add_validation(site, request, findings);
    connector_warn_unused(site, raw);
    struct faults faults = {0}; /* The validation has them. */
    struct connector_config *config =
        connector_config_review(site, raw, member_flag(request, "trusted"), &faults);
    faults_close(&faults, NULL);
    if (config->plugin)
        judge_clients(site, request, config, findings);
    warnings_collect(NULL);
    if (member_flag(request, "stand_in"))
        allow_for_stand_in(raw, findings);
    if (config->plugin)
        advise_on_connector(member_flag(request, "stand_in") ? NULL : site->worker, raw, config,
                            findings);
    json_t *missing = missing_classes(site, raw, config);
    connector_config_free(config);
    cv_config_free(raw);
    return json_pack("{soso}", "findings", findings, "missing", missing);
}
