/* configure.c - validates configurations, and stores the valid ones. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/catalog/catalog.h"
#include "worker/launcher/job.h"
#include "worker/runner/jobs.h"

json_t *run_job(const struct herder_parts *parts, const char *job, json_t *request, cv_error *err) {
    return job_run(parts->launcher, parts->site, job, request,
                   parts->site->worker->plugin_timeout_ms, err);
}

static struct reply reply_of_job(const struct herder_parts *parts, const char *job,
                                 json_t *request) {
    cv_error err;
    json_t *result = run_job(parts, job, request, &err);
    return result ? reply_done(result) : reply_of_error(&err);
}

struct reply herder_definitions(struct herder *herder, const char *plugin, const char *version) {
    cv_error err;
    if (!catalog_find(herder->parts.site->catalog, KIND_ANY, plugin, NULL, &err))
        return reply_failure(OUTCOME_NOT_FOUND, "Unknown plugin %s. %s", plugin, err.hint);
    return reply_of_job(&herder->parts, JOB_DEFINE,
                        json_pack("{ssss?}", "plugin", plugin, "version", version));
}

struct reply herder_validate(struct herder *herder, const json_t *config) {
    return reply_of_job(&herder->parts, JOB_VALIDATE, json_pack("{sO}", "config", config));
}

/* OUTCOME_DONE without a body, or the reasons why not. */
static struct reply check(const struct herder_parts *parts, const json_t *config, bool trusted) {
    struct reply reply =
        reply_of_job(parts, JOB_VALIDATE,
                     json_pack("{sOsbsb}", "config", config, "trusted", trusted, "warn", true));
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    json_t *validation = reply.body, *entry, *error;
    cv_buffer lines = {0};
    size_t count = 0, i, k;
    json_array_foreach(json_object_get(validation, "configs"), i, entry) {
        json_array_foreach(json_object_get(json_object_get(entry, "value"), "errors"), k, error) {
            cv_buffer_printf(&lines, "\n%s", json_string_value(error));
            count++;
        }
    }
    reply =
        count == 0
            ? reply_done(NULL)
            : reply_failure(
                  OUTCOME_INVALID,
                  "Connector configuration is invalid and contains the following %zu error(s):%s%s",
                  count, cv_buffer_cstr(&lines),
                  trusted ? ""
                          : "\nYou can also find the above list of errors at the endpoint "
                            "`/connector-plugins/{connectorType}/config/validate`");
    cv_buffer_free(&lines);
    json_decref(validation);
    return reply;
}

struct reply connector_check_own(struct launcher *launcher, const struct site *site,
                                 const json_t *config) {
    return check(&(struct herder_parts){.launcher = launcher, .site = site}, config, true);
}

void herder_add_own(struct herder *herder, const json_t *config, enum target_state initial) {
    cv_error err;
    pthread_mutex_lock(&herder->write_lock);
    config_store_put(herder->configs, member_text(config, "name"), config, true, initial, &err);
    pthread_mutex_unlock(&herder->write_lock);
}

static size_t connector_count(struct herder *herder) {
    json_t *names = config_store_names(herder->configs);
    size_t count = json_array_size(names);
    json_decref(names);
    return count;
}

/* With the write lock held. */
static struct reply store(struct herder *herder, const char *name, const json_t *config,
                          const struct wanted *before, bool trusted, struct put_options options) {
    int32_t most = herder->parts.site->worker->max_connectors;
    cv_error err;
    if (before->entry && !options.replace)
        return reply_failure(OUTCOME_CONFLICT, "Connector %s already exists", name);
    if (!before->entry && connector_count(herder) >= (size_t)most)
        return reply_failure(
            OUTCOME_TOO_MANY,
            "There are %d connectors already, which is the limit. Delete one, or raise "
            "connectors.max in the worker's file.",
            most);
    if (config_store_put(herder->configs, name, config, trusted, options.initial, &err) != CV_OK)
        return reply_of_error(&err);
    log_at(HERDER_LOGGER, CV_LOG_INFO, "%s connector %s",
           before->entry ? "Reconfigured" : "Created", name);
    return (struct reply){before->entry ? OUTCOME_DONE : OUTCOME_CREATED, NULL};
}

/* Validation takes time, so `base` says what the configuration was derived from, if anything. */
static struct reply put(struct herder *herder, const char *name, const json_t *config,
                        struct put_options options, const struct wanted *base, bool *outdated) {
    if (!member_is(config, "name", name))
        return reply_failure(OUTCOME_INVALID,
                             "A connector's name cannot be changed: \"name\" must be %s", name);
    struct wanted before = config_store_get(herder->configs, name);
    bool trusted = before.trusted && json_equal(before.config, config); /* Nothing new is asked. */
    wanted_release(&before);
    struct reply reply = check(&herder->parts, config, trusted);
    if (reply.outcome != OUTCOME_DONE)
        return reply;

    pthread_mutex_lock(&herder->write_lock);
    before = config_store_get(herder->configs, name);
    *outdated = base && base->revision != before.revision;
    if (!*outdated)
        reply = store(herder, name, config, &before, trusted, options);
    wanted_release(&before);
    pthread_mutex_unlock(&herder->write_lock);
    if (*outdated || reply.body)
        return reply;

    herder_await_settled(herder, name, SETTLE_MS);
    struct reply info = herder_info(herder, name);
    return info.outcome == OUTCOME_DONE ? (struct reply){reply.outcome, info.body} : info;
}

struct reply herder_put(struct herder *herder, const char *name, const json_t *config,
                        struct put_options options) {
    bool outdated;
    return put(herder, name, config, options, NULL, &outdated);
}

struct reply herder_patch(struct herder *herder, const char *name, const json_t *patch) {
    for (;;) {
        struct wanted base = config_store_get(herder->configs, name);
        if (!base.entry)
            return reply_unknown_connector(name);
        json_t *config = json_copy(base.config), *value;
        const char *key;
        json_object_foreach((json_t *)patch, key, value) {
            if (json_is_null(value))
                json_object_del(config, key);
            else
                json_object_set(config, key, value);
        }
        bool outdated = false;
        struct reply reply =
            put(herder, name, config, (struct put_options){.replace = true}, &base, &outdated);
        json_decref(config);
        wanted_release(&base);
        if (!outdated)
            return reply;
    }
}
