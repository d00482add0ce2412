/* consumer.c - polls, rebalances, seeks, pauses and commits. */
#include "worker/task/consumer.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/task/outage.h"
#include "worker/task/trigger.h"
#include "worker/unit/services.h"
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define DEFAULT_POLL_RECORDS 500
#define MOST_POLL_RECORDS 100000
#define DEFAULT_TOPIC_LOOK_MS 5000
#define SEEK_TIMEOUT_MS 1000
#define LAG_QUERY_MS 250
#define LAG_QUERY_INTERVAL_MS 2000

static rd_kafka_resp_err_t answer_rebalance(rd_kafka_t *kafka, bool gains,
                                            const rd_kafka_topic_partition_list_t *list) {
    if (strcmp(rd_kafka_rebalance_protocol(kafka), "COOPERATIVE") != 0)
        return rd_kafka_assign(kafka, gains ? list : NULL);
    rd_kafka_error_t *error =
        (gains ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign)(kafka, list);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    return code;
}

static void on_rebalance(rd_kafka_t *kafka, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *list, void *opaque) {
    struct consumer *consumer = ((struct client *)opaque)->owner;
    bool gains = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    if (consumer->closing) {
        answer_rebalance(kafka, gains, list);
        return;
    }
    if (consumer->change)
        rd_kafka_topic_partition_list_destroy(consumer->change);
    consumer->change = rd_kafka_topic_partition_list_copy(list);
    consumer->gains = gains;
    consumer->lost = rd_kafka_assignment_lost(kafka);
}

static void prepare(rd_kafka_conf_t *conf) { rd_kafka_conf_set_rebalance_cb(conf, on_rebalance); }

/* A partition's last offsets may hold no record, but transaction markers. */
static void prepare_for_runs(rd_kafka_conf_t *conf) {
    prepare(conf);
    rd_kafka_conf_set(conf, "enable.partition.eof", "true", NULL, 0);
}

/* Otherwise a dead worker's task would be replaced long before its partitions were free. */
static void follow_cluster_timing(const struct worker_config *worker, cv_config *defaults) {
    char text[16];
    snprintf(text, sizeof text, "%d", worker->cluster->session_ms);
    cv_config_set(defaults, "session.timeout.ms", text);
    snprintf(text, sizeof text, "%d", worker->cluster->heartbeat_ms);
    cv_config_set(defaults, "heartbeat.interval.ms", text);
}

cv_status consumer_open(struct consumer *consumer, struct unit *unit, cv_error *err) {
    *consumer =
        (struct consumer){.unit = unit, .ready = waker_new(), .by_name = cv_cache_new(0, NULL)};
    struct unit_client settings = unit_client_settings(unit, CV_CONSUMER, "consumer");
    if (unit->config->topics_regex.size > 0) /* A topic that is deleted should stay deleted. */
        cv_config_set(settings.defaults, "allow.auto.create.topics", "false");
    if (unit->worker->cluster)
        follow_cluster_timing(unit->worker, settings.defaults);
    consumer->poll_records = (size_t)unit_client_number(&settings, "max.poll.records", 0);
    int64_t period = unit_client_number(&settings, "metadata.max.age.ms", DEFAULT_TOPIC_LOOK_MS);
    consumer->client = client_open(
        &settings.request, trigger_of(unit).enabled ? prepare_for_runs : prepare, consumer, err);
    unit_client_free(&settings);
    if (!consumer->client)
        return err->status;
    static const uint64_t one = 1;
    consumer->queue = rd_kafka_queue_get_consumer(consumer->client->kafka);
    rd_kafka_queue_io_event_enable(consumer->queue, consumer->ready, &one, sizeof one);
    return subscription_open(&consumer->subscription, unit, consumer->client->kafka, period, err);
}

void consumer_size_polls(struct consumer *consumer, size_t wanted) {
    if (consumer->poll_records == 0)
        consumer->poll_records = MAX(wanted, DEFAULT_POLL_RECORDS);
    consumer->poll_records = MIN(consumer->poll_records, MOST_POLL_RECORDS);
}

