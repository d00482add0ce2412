/* routes.c - the table of endpoints. openapi.json describes all but the console's files. */
#include "worker/rest/routes.h"
#include "worker/rest/endpoints.h"
#include "worker/rest/forward.h"
#include <limits.h>
#include <strings.h>

static const struct route {
    const char *method, *path;
    endpoint *answer;
} routes[] = {
    {"GET", "", get_root},
    {"GET", "/health", get_health},
    {"GET", "/openapi.json", get_openapi},
    {"GET", "/metrics", get_metrics},
    {"GET", "/ui", get_console},
    {"GET", "/ui/{name}", get_console},
    {"GET", "/progress", get_overview},
    {"GET", "/connectors", list_connectors},
    {"POST", "/connectors", create_connector},
    {"GET", "/connectors/{name}", get_connector},
    {"DELETE", "/connectors/{name}", delete_connector},
    {"GET", "/connectors/{name}/config", get_config},
    {"PUT", "/connectors/{name}/config", put_config},
    {"PATCH", "/connectors/{name}/config", patch_config},
    {"GET", "/connectors/{name}/status", get_status},
    {"GET", "/connectors/{name}/progress", get_progress},
    {"POST", "/connectors/{name}/tap", tap_connector},
    {"GET", "/connectors/{name}/dead-letters", count_letters},
    {"POST", "/connectors/{name}/dead-letters/read", read_letters},
    {"POST", "/connectors/{name}/dead-letters/replay", replay_letters},
    {"POST", "/connectors/{name}/restart", restart_connector},
    {"PUT", "/connectors/{name}/pause", pause_connector},
    {"PUT", "/connectors/{name}/resume", resume_connector},
    {"PUT", "/connectors/{name}/stop", stop_connector},
    {"GET", "/connectors/{name}/tasks", get_tasks},
    {"POST", "/connectors/{name}/tasks", put_task_configs},
    {"PUT", "/connectors/{name}/fence", fence_zombies},
    {"GET", "/connectors/{name}/tasks/{task}/status", get_task_status},
    {"POST", "/connectors/{name}/tasks/{task}/restart", restart_task},
    {"GET", "/connectors/{name}/topics", get_topics},
    {"PUT", "/connectors/{name}/topics/reset", reset_topics},
    {"GET", "/connectors/{name}/offsets", get_offsets},
    {"PATCH", "/connectors/{name}/offsets", alter_offsets},
    {"DELETE", "/connectors/{name}/offsets", reset_offsets},
    {"GET", "/connector-plugins", list_plugins},
    {"GET", "/connector-plugins/{name}/config", get_definitions},
    {"PUT", "/connector-plugins/{name}/config/validate", validate_config},
    {"GET", "/plugin-failures", list_plugin_failures},
    {"GET", "/admin/loggers", list_loggers},
    {"GET", "/admin/loggers/{name}", get_logger},
    {"PUT", "/admin/loggers/{name}", put_logger},
};

void relay(const struct call *call, struct reply reply, int status) {
    static const int failures[] = {
        [OUTCOME_INVALID] = 400,     [OUTCOME_FORBIDDEN] = 403, [OUTCOME_NOT_FOUND] = 404,
        [OUTCOME_CONFLICT] = 409,    [OUTCOME_TOO_MANY] = 429,  [OUTCOME_FAILED] = 500,
        [OUTCOME_UNAVAILABLE] = 503,
    };
    if (reply.outcome == OUTCOME_ELSEWHERE)
        *call->elsewhere =
            cv_str_copy(call->exchange->arena, cv_cstr(json_string_value(reply.body))).data;
    else if (failures[reply.outcome])
        reply_error(call->exchange, failures[reply.outcome], "%s", json_string_value(reply.body));
    else
        reply_json(call->exchange, status, status == 204 ? NULL : json_incref(reply.body));
    json_decref(reply.body);
}

static bool match_segment(cv_str pattern, cv_str segment, struct call *call) {
    if (cv_str_is(pattern, "{name}")) {
        call->name = segment.data;
        return segment.size > 0;
    }
    if (!cv_str_is(pattern, "{task}"))
        return cv_str_equal(pattern, segment);
    int64_t task;
    if (!cv_str_to_int64(segment, &task) || task < INT_MIN || task > INT_MAX)
        return false;
    call->task = (int)task;
    return true;
}

