/* security.c - reads security.protocol and the TLS settings. */
#include "worker/kafka/security.h"

#include <openssl/ssl.h>
#include <pthread.h>

static void allow_partial_chains(void) {
    X509_VERIFY_PARAM *rules = X509_VERIFY_PARAM_new();
    X509_VERIFY_PARAM_set1(rules, X509_VERIFY_PARAM_lookup("ssl_server"));
    X509_VERIFY_PARAM_set1_name(rules, "ssl_server");
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_add0_table(rules);
}

void security_trust_like_java(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, allow_partial_chains);
}

/* Loads the settings that start with `stem`. The two stores may come from different layers, and a
 * message must name the right one. */
static cv_status load_part(const struct layers *layers, const char *stem, cv_tls *tls,
                           cv_error *err) {
    cv_config *part = cv_config_new();
    const char *prefix = NULL;
    for (size_t i = 0; i < cv_config_count(layers->values); i++) {
        const char *key = cv_config_key_at(layers->values, i);
        if (!cv_str_starts_with(cv_cstr(key), stem))
            continue;
        cv_config_set(part, key, cv_config_value_at(layers->values, i));
        if (!prefix)
            prefix = layers_prefix(layers, key);
    }
    cv_status status = cv_tls_load(part, prefix ? prefix : "", layers->arena, tls, err);
    cv_config_free(part);
    return status;
}

static cv_status read_ciphers(const struct layers *layers, struct kafka_security *security,
                              cv_error *err) {
    static const char key[] = "ssl.cipher.suites";
    cv_str rest = cv_cstr(layers_get(layers, key)), name;
    bool any_known = rest.size == 0;
    cv_buffer list = {0};
    while (cv_str_split(&rest, ',', &name)) {
        name = cv_str_copy(layers->arena, cv_str_trim(name));
        const char *spelling = OPENSSL_cipher_name(name.data);
        if (strcmp(spelling, "(NONE)") == 0)
            continue; /* Some of the JDK's suites are gone from OpenSSL. */
        any_known = true;
        if (strcmp(spelling, name.data) != 0) /* Those of TLS 1.3 have one name. */
            cv_buffer_printf(&list, "%s%s", list.size ? ":" : "", spelling);
    }
    if (list.size > 0)
        security->ciphers = cv_str_copy(layers->arena, cv_buffer_str(&list)).data;
    cv_buffer_free(&list);
    if (any_known)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "%s names no supported cipher suite", layers_name(layers, key));
    return cv_hint(err, "Remove it, or use names such as TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384.");
}

static cv_status read_tls(const struct layers *layers, struct kafka_security *security,
                          cv_error *err) {
    cv_tls trust, host;
    if (load_part(layers, "ssl.trust", &trust, err) != CV_OK ||
        load_part(layers, "ssl.endpoint", &host, err) != CV_OK ||
        load_part(layers, "ssl.key", &security->tls, err) != CV_OK)
        return err->status;
    security->tls.ca = trust.ca;
    security->tls.verify_host = host.verify_host;
    return read_ciphers(layers, security, err);
}

cv_status security_read(const struct layers *layers, struct kafka_security *security,
                        cv_error *err) {
    cv_str protocol = cv_cstr(layers_get(layers, "security.protocol"));
    *security = (struct kafka_security){.encrypted = cv_str_ends_with(protocol, "SSL")};
    if (security->encrypted && read_tls(layers, security, err) != CV_OK)
        return err->status;
    return cv_str_starts_with(protocol, "SASL") ? security_read_login(layers, security, err)
                                                : CV_OK;
}
