/* client.h - what the files of the registry client share. */
#ifndef SDK_REGISTRY_CLIENT_H
#define SDK_REGISTRY_CLIENT_H

#include <culvert/http.h>
#include <culvert/schema_registry.h>
#include <jansson.h>
#include <time.h>

#define SR_PREFIX "schema.registry."
#define SR_URL SR_PREFIX "url"

/* In the order of the settings' choices. */
enum { BASIC_URL, BASIC_USER_INFO, BASIC_SASL_INHERIT };
enum { BEARER_STATIC_TOKEN, BEARER_OAUTH, BEARER_OAUTH_INHERIT };

struct sr_settings {
    cv_list urls;
    bool randomize;
    int32_t connect_timeout_ms, read_timeout_ms, max_retries, wait_ms, max_wait_ms;
    cv_str proxy_host;
    int32_t proxy_port;
    int32_t basic_source, bearer_source; /* -1 when unset. */
    cv_str user_info, token;
    cv_str issuer, client_id, client_secret, scope;
    int32_t expiry_buffer_s;
    cv_str logical_cluster, identity_pool;
};

struct sr_server {
    cv_str address;       /* Without credentials or a final slash. */
    cv_str authorization; /* The header for the credentials in its URL, or null. */
};

struct cv_sr {
    cv_task *task;
    cv_arena *arena;
    cv_http *http;
    struct sr_settings settings;
    struct sr_server *servers;
    size_t current;  /* The server that answered last. */
    cv_str *headers; /* With room for Authorization after them. */
    size_t header_count;
    cv_str authorization; /* The header for fixed credentials, or null. */
    cv_buffer token;      /* The header for a token from the issuer. */
    time_t renew_at;
};

/* settings.c */

/* Fills the client's settings and servers, and its arena. */
cv_status sr_read_settings(cv_sr *client, cv_error *err);
/* The rows of both tables, in memory that is never freed, with the fields of `second` moved by
 * `shift` bytes. */
cv_settings sr_join_settings(cv_settings first, cv_settings second, size_t shift);

/* auth.c */

/* Finds the credentials, which may be the worker's. */
cv_status sr_auth_start(cv_sr *client, cv_error *err);
/* The Authorization header for the current server, or null. It may have to ask for a token. */
cv_status sr_auth_header(cv_sr *client, cv_str *header, cv_error *err);
/* Drops a token that was refused. False when the credentials are not of a kind that is renewed. */
bool sr_auth_forget(cv_sr *client);

/* transport.c */

struct sr_call {
    cv_str path;
    cv_str body;   /* Null for a GET. */
    bool optional; /* Not every registry has this path: any 404 leaves the answer NULL. */
};
/* Tries every server, and again after a pause. `arena` owns the answer. */
cv_status sr_call(cv_sr *client, const struct sr_call *call, cv_arena *arena, json_t **answer,
                  cv_error *err);
/* Parses JSON that `arena` then owns. NULL when it is malformed. */
json_t *sr_json_parse(cv_arena *arena, cv_str text);
/* A member that is a string; otherwise null. */
cv_str sr_json_text(const json_t *object, const char *name);

#endif
