/* producer.c - rounds of produce calls, and what their failures mean. */
#include "worker/task/producer.h"

#include "worker/base/clock.h"
#include "worker/unit/services.h"
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define DEFAULT_LINGER_MS 2
/* librdkafka's own linger, which must not run out while a round is being handed over. */
#define HAND_OVER_MS 500
#define FLUSH_SLICE_MS 100
#define COUNT_TIMEOUT_MS 3000
#define RECOUNT_MS 30000
/* What a request takes besides its records. */
#define BATCH_OVERHEAD 512

struct destination {
    rd_kafka_topic_t *handle;
    char *name;
    enum topic_use use;
    bool proven;    /* A record has arrived, so its partitions are known. */
    uint64_t round; /* The last that it was part of. */
    int topics_round;
    _Atomic int32_t sticky;  /* This round's partition for records without a key, or CV_NONE. */
    int32_t partition_count; /* These two belong to the thread that adds topics. */
    int64_t recount_at;
};

struct producer {
    struct unit *unit;
    struct client *client;
    struct producer_limits limits;
    size_t batch_records;
    bool transactional;
    cv_cache *destinations;

    uint64_t round;
    uint64_t partitions_hit; /* A bit for each of the last round's partitions, roughly. */
    size_t most_bytes;       /* Per round; lowered for good by a topic's size limit. */
    size_t trial_bytes;      /* Per round; lowered while a bad record is being singled out. */
};

static void on_report(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *opaque) {
    struct producer *producer = ((struct client *)opaque)->owner;
    struct letter *letter = message->_private;
    letter->error = (int16_t)message->err;
    if (message->err)
        return;
    letter->settled = true;
    letter->partition = message->partition;
    letter->offset = message->offset;
    producer->partitions_hit |= UINT64_C(1)
                                << ((uintptr_t)message->rkt / 16 + (size_t)message->partition) % 64;
}

static int64_t conf_number(const rd_kafka_conf_t *conf, const char *name) {
    char text[32] = "";
    size_t size = sizeof text;
    rd_kafka_conf_get(conf, name, text, &size);
    return strtoll(text, NULL, 10);
}

/* As in Java, records without a key stay on one partition for a request. librdkafka would go by
 * time, and read the clock for each. Its own thread calls this too, while a topic is new to it. */
static int32_t choose_partition(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                                int32_t count, void *unused, void *letter) {
    struct destination *destination = ((struct letter *)letter)->destination;
    if (key)
        return rd_kafka_msg_partitioner_murmur2(topic, key, key_size, count, NULL, NULL);
    int32_t partition = destination->sticky;
    if (partition == CV_NONE || partition >= count)
        destination->sticky = partition =
            rd_kafka_msg_partitioner_random(topic, NULL, 0, count, NULL, NULL);
    return partition;
}

static void prepare(rd_kafka_conf_t *conf) {
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    char partitioner[32] = "";
    rd_kafka_conf_get(conf, "partitioner", partitioner, &(size_t){sizeof partitioner});
    if (strcmp(partitioner, "murmur2_random") == 0) {
        rd_kafka_conf_set(conf, "sticky.partitioning.linger.ms", "0", NULL, 0);
        rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(conf),
                                               choose_partition);
    }
    int64_t timeout = conf_number(conf, "message.timeout.ms");
    char linger[32];
    snprintf(linger, sizeof linger, "%d",
             (int)(timeout ? MIN(timeout / 2, HAND_OVER_MS) : HAND_OVER_MS));
    rd_kafka_conf_set(conf, "linger.ms", linger, NULL, 0);
}

static void destination_free(void *entry) {
    struct destination *destination = entry;
    rd_kafka_topic_destroy(destination->handle);
    free(destination->name);
    free(destination);
}

