/* connection.c - sockets, TLS and framing, with every wait bounded and open to cancelling. */
#include "worker/group/connection.h"

#include "worker/base/clock.h"
#include "worker/base/installed.h"
#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A firewall may forget an idle connection without a word, and a join would wait long to notice. */
enum { MAX_IDLE_MS = 30000 };

static const char *tls_reason(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : "unknown TLS failure";
}

static bool load_trust(SSL_CTX *tls, const char *pem) {
    if (!pem) {
        if (!getenv("SSL_CERT_FILE") && !getenv("SSL_CERT_DIR"))
            SSL_CTX_load_verify_file(tls, SYSTEM_ROOTS);
        return SSL_CTX_set_default_verify_paths(tls);
    }
    BIO *in = BIO_new_mem_buf(pem, -1);
    bool loaded = true;
    for (X509 *next; loaded && (next = PEM_read_bio_X509(in, NULL, NULL, NULL)); X509_free(next))
        loaded = X509_STORE_add_cert(SSL_CTX_get_cert_store(tls), next);
    BIO_free(in);
    return loaded;
}

static bool load_identity(SSL_CTX *tls, const cv_tls *stores) {
    BIO *chain = BIO_new_mem_buf(stores->certificate, -1), *in = BIO_new_mem_buf(stores->key, -1);
    X509 *own = PEM_read_bio_X509(chain, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(in, NULL, NULL, NULL);
    bool loaded = SSL_CTX_use_certificate(tls, own) && SSL_CTX_use_PrivateKey(tls, key);
    for (X509 *next; loaded && (next = PEM_read_bio_X509(chain, NULL, NULL, NULL)); X509_free(next))
        loaded = SSL_CTX_add1_chain_cert(tls, next);
    EVP_PKEY_free(key);
    X509_free(own);
    BIO_free(in);
    BIO_free(chain);
    return loaded;
}

static cv_status unusable(const char *setting, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "cannot use %s: %s", setting, tls_reason());
    return cv_hint(err, "Check that its keys and algorithms are ones that OpenSSL 3 accepts.");
}

cv_status dialer_prepare_tls(struct dialer *dialer, cv_error *err) {
    const struct kafka_security *security = &dialer->security;
    if (!security->encrypted)
        return CV_OK;
    SSL_CTX *tls = dialer->tls = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF); /* Frames carry their own length. */
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    /* As in Java, a chain may end at any trusted certificate. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls), X509_V_FLAG_PARTIAL_CHAIN);
    if (!load_trust(tls, security->tls.ca))
        return unusable("ssl.truststore.location", err);
    ERR_clear_error();
    if (security->tls.certificate && !load_identity(tls, &security->tls))
        return unusable("ssl.keystore.location", err);
    ERR_clear_error();
    if (security->ciphers && !SSL_CTX_set_cipher_list(tls, security->ciphers))
        return unusable("ssl.cipher.suites", err);
    return CV_OK;
}

void connection_close(struct connection *connection) {
    if (!connection->is_open)
        return;
    SSL_free(connection->tls);
    close(connection->socket);
    connection->tls = NULL;
    connection->is_open = false;
}

cv_status connection_fail(struct connection *connection, cv_error *err, const char *format, ...) {
    char line[sizeof err->message];
    int start = snprintf(line, sizeof line, "%s: ", connection->address);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start, format, arguments);
    va_end(arguments);
    connection_close(connection);
    const struct dialer *dialer = connection->dialer;
    if (diagnose_connection(&dialer->facts, line, dialer->has_worked, err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "the Kafka broker at %s closed the connection",
                connection->address);
    return err->status;
}

static bool is_ready(int descriptor, short events) {
    return poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, 0) > 0;
}

bool connection_is_cancelled(const struct connection *connection) {
    return is_ready(connection->cancel, POLLIN);
}

bool connection_is_fresh(const struct connection *connection) {
    int64_t now = clock_ms();
    return connection->is_open && now < connection->renew_at &&
           now < connection->used_at + MAX_IDLE_MS && !is_ready(connection->socket, POLLRDHUP);
}

static cv_status await(struct connection *connection, short events, cv_error *err) {
    struct pollfd fds[] = {{connection->socket, events, 0}, {connection->cancel, POLLIN, 0}};
    int ready;
    do
        ready = poll(fds, CV_COUNT(fds), clock_left(connection->deadline, INT_MAX));
    while (ready < 0 && errno == EINTR);
    if (fds[1].revents)
        return connection_fail(connection, err, "the request was cancelled");
    return ready > 0 ? CV_OK : connection_fail(connection, err, "it did not answer in time");
}

static cv_status hung_up(struct connection *connection, cv_error *err) {
    return connection_fail(connection, err, "Disconnected (after a request, in state %s)",
                           connection->stage);
}

/* Waits until a TLS call that gave `result` can be repeated. */
static cv_status await_tls(struct connection *connection, int result, cv_error *err) {
    int reason = SSL_get_error(connection->tls, result);
    if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE)
        return await(connection, reason == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, err);
    long verdict = SSL_get_verify_result(connection->tls);
    if (verdict != X509_V_OK)
        return connection_fail(connection, err, "%s verification callback failed",
                               X509_verify_cert_error_string(verdict));
    if (reason == SSL_ERROR_SSL)
        return connection_fail(connection, err, "%s", tls_reason());
    return hung_up(connection, err);
}