static void partition_free(struct partition *partition) {
    free((char *)partition->topic.data);
    free(partition);
}

void consumer_close(struct consumer *consumer) {
    if (!consumer->unit)
        return;
    consumer->closing = true;
    if (consumer->change) {
        answer_rebalance(consumer->client->kafka, consumer->gains, consumer->change);
        rd_kafka_topic_partition_list_destroy(consumer->change);
    }
    if (consumer->client) {
        rd_kafka_queue_io_event_enable(consumer->queue, -1, NULL, 0);
        rd_kafka_queue_destroy(consumer->queue);
        client_close(consumer->client);
    }
    subscription_close(&consumer->subscription);
    if (consumer->latest)
        rd_kafka_topic_partition_list_destroy(consumer->latest);
    for (size_t i = 0; i < consumer->partition_count; i++)
        partition_free(consumer->partitions[i]);
    free(consumer->partitions);
    cv_cache_free(consumer->by_name);
    cv_buffer_free(&consumer->key);
    close(consumer->ready);
}

static cv_str key_of(struct consumer *consumer, cv_str topic, int32_t number) {
    consumer->key.size = 0;
    cv_buffer_add(&consumer->key, cv_str_of(&number, sizeof number));
    cv_buffer_add(&consumer->key, topic);
    return cv_buffer_str(&consumer->key);
}

struct partition *consumer_find(struct consumer *consumer, cv_str topic, int32_t number) {
    return cv_cache_get(consumer->by_name, key_of(consumer, topic, number));
}

static void note_end(struct consumer *consumer, const rd_kafka_message_t *message) {
    struct partition *partition =
        consumer_find(consumer, cv_cstr(rd_kafka_topic_name(message->rkt)), message->partition);
    if (partition && partition->seek == CV_NONE)
        partition->read_to = message->offset;
    consumer->needs_steering = true;
}

static cv_status judge_error(struct consumer *consumer, const rd_kafka_message_t *message,
                             cv_error *err) {
    const char *reason = rd_kafka_message_errstr(message);
    if (message->rkt && message->partition >= 0)
        cv_fail(err, CV_ERR_RETRY, "Could not read topic %s, partition %d, offset %" PRId64 ": %s",
                rd_kafka_topic_name(message->rkt), message->partition, message->offset, reason);
    else
        cv_fail(err, CV_ERR_RETRY, "Could not consume: %s", reason);
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        note_end(consumer, message);
        return CV_OK;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Let the consumer's user read the topic and use the group.");
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Set the connector's offsets, or consumer.override.auto.offset.reset.");
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Check the consumer's group settings against the broker's and those of "
                            "the group's other members.");
    /* librdkafka would read on, past the batch that it could not unpack. */
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR__FATAL:
        return CV_ERR_RETRY;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        subscription_misses_topic(&consumer->subscription);
        log_at(UNIT_LOGGER, CV_LOG_INFO, "Waiting for a topic to be created: %s", reason);
        return CV_OK;
    default:
        outage_note(consumer->unit, err);
        return CV_OK;
    }
}

cv_status consumer_poll(struct consumer *consumer, rd_kafka_message_t **messages,
                        struct partition **owners, size_t most, size_t *count, cv_error *err) {
    ssize_t taken = rd_kafka_consume_batch_queue(consumer->queue, 0, messages, most);
    const rd_kafka_topic_t *topic = NULL;
    struct partition *owner = NULL;
    cv_status status = CV_OK;
    *count = 0;
    for (ssize_t i = 0; i < taken; i++) {
        rd_kafka_message_t *message = messages[i];
        if (message->err && status == CV_OK)
            status = judge_error(consumer, message, err);
        if (!message->err &&
            (!owner || message->rkt != topic || message->partition != owner->number)) {
            topic = message->rkt;
            owner =
                consumer_find(consumer, cv_cstr(rd_kafka_topic_name(topic)), message->partition);
            if (owner && owner->committed == CV_NONE)
                owner->committed = message->offset;
            if (owner && owner->seek == CV_NONE)
                owner->went_back |= message->offset < owner->next;
        }
        if (message->err || status != CV_OK || !owner || owner->seek != CV_NONE) {
            rd_kafka_message_destroy(message);
        } else {
            owners[*count] = owner;
            messages[(*count)++] = message;
        }
    }
    return status;
}

