/* auth.h - basic authentication, set up as for Java's BasicAuthSecurityRestExtension. */
#ifndef WORKER_REST_AUTH_H
#define WORKER_REST_AUTH_H

#include "worker/config/rest_config.h"
#include "worker/rest/exchange.h"

/* Gives the passwords by user name, in `arena`, or NULL when authentication is off. Anything that
 * keeps it from working as configured is an error. */
cv_status auth_load(const struct rest_config *config, cv_arena *arena, const cv_config **users,
                    cv_error *err);
/* Replies with a 401 unless the request carries the password of one of `users`. */
void auth_screen(const cv_config *users, struct exchange *exchange);

#endif
