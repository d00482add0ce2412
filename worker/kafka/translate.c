/* translate.c - our defaults, and the rules for settings that depend on one another. */
#include "worker/kafka/translate.h"

#include "worker/base/log.h"
#include "worker/kafka/java_settings.h"
#include "worker/kafka/security.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define IN_FLIGHT "max.in.flight.requests.per.connection"

struct preset {
    unsigned roles;
    const char *property, *value;
};

/* Our own choices, in librdkafka's names. */
static const struct preset tuning[] = {
    {FOR_PRODUCER, "enable.idempotence", "true"},
    {FOR_PRODUCER, "linger.ms", "5"},
    {FOR_PRODUCER, "batch.size", "1000000"},
    {FOR_PRODUCER, "batch.num.messages", "10000"},
    {FOR_PRODUCER, "queue.buffering.max.kbytes", "32768"},
    {FOR_PRODUCER, "queue.buffering.max.messages", "100000"},
    {FOR_CONSUMER, "queued.max.messages.kbytes", "4096"},
    {FOR_CONSUMER, "queued.min.messages", "100000"},
    {FOR_CONSUMER, "fetch.queue.backoff.ms", "5"},
    {FOR_ALL, "enable.metrics.push", "false"},
    /* With every broker down librdkafka tries at twice this rate, without backing off. A longer
     * pause saves CPU in an outage, but also delays a client's first connections. */
    {FOR_ALL, "reconnect.backoff.ms", "100"},
};

/* What Java Connect does, where librdkafka would do something else. */
static const struct preset like_java[] = {
    {FOR_ALL, "connections.max.idle.ms", "540000"},
    {FOR_ALL, "reconnect.backoff.max.ms", "1000"},
    {FOR_ALL, "socket.connection.setup.timeout.ms", "10000"},
    {FOR_ALL, "socket.keepalive.enable", "true"},
    {FOR_ALL, "socket.timeout.ms", "30000"},
    {FOR_PRODUCER, "acks", "all"},
    {FOR_PRODUCER, "message.max.bytes", "1048576"},
    {FOR_PRODUCER, "message.timeout.ms", "0"},
    {FOR_PRODUCER, "partitioner", "murmur2_random"},
    {FOR_CONSUMER, "allow.auto.create.topics", "true"},
    {FOR_CONSUMER, "auto.offset.reset", "earliest"},
    {FOR_CONSUMER, "check.crcs", "true"},
    {FOR_CONSUMER, "enable.auto.commit", "false"},
    {FOR_CONSUMER, "enable.auto.offset.store", "false"},
    {FOR_CONSUMER, "isolation.level", "read_uncommitted"},
    {FOR_CONSUMER, "partition.assignment.strategy", "range"},
    {FOR_CONSUMER, "session.timeout.ms", "45000"},
    {FOR_ADMIN, "allow.auto.create.topics", "false"},
};

/* Azure Event Hubs drops a connection silently after 240 idle seconds, or on a request of 1 MiB. */
static const struct preset event_hubs[] = {
    {FOR_ALL, "connections.max.idle.ms", "180000"},
    {FOR_ALL, "topic.metadata.refresh.interval.ms", "180000"},
    {FOR_ALL, "socket.timeout.ms", "60000"},
    {FOR_PRODUCER, "message.max.bytes", "1000000"},
};

static void apply(const struct preset *presets, size_t count, int role, cv_config *properties) {
    for (size_t i = 0; i < count; i++)
        if (presets[i].roles & 1U << role)
            cv_config_set(properties, presets[i].property, presets[i].value);
}

static int64_t get_number(const cv_config *properties, const char *key) {
    return strtoll(cv_config_get(properties, key), NULL, 10);
}

static void set_number(cv_config *properties, const char *key, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    cv_config_set(properties, key, text);
}

/* These two leave an unset property to librdkafka. */
static void raise_to(cv_config *properties, const char *key, int64_t least) {
    if (cv_config_get(properties, key) && get_number(properties, key) < least)
        set_number(properties, key, least);
}

static void lower_to(cv_config *properties, const char *key, int64_t most) {
    if (cv_config_get(properties, key) && get_number(properties, key) > most)
        set_number(properties, key, most);
}

