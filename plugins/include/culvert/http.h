/* http.h - an HTTP client for plugins, in libculvert-http.
 *
 * It speaks http and https only, keeps connections open, ignores the proxy variables of the
 * environment, and follows no redirect, so credentials reach only the address you give. One thread
 * uses a client at a time. */
#ifndef CULVERT_HTTP_H
#define CULVERT_HTTP_H

#include <culvert/task.h>

typedef struct cv_http cv_http;

typedef struct cv_http_options { /* Frozen. */
    int32_t connect_timeout_ms;  /* 0 for no limit. */
    int32_t read_timeout_ms;     /* The longest silence once connected; 0 for no limit. */
    size_t max_reply;            /* Bytes of a reply's body. */
    const char *proxy;           /* "host:port" of an HTTP proxy; may be NULL. */
    /* The task's settings under this prefix are Java's TLS settings: with "schema.registry." the
     * trust store is schema.registry.ssl.truststore.location. NULL trusts the system's roots. The
     * host name is checked unless ssl.endpoint.identification.algorithm is empty or "none". */
    const char *tls_prefix;
    const cv_config *tls_overrides; /* Laid over those, without the prefix; may be NULL. */
} cv_http_options;

typedef struct cv_http_request { /* Frozen. */
    const char *method, *url;
    cv_list headers; /* Each "Name: value". One with a line break is a CONFIG error. */
    cv_str body;     /* Null for none. */
} cv_http_request;

/* Valid until the client's next request. Frozen. */
typedef struct cv_http_reply {
    int32_t status;
    cv_str body;
} cv_http_reply;

/* Connects to nothing yet. NULL with a CONFIG error when a store cannot be read. */
CV_API cv_http *cv_http_new(cv_task *task, const cv_http_options *options, cv_error *err);
CV_API void cv_http_free(cv_http *http);

/* CV_OK means that a reply came, whatever its status. RETRY means that none did, or that the task
 * is stopping; CONFIG, a bad URL or an untrusted certificate; FATAL, a reply above the limit. */
CV_API cv_status cv_http_send(cv_http *http, const cv_http_request *request, cv_http_reply *reply,
                              cv_error *err);
/* A header of the last reply; NULL when it is absent. Valid until the next call. */
CV_API const char *cv_http_header(cv_http *http, const char *name);

typedef struct cv_http_token { /* Frozen. */
    cv_str value, type;        /* The type is null if the issuer names none. */
    int64_t lifetime_s;        /* 0 if it names none. */
} cv_http_token;

/* Sends `request` to an OAuth 2 issuer, and reads the token from the reply's `member` into `arena`.
 * An outage is RETRY, and a refusal CONFIG. */
CV_API cv_status cv_http_fetch_token(cv_http *http, const cv_http_request *request,
                                     const char *member, cv_arena *arena, cv_http_token *token,
                                     cv_error *err);

/* Signs the requests that follow with AWS's Signature Version 4. A session's token is a header for
 * you to add. In a signed path, the segments "." and ".." are resolved. */
CV_API void cv_http_sign_aws(cv_http *http, const char *region, const char *service,
                             const char *key_id, const char *secret);
/* Lets requests go on for the next `ms` although the task is stopping, to tidy up on the server. */
CV_API void cv_http_linger(cv_http *http, int32_t ms);

/* Whether a status says "try again later": 408, 429, or 500 and above. */
CV_API bool cv_http_is_transient(int32_t status);
/* Waits before retry number `attempt`, counted from 0: a random time up to `first_ms` doubled that
 * often, or what the last reply's Retry-After asks for, and never more than `most_ms`. False when
 * the worker needs the thread: return CV_ERR_RETRY from the callback then. */
CV_API bool cv_http_back_off(cv_http *http, int32_t attempt, int32_t first_ms, int32_t most_ms);
/* That wait in milliseconds, for a plugin that would rather return, as with cv_task_call_back.
 * Here Retry-After may ask for more than `most_ms`: up to an hour. */
CV_API int32_t cv_http_pause_ms(cv_http *http, int32_t attempt, int32_t first_ms, int32_t most_ms);

/* Checks that `url` is an http or https URL, and splits off its "user:password", which is null when
 * absent. `address` is the rest, safe to show. Both are in `arena`, with a NUL after them. */
CV_API cv_status cv_http_split_url(cv_arena *arena, cv_str url, cv_str *address, cv_str *user_info,
                                   cv_error *err);
/* Percent-encodes `text` for a path segment, a query or a form. */
CV_API cv_str cv_http_escape(cv_arena *arena, cv_str text);
/* The header "Authorization: Basic ..." for "user:password". */
CV_API cv_str cv_http_basic_auth(cv_arena *arena, cv_str user_info);
/* For cv_http_options. NULL when `host` is empty; `user` may be empty too. */
CV_API const char *cv_http_proxy(cv_arena *arena, cv_str host, int32_t port, cv_str user,
                                 cv_str password);

/* The rows of a settings table for what `tls_prefix` reads. */
/* clang-format off */
#define CV_HTTP_TLS_SETTINGS(prefix, heading)                                                      \
    {.name = prefix "ssl.truststore.location", .group = (heading), .path = true,                   \
     .doc = "The certificates to trust, as JKS, PKCS12 or PEM. By default, the system's."},        \
    {.name = prefix "ssl.truststore.password", .group = (heading), .secret = true,                 \
     .doc = "The trust store's password."},                                                        \
    {.name = prefix "ssl.truststore.certificates", .group = (heading),                             \
     .doc = "The certificates to trust, as PEM text."},                                            \
    {.name = prefix "ssl.truststore.type", .group = (heading),                                     \
     .doc = "Not needed: a store is recognised by its content."},                                  \
    {.name = prefix "ssl.keystore.location", .group = (heading), .path = true,                     \
     .doc = "The client's own key and certificate."},                                              \
    {.name = prefix "ssl.keystore.password", .group = (heading), .secret = true,                   \
     .doc = "The key store's password."},                                                          \
    {.name = prefix "ssl.keystore.key", .group = (heading), .secret = true,                        \
     .doc = "The client's key, as PEM text."},                                                     \
    {.name = prefix "ssl.keystore.certificate.chain", .group = (heading),                          \
     .doc = "The client's certificates, as PEM text."},                                            \
    {.name = prefix "ssl.keystore.type", .group = (heading),                                       \
     .doc = "Not needed: a store is recognised by its content."},                                  \
    {.name = prefix "ssl.key.password", .group = (heading), .secret = true,                        \
     .doc = "The key's password, if not the store's."},                                            \
    {.name = prefix "ssl.endpoint.identification.algorithm", .group = (heading),                   \
     .fallback = "https",                                                                          \
     .doc = "Empty or none turns off the check of the server's host name."},                       \
    {.name = prefix "ssl.protocol", .group = (heading),                                            \
     .doc = "Not needed: the newest version that both sides have is used."}
/* clang-format on */

#endif
