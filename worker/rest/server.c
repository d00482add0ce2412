/* server.c - carries exchanges over libmicrohttpd, and enforces the limits. */
#include "worker/rest/server.h"
#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/rest/auth.h"
#include "worker/rest/body.h"
#include "worker/rest/routes.h"
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 30,
    /* Connections past the limit are kept for long enough to be told so. Further ones are closed.
     */
    SURPLUS_CONNECTIONS = 64,
    SURPLUS_SECONDS = 2,
    /* A reply cannot interrupt a chunked body, so one that is too large is read up to here. */
    DISCARD_MAX_BYTES = 16 * BODY_MAX_BYTES,
};

struct visit {
    struct exchange *exchange;
    size_t received;
    bool answering;
};

static void on_connection(void *context, struct MHD_Connection *connection, void **surplus,
                          enum MHD_ConnectionNotificationCode event) {
    struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (!*surplus)
            server->connections--;
        return;
    }
    if (server->listener.secure)
        tls_prepare(
            &server->tls,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    if (server->connections < server->service->max_connections) {
        server->connections++;
    } else {
        *surplus = server;
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)SURPLUS_SECONDS);
    }
}

/* The only call that sees the URL before the library decodes it, which would turn %2F into /. */
static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection) {
    struct visit *visit = cv_alloc(1, sizeof *visit);
    visit->exchange = exchange_new(target);
    return visit;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    struct server *server = context;
    struct visit *visit = *state;
    if (!visit)
        return;
    if (visit->answering)
        server->service->answering--;
    exchange_free(visit->exchange);
    free(visit);
    *state = NULL;
}

static enum MHD_Result on_header(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    struct exchange *exchange = context;
    header_add(exchange->arena, &exchange->request_headers, name, value);
    return MHD_YES;
}

static void log_exchange(const struct exchange *exchange) {
    int level = exchange->is_notable && exchange->status < 400 ? CV_LOG_INFO : CV_LOG_DEBUG;
    log_at(REST_LOGGER, level, "%s %s: %d", exchange->method, exchange->target, exchange->status);
}

static enum MHD_Result send_reply(const struct server *server, struct MHD_Connection *connection,
                                  struct exchange *exchange) {
    reply_header(exchange, "Server", "Culvert/" CV_VERSION);
    header_rules_apply(server->service->header_rules, clock_wall_ms(), exchange);
    log_exchange(exchange);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_static(exchange->reply.size, exchange->reply.data);
    for (const struct header *header = exchange->reply_headers; header; header = header->next)
        MHD_add_response_header(response, header->name, header->value);
    enum MHD_Result result = MHD_queue_response(connection, (unsigned)exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

static void refuse_size(struct exchange *exchange) {
    if (!exchange->status)
        reply_error(exchange, 413, "The body is larger than the limit of %d MiB.",
                    BODY_MAX_BYTES >> 20);
}

/* Judges a request by its headers. True if the reply should not wait for the body. */
static bool screen(const struct server *server, struct MHD_Connection *connection,
                   struct exchange *exchange) {
    const struct service *service = server->service;
    if (MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context) {
        reply_error(exchange, 429,
                    "This worker has %d connections open, which is its rest.max.connections. Close "
                    "some, or raise that setting.",
                    service->max_connections);
        reply_header(exchange, "Retry-After", "1");
        reply_header(exchange, "Connection", "close");
        return true;
    }
    browsers_screen(&service->browsers, exchange);
    if (service->users && !exchange->status && !routes_is_between_workers(exchange))
        auth_screen(service->users, exchange);
    const char *length = request_header(exchange, "Content-Length");
    if (!length || strtoull(length, NULL, 10) <= BODY_MAX_BYTES)
        return false;
    refuse_size(exchange);
    return true;
}

/* Called once for the headers, once for each piece of the body, and once at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state) {
    struct server *server = context;
    struct visit *visit = *state;
    struct exchange *exchange = visit->exchange;
    if (!exchange->method) {
        exchange->method = method;
        exchange->secure = server->listener.secure;
        MHD_get_connection_values(connection, MHD_HEADER_KIND, on_header, exchange);
        return screen(server, connection, exchange) ? send_reply(server, connection, exchange)
                                                    : MHD_YES;
    }
    if (*piece_size > 0) {
        visit->received += *piece_size;
        if (visit->received > BODY_MAX_BYTES)
            refuse_size(exchange);
        if (!exchange->status)
            cv_buffer_add(&exchange->body, cv_str_of(piece, *piece_size));
        *piece_size = 0;
        return visit->received > DISCARD_MAX_BYTES ? MHD_NO : MHD_YES;
    }
    visit->answering = true;
    server->service->answering++;
    if (!exchange->status)
        routes_answer(exchange, server->parts, server->service->herder);
    return send_reply(server, connection, exchange);
}

/* Mostly about clients that went away, or that do not speak HTTP or TLS properly. */
CV_PRINTF(2, 0)
static void on_library_message(void *context, const char *format, va_list arguments) {
    char text[512];
    vsnprintf(text, sizeof text, format, arguments);
    log_at(REST_LOGGER, CV_LOG_DEBUG, "%.*s", CV_STR_ARG(cv_str_trim(cv_cstr(text))));
}

cv_status server_start(struct server *server, cv_error *err) {
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener.socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, server->service->max_connections + SURPLUS_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_END, 0, NULL},
    };
    const struct tls *tls = &server->tls;
    const struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)tls->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)tls->key},
        {MHD_OPTION_HTTPS_MEM_TRUST, 0, (void *)tls->ca},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)tls->priorities},
        {MHD_OPTION_END, 0, NULL},
    };
    bool secure = server->listener.secure;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG | (secure ? MHD_USE_TLS : 0);
    server->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_EXTERNAL_LOGGER,
                         on_library_message, NULL, MHD_OPTION_ARRAY, options,
                         secure ? MHD_OPTION_ARRAY : MHD_OPTION_END, tls_options, MHD_OPTION_END);
    if (server->daemon)
        return CV_OK;
    server->listener.socket = -1; /* The library may have closed it. */
    cv_fail(err, CV_ERR_FATAL, "the REST server could not start on port %d", server->listener.port);
    return cv_hint(err, secure ? "Check that the key store's key belongs to its certificate."
                               : "Check the limits on threads and open files.");
}

void server_quiesce(struct server *server) {
    if (server->daemon)
        MHD_quiesce_daemon(server->daemon);
}

void server_stop(struct server *server) {
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->listener.socket >= 0)
        close(server->listener.socket);
}
