/* server.h - HTTP on one bound socket, with a thread for each connection. */
#ifndef WORKER_REST_SERVER_H
#define WORKER_REST_SERVER_H

#include "worker/herder/herder.h"
#include "worker/rest/browsers.h"
#include "worker/rest/header_rules.h"
#include "worker/rest/listener.h"
#include "worker/rest/tls.h"
#include <stdatomic.h>

/* What all servers share. Only the counter changes once they run. */
struct service {
    struct herder *herder;
    struct browser_policy browsers;
    const cv_config *users; /* NULL when no password is needed. */
    struct header_rule *header_rules;
    int max_connections;  /* Of each server. */
    atomic_int answering; /* Requests that have arrived whole, and whose reply is not yet sent. */
};

struct server {
    struct service *service;
    struct listener listener;
    struct tls tls; /* If the listener is secure. */
    unsigned parts; /* Of the API: see routes.h. */
    struct MHD_Daemon *daemon;
    atomic_int connections;
};

cv_status server_start(struct server *server, cv_error *err);
/* Takes no more connections. */
void server_quiesce(struct server *server);
/* Closes the socket and every connection, and waits for their threads. */
void server_stop(struct server *server);

#endif
