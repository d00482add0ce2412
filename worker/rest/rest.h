/* rest.h - the REST server. */
#ifndef WORKER_REST_REST_H
#define WORKER_REST_REST_H

#include "worker/herder/herder.h"

struct rest;

/* Binds the listeners, so that a port in use is found before anything starts. */
struct rest *rest_open(const struct worker_config *config, cv_error *err);
/* Fails where rest_open would, but takes no port. */
cv_status rest_check(const struct worker_config *config, cv_error *err);
/* The advertised "host:port". */
const char *rest_worker_id(const struct rest *rest);
/* Where other workers reach this one. It ends with a slash. */
const char *rest_url(const struct rest *rest);
/* Serves requests on threads of its own. */
cv_status rest_serve(struct rest *rest, struct herder *herder, cv_error *err);
/* Waits for requests under way, and frees the server. Accepts NULL. */
void rest_close(struct rest *rest);

#endif
