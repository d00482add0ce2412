/* security.h - how a client protects its connections and logs in, in no library's terms. */
#ifndef WORKER_KAFKA_SECURITY_H
#define WORKER_KAFKA_SECURITY_H

#include "worker/kafka/layers.h"
#include <culvert/keystore.h>

enum login_kind { LOGIN_NONE, LOGIN_PASSWORD, LOGIN_UNSECURED_TOKEN, LOGIN_OIDC, LOGIN_KERBEROS };

/* Unset texts are NULL. The layers' arena owns everything. */
struct kafka_security {
    bool encrypted;
    cv_tls tls;
    const char *ciphers; /* For TLS 1.2, as an OpenSSL list. */

    enum login_kind login;
    const char *mechanism;
    const char *username, *password; /* For OIDC, the client's id and secret. */
    struct {
        const char *url, *ca; /* Of the token endpoint. */
        const char *scope;    /* Form-encoded; of an unsecured token, a comma list. */
        const char *subject_claim, *scope_claim, *lifetime_seconds;
        const cv_config *extensions;
    } token;
    struct {
        const char *service, *keytab, *kinit; /* Without a keytab, the ticket cache is used. */
        int64_t relogin_ms;
    } kerberos;
};

/* Loads the stores, and reads the login. Its secrets are registered with secrets.h. */
cv_status security_read(const struct layers *layers, struct kafka_security *security,
                        cv_error *err);
/* The part of security_read that is about SASL. */
cv_status security_read_login(const struct layers *layers, struct kafka_security *security,
                              cv_error *err);
/* Spells it as librdkafka's properties. */
void security_to_properties(const struct kafka_security *security, cv_config *properties);
/* Has OpenSSL, in the whole process, accept a chain that ends at any trusted certificate, as Java
 * does, and not only at a root. librdkafka has no property for it. */
void security_trust_like_java(void);

#endif
