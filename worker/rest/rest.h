/* rest.h - the REST server. */
#ifndef WORKER_REST_REST_H
#define WORKER_REST_REST_H

#include "worker/herder/herder.h"

struct rest;

/* The worker settings that the server reads. For HTTPS it also reads the plain ssl.* keys. */
cv_settings rest_settings(void);
/* The JAAS file and the password file, if `worker`'s settings or the environment name them. */
cv_list rest_login_files(const cv_config *worker, cv_arena *arena);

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
