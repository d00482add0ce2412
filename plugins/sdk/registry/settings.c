/* settings.c - the registry client's settings. */
#include "client.h"

#define BIND(key, field) CV_BIND(key, struct sr_settings, field), .group = "Schema registry"
#define UNUSED(key) .name = (key), .group = "Schema registry", .doc = "Accepted, and not needed."

/* These are also read with SR_PREFIX before them, and that form wins. */
static const cv_setting prefixable[] = {
    {BIND("http.connect.timeout.ms", connect_timeout_ms), .fallback = "60000", .min = "0",
     .doc = "How long connecting to the registry may take."},
    {BIND("http.read.timeout.ms", read_timeout_ms), .fallback = "60000", .min = "0",
     .doc = "How long the registry may stay silent during a request."},
    {BIND("max.retries", max_retries), .fallback = "3", .min = "0",
     .doc = "How often a request is repeated before the batch is put back to be tried later."},
    {BIND("retries.wait.ms", wait_ms), .fallback = "1000", .min = "0",
     .doc = "The longest pause before the first repeat. It doubles each time."},
    {BIND("retries.max.wait.ms", max_wait_ms), .fallback = "20000", .min = "0",
     .doc = "The longest pause before any repeat."},
    {BIND("proxy.host", proxy_host), .doc = "An HTTP proxy; it also needs proxy.port."},
    {BIND("proxy.port", proxy_port), .fallback = "-1", .max = "65535", .doc = "The proxy's port."},
    {BIND("basic.auth.credentials.source", basic_source),
     .choices = CV_CHOICES("URL", "USER_INFO", "SASL_INHERIT"), .importance = CV_MEDIUM,
     .doc =
         "Where the user and password are: URL, USER_INFO (basic.auth.user.info) or SASL_INHERIT (sasl.jaas.config)."},
    {BIND("basic.auth.user.info", user_info), .secret = true, .importance = CV_MEDIUM,
     .doc = "user:password, for the source USER_INFO."},
    {BIND("bearer.auth.credentials.source", bearer_source),
     .choices = CV_CHOICES("STATIC_TOKEN", "OAUTHBEARER", "SASL_OAUTHBEARER_INHERIT"),
     .doc =
         "Where a token comes from: STATIC_TOKEN (bearer.auth.token), OAUTHBEARER (an issuer) or SASL_OAUTHBEARER_INHERIT (the issuer that Kafka's clients use)."},
    {BIND("bearer.auth.token", token), .secret = true, .doc = "The token, for STATIC_TOKEN."},
    {BIND("bearer.auth.issuer.endpoint.url", issuer), .doc = "The token URL, for OAUTHBEARER."},
    {BIND("bearer.auth.client.id", client_id), .doc = "The OAuth client's id."},
    {BIND("bearer.auth.client.secret", client_secret), .secret = true,
     .doc = "The OAuth client's secret."},
    {BIND("bearer.auth.scope", scope), .doc = "The scope to ask the issuer for."},
    {BIND("bearer.auth.cache.expiry.buffer.seconds", expiry_buffer_s), .fallback = "300",
     .min = "0", .doc = "How long before its expiry a token is renewed."},
    {BIND("bearer.auth.logical.cluster", logical_cluster),
     .doc = "Sent with a token, as the header target-sr-cluster."},
    {BIND("bearer.auth.identity.pool.id", identity_pool),
     .doc = "Sent with a token, as the header Confluent-Identity-Pool-Id."},
};

static const cv_setting plain[] = {
    {BIND(SR_URL, urls), .importance = CV_HIGH, .repeats = true,
     .doc = "The registry's URLs. When one fails, the next is tried."},
    {BIND(SR_URL ".randomize", randomize), .fallback = "false", .doc = "Start with a random URL."},
    {.name = "request.header.",
     .group = "Schema registry",
     .secret = true,
     .doc = "Further headers for each request, by name."},
    {.name = "sasl.jaas.config",
     .group = "Schema registry",
     .secret = true,
     .doc = "For the sources that inherit credentials. By default it is the worker's."},
    {.name = "sasl.oauthbearer.token.endpoint.url",
     .group = "Schema registry",
     .doc = "The issuer that goes with this sasl.jaas.config."},
    CV_HTTP_TLS_SETTINGS(SR_PREFIX, "Schema registry TLS"),
    {UNUSED("max.schemas.per.subject")},
    {UNUSED("bearer.auth.scope.claim.name")},
    {UNUSED("bearer.auth.sub.claim.name")},
};

cv_settings sr_join_settings(cv_settings first, cv_settings second, size_t shift) {
    cv_setting *rows = cv_alloc(first.count + second.count, sizeof *rows);
    for (size_t i = 0; i < first.count; i++)
        rows[i] = cv_settings_at(first, i);
    for (size_t i = 0; i < second.count; i++) {
        cv_setting *row = &rows[first.count + i];
        *row = cv_settings_at(second, i);
        row->bound_at += row->bound_at ? shift : 0;
    }
    return (cv_settings){rows, first.count + second.count, sizeof *rows};
}

