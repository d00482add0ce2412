/* tls.h - Java's settings for an HTTPS listener, in the terms of GnuTLS. */
#ifndef WORKER_REST_TLS_H
#define WORKER_REST_TLS_H

#include <culvert/config.h>
#include <gnutls/gnutls.h>

enum client_auth { CLIENT_AUTH_NONE, CLIENT_AUTH_REQUESTED, CLIENT_AUTH_REQUIRED };

struct tls {
    const char *certificate, *key; /* PEM. */
    const char *ca;                /* PEM; NULL when clients show no certificate. */
    const char *priorities;
    enum client_auth client_auth;
};

/* Reads the ssl.* keys under `setting` + ".https." or, if there are none, the plain ones. */
cv_status tls_load(const cv_config *worker, const char *setting, cv_arena *arena, struct tls *tls,
                   cv_error *err);
/* Makes the handshake of a new session check the client's certificate, if that is wanted. */
void tls_prepare(const struct tls *tls, gnutls_session_t session);

#endif
