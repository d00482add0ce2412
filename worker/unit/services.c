/* services.c - the worker's side of the calls in <culvert/task.h> that all units share. */
#include "worker/unit/services.h"

#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/config/guard.h"
#include "worker/unit/offset_text.h"
#include "worker/unit/task_offsets.h"
#include <stdlib.h>

static struct unit *unit_of(const cv_task *task) { return task->place.context; }

static void serve_log(cv_task *task, int level, const char *text) {
    log_set_context(task->place.connector, task->place.number); /* It may be the plugin's thread. */
    log_at(cvh_plugin_class(task->plugin), level, "%s", text);
}

static bool serve_wait(cv_task *task, int fd, int ms) {
    struct unit *unit = unit_of(task);
    unit->waited = true;
    return !unit->interrupted && unit_wait(unit, fd, ms);
}

static void serve_wake(cv_task *task) { waker_signal(unit_of(task)->waker); }

static bool serve_is_stopping(const cv_task *task) { return unit_of(task)->interrupted; }

static void serve_request(cv_task *task) {
    unit_of(task)->requested = true;
    serve_wake(task);
}

static cv_status check_path(const void *site, const char *path, cv_error *err) {
    return guard_check_path(site, path, err);
}

static cv_status serve_check_path(cv_task *task, const char *path, cv_error *err) {
    return task->place.trusted ? CV_OK : check_path(&unit_of(task)->link->site, path, err);
}

static const char *serve_inherit(cv_task *task, const char *key, const char *destination) {
    return guard_inherit(&unit_of(task)->link->site, task->config, task->place.trusted, key,
                         destination);
}

static cv_status serve_load_offset(cv_task *task, cv_value partition, cv_arena *arena,
                                   cv_value *offset, cv_error *err) {
    struct task_offsets *offsets = task_offsets_of(unit_of(task), err);
    if (!offsets)
        return err->status;
    struct offset_text *codec = offset_text_new();
    json_t *key = offset_text_write(codec, partition, err);
    json_t *stored = key ? task_offsets_load(offsets, json_string_value(key), err) : NULL;
    cv_status status = stored
                           ? offset_text_read(codec, json_string_value(stored), arena, offset, err)
                           : err->status;
    json_decref(stored);
    json_decref(key);
    offset_text_free(codec);
    return status;
}

static void serve_set_lag(cv_task *task, int64_t lag, bool in_bytes) {
    unit_set_lag(unit_of(task), lag, in_bytes);
}

static void serve_set_waiting(cv_task *task, const char *what) {
    unit_set_waiting(unit_of(task), what);
}

static struct unit_client settings_over(const struct unit *unit, int role, const char *purpose,
                                        cv_config *overrides, const char *prefix) {
    struct unit_client settings = {.defaults = cv_config_new(), .overrides = overrides};
    char *id = unit->number == CV_NONE
                   ? cv_format("connector-%s-%s", purpose, unit->connector)
                   : cv_format("connector-%s-%s-%d", purpose, unit->connector, unit->number);
    cv_config_set(settings.defaults, "client.id", id);
    free(id);
    if (role == CV_CONSUMER) {
        char *group = cv_format("connect-%s", unit->connector);
        cv_config_set(settings.defaults, "group.id", group);
        free(group);
    }
    settings.request = (struct client_request){
        .role = role,
        .defaults = settings.defaults,
        .worker = unit->worker->all,
        .overrides = overrides,
        .prefix = prefix,
        .trusted = unit->trusted,
        .check_path = check_path,
        .context = &unit->link->site,
    };
    return settings;
}

struct unit_client unit_client_from(const struct unit *unit, const cv_config *resolved, int role,
                                    const char *purpose) {
    const char *prefix = client_override_prefix(role);
    return settings_over(unit, role, purpose, cv_config_subset(resolved, prefix), prefix);
}

struct unit_client unit_client_settings(const struct unit *unit, int role, const char *purpose) {
    return unit_client_from(unit, unit->config->resolved, role, purpose);
}

char *transactional_id_of(const struct unit *unit, int task) {
    return cv_format("%s-%s-%d", unit->worker->cluster->group.data, unit->connector, task);
}

void unit_client_free(struct unit_client *settings) {
    cv_config_free(settings->defaults);
    cv_config_free(settings->overrides);
}

struct client *unit_admin_open(const struct unit *unit, const char *purpose, const char *group,
                               cv_error *err) {
    struct unit_client settings = unit_client_settings(unit, CV_ADMIN, purpose);
    cv_config *properties = cv_config_new();
    if (group) /* See cv_client_open. */
        cv_config_set(properties, "group.id", group);
    settings.request.properties = properties;
    struct client *admin = client_open(&settings.request, NULL, NULL, err);
    cv_config_free(properties);
    unit_client_free(&settings);
    return admin;
}

int64_t unit_client_number(const struct unit_client *settings, const char *key, int64_t fallback) {
    int64_t number;
    cv_str text = cv_str_trim(cv_cstr(client_setting(&settings->request, key)));
    return cv_str_to_int64(text, &number) && number >= 0 ? number : fallback;
}

static cv_status lent_trouble(const cv_client *lent, cv_error *err) {
    return client_trouble(lent->context, err);
}

static void lent_close(cv_client *lent) {
    client_close(lent->context);
    free(lent);
}

static cv_client *serve_open_client(cv_task *task, const cv_client_options *options,
                                    cv_error *err) {
    struct unit_client settings = settings_over(unit_of(task), options->role, options->purpose,
                                                cv_config_copy(options->settings), options->prefix);
    settings.request.alone = options->alone;
    settings.request.properties = options->properties;
    struct client *client = client_open(&settings.request, NULL, NULL, err);
    unit_client_free(&settings);
    if (!client)
        return NULL;
    cv_client *lent = cv_alloc(1, sizeof *lent);
    *lent = (cv_client){client->kafka, client, lent_trouble, lent_close};
    return lent;
}

const struct cvh_services common_services = {
    .log = serve_log,
    .wait = serve_wait,
    .wake = serve_wake,
    .is_stopping = serve_is_stopping,
    .check_path = serve_check_path,
    .inherit = serve_inherit,
    .replan = serve_request,
    .load_offset = serve_load_offset,
    .set_lag = serve_set_lag,
    .set_waiting = serve_set_waiting,
    .open_client = serve_open_client,
    .request_commit = serve_request,
};