cv_settings cv_sr_settings(cv_settings own) {
    cv_setting rows[CV_COUNT(plain) + 2 * CV_COUNT(prefixable)];
    memcpy(rows, plain, sizeof plain);
    memcpy(rows + CV_COUNT(plain), prefixable, sizeof prefixable);
    for (size_t i = 0; i < CV_COUNT(prefixable); i++) {
        cv_setting *twin = &rows[CV_COUNT(plain) + CV_COUNT(prefixable) + i];
        *twin = prefixable[i];
        twin->name = cv_format(SR_PREFIX "%s", prefixable[i].name);
        twin->doc = cv_format("Another name for %s.", prefixable[i].name);
        twin->fallback = NULL;
        twin->importance = CV_LOW;
    }
    for (cv_setting *row = rows; row < rows + CV_COUNT(rows); row++) {
        row->bound_at = 0;
        if (row->choices) /* It may be left blank, so the client checks it. */
            row->type = CV_SETTING_STRING;
        row->choices = NULL;
    }
    return sr_join_settings(own, (cv_settings)CV_SETTINGS(rows), 0);
}

/* A blank value counts as unset. Returns the setting that is at fault, or NULL. */
static const char *bind_rows(cv_sr *client, cv_settings table, cv_error *err) {
    const cv_config *config = cv_task_config(client->task);
    for (const cv_setting *row = table.rows; row < table.rows + table.count; row++) {
        const char *key = cv_str_format(client->arena, SR_PREFIX "%s", row->name).data;
        if (table.rows != prefixable || !cv_config_get(config, key))
            key = row->name;
        const char *value = cv_config_get(config, key);
        if (cv_str_trim(cv_cstr(value)).size == 0)
            value = NULL;
        if (row->bound_at && cv_setting_bind(row, value, client->arena, &client->settings, err))
            return key;
    }
    return NULL;
}

static cv_status read_servers(cv_sr *client, cv_error *err) {
    cv_list *urls = &client->settings.urls;
    client->servers = cv_arena_zero(client->arena, urls->count, sizeof *client->servers);
    size_t count = 0;
    for (size_t i = 0; i < urls->count; i++) {
        if (urls->items[i].size == 0)
            continue;
        struct sr_server *server = &client->servers[count++];
        cv_str user_info;
        if (cv_http_split_url(client->arena, urls->items[i], &server->address, &user_info, err))
            return err->status;
        while (cv_str_ends_with(server->address, "/"))
            server->address.size--;
        if (user_info.data)
            server->authorization = cv_http_basic_auth(client->arena, user_info);
    }
    urls->count = count;
    return count ? CV_OK : cv_fail(err, CV_ERR_CONFIG, "the registry's URL is missing");
}

/* The setting that is at fault, with the cause in `err`; NULL when all is well. */
static const char *find_fault(cv_sr *client, cv_error *err) {
    const struct sr_settings *set = &client->settings;
    const char *key = bind_rows(client, (cv_settings)CV_SETTINGS(plain), err);
    if (!key)
        key = bind_rows(client, (cv_settings)CV_SETTINGS(prefixable), err);
    if (key)
        return key;
    if (read_servers(client, err) != CV_OK)
        return SR_URL;
    bool oauth = set->bearer_source == BEARER_OAUTH;
    const struct {
        const char *key;
        bool missing;
    } needs[] = {
        {"basic.auth.user.info", set->basic_source == BASIC_USER_INFO && !set->user_info.size},
        {"bearer.auth.token", set->bearer_source == BEARER_STATIC_TOKEN && !set->token.size},
        {"bearer.auth.issuer.endpoint.url", oauth && !set->issuer.size},
        {"bearer.auth.client.id", oauth && !set->client_id.size},
        {"bearer.auth.client.secret", oauth && !set->client_secret.size},
    };
    for (size_t i = 0; i < CV_COUNT(needs); i++) {
        if (needs[i].missing) {
            cv_fail(err, CV_ERR_CONFIG, "the chosen source of credentials needs this setting");
            return needs[i].key;
        }
    }
    if (set->basic_source >= 0 && set->bearer_source >= 0) {
        cv_fail(err, CV_ERR_CONFIG, "it cannot be set beside basic.auth.credentials.source");
        return "bearer.auth.credentials.source";
    }
    return NULL;
}

cv_status sr_read_settings(cv_sr *client, cv_error *err) {
    const char *key = find_fault(client, err);
    return key ? cv_wrap(err, "%s%s", cv_task_prefix(client->task), key) : CV_OK;
}

void cv_sr_validate(cv_task *task) {
    cv_sr client = {.task = task, .arena = cv_task_arena(task)};
    cv_error err;
    const char *key = find_fault(&client, &err);
    if (key)
        cv_task_refuse(task, key, "%s%s: %s", cv_task_prefix(task), key, err.message);
}