static cv_status settle_ordering(const struct layers *layers, cv_config *properties,
                                 cv_error *err) {
    const char *obstacle = NULL;
    if (layers_is(layers, "acks", "0") || layers_is(layers, "acks", "1"))
        obstacle = "acks";
    else if (layers_is(layers, "retries", "0"))
        obstacle = "retries";
    if (obstacle && layers_is(layers, "enable.idempotence", "true")) {
        cv_fail(err, CV_ERR_CONFIG, "%s=true cannot be combined with %s=%s",
                layers_name(layers, "enable.idempotence"), layers_name(layers, obstacle),
                layers_get(layers, obstacle));
        return cv_hint(err, "Remove one of the two.");
    }
    if (obstacle)
        cv_config_set(properties, "enable.idempotence", "false");
    if (strcmp(cv_config_get(properties, "enable.idempotence"), "true") == 0)
        lower_to(properties, IN_FLIGHT, 5);
    else
        set_number(properties, IN_FLIGHT, layers_number(layers, IN_FLIGHT, 1));
    return CV_OK;
}

static void settle_compression(const struct layers *layers, cv_config *properties) {
    const char *codec = layers_get(layers, "compression.type");
    if (!codec)
        return;
    const char *key = cv_str_format(layers->arena, "compression.%s.level", codec).data;
    /* Level 9 is Java's name for LZ4's fast compressor, which is librdkafka's default. */
    if (strcmp(codec, "lz4") != 0 || !layers_is(layers, key, "9"))
        cv_config_set(properties, "compression.level", layers_get(layers, key));
}

static void settle_partitioner(const struct layers *layers, cv_config *properties) {
    static const char key[] = "partitioner.class";
    bool in_turn = layers_is(layers, key, ROUND_ROBIN_PARTITIONER);
    if (in_turn || layers_is(layers, key, STICKY_PARTITIONER) ||
        (!layers_get(layers, key) && layers_is(layers, "partitioner.ignore.keys", "true")))
        cv_config_set(properties, "partitioner", "random");
    if (in_turn) /* No property goes in turn: client_open adds that. */
        cv_config_set(properties, "sticky.partitioning.linger.ms", "0");
}

static cv_status settle_producer(const struct layers *layers, cv_config *properties,
                                 cv_error *err) {
    static const char queue[] = "queue.buffering.max.kbytes";
    if (layers_get(layers, "buffer.memory"))
        set_number(properties, queue, layers_number(layers, "buffer.memory", 0) / 1024);
    /* A record that is allowed must fit, or it would wait for room for ever. */
    raise_to(properties, queue, (get_number(properties, "message.max.bytes") + 1023) / 1024);

    int64_t delivery_ms = get_number(properties, "message.timeout.ms");
    if (delivery_ms == INT32_MAX)
        set_number(properties, "message.timeout.ms", 0);
    else if (delivery_ms > 0)
        lower_to(properties, "linger.ms", delivery_ms - 1);
    set_number(properties, "request.timeout.ms", get_number(properties, "socket.timeout.ms"));
    settle_partitioner(layers, properties);
    settle_compression(layers, properties);
    return settle_ordering(layers, properties, err);
}

/* librdkafka cannot offer eager and cooperative assignors together, so the first one decides. */
static void settle_assignors(const struct layers *layers, cv_config *properties) {
    static const char key[] = "partition.assignment.strategy";
    cv_str rest = cv_cstr(layers_get(layers, key)), name;
    const char *chosen = NULL;
    while (cv_str_split(&rest, ',', &name)) {
        name = java_simple_name(name);
        if (cv_str_is(name, "CooperativeStickyAssignor")) {
            chosen = chosen ? chosen : "cooperative-sticky";
        } else if (cv_str_is(name, "RangeAssignor")) {
            chosen = !chosen                             ? "range"
                     : strcmp(chosen, "roundrobin") == 0 ? "roundrobin,range"
                                                         : chosen;
        } else if (cv_str_is(name, "RoundRobinAssignor")) {
            chosen = !chosen                        ? "roundrobin"
                     : strcmp(chosen, "range") == 0 ? "range,roundrobin"
                                                    : chosen;
        } else if (name.size > 0) {
            log_at(CLIENT_LOGGER, CV_LOG_WARN, "%.*s in %s is not available, and is left out",
                   CV_STR_ARG(name), layers_name(layers, key));
        }
    }
    if (chosen)
        cv_config_set(properties, key, chosen);
}