void consumer_read_message(const rd_kafka_message_t *message, cv_record *record) {
    cv_position origin = {record->topic, message->partition, message->offset};
    cv_record_set_raw(record, origin, cv_str_of(message->key, message->key_len),
                      cv_str_of(message->payload, message->len));
    record->partition = message->partition;
    rd_kafka_timestamp_type_t type;
    record->timestamp = rd_kafka_message_timestamp(message, &type);
    record->timestamp_type = type == RD_KAFKA_TIMESTAMP_CREATE_TIME       ? CV_CREATE_TIME
                             : type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ? CV_LOG_APPEND_TIME
                                                                          : CV_NO_TIMESTAMP_TYPE;
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t error = rd_kafka_message_headers(message, &headers);
    if (error && error != RD_KAFKA_RESP_ERR__NOENT)
        cv_record_reject(record, "its headers cannot be read: %s", rd_kafka_err2str(error));
    const char *name;
    const void *value;
    size_t size;
    for (size_t i = 0; !error && !rd_kafka_header_get_all(headers, i, &name, &value, &size); i++)
        cv_record_add_header(record, cv_cstr(name), NULL, cv_null())->datum.bytes =
            cv_str_of(value, size);
}

static struct partition *add_partition(struct consumer *consumer, cv_str topic, int32_t number) {
    struct partition *partition = cv_alloc(1, sizeof *partition);
    *partition = (struct partition){.topic = cv_cstr(cv_strdup(topic)),
                                    .number = number,
                                    .next = CV_NONE,
                                    .committed = CV_NONE,
                                    .seek = CV_NONE,
                                    .stored = CV_NONE,
                                    .run_end = CV_NONE,
                                    .read_to = CV_NONE};
    consumer->partitions =
        cv_realloc(consumer->partitions, consumer->partition_count + 1, sizeof(struct partition *));
    consumer->partitions[consumer->partition_count++] = partition;
    cv_cache_put(consumer->by_name, key_of(consumer, topic, number), partition);
    return partition;
}

struct partition **consumer_changing(struct consumer *consumer, size_t *count) {
    const rd_kafka_topic_partition_list_t *change = consumer->change;
    struct partition **changing = cv_alloc((size_t)change->cnt + 1, sizeof(struct partition *));
    *count = 0;
    for (int i = 0; i < change->cnt; i++) {
        cv_str topic = cv_cstr(change->elems[i].topic);
        struct partition *partition = consumer_find(consumer, topic, change->elems[i].partition);
        if (!partition && consumer->gains)
            partition = add_partition(consumer, topic, change->elems[i].partition);
        if (partition)
            changing[(*count)++] = partition;
    }
    return changing;
}

static void forget_taken(struct consumer *consumer) {
    rd_kafka_topic_partition_list_t *resumed = rd_kafka_topic_partition_list_new(1);
    for (int i = 0; i < consumer->change->cnt; i++) {
        const rd_kafka_topic_partition_t *taken = &consumer->change->elems[i];
        struct partition *partition =
            consumer_find(consumer, cv_cstr(taken->topic), taken->partition);
        if (partition && partition->paused) /* A pause would outlast the assignment. */
            rd_kafka_topic_partition_list_add(resumed, taken->topic, taken->partition);
        if (partition)
            partition->number = CV_NONE;
    }
    rd_kafka_resume_partitions(consumer->client->kafka, resumed);
    rd_kafka_topic_partition_list_destroy(resumed);

    cv_cache_free(consumer->by_name);
    consumer->by_name = cv_cache_new(0, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        if (partition->number == CV_NONE) {
            partition_free(partition);
        } else {
            consumer->partitions[kept++] = partition;
            cv_cache_put(consumer->by_name, key_of(consumer, partition->topic, partition->number),
                         partition);
        }
    }
    consumer->partition_count = kept;
}