struct producer *producer_open(struct unit *unit, const char *purpose, const char *transactional_id,
                               cv_error *err) {
    struct producer *producer = cv_alloc(1, sizeof *producer);
    *producer = (struct producer){.unit = unit,
                                  .transactional = transactional_id,
                                  .most_bytes = SIZE_MAX,
                                  .trial_bytes = SIZE_MAX};
    struct unit_client settings = unit_client_settings(unit, CV_PRODUCER, purpose);
    settings.request.transactional_id = transactional_id;
    producer->limits.linger_ms = unit_client_number(&settings, "linger.ms", DEFAULT_LINGER_MS);
    producer->client = client_open(&settings.request, prepare, producer, err);
    unit_client_free(&settings);
    if (!producer->client) {
        free(producer);
        return NULL;
    }
    const rd_kafka_conf_t *conf = rd_kafka_conf(producer->client->kafka);
    producer->limits.record_bytes = (size_t)conf_number(conf, "message.max.bytes");
    size_t batch = MIN((size_t)conf_number(conf, "batch.size"), producer->limits.record_bytes);
    producer->limits.batch_bytes = batch > BATCH_OVERHEAD ? batch - BATCH_OVERHEAD : 1;
    producer->limits.transaction_ms = conf_number(conf, "transaction.timeout.ms");
    producer->batch_records = (size_t)conf_number(conf, "batch.num.messages");
    producer->destinations = cv_cache_new(0, destination_free);
    return producer;
}

void producer_close(struct producer *producer) {
    if (!producer)
        return;
    rd_kafka_purge(producer->client->kafka, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_poll(producer->client->kafka, 0);
    cv_cache_free(producer->destinations);
    client_close(producer->client);
    free(producer);
}

struct client *producer_client(const struct producer *producer) { return producer->client; }

const struct producer_limits *producer_limits(const struct producer *producer) {
    return &producer->limits;
}

struct destination *producer_find_topic(struct producer *producer, cv_str topic) {
    struct destination *destination = cv_cache_get(producer->destinations, topic);
    return destination && destination->use == TOPIC_OF_RECORDS ? destination : NULL;
}

struct destination *producer_add_topic(struct producer *producer, const char *topic,
                                       enum topic_use use, cv_error *err) {
    if (cv_cache_get(producer->destinations, cv_cstr(topic))) {
        cv_fail(err, CV_ERR_CONFIG, "A record is for topic %s, which holds the connector's offsets",
                topic);
        return NULL;
    }
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(producer->client->kafka);
    if (use == TOPIC_OF_OFFSETS)
        rd_kafka_topic_conf_set_partitioner_cb(conf, rd_kafka_msg_partitioner_murmur2);
    rd_kafka_topic_t *handle = rd_kafka_topic_new(producer->client->kafka, topic, conf);
    if (!handle) {
        cv_fail(err, CV_ERR_CONFIG, "Could not write to topic %s: %s", topic,
                rd_kafka_err2str(rd_kafka_last_error()));
        return NULL;
    }
    struct destination *destination = cv_alloc(1, sizeof *destination);
    *destination =
        (struct destination){.handle = handle, .name = cv_strdup(cv_cstr(topic)), .use = use};
    cv_cache_put(producer->destinations, cv_cstr(topic), destination);
    return destination;
}

static rd_kafka_resp_err_t ask_partition_count(struct producer *producer,
                                               struct destination *destination, int timeout_ms) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(producer->client->kafka, 0, destination->handle, &metadata, timeout_ms);
    if (error)
        return error;
    error = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (!error && metadata->topics->partition_cnt > 0)
        destination->partition_count = metadata->topics->partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return error;
}

cv_status producer_count_partitions(struct producer *producer, struct destination *destination,
                                    int32_t *count, cv_error *err) {
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int64_t now = clock_ms(), deadline = now + COUNT_TIMEOUT_MS;
         now >= destination->recount_at && now < deadline; now = clock_ms()) {
        error = ask_partition_count(producer, destination, (int)(deadline - now));
        if (destination->partition_count > 0)
            destination->recount_at = clock_after(RECOUNT_MS);
        else /* A topic that was just created takes a moment to show. */
            poll(NULL, 0, FLUSH_SLICE_MS);
    }
    if ((*count = destination->partition_count) > 0)
        return CV_OK;
    if (client_trouble(producer->client, err) == CV_OK) {
        cv_fail(err,
                error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ? CV_ERR_CONFIG
                                                                      : CV_ERR_RETRY,
                "%s", rd_kafka_err2str(error));
        cv_hint(err, "Check that the topic exists, and that the producer's user may write to it.");
    }
    return cv_wrap(err, "Could not count the partitions of topic %s", destination->name);
}

