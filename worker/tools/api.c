/* api.c - requests to a worker, and words for what goes wrong with them. */
#include "worker/tools/api.h"

#include "plugins/sdk/host.h"
#include "worker/base/clock.h"
#include "worker/base/spelling.h"
#include "worker/tools/login.h"
#include <culvert/http.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_REPLY = 256 << 20, CONNECT_TIMEOUT_MS = 10000, REBALANCE_PAUSE_MS = 250 };

static void close_task(void *task) { cvh_task_free(task); }

static void close_api(void *api) {
    cv_http_free(((struct api *)api)->http);
    cv_buffer_free(&((struct api *)api)->message);
}

static cv_status open_http(struct api *api, cv_error *err) {
    static const cv_plugin program = {.name = "culvert"};
    struct run *run = api->run;
    cv_config *tls = cv_config_new();
    cv_status status = login_tls(run, tls, err);
    cv_task *task = cvh_task_new(&program, tls, &(struct cvh_place){.trusted = true});
    cv_config_free(tls);
    cv_arena_defer(run->arena, close_task, task);
    cv_arena_defer(run->arena, close_api, api);
    int32_t timeout_ms = (int32_t)run_number(run, OPTION_TIMEOUT) * 1000;
    cv_http_options options = {.connect_timeout_ms = MIN(timeout_ms, CONNECT_TIMEOUT_MS),
                               .read_timeout_ms = timeout_ms,
                               .max_reply = MAX_REPLY,
                               .tls_prefix = ""};
    if (status == CV_OK && !(api->http = cv_http_new(task, &options, err)))
        return err->status;
    return status;
}

struct api *api_open(struct run *run, const char *url) {
    url = url ? url : run_text(run, OPTION_URL);
    cv_str typed = cv_str_format(run->arena, "%s%s", strstr(url, "://") ? "" : "http://", url);
    cv_str address, in_url;
    cv_error err;
    if (cv_http_split_url(run->arena, cv_str_trim(typed), &address, &in_url, &err) != CV_OK) {
        cv_wrap(&err, "The worker's address");
        run_fail_with(run, EXIT_USAGE, &err);
        return NULL;
    }
    while (cv_str_ends_with(address, "/"))
        address.size--;
    struct api *api = cv_arena_zero(run->arena, 1, sizeof *api);
    *api = (struct api){.run = run, .url = cv_str_copy(run->arena, address).data};
    if (open_http(api, &err) == CV_OK &&
        login_header(run, in_url, &api->authorization, &err) == CV_OK)
        return api;
    run_fail_with(run, EXIT_SETUP, &err);
    return NULL;
}

static void describe_silence(struct api *api, const cv_error *err) {
    cv_buffer_printf(
        &api->message, "Could not reach the worker at %s: %s\n%s", api->url, err->message,
        err->status == CV_ERR_CONFIG
            ? "Name its issuer with --ca, and use a host name that the certificate lists."
        : cv_str_starts_with(cv_cstr(api->url), "https:")
            ? "Check --url or CULVERT_URL, and whether the worker wants --cert."
            : "Check --url or CULVERT_URL, and whether it should start with https://.");
}

static void describe_refusal(struct api *api, const json_t *body) {
    cv_buffer *out = &api->message;
    const char *message = member_text(body, "message");
    if (api->code == 401) {
        cv_buffer_printf(out, "The worker at %s %s", api->url,
                         api->authorization.data ? "refused the user or the password."
                                                 : "wants a login.\nGive --user.");
    } else if (message) {
        const char *all_plugins = strstr(message, ", available connectors are:");
        cv_buffer_add(out, cv_str_of(message, all_plugins ? (size_t)(all_plugins - message)
                                                          : strlen(message)));
    } else {
        cv_buffer_printf(out, "%s answered with HTTP %d, and not as a Connect worker does.",
                         api->url, api->code);
        if (api->code / 100 == 3 && cv_http_header(api->http, "Location"))
            cv_buffer_printf(out, "\nIt points to %s", cv_http_header(api->http, "Location"));
        api->code = 0;
    }
}

static json_t *exchange(struct api *api, const cv_http_request *request) {
    cv_http_reply reply;
    cv_error err;
    api->code = 0;
    api->message.size = 0;
    if (cv_http_send(api->http, request, &reply, &err) != CV_OK) {
        describe_silence(api, &err);
        return NULL;
    }
    json_t *body = reply.body.size == 0 && strcmp(request->method, "GET") != 0
                       ? json_null()
                       : json_loadb(reply.body.data, reply.body.size, JSON_ALLOW_NUL, NULL);
    if (body && reply.status / 100 == 2)
        return body;
    api->code = reply.status;
    describe_refusal(api, body);
    json_decref(body);
    return NULL;
}

