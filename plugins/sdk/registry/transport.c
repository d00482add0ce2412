/* transport.c - one call to the registry: failover, back-off, and whose fault a failure is. */
#include "client.h"
#include <stdlib.h>

#define MAX_REPLY (32 << 20)
#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"
#define NOT_PERMITTED_IN_MODE 42205

static void release_json(void *json) { json_decref(json); }

json_t *sr_json_parse(cv_arena *arena, cv_str text) {
    json_t *json = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    cv_arena_defer(arena, release_json, json);
    return json;
}

cv_str sr_json_text(const json_t *object, const char *name) {
    const json_t *member = json_object_get(object, name);
    return cv_str_of(json_string_value(member), json_string_length(member));
}

static void add_header(cv_sr *client, const char *name, const char *value) {
    if (value && *value)
        client->headers[client->header_count++] =
            cv_str_format(client->arena, "%s: %s", name, value);
}

static void list_headers(cv_sr *client) {
    enum { OWN_HEADERS = 6 }; /* Those below, and Authorization. */
    cv_config *extra = cv_config_subset(cv_task_config(client->task), "request.header.");
    client->headers =
        cv_arena_zero(client->arena, cv_config_count(extra) + OWN_HEADERS, sizeof(cv_str));
    add_header(client, "Content-Type", MEDIA_TYPE);
    add_header(client, "Accept", MEDIA_TYPE ", application/json");
    add_header(client, "Confluent-Accept-Unknown-Properties", "true");
    if (client->settings.bearer_source >= 0) {
        add_header(client, "target-sr-cluster", client->settings.logical_cluster.data);
        add_header(client, "Confluent-Identity-Pool-Id", client->settings.identity_pool.data);
    }
    for (size_t i = 0; i < cv_config_count(extra); i++)
        add_header(client, cv_config_key_at(extra, i), cv_config_value_at(extra, i));
    cv_config_free(extra);
}

static cv_status client_start(cv_sr *client, cv_error *err) {
    const struct sr_settings *set = &client->settings;
    if (sr_read_settings(client, err) != CV_OK || sr_auth_start(client, err) != CV_OK)
        return err->status;
    list_headers(client);
    if (set->randomize)
        client->current = (size_t)random() % set->urls.count;
    cv_http_options options = {set->connect_timeout_ms, set->read_timeout_ms, MAX_REPLY,
                               .tls_prefix = SR_PREFIX};
    if (set->proxy_host.size > 0 && set->proxy_port > 0)
        options.proxy =
            cv_str_format(client->arena, "%s:%d", set->proxy_host.data, set->proxy_port).data;
    client->http = cv_http_new(client->task, &options, err);
    return client->http ? CV_OK : err->status;
}

cv_sr *cv_sr_new(cv_task *task, cv_error *err) {
    cv_sr *client = cv_alloc(1, sizeof *client);
    client->task = task;
    client->arena = cv_arena_new();
    if (client_start(client, err) == CV_OK)
        return client;
    cv_sr_free(client);
    return NULL;
}

void cv_sr_free(cv_sr *client) {
    if (!client)
        return;
    cv_http_free(client->http);
    cv_buffer_free(&client->token);
    cv_arena_free(client->arena);
    free(client);
}

/* A record is blamed only on the registry's own word. A proxy in front of a registry that is down
 * also answers 404, but not with one of the registry's codes. */
