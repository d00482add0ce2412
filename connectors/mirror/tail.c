/* tail.c - a consumer of the first partition of one topic. */
#include "connectors/mirror/tail.h"

#include <inttypes.h>

enum { MOST_AT_ONCE = 100000 };

static void wake(rd_kafka_t *kafka, void *task) { cv_task_wake(task); }

cv_status tail_open(struct tail *tail, cv_task *task, int side, cv_str topic, cv_error *err) {
    cv_client_options options = client_options(task, side, CV_CONSUMER, "checkpoints");
    cv_config_set((cv_config *)options.settings, "group.id", "");
    cv_config *properties = cv_config_new();
    cv_config_set(properties, "allow.auto.create.topics", "false");
    cv_config_set(properties, "auto.offset.reset", "earliest");
    cv_config_set(properties, "isolation.level", "read_committed");
    cv_config_set(properties, "enable.partition.eof", "true");
    cv_config_set(properties, "topic.metadata.propagation.max.ms", "2000");
    options.properties = properties;
    *tail = (struct tail){.task = task, .client = cv_client_open(task, &options, err)};
    cv_config_free(properties);
    if (!tail->client)
        return err->status;
    rd_kafka_t *kafka = cv_client_handle(tail->client);
    tail->fetched = rd_kafka_queue_new(kafka);
    rd_kafka_queue_cb_event_enable(tail->fetched, wake, task);
    tail->topic = rd_kafka_topic_new(kafka, topic.data, NULL);
    if (!tail->topic ||
        rd_kafka_consume_start_queue(tail->topic, 0, RD_KAFKA_OFFSET_BEGINNING, tail->fetched) != 0)
        return cv_fail(err, CV_ERR_FATAL, "could not read topic \"%s\": %s", topic.data,
                       rd_kafka_err2str(rd_kafka_last_error()));
    return CV_OK;
}

static cv_status take_news(struct tail *tail, const rd_kafka_message_t *message, cv_error *err) {
    const char *topic = rd_kafka_topic_name(tail->topic);
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        if (!tail->reached_end)
            rd_kafka_queue_cb_event_enable(tail->fetched, NULL, NULL);
        tail->reached_end = true;
        tail->missing = false;
        return CV_OK;
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        tail->missing = true;
        return CV_OK;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        cv_fail(err, CV_ERR_CONFIG, "the brokers do not allow reading topic \"%s\"", topic);
        return cv_hint(err, "Grant Read on it to the connector's user.");
    default: /* The client tries again. */
        cv_log(tail->task, CV_LOG_WARN, "topic \"%s\": %s", topic,
               rd_kafka_message_errstr(message));
        return CV_OK;
    }
}

cv_status tail_read(struct tail *tail, tail_reader *take, void *context, cv_error *err) {
    rd_kafka_poll(cv_client_handle(tail->client), 0);
    cv_status status = CV_OK;
    for (int taken = 0; taken < MOST_AT_ONCE && status == CV_OK; taken++) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(tail->fetched, 0);
        if (!message)
            return CV_OK;
        if (message->err) {
            status = take_news(tail, message, err);
        } else if (message->payload &&
                   !take(context, cv_str_of(message->key, message->key_len),
                         cv_str_of(message->payload, message->len)) &&
                   !tail->warned) {
            cv_log(tail->task, CV_LOG_WARN,
                   "topic \"%s\" has records that are not the mirror's, first at offset %" PRId64
                   ": they are ignored",
                   rd_kafka_topic_name(tail->topic), message->offset);
            tail->warned = true;
        }
        rd_kafka_message_destroy(message);
    }
    cv_task_wake(tail->task);
    return status;
}

void tail_close(struct tail *tail) {
    if (!tail->client)
        return;
    if (tail->topic) {
        rd_kafka_consume_stop(tail->topic, 0);
        rd_kafka_topic_destroy(tail->topic);
    }
    rd_kafka_queue_destroy(tail->fetched);
    cv_client_close(tail->client);
    tail->client = NULL;
}
