/* trial.c - has a plugin judge its settings, without starting it. */
#include "worker/config/trial.h"
#include "worker/config/guard.h"
#include "worker/config/logging.h"

static const char *full_key(cv_task *task, const char *key) {
    return cv_str_format(task->arena, "%s%s", task->place.prefix, key).data;
}

/* A refused create lists its messages alone, so each must name its setting in full. */
static void refuse(cv_task *task, const char *key, const char *text) {
    const struct trial *trial = task->place.context;
    const char *full = full_key(task, key);
    const char *named = cv_str_format(task->arena, "configuration %s: ", key).data;
    const char *quoted = cv_str_format(task->arena, "onfiguration \"%s\" ", key).data;
    const char *at = strstr(text, named) ? strstr(text, named) : strstr(text, quoted);
    if (at) {
        at += strlen("configuration "); /* As long as the start of `quoted`. */
        faults_addf(trial->faults, full, "%.*s%s%s", (int)(at - text), text, task->place.prefix,
                    at);
    } else if (strstr(text, full)) {
        faults_addf(trial->faults, full, "%s", text);
    } else {
        faults_addf(trial->faults, full, "Invalid configuration %s: %s", full, text);
    }
}

static void recommend(cv_task *task, const char *key, const char *value) {
    const struct trial *trial = task->place.context;
    if (trial->report)
        report_recommend(trial->report, full_key(task, key), value);
}

static cv_status check_path(cv_task *task, const char *path, cv_error *err) {
    const struct trial *trial = task->place.context;
    return trial->trusted ? CV_OK : guard_check_path(trial->site, path, err);
}

static const char *inherit(cv_task *task, const char *key, const char *destination) {
    const struct trial *trial = task->place.context;
    return guard_inherit(trial->site, task->config, trial->trusted, key, destination);
}

static cv_status check_client_path(const void *site, const char *path, cv_error *err) {
    return guard_check_path(site, path, err);
}

struct client_request trial_client(const struct trial *trial, int role,
                                   const cv_config *overrides) {
    return (struct client_request){
        .role = role,
        .worker = trial->site->worker->all,
        .overrides = overrides,
        .prefix = client_override_prefix(role),
        .trusted = trial->trusted,
        .check_path = check_client_path,
        .context = trial->site,
    };
}

static void check_client(cv_task *task, const cv_client_options *options) {
    const struct trial *trial = task->place.context;
    struct client_request request = trial_client(trial, options->role, options->settings);
    request.prefix = full_key(task, options->prefix);
    for (size_t i = 0; i < cv_config_count(options->settings); i++) {
        const char *name = cv_config_key_at(options->settings, i);
        cv_error err;
        if (client_check_override(&request, name, &err) != CV_OK)
            faults_add(trial->faults, cv_str_format(task->arena, "%s%s", request.prefix, name).data,
                       &err);
    }
}

static const struct cvh_services services = {
    .log = log_for_plugin,
    .refuse = refuse,
    .recommend = recommend,
    .check_path = check_path,
    .inherit = inherit,
    .check_client = check_client,
};

void trial_run(const struct trial *trial, const struct choice *choice, uint32_t part) {
    if (!choice->plugin)
        return;
    struct cvh_place place = {
        .services = &services,
        .context = (void *)trial,
        .connector = trial->connector,
        .prefix = choice->prefix,
        .number = CV_NONE,
        .part = part,
        .sink = trial->sink,
        .trusted = trial->trusted,
    };
    cv_task *task = cvh_task_new(choice->plugin, choice->config, &place);
    cv_error err;
    if (cvh_task_validate(task, &err) != CV_OK)
        faults_add(trial->faults, choice->setting, &err);
    cvh_task_free(task);
}
