/* coordinator.c - finds the coordinator, finds it again, and says what its errors mean. */
#include "worker/group/coordinator.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/group/login.h"
#include <openssl/ssl.h>
#include <stdlib.h>

/* A broker's restart or a new cluster's first moments pass without a warning. */
enum { PATIENCE_MS = 3000, REPEAT_MS = 60000 };

struct coordinator {
    struct client_request request;
    struct layers layers; /* Its arena holds the texts. */
    struct dialer dialer;
    struct token_cache tokens;
    const char *group;
    int session_ms;

    pthread_mutex_t lock; /* For all below. */
    json_t *brokers;      /* Addresses to ask, the most promising first. */
    int64_t warn_at;      /* 0 while all is well. */
    bool warned;
};

static void unlist(json_t *brokers, const char *address) {
    for (size_t i = json_array_size(brokers); i-- > 0;)
        if (strcmp(json_string_value(json_array_get(brokers, i)), address) == 0)
            json_array_remove(brokers, i);
}

static void rank(struct coordinator *self, const char *address, bool first) {
    pthread_mutex_lock(&self->lock);
    unlist(self->brokers, address);
    json_array_insert_new(self->brokers, first ? 0 : json_array_size(self->brokers),
                          json_string_nocheck(address));
    pthread_mutex_unlock(&self->lock);
}

/* The cluster's own list serves when every bootstrap server is down. */
static void list_brokers(struct coordinator *self, const char **addresses, size_t count) {
    json_t *brokers = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(brokers, json_string_nocheck(addresses[i]));
    cv_str rest = cv_cstr(self->dialer.facts.servers), server;
    while (cv_str_split(&rest, ',', &server)) {
        json_t *address = json_stringn_nocheck(server.data, server.size);
        unlist(brokers, json_string_value(address));
        json_array_append_new(brokers, address);
    }
    pthread_mutex_lock(&self->lock);
    json_decref(self->brokers);
    self->brokers = brokers;
    pthread_mutex_unlock(&self->lock);
}

static cv_status read_settings(struct coordinator *self, const struct membership_settings *settings,
                               cv_error *err) {
    if (layers_stack(&self->request, &self->layers, err) != CV_OK)
        return err->status;
    cv_arena *arena = self->layers.arena;
    self->group = cv_str_copy(arena, cv_cstr(settings->group)).data;
    self->dialer.client_id = cv_str_copy(arena, cv_cstr(settings->client_id)).data;
    cv_buffer servers = {0};
    cv_status status = layers_servers(&self->layers, &servers, err);
    client_facts_gather(&self->layers, cv_buffer_cstr(&servers), arena, &self->dialer.facts);
    cv_buffer_free(&servers);
    if (status != CV_OK || security_read(&self->layers, &self->dialer.security, err) != CV_OK)
        return err->status;
    list_brokers(self, NULL, 0);
    return dialer_prepare_tls(&self->dialer, err);
}

struct coordinator *coordinator_open(const struct membership_settings *settings, cv_error *err) {
    struct coordinator *self = cv_alloc(1, sizeof *self);
    self->request = (struct client_request){.role = CV_ADMIN, .worker = settings->worker};
    self->session_ms = settings->session_ms;
    self->tokens = TOKEN_CACHE_EMPTY;
    pthread_mutex_init(&self->lock, NULL);
    if (read_settings(self, settings, err) == CV_OK)
        return self;
    coordinator_close(self);
    return NULL;
}

void coordinator_close(struct coordinator *self) {
    token_forget(&self->tokens);
    SSL_CTX_free(self->dialer.tls);
    json_decref(self->brokers);
    layers_free(&self->layers);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

struct connection coordinator_connection(struct coordinator *self, int cancel) {
    return (struct connection){.dialer = &self->dialer, .cancel = cancel};
}

cv_status coordinator_refuse_group(const struct coordinator *self, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG,
            "group.id \"%s\" is in use by clients that are not Connect workers, such as consumers",
            self->group);
    return cv_hint(err, "Give this cluster a group.id of its own.");
}

static cv_status judge(const struct coordinator *self, int16_t error, cv_error *err) {
    switch (error) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
    case RD_KAFKA_RESP_ERR_MEMBER_ID_REQUIRED:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
        return CV_OK;
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND:
        return coordinator_refuse_group(self, err);
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
        cv_fail(err, CV_ERR_CONFIG, "Kafka does not accept group.id \"%s\"", self->group);
        return cv_hint(err, "Set it to a name for this cluster, such as connect-cluster.");
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        cv_fail(err, CV_ERR_CONFIG, "Kafka does not accept session.timeout.ms=%d",
                self->session_ms);
        return cv_hint(
            err,
            "Keep it between the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms, which are 6000 and 1800000 by default.");
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        cv_fail(err, CV_ERR_CONFIG, "the worker is not authorized to use group \"%s\"",
                self->group);
        return cv_hint(err, "Grant its principal Read on that group, or change group.id.");
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
        cv_fail(err, CV_ERR_CONFIG, "group \"%s\" is full", self->group);
        return cv_hint(err, "Run fewer workers, or raise the brokers' group.max.size.");
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
        cv_fail(err, CV_ERR_RETRY, "no broker coordinates group \"%s\"", self->group);
        return cv_hint(
            err,
            "Check that the topic __consumer_offsets is online. A new cluster needs as many brokers as its offsets.topic.replication.factor.");
    default:
        cv_fail(err, CV_ERR_RETRY, "the coordinator of group \"%s\" answers \"%s\"", self->group,
                rd_kafka_err2str((rd_kafka_resp_err_t)error));
        return cv_hint(err, "If this lasts, look in the brokers' logs.");
    }
}

