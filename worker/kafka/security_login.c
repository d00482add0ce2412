/* security_login.c - reads sasl.jaas.config and the other SASL settings. */
#include "worker/kafka/security.h"

#include "worker/base/keep.h"
#include "worker/base/secrets.h"
#include "worker/kafka/java_settings.h"
#include <ctype.h>
#include <culvert/jaas.h>
#include <strings.h>

#define JAAS "sasl.jaas.config"
#define HANDLER "sasl.login.callback.handler.class"
#define TOKEN_URL "sasl.oauthbearer.token.endpoint.url"
#define UNSECURED "unsecuredLogin"

struct reader {
    const struct layers *layers;
    const cv_login *login;
    const char *source; /* Where the login was found, for messages. */
    struct kafka_security *security;
    cv_error *err;
};

static const char *option(const struct reader *in, const char *name) {
    const char *value = cv_config_get(in->login->options, name);
    return value && *value ? value : NULL;
}

static bool option_is_true(const struct reader *in, const char *name) {
    return option(in, name) && strcasecmp(option(in, name), "true") == 0;
}

static const char *either(const char *first, const char *second) { return first ? first : second; }

static cv_status lacks(const struct reader *in, const char *name) {
    cv_fail(in->err, CV_ERR_CONFIG, "%s has no %s option", in->source, name);
    return cv_hint(in->err, "Add %s=\"...\" before the \";\".", name);
}

static cv_status refuse_option(const struct reader *in, const char *name, const char *hint) {
    cv_fail(in->err, CV_ERR_CONFIG, "the option %s in %s is not supported", name, in->source);
    return cv_hint(in->err, "%s", hint);
}

static cv_status read_password(struct reader *in) {
    struct kafka_security *security = in->security;
    if (option_is_true(in, "tokenauth"))
        return refuse_option(in, "tokenauth", "Use a SCRAM user instead of a delegation token.");
    security->login = LOGIN_PASSWORD;
    security->username = option(in, "username");
    security->password = option(in, "password");
    if (!security->username || !security->password)
        return lacks(in, security->username ? "password" : "username");
    return CV_OK;
}

static cv_status read_kerberos(struct reader *in) {
    static const char service_key[] = "sasl.kerberos.service.name";
    struct kafka_security *security = in->security;
    security->login = LOGIN_KERBEROS;
    security->username = option(in, "principal");
    security->kerberos.service =
        either(option(in, "serviceName"), layers_get(in->layers, service_key));
    security->kerberos.kinit = either(layers_get(in->layers, "sasl.kerberos.kinit.cmd"), "kinit");
    security->kerberos.relogin_ms =
        layers_number(in->layers, "sasl.kerberos.min.time.before.relogin", 60000);
    if (!security->kerberos.service) {
        cv_fail(in->err, CV_ERR_CONFIG, "%s is not set", layers_name(in->layers, service_key));
        return cv_hint(in->err,
                       "Set it to the first part of the brokers' principal, usually kafka.");
    }
    if (option(in, "ticketCache"))
        return refuse_option(in, "ticketCache",
                             "Name the cache in the KRB5CCNAME variable instead.");
    if (!option_is_true(in, "useKeyTab"))
        return CV_OK;
    security->kerberos.keytab = option(in, "keyTab");
    if (!security->kerberos.keytab || !security->username)
        return lacks(in, security->username ? "keyTab" : "principal");
    return CV_OK;
}

/* librdkafka takes these as a list, and has no way to escape its separator. */
static cv_status read_extensions(struct reader *in, const char *prefix, const char *separator) {
    cv_config *extensions =
        keep_config(in->layers->arena, cv_config_subset(in->login->options, prefix));
    in->security->token.extensions = extensions;
    for (size_t i = 0; i < cv_config_count(extensions); i++) {
        if (strpbrk(cv_config_key_at(extensions, i), " ,=") ||
            strpbrk(cv_config_value_at(extensions, i), separator)) {
            cv_fail(in->err, CV_ERR_CONFIG, "an extension in %s holds \"%s\"", in->source,
                    separator);
            return cv_hint(in->err, "Use a name and a value without it.");
        }
    }
    return CV_OK;
}

static const char *url_encode(cv_arena *arena, const char *text) {
    cv_buffer out = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr(".-*_ ", *at))
            cv_buffer_add_byte(&out, *at == ' ' ? '+' : (char)*at);
        else
            cv_buffer_printf(&out, "%%%02X", *at);
    }
    const char *encoded = cv_str_copy(arena, cv_buffer_str(&out)).data;
    cv_buffer_free(&out);
    return encoded;
}

