/* connectors.c - the endpoints under /connectors. */
#include "worker/base/config_json.h"
#include "worker/rest/body.h"
#include "worker/rest/endpoints.h"

/* Short enough that, fully escaped, it still fits in a request line. */
enum { NAME_MAX_BYTES = 2048 };

static const char create_shape[] =
    "{\"name\": \"...\", \"config\": {\"connector.class\": \"...\"}}";
static const char config_shape[] = "an object of settings, such as {\"tasks.max\": \"1\"}";
static const char offsets_shape[] = "{\"offsets\": [{\"partition\": {...}, \"offset\": {...}}]}";

/* Listing and reading. */

/* What the `expand` parameters ask for, or NULL if the connector went away meanwhile. */
static json_t *expand(const struct call *call, const char *name) {
    static const struct {
        const char *name;
        struct reply (*read)(struct herder *, const char *);
    } expansions[] = {{"status", herder_status}, {"info", herder_info}};
    json_t *expanded = json_object();
    for (size_t i = 0; i < CV_COUNT(expansions); i++) {
        if (!url_has(&call->url, "expand", expansions[i].name))
            continue;
        struct reply reply = expansions[i].read(call->herder, name);
        json_object_set_new(expanded, expansions[i].name, reply.body);
        if (reply.outcome != OUTCOME_DONE) {
            json_decref(expanded);
            return NULL;
        }
    }
    return expanded;
}

void list_connectors(const struct call *call) {
    struct reply reply = herder_connectors(call->herder);
    if (reply.outcome == OUTCOME_DONE && url_parameter(&call->url, "expand")) {
        json_t *names = exchange_keep(call->exchange, reply.body);
        reply.body = json_object();
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            json_t *expanded = expand(call, name);
            if (expanded)
                json_object_set_new(reply.body, name, expanded);
        }
    }
    relay(call, reply, 200);
}

void get_connector(const struct call *call) {
    relay(call, herder_info(call->herder, call->name), 200);
}

void get_config(const struct call *call) {
    struct reply reply = herder_info(call->herder, call->name);
    if (reply.outcome == OUTCOME_DONE) {
        json_t *info = exchange_keep(call->exchange, reply.body);
        reply.body = json_incref(json_object_get(info, "config"));
    }
    relay(call, reply, 200);
}

void get_status(const struct call *call) {
    relay(call, herder_status(call->herder, call->name), 200);
}

void get_tasks(const struct call *call) {
    relay(call, herder_tasks(call->herder, call->name), 200);
}

void get_task_status(const struct call *call) {
    json_t *status = exchange_keep(call->exchange, herder_status(call->herder, call->name).body);
    json_t *tasks = json_object_get(status, "tasks");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        if (member_integer(task, "id") == call->task) {
            reply_json(call->exchange, 200, json_incref(task));
            return;
        }
    }
    reply_error(call->exchange, 404, "No status found for task %s-%d", call->name, call->task);
}

/* Creating and configuring. */

static bool check_name(struct exchange *exchange, const char *name, const json_t *config) {
    const char *included = member_text(config, "name");
    if (included && strcmp(included, name) != 0)
        reply_error(
            exchange, 400,
            "Connector name configuration (%s) doesn't match connector name in the URL (%s)",
            included, name);
    else if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        reply_error(exchange, 400,
                    "A connector cannot be named \"%s\", since HTTP clients drop that from a URL. "
                    "Choose another name.",
                    name);
    else if (strlen(name) > NAME_MAX_BYTES)
        reply_error(exchange, 400, "The name is longer than %d bytes. Choose a shorter one.",
                    NAME_MAX_BYTES);
    return exchange->status == 0;
}

void locate_connector(struct exchange *exchange, const char *name) {
    const char *host = request_header(exchange, "Host");
    const char *scheme = !host ? "" : exchange->secure ? "https://" : "http://";
    cv_str location = cv_str_format(exchange->arena, "%s%s/connectors/%s", scheme, host ? host : "",
                                    url_escape(exchange->arena, cv_cstr(name)));
    reply_header(exchange, "Location", location.data);
}

static void put(const struct call *call, const char *name, json_t *config,
                struct put_options options) {
    struct exchange *exchange = call->exchange;
    if (!check_name(exchange, name, config))
        return;
    json_object_set_new(config, "name", json_string(name));
    options.authorization = request_header(exchange, "Authorization");
    struct reply reply = herder_put(call->herder, name, config, options);
    if (reply.outcome == OUTCOME_CREATED)
        locate_connector(exchange, name);
    relay(call, reply, reply.outcome == OUTCOME_CREATED ? 201 : 200);
}

static bool is_absent(const json_t *member) { return !member || json_is_null(member); }

