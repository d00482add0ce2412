/* desk.c - starts a launcher, and learns the site from a worker's file or from a stand-in. */
#include "worker/tools/desk.h"

#include "worker/base/config_json.h"
#include "worker/base/secrets.h"
#include "worker/base/warnings.h"
#include "worker/launcher/discovery.h"
#include "worker/launcher/job_names.h"
#include "worker/launcher/startup.h"
#include "worker/runner/runner.h"
#include <signal.h>
#include <stdio.h>

#define REVIEW_TIMEOUT_MS 60000

static void close_desk(void *argument) {
    struct desk *desk = argument;
    launcher_stop(desk->launcher);
    launcher_free(desk->launcher);
    startup_free_site(&desk->site);
}

static bool is_for_cluster(const json_t *config) {
    return json_object_get(config, "config.storage.topic") ||
           (json_object_get(config, "group.id") && !json_object_get(config, "offset.storage") &&
            !json_object_get(config, "offset.storage.file.filename"));
}

static void adopt(struct desk *desk, const char *file, const json_t *settings) {
    cv_config *config = config_from_json(settings);
    cv_error err; /* They have been found sound. */
    desk->site.worker = worker_config_new(file, config, is_for_cluster(settings), &err);
    cv_config_free(config);
}

static void review(struct desk *desk, struct paper *worker) {
    json_t *request =
        json_pack("{sbsosOsOsO}", "distributed", is_for_cluster(worker->config), "file",
                  text_to_json(worker->path), "config", worker->config, "catalog",
                  desk->site.catalog, "connector_files", desk->site.connector_files);
    cv_error err;
    json_t *result =
        job_run(desk->launcher, NULL, JOB_REVIEW_WORKER, request, REVIEW_TIMEOUT_MS, &err);
    if (!result)
        findings_add(worker->findings, "error", "", err.message);
    secrets_import(json_object_get(result, "secrets"));
    json_array_extend(worker->findings, json_object_get(result, "findings"));
    if (json_object_get(result, "config"))
        adopt(desk, worker->path, json_object_get(result, "config"));
    json_decref(result);
}

struct desk *desk_open(struct run *run, struct paper *worker) {
    struct desk *desk = cv_arena_zero(run->arena, 1, sizeof *desk);
    cv_error err;
    fflush(stdout); /* Or runners would have a copy of what waits there. */
    signal(SIGCHLD, SIG_DFL);
    desk->launcher = launcher_start(runner_main, &err);
    if (!desk->launcher) {
        run_fail_with(run, EXIT_SETUP, &err);
        return NULL;
    }
    desk->site.connector_files = json_array();
    cv_arena_defer(run->arena, close_desk, desk);
    cv_config *raw = config_from_json(worker ? worker->config : NULL);
    discovery_start(desk->launcher, raw, &desk->site);
    cv_config_free(raw);
    if (worker && worker->config)
        review(desk, worker);
    desk->is_stand_in = !desk->site.worker;
    if (desk->is_stand_in)
        adopt(desk, "worker.properties",
              run_keep(run, json_pack("{ssssssssss}", "bootstrap.servers", "kafka.invalid:9092",
                                      "offset.storage", "memory", "key.converter",
                                      "StringConverter", "value.converter", "JsonConverter",
                                      "value.converter.schemas.enable", "false")));
    return desk;
}
