/* offsets.c - the offsets API. Inside the worker, offsets are {partition: offset} with JSON texts.
 */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/launcher/job_names.h"
#include "worker/storage/offset_texts.h"
#include <stdlib.h>

json_t *job_request(const char *name, const struct wanted *wanted, json_t *members) {
    json_object_update_new(members,
                           json_pack("{sssisOsb}", "connector", name, "task", CV_NONE, "config",
                                     wanted->config, "trusted", wanted->trusted));
    return members;
}

/* Adds what `from` has about partitions that `into` lacks under any spelling. */
static void add_missing(json_t *into, json_t *from) {
    json_t *identities = json_object(), *offset;
    json_t *sets[] = {into, from};
    const char *partition;
    for (size_t i = 0; i < CV_COUNT(sets); i++) {
        json_object_foreach(sets[i], partition, offset) {
            char *identity = offset_identity_of(partition);
            if (sets[i] == from && !json_object_get(identities, identity))
                json_object_set(into, partition, offset);
            json_object_set_new(identities, identity, json_null());
            free(identity);
        }
    }
    json_decref(identities);
}

static bool may_have_own_topic(const struct herder *herder, const json_t *config) {
    const struct worker_config *worker = herder->parts.site->worker;
    return worker->cluster && (json_object_get(config, "offsets.storage.topic") ||
                               json_object_get(config, "producer.override.bootstrap.servers") ||
                               cv_config_get(worker->all, "producer.bootstrap.servers"));
}

/* A sink's are its group's. A source's are the worker's, under any in a topic of its own. */
static json_t *current_offsets(struct herder *herder, const char *name, const struct wanted *wanted,
                               cv_error *err) {
    bool needs_runner = strcmp(connector_type(herder, wanted->config), "source") != 0 ||
                        may_have_own_topic(herder, wanted->config);
    json_t *read = needs_runner ? run_job(&herder->parts, JOB_READ_OFFSETS,
                                          job_request(name, wanted, json_object()), err)
                                : json_pack("{s{}}", "offsets");
    json_t *offsets = json_incref(json_object_get(read, "offsets"));
    if (offsets && !member_flag(read, "sink")) {
        json_t *stored =
            offset_desk_ask(herder->parts.offsets,
                            json_pack("{ssss}", "type", "list_offsets", "connector", name), err);
        add_missing(offsets, stored);
        if (!stored) {
            json_decref(offsets);
            offsets = NULL;
        }
        json_decref(stored);
    }
    json_decref(read);
    return offsets;
}

static json_t *to_body(const json_t *offsets) {
    json_t *entries = json_array(), *offset;
    const char *text;
    json_object_foreach((json_t *)offsets, text, offset) {
        json_t *partition = json_loads(text, JSON_ALLOW_NUL, NULL); /* A null one is not listed. */
        char *shown = offset_public_part(json_string_value(offset));
        if (partition)
            json_array_append_new(entries, json_pack("{soso?}", "partition", partition, "offset",
                                                     json_loads(shown, JSON_ALLOW_NUL, NULL)));
        free(shown);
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
    struct wanted wanted = find_connector(herder, name);
    if (!wanted.entry)
        return reply_unknown_connector(name);
    struct reply reply = find_able(herder, wanted.config);
    if (reply.outcome == OUTCOME_DONE) {
        cv_error err;
        json_t *offsets = current_offsets(herder, name, &wanted, &err);
        reply = offsets ? reply_done(to_body(offsets)) : reply_of_error(&err);
        json_decref(offsets);
    }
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

/* The worker's store goes first, or a deleted offset could come back from there. */
static bool store_changes(struct herder *herder, const char *name, const struct wanted *wanted,
                          json_t *changes, cv_error *err) {
    if (json_object_size(changes) == 0)
        return true;
    json_t *request =
        json_pack("{sssssO}", "type", "store_offsets", "connector", name, "offsets", changes);
    return offset_desk_ask(herder->parts.offsets, request, err) &&
           (!may_have_own_topic(herder, wanted->config) ||
            run_job(&herder->parts, JOB_STORE_OFFSETS,
                    job_request(name, wanted, json_pack("{sO}", "offsets", changes)), err));
}

static struct reply alter(struct herder *herder, const char *name, const struct wanted *wanted,
                          const json_t *entries) {
    if (worker_is_exactly_once(herder->parts.site->worker) &&
        strcmp(connector_type(herder, wanted->config), "source") == 0) {
        struct reply fenced = herder_fence(herder, name);
        if (fenced.outcome != OUTCOME_DONE)
            return fenced;
    }
    cv_error err;
    json_t *offsets = entries ? from_body(entries) : current_offsets(herder, name, wanted, &err);
    if (!offsets)
        return reply_of_error(&err);
    json_t *request =
        job_request(name, wanted, json_pack("{sosb}", "offsets", offsets, "reset", !entries));
    json_t *result = run_job(&herder->parts, JOB_ALTER_OFFSETS, request, &err);
    struct reply reply =
        result && store_changes(herder, name, wanted, json_object_get(result, "offsets"), &err)
            ? describe_change(!entries, member_flag(result, "managed"))
            : reply_of_error(&err);
    json_decref(result);
    return reply;
}

static bool await_stopped(struct herder *herder, const char *name, const struct wanted *wanted) {
    return herder_await_settled(herder, name, longest_stop_ms(herder)) &&
           (!herder->parts.cluster ||
            cluster_await_release(herder->parts.cluster, name, wanted->tasks_revision,
                                  REBALANCE_WAIT_MS));
}

struct reply herder_alter_offsets(struct herder *herder, const char *name, const json_t *offsets) {
    /* The claim keeps the connector from starting, should someone resume it meanwhile. */
    if (!herder_claim(herder, herder->held, name))
        return reply_failure(OUTCOME_CONFLICT,
                             "The offsets of connector %s are being changed already", name);
    struct wanted wanted;
    struct reply reply = take_turn(herder, name, true, &wanted);
    if (reply.outcome == OUTCOME_DONE) {
        config_store_end_turn(herder->configs);
        if (wanted.target != TARGET_STOPPED)
            reply =
                reply_failure(OUTCOME_INVALID,
                              "Connectors must be in the STOPPED state before their offsets can be "
                              "modified. This can be done for the specified connector by issuing a "
                              "'PUT' request to the '/connectors/%s/stop' endpoint",
                              name);
        else if (!await_stopped(herder, name, &wanted))
            reply = reply_failure(OUTCOME_CONFLICT, "The tasks of connector %s are still stopping",
                                  name);
        else
            reply = alter(herder, name, &wanted, offsets);
        wanted_release(&wanted);
    }
    herder_unclaim(herder, herder->held, name);
    herder_post(herder, json_pack("{ssss}", "type", "changed", "connector", name));
    return reply;
}
