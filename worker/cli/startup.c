/* startup.c - the jobs that a starting supervisor gives to short-lived runners. */
#include "worker/cli/startup.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/secrets.h"
#include "worker/catalog/catalog.h"
#include "worker/config/files.h"
#include "worker/launcher/job.h"
#include "worker/runner/jobs.h"
#include <limits.h>

/* These two come before the worker's own time limit is known. */
#define DISCOVER_TIMEOUT_MS 20000
#define PREPARE_TIMEOUT_MS 60000
#define DEFAULT_PATIENCE_MS 60000

static json_t *describe(struct launcher *launcher, json_t *libraries, cv_error *err) {
    return job_run(launcher, NULL, JOB_DISCOVER, json_pack("{so}", "libraries", libraries),
                   DISCOVER_TIMEOUT_MS, err);
}

/* A library that crashes or hangs as it loads must not hide the others. */
static json_t *describe_one_by_one(struct launcher *launcher, const json_t *libraries) {
    json_t *catalog = json_array(), *library;
    size_t i;
    json_array_foreach(libraries, i, library) {
        cv_error err;
        json_t *entries = describe(launcher, json_pack("[O]", library), &err);
        if (!entries) {
            cv_wrap(&err, "%s", json_string_value(library));
            entries =
                json_pack("[{sOso}]", "library", library, "error", error_text_to_json(&err, " "));
        }
        json_array_extend(catalog, entries);
        json_decref(entries);
    }
    return catalog;
}

static json_t *discover(struct launcher *launcher, const cv_config *raw) {
    cv_arena *arena = cv_arena_new();
    json_t *libraries = catalog_find_libraries(worker_plugin_path(raw, arena)), *entry;
    cv_arena_free(arena);
    cv_error err;
    json_t *catalog = describe(launcher, json_incref(libraries), &err);
    if (!catalog)
        catalog = describe_one_by_one(launcher, libraries);
    json_decref(libraries);
    size_t i;
    json_array_foreach(catalog, i, entry) {
        if (member_text(entry, "error"))
            log_at(CATALOG_LOGGER, CV_LOG_WARN, "Skipped a library: %s",
                   member_text(entry, "error"));
    }
    return catalog;
}

cv_status startup_learn_site(struct launcher *launcher, const char *file, bool distributed,
                             struct site *site, cv_error *err) {
    cv_config *raw;
    if (worker_file_read(file, &raw, err) != CV_OK)
        return err->status;
    site->catalog = discover(launcher, raw);
    json_t *request = json_pack("{sbsososOsO}", "distributed", distributed, "file",
                                text_to_json(file), "config", config_to_json(raw), "catalog",
                                site->catalog, "connector_files", site->connector_files);
    cv_config_free(raw);
    json_t *prepared = job_run(launcher, NULL, JOB_PREPARE, request, PREPARE_TIMEOUT_MS, err);
    if (!prepared)
        return err->status;
    secrets_import(json_object_get(prepared, "secrets"));
    cv_config *resolved = config_from_json(json_object_get(prepared, "config"));
    site->worker = worker_config_new(file, resolved, distributed, err);
    cv_config_free(resolved);
    json_decref(prepared);
    return site->worker ? CV_OK : err->status;
}

void startup_free_site(struct site *site) {
    if (site->worker)
        worker_config_free((struct worker_config *)site->worker);
    json_decref((json_t *)site->catalog);
    json_decref((json_t *)site->connector_files);
}

json_t *startup_reach_kafka(struct launcher *launcher, const struct site *site, cv_error *err) {
    int64_t patience;
    cv_str setting = cv_cstr(cv_config_get(site->worker->all, "default.api.timeout.ms"));
    if (!cv_str_to_int64(cv_str_trim(setting), &patience) || patience < 0 || patience > INT_MAX)
        patience = DEFAULT_PATIENCE_MS;
    return job_run(launcher, site, JOB_REACH, json_pack("{sI}", "patience_ms", patience),
                   patience + PREPARE_TIMEOUT_MS, err);
}