static cv_status read_token_endpoint(struct reader *in) {
    const char *url = layers_get(in->layers, TOKEN_URL);
    if (!url || (strncasecmp(url, "https://", 8) != 0 && strncasecmp(url, "http://", 7) != 0)) {
        cv_fail(in->err, CV_ERR_CONFIG, "%s is %s", layers_name(in->layers, TOKEN_URL),
                url ? "not an HTTP or HTTPS URL" : "not set");
        return cv_hint(in->err, "Set it to the identity provider's token endpoint.");
    }
    static const char *const identity[] = {"ssl.keystore.location", "ssl.keystore.key"};
    for (size_t i = 0; i < CV_COUNT(identity); i++)
        if (option(in, identity[i]))
            return refuse_option(in, identity[i],
                                 "A client certificate cannot be sent to the token endpoint.");
    cv_tls tls;
    if (cv_tls_load(in->login->options, "", in->layers->arena, &tls, in->err) != CV_OK)
        return cv_wrap(in->err, "%s", in->source);
    in->security->token.url = url;
    in->security->token.ca = tls.ca;
    return CV_OK;
}

static cv_status read_oidc(struct reader *in) {
    const struct layers *layers = in->layers;
    struct kafka_security *security = in->security;
    security->login = LOGIN_OIDC;
    security->username = either(layers_get(layers, "sasl.oauthbearer.client.credentials.client.id"),
                                option(in, "clientId"));
    security->password =
        either(layers_get(layers, "sasl.oauthbearer.client.credentials.client.secret"),
               option(in, "clientSecret"));
    security->token.scope =
        either(layers_get(layers, "sasl.oauthbearer.scope"), option(in, "scope"));
    security->token.subject_claim = layers_get(layers, "sasl.oauthbearer.sub.claim.name");
    if (!security->username || !security->password)
        return lacks(in, security->username ? "clientSecret" : "clientId");
    if (layers_is(layers, "sasl.oauthbearer.header.urlencode", "true")) {
        secrets_add(security->password, "[hidden]");
        security->username = url_encode(layers->arena, security->username);
        security->password = url_encode(layers->arena, security->password);
    }
    if (security->token.scope)
        security->token.scope = url_encode(layers->arena, security->token.scope);
    if (read_token_endpoint(in) != CV_OK)
        return in->err->status;
    return read_extensions(in, "extension_", ",");
}

/* Java's list claim starts with its own separator: "|a|b". */
static const char *with_commas(cv_arena *arena, const char *list) {
    char *copy = (char *)cv_str_copy(arena, cv_cstr(list + 1)).data;
    for (char *at = copy; (at = strchr(at, list[0])); at++)
        *at = ',';
    return copy;
}

static cv_status read_unsecured_token(struct reader *in) {
    struct kafka_security *security = in->security;
    cv_arena *arena = in->layers->arena;
    security->login = LOGIN_UNSECURED_TOKEN;
    security->token.subject_claim = either(option(in, UNSECURED "PrincipalClaimName"), "sub");
    security->token.scope_claim = either(option(in, UNSECURED "ScopeClaimName"), "scope");
    security->token.lifetime_seconds = option(in, UNSECURED "LifetimeSeconds");
    const cv_config *options = in->login->options;
    for (size_t i = 0; i < cv_config_count(options); i++) {
        const char *name = cv_config_key_at(options, i), *value = cv_config_value_at(options, i);
        const char *claim = strstr(name, "Claim_");
        if (!cv_str_starts_with(cv_cstr(name), UNSECURED) || !*value)
            continue;
        if (strchr(value, ' '))
            return refuse_option(in, name, "Use a value without spaces.");
        if (!claim)
            continue;
        claim += strlen("Claim_");
        if (strcmp(claim, security->token.subject_claim) == 0)
            security->username = value;
        else if (strcmp(claim, security->token.scope_claim) == 0)
            security->token.scope = strstr(name, "ListClaim_") ? with_commas(arena, value) : value;
        else
            return refuse_option(in, name,
                                 "An unsecured token can carry only a subject and a scope.");
    }
    if (!security->username) {
        lacks(in,
              cv_str_format(arena, UNSECURED "StringClaim_%s", security->token.subject_claim).data);
        return cv_hint(
            in->err,
            "Add it, or to fetch tokens from an identity provider set %s to org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler.",
            layers_name(in->layers, HANDLER));
    }
    return read_extensions(in, UNSECURED "Extension_", " ");
}

