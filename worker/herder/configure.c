/* configure.c - validates configurations, and stores the valid ones. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/catalog/catalog.h"
#include "worker/launcher/discovery.h"
#include "worker/launcher/job_names.h"
#include <culvert/http.h>
#include <stdlib.h>

#define PEER_VALIDATION_MS 60000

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
    if (!catalog_find(herder_catalog(herder), KIND_ANY, plugin, NULL, &err))
        return reply_failure(OUTCOME_NOT_FOUND, "Unknown plugin %s. %s", plugin, err.hint);
    return reply_of_job(&herder->parts, JOB_DEFINE,
                        json_pack("{ssss?}", "plugin", plugin, "version", version));
}

struct reply herder_validate(struct herder *herder, const json_t *config) {
    discovery_refresh(herder->parts.site->discovery);
    return reply_of_job(&herder->parts, JOB_VALIDATE, json_pack("{sO}", "config", config));
}

static struct reply validate_here(const struct herder_parts *parts, const json_t *config,
                                  bool trusted) {
    return reply_of_job(parts, JOB_VALIDATE,
                        json_pack("{sOsbsb}", "config", config, "trusted", trusted, "warn", true));
}

/* In a mixed cluster, a connector that only another member can run is that member's to judge. */
static struct reply validate(struct herder *herder, const json_t *config, bool trusted,
                             const char *authorization) {
    discovery_refresh(herder->parts.site->discovery);
    struct reply able =
        member_text(config, "connector.class") ? find_able(herder, config) : reply_done(NULL);
    if (able.outcome != OUTCOME_ELSEWHERE)
        return validate_here(&herder->parts, config, trusted);
    cv_arena *arena = cv_arena_new();
    char *body = json_dumps(config, JSON_COMPACT);
    cv_str class = cv_http_escape(arena, cv_cstr(member_text(config, "connector.class")));
    struct peer_request request = {
        .method = "PUT",
        .url = json_string_value(able.body),
        .path = cv_str_format(arena, "connector-plugins/%s/config/validate", class.data).data,
        .authorization = authorization,
        .body = cv_cstr(body),
        .timeout_ms = PEER_VALIDATION_MS};
    struct reply reply = ask_peer(herder, &request);
    free(body);
    cv_arena_free(arena);
    json_decref(able.body);
    return reply;
}

/* Turns a validation into OUTCOME_DONE without a body, or into the reasons why not. */
static struct reply verdict_of(struct reply reply, bool trusted) {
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
    return verdict_of(
        validate_here(&(struct herder_parts){.launcher = launcher, .site = site}, config, true),
        true);
}

void herder_add_own(struct herder *herder, const json_t *config, enum target_state initial) {
    cv_error err;
    config_store_put(herder->configs, member_text(config, "name"), config, true, initial, &err);
}

static size_t connector_count(struct herder *herder) {
    json_t *names = config_store_names(herder->configs);
    size_t count = json_array_size(names);
    json_decref(names);
    return count;
}

/* During the leader's turn. */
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
    struct reply reply = require_leader(herder);
    if (reply.outcome == OUTCOME_DONE)
        reply = verdict_of(validate(herder, config, trusted, options.authorization), trusted);
    if (reply.outcome == OUTCOME_DONE)
        reply = take_turn(herder, name, false, &before);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    *outdated = base && base->revision != before.revision;
    if (!*outdated)
        reply = store(herder, name, config, &before, trusted, options);
    end_turn(herder, &before, CV_OK, NULL);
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

struct reply herder_patch(struct herder *herder, const char *name, const json_t *patch,
                          const char *authorization) {
    for (;;) {
        struct wanted base = find_connector(herder, name);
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
            put(herder, name, config,
                (struct put_options){.replace = true, .authorization = authorization}, &base,
                &outdated);
        json_decref(config);
        wanted_release(&base);
        if (!outdated)
            return reply;
    }
}
