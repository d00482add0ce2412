/* client.c - creates and destroys librdkafka clients. */
#include "worker/kafka/client.h"

#include "worker/base/clock.h"
#include "worker/kafka/health.h"
#include "worker/kafka/java_settings.h"
#include "worker/kafka/security.h"
#include "worker/kafka/translate.h"
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Earlier releases can skip records in a batch, and cannot log in to Kafka 4 with SCRAM. */
#define OLDEST_LIBRARY 0x020D0200
#define OLDEST_LIBRARY_TEXT "2.13.2"
#define NEEDED_FEATURES "gzip,snappy,lz4,zstd,ssl,sasl_plain,sasl_scram,sasl_oauthbearer"

enum { TURN_COUNTERS = 1024 };
enum { CONNECT_EVERY_MS = 200, CONNECT_CREDIT_MS = 1000 };

static cv_status set_properties(rd_kafka_conf_t *conf, const cv_config *properties, cv_error *err) {
    char reason[512];
    for (size_t i = 0; i < cv_config_count(properties); i++)
        if (rd_kafka_conf_set(conf, cv_config_key_at(properties, i),
                              cv_config_value_at(properties, i), reason,
                              sizeof reason) != RD_KAFKA_CONF_OK)
            return cv_fail(err, CV_ERR_CONFIG, "librdkafka refused a setting: %s", reason);
    return CV_OK;
}

/* Java's RoundRobinPartitioner. Topics share a counter only when their names hash alike. */
static int32_t partition_in_turn(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                                 int32_t partitions, void *turns, void *record) {
    atomic_uint *turn =
        (atomic_uint *)turns + cv_str_hash(cv_cstr(rd_kafka_topic_name(topic))) % TURN_COUNTERS;
    int32_t partition = 0;
    for (int32_t tried = 0; tried < partitions; tried++) {
        partition = (int32_t)(atomic_fetch_add(turn, 1) % (unsigned)partitions);
        if (rd_kafka_topic_partition_available(topic, partition))
            break;
    }
    return partition;
}

static void take_turns(struct client *client, rd_kafka_conf_t *conf) {
    rd_kafka_topic_conf_t *topics = rd_kafka_conf_get_default_topic_conf(conf);
    client->turns = cv_alloc(TURN_COUNTERS, sizeof(atomic_uint));
    rd_kafka_topic_conf_set_partitioner_cb(topics, partition_in_turn);
    rd_kafka_topic_conf_set_opaque(topics, client->turns);
}

/* Nobody polls an admin client, so a thread of librdkafka's has to drain its errors. */
static void serve_in_background(rd_kafka_t *kafka) {
    rd_kafka_queue_t *events = rd_kafka_queue_get_main(kafka);
    rd_kafka_queue_t *background = rd_kafka_queue_get_background(kafka);
    rd_kafka_queue_forward(events, background);
    rd_kafka_queue_destroy(background);
    rd_kafka_queue_destroy(events);
}

/* librdkafka blocks every signal in its threads, so a fault there would leave no backtrace. */
static rd_kafka_resp_err_t allow_faults(rd_kafka_t *kafka, rd_kafka_thread_type_t type,
                                        const char *name, void *data) {
    sigset_t faults;
    sigemptyset(&faults);
    for (const int *number = (const int[]){SIGSEGV, SIGBUS, SIGILL, SIGFPE, 0}; *number; number++)
        sigaddset(&faults, *number);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *data,
                                  char *reason, size_t size) {
    return rd_kafka_interceptor_add_on_thread_start(kafka, "faults", allow_faults, NULL);
}

/* An admin request that waits for a broker cancels librdkafka's back-off after each failed
 * connection, thousands of times a second. This runs on the broker's own thread, without locks. */
static int open_socket_at_pace(int domain, int type, int protocol, void *client) {
    static _Thread_local int64_t due;
    due = MAX(due, clock_ms() - CONNECT_CREDIT_MS) + CONNECT_EVERY_MS;
    poll(NULL, 0, clock_left(due, CONNECT_EVERY_MS));
    return socket(domain, type | SOCK_CLOEXEC, protocol);
}

static cv_status create(struct client *client, const struct layers *layers,
                        const cv_config *properties, void (*prepare)(rd_kafka_conf_t *),
                        cv_error *err) {
    int role = layers->request->role;
    bool own_tokens = cv_config_get(properties, "sasl.oauthbearer.config");
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    const cv_config *own = layers->request->properties;
    if (set_properties(conf, properties, err) != CV_OK ||
        (own && set_properties(conf, own, err) != CV_OK)) {
        rd_kafka_conf_destroy(conf);
        return err->status;
    }
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_socket_cb(conf, open_socket_at_pace);
    rd_kafka_conf_interceptor_add_on_new(conf, "faults", on_new, NULL);
    rd_kafka_conf_enable_sasl_queue(conf, own_tokens);
    client->health = health_new(layers, cv_config_get(properties, "bootstrap.servers"), conf);
    if (layers_is(layers, "partitioner.class", ROUND_ROBIN_PARTITIONER))
        take_turns(client, conf);
    if (prepare)
        prepare(conf);

    char reason[512];
    bool consumer =
        role == CV_CONSUMER || (role == CV_ADMIN && own && cv_config_get(own, "group.id"));
    client->kafka =
        rd_kafka_new(consumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client->kafka) {
        rd_kafka_conf_destroy(conf);
        return cv_fail(err, CV_ERR_CONFIG, "could not create a Kafka client: %s", reason);
    }
    if (own_tokens) /* They are renewed even while a task is too busy to poll. */
        rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(client->kafka));
    if (role == CV_ADMIN)
        serve_in_background(client->kafka);
    return CV_OK;
}

struct client *client_open(const struct client_request *request, void (*prepare)(rd_kafka_conf_t *),
                           void *owner, cv_error *err) {
    struct client *client = cv_alloc(1, sizeof *client);
    client->owner = owner;
    security_trust_like_java();
    struct layers layers;
    cv_config *properties = cv_config_new();
    if (layers_stack(request, &layers, err) != CV_OK ||
        translate_layers(&layers, properties, err) != CV_OK ||
        create(client, &layers, properties, prepare, err) != CV_OK) {
        client_close(client);
        client = NULL;
    } else if (request->overrides) {
        client_warn_ignored(request);
    }
    cv_config_free(properties);
    layers_free(&layers);
    return client;
}

void client_close(struct client *client) {
    if (!client)
        return;
    if (client->kafka)
        rd_kafka_destroy(client->kafka);
    health_free(client->health);
    free(client->turns);
    free(client);
}

cv_status client_warm_up(cv_error *err) {
    static const char cure[] = "Run scripts/setup, which installs a suitable one, and build again.";
    if (rd_kafka_version() < OLDEST_LIBRARY) {
        cv_fail(err, CV_ERR_FATAL, "librdkafka %s is too old: " OLDEST_LIBRARY_TEXT " is needed",
                rd_kafka_version_str());
        return cv_hint(err, "%s", cure);
    }
    security_trust_like_java();
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_t *kafka = NULL;
    if (rd_kafka_conf_set(conf, "builtin.features", NEEDED_FEATURES, reason, sizeof reason) ==
        RD_KAFKA_CONF_OK)
        kafka = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!kafka) {
        rd_kafka_conf_destroy(conf);
        cv_fail(err, CV_ERR_FATAL, "this librdkafka cannot be used: %s", reason);
        return cv_hint(err, "%s", cure);
    }
    rd_kafka_destroy(kafka);
    return CV_OK;
}
