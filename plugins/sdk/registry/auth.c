/* auth.c - the credentials that go to the registry: a password, a token, or a token from OAuth. */
#include "client.h"
#include <culvert/jaas.h>

#define JAAS "sasl.jaas.config"
#define JAAS_ISSUER "sasl.oauthbearer.token.endpoint.url"
#define ASSUMED_LIFETIME_S 300 /* Of a token that comes without one. */

/* The worker's login, unless it would go to, or through, an address that the worker does not know.
 */
static const char *workers_login(cv_task *task) {
    static const char *const proxy[] = {"proxy.host", "proxy.port", SR_PREFIX "proxy.host",
                                        SR_PREFIX "proxy.port"};
    for (size_t i = 0; i < CV_COUNT(proxy); i++)
        if (!cv_task_inherit(task, JAAS, proxy[i]))
            return NULL;
    return cv_task_inherit(task, JAAS, SR_URL);
}

/* The options of the converter's own login, or else the worker's, and the issuer that goes with it.
 * Both come from one place, or the worker's secret could be sent to anyone's issuer. */
static cv_status inherit_login(cv_sr *client, const cv_config **options, const char **issuer,
                               cv_error *err) {
    const char *text = cv_config_get(cv_task_config(client->task), JAAS);
    *issuer = cv_config_get(cv_task_config(client->task), JAAS_ISSUER);
    if (!text) {
        text = workers_login(client->task);
        *issuer = cv_task_inherit(client->task, JAAS_ISSUER, SR_URL);
    }
    if (!text) {
        cv_fail(err, CV_ERR_CONFIG, "there is no " JAAS " to take the registry's credentials from");
        cv_hint(err,
                "Set %s" JAAS
                ". The worker's own is only sent to a registry and a proxy that the worker's "
                "file names.",
                cv_task_prefix(client->task));
        return CV_ERR_CONFIG;
    }
    const cv_login *login;
    if (cv_jaas_parse(cv_cstr(text), client->arena, &login, err) != CV_OK) {
        cv_wrap(err, JAAS);
        return CV_ERR_CONFIG;
    }
    *options = login->options;
    return CV_OK;
}

static void fill_from(const cv_config *options, const char *name, cv_str *setting) {
    if (setting->size == 0)
        *setting = cv_cstr(cv_config_get(options, name));
}

static cv_status inherit_credentials(cv_sr *client, cv_error *err) {
    struct sr_settings *set = &client->settings;
    const cv_config *options;
    const char *issuer;
    if (inherit_login(client, &options, &issuer, err) != CV_OK)
        return err->status;
    if (set->basic_source == BASIC_SASL_INHERIT) {
        const char *user = cv_config_get(options, "username");
        const char *password = cv_config_get(options, "password");
        if (!user || !password)
            return cv_fail(err, CV_ERR_CONFIG, JAAS " has no username and password to inherit");
        set->user_info = cv_str_format(client->arena, "%s:%s", user, password);
        return CV_OK;
    }
    /* An issuer of the converter's own choosing gets only a secret of the converter's own. */
    if (set->issuer.size == 0 || set->client_secret.size == 0)
        set->issuer = cv_str_copy(client->arena, cv_cstr(issuer));
    fill_from(options, "clientId", &set->client_id);
    fill_from(options, "clientSecret", &set->client_secret);
    fill_from(options, "scope", &set->scope);
    fill_from(options, "extension_logicalCluster", &set->logical_cluster);
    fill_from(options, "extension_identityPoolId", &set->identity_pool);
    if (!set->issuer.size || !set->client_id.size || !set->client_secret.size)
        return cv_fail(err, CV_ERR_CONFIG,
                       "SASL_OAUTHBEARER_INHERIT needs clientId and clientSecret in " JAAS
                       ", and " JAAS_ISSUER " beside it");
    return CV_OK;
}

static bool uses_issuer(const cv_sr *client) {
    return client->settings.bearer_source > BEARER_STATIC_TOKEN;
}

cv_status sr_auth_start(cv_sr *client, cv_error *err) {
    struct sr_settings *set = &client->settings;
    if (set->basic_source == BASIC_SASL_INHERIT || set->bearer_source == BEARER_OAUTH_INHERIT)
        if (inherit_credentials(client, err) != CV_OK)
            return err->status;
    if (set->basic_source > BASIC_URL)
        client->authorization = cv_http_basic_auth(client->arena, set->user_info);
    if (set->bearer_source == BEARER_STATIC_TOKEN)
        client->authorization =
            cv_str_concat(client->arena, cv_cstr("Authorization: Bearer "), set->token);
    cv_str unused;
    if (uses_issuer(client) &&
        cv_http_split_url(client->arena, set->issuer, &set->issuer, &unused, err) != CV_OK)
        return cv_wrap(err, "the token issuer");
    return CV_OK;
}

static void keep_token(cv_sr *client, cv_str token, int64_t lifetime) {
    if (lifetime <= 0 || lifetime > INT32_MAX)
        lifetime = ASSUMED_LIFETIME_S;
    int64_t use = lifetime * 8 / 10, spare = lifetime - client->settings.expiry_buffer_s;
    client->renew_at = time(NULL) + (spare > 0 && spare < use ? spare : use);
    client->token.size = 0;
    cv_buffer_printf(&client->token, "Authorization: Bearer %.*s", CV_STR_ARG(token));
}

static cv_status fetch_token(cv_sr *client, cv_arena *arena, cv_error *err) {
    const struct sr_settings *set = &client->settings;
    cv_str user_info = cv_str_format(arena, "%s:%s", set->client_id.data, set->client_secret.data);
    cv_str headers[] = {cv_http_basic_auth(arena, user_info), cv_cstr("Accept: application/json")};
    cv_str form =
        cv_str_format(arena, "grant_type=client_credentials%s%s", set->scope.size ? "&scope=" : "",
                      cv_http_escape(arena, set->scope).data);
    cv_http_request request = {"POST", set->issuer.data, {headers, CV_COUNT(headers)}, form};
    cv_http_token token;
    if (cv_http_fetch_token(client->http, &request, "access_token", arena, &token, err) != CV_OK)
        return err->status;
    keep_token(client, token.value, token.lifetime_s);
    return CV_OK;
}

cv_status sr_auth_header(cv_sr *client, cv_str *header, cv_error *err) {
    if (!uses_issuer(client)) {
        *header = client->authorization.data ? client->authorization
                                             : client->servers[client->current].authorization;
        return CV_OK;
    }
    if (time(NULL) >= client->renew_at) {
        cv_arena *arena = cv_arena_new();
        cv_status status = fetch_token(client, arena, err);
        cv_arena_free(arena);
        if (status != CV_OK)
            return cv_wrap(err, "the token issuer at %s", client->settings.issuer.data);
    }
    *header = cv_buffer_str(&client->token);
    return CV_OK;
}

bool sr_auth_forget(cv_sr *client) {
    client->renew_at = 0;
    return uses_issuer(client);
}
