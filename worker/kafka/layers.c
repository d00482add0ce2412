/* layers.c - stacks a client's settings: the caller's defaults, the worker's, the connector's. */
#include "worker/kafka/layers.h"

#include "worker/base/secrets.h"
#include "worker/base/warnings.h"
#include "worker/kafka/java_settings.h"
#include "worker/kafka/overrides.h"
#include <inttypes.h>
#include <stdlib.h>

#define SERVERS "bootstrap.servers"

static const char *const worker_prefixes[] = {
    [CV_PRODUCER] = "producer.", [CV_CONSUMER] = "consumer.", [CV_ADMIN] = "admin."};

/* Task producers and consumers inherit nothing unprefixed but the brokers' addresses. */
static bool inherits(int role, const char *key) {
    return role == CV_ADMIN || strcmp(key, SERVERS) == 0;
}

/* The value that holds unless the connector overrides it. */
static const char *inherited(const struct client_request *request, const char *key,
                             const char **prefix) {
    if (request->internal) { /* Its defaults are what it needs, such as its own client.id. */
        const char *own = request->defaults ? cv_config_get(request->defaults, key) : NULL;
        *prefix = "";
        return own ? own : cv_config_get(request->worker, key);
    }
    *prefix = worker_prefixes[request->role];
    char *prefixed = cv_format("%s%s", *prefix, key);
    const char *value = request->alone ? NULL : cv_config_get(request->worker, prefixed);
    free(prefixed);
    if (value)
        return value;
    *prefix = "";
    if (!request->alone && inherits(request->role, key))
        value = cv_config_get(request->worker, key);
    return value || !request->defaults ? value : cv_config_get(request->defaults, key);
}

static const char *overridden(const struct client_request *request, const char *key) {
    return request->overrides ? cv_config_get(request->overrides, key) : NULL;
}

const char *client_setting(const struct client_request *request, const char *key) {
    const char *prefix, *value = overridden(request, key);
    return value ? value : inherited(request, key, &prefix);
}

/* Checks a value, and spells it in the one way that the rest of the code expects. */
static cv_status normalize(const struct java_setting *setting, const char *prefix,
                           const char **value, cv_arena *arena, cv_error *err) {
    *value = cv_str_copy(arena, cv_str_trim(cv_cstr(*value))).data;
    union {
        int64_t number;
        int32_t choice;
        bool truth;
    } bound = {0};
    cv_setting row = {.name = cv_str_format(arena, "%s%s", prefix, setting->name).data,
                      .bound_at = 1,
                      .choices = setting->choices};
    bool is_plugin =
        setting->flags & JAVA_PLUGIN && strcmp(prefix, client_override_prefix(CV_PRODUCER)) == 0;
    if (setting->kind == JAVA_REFUSED && !is_plugin && !java_setting_is_harmless(setting, *value)) {
        cv_fail(err, CV_ERR_CONFIG, "%s is not supported", row.name);
        return cv_hint(err, "%s", setting->note);
    }
    if (setting->kind == JAVA_NUMBER) {
        row.type = CV_SETTING_LONG;
        row.min = setting->least ? setting->least : "0";
    } else if (setting->kind == JAVA_BOOLEAN) {
        row.type = CV_SETTING_BOOLEAN;
    } else if (setting->choices) {
        row.type = CV_SETTING_INT;
    } else {
        return CV_OK;
    }
    if (cv_setting_bind(&row, *value, arena, &bound, err) != CV_OK)
        return err->status;
    if (setting->kind == JAVA_NUMBER) {
        int64_t number = bound.number < setting->min ? setting->min : bound.number;
        *value =
            cv_str_format(arena, "%" PRId64, number > setting->max ? setting->max : number).data;
    } else if (setting->kind == JAVA_BOOLEAN) {
        *value = bound.truth ? "true" : "false";
    } else if (bound.choice >= 0) {
        *value = setting->choices[bound.choice];
    }
    return CV_OK;
}

static cv_status check_permission(const struct client_request *request, const char *key,
                                  cv_error *err) {
    if (override_check_policy(request, key, err) != CV_OK)
        return err->status;
    return override_check_reach(request, key, err);
}

cv_status client_check_override(const struct client_request *request, const char *key,
                                cv_error *err) {
    const struct java_setting *setting = java_setting_find(request->role, key);
    const char *value = overridden(request, key);
    cv_status status = check_permission(request, key, err);
    if (status != CV_OK || !setting || !value)
        return status;
    cv_arena *arena = cv_arena_new();
    status = normalize(setting, override_prefix(request), &value, arena, err);
    cv_arena_free(arena);
    return status;
}

