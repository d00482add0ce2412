/* overrides.c - the override policies, and the limits on overrides that arrive over REST. */
#include "worker/kafka/overrides.h"

#include "worker/kafka/java_settings.h"
#include <culvert/jaas.h>
#include <strings.h>

#define POLICY "connector.client.config.override.policy"
#define ALLOWLIST "connector.client.config.override.allowlist"
#define TOKEN_URL "sasl.oauthbearer.token.endpoint.url"

const char *client_override_prefix(int role) {
    static const char *const prefixes[] = {[CV_PRODUCER] = "producer.override.",
                                           [CV_CONSUMER] = "consumer.override.",
                                           [CV_ADMIN] = "admin.override."};
    return prefixes[role];
}

const char *override_prefix(const struct client_request *request) {
    return request->prefix ? request->prefix : client_override_prefix(request->role);
}

bool comma_list_has(const char *list, cv_str item) {
    cv_str rest = cv_cstr(list), part;
    while (cv_str_split(&rest, ',', &part))
        if (cv_str_equal(cv_str_trim(part), cv_str_trim(item)))
            return true;
    return false;
}

static bool policy_is(cv_str policy, const char *name) {
    if (cv_str_ends_with(policy, "ConnectorClientConfigOverridePolicy"))
        policy.size -= strlen("ConnectorClientConfigOverridePolicy");
    return policy.size == strlen(name) && strncasecmp(policy.data, name, policy.size) == 0;
}

cv_status override_check_policy(const struct client_request *request, const char *key,
                                cv_error *err) {
    const struct {
        const char *name, *allowed;
    } policies[] = {
        {"None", NULL},
        {"Principal", "security.protocol,sasl.mechanism,sasl.jaas.config"},
        {"Allowlist", cv_config_get(request->worker, ALLOWLIST)},
    };
    cv_str policy = java_simple_name(cv_cstr(cv_config_get(request->worker, POLICY)));
    if (policy.size == 0 || policy_is(policy, "All"))
        return CV_OK;
    for (size_t i = 0; i < CV_COUNT(policies); i++) {
        if (!policy_is(policy, policies[i].name))
            continue;
        /* As in Java, the policy does not govern the clients that a plugin opens for itself. */
        if (comma_list_has(policies[i].allowed, cv_cstr(key)) ||
            strcmp(override_prefix(request), client_override_prefix(request->role)) != 0)
            return CV_OK;
        cv_fail(
            err, CV_ERR_CONFIG,
            "The '%s' policy does not allow '%s' to be overridden in the connector configuration.",
            policies[i].name, key);
        return cv_hint(err, "Remove %s%s, or change " POLICY " in the worker's file.",
                       override_prefix(request), key);
    }
    cv_fail(err, CV_ERR_CONFIG, POLICY " names the unknown policy \"%.*s\"", CV_STR_ARG(policy));
    return cv_hint(err, "Use All, None, Allowlist or Principal.");
}

static cv_status refuse_over_rest(const char *what, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "%s cannot be set over REST", what);
    return cv_hint(err, "Set it in the worker's file, or give the connector on the command line.");
}

static cv_status check_path(const struct client_request *request, cv_str path, cv_arena *arena,
                            cv_error *err) {
    path = cv_str_trim(path);
    if (path.size == 0)
        return CV_OK;
    if (!request->check_path)
        return refuse_over_rest("a local path", err);
    return request->check_path(request->context, cv_str_copy(arena, path).data, err);
}

static cv_status check_login(const struct client_request *request, cv_str text, cv_arena *arena,
                             cv_error *err) {
    const cv_login *login;
    if (cv_jaas_parse(text, arena, &login, err) != CV_OK)
        return err->status;
    if (strcmp(login->name, "Krb5LoginModule") == 0)
        return refuse_over_rest("a Kerberos login", err);
    return check_path(request, cv_cstr(cv_config_get(login->options, "ssl.truststore.location")),
                      arena, err);
}

static cv_status check_token_url(const cv_config *worker, cv_str url, cv_error *err) {
    static const char *const keys[] = {TOKEN_URL, "producer." TOKEN_URL, "consumer." TOKEN_URL,
                                       "admin." TOKEN_URL};
    for (size_t i = 0; i < CV_COUNT(keys); i++)
        if (cv_str_equal(cv_str_trim(cv_cstr(cv_config_get(worker, keys[i]))), url))
            return CV_OK;
    return refuse_over_rest("a token endpoint that the worker's file does not name", err);
}

cv_status override_check_reach(const struct client_request *request, const char *key,
                               cv_error *err) {
    const struct java_setting *setting = java_setting_find(request->role, key);
    cv_str value = cv_str_trim(cv_cstr(cv_config_get(request->overrides, key)));
    if (request->trusted || !setting || value.size == 0)
        return CV_OK;
    cv_arena *arena = cv_arena_new();
    cv_status status = CV_OK;
    if (setting->flags & JAVA_COMMAND)
        status = refuse_over_rest("a Kerberos command", err);
    else if (setting->flags & JAVA_PATH)
        status = check_path(request, value, arena, err);
    else if (strcmp(key, "sasl.jaas.config") == 0)
        status = check_login(request, value, arena, err);
    else if (strcmp(key, TOKEN_URL) == 0)
        status = check_token_url(request->worker, value, err);
    cv_arena_free(arena);
    return status == CV_OK ? CV_OK : cv_wrap(err, "%s%s", override_prefix(request), key);
}