static void settle_consumer(const struct layers *layers, cv_config *properties) {
    if (layers_is(layers, "auto.offset.reset", "none"))
        cv_config_set(properties, "auto.offset.reset", "error");
    /* On a consumer this property is only a floor for fetch.max.bytes. */
    if (layers_number(layers, "fetch.max.bytes", INT32_MAX) < 1000000)
        cv_config_set(properties, "message.max.bytes", layers_get(layers, "fetch.max.bytes"));
    if (layers_is(layers, "group.protocol", "consumer")) { /* The broker decides these. */
        cv_config_set(properties, "partition.assignment.strategy", NULL);
        cv_config_set(properties, "session.timeout.ms", NULL);
        cv_config_set(properties, "heartbeat.interval.ms", NULL);
        return;
    }
    int64_t poll_ms = layers_number(layers, "max.poll.interval.ms", 300000);
    int64_t session_ms = get_number(properties, "session.timeout.ms");
    set_number(properties, "max.poll.interval.ms", poll_ms < session_ms ? session_ms : poll_ms);
    settle_assignors(layers, properties);
}

/* A record cannot outlast its transaction, and librdkafka lets no request do so either. */
static void settle_transactions(const struct layers *layers, cv_config *properties) {
    int64_t timeout = layers_number(layers, "transaction.timeout.ms", 60000);
    cv_config_set(properties, "transactional.id", layers->request->transactional_id);
    set_number(properties, "transaction.timeout.ms", timeout);
    lower_to(properties, "socket.timeout.ms", timeout);
    cv_config_set(properties, "message.timeout.ms", NULL);
    cv_config_set(properties, "enable.idempotence", "true");
    cv_config_set(properties, "acks", "all");
    cv_config_set(properties, "retries", NULL);
    cv_config_set(properties, IN_FLIGHT, NULL);
}

static cv_status apply_defaults(const struct layers *layers, cv_config *properties, cv_error *err) {
    int role = layers->request->role;
    cv_buffer servers = {0};
    cv_status status = layers_servers(layers, &servers, err);
    cv_config_set(properties, "bootstrap.servers", cv_buffer_cstr(&servers));
    apply(tuning, CV_COUNT(tuning), role, properties);
    apply(like_java, CV_COUNT(like_java), role, properties);
    if (strcasestr(cv_buffer_cstr(&servers), ".servicebus."))
        apply(event_hubs, CV_COUNT(event_hubs), role, properties);
    cv_buffer_free(&servers);
    return status;
}

cv_status translate_layers(const struct layers *layers, cv_config *properties, cv_error *err) {
    int role = layers->request->role;
    struct kafka_security security;
    if (apply_defaults(layers, properties, err) != CV_OK ||
        security_read(layers, &security, err) != CV_OK)
        return err->status;
    security_to_properties(&security, properties);
    for (const struct java_setting *setting = java_settings; setting->name; setting++)
        if (setting->property && (setting->roles & 1U << role) && layers_get(layers, setting->name))
            cv_config_set(properties, setting->property, layers_get(layers, setting->name));

    raise_to(properties, "reconnect.backoff.max.ms",
             get_number(properties, "reconnect.backoff.ms"));
    if (role == CV_CONSUMER)
        settle_consumer(layers, properties);
    if (role == CV_PRODUCER && settle_producer(layers, properties, err) != CV_OK)
        return err->status;
    if (layers->request->transactional_id)
        settle_transactions(layers, properties);
    return CV_OK;
}

cv_status client_translate(const struct client_request *request, cv_config **properties,
                           cv_error *err) {
    struct layers layers;
    *properties = cv_config_new();
    cv_status status = layers_stack(request, &layers, err);
    if (status == CV_OK)
        status = translate_layers(&layers, *properties, err);
    layers_free(&layers);
    if (status != CV_OK) {
        cv_config_free(*properties);
        *properties = NULL;
    }
    return status;
}