/* Whether an override leaves a steering setting as the worker has it. */
static bool keeps_course(const struct layers *layers, const struct java_setting *setting) {
    const char *prefix, *before = inherited(layers->request, setting->name, &prefix);
    const char *after = cv_config_get(layers->values, setting->name);
    cv_error ignored;
    if (!before || normalize(setting, prefix, &before, layers->arena, &ignored) != CV_OK)
        return false;
    if (strcmp(setting->name, SERVERS) != 0)
        return strcmp(before, after) == 0;
    cv_str rest = cv_cstr(after), server;
    while (cv_str_split(&rest, ',', &server))
        if (!comma_list_has(before, server))
            return false;
    return true;
}

/* Whether the value came over REST. */
static bool is_untrusted(const struct layers *layers, const char *key) {
    return !layers->request->trusted && overridden(layers->request, key);
}

static void drop_inherited(struct layers *layers, const char *key) {
    if (!overridden(layers->request, key)) {
        cv_config_set(layers->values, key, NULL);
        cv_config_set(layers->prefixes, key, NULL);
    }
}

/* The worker's credentials go only where, and in the way that, the worker's own file says. */
static void withhold_credentials(struct layers *layers) {
    const struct java_setting *setting;
    for (setting = java_settings; setting->name && !layers->withheld_for; setting++)
        if ((setting->flags & JAVA_STEERS) && is_untrusted(layers, setting->name) &&
            !keeps_course(layers, setting))
            layers->withheld_for = layers_name(layers, setting->name);
    for (setting = java_settings; setting->name && layers->withheld_for; setting++)
        if (setting->flags & JAVA_CREDENTIAL)
            drop_inherited(layers, setting->name);
    /* A login's options say whom to trust as the token endpoint. */
    if (is_untrusted(layers, "sasl.jaas.config")) {
        drop_inherited(layers, "sasl.oauthbearer.client.credentials.client.id");
        drop_inherited(layers, "sasl.oauthbearer.client.credentials.client.secret");
    }
}

static cv_status stack_setting(struct layers *layers, const struct java_setting *setting,
                               cv_error *err) {
    const char *prefix = override_prefix(layers->request);
    const char *value = overridden(layers->request, setting->name);
    if (!value)
        value = inherited(layers->request, setting->name, &prefix);
    if (!value)
        return CV_OK;
    if (normalize(setting, prefix, &value, layers->arena, err) != CV_OK)
        return err->status;
    if ((setting->flags & JAVA_SECRET) && *value)
        secrets_add(value, "[hidden]");
    cv_config_set(layers->values, setting->name, value);
    cv_config_set(layers->prefixes, setting->name, prefix);
    return CV_OK;
}

cv_status layers_stack(const struct client_request *request, struct layers *layers, cv_error *err) {
    *layers = (struct layers){.request = request,
                              .arena = cv_arena_new(),
                              .values = cv_config_new(),
                              .prefixes = cv_config_new()};
    for (size_t i = 0; request->overrides && i < cv_config_count(request->overrides); i++)
        if (check_permission(request, cv_config_key_at(request->overrides, i), err) != CV_OK)
            return err->status;
    for (const struct java_setting *setting = java_settings; setting->name; setting++)
        if ((setting->roles & 1U << request->role) && stack_setting(layers, setting, err) != CV_OK)
            return err->status;
    withhold_credentials(layers);
    return CV_OK;
}

void layers_free(struct layers *layers) {
    cv_config_free(layers->values);
    cv_config_free(layers->prefixes);
    cv_arena_free(layers->arena);
}

const char *layers_get(const struct layers *layers, const char *key) {
    const char *value = cv_config_get(layers->values, key);
    return value && *value ? value : NULL;
}

bool layers_is(const struct layers *layers, const char *key, const char *value) {
    return cv_str_is(cv_cstr(layers_get(layers, key)), value);
}

int64_t layers_number(const struct layers *layers, const char *key, int64_t fallback) {
    const char *value = layers_get(layers, key);
    return value ? strtoll(value, NULL, 10) : fallback;
}

const char *layers_prefix(const struct layers *layers, const char *key) {
    const char *prefix = cv_config_get(layers->prefixes, key);
    if (prefix)
        return prefix;
    if (layers->withheld_for || overridden(layers->request, SERVERS))
        return override_prefix(layers->request);
    return layers->request->role == CV_ADMIN || layers->request->internal
               ? ""
               : worker_prefixes[layers->request->role];
}

const char *layers_name(const struct layers *layers, const char *key) {
    return cv_str_format(layers->arena, "%s%s", layers_prefix(layers, key), key).data;
}

