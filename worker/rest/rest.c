/* rest.c - turns the worker's settings into running servers. */
#include "worker/rest/rest.h"
#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/config/rest_config.h"
#include "worker/rest/auth.h"
#include "worker/rest/routes.h"
#include "worker/rest/server.h"
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { DRAIN_MS = 5000 };

struct rest {
    cv_arena *arena;
    struct rest_config config;
    struct service service;
    struct server *servers; /* Those of `listeners` come first. */
    size_t server_count;
    const char *worker_id, *url;
    bool is_trial; /* It takes no port. */
};

static cv_status add_servers(struct rest *rest, const cv_config *all, const char *setting,
                             cv_list urls, unsigned parts, cv_error *err) {
    for (size_t i = 0; i < urls.count; i++) {
        struct server *server = &rest->servers[rest->server_count++];
        server->service = &rest->service;
        server->parts = parts;
        if (listener_parse(rest->arena, setting, urls.items[i], &server->listener, err) != CV_OK)
            return err->status;
        if (server->listener.secure &&
            tls_load(all, setting, rest->arena, &server->tls, err) != CV_OK)
            return err->status;
        if (!rest->is_trial && listener_bind(&server->listener, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static void choose_address(struct rest *rest) {
    const struct rest_config *config = &rest->config;
    bool secure = config->advertised_listener.data &&
                  strcasecmp(config->advertised_listener.data, "https") == 0;
    const struct listener *listener = &rest->servers[0].listener;
    for (size_t i = 1; i < config->listeners.count && listener->secure != secure; i++)
        if (rest->servers[i].listener.secure == secure)
            listener = &rest->servers[i].listener;
    const char *host = config->advertised_host.size ? config->advertised_host.data
                                                    : listener_public_host(rest->arena, listener);
    int port = config->advertised_port ? config->advertised_port : listener->port;
    rest->worker_id = cv_str_format(rest->arena, "%s:%d", host, port).data;
    rest->url =
        cv_str_format(rest->arena, "%s://%s/", listener->secure ? "https" : "http", rest->worker_id)
            .data;
}

/* rest.allowed.hosts, and every name that the settings or the machine give this worker. */
static cv_list own_hosts(const struct rest *rest) {
    cv_list allowed = rest->config.allowed_hosts;
    cv_str *hosts =
        cv_arena_zero(rest->arena, allowed.count + rest->server_count + 2, sizeof *hosts);
    size_t count = 0;
    for (size_t i = 0; i < allowed.count; i++)
        hosts[count++] = allowed.items[i];
    for (size_t i = 0; i < rest->server_count; i++)
        hosts[count++] = cv_cstr(rest->servers[i].listener.host);
    if (rest->config.advertised_host.data)
        hosts[count++] = rest->config.advertised_host;
    char machine[HOST_NAME_MAX + 1];
    if (gethostname(machine, sizeof machine) == 0)
        hosts[count++] = cv_str_copy(rest->arena, cv_cstr(machine));
    return (cv_list){hosts, count};
}

static cv_status configure(struct rest *rest, const cv_config *all, cv_error *err) {
    struct rest_config *config = &rest->config;
    struct service *service = &rest->service;
    if (cv_settings_bind(rest_settings(), all, rest->arena, config, err) != CV_OK ||
        auth_load(config, rest->arena, &service->users, err) != CV_OK ||
        header_rules_parse(rest->arena, config->response_headers, &service->header_rules, err) !=
            CV_OK)
        return err->status;
    rest->servers =
        cv_arena_zero(rest->arena, config->listeners.count + config->admin_listeners.count,
                      sizeof *rest->servers);
    unsigned parts = cv_config_get(all, "admin.listeners") ? API_MAIN : API_MAIN | API_ADMIN;
    if (add_servers(rest, all, "listeners", config->listeners, parts, err) != CV_OK ||
        add_servers(rest, all, "admin.listeners", config->admin_listeners, API_ADMIN, err) != CV_OK)
        return err->status;
    service->max_connections = config->max_connections;
    service->browsers = (struct browser_policy){
        .origins = config->allowed_origins,
        .methods = config->allowed_methods,
        .hosts = own_hosts(rest),
        .authenticated = service->users != NULL,
    };
    return CV_OK;
}

struct rest *rest_open(const struct worker_config *config, cv_error *err) {
    struct rest *rest = cv_alloc(1, sizeof *rest);
    rest->arena = cv_arena_new();
    log_declare(REST_LOGGER);
    if (configure(rest, config->all, err) != CV_OK) {
        rest_close(rest);
        return NULL;
    }
    choose_address(rest);
    return rest;
}

cv_status rest_check(const struct worker_config *config, cv_error *err) {
    struct rest rest = {.arena = cv_arena_new(), .is_trial = true};
    cv_status status = configure(&rest, config->all, err);
    cv_arena_free(rest.arena);
    return status;
}

const char *rest_worker_id(const struct rest *rest) { return rest->worker_id; }

const char *rest_url(const struct rest *rest) { return rest->url; }

cv_status rest_serve(struct rest *rest, struct herder *herder, cv_error *err) {
    rest->service.herder = herder;
    for (struct server *server = rest->servers; server < rest->servers + rest->server_count;
         server++) {
        if (server_start(server, err) != CV_OK)
            return err->status;
        const struct listener *listener = &server->listener;
        log_at(REST_LOGGER, CV_LOG_INFO, "%s API listening on %s://%s:%d",
               server->parts & API_MAIN ? "REST" : "Admin", listener->secure ? "https" : "http",
               *listener->host ? listener->host : "0.0.0.0", listener->port);
    }
    return CV_OK;
}

void rest_close(struct rest *rest) {
    if (!rest)
        return;
    for (size_t i = 0; i < rest->server_count; i++)
        server_quiesce(&rest->servers[i]);
    for (int64_t end = clock_after(DRAIN_MS); rest->service.answering > 0 && clock_ms() < end;)
        poll(NULL, 0, 5);
    for (size_t i = 0; i < rest->server_count; i++)
        server_stop(&rest->servers[i]);
    cv_arena_free(rest->arena);
    free(rest);
}
