/* connection.h - one connection to one broker, over TCP or TLS, with a request at a time. */
#ifndef WORKER_GROUP_CONNECTION_H
#define WORKER_GROUP_CONNECTION_H

#include "worker/group/replies.h"
#include "worker/kafka/diagnosis.h"
#include "worker/kafka/security.h"
#include <openssl/types.h>
#include <stdatomic.h>

enum { CONNECTION_MAX_REPLY = 100 << 20 };

/* What all of a member's connections share. */
struct dialer {
    const char *client_id;
    struct kafka_security security;
    struct client_facts facts;
    SSL_CTX *tls;           /* NULL without TLS. */
    atomic_bool has_worked; /* A broker has accepted these settings. */
};

/* Sets `tls` from `security`. */
cv_status dialer_prepare_tls(struct dialer *dialer, cv_error *err);

/* Start it zeroed, but for the first three. Its owner may change `deadline` between calls. */
struct connection {
    struct dialer *dialer;
    int cancel; /* While this descriptor is readable, every wait fails. -1 for none. */
    int64_t deadline;

    bool is_open;
    char address[300];
    int socket;
    SSL *tls;
    const char *stage;
    int32_t correlation;
    bool supported[API_COUNT];
    int64_t used_at, renew_at; /* The latter is when a login is about to expire. */
};

/* Both leave the connection closed after a failure, which is RETRY unless a setting is to blame. */
cv_status connection_open(struct connection *connection, const char *address, cv_error *err);
cv_status connection_call(struct connection *connection, enum api api, cv_str body, cv_arena *arena,
                          struct reply *reply, cv_error *err);
void connection_close(struct connection *connection);

/* The host of an open connection, without brackets. */
const char *connection_host(const struct connection *connection, cv_arena *arena);
/* Whether it is open, and can be trusted with another request. */
bool connection_is_fresh(const struct connection *connection);
bool connection_is_cancelled(const struct connection *connection);
/* Closes it, and explains a failure that is given in the words which diagnosis.h knows. */
cv_status connection_fail(struct connection *connection, cv_error *err, const char *format, ...)
    CV_PRINTF(3, 4);

#endif
