/* security_properties.c - a client's security, spelt as librdkafka's properties. */
#include "worker/kafka/security.h"

#include <stdlib.h>

static void set_text(cv_config *properties, const char *key, cv_buffer *text) {
    cv_config_set(properties, key, text->size ? cv_buffer_cstr(text) : NULL);
    cv_buffer_free(text);
}

/* Without "probe", an OpenSSL that is not the system's would look in its own folder. */
static void set_trust(cv_config *properties, const char *pem_key, const char *location_key,
                      const char *ca) {
    if (ca)
        cv_config_set(properties, pem_key, ca);
    else if (!getenv("SSL_CERT_FILE") && !getenv("SSL_CERT_DIR"))
        cv_config_set(properties, location_key, "probe");
}

static void add_option(cv_buffer *out, char separator, const char *prefix, const char *name,
                       const char *value) {
    if (!value)
        return;
    if (out->size > 0)
        cv_buffer_add_byte(out, separator);
    cv_buffer_printf(out, "%s%s=%s", prefix, name, value);
}

static void add_options(cv_buffer *out, char separator, const char *prefix,
                        const cv_config *options) {
    for (size_t i = 0; i < cv_config_count(options); i++)
        add_option(out, separator, prefix, cv_config_key_at(options, i),
                   cv_config_value_at(options, i));
}

static void spell_unsecured_token(const struct kafka_security *security, cv_config *properties) {
    cv_buffer text = {0};
    add_option(&text, ' ', "", "principalClaimName", security->token.subject_claim);
    add_option(&text, ' ', "", "principal", security->username);
    add_option(&text, ' ', "", "scopeClaimName", security->token.scope_claim);
    add_option(&text, ' ', "", "scope", security->token.scope);
    add_option(&text, ' ', "", "lifeSeconds", security->token.lifetime_seconds);
    add_options(&text, ' ', "extension_", security->token.extensions);
    set_text(properties, "sasl.oauthbearer.config", &text);
    cv_config_set(properties, "enable.sasl.oauthbearer.unsecure.jwt", "true");
}

static void spell_oidc(const struct kafka_security *security, cv_config *properties) {
    cv_config_set(properties, "sasl.oauthbearer.method", "oidc");
    cv_config_set(properties, "sasl.oauthbearer.token.endpoint.url", security->token.url);
    cv_config_set(properties, "sasl.oauthbearer.client.id", security->username);
    cv_config_set(properties, "sasl.oauthbearer.client.secret", security->password);
    cv_config_set(properties, "sasl.oauthbearer.scope", security->token.scope);
    cv_config_set(properties, "sasl.oauthbearer.sub.claim.name", security->token.subject_claim);
    set_trust(properties, "https.ca.pem", "https.ca.location", security->token.ca);
    cv_buffer text = {0};
    add_options(&text, ',', "", security->token.extensions);
    set_text(properties, "sasl.oauthbearer.extensions", &text);
}

/* One word for the shell. Closing the quotes after "%" keeps librdkafka from expanding "%{". */
static void add_word(cv_buffer *command, const char *word) {
    cv_buffer_add_byte(command, '\'');
    for (; *word; word++) {
        cv_buffer_add_byte(command, *word);
        if (*word == '\'')
            cv_buffer_add_cstr(command, "\\''");
        else if (*word == '%')
            cv_buffer_add_cstr(command, "''");
    }
    cv_buffer_add_byte(command, '\'');
}

static void spell_kerberos(const struct kafka_security *security, cv_config *properties) {
    cv_config_set(properties, "sasl.kerberos.service.name", security->kerberos.service);
    cv_config_set(properties, "sasl.kerberos.principal", security->username);
    cv_buffer text = {0};
    cv_buffer_printf(&text, "%lld",
                     security->kerberos.keytab ? (long long)security->kerberos.relogin_ms : 0);
    set_text(properties, "sasl.kerberos.min.time.before.relogin", &text);
    if (!security->kerberos.keytab)
        return;
    cv_buffer command = {0};
    add_word(&command, security->kerberos.kinit);
    cv_buffer_add_cstr(&command, " -k -t ");
    add_word(&command, security->kerberos.keytab);
    cv_buffer_add_byte(&command, ' ');
    add_word(&command, security->username);
    set_text(properties, "sasl.kerberos.kinit.cmd", &command);
    cv_config_set(properties, "sasl.kerberos.keytab", security->kerberos.keytab);
}

void security_to_properties(const struct kafka_security *security, cv_config *properties) {
    static const char *const protocols[2][2] = {{"plaintext", "ssl"},
                                                {"sasl_plaintext", "sasl_ssl"}};
    cv_config_set(properties, "security.protocol",
                  protocols[security->login != LOGIN_NONE][security->encrypted]);
    if (security->encrypted) {
        set_trust(properties, "ssl.ca.pem", "ssl.ca.location", security->tls.ca);
        cv_config_set(properties, "ssl.certificate.pem", security->tls.certificate);
        cv_config_set(properties, "ssl.key.pem", security->tls.key);
        cv_config_set(properties, "ssl.cipher.suites", security->ciphers);
        cv_config_set(properties, "ssl.endpoint.identification.algorithm",
                      security->tls.verify_host ? "https" : "none");
    }
    cv_config_set(properties, "sasl.mechanism", security->mechanism);
    switch (security->login) {
    case LOGIN_NONE:
        break;
    case LOGIN_PASSWORD:
        cv_config_set(properties, "sasl.username", security->username);
        cv_config_set(properties, "sasl.password", security->password);
        break;
    case LOGIN_UNSECURED_TOKEN:
        spell_unsecured_token(security, properties);
        break;
    case LOGIN_OIDC:
        spell_oidc(security, properties);
        break;
    case LOGIN_KERBEROS:
        spell_kerberos(security, properties);
        break;
    }
}
