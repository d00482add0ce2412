/* token.c - makes unsecured tokens, and fetches real ones with the client credentials grant. */
#include "worker/group/token.h"

#include "plugins/sdk/host.h"
#include "worker/base/clock.h"
#include <culvert/http.h>
#include <culvert/text.h>
#include <jansson.h>
#include <stdlib.h>

enum { MAX_REPLY = 1 << 20, UNSECURED_SECONDS = 3600, UNSTATED_SECONDS = 60 };

static void add_segment(cv_buffer *token, const char *json) {
    size_t start = token->size;
    cv_write_base64(token, cv_cstr(json));
    while (token->data[token->size - 1] == '=')
        token->size--;
    for (char *at = token->data + start; at < token->data + token->size; at++)
        *at = (char)(*at == '+' ? '-' : *at == '/' ? '_' : *at);
    cv_buffer_add_byte(token, '.');
}

static cv_str make_unsecured(const struct kafka_security *security, cv_arena *arena) {
    int64_t now = clock_wall_ms() / 1000, seconds;
    if (!cv_str_to_int64(cv_cstr(security->token.lifetime_seconds), &seconds) ||
        seconds > INT32_MAX)
        seconds = UNSECURED_SECONDS;
    json_t *claims = json_pack("{sIsI}", "iat", (json_int_t)now, "exp", (json_int_t)now + seconds);
    json_object_set_new(claims, security->token.subject_claim, json_string(security->username));
    json_t *scopes = json_array();
    for (cv_str rest = cv_cstr(security->token.scope), scope; cv_str_split(&rest, ',', &scope);)
        json_array_append_new(scopes, json_stringn(scope.data, scope.size));
    json_object_set_new(claims, security->token.scope_claim, scopes);
    char *text = json_dumps(claims, JSON_COMPACT);
    cv_buffer token = {0};
    add_segment(&token, "{\"alg\":\"none\"}");
    add_segment(&token, text);
    cv_str kept = cv_str_copy(arena, cv_buffer_str(&token));
    cv_buffer_free(&token);
    free(text);
    json_decref(claims);
    return kept;
}

static bool must_give_up(const cv_task *task) {
    const struct connection *connection = task->place.context;
    return connection_is_cancelled(connection) || clock_ms() >= connection->deadline;
}

/* Gives the provider's JSON, which you release. */
static cv_status post(const struct connection *connection, cv_arena *arena, json_t **grant,
                      cv_error *err) {
    static const cv_plugin no_plugin = {.name = "membership"};
    static const struct cvh_services services = {.is_stopping = must_give_up};
    const struct kafka_security *security = &connection->dialer->security;
    cv_config *trust = cv_config_new();
    cv_config_set(trust, "ssl.truststore.certificates", security->token.ca);
    cv_task *task =
        cvh_task_new(&no_plugin, trust,
                     &(struct cvh_place){.services = &services, .context = (void *)connection});
    cv_config_free(trust);

    const char *scope = security->token.scope;
    cv_str headers[] = {
        cv_http_basic_auth(arena,
                           cv_str_format(arena, "%s:%s", security->username, security->password)),
        cv_cstr("Accept: application/json"),
        cv_cstr("Content-Type: application/x-www-form-urlencoded"),
    };
    cv_http_request request = {.method = "POST",
                               .url = security->token.url,
                               .headers = {headers, CV_COUNT(headers)},
                               .body = cv_str_format(arena, "grant_type=client_credentials%s%s",
                                                     scope ? "&scope=" : "", scope ? scope : "")};
    cv_http_reply reply = {0};
    cv_http *http =
        cv_http_new(task, &(cv_http_options){.max_reply = MAX_REPLY, .tls_prefix = ""}, err);
    cv_status status = http ? cv_http_send(http, &request, &reply, err) : err->status;
    if (status == CV_ERR_RETRY && must_give_up(task))
        cv_fail(err, status, "the endpoint did not answer in time");
    else if (status == CV_OK && reply.status != 200)
        status = cv_fail(err, CV_ERR_RETRY, "the endpoint refused (%d)", reply.status);
    else if (status == CV_OK)
        *grant = json_loadb(reply.body.data, reply.body.size, 0, NULL);
    cv_http_free(http);
    cvh_task_free(task);
    return status;
}

static cv_status fetch(struct token_cache *cache, const struct connection *connection,
                       cv_arena *arena, cv_str *token, cv_error *err) {
    json_t *grant = NULL;
    int64_t asked_at = clock_ms();
    if (post(connection, arena, &grant, err) != CV_OK)
        return err->status;
    *token = cv_str_copy(arena, cv_cstr(json_string_value(json_object_get(grant, "access_token"))));
    int64_t seconds = json_integer_value(json_object_get(grant, "expires_in"));
    json_decref(grant);
    if (token->size == 0)
        return cv_fail(err, CV_ERR_RETRY, "the endpoint's reply has no access_token");
    if (seconds <= 0 || seconds > INT32_MAX)
        seconds = UNSTATED_SECONDS;
    pthread_mutex_lock(&cache->lock);
    free(cache->token);
    cache->token = cv_strdup(*token);
    cache->renew_at = asked_at + seconds * 800;
    cache->expires_at = asked_at + seconds * 1000;
    pthread_mutex_unlock(&cache->lock);
    return CV_OK;
}

cv_status token_get(struct token_cache *cache, const struct connection *connection, cv_arena *arena,
                    cv_str *token, cv_error *err) {
    const struct dialer *dialer = connection->dialer;
    if (dialer->security.login == LOGIN_UNSECURED_TOKEN) {
        *token = make_unsecured(&dialer->security, arena);
        return CV_OK;
    }
    pthread_mutex_lock(&cache->lock);
    int64_t now = clock_ms();
    cv_str last = cv_str_copy(arena, cv_cstr(now < cache->expires_at ? cache->token : NULL));
    bool due = !last.data || now >= cache->renew_at;
    if (due) /* If the provider hangs, the next attempt makes do with the last token. */
        cache->renew_at = now + (cache->expires_at - now) / 2;
    pthread_mutex_unlock(&cache->lock);

    cv_error failure;
    if (due && fetch(cache, connection, arena, token, &failure) == CV_OK)
        return CV_OK;
    *token = last;
    return last.data ? CV_OK : diagnose_token(&dialer->facts, failure.message, err);
}

void token_forget(struct token_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    free(cache->token);
    cache->token = NULL;
    pthread_mutex_unlock(&cache->lock);
}