static cv_status transfer(struct connection *connection, bool sending, char *data, size_t size,
                          cv_error *err) {
    while (size > 0) {
        ssize_t moved;
        cv_status status = CV_OK;
        if (connection->tls) {
            ERR_clear_error();
            moved = sending ? SSL_write(connection->tls, data, (int)size)
                            : SSL_read(connection->tls, data, (int)size);
            if (moved <= 0)
                status = await_tls(connection, (int)moved, err);
        } else {
            moved = sending ? send(connection->socket, data, size, MSG_NOSIGNAL)
                            : recv(connection->socket, data, size, 0);
            if (moved < 0 && errno == EAGAIN)
                status = await(connection, sending ? POLLOUT : POLLIN, err);
            else if (moved <= 0)
                status = hung_up(connection, err);
        }
        if (status != CV_OK)
            return status;
        if (moved > 0) {
            data += moved;
            size -= moved;
        }
    }
    return CV_OK;
}

static cv_status send_request(struct connection *connection, enum api api, cv_str body,
                              cv_error *err) {
    cv_buffer request = {0}, frame = {0};
    wire_put_i16(&request, api_kinds[api].key);
    wire_put_i16(&request, api_kinds[api].version);
    wire_put_i32(&request, ++connection->correlation);
    wire_put_text(&request, connection->dialer->client_id);
    cv_buffer_add(&request, body);
    wire_put_bytes(&frame, cv_buffer_str(&request));
    cv_status status = transfer(connection, true, frame.data, frame.size, err);
    cv_buffer_free(&request);
    cv_buffer_free(&frame);
    return status;
}

cv_status connection_call(struct connection *connection, enum api api, cv_str body, cv_arena *arena,
                          struct reply *reply, cv_error *err) {
    if (api != API_VERSIONS && !connection->supported[api]) {
        connection_close(connection);
        cv_fail(err, CV_ERR_CONFIG, "the Kafka broker at %s does not support version %d of %s",
                connection->address, api_kinds[api].version, api_kinds[api].name);
        return cv_hint(err, "Distributed mode needs Kafka 2.3 or later. Check that "
                            "bootstrap.servers names brokers, not controllers.");
    }
    char header[8];
    if (send_request(connection, api, body, err) != CV_OK ||
        transfer(connection, false, header, 4, err) != CV_OK)
        return err->status;
    struct wire in = {.rest = cv_str_of(header, sizeof header)};
    int32_t size = wire_i32(&in);
    if (size < 4 || size > CONNECTION_MAX_REPLY)
        return connection_fail(connection, err, "Invalid response size %d", size);
    if (transfer(connection, false, header + 4, 4, err) != CV_OK)
        return err->status;
    if (wire_i32(&in) != connection->correlation)
        return connection_fail(connection, err, "it answered another request");
    char *data = cv_arena_alloc(arena, size - 4);
    if (transfer(connection, false, data, size - 4, err) != CV_OK)
        return err->status;
    if (!reply_read(api, cv_str_of(data, size - 4), arena, reply))
        return connection_fail(connection, err, "its %s reply is malformed", api_kinds[api].name);
    connection->used_at = clock_ms();
    return CV_OK;
}

