/* sink_settings.c - HttpSinkConnector's settings and descriptor. */
#include "connectors/http/sink.h"

#define PACKAGE "io.aiven.kafka.connect.http."
#define BIND(key, field) CV_BIND(key, struct sink_settings, field)
#define OAUTH(key, field) BIND(key, oauth.field), .group = "OAuth 2"
#define LOGIN "http.authorization.type"
#define AUTHORIZATION "http.headers.authorization"
#define HEADERS "http.headers.additional"
#define RENEW_CODES "oauth2.token.renew.on.status.codes"

static const cv_setting settings[] = {
    {BIND(SINK_URL, url), .required = true, .non_empty = true, .importance = CV_HIGH,
     .doc = "Where to post."},
    {BIND(LOGIN, login), .required = true, .choices = CV_CHOICES("none", "static", "oauth2"),
     .importance = CV_HIGH, .doc = "How to log in."},
    {BIND(AUTHORIZATION, authorization), .secret = true, .importance = CV_MEDIUM,
     .doc = "The Authorization header, for the type static."},
    {BIND("http.headers.content.type", content_type), .doc = "The Content-Type header, if any."},
    {BIND(HEADERS, headers), .fallback = "", .secret = true,
     .doc = "Further headers, such as X-Key:k,X-Team:a. Write \\, for a comma in a value."},
    {BIND("batching.enabled", batching), .fallback = "false", .importance = CV_HIGH,
     .doc = "Put several records in one request."},
    {BIND("batch.max.size", batch_size), .fallback = "500", .min = "1", .max = "1000000",
     .importance = CV_MEDIUM, .doc = "The most records in a request."},
    {BIND("batch.prefix", prefix), .fallback = "", .untrimmed = true,
     .doc = "What comes before a batch's first record."},
    {BIND("batch.separator", separator), .untrimmed = true,
     .doc = "What comes between records. By default, a line break."},
    {BIND("batch.suffix", suffix), .untrimmed = true,
     .doc = "What comes after the last record. By default, a line break."},
    {BIND("decimal.format", decimals), .choices = CV_CHOICES("BASE64", "NUMERIC"),
     .fallback = "BASE64", .doc = "How decimals are written in JSON."},
    {BIND("max.retries", max_retries), .fallback = "1", .min = "0", .importance = CV_MEDIUM,
     .doc = "How often a request is repeated in an outage, before the task starts afresh."},
    {BIND("retry.backoff.ms", backoff_ms), .fallback = "3000", .min = "0", .importance = CV_MEDIUM,
     .doc = "The longest wait before the first retry. It doubles with each, up to a minute."},
    {BIND("http.timeout", timeout_s), .fallback = "30", .min = "1", .max = "86400",
     .doc = "How many seconds the server may be silent before the request is repeated."},
    {BIND("http.proxy.host", proxy_host), .doc = "An HTTP proxy."},
    {BIND("http.proxy.port", proxy_port), .fallback = "-1", .min = "-1", .max = "65535",
     .doc = "The proxy's port."},

    {OAUTH(TOKEN_URL, url), .doc = "Where to ask for a token."},
    {OAUTH("oauth2.client.id", id), .doc = "The client's id."},
    {OAUTH("oauth2.client.secret", secret), .secret = true, .doc = "The client's secret."},
    {OAUTH("oauth2.client.scope", scope), .doc = "The scope to ask for."},
    {OAUTH("oauth2.client.authorization.mode", mode), .choices = CV_CHOICES("HEADER", "URL"),
     .fallback = "HEADER", .doc = "Whether the id and the secret go in a header or in the form."},
    {OAUTH("oauth2.grant.type", grant), .fallback = "client_credentials", .non_empty = true,
     .doc = "The grant to ask for."},
    {OAUTH("oauth2.request.grant.type.property", grant_name), .fallback = "grant_type",
     .non_empty = true, .doc = "The form's name for the grant."},
    {OAUTH("oauth2.request.client.id.property", id_name), .fallback = "client_id",
     .non_empty = true, .doc = "The form's name for the id."},
    {OAUTH("oauth2.request.client.secret.property", secret_name), .fallback = "client_secret",
     .non_empty = true, .doc = "The form's name for the secret."},
    {OAUTH("oauth2.response.token.property", token_name), .fallback = "access_token",
     .non_empty = true, .doc = "The reply's name for the token."},
    {OAUTH(RENEW_CODES, renew_codes), .fallback = "401",
     .doc = "The statuses after which a new token is fetched."},

    CV_HTTP_TLS_SETTINGS(SINK_TLS_PREFIX, "TLS"),
    {.name = "http.ssl.trust.all.certs",
     .fallback = "false",
     .doc = "Not supported.",
     .refused = "Put the server's certificate in http.ssl.truststore.location instead."},
    {.name = "kafka.retry.backoff.ms", .doc = "Accepted, and not needed."},
};

static void check_url(cv_task *task, const char *key, cv_str url) {
    cv_str origin;
    cv_error err;
    if (origin_of(cv_task_arena(task), url, &origin, &err) != CV_OK)
        cv_task_refuse(task, key, "%s", err.message);
}

static void check_oauth(const struct oauth_settings *set, cv_task *task) {
    const char *missing = set->url.size == 0      ? TOKEN_URL
                          : set->id.size == 0     ? "oauth2.client.id"
                          : set->secret.size == 0 ? "oauth2.client.secret"
                                                  : NULL;
    if (missing)
        cv_task_refuse(task, missing, "It must be set when " LOGIN " is oauth2.");
    else
        check_url(task, TOKEN_URL, set->url);
    for (size_t i = 0; i < set->renew_codes.count; i++) {
        int64_t code;
        if (!cv_str_to_int64(set->renew_codes.items[i], &code) || code < 400 || code > 599)
            cv_task_refuse(task, RENEW_CODES, "\"%s\" is not a status from 400 to 599.",
                           set->renew_codes.items[i].data);
    }
}

static cv_status validate(const void *state, cv_task *task, cv_error *err) {
    const struct sink_settings *set = state;
    struct pairs headers;
    check_url(task, SINK_URL, set->url);
    if (pairs_parse_headers(cv_task_arena(task), set->headers, &headers, err) != CV_OK)
        cv_task_refuse(task, HEADERS, "%s", err->message);
    if (set->login == LOGIN_OAUTH)
        check_oauth(&set->oauth, task);
    else if ((set->login == LOGIN_STATIC) != (set->authorization.size > 0))
        cv_task_refuse(task, AUTHORIZATION, "It must be set if and only if " LOGIN " is static.");
    if ((set->proxy_host.size > 0) != (set->proxy_port > 0))
        cv_task_refuse(task, "http.proxy.port", "Set both it and http.proxy.host, or neither.");
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = PACKAGE "HttpSinkTask",
};

const cv_sink http_sink = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "HttpSinkConnector",
               .version = CV_VERSION,
               .aliases = CV_ALIASES(PACKAGE "HttpSinkConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct sink),
               .validate = validate},
    .connector = &connector,
    .start = sink_start,
    .put = sink_put,
    .stop = sink_stop,
};