const char *layers_inheritance_hint(const struct layers *layers) {
    static const char *const keys[] = {
        "security.protocol",     "sasl.mechanism",
        "sasl.jaas.config",      "ssl.truststore.location",
        "ssl.keystore.location", "ssl.truststore.certificates",
        "ssl.keystore.key",      "ssl.endpoint.identification.algorithm",
    };
    const struct client_request *request = layers->request;
    for (const struct java_setting *setting = java_settings; layers->withheld_for && setting->name;
         setting++) {
        const char *prefix;
        if ((setting->flags & JAVA_CREDENTIAL) && !overridden(request, setting->name) &&
            inherited(request, setting->name, &prefix))
            return cv_str_format(
                       layers->arena,
                       "The worker's credentials are not used, because %s was changed over REST. Give the connector its own %s%s.",
                       layers->withheld_for, override_prefix(request), setting->name)
                .data;
    }
    const char *protocol = cv_config_get(request->worker, "security.protocol");
    if (!protocol || !(strcasestr(protocol, "SSL") || strcasestr(protocol, "SASL")) ||
        overridden(request, SERVERS))
        return NULL;
    for (size_t i = 0; i < CV_COUNT(keys); i++)
        if (cv_config_get(request->worker, keys[i]) && !client_setting(request, keys[i]))
            return cv_str_format(
                       layers->arena,
                       "Tasks do not inherit the worker's %s. Repeat it, and the other security settings, with the prefix \"%s\" in the worker's file.",
                       keys[i], worker_prefixes[request->role])
                .data;
    return NULL;
}

/* Java accepts a listener's name before an address, and takes no notice of it. */
static bool parse_server(cv_str *server) {
    const char *scheme = memmem(server->data, server->size, "://", 3);
    if (scheme)
        *server = cv_str_of(scheme + 3, server->data + server->size - (scheme + 3));
    const char *colon = memrchr(server->data, ':', server->size);
    int64_t port;
    if (!colon || colon == server->data ||
        !cv_str_to_int64(cv_str_of(colon + 1, server->data + server->size - (colon + 1)), &port))
        return false;
    for (const char *at = server->data; at < colon; at++)
        if ((unsigned char)*at <= ' ' || strchr("/;\"'", *at))
            return false;
    return port > 0 && port <= UINT16_MAX;
}

cv_status layers_servers(const struct layers *layers, cv_buffer *out, cv_error *err) {
    cv_str rest = cv_cstr(layers_get(layers, SERVERS)), server;
    bool valid = true;
    while (valid && cv_str_split(&rest, ',', &server)) {
        server = cv_str_trim(server);
        if (server.size == 0)
            continue;
        valid = parse_server(&server);
        cv_buffer_printf(out, "%s%.*s", out->size ? "," : "", CV_STR_ARG(server));
    }
    if (valid && out->size > 0)
        return CV_OK;
    if (valid)
        cv_fail(err, CV_ERR_CONFIG, "%s names no broker", layers_name(layers, SERVERS));
    else
        cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" in %s is not a host and a port", CV_STR_ARG(server),
                layers_name(layers, SERVERS));
    return cv_hint(err, "Write it as host1:9092,host2:9092.");
}

static void warn_if_ignored(int role, const char *prefix, const char *key, const char *value) {
    const struct java_setting *setting = java_setting_find(role, key);
    const char *reason = NULL;
    if (!setting && strcmp(prefix, client_override_prefix(role)) == 0)
        return; /* It was named among the connector's unused keys. */
    if (!setting)
        reason = "it is not a setting of this Java client";
    else if (setting->kind == JAVA_IGNORED && !java_setting_is_harmless(setting, value))
        reason = setting->note;
    else if (strcmp(key, "interceptor.classes") == 0 && cv_str_trim(cv_cstr(value)).size > 0)
        reason = "Culvert cannot load Java classes";
    char *name = cv_format("%s%s", prefix, key);
    if (reason)
        warn_about(CLIENT_LOGGER, NULL, name, "%s has no effect: %s", name, reason);
    free(name);
}

void client_warn_ignored(const struct client_request *request) {
    const cv_config *overrides = request->overrides;
    if (overrides) {
        for (size_t i = 0; i < cv_config_count(overrides); i++)
            warn_if_ignored(request->role, override_prefix(request), cv_config_key_at(overrides, i),
                            cv_config_value_at(overrides, i));
        return;
    }
    for (const char *const *key = client_setting_names(request->role); *key; key++) {
        const char *prefix, *value = inherited(request, *key, &prefix);
        if (value)
            warn_if_ignored(request->role, prefix, *key, value);
    }
}