static cv_status dial(struct coordinator *self, struct connection *connection, const char *address,
                      cv_arena *arena, cv_error *err) {
    if (connection_open(connection, address, err) != CV_OK)
        return err->status;
    return login_perform(connection, &self->tokens, arena, err);
}

/* Asks one broker for the coordinator, and leaves the connection open to that. */
static cv_status reach_through(struct coordinator *self, struct connection *connection,
                               const char *address, cv_arena *arena, cv_error *err) {
    static const char no_topics[5] = {0};
    struct reply brokers = {0}, found = {0};
    cv_buffer body = {0};
    wire_put_text(&body, self->group);
    cv_buffer_add_byte(&body, 0); /* It is the name of a group, not of a transaction. */
    bool answered =
        dial(self, connection, address, arena, err) == CV_OK &&
        connection_call(connection, API_METADATA, cv_str_of(no_topics, sizeof no_topics), arena,
                        &brokers, err) == CV_OK &&
        connection_call(connection, API_FIND_COORDINATOR, cv_buffer_str(&body), arena, &found,
                        err) == CV_OK;
    cv_buffer_free(&body);
    if (!answered || judge(self, found.error, err) != CV_OK)
        return err->status;
    const char *target = found.addresses[0];
    if (strcmp(target, address) != 0 && dial(self, connection, target, arena, err) != CV_OK)
        return err->status;
    list_brokers(self, brokers.addresses, brokers.address_count);
    rank(self, target, true);
    self->dialer.has_worked = true;
    return CV_OK;
}

static cv_status reach(struct coordinator *self, struct connection *connection, cv_arena *arena,
                       cv_error *err) {
    pthread_mutex_lock(&self->lock);
    json_t *brokers = json_deep_copy(self->brokers);
    pthread_mutex_unlock(&self->lock);
    cv_status status = CV_ERR_RETRY;
    for (size_t i = 0; i < json_array_size(brokers); i++) {
        const char *address = json_string_value(json_array_get(brokers, i));
        status = reach_through(self, connection, address, arena, err);
        if (status == CV_OK || connection_is_cancelled(connection))
            break;
        rank(self, address, false);
        if (status != CV_ERR_RETRY || clock_ms() >= connection->deadline)
            break;
    }
    json_decref(brokers);
    /* Settings that have worked are not to blame, and a running worker outlasts the repair. */
    return status != CV_OK && self->dialer.has_worked ? (err->status = CV_ERR_RETRY) : status;
}

static void note_outcome(struct coordinator *self, const cv_error *trouble) {
    pthread_mutex_lock(&self->lock);
    if (!trouble) {
        if (self->warned)
            log_at(GROUP_LOGGER, CV_LOG_INFO, "The coordinator of group \"%s\" answers again",
                   self->group);
        self->warn_at = 0;
        self->warned = false;
    } else if (self->warn_at == 0) {
        self->warn_at = clock_after(PATIENCE_MS);
    } else if (clock_ms() >= self->warn_at) {
        log_at(GROUP_LOGGER, CV_LOG_WARN, "Out of touch with group \"%s\": %s. %s", self->group,
               trouble->message, trouble->hint);
        self->warn_at = clock_after(REPEAT_MS);
        self->warned = true;
    }
    pthread_mutex_unlock(&self->lock);
}

cv_status coordinator_call(struct coordinator *self, struct connection *connection,
                           struct group_call *call, cv_arena *arena, cv_error *err) {
    connection->deadline = clock_after(call->connect_ms);
    cv_status status =
        connection_is_fresh(connection) ? CV_OK : reach(self, connection, arena, err);
    if (status == CV_OK) {
        call->sent_at = clock_ms();
        connection->deadline = clock_after(call->wait_ms);
        status = connection_call(connection, call->api, call->body, arena, &call->reply, err);
    }
    if (status == CV_OK)
        status = judge(self, call->reply.error, err);
    if (status != CV_OK)
        connection_close(connection);
    /* A final error is its caller's to report, but a heartbeat has no caller. */
    if (status == CV_OK)
        note_outcome(self, NULL);
    else if ((status == CV_ERR_RETRY || call->api == API_HEARTBEAT) &&
             !connection_is_cancelled(connection))
        note_outcome(self, err);
    return status;
}