static cv_status judge_refusal(const cv_sr *client, int32_t http, const json_t *answer,
                               cv_error *err) {
    const char *prefix = cv_task_prefix(client->task);
    json_int_t code = json_integer_value(json_object_get(answer, "error_code"));
    cv_str reason = sr_json_text(answer, "message");
    cv_fail(err, CV_ERR_FATAL, "HTTP %d%s%.*s", http, reason.size ? ": " : "", CV_STR_ARG(reason));
    if (cv_http_is_transient(http)) {
        err->status = CV_ERR_RETRY;
    } else if (http == 401 || http == 403) {
        cv_fail(err, CV_ERR_CONFIG, "access was refused (HTTP %d)", http);
        cv_hint(err,
                "Check %sbasic.auth.credentials.source or %sbearer.auth.credentials.source, the "
                "credentials that go with it, and their rights in the registry.",
                prefix, prefix);
    } else if (http == 404 && code / 100 != 404) {
        cv_fail(err, CV_ERR_RETRY, "HTTP 404, and not as a registry that has this call answers");
        cv_hint(err, "Check the path in %s" SR_URL ".", prefix);
    } else if (http < 400) {
        cv_fail(err, CV_ERR_CONFIG, "it redirects (HTTP %d), which is not followed", http);
        cv_hint(err, "Put the address that it redirects to in %s" SR_URL ".", prefix);
    } else if (code == NOT_PERMITTED_IN_MODE) {
        err->status = CV_ERR_CONFIG;
        cv_hint(err, "Change the registry's mode, or set %sauto.register.schemas=false.", prefix);
    } else if (reason.data && (http == 404 || http == 409 || http == 422)) {
        err->status = CV_ERR_DATA;
    }
    return err->status;
}

static cv_status send_once(cv_sr *client, const struct sr_call *call, cv_arena *arena,
                           cv_http_reply *reply, cv_error *err) {
    cv_str *authorization = &client->headers[client->header_count];
    if (sr_auth_header(client, authorization, err) != CV_OK)
        return err->status;
    cv_http_request request = {
        .method = call->body.data ? "POST" : "GET",
        .url = cv_str_concat(arena, client->servers[client->current].address, call->path).data,
        .headers = {client->headers, client->header_count + (authorization->data != NULL)},
        .body = call->body,
    };
    return cv_http_send(client->http, &request, reply, err);
}

static cv_status ask_current(cv_sr *client, const struct sr_call *call, cv_arena *arena,
                             json_t **answer, cv_error *err) {
    cv_http_reply reply = {0};
    cv_status status = send_once(client, call, arena, &reply, err);
    if (status == CV_OK && reply.status == 401 && sr_auth_forget(client))
        status = send_once(client, call, arena, &reply, err);
    *answer = NULL;
    if (status != CV_OK || (call->optional && reply.status == 404))
        return status;
    *answer = sr_json_parse(arena, reply.body);
    if (reply.status >= 300)
        return judge_refusal(client, reply.status, *answer, err);
    if (*answer)
        return CV_OK;
    cv_fail(err, CV_ERR_RETRY, "its answer is not JSON");
    return cv_hint(err, "Check that %s" SR_URL " is a registry's.", cv_task_prefix(client->task));
}

/* Gives each server a turn, from the one that answered last. If any is merely down, the result is
 * RETRY whatever the others said, since that one may come back. */
static cv_status ask_each(cv_sr *client, const struct sr_call *call, cv_arena *arena,
                          json_t **answer, cv_error *err) {
    size_t count = client->settings.urls.count;
    for (size_t turn = 0; turn < count; turn++) {
        cv_error failure;
        cv_status status = ask_current(client, call, arena, answer, &failure);
        if (status == CV_OK)
            return CV_OK;
        if (status == CV_ERR_DATA) {
            *err = failure;
            return cv_wrap(err, "the schema registry answered");
        }
        cv_wrap(&failure, "the schema registry at %.*s",
                CV_STR_ARG(client->servers[client->current].address));
        if (turn == 0 || err->status != CV_ERR_RETRY)
            *err = failure;
        client->current = (client->current + 1) % count;
    }
    return err->status;
}

cv_status sr_call(cv_sr *client, const struct sr_call *call, cv_arena *arena, json_t **answer,
                  cv_error *err) {
    const struct sr_settings *set = &client->settings;
    for (int32_t attempt = 0;; attempt++) {
        cv_status status = ask_each(client, call, arena, answer, err);
        if (status != CV_ERR_RETRY || attempt == set->max_retries ||
            !cv_http_back_off(client->http, attempt, set->wait_ms, set->max_wait_ms))
            return status;
    }
}
