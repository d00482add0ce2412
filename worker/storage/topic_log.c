/* topic_log.c - the reader's thread, and the writers. */
#include "worker/storage/topic_log.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/kafka/transactions.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#define LOGGER "culvert.storage"
#define OPEN_TIMEOUT_MS 60000
#define SLICE_MS 100
#define IDLE_POLL_MS 1000
/* A transaction's marker moves the position without ending a poll, so waiters need short ones. */
#define EAGER_POLL_MS 3

struct topic_log {
    char *topic;
    void (*read)(void *context, const struct log_entry *entry);
    void *context;
    struct client *consumer, *producer;
    rd_kafka_queue_t *queue;
    size_t partition_count;
    pthread_t thread;
    bool reading;
    atomic_bool interrupted, closing;
    atomic_int waiters;

    pthread_mutex_t write_lock; /* Guards the next one, and makes appends take turns. */
    struct client *writer;
    atomic_int refusal; /* The last rd_kafka_resp_err_t in a report. */

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    int64_t *positions; /* By partition: all before it has been handed over. */
};

static void advance(struct topic_log *log, int32_t partition, int64_t position) {
    pthread_mutex_lock(&log->lock);
    if (partition >= 0 && (size_t)partition < log->partition_count &&
        position > log->positions[partition]) {
        log->positions[partition] = position;
        pthread_cond_broadcast(&log->advanced);
    }
    pthread_mutex_unlock(&log->lock);
}

static void take(struct topic_log *log, const rd_kafka_message_t *message) {
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        advance(log, message->partition, message->offset);
    } else if (message->err) {
        log_at(LOGGER, CV_LOG_WARN, "Could not read topic %s: %s", log->topic,
               rd_kafka_message_errstr(message));
    } else {
        struct log_entry entry = {.key = cv_str_of(message->key, message->key_len),
                                  .value = cv_str_of(message->payload, message->len),
                                  .offset = message->offset};
        rd_kafka_headers_t *headers;
        if (!rd_kafka_message_headers(message, &headers))
            rd_kafka_header_get_last(headers, NOTE_HEADER, (const void **)&entry.note.data,
                                     &entry.note.size);
        log->read(log->context, &entry);
        advance(log, message->partition, message->offset + 1);
    }
}

static rd_kafka_topic_partition_list_t *all_partitions(const struct topic_log *log) {
    rd_kafka_topic_partition_list_t *list =
        rd_kafka_topic_partition_list_new((int)log->partition_count);
    for (size_t i = 0; i < log->partition_count; i++)
        rd_kafka_topic_partition_list_add(list, log->topic, (int32_t)i)->offset =
            RD_KAFKA_OFFSET_BEGINNING;
    return list;
}

static void pass_markers(struct topic_log *log) {
    rd_kafka_topic_partition_list_t *list = all_partitions(log);
    rd_kafka_position(log->consumer->kafka, list);
    for (int i = 0; i < list->cnt; i++)
        advance(log, list->elems[i].partition, list->elems[i].offset);
    rd_kafka_topic_partition_list_destroy(list);
}

static void *reader_thread(void *argument) {
    struct topic_log *log = argument;
    while (!log->closing) {
        rd_kafka_message_t *message =
            rd_kafka_consume_queue(log->queue, log->waiters ? EAGER_POLL_MS : IDLE_POLL_MS);
        if (message) {
            take(log, message);
            rd_kafka_message_destroy(message);
        } else if (log->waiters) {
            pass_markers(log);
        }
        rd_kafka_poll(log->producer->kafka, 0);
    }
    return NULL;
}

static void on_report(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *opaque) {
    struct topic_log *log = ((struct client *)opaque)->owner;
    if (!message->err)
        return;
    log->refusal = message->err;
    if (message->err != RD_KAFKA_RESP_ERR__PURGE_QUEUE &&
        message->err != RD_KAFKA_RESP_ERR__PURGE_INFLIGHT)
        log_at(LOGGER, CV_LOG_WARN, "Could not write to topic %s: %s", log->topic,
               rd_kafka_err2str(message->err));
}