/* The worker has done nothing with such a request. */
static bool is_rebalancing(const struct api *api) {
    cv_str message = cv_buffer_str(&api->message);
    return (api->code == 409 && cv_str_starts_with(message, "Cannot complete request")) ||
           (api->code == 500 && cv_str_starts_with(message, "Request cannot be completed"));
}

/* In a path, these would stand for something else. */
static bool can_be_named(const char *name) { return name[strspn(name, ".")] || strlen(name) > 2; }

json_t *api_try(struct api *api, const struct api_request *request) {
    const char *name = request->connector, *method = request->method ? request->method : "GET";
    if (name && !can_be_named(name)) {
        api->code = 404;
        api->message.size = 0;
        cv_buffer_printf(&api->message, "No connector can be named \"%s\".", name);
        return NULL;
    }
    cv_arena *arena = cv_arena_new();
    char *body = json_dumps(request->body, JSON_COMPACT);
    cv_str headers[] = {cv_cstr("Accept: application/json"),
                        cv_cstr("Content-Type: application/json"), api->authorization};
    cv_http_request sent = {
        method,
        cv_str_format(arena, "%s%s%s%s", api->url, name ? "/connectors/" : "",
                      cv_http_escape(arena, cv_cstr(name)).data, request->path ? request->path : "")
            .data,
        {headers, CV_COUNT(headers) - !api->authorization.data},
        cv_cstr(body || *method != 'P' ? body : ""),
    };
    int64_t deadline = clock_after(run_number(api->run, OPTION_TIMEOUT) * 1000);
    json_t *reply;
    while (!(reply = exchange(api, &sent)) && is_rebalancing(api) && clock_ms() < deadline)
        poll(NULL, 0, REBALANCE_PAUSE_MS);
    free(body);
    cv_arena_free(arena);
    return reply;
}

bool api_is_closed(const struct api *api) { return api->code == 0 || api->code == 401; }

/* A 404 may be about the connector, a task, or the endpoint. True if it was about the first. */
static bool report_unknown(struct api *api, const char *name) {
    json_t *all = run_keep(api->run, api_try(api, &(struct api_request){.path = "/connectors"}));
    const char **names = cv_arena_zero(api->run->arena, json_array_size(all), sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(all); i++)
        if ((names[count] = json_string_value(json_array_get(all, i))))
            count++;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return false;
    const char *nearest = nearest_name(name, names, count);
    if (json_is_array(all))
        run_fail(api->run, EXIT_UNKNOWN, "There is no connector \"%s\".%s", name,
                 nearest ? cv_str_format(api->run->arena, " Did you mean %s?", nearest).data : "");
    return json_is_array(all);
}

void api_report(struct api *api, const struct api_request *request) {
    struct run *run = api->run;
    const char *message = cv_str_copy(run->arena, cv_buffer_str(&api->message)).data;
    int code = api->code, status = api_is_closed(api) || code == 403 ? EXIT_SETUP : EXIT_REFUSED;
    /* A standalone Java worker answers some requests for an unknown connector with 500. */
    bool unknown = request->connector && (code == 404 || code == 500) &&
                   report_unknown(api, request->connector);
    api->code = code;
    if (unknown)
        return;
    if (request->is_ours && (code == 404 || code == 405) && strncmp(message, "HTTP 40", 7) == 0)
        run_fail(run, EXIT_REFUSED, "%s needs a Culvert worker, and the one at %s is not.",
                 run->command->name, api->url);
    else if (request->connector && !api_is_closed(api))
        run_fail(run, status, "%s: %s", request->connector, message);
    else
        run_fail(run, status, "%s", message);
}

json_t *api_call(struct api *api, const struct api_request *request) {
    json_t *reply = run_keep(api->run, api_try(api, request));
    if (!reply)
        api_report(api, request);
    return reply;
}

json_t *api_expand(struct api *api, const char *part) {
    struct run *run = api->run;
    const char *path = cv_str_format(run->arena, "/connectors?expand=%s", part).data, *name;
    json_t *all = api_call(api, &(struct api_request){.path = path}), *each;
    if (!json_is_object(all)) {
        if (all)
            run_fail(run, EXIT_SETUP, "%s is not a Connect worker of 2.3 or later.", api->url);
        return NULL;
    }
    json_t *sorted = run_keep(run, sorted_by_name(all));
    json_object_foreach(sorted, name, each) {
        json_object_set(sorted, name, json_object_get(each, part));
    }
    return sorted;
}
