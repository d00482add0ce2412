/* token.h - OAuth bearer tokens: unsecured ones, and those of an identity provider. */
#ifndef WORKER_GROUP_TOKEN_H
#define WORKER_GROUP_TOKEN_H

#include "worker/group/connection.h"
#include <pthread.h>

/* The provider's last token. Any thread may use it. Start it as TOKEN_CACHE_EMPTY. */
struct token_cache {
    pthread_mutex_t lock;
    char *token;
    int64_t renew_at, expires_at;
};
#define TOKEN_CACHE_EMPTY ((struct token_cache){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Fetching one obeys the connection's deadline and its cancelling. */
cv_status token_get(struct token_cache *cache, const struct connection *connection, cv_arena *arena,
                    cv_str *token, cv_error *err);
void token_forget(struct token_cache *cache);

#endif
