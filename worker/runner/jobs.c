/* jobs.c - what the supervisor may not do itself, because it runs plugin code or needs Kafka. */
#include "worker/runner/jobs.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/secrets.h"
#include "worker/catalog/catalog.h"
#include "worker/config/placeholders.h"
#include "worker/config/validate.h"
#include "worker/kafka/admin.h"
#include "worker/kafka/transactions.h"
#include "worker/letters/jobs.h"
#include "worker/review/jobs.h"
#include "worker/runner/offset_jobs.h"
#include "worker/unit/services.h"
#include <stdlib.h>

#define FENCE_TIMEOUT_MS 30000

static json_t *discover(struct link *link, json_t *request, cv_error *err) {
    json_t *catalog = json_array(), *library;
    size_t i;
    json_array_foreach(json_object_get(request, "libraries"), i, library) {
        json_t *entries = catalog_describe(json_string_value(library));
        json_array_extend(catalog, entries);
        json_decref(entries);
    }
    return catalog;
}

static json_t *prepare(struct link *link, json_t *request, cv_error *err) {
    struct site site = {.catalog = json_object_get(request, "catalog"),
                        .connector_files = json_object_get(request, "connector_files")};
    const char *file = member_text(request, "file");
    cv_config *raw = config_from_json(json_object_get(request, "config")), *resolved = NULL;
    struct worker_config *worker = NULL;
    json_t *result = NULL;
    if (placeholders_resolve_worker(site.catalog, raw, &resolved, err) != CV_OK)
        cv_wrap(err, "%s", file);
    else
        site.worker = worker =
            worker_config_new(file, resolved, member_flag(request, "distributed"), err);
    struct faults faults = {0};
    if (worker)
        worker_config_check(&site, &faults);
    if (worker && worker_faults_close(file, &faults, err) == CV_OK)
        result =
            json_pack("{soso}", "config", config_to_json(resolved), "secrets", secrets_export());
    if (worker)
        worker_config_free(worker);
    cv_config_free(resolved);
    cv_config_free(raw);
    return result;
}

/* The client is not closed: the process is about to be killed, and closing takes time. */
static json_t *reach(struct link *link, json_t *request, cv_error *err) {
    struct client_request settings = {.role = CV_ADMIN, .worker = link->site.worker->all};
    struct client *admin = client_open(&settings, NULL, NULL, err);
    if (!admin)
        return NULL;
    char *id;
    if (admin_cluster_id(admin, (int)member_integer(request, "patience_ms"), &id, err) != CV_OK)
        return NULL;
    json_t *result = text_to_json(id);
    free(id);
    return result;
}

static json_t *define(struct link *link, json_t *request, cv_error *err) {
    const cv_plugin *plugin =
        catalog_load(link->site.catalog, KIND_ANY, member_text(request, "plugin"),
                     member_text(request, "version"), err);
    return plugin ? plugin_definitions(plugin) : NULL;
}

static json_t *validate(struct link *link, json_t *request, cv_error *err) {
    const json_t *config = json_object_get(request, "config");
    log_set_context(member_text(config, "name"), CV_NONE);
    json_t *result = connector_validate(&link->site, config, member_flag(request, "trusted"), err);
    if (result && member_flag(request, "warn")) {
        cv_config *raw = config_from_json(config);
        connector_warn_unused(&link->site, raw);
        cv_config_free(raw);
    }
    return result;
}

/* librdkafka has no admin call for it, but setting up a producer with the same id does as much. */
static cv_status fence_one(const struct unit *unit, const cv_config *resolved, int task,
                           cv_error *err) {
    struct unit_client settings = unit_client_from(unit, resolved, CV_ADMIN, "worker-adminclient");
    char *id = transactional_id_of(unit, task);
    settings.request.transactional_id = id;
    struct client *producer = client_open(&settings.request, NULL, NULL, err);
    cv_status status = producer
                           ? transaction_init(producer, clock_after(FENCE_TIMEOUT_MS), NULL, err)
                           : err->status;
    client_close(producer);
    unit_client_free(&settings);
    free(id);
    return status;
}

static json_t *fence(struct link *link, json_t *request, cv_error *err) {
    struct unit *unit = unit_new(link, request);
    cv_config *raw = config_from_json(json_object_get(request, "config")), *resolved = NULL;
    cv_status status = placeholders_resolve(&link->site, raw, false, &resolved, err);
    if (status == CV_OK && !cv_config_get(resolved, "admin.override.bootstrap.servers"))
        cv_config_set(resolved, "admin.override.bootstrap.servers",
                      cv_config_get(resolved, "producer.override.bootstrap.servers"));
    for (int task = 0; task < member_integer(request, "count") && status == CV_OK; task++)
        status = fence_one(unit, resolved, task, err);
    cv_config_free(resolved);
    cv_config_free(raw);
    unit_free(unit);
    return status == CV_OK ? json_true() : NULL;
}

void jobs_answer(struct link *link, const char *job, json_t *request) {
    static const struct {
        const char *name;
        json_t *(*run)(struct link *, json_t *, cv_error *);
    } jobs[] = {
        {JOB_DISCOVER, discover},
        {JOB_PREPARE, prepare},
        {JOB_REACH, reach},
        {JOB_DEFINE, define},
        {JOB_VALIDATE, validate},
        {JOB_READ_OFFSETS, offset_job_read},
        {JOB_ALTER_OFFSETS, offset_job_alter},
        {JOB_STORE_OFFSETS, offset_job_store},
        {JOB_FENCE, fence},
        {JOB_COUNT_LETTERS, letters_count},
        {JOB_READ_LETTERS, letters_read},
        {JOB_REPLAY_LETTERS, letters_replay},
        {JOB_REVIEW_WORKER, review_worker},
        {JOB_REVIEW_CONNECTOR, review_connector},
        {JOB_REHEARSE, rehearse},
    };
    cv_error err;
    cv_fail(&err, CV_ERR_FATAL, "could not %s", job);
    log_set_context(member_text(request, "connector"), CV_NONE);
    json_t *result = NULL;
    for (size_t i = 0; i < CV_COUNT(jobs); i++)
        if (strcmp(jobs[i].name, job) == 0)
            result = jobs[i].run(link, request, &err);
    link_send(link, result ? json_pack("{so}", "result", result)
                           : json_pack("{so}", "error", error_to_json(&err)));
}
