/* health.c - a client's trouble is its last failed connection, until a broker answers again.
 *
 * librdkafka logs a failure from the thread that met it, but delivers it as an error only to those
 * who poll. So the log is the source here. */
#include "worker/kafka/health.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/kafka/diagnosis.h"
#include <openssl/x509.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

enum { API_METADATA = 3, API_FIND_COORDINATOR = 10 };
enum { API_SASL_HANDSHAKE = 17, API_VERSIONS = 18, API_SASL_AUTHENTICATE = 36 };
enum { REPEAT_MS = 60000, LINES_PER_PERIOD = 5 };
enum { TOKEN_OUTAGE_MS = 60000 }; /* Several of librdkafka's tries to get one. */

struct client_health {
    cv_arena *arena;
    struct client_facts facts;
    const char *name;
    const char *connector; /* With `task`, whose client it is; or NULL. */
    int task;
    bool is_admin;
    atomic_bool troubled, has_worked;
    _Atomic int64_t token_outage_end;

    pthread_mutex_t lock; /* For all below. */
    cv_error trouble;
    char address[300]; /* The broker in trouble; empty when any other can stand in for it. */
    bool announced;
    cv_status announced_status;
    int64_t announce_after, period_end;
    int lines;
};

static void note_trouble(struct client_health *health, const cv_error *trouble, cv_str address) {
    pthread_mutex_lock(&health->lock);
    /* A vague failure, such as the hang-up that follows a refusal, must not hide the clear one. */
    bool keep = health->troubled && health->trouble.status == CV_ERR_CONFIG &&
                trouble->status != CV_ERR_CONFIG;
    if (!keep) {
        health->trouble = *trouble;
        snprintf(health->address, sizeof health->address, "%.*s", CV_STR_ARG(address));
        health->troubled = true;
    }
    bool announce =
        !keep && (clock_ms() >= health->announce_after ||
                  (trouble->status == CV_ERR_CONFIG && health->announced_status != CV_ERR_CONFIG));
    if (announce) {
        health->announce_after = clock_after(REPEAT_MS);
        health->announced_status = trouble->status;
        health->announced = true;
    }
    pthread_mutex_unlock(&health->lock);
    /* An admin request fails at once on a refusal, and its caller reports that. */
    if (announce && !(health->is_admin && trouble->status == CV_ERR_CONFIG))
        log_at(CLIENT_LOGGER, CV_LOG_WARN, "%s: %s. %s", health->name, trouble->message,
               trouble->hint);
}

static bool may_log(struct client_health *health) {
    pthread_mutex_lock(&health->lock);
    if (clock_ms() >= health->period_end) {
        health->period_end = clock_after(REPEAT_MS);
        health->lines = 0;
    }
    bool allowed = !health->troubled && health->lines < LINES_PER_PERIOD;
    health->lines += allowed;
    pthread_mutex_unlock(&health->lock);
    return allowed;
}

/* Echoes of a failed connection, and what every fresh cluster says to its first producer. */
static bool is_routine(const char *line) {
    return strstr(line, "brokers are down") || strstr(line, "ms in state ") ||
           strstr(line, "Coordinator load in progress");
}

static void note_failed_connection(struct client_health *health, const char *line) {
    cv_error trouble;
    if (diagnose_connection(&health->facts, line, health->has_worked, &trouble) == CV_OK)
        return;
    /* While the identity provider is down, librdkafka goes on offering a token that has expired. */
    if (clock_ms() < health->token_outage_end && strstr(line, "SASL authentication error"))
        trouble.status = CV_ERR_RETRY;
    note_trouble(health, &trouble,
                 strstr(line, "/bootstrap: ") ? cv_cstr("") : diagnosis_address(line));
}

static void note_failed_token(struct client_health *health, const char *line) {
    cv_error trouble;
    if (diagnose_token(&health->facts, line, &trouble) == CV_ERR_RETRY)
        health->token_outage_end = clock_after(TOKEN_OUTAGE_MS);
    note_trouble(health, &trouble, cv_cstr(""));
}

