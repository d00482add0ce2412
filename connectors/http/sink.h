/* sink.h - the HTTP sink's settings and state. */
#ifndef CONNECTORS_HTTP_SINK_H
#define CONNECTORS_HTTP_SINK_H

#include "connectors/http/http.h"
#include "connectors/http/pairs.h"
#include <culvert/json.h>

#define SINK_URL "http.url"
#define TOKEN_URL "oauth2.access.token.url"
#define SINK_TLS_PREFIX "http."

enum { LOGIN_NONE, LOGIN_STATIC, LOGIN_OAUTH };
enum { CLIENT_IN_HEADER, CLIENT_IN_FORM };
enum { DECIMALS_BASE64, DECIMALS_NUMERIC };

struct oauth_settings {
    cv_str url, id, secret, scope, grant;
    cv_str id_name, secret_name, grant_name, token_name;
    int32_t mode;
    cv_list renew_codes;
};

struct sink_settings {
    cv_str url, authorization, content_type, headers;
    int32_t login;
    struct oauth_settings oauth;
    bool batching;
    int32_t batch_size;
    cv_str prefix, separator, suffix;
    int32_t max_retries, backoff_ms, timeout_s, decimals;
    cv_str proxy_host;
    int32_t proxy_port;
};

struct sink {
    struct sink_settings set; /* First, since the table binds it. */
    cv_http *http;
    cv_json *json;
    cv_str origin;
    cv_str *headers; /* With a login, its header is the last. */
    size_t header_count;
    cv_arena *token; /* Holds that header under OAuth; it is null until there is one. */
    cv_buffer body;

    size_t limit;     /* Of records in the next request. */
    int32_t failures; /* Of requests in a row. */
};

/* sink.c */
cv_status sink_start(void *state, cv_task *task, cv_error *err);
cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err);
void sink_stop(void *state, cv_task *task);

/* oauth.c */
/* Asks the issuer for a token, and gives its header, in `arena`. */
cv_status oauth_log_in(const struct oauth_settings *set, cv_http *http, cv_arena *arena,
                       cv_str *header, cv_error *err);
bool oauth_renews_on(const struct oauth_settings *set, int32_t status);

#endif