static void prepare_producer(rd_kafka_conf_t *conf) {
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    rd_kafka_conf_set(conf, "linger.ms", "0", NULL, 0);
    rd_kafka_conf_set(conf, "partitioner", "murmur2_random", NULL, 0);
    rd_kafka_conf_set(conf, "acks", "all", NULL, 0);
}

/* Without idempotence, which would be of no use here, an outage is never fatal to a producer. */
static void prepare_plain_producer(rd_kafka_conf_t *conf) {
    prepare_producer(conf);
    rd_kafka_conf_set(conf, "enable.idempotence", "false", NULL, 0);
    rd_kafka_conf_set(conf, "max.in.flight", "1", NULL, 0);
}

static void prepare_consumer(rd_kafka_conf_t *conf) {
    static const char *const forced[][2] = {
        {"enable.partition.eof", "true"},       {"allow.auto.create.topics", "false"},
        {"auto.offset.reset", "earliest"},      {"enable.auto.commit", "false"},
        {"queued.max.messages.kbytes", "2048"}, {"group.instance.id", NULL},
    };
    for (size_t i = 0; i < CV_COUNT(forced); i++)
        rd_kafka_conf_set(conf, forced[i][0], forced[i][1], NULL, 0);
}

static void prepare_committed_consumer(rd_kafka_conf_t *conf) {
    prepare_consumer(conf);
    rd_kafka_conf_set(conf, "isolation.level", "read_committed", NULL, 0);
}

static cv_status check_topic(const struct log_spec *spec, const struct topic_facts *facts,
                             cv_error *err) {
    if (*facts->cleanup_policy && strcmp(facts->cleanup_policy, "compact") != 0) {
        cv_fail(err, CV_ERR_CONFIG,
                "topic %s has cleanup.policy=%s, so Kafka would delete what is kept there",
                spec->topic, facts->cleanup_policy);
        return cv_hint(err, "Set its cleanup.policy to compact, or name a new topic.");
    }
    if (spec->single_partition && facts->partitions != 1) {
        cv_fail(err, CV_ERR_CONFIG, "topic %s has %zu partitions, and must have exactly one",
                spec->topic, facts->partitions);
        return cv_hint(err, "Name a new topic.");
    }
    return CV_OK;
}

static cv_status set_up_topic(struct topic_log *log, const struct log_spec *spec, cv_error *err) {
    struct client *admin = client_open(spec->admin, NULL, NULL, err);
    if (!admin)
        return err->status;
    struct new_topic creation = spec->creation;
    cv_config *settings = creation.settings ? cv_config_copy(creation.settings) : cv_config_new();
    cv_config_set(settings, "cleanup.policy", "compact");
    creation.settings = settings;
    struct topic_facts facts;
    cv_status status = admin_ensure_topic(admin, spec->topic, &creation, OPEN_TIMEOUT_MS, err);
    if (status == CV_ERR_CONFIG && strcasestr(err->message, "replication"))
        cv_hint(err, "Set %s, now %d, to no more than the number of brokers.",
                spec->replication_setting, creation.replication_factor);
    if (status == CV_OK)
        status = admin_topic_facts(admin, spec->topic, OPEN_TIMEOUT_MS, &facts, err);
    if (status == CV_OK) {
        log->partition_count = facts.partitions;
        status = check_topic(spec, &facts, err);
    }
    cv_config_free(settings);
    client_close(admin);
    return status;
}

static cv_status start_reading(struct topic_log *log, const struct log_spec *spec, cv_error *err) {
    if (!(log->producer = client_open(spec->producer, prepare_plain_producer, log, err)) ||
        !(log->consumer = client_open(
              spec->consumer, spec->read_committed ? prepare_committed_consumer : prepare_consumer,
              log, err)))
        return err->status;
    log->positions = cv_alloc(log->partition_count, sizeof *log->positions);
    log->queue = rd_kafka_queue_get_consumer(log->consumer->kafka);
    rd_kafka_poll_set_consumer(log->consumer->kafka);
    rd_kafka_topic_partition_list_t *list = all_partitions(log);
    rd_kafka_resp_err_t error = rd_kafka_assign(log->consumer->kafka, list);
    rd_kafka_topic_partition_list_destroy(list);
    log->reading = !error && pthread_create(&log->thread, NULL, reader_thread, log) == 0;
    return log->reading
               ? CV_OK
               : cv_fail(err, CV_ERR_RETRY, "could not start to read topic %s", log->topic);
}