static void on_log(const rd_kafka_t *kafka, int level, const char *facility, const char *line) {
    struct client_health *health = ((struct client *)rd_kafka_opaque(kafka))->health;
    int shown = CV_LOG_DEBUG;
    log_set_context(health->connector, health->task); /* The thread is librdkafka's. */
    if (strcmp(facility, "FAIL") == 0 || strcmp(facility, "SSLCERTVRFY") == 0) {
        note_failed_connection(health, line);
    } else if (level <= LOG_ERR &&
               (strcmp(facility, "OIDC") == 0 || strstr(line, "OAUTHBEARER token"))) {
        note_failed_token(health, line);
    } else if (level <= LOG_WARNING && !is_routine(line) && may_log(health)) {
        shown = CV_LOG_WARN;
    }
    log_at(CLIENT_LOGGER, shown, "%s: %s: %s", health->name, facility, line);
}

/* Leaves the verdict to OpenSSL. Only through this callback does librdkafka log its reason. */
static int on_certificate(rd_kafka_t *kafka, const char *broker, int32_t broker_id, int *verdict,
                          int depth, const char *der, size_t der_size, char *reason, size_t size,
                          void *opaque) {
    snprintf(reason, size, "%s", X509_verify_cert_error_string(*verdict));
    return *verdict == X509_V_OK;
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *kafka, int socket, const char *broker,
                                       int32_t broker_id, int16_t api, int16_t version,
                                       int32_t correlation, size_t size, int64_t round_trip,
                                       rd_kafka_resp_err_t failure, void *opaque) {
    struct client_health *health = opaque;
    if (failure || api == API_VERSIONS || api == API_SASL_HANDSHAKE || api == API_SASL_AUTHENTICATE)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    atomic_store_explicit(&health->has_worked, true, memory_order_relaxed);
    if (!health->troubled)
        return RD_KAFKA_RESP_ERR_NO_ERROR;

    pthread_mutex_lock(&health->lock);
    /* Being told about a broker by another one does not show that we can reach it. */
    bool hearsay = (api == API_METADATA || api == API_FIND_COORDINATOR) && *health->address &&
                   !cv_str_is(diagnosis_address(broker), health->address);
    bool announce = !hearsay && health->announced;
    if (!hearsay)
        health->troubled = health->announced = false;
    pthread_mutex_unlock(&health->lock);
    if (announce) {
        log_set_context(health->connector, health->task);
        log_at(CLIENT_LOGGER, CV_LOG_INFO, "%s: Kafka answers again", health->name);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *health,
                                  char *reason, size_t size) {
    return rd_kafka_interceptor_add_on_response_received(kafka, "health", on_response, health);
}

struct client_health *health_new(const struct layers *layers, const char *servers,
                                 rd_kafka_conf_t *conf) {
    struct client_health *health = cv_alloc(1, sizeof *health);
    const char *id = layers_get(layers, "client.id");
    health->arena = cv_arena_new();
    health->name = cv_str_copy(health->arena, cv_cstr(id ? id : "worker")).data;
    health->connector = cv_str_copy(health->arena, cv_cstr(log_context(&health->task))).data;
    health->is_admin = layers->request->role == CV_ADMIN;
    client_facts_gather(layers, servers, health->arena, &health->facts);
    pthread_mutex_init(&health->lock, NULL);
    rd_kafka_conf_set(conf, "log.thread.name", "false", NULL, 0);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_ssl_cert_verify_cb(conf, on_certificate);
    rd_kafka_conf_interceptor_add_on_new(conf, "health", on_new, health);
    return health;
}

void health_free(struct client_health *health) {
    if (!health)
        return;
    pthread_mutex_destroy(&health->lock);
    cv_arena_free(health->arena);
    free(health);
}

cv_status client_trouble(struct client *client, cv_error *err) {
    struct client_health *health = client->health;
    if (!health->troubled)
        return CV_OK;
    pthread_mutex_lock(&health->lock);
    *err = health->trouble;
    pthread_mutex_unlock(&health->lock);
    return err->status;
}

cv_status health_silence(const struct client_health *health, cv_error *err) {
    cv_fail(err, CV_ERR_RETRY, "Kafka at %s did not answer in time", health->facts.servers);
    return cv_hint(
        err, "Check that it is running, that %s is right, and that no firewall is in the way.",
        health->facts.servers_key);
}