static bool handler_is(const struct layers *layers, const char *name) {
    cv_str handler = cv_cstr(layers_get(layers, HANDLER));
    return cv_str_starts_with(handler, "org.apache.kafka.") &&
           cv_str_is(java_simple_name(handler), name);
}

static cv_status read_token(struct reader *in) {
    return handler_is(in->layers, "OAuthBearerLoginCallbackHandler") ? read_oidc(in)
                                                                     : read_unsecured_token(in);
}

static const struct mechanism {
    const char *name, *module;
    cv_status (*read)(struct reader *);
} mechanisms[] = {
    {"PLAIN", "PlainLoginModule", read_password},
    {"SCRAM-SHA-256", "ScramLoginModule", read_password},
    {"SCRAM-SHA-512", "ScramLoginModule", read_password},
    {"OAUTHBEARER", "OAuthBearerLoginModule", read_token},
    {"GSSAPI", "Krb5LoginModule", read_kerberos},
};

/* NULL after an error. */
static const cv_login *find_login(struct reader *in) {
    const struct layers *layers = in->layers;
    const char *text = layers_get(layers, JAAS);
    in->source = layers_name(layers, JAAS);
    const cv_login *login = NULL;
    if (text) {
        if (cv_jaas_parse(cv_cstr(text), layers->arena, &login, in->err) != CV_OK)
            cv_wrap(in->err, "%s", in->source);
        return login;
    }
    const char *file = layers->withheld_for ? NULL : cv_jaas_default_file(layers->arena);
    if (file && cv_jaas_read_entry(file, "KafkaClient", layers->arena, &login, in->err) != CV_OK)
        return NULL;
    if (login) {
        in->source = cv_str_format(layers->arena, "the KafkaClient entry of \"%s\"", file).data;
        return login;
    }
    cv_fail(in->err, CV_ERR_CONFIG, "%s is not set, and %s needs it", in->source,
            layers_get(layers, "security.protocol"));
    cv_hint(
        in->err, "%s",
        either(
            layers_inheritance_hint(layers),
            "Set it, as in: org.apache.kafka.common.security.plain.PlainLoginModule required username=\"name\" password=\"secret\";"));
    return NULL;
}

/* Java lets PLAIN and SCRAM use each other's module, since both only hold a name and a password. */
static bool suits(const struct mechanism *mechanism, const cv_login *login) {
    for (size_t i = 0; i < CV_COUNT(mechanisms); i++)
        if (mechanisms[i].read == mechanism->read && strcmp(mechanisms[i].module, login->name) == 0)
            return true;
    return false;
}

static cv_status read_mechanism(struct reader *in) {
    static const char key[] = "sasl.mechanism";
    const char *name = layers_get(in->layers, key), *full_key = layers_name(in->layers, key);
    for (size_t i = 0; i < CV_COUNT(mechanisms); i++) {
        const struct mechanism *mechanism = &mechanisms[i];
        if (strcasecmp(either(name, "GSSAPI"), mechanism->name) != 0)
            continue;
        in->security->mechanism = mechanism->name;
        if (suits(mechanism, in->login))
            return mechanism->read(in);
        cv_fail(in->err, CV_ERR_CONFIG, "%s is %s%s, which needs a %s, but %s has another module",
                full_key, mechanism->name, name ? "" : " by default", mechanism->module,
                in->source);
        return cv_hint(in->err, "Set %s to the mechanism that the module is for.", full_key);
    }
    cv_fail(in->err, CV_ERR_CONFIG, "%s=%s is not supported", full_key, name);
    return cv_hint(in->err, "Use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or GSSAPI.");
}

cv_status security_read_login(const struct layers *layers, struct kafka_security *security,
                              cv_error *err) {
    if (layers_get(layers, HANDLER) && !handler_is(layers, "OAuthBearerLoginCallbackHandler") &&
        !handler_is(layers, "OAuthBearerUnsecuredLoginCallbackHandler")) {
        cv_fail(err, CV_ERR_CONFIG, "%s=%s is not supported", layers_name(layers, HANDLER),
                layers_get(layers, HANDLER));
        return cv_hint(
            err,
            "Culvert cannot load Java classes. For OAuth client credentials, use org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler.");
    }
    struct reader in = {.layers = layers, .security = security, .err = err};
    in.login = find_login(&in);
    if (!in.login || read_mechanism(&in) != CV_OK)
        return err->status;
    if (security->password)
        secrets_add(security->password, "[hidden]");
    return CV_OK;
}