cv_status consumer_accept_change(struct consumer *consumer, cv_error *err) {
    rd_kafka_topic_partition_list_t *change = consumer->change;
    for (int i = 0; consumer->gains && i < change->cnt; i++) {
        struct partition *partition =
            consumer_find(consumer, cv_cstr(change->elems[i].topic), change->elems[i].partition);
        if (partition->seek != CV_NONE)
            change->elems[i].offset = partition->seek;
        partition->seek = CV_NONE;
    }
    if (!consumer->gains)
        forget_taken(consumer);
    rd_kafka_resp_err_t error = answer_rebalance(consumer->client->kafka, consumer->gains, change);
    rd_kafka_topic_partition_list_destroy(change);
    consumer->change = NULL;
    unit_set_partitions(consumer->unit, consumer->partition_count);
    consumer->needs_steering = true;
    if (error)
        return cv_fail(err, CV_ERR_RETRY, "Could not follow a rebalance: %s",
                       rd_kafka_err2str(error));
    return CV_OK;
}

static rd_kafka_topic_partition_t *list_add(rd_kafka_topic_partition_list_t *list,
                                            const struct partition *partition) {
    return rd_kafka_topic_partition_list_add(list, partition->topic.data, partition->number);
}

/* A partition that is not fetching yet cannot seek, and is tried again. */
static void make_seeks(struct consumer *consumer, rd_kafka_topic_partition_list_t *seeks) {
    rd_kafka_error_t *error =
        rd_kafka_seek_partitions(consumer->client->kafka, seeks, SEEK_TIMEOUT_MS);
    for (int i = 0; i < seeks->cnt; i++) {
        const rd_kafka_topic_partition_t *seek = &seeks->elems[i];
        if (error || seek->err)
            consumer->needs_steering = true;
        else
            consumer_find(consumer, cv_cstr(seek->topic), seek->partition)->seek = CV_NONE;
    }
    rd_kafka_error_destroy(error);
}

void consumer_steer(struct consumer *consumer, bool pause_all) {
    if (!consumer->needs_steering && consumer->all_paused == pause_all)
        return;
    consumer->needs_steering = false;
    consumer->all_paused = pause_all;
    enum { SEEKS, PAUSES, RESUMES };
    rd_kafka_topic_partition_list_t *lists[3];
    for (size_t i = 0; i < CV_COUNT(lists); i++)
        lists[i] = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        bool paused = pause_all || partition->pause_wanted || partition->resting;
        if (partition->seek != CV_NONE)
            list_add(lists[SEEKS], partition)->offset = partition->seek;
        if (partition->paused != paused)
            list_add(lists[paused ? PAUSES : RESUMES], partition);
        partition->paused = paused;
    }
    if (lists[PAUSES]->cnt > 0)
        rd_kafka_pause_partitions(consumer->client->kafka, lists[PAUSES]);
    if (lists[RESUMES]->cnt > 0)
        rd_kafka_resume_partitions(consumer->client->kafka, lists[RESUMES]);
    if (lists[SEEKS]->cnt > 0)
        make_seeks(consumer, lists[SEEKS]);
    for (size_t i = 0; i < CV_COUNT(lists); i++)
        rd_kafka_topic_partition_list_destroy(lists[i]);
}

