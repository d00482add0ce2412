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

static cv_status locate(const struct worker_config *config, const char *key, cv_error *err) {
    char *place = worker_file_locate(config->file, key);
    cv_wrap(err, "%s", place);
    free(place);
    return err->status;
}

static cv_status bind(struct worker_config *config, cv_settings settings, void *state,
                      cv_error *err) {
    for (const cv_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        const char *value = cv_config_get(config->all, row->name);
        if (cv_setting_bind(row, value, config->arena, state, err) == CV_OK)
            continue;
        if (!value && cv_config_get(config->all, "connector.class"))
            cv_hint(err, "This looks like a connector's file. The worker's comes first.");
        else if (!value && !config->cluster && cv_config_get(config->all, "config.storage.topic"))
            cv_hint(err, "This file is for a cluster. Run it with: culvert distributed");
        else if (!value && config->cluster &&
                 cv_config_get(config->all, "offset.storage.file.filename"))
            cv_hint(err, "Add it, or run this file with: culvert standalone");
        else if (!value)
            cv_hint(err, "Add the line %s=..., giving %c%s", row->name, tolower(row->doc[0]),
                    row->doc + 1);
        return locate(config, row->name, err);
    }
    return CV_OK;
}

static cv_status bind_standalone(struct worker_config *config, cv_error *err) {
    cv_settings all = standalone_settings(), without_file = all;
    without_file.count--;
    cv_status status = bind(config, without_file, config, err);
    return status == CV_OK && config->offset_storage == OFFSETS_IN_FILE
               ? bind(config, all, config, err)
               : status;
}

static cv_status bind_mode(struct worker_config *config, bool distributed, cv_error *err) {
    if (!distributed)
        return bind_standalone(config, err);
    struct cluster_config *cluster = cv_arena_zero(config->arena, 1, sizeof *cluster);
    config->cluster = cluster;
    cluster->configs.partitions = 1;
    const char *key;
    if (bind(config, cluster_settings(), cluster, err) != CV_OK)
        return err->status;
    return cluster_config_check(cluster, &key, err) == CV_OK ? CV_OK : locate(config, key, err);
}

struct worker_config *worker_config_new(const char *file, const cv_config *resolved,
                                        bool distributed, cv_error *err) {
    struct worker_config *config = cv_alloc(1, sizeof *config);
    config->all = cv_config_copy(resolved);
    config->arena = cv_arena_new();
    config->file = cv_strdup(cv_cstr(file));
    if (bind(config, worker_settings(), config, err) != CV_OK ||
        bind_mode(config, distributed, err) != CV_OK) {
        worker_config_free(config);
        return NULL;
    }
    cv_config_set(config->all, "header.converter", config->header_converter.data);
    const char *allowed = cv_config_get(resolved, "file.allowed.paths");
    cv_arena *arena = config->arena;
    config->plugin_path = worker_plugin_path(resolved, arena);
    config->config_providers = list_parse(cv_config_get(resolved, "config.providers"), arena);
    config->allowed_paths = allowed ? list_parse(allowed, arena) : guard_default_paths(arena);
    return config;
}

void worker_config_free(struct worker_config *config) {
    if (!config)
        return;
    cv_config_free(config->all);
    cv_arena_free(config->arena);
    free(config->file);
    free(config);
}
