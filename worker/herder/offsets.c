/* offsets.c - the offsets API. Inside the worker, offsets are {partition: offset} with JSON texts.
 */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/runner/jobs.h"
#include <stdlib.h>

static json_t *stored_offsets(struct herder *herder, const char *name, cv_error *err) {
    return offset_desk_ask(herder->parts.offsets,
                           json_pack("{ssss}", "type", "list_offsets", "connector", name), err);
}

static json_t *job_request(const char *name, const struct wanted *wanted) {
    return json_pack("{sssisOsb}", "connector", name, "task", CV_NONE, "config", wanted->config,
                     "trusted", wanted->trusted);
}

static json_t *public_members(const char *text) {
    json_t *offset = json_loads(text, JSON_ALLOW_NUL, NULL), *value;
    const char *name;
    void *next;
    json_object_foreach_safe(offset, next, name, value) {
        if (cv_str_starts_with(cv_cstr(name), CV_PRIVATE_MEMBER))
            json_object_del(offset, name);
    }
    return offset;
}

static json_t *to_body(const json_t *offsets) {
    json_t *entries = json_array(), *offset;
    const char *text;
    json_object_foreach((json_t *)offsets, text, offset) {
        json_t *partition = json_loads(text, JSON_ALLOW_NUL, NULL); /* A null one is not listed. */
        if (partition)
            json_array_append_new(entries, json_pack("{soso?}", "partition", partition, "offset",
                                                     public_members(json_string_value(offset))));
    }
    return json_pack("{so}", "offsets", entries);
}

static json_t *from_body(const json_t *entries) {
    json_t *offsets = json_object(), *entry;
    size_t i;
    json_array_foreach(entries, i, entry) {
        char *partition =
            json_dumps(json_object_get(entry, "partition"), JSON_COMPACT | JSON_ENCODE_ANY);
        char *offset = json_dumps(json_object_get(entry, "offset"), JSON_COMPACT);
        json_object_set_new(offsets, partition, offset ? json_string(offset) : json_null());
        free(partition);
        free(offset);
    }
    return offsets;
}

struct reply herder_offsets(struct herder *herder, const char *name) {
    struct wanted wanted = config_store_get(herder->configs, name);
    if (!wanted.entry)
        return reply_unknown_connector(name);
    cv_error err;
    json_t *offsets =
        strcmp(connector_type(herder, wanted.config), "source") == 0
            ? json_null()
            : run_job(&herder->parts, JOB_READ_OFFSETS, job_request(name, &wanted), &err);
    if (json_is_null(offsets))
        offsets = stored_offsets(herder, name, &err);
    struct reply reply = offsets ? reply_done(to_body(offsets)) : reply_of_error(&err);
    json_decref(offsets);
    wanted_release(&wanted);
    return reply;
}

static struct reply describe_change(bool reset, bool managed) {
    const char *verb = reset ? "reset" : "altered";
    json_t *message =
        managed ? json_sprintf("The offsets for this connector have been %s successfully", verb)
                : json_sprintf(
                      "The Connect framework-managed offsets for this connector have been %s "
                      "successfully. However, if this connector manages offsets externally, "
                      "they will need to be manually %s in the system that the connector uses.",
                      verb, verb);
    return reply_done(json_pack("{so}", "message", message));
}

static struct reply alter(struct herder *herder, const char *name, const struct wanted *wanted,
                          const json_t *entries) {
    cv_error err;
    json_t *offsets = entries ? from_body(entries) : stored_offsets(herder, name, &err);
    if (!offsets)
        return reply_of_error(&err);
    json_t *request = job_request(name, wanted);
    json_object_update_new(request, json_pack("{sosb}", "offsets", offsets, "reset", !entries));
    json_t *result = run_job(&herder->parts, JOB_ALTER_OFFSETS, request, &err);
    json_t *changes = json_object_get(result, "offsets");
    bool done = result;
    if (json_object_size(changes) > 0)
        done = offset_desk_ask(
            herder->parts.offsets,
            json_pack("{sssssO}", "type", "store_offsets", "connector", name, "offsets", changes),
            &err);
    struct reply reply =
        done ? describe_change(!entries, member_flag(result, "managed")) : reply_of_error(&err);
    json_decref(result);
    return reply;
}

/* Keeps the connector from starting, should someone resume it meanwhile. */
static bool hold(struct herder *herder, const char *name) {
    pthread_mutex_lock(&herder->lock);
    bool free_to_hold = !json_object_get(herder->held, name);
    json_object_set_new(herder->held, name, json_null());
    pthread_mutex_unlock(&herder->lock);
    return free_to_hold;
}

static void release(struct herder *herder, const char *name) {
    pthread_mutex_lock(&herder->lock);
    json_object_del(herder->held, name);
    pthread_mutex_unlock(&herder->lock);
    herder_post(herder, json_pack("{ssss}", "type", "changed", "connector", name));
}

struct reply herder_alter_offsets(struct herder *herder, const char *name, const json_t *offsets) {
    if (!hold(herder, name))
        return reply_failure(OUTCOME_CONFLICT,
                             "The offsets of connector %s are being changed already", name);
    /* A task that hangs is killed after the others have had their own time to stop. */
    int64_t longest_stop = 2 * herder->parts.site->worker->task_shutdown_timeout_ms + SETTLE_MS;
    struct wanted wanted = config_store_get(herder->configs, name);
    struct reply reply;
    if (!wanted.entry)
        reply = reply_unknown_connector(name);
    else if (wanted.target != TARGET_STOPPED)
        reply = reply_failure(OUTCOME_INVALID,
                              "Connectors must be in the STOPPED state before their offsets can be "
                              "modified. This can be done for the specified connector by issuing a "
                              "'PUT' request to the '/connectors/%s/stop' endpoint",
                              name);
    else if (!herder_await_settled(herder, name, longest_stop))
        reply =
            reply_failure(OUTCOME_CONFLICT, "The tasks of connector %s are still stopping", name);
    else
        reply = alter(herder, name, &wanted, offsets);
    wanted_release(&wanted);
    release(herder, name);
    return reply;
}
