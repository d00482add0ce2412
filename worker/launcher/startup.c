/* startup.c - the jobs that a starting supervisor gives to short-lived runners. */
#include "worker/launcher/startup.h"

#include "worker/base/config_json.h"
#include "worker/base/secrets.h"
#include "worker/config/files.h"
#include "worker/launcher/discovery.h"
#include "worker/launcher/job_names.h"
#include <limits.h>

/* It comes before the worker's own time limit is known. */
#define PREPARE_TIMEOUT_MS 60000
#define DEFAULT_PATIENCE_MS 60000

cv_status startup_learn_site(struct launcher *launcher, const char *file, bool distributed,
                             struct site *site, cv_error *err) {
    cv_config *raw;
    if (worker_file_read(file, &raw, err) != CV_OK)
        return err->status;
    discovery_start(launcher, raw, site);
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
    discovery_free(site->discovery);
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