static bool match_path(const struct route *route, unsigned parts, struct call *call) {
    cv_str rest = cv_cstr(route->path), pattern;
    if (!(parts & (cv_str_starts_with(rest, "/admin/") ? API_ADMIN : API_MAIN)))
        return false;
    cv_str_split(&rest, '/', &pattern);
    for (size_t i = 0; i < call->url.segments.count; i++)
        if (!cv_str_split(&rest, '/', &pattern) ||
            !match_segment(pattern, call->url.segments.items[i], call))
            return false;
    return !rest.data;
}

/* Whether a list of media types, such as "text/html, application/json;q=0.9", allows JSON. */
static bool allows_json(const char *header) {
    static const char *const types[] = {"application/json", "application/*", "*/*", "*"};
    if (!header || !*header)
        return true;
    for (cv_str rest = cv_cstr(header), item, type; cv_str_split(&rest, ',', &item);) {
        cv_str_split(&item, ';', &type);
        type = cv_str_trim(type);
        for (size_t i = 0; i < CV_COUNT(types); i++)
            if (type.size == strlen(types[i]) && strncasecmp(type.data, types[i], type.size) == 0)
                return true;
    }
    return false;
}

static void call_endpoint(const struct route *route, const struct call *call) {
    struct exchange *exchange = call->exchange;
    const char *type = request_header(exchange, "Content-Type");
    bool typed = type ? allows_json(type) : exchange->body.size == 0;
    bool gives_json = route->answer != get_metrics && route->answer != get_console;
    /* The console validates at each key, and taps every second or so. */
    exchange->is_notable = strcmp(route->method, "GET") != 0 && route->answer != validate_config &&
                           route->answer != tap_connector;
    if (!typed && strcmp(route->method, "GET") != 0)
        reply_error(exchange, 415,
                    "HTTP 415 Unsupported Media Type. Send Content-Type: application/json.");
    else if (gives_json && !allows_json(request_header(exchange, "Accept")))
        reply_error(exchange, 406, "HTTP 406 Not Acceptable. Send Accept: application/json.");
    else
        answer_or_forward(route->answer, call);
}

bool routes_is_between_workers(struct exchange *exchange) {
    struct call call = {.exchange = exchange};
    if (!url_parse(exchange->arena, cv_cstr(exchange->target), &call.url))
        return false;
    for (const struct route *route = routes; route < routes + CV_COUNT(routes); route++)
        if ((route->answer == put_task_configs || route->answer == fence_zombies) &&
            strcmp(route->method, exchange->method) == 0 && match_path(route, API_MAIN, &call))
            return true;
    return false;
}

void routes_answer(struct exchange *exchange, unsigned parts, struct herder *herder) {
    struct call call = {.exchange = exchange, .herder = herder};
    if (!url_parse(exchange->arena, cv_cstr(exchange->target), &call.url)) {
        reply_error(exchange, 400,
                    "The URL is malformed. Percent-encode names as UTF-8, and write %% as %%25.");
        return;
    }
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    cv_str allowed = cv_cstr("");
    for (const struct route *route = routes; route < routes + CV_COUNT(routes); route++) {
        if (!match_path(route, parts, &call))
            continue;
        if (strcmp(route->method, method) == 0) {
            call_endpoint(route, &call);
            return;
        }
        allowed = cv_str_format(exchange->arena, "%s%s,%s", allowed.data, route->method,
                                strcmp(route->method, "GET") == 0 ? "HEAD," : "");
    }
    if (allowed.size == 0) {
        reply_error(exchange, 404, "HTTP 404 Not Found");
        return;
    }
    allowed = cv_str_concat(exchange->arena, allowed, cv_cstr("OPTIONS"));
    reply_header(exchange, "Allow", allowed.data);
    if (strcmp(method, "OPTIONS") == 0)
        reply_text(exchange, 200, "text/plain", allowed);
    else
        reply_error(exchange, 405, "HTTP 405 Method Not Allowed. Use one of %s.", allowed.data);
}