/* The value is not copied: the parcel outlives the request. */
static rd_kafka_resp_err_t produce(struct producer *producer, struct letter *letter) {
    rd_kafka_headers_t *headers =
        letter->header_count ? rd_kafka_headers_new(letter->header_count) : NULL;
    for (size_t i = 0; i < letter->header_count; i++) {
        const struct letter_header *header = &letter->headers[i];
        rd_kafka_header_add(headers, header->name.data ? header->name.data : "",
                            (ssize_t)header->name.size, header->value.data,
                            (ssize_t)header->value.size);
    }
    rd_kafka_resp_err_t error =
        rd_kafka_producev(producer->client->kafka, RD_KAFKA_V_RKT(letter->destination->handle),
                          RD_KAFKA_V_PARTITION(letter->partition),
                          RD_KAFKA_V_VALUE((void *)letter->value.data, letter->value.size),
                          RD_KAFKA_V_KEY(letter->key.data, letter->key.size),
                          RD_KAFKA_V_TIMESTAMP(MAX(letter->timestamp, 0)),
                          RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(letter), RD_KAFKA_V_END);
    if (error && headers)
        rd_kafka_headers_destroy(headers);
    return error;
}

/* A small batch.size is per partition, so a round that spreads over several can be larger. */
static size_t round_bytes(const struct producer *producer) {
    size_t spread = MAX((size_t)__builtin_popcountll(producer->partitions_hit) / 2, 1);
    size_t bytes =
        MIN(producer->limits.batch_bytes * spread, producer->limits.record_bytes - BATCH_OVERHEAD);
    return MIN(bytes, MIN(producer->most_bytes, producer->trial_bytes));
}

/* Hands over unsettled letters from `first` on, at least one. Returns where it stopped. */
static size_t hand_over(struct producer *producer, struct parcel *parcel, size_t first) {
    size_t most = round_bytes(producer), bytes = 0, count = 0, i;
    producer->round++;
    producer->partitions_hit = 0;
    for (i = first; i < parcel->count; i++) {
        struct letter *letter = &parcel->letters[i];
        if (letter->settled)
            continue;
        struct destination *destination = letter->destination;
        /* Records that wait for a topic's metadata leave in batches of chance sizes. */
        bool must_wait = !destination->proven && destination->round == producer->round;
        if (count > 0 &&
            (must_wait || bytes + letter->size > most || count == producer->batch_records))
            break;
        if (destination->round != producer->round)
            destination->sticky = CV_NONE;
        letter->error = (int16_t)produce(producer, letter);
        if (letter->error)
            return letter->error == RD_KAFKA_RESP_ERR__QUEUE_FULL && count > 0 ? i : i + 1;
        destination->round = producer->round;
        bytes += letter->size;
        count++;
    }
    return i;
}

static cv_status await_reports(struct producer *producer, const struct delivery_hooks *hooks,
                               cv_error *err) {
    while (rd_kafka_flush(producer->client->kafka, FLUSH_SLICE_MS) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        cv_status trouble = client_trouble(producer->client, err);
        if (trouble == CV_OK && producer->unit->once) /* So that a run does not wait for ever. */
            trouble = cv_fail(err, CV_ERR_RETRY, "Kafka has yet to acknowledge some records");
        if (trouble == CV_ERR_RETRY)
            unit_note_error(producer->unit, err);
        else if (trouble != CV_OK)
            return trouble;
        if (!hooks->keep_waiting(hooks->context))
            return cv_fail(err, CV_ERR_RETRY,
                           "Kafka had not acknowledged some records when the task stopped; they "
                           "are not committed, and will be sent again");
    }
    return CV_OK;
}

static bool is_about_size(rd_kafka_resp_err_t error) {
    return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
           error == RD_KAFKA_RESP_ERR__QUEUE_FULL;
}

