/* routes.h - finds the endpoint that a request is for, and calls it. */
#ifndef WORKER_REST_ROUTES_H
#define WORKER_REST_ROUTES_H

#include "worker/herder/herder.h"
#include "worker/rest/exchange.h"

/* The parts of the API. A listener serves one or both. */
enum { API_MAIN = 1 << 0, API_ADMIN = 1 << 1 };

/* Always leaves a reply. It may block for as long as the herder does. */
void routes_answer(struct exchange *exchange, unsigned parts, struct herder *herder);

/* Whether a request is one of the two that carry a signature in place of a password. */
bool routes_is_between_workers(struct exchange *exchange);

#endif
