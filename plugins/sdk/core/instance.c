/* instance.c - the life of a plugin's instance: made, validated, started and stopped. */
#include "plugins/sdk/core/setting.h"
#include "plugins/sdk/host.h"

#include <stdlib.h>

cv_task *cvh_task_new(const cv_plugin *plugin, const cv_config *config,
                      const struct cvh_place *place) {
    static const struct cvh_services no_services;
    cv_task *task = cv_alloc(1, sizeof *task);
    *task = (cv_task){
        .place = place ? *place : (struct cvh_place){.number = CV_NONE},
        .plugin = plugin,
        .config = config ? cv_config_copy(config) : cv_config_new(),
        .arena = cv_arena_new(),
        .state = cv_alloc(1, plugin->state_size),
    };
    if (!task->place.services)
        task->place.services = &no_services;
    if (!task->place.connector)
        task->place.connector = "";
    if (!task->place.prefix)
        task->place.prefix = "";
    return task;
}

static cv_status check_paths(cv_task *task, const cv_setting *setting, cv_error *err) {
    const char *value = setting_value(setting, task->config);
    cv_str rest = cv_cstr(value ? value : setting->fallback), path;
    while (cv_str_split(&rest, setting->type == CV_SETTING_LIST ? ',' : '\0', &path)) {
        path = cv_str_copy(task->arena, setting->untrimmed ? path : cv_str_trim(path));
        if (path.size > 0 && cv_task_check_path(task, path.data, err) != CV_OK)
            return cv_wrap(err, "Invalid configuration %s%s", task->place.prefix, setting->name);
    }
    return CV_OK;
}

static void report(cv_task *task, const char *key, cv_error *fault) {
    if (!task->refusal) {
        cv_task_refuse(task, key, "%s%s%s", fault->message, fault->hint[0] ? ". " : "",
                       fault->hint);
    } else if (task->refusal->status == CV_OK) {
        if (!fault->hint[0] && task->place.prefix[0])
            cv_hint(fault, "The setting's full name is %s%s.", task->place.prefix, key);
        *task->refusal = *fault;
    }
}

static bool bind_settings(cv_task *task) {
    cv_settings settings = task->plugin->settings;
    bool passed = true;
    for (size_t i = 0; i < settings.count; i++) {
        cv_setting setting = cv_settings_at(settings, i);
        cv_error fault;
        cv_status status = cv_setting_bind(&setting, setting_value(&setting, task->config),
                                           task->arena, task->state, &fault);
        if (status == CV_OK && setting.path)
            status = check_paths(task, &setting, &fault);
        if (status != CV_OK) {
            report(task, setting.name, &fault);
            passed = false;
        }
    }
    return passed;
}

/* When `strict`, the first fault is the result, and the host's `refuse` is not asked. */
static cv_status validate(cv_task *task, bool strict, cv_error *err) {
    cv_error refusal = {.status = CV_OK};
    cv_status status = CV_OK;
    task->refusal = strict ? &refusal : NULL;
    if (bind_settings(task) && task->plugin->validate)
        status = task->plugin->validate(task->state, task, err);
    task->refusal = NULL;
    if (refusal.status == CV_OK)
        return status;
    *err = refusal;
    return refusal.status;
}

cv_status cvh_task_validate(cv_task *task, cv_error *err) {
    return validate(task, !task->place.services->refuse, err);
}

struct lifecycle {
    cv_status (*start)(void *state, cv_task *, cv_error *);
    void (*stop)(void *state, cv_task *);
};

#define LIFECYCLE(kind)                                                                            \
    case CV_KIND_##kind:                                                                           \
        return (struct lifecycle) {                                                                \
            ((const cv_##kind *)plugin)->start, ((const cv_##kind *)plugin)->stop                  \
        }

static struct lifecycle lifecycle_of(const cv_plugin *plugin) {
    switch (plugin->abi.kind) {
        LIFECYCLE(source);
        LIFECYCLE(sink);
        LIFECYCLE(transform);
        LIFECYCLE(predicate);
        LIFECYCLE(converter);
        LIFECYCLE(provider);
        LIFECYCLE(partitioner);
    default:
        return (struct lifecycle){0};
    }
}

cv_status cvh_task_start(cv_task *task, cv_error *err) {
    cv_status status = validate(task, true, err);
    if (status != CV_OK)
        return status;
    struct lifecycle lifecycle = lifecycle_of(task->plugin);
    task->started = true;
    return lifecycle.start ? lifecycle.start(task->state, task, err) : CV_OK;
}

void cvh_task_free(cv_task *task) {
    if (!task)
        return;
    struct lifecycle lifecycle = lifecycle_of(task->plugin);
    if (task->started && lifecycle.stop)
        lifecycle.stop(task->state, task);
    cv_arena_free(task->arena);
    cv_config_free(task->config);
    free(task->state);
    free(task);
}
