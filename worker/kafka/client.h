/* client.h - librdkafka clients from Java client settings. */
#ifndef WORKER_KAFKA_CLIENT_H
#define WORKER_KAFKA_CLIENT_H

#include <culvert/task.h>
#include <librdkafka/rdkafka.h>

#define CLIENT_LOGGER "culvert.kafka"

/* The layers of one client's settings, in Java's names, lowest first. */
struct client_request {
    int role;                   /* CV_PRODUCER, CV_CONSUMER or CV_ADMIN. */
    const cv_config *defaults;  /* Such as client.id and group.id. May be NULL. */
    const cv_config *worker;    /* The worker's whole file. */
    const cv_config *overrides; /* The connector's, without their prefix. May be NULL. */
    const char *prefix;         /* That prefix, for messages: "producer.override.". */
    bool trusted;               /* The overrides come from the command line, not over REST. */
    /* One of the worker's own, which takes every unprefixed key and no prefixed one. */
    bool internal;
    const char *transactional_id; /* May be NULL. */
    bool alone;                   /* Nothing is inherited from the worker's file. */
    /* A plugin's own, in librdkafka's names, which client_open sets last. May be NULL. */
    const cv_config *properties;
    /* Judges the local paths in overrides that are not trusted. */
    cv_status (*check_path)(const void *context, const char *path, cv_error *err);
    const void *context;
};

/* "producer.override.", "consumer.override." or "admin.override.". */
const char *client_override_prefix(int role);

/* Applies the override policy, and gives librdkafka's properties in a config that you free. Errors
 * are CONFIG, and name the Java setting with its prefix. */
cv_status client_translate(const struct client_request *request, cv_config **properties,
                           cv_error *err);
/* Judges one override by itself, for validation. */
cv_status client_check_override(const struct client_request *request, const char *key,
                                cv_error *err);
/* The effective value of a Java setting that the worker applies itself, such as max.poll.records,
 * not trimmed; NULL when no layer sets it. */
const char *client_setting(const struct client_request *request, const char *key);
/* Every Java client setting that is known for a role, used or not. Ends with NULL. */
const char *const *client_setting_names(int role);
/* Logs a warning for each override that has no effect; without overrides, for each such setting of
 * the worker's. client_open does the former by itself. */
void client_warn_ignored(const struct client_request *request);

/* A client, with its log and its errors going to the worker's log. */
struct client {
    rd_kafka_t *kafka;
    void *owner; /* For the callbacks that `prepare` sets, whose opaque is this struct. */
    struct client_health *health;
    void *turns; /* Of the round robin partitioner. */
};

/* `prepare`, which may be NULL, sets callbacks and events before the client is created. */
struct client *client_open(const struct client_request *request, void (*prepare)(rd_kafka_conf_t *),
                           void *owner, cv_error *err);
void client_close(struct client *client);
/* What stands between the client and its brokers now, with the cure: CV_OK for nothing, RETRY for
 * an outage, CONFIG for refused credentials. It needs no polling, and any thread may call it. */
cv_status client_trouble(struct client *client, cv_error *err);

/* Before the first fork: checks the library's version and features, then creates and destroys a
 * client that connects to nothing, so that every process shares the pages which that touches. */
cv_status client_warm_up(cv_error *err);

#endif
