/* login.h - SASL on a new connection. */
#ifndef WORKER_GROUP_LOGIN_H
#define WORKER_GROUP_LOGIN_H

#include "worker/group/token.h"

/* Does nothing without SASL. If the broker limits the login's life, the connection stops being
 * fresh before then: membership does not belong to a connection, so a new one renews it. */
cv_status login_perform(struct connection *connection, struct token_cache *tokens, cv_arena *arena,
                        cv_error *err);

#endif