struct topic_log *topic_log_open(const struct log_spec *spec, cv_error *err) {
    struct topic_log *log = cv_alloc(1, sizeof *log);
    *log = (struct topic_log){
        .topic = cv_strdup(cv_cstr(spec->topic)),
        .read = spec->read,
        .context = spec->context,
        .write_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .advanced = PTHREAD_COND_INITIALIZER,
    };
    /* A transaction that a dead task left open holds a reader back until it times out. */
    if (set_up_topic(log, spec, err) == CV_OK && start_reading(log, spec, err) == CV_OK &&
        topic_log_catch_up(log, 2 * OPEN_TIMEOUT_MS, err) == CV_OK)
        return log;
    cv_wrap(err, "%s", spec->setting);
    topic_log_close(log);
    return NULL;
}

static void close_producer(struct client *producer) {
    if (producer) {
        rd_kafka_purge(producer->kafka, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(producer->kafka, 0);
    }
    client_close(producer);
}

void topic_log_close(struct topic_log *log) {
    if (!log)
        return;
    log->closing = true;
    if (log->reading) {
        rd_kafka_queue_yield(log->queue);
        pthread_join(log->thread, NULL);
    }
    if (log->queue)
        rd_kafka_queue_destroy(log->queue);
    client_close(log->consumer);
    close_producer(log->producer);
    close_producer(log->writer);
    free(log->positions);
    free(log->topic);
    free(log);
}

void topic_log_interrupt(struct topic_log *log) { log->interrupted = true; }

static cv_status fail_slowly(struct topic_log *log, struct client *client, const char *verb,
                             cv_error *err) {
    if (client_trouble(client, err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "Kafka did not answer in time");
    return cv_wrap(err, "Could not %s topic %s", verb, log->topic);
}

static bool is_patient(const struct topic_log *log, int64_t deadline) {
    return !log->interrupted && clock_ms() < deadline;
}

static bool await_positions(struct topic_log *log, const int64_t *ends, int64_t deadline) {
    size_t reached = 0;
    log->waiters++;
    rd_kafka_queue_yield(log->queue);
    pthread_mutex_lock(&log->lock);
    while (reached < log->partition_count) {
        if (log->positions[reached] >= ends[reached])
            reached++;
        else if (is_patient(log, deadline))
            clock_await(&log->advanced, &log->lock, MIN(deadline, clock_after(SLICE_MS)));
        else
            break;
    }
    pthread_mutex_unlock(&log->lock);
    log->waiters--;
    return reached == log->partition_count;
}

cv_status topic_log_catch_up(struct topic_log *log, int timeout_ms, cv_error *err) {
    int64_t deadline = clock_after(timeout_ms),
            *ends = cv_alloc(log->partition_count, sizeof *ends);
    cv_status status;
    do /* The producer asks, since the consumer's connection is held by a fetch that waits. */
        status = admin_end_offsets(log->producer, log->topic, log->partition_count,
                                   clock_left(deadline, 2 * IDLE_POLL_MS), ends, err);
    while (status == CV_ERR_RETRY && is_patient(log, deadline));
    if (status != CV_OK)
        cv_wrap(err, "Could not read topic %s", log->topic);
    else if (!await_positions(log, ends, deadline))
        status = fail_slowly(log, log->consumer, "read to the end of", err);
    free(ends);
    return status;
}

static rd_kafka_resp_err_t produce(struct topic_log *log, struct client *producer,
                                   const struct log_entry *entry) {
    rd_kafka_headers_t *headers = entry->note.data ? rd_kafka_headers_new(1) : NULL;
    if (headers)
        rd_kafka_header_add(headers, NOTE_HEADER, -1, entry->note.data, (ssize_t)entry->note.size);
    rd_kafka_resp_err_t error = rd_kafka_producev(
        producer->kafka, RD_KAFKA_V_TOPIC(log->topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(entry->key.data, entry->key.size),
        RD_KAFKA_V_VALUE((void *)entry->value.data, entry->value.size), RD_KAFKA_V_HEADERS(headers),
        RD_KAFKA_V_END);
    if (error && headers)
        rd_kafka_headers_destroy(headers);
    return error;
}

void topic_log_post(struct topic_log *log, const struct log_entry *entry) {
    rd_kafka_resp_err_t error = produce(log, log->producer, entry);
    if (error)
        log_at(LOGGER, CV_LOG_WARN, "Could not write to topic %s: %s", log->topic,
               rd_kafka_err2str(error));
}

static cv_status flush(struct topic_log *log, struct client *producer, int64_t deadline,
                       cv_error *err) {
    while (rd_kafka_flush(producer->kafka, clock_left(deadline, SLICE_MS)) !=
           RD_KAFKA_RESP_ERR_NO_ERROR)
        if (!is_patient(log, deadline))
            return fail_slowly(log, producer, "write to", err);
    return CV_OK;
}

cv_status topic_log_flush(struct topic_log *log, int timeout_ms, cv_error *err) {
    return flush(log, log->producer, clock_after(timeout_ms), err);
}

static cv_status write_all(struct topic_log *log, struct client *producer,
                           const struct log_entry *entries, size_t count, int64_t deadline,
                           cv_error *err) {
    log->refusal = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (size_t i = 0; i < count && !log->refusal; i++) {
        rd_kafka_resp_err_t error = produce(log, producer, &entries[i]);
        if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL && flush(log, producer, deadline, err) == CV_OK)
            error = produce(log, producer, &entries[i]);
        if (error)
            log->refusal = error;
    }
    if (flush(log, producer, deadline, err) != CV_OK) {
        /* What was reported as failed must not turn up when the brokers are back. */
        rd_kafka_purge(producer->kafka, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_flush(producer->kafka, SLICE_MS);
        return err->status;
    }
    rd_kafka_resp_err_t refusal = log->refusal;
    if (!refusal)
        return CV_OK;
    return cv_fail(err,
                   refusal == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ? CV_ERR_DATA : CV_ERR_RETRY,
                   "Could not write to topic %s: %s", log->topic, rd_kafka_err2str(refusal));
}

static cv_status write_transaction(struct topic_log *log, const struct log_entry *entries,
                                   size_t count, int64_t deadline, cv_error *err) {
    if (!log->writer)
        return cv_fail(err, CV_ERR_RETRY,
                       "This worker may no longer write to topic %s, since the leader has changed",
                       log->topic);
    if (transaction_begin(log->writer, err) == CV_OK &&
        write_all(log, log->writer, entries, count, deadline, err) == CV_OK &&
        transaction_end(log->writer, true, deadline, &log->interrupted, err) == CV_OK)
        return CV_OK;
    cv_error ignored;
    transaction_end(log->writer, false, clock_after(IDLE_POLL_MS), &log->interrupted, &ignored);
    close_producer(log->writer);
    log->writer = NULL;
    return err->status;
}

cv_status topic_log_append(struct topic_log *log, const struct log_entry *entries, size_t count,
                           bool claimed, int timeout_ms, cv_error *err) {
    int64_t deadline = clock_after(timeout_ms);
    pthread_mutex_lock(&log->write_lock);
    cv_status status = claimed ? write_transaction(log, entries, count, deadline, err)
                               : write_all(log, log->producer, entries, count, deadline, err);
    pthread_mutex_unlock(&log->write_lock);
    return status;
}

cv_status topic_log_claim(struct topic_log *log, const struct client_request *writer,
                          int timeout_ms, cv_error *err) {
    cv_status status = CV_OK;
    pthread_mutex_lock(&log->write_lock);
    if (!log->writer) {
        log->writer = client_open(writer, prepare_producer, log, err);
        status = log->writer ? transaction_init(log->writer, clock_after(timeout_ms),
                                                &log->interrupted, err)
                             : err->status;
    }
    if (status != CV_OK) {
        close_producer(log->writer);
        log->writer = NULL;
    }
    pthread_mutex_unlock(&log->write_lock);
    return status;
}

void topic_log_resign(struct topic_log *log) {
    pthread_mutex_lock(&log->write_lock);
    close_producer(log->writer);
    log->writer = NULL;
    pthread_mutex_unlock(&log->write_lock);
}