static cv_status connect_to(struct connection *connection, const struct addrinfo *peer,
                            cv_error *err) {
    connection->socket = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->socket < 0)
        return connection_fail(connection, err, "%s", strerror(errno));
    connection->is_open = true;
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int failure = connect(connection->socket, peer->ai_addr, peer->ai_addrlen) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        if (await(connection, POLLOUT, err) != CV_OK)
            return err->status;
        getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof(int)});
    }
    return failure ? connection_fail(connection, err, "%s", strerror(failure)) : CV_OK;
}

static cv_status connect_by_name(struct connection *connection, const char *host, const char *port,
                                 cv_error *err) {
    struct addrinfo *peers, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(host, port, &wanted, &peers);
    if (failure)
        return connection_fail(connection, err, "%s", gai_strerror(failure));
    int64_t deadline = connection->deadline;
    cv_status status = CV_ERR_RETRY;
    for (const struct addrinfo *peer = peers; peer && status != CV_OK; peer = peer->ai_next) {
        /* A silent address must leave time for the next. */
        connection->deadline =
            peer->ai_next ? clock_after(clock_left(deadline, INT_MAX) / 2) : deadline;
        status = connect_to(connection, peer, err);
    }
    connection->deadline = deadline;
    freeaddrinfo(peers);
    return status;
}

static cv_status start_tls(struct connection *connection, const char *host, cv_error *err) {
    SSL *tls = connection->tls = SSL_new(connection->dialer->tls);
    SSL_set_fd(tls, connection->socket);
    ASN1_OCTET_STRING *number = a2i_IPADDRESS(host);
    if (!number)
        SSL_set_tlsext_host_name(tls, host);
    ASN1_OCTET_STRING_free(number);
    if (connection->dialer->security.tls.verify_host && (!*host || !SSL_set1_host(tls, host)))
        return connection_fail(connection, err, "hostname mismatch");
    connection->stage = "SSL_HANDSHAKE";
    for (;;) {
        ERR_clear_error();
        int result = SSL_connect(tls);
        if (result == 1)
            return CV_OK;
        if (await_tls(connection, result, err) != CV_OK)
            return err->status;
    }
}

static cv_status greet(struct connection *connection, cv_arena *arena, cv_error *err) {
    const char *port = strrchr(connection->address, ':');
    if (!port)
        return connection_fail(connection, err, "its name is too long");
    const char *host = connection_host(connection, arena);
    if (connect_by_name(connection, host, port + 1, err) != CV_OK ||
        (connection->dialer->tls && start_tls(connection, host, err) != CV_OK))
        return err->status;
    struct reply reply = {0};
    connection->stage = "APIVERSION_QUERY";
    if (connection_call(connection, API_VERSIONS, cv_cstr(""), arena, &reply, err) != CV_OK)
        return err->status;
    memcpy(connection->supported, reply.supported, sizeof reply.supported);
    connection->stage = "UP";
    return CV_OK;
}

const char *connection_host(const struct connection *connection, cv_arena *arena) {
    const char *start = connection->address, *end = strrchr(start, ':');
    bool bracketed = *start == '[' && end[-1] == ']';
    return cv_str_copy(arena, cv_str_of(start + bracketed, end - start - (bracketed ? 2 : 0))).data;
}

cv_status connection_open(struct connection *connection, const char *address, cv_error *err) {
    connection_close(connection);
    snprintf(connection->address, sizeof connection->address, "%s", address);
    connection->correlation = 0;
    connection->renew_at = INT64_MAX;
    cv_arena *arena = cv_arena_new();
    cv_status status = greet(connection, arena, err);
    cv_arena_free(arena);
    return status;
}