void create_connector(const struct call *call) {
    struct exchange *exchange = call->exchange;
    json_t *body = body_object(exchange, NUMBERS_AS_TEXT, create_shape);
    if (!body || !body_check_members(exchange, body, CV_CHOICES("name", "config", "initial_state"),
                                     create_shape))
        return;
    json_t *name = json_object_get(body, "name"), *config = json_object_get(body, "config");
    struct put_options options = {.initial = TARGET_RUNNING};
    if (!is_absent(name) && !json_is_string(name)) {
        reply_error(exchange, 400, "\"name\" is not a string. Send %s.", create_shape);
    } else if (!json_is_object(config)) {
        reply_error(exchange, 400, "The body has no \"config\" object. Send %s.", create_shape);
    } else if (!initial_state_read(json_object_get(body, "initial_state"), &options.initial)) {
        reply_error(exchange, 400, "\"initial_state\" must be RUNNING, PAUSED or STOPPED.");
    } else if (body_as_config(exchange, config)) {
        cv_str trimmed = cv_str_trim(cv_cstr(is_absent(name) ? "" : json_string_value(name)));
        put(call, cv_str_copy(exchange->arena, trimmed).data, config, options);
    }
}

void put_config(const struct call *call) {
    json_t *config = body_config(call->exchange, config_shape);
    if (config)
        put(call, call->name, config, (struct put_options){.replace = true});
}

void patch_config(const struct call *call) {
    json_t *patch = body_config(call->exchange, config_shape);
    if (patch && check_name(call->exchange, call->name, patch))
        relay(call,
              herder_patch(call->herder, call->name, patch,
                           request_header(call->exchange, "Authorization")),
              200);
}

void delete_connector(const struct call *call) {
    relay(call, herder_delete(call->herder, call->name), 204);
}

/* Starting and stopping. */

void restart_connector(const struct call *call) {
    bool tasks = url_flag(&call->url, "includeTasks", false);
    bool only_failed = url_flag(&call->url, "onlyFailed", false);
    relay(call, herder_restart(call->herder, call->name, tasks, only_failed),
          tasks || only_failed ? 202 : 204);
}

void restart_task(const struct call *call) {
    relay(call, herder_restart_task(call->herder, call->name, call->task), 204);
}

void pause_connector(const struct call *call) {
    relay(call, herder_set_target(call->herder, call->name, TARGET_PAUSED), 202);
}

void resume_connector(const struct call *call) {
    relay(call, herder_set_target(call->herder, call->name, TARGET_RUNNING), 202);
}

void stop_connector(const struct call *call) {
    relay(call, herder_set_target(call->herder, call->name, TARGET_STOPPED), 204);
}

/* Topics and offsets. */

void get_topics(const struct call *call) {
    relay(call, herder_topics(call->herder, call->name), 200);
}

void reset_topics(const struct call *call) {
    relay(call, herder_reset_topics(call->herder, call->name), 202);
}

void get_offsets(const struct call *call) {
    relay(call, herder_offsets(call->herder, call->name), 200);
}

/* A member that is left out becomes null, as in Java. */
static bool check_offset_entry(struct exchange *exchange, json_t *entry) {
    const char *const *members = CV_CHOICES("partition", "offset");
    bool fits = json_is_object(entry);
    for (const char *const *name = members; *name && fits; name++) {
        json_t *member = json_object_get(entry, *name);
        fits = is_absent(member) || json_is_object(member);
        if (!member)
            json_object_set_new(entry, *name, json_null());
    }
    if (!fits)
        reply_error(
            exchange, 400,
            "Each entry of \"offsets\", its partition and its offset must be objects. Send %s.",
            offsets_shape);
    return fits && body_check_members(exchange, entry, members, offsets_shape);
}

void alter_offsets(const struct call *call) {
    struct exchange *exchange = call->exchange;
    json_t *body = body_object(exchange, NUMBERS_AS_NUMBERS, offsets_shape);
    if (!body || !body_check_members(exchange, body, CV_CHOICES("offsets"), offsets_shape))
        return;
    json_t *offsets = json_object_get(body, "offsets");
    if (json_array_size(offsets) == 0) {
        reply_error(
            exchange, 400,
            "Partitions / offsets need to be provided for an alter offsets request. Send %s.",
            offsets_shape);
        return;
    }
    for (size_t i = 0; i < json_array_size(offsets); i++)
        if (!check_offset_entry(exchange, json_array_get(offsets, i)))
            return;
    relay(call, herder_alter_offsets(call->herder, call->name, offsets), 200);
}

void reset_offsets(const struct call *call) {
    relay(call, herder_alter_offsets(call->herder, call->name, NULL), 200);
}
