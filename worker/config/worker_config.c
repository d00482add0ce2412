/* worker_config.c - binds the worker's own settings. */
#include "worker/config/worker_config.h"
#include "worker/config/files.h"
#include "worker/config/guard.h"
#include "worker/config/lists.h"

#include <ctype.h>
#include <stdlib.h>

cv_list worker_plugin_path(const cv_config *raw, cv_arena *arena) {
    return list_parse(cv_config_get(raw, "plugin.path"), arena);
}

static void bind(struct worker_config *config, cv_settings settings, void *state,
                 struct faults *faults) {
    for (const cv_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        const char *value = cv_config_get(config->all, row->name);
        cv_error err;
        if (cv_setting_bind(row, value, config->arena, state, &err) == CV_OK)
            continue;
        if (!value && cv_config_get(config->all, "connector.class"))
            cv_hint(&err, "This looks like a connector's file. The worker's comes first.");
        else if (!value && !config->cluster && cv_config_get(config->all, "config.storage.topic"))
            cv_hint(&err, "This file is for a cluster. Run it with: culvert distributed");
        else if (!value && config->cluster &&
                 cv_config_get(config->all, "offset.storage.file.filename"))
            cv_hint(&err, "Add it, or run this file with: culvert standalone");
        else if (!value)
            cv_hint(&err, "Add the line %s=..., giving %c%s", row->name, tolower(row->doc[0]),
                    row->doc + 1);
        faults_add(faults, row->name, &err);
    }
}

static void bind_standalone(struct worker_config *config, struct faults *faults) {
    cv_settings without_file = standalone_settings(), file = without_file;
    file.rows += --without_file.count;
    file.count = 1;
    bind(config, without_file, config, faults);
    if (config->offset_storage == OFFSETS_IN_FILE)
        bind(config, file, config, faults);
}

static void bind_cluster(struct worker_config *config, struct faults *faults) {
    struct cluster_config *cluster = (struct cluster_config *)config->cluster;
    cluster->configs.partitions = 1;
    size_t before = faults->count;
    bind(config, cluster_settings(), cluster, faults);
    const char *key;
    cv_error err;
    if (faults->count == before && cluster_config_check(cluster, &key, &err) != CV_OK)
        faults_add(faults, key, &err);
}

struct worker_config *worker_config_review(const char *file, const cv_config *resolved,
                                           bool distributed, struct faults *faults) {
    struct worker_config *config = cv_alloc(1, sizeof *config);
    config->all = cv_config_copy(resolved);
    config->arena = cv_arena_new();
    config->file = cv_strdup(cv_cstr(file));
    if (distributed)
        config->cluster = cv_arena_zero(config->arena, 1, sizeof *config->cluster);
    bind(config, worker_settings(), config, faults);
    (distributed ? bind_cluster : bind_standalone)(config, faults);
    cv_config_set(config->all, "header.converter", config->header_converter.data);
    const char *allowed = cv_config_get(resolved, "file.allowed.paths");
    cv_arena *arena = config->arena;
    config->plugin_path = worker_plugin_path(resolved, arena);
    config->config_providers = list_parse(cv_config_get(resolved, "config.providers"), arena);
    config->allowed_paths = allowed ? list_parse(allowed, arena) : guard_default_paths(arena);
    return config;
}

cv_status worker_faults_close(const char *file, struct faults *faults, cv_error *err) {
    char *place = faults->first ? worker_file_locate(file, faults->first->key) : NULL;
    cv_status status = faults_close(faults, err) == CV_OK ? CV_OK : cv_wrap(err, "%s", place);
    free(place);
    return status;
}

struct worker_config *worker_config_new(const char *file, const cv_config *resolved,
                                        bool distributed, cv_error *err) {
    struct faults faults = {0};
    struct worker_config *config = worker_config_review(file, resolved, distributed, &faults);
    if (worker_faults_close(file, &faults, err) == CV_OK)
        return config;
    worker_config_free(config);
    return NULL;
}

void worker_config_free(struct worker_config *config) {
    if (!config)
        return;
    cv_config_free(config->all);
    cv_arena_free(config->arena);
    free(config->file);
    free(config);
}