static rd_kafka_resp_err_t commit_and_wait(struct consumer *consumer,
                                           const rd_kafka_topic_partition_list_t *offsets) {
    rd_kafka_t *kafka = consumer->client->kafka;
    rd_kafka_queue_t *replies = rd_kafka_queue_new(kafka);
    rd_kafka_resp_err_t error = rd_kafka_commit_queue(kafka, offsets, replies, NULL, NULL);
    int timeout = (int)MIN(consumer->unit->worker->offset_flush_timeout_ms, INT_MAX);
    rd_kafka_event_t *reply = error ? NULL : rd_kafka_queue_poll(replies, timeout);
    if (!error)
        error = reply ? rd_kafka_event_error(reply) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    const rd_kafka_topic_partition_list_t *results =
        error ? NULL : rd_kafka_event_topic_partition_list(reply);
    for (int i = 0; results && i < results->cnt; i++) {
        const rd_kafka_topic_partition_t *result = &results->elems[i];
        if (result->err)
            error = result->err;
        else
            consumer_find(consumer, cv_cstr(result->topic), result->partition)->committed =
                result->offset;
    }
    unit_tally(consumer->unit, TALLY_COMMITS, !error);
    rd_kafka_event_destroy(reply);
    rd_kafka_queue_destroy(replies);
    return error;
}

bool consumer_commit(struct consumer *consumer, const cv_position *positions, size_t count) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        const struct partition *partition =
            consumer_find(consumer, positions[i].topic, positions[i].partition);
        int64_t offset = positions[i].offset;
        if (partition && partition->renewed)
            list_add(offsets, partition)->offset = 0;
        else if (partition && offset >= 0 && offset <= partition->next &&
                 offset != partition->committed)
            list_add(offsets, partition)->offset = offset;
    }
    rd_kafka_resp_err_t error =
        offsets->cnt > 0 ? commit_and_wait(consumer, offsets) : RD_KAFKA_RESP_ERR_NO_ERROR;
    if (error) {
        cv_error err;
        cv_fail(&err, CV_ERR_RETRY, "Could not commit offsets: %s", rd_kafka_err2str(error));
        cv_hint(&err, "Nothing is lost, but records since the last commit may be written again.");
        outage_note(consumer->unit, &err);
    }
    rd_kafka_topic_partition_list_destroy(offsets);
    return !error;
}

/* A paused partition is not fetched, so its end has to be asked for, and its offset too if this
 * task has read nothing there. */
static void ask_for_lag(rd_kafka_t *kafka, struct partition *partition, int64_t until) {
    int64_t low, high;
    int left = clock_left(until, LAG_QUERY_MS);
    if (left <= 0 || rd_kafka_query_watermark_offsets(kafka, partition->topic.data,
                                                      partition->number, &low, &high, left))
        return;
    partition->high = high;
    if (partition->committed != CV_NONE || partition->stored != CV_NONE)
        return;
    rd_kafka_topic_partition_list_t *asked = rd_kafka_topic_partition_list_new(1);
    list_add(asked, partition);
    if (!rd_kafka_committed(kafka, asked, clock_left(until, LAG_QUERY_MS)) && !asked->elems->err)
        partition->stored = MAX(asked->elems->offset, low);
    rd_kafka_topic_partition_list_destroy(asked);
}

int64_t consumer_lag(struct consumer *consumer) {
    rd_kafka_t *kafka = consumer->client->kafka;
    int64_t lag = 0, stop_asking_at = clock_after(LAG_QUERY_MS);
    bool may_ask = clock_ms() >= consumer->lag_asked_at + LAG_QUERY_INTERVAL_MS;
    if (may_ask)
        consumer->lag_asked_at = clock_ms();
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        int64_t low, at = MAX(partition->next, partition->committed);
        if (!partition->paused)
            rd_kafka_get_watermark_offsets(kafka, partition->topic.data, partition->number, &low,
                                           &partition->high);
        else if (may_ask)
            ask_for_lag(kafka, partition, stop_asking_at);
        if (at == CV_NONE && partition->paused)
            at = partition->stored;
        if (at != CV_NONE && partition->high > at)
            lag += partition->high - at;
    }
    return lag;
}