/* Whether some record is at fault, rather than the topic, the settings or the brokers. */
static bool is_about_records(rd_kafka_resp_err_t error) {
    return is_about_size(error) || error == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
           error == RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD ||
           error == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP;
}

static cv_status explain(struct producer *producer, const struct letter *letter, cv_error *err) {
    rd_kafka_resp_err_t error = letter->error;
    char reason[256];
    if (!rd_kafka_fatal_error(producer->client->kafka, reason, sizeof reason))
        snprintf(reason, sizeof reason, "%s", rd_kafka_err2str(error));
    cv_fail(err, CV_ERR_RETRY, "Could not send a record of %u bytes to topic %s: %s", letter->size,
            letter->destination->name, reason);
    if (is_about_records(error)) {
        err->status = CV_ERR_DATA;
        return cv_hint(err, "%s",
                       error == RD_KAFKA_RESP_ERR__QUEUE_FULL
                           ? "Raise the producer's buffer.memory."
                       : is_about_size(error) ? "Raise the topic's max.message.bytes."
                                              : "A compacted topic needs keys, and a topic's "
                                                "message.timestamp.* settings limit timestamps.");
    }
    switch (error) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        return cv_hint(err, "Create the topic, or set topic.creation.default.partitions and "
                            "topic.creation.default.replication.factor.");
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
        return cv_hint(err, "The record asks for partition %d. Add partitions to the topic.",
                       letter->partition);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err,
                       "Check the topic's name, and that the producer's user may write to it.");
    default:
        return CV_ERR_RETRY;
    }
}

static void note_delivery(struct producer *producer, struct destination *destination) {
    destination->proven = true;
    if (destination->use == TOPIC_OF_RECORDS)
        unit_report_topic(producer->unit, destination->name, &destination->topics_round);
}

/* Looks at a round's reports. Letters that stay unsettled go again, in a smaller round. */
static cv_status settle(struct producer *producer, struct letter *letters, size_t count,
                        const struct delivery_hooks *hooks, cv_error *err) {
    struct letter *failed = NULL;
    struct destination *noted = NULL;
    size_t failures = 0, failed_bytes = 0;
    for (struct letter *letter = letters; letter < letters + count; letter++) {
        if (!letter->settled) {
            if (!failed || (!is_about_records(letter->error) && !producer->transactional))
                failed = letter;
            failures++;
            failed_bytes += letter->size;
        } else if (letter->destination != noted && letter->destination && !letter->error) {
            note_delivery(producer, noted = letter->destination);
        }
    }
    if (!failed) {
        producer->trial_bytes = MIN(producer->trial_bytes, SIZE_MAX / 2) * 2;
        return CV_OK;
    }
    if (producer->transactional) { /* The transaction is spoilt, so nothing can be sent again. */
        if (explain(producer, failed, err) == CV_ERR_DATA && is_about_size(failed->error) &&
            failures > 1)
            cv_hint(
                err,
                "Lower producer.override.batch.size to the topic's max.message.bytes, or raise that.");
        return err->status;
    }
    if (failures > 1 && is_about_records(failed->error)) {
        *(is_about_size(failed->error) ? &producer->most_bytes : &producer->trial_bytes) =
            failed_bytes / 2;
        return CV_OK;
    }
    if (explain(producer, failed, err) != CV_ERR_DATA ||
        hooks->refused(hooks->context, err) != CV_OK)
        return err->status;
    failed->settled = true;
    failed->partition = CV_NONE;
    return CV_OK;
}

cv_status producer_deliver(struct producer *producer, struct parcel *parcel,
                           const struct delivery_hooks *hooks, cv_error *err) {
    for (size_t first = 0;;) {
        while (first < parcel->count && parcel->letters[first].settled)
            first++;
        if (first == parcel->count)
            return CV_OK;
        size_t end = hand_over(producer, parcel, first);
        if (await_reports(producer, hooks, err) != CV_OK ||
            settle(producer, parcel->letters + first, end - first, hooks, err) != CV_OK)
            return err->status;
    }
}
