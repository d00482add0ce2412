/* reader.c - reads one task's share of the partitions of some topics. */
#include "connectors/topic/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

enum { MAX_MESSAGES = 2000, IDLE_WAIT_MS = 500, SURVEY_INTERVAL_S = 2, SURVEY_TIMEOUT_MS = 5000 };

struct partition {
    cv_value name; /* The source partition; null while this task does not read it. */
    int64_t next;  /* Negative while unknown. */
};

struct topic {
    cv_str name;
    rd_kafka_topic_t *handle; /* NULL until the topic exists. */
    struct partition *partitions;
    int32_t partition_count;
    bool warned_missing;
};

struct reader {
    cv_task *task;
    int32_t task_count;
    int64_t first_offset; /* Where a partition without a stored offset starts. */
    const char *servers;
    rd_kafka_t *kafka;
    rd_kafka_queue_t *fetched, *answers;
    int event_fd; /* Readable when either queue has news. */
    struct topic *topics;
    size_t topic_count;

    /* A survey asks which partitions there are. */
    bool surveying, surveyed;
    time_t survey_due;
    bool login_refused;
    char trouble[512]; /* The client's last complaint. */

    /* Those before `lent` belong to the batch that the worker has. */
    rd_kafka_message_t *messages[MAX_MESSAGES];
    size_t message_count, lent, released;
};

cv_status reader_parse_offset(cv_value offset, int64_t *next, cv_error *err) {
    const cv_value *found = cv_map_get(offset, cv_cstr("offset"));
    if (!found || found->type != CV_INT64 || found->as.integer < 0) {
        cv_fail(err, CV_ERR_CONFIG, "the offset has no \"offset\" that is an integer from 0 up");
        return cv_hint(err, "Give it as {\"offset\": NEXT_TO_READ}, or as null to start again.");
    }
    *next = found->as.integer;
    return CV_OK;
}

static cv_value offset_value(cv_arena *arena, int64_t next) {
    cv_value *pair = cv_values_new(arena, 2);
    pair[0] = cv_string(cv_cstr("offset"));
    pair[1] = cv_int64(next);
    return cv_container(CV_MAP, pair, 1);
}

/* Finding partitions. */

static cv_status start_partition(struct reader *self, struct topic *topic, int32_t number,
                                 cv_error *err) {
    cv_arena *arena = cv_task_arena(self->task);
    cv_value *pairs = cv_values_new(arena, 4), stored;
    pairs[0] = cv_string(cv_cstr("partition"));
    pairs[1] = cv_int64(number);
    pairs[2] = cv_string(cv_cstr("topic"));
    pairs[3] = cv_string(topic->name);
    struct partition partition = {cv_container(CV_MAP, pairs, 2), self->first_offset};
    if (cv_task_load_offset(self->task, partition.name, arena, &stored, err) != CV_OK)
        return err->status;
    if (stored.type != CV_NULL && reader_parse_offset(stored, &partition.next, err) != CV_OK)
        return err->status;
    if (rd_kafka_consume_start_queue(topic->handle, number, partition.next, self->fetched) != 0)
        return cv_fail(err, CV_ERR_FATAL, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    topic->partitions[number] = partition;
    return CV_OK;
}

/* A partition's task follows from its number alone, so a new one moves no other. */
static cv_status start_new_partitions(struct reader *self, struct topic *topic, int32_t count,
                                      cv_error *err) {
    if (count <= topic->partition_count)
        return CV_OK;
    if (!topic->handle)
        topic->handle = rd_kafka_topic_new(self->kafka, topic->name.data, NULL);
    if (!topic->handle)
        return cv_fail(err, CV_ERR_FATAL, "could not open topic \"%s\": %s", topic->name.data,
                       rd_kafka_err2str(rd_kafka_last_error()));
    topic->partitions = cv_realloc(topic->partitions, (size_t)count, sizeof *topic->partitions);
    for (; topic->partition_count < count; topic->partition_count++) {
        int32_t number = topic->partition_count;
        topic->partitions[number] = (struct partition){0};
        if ((topic - self->topics + number) % self->task_count == cv_task_number(self->task) &&
            start_partition(self, topic, number, err) != CV_OK)
            return cv_wrap(err, "could not start on partition %" PRId32 " of topic \"%s\"", number,
                           topic->name.data);
    }
    return CV_OK;
}

static cv_status not_authorized(const char *topic, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "the brokers do not allow reading topic \"%s\"", topic);
    return cv_hint(err, "Grant Read on it to the consumer's principal, or correct source.topics.");
}

static cv_status take_description(struct reader *self, struct topic *topic,
                                  const rd_kafka_TopicDescription_t *description, cv_error *err) {
    const rd_kafka_error_t *error = rd_kafka_TopicDescription_error(description);
    if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        return not_authorized(topic->name.data, err);
    bool missing = rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (missing && !topic->warned_missing)
        cv_log(self->task, CV_LOG_WARN, "topic \"%s\" does not exist: waiting for it.",
               topic->name.data);
    topic->warned_missing = missing;
    size_t count = 0;
    rd_kafka_TopicDescription_partitions(description, &count);
    return start_new_partitions(self, topic, (int32_t)count, err);
}

static cv_status take_survey(struct reader *self, rd_kafka_event_t *answer, cv_error *err) {
    if (rd_kafka_event_error(answer)) {
        cv_fail(err, CV_ERR_RETRY, "could not reach the source brokers at %s: %s", self->servers,
                self->trouble[0] ? self->trouble : rd_kafka_event_error_string(answer));
        return cv_hint(err, "Check that they are running, and source.bootstrap.servers.");
    }
    self->surveyed = true;
    self->trouble[0] = '\0';
    size_t count;
    const rd_kafka_TopicDescription_t **descriptions =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(answer), &count);
    cv_status status = CV_OK;
    /* They come in the order asked. */
    for (size_t i = 0; i < count && i < self->topic_count && status == CV_OK; i++)
        if (descriptions[i])
            status = take_description(self, &self->topics[i], descriptions[i], err);
    return status;
}

static void ask_for_survey(struct reader *self) {
    const char **names = (const char **)cv_alloc(self->topic_count, sizeof *names);
    for (size_t i = 0; i < self->topic_count; i++)
        names[i] = self->topics[i].name.data;
    rd_kafka_TopicCollection_t *topics =
        rd_kafka_TopicCollection_of_topic_names(names, self->topic_count);
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(self->kafka, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, SURVEY_TIMEOUT_MS, NULL, 0);
    rd_kafka_DescribeTopics(self->kafka, topics, options, self->answers);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_TopicCollection_destroy(topics);
    free((void *)names);
    self->surveying = true;
}

static void report_lag(const struct reader *self) {
    int64_t lag = 0, low, high;
    for (const struct topic *t = self->topics; t < self->topics + self->topic_count; t++) {
        for (int32_t number = 0; number < t->partition_count; number++) {
            int64_t next = t->partitions[number].next;
            if (t->partitions[number].name.type != CV_NULL && next >= 0 &&
                !rd_kafka_get_watermark_offsets(self->kafka, t->name.data, number, &low, &high))
                lag += high > next ? high - next : 0;
        }
    }
    cv_task_set_lag(self->task, lag);
}

static cv_status keep_house(struct reader *self, cv_error *err) {
    rd_kafka_poll(self->kafka, 0);
    if (self->login_refused) {
        cv_fail(err, CV_ERR_CONFIG, "could not log in to the source brokers: %s", self->trouble);
        return cv_hint(err, "Check " CONSUMER_PREFIX "sasl.mechanism and " CONSUMER_PREFIX
                            "sasl.jaas.config.");
    }
    time_t now = time(NULL);
    if (now >= self->survey_due && !self->surveying) {
        self->survey_due = now + SURVEY_INTERVAL_S;
        ask_for_survey(self);
        report_lag(self);
    }
    rd_kafka_event_t *answer = self->surveying ? rd_kafka_queue_poll(self->answers, 0) : NULL;
    if (!answer)
        return CV_OK;
    self->surveying = false;
    cv_status status = take_survey(self, answer, err);
    rd_kafka_event_destroy(answer);
    return status;
}

/* Reading. */

static void add_record(const struct topic *source, const rd_kafka_message_t *message, cv_str topic,
                       cv_batch *batch) {
    struct partition *partition = &source->partitions[message->partition];
    partition->next = message->offset + 1;
    cv_record *record = cv_batch_add(batch, topic);
    cv_record_set_raw(record, (cv_position){source->name, message->partition, message->offset},
                      cv_str_of(message->key, message->key_len),
                      cv_str_of(message->payload, message->len));
    cv_record_set_timestamp(record, rd_kafka_message_timestamp(message, NULL));
    cv_record_set_offset(record, partition->name,
                         offset_value(cv_batch_arena(batch), partition->next));

    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(message, &headers);
    if (code && code != RD_KAFKA_RESP_ERR__NOENT)
        cv_record_reject(record, "its headers are damaged: %s", rd_kafka_err2str(code));
    const char *name;
    const void *value;
    size_t size;
    for (size_t i = 0; !code && !rd_kafka_header_get_all(headers, i, &name, &value, &size); i++)
        cv_record_add_header(record, cv_cstr(name), NULL, cv_null())->datum.bytes =
            cv_str_of(value, size);
}

static cv_status take_event(struct reader *self, const struct topic *source,
                            const rd_kafka_message_t *message, cv_batch *batch, cv_error *err) {
    const char *text = rd_kafka_message_errstr(message);
    struct partition *partition = &source->partitions[message->partition];
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        /* Passes transaction markers, so that their expiry does not look like lost records. */
        if (message->offset > partition->next) {
            partition->next = message->offset;
            cv_batch_set_offset(batch, partition->name,
                                offset_value(cv_batch_arena(batch), partition->next));
        }
        return CV_OK;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
        cv_fail(
            err, CV_ERR_DATA,
            "offset %" PRId64 " is out of range in partition %" PRId32
            " of topic \"%s\": records expired before they were read, or the topic was replaced",
            partition->next, message->partition, source->name.data);
        return cv_hint(
            err,
            "To go on with what is there, stop the connector and alter or reset its offsets, or set " CONSUMER_PREFIX
            "auto.offset.reset=earliest.");
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return not_authorized(source->name.data, err);
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED: /* The client would skip these batches. */
        return cv_fail(err, CV_ERR_DATA, "could not read partition %" PRId32 " of topic \"%s\": %s",
                       message->partition, source->name.data, text);
    default: /* The client tries again. */
        cv_log(self->task, CV_LOG_WARN, "partition %" PRId32 " of topic \"%s\": %s",
               message->partition, source->name.data, text);
        return CV_OK;
    }
}

/* NULL for a message that is about none of this task's partitions. */
static const struct topic *topic_of(const struct reader *self, const rd_kafka_message_t *message) {
    for (const struct topic *t = self->topics; t < self->topics + self->topic_count; t++)
        if (t->handle == message->rkt)
            return message->partition >= 0 && message->partition < t->partition_count ? t : NULL;
    return NULL;
}

static void release_messages(struct reader *self, size_t end) {
    for (; self->released < end; self->released++)
        rd_kafka_message_destroy(self->messages[self->released]);
}

cv_status reader_poll(struct reader *self, cv_str topic, cv_batch *batch, cv_error *err) {
    release_messages(self, self->lent);
    if (keep_house(self, err) != CV_OK)
        return err->status;
    if (self->lent == self->message_count) {
        ssize_t got = rd_kafka_consume_batch_queue(self->fetched, 0, self->messages, MAX_MESSAGES);
        self->message_count = got > 0 ? (size_t)got : 0;
        self->lent = self->released = 0;
    }
    const struct topic *source = NULL;
    cv_status status = CV_OK;
    while (self->lent < self->message_count && !cv_batch_is_full(batch)) {
        const rd_kafka_message_t *message = self->messages[self->lent++];
        if (message->err || !source || source->handle != message->rkt)
            source = topic_of(self, message);
        if (source && message->err) {
            status = take_event(self, source, message, batch, err);
            break; /* An offset that it has set must not overtake later records. */
        }
        if (source)
            add_record(source, message, topic, batch);
    }
    eventfd_t signals;
    if (cv_batch_count(batch) == 0 &&
        cv_task_wait(self->task, self->event_fd, self->message_count > 0 ? 0 : IDLE_WAIT_MS))
        eventfd_read(self->event_fd, &signals);
    return status;
}

/* The client. */

static void on_log(const rd_kafka_t *kafka, int level, const char *facility, const char *text) {
    const struct reader *self = rd_kafka_opaque(kafka);
    /* A reset that the user has allowed still skips or repeats records. */
    bool reset = level <= LOG_WARNING && strcmp(facility, "OFFSET") == 0;
    cv_log(self->task, reset ? CV_LOG_WARN : CV_LOG_DEBUG, "%s", text);
}

static void on_error(rd_kafka_t *kafka, int code, const char *reason, void *opaque) {
    struct reader *self = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || self->login_refused)
        return;
    snprintf(self->trouble, sizeof self->trouble, "%s", reason);
    /* Once the credentials have worked, a refusal is more likely the brokers' trouble. */
    self->login_refused = code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !self->surveyed;
}

static cv_status open_client(struct reader *self, const cv_config *properties, cv_error *err) {
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, self);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    for (size_t i = 0; i < cv_config_count(properties); i++) {
        const char *key = cv_config_key_at(properties, i);
        if (rd_kafka_conf_set(conf, key, cv_config_value_at(properties, i), NULL, 0)) {
            rd_kafka_conf_destroy(conf);
            return cv_fail(err, CV_ERR_CONFIG, "the consumer refused its setting \"%s\"", key);
        }
    }
    self->kafka = rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof reason);
    if (!self->kafka) {
        rd_kafka_conf_destroy(conf);
        cv_fail(err, CV_ERR_CONFIG, "could not create the consumer: %s", reason);
        return cv_hint(err, "Check the settings that start with " CONSUMER_PREFIX);
    }
    const eventfd_t signal = 1;
    self->fetched = rd_kafka_queue_new(self->kafka);
    self->answers = rd_kafka_queue_new(self->kafka);
    rd_kafka_queue_io_event_enable(self->fetched, self->event_fd, &signal, sizeof signal);
    rd_kafka_queue_io_event_enable(self->answers, self->event_fd, &signal, sizeof signal);
    return CV_OK;
}

struct reader *reader_open(cv_task *task, cv_list topics, int32_t task_count,
                           const cv_config *properties, cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    struct reader *self = cv_arena_zero(arena, 1, sizeof *self);
    self->task = task;
    self->task_count = task_count;
    bool latest = cv_str_is(cv_cstr(cv_config_get(properties, "auto.offset.reset")), "latest");
    self->first_offset = latest ? RD_KAFKA_OFFSET_END : RD_KAFKA_OFFSET_BEGINNING;
    self->servers =
        cv_str_copy(arena, cv_cstr(cv_config_get(properties, "bootstrap.servers"))).data;
    self->topics = cv_arena_zero(arena, topics.count, sizeof *self->topics);
    self->topic_count = topics.count;
    for (size_t i = 0; i < topics.count; i++)
        self->topics[i].name = topics.items[i];
    self->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->event_fd < 0) {
        cv_fail(err, CV_ERR_RETRY, "could not create an event descriptor: %s", strerror(errno));
        return NULL;
    }
    if (open_client(self, properties, err) != CV_OK) {
        close(self->event_fd);
        return NULL;
    }
    return self;
}

void reader_close(struct reader *self) {
    if (!self)
        return;
    release_messages(self, self->message_count);
    for (struct topic *t = self->topics; t < self->topics + self->topic_count; t++) {
        for (int32_t number = 0; number < t->partition_count; number++)
            if (t->partitions[number].name.type != CV_NULL)
                rd_kafka_consume_stop(t->handle, number);
        if (t->handle)
            rd_kafka_topic_destroy(t->handle);
        free(t->partitions);
    }
    rd_kafka_queue_destroy(self->fetched);
    rd_kafka_queue_destroy(self->answers);
    rd_kafka_destroy(self->kafka);
    close(self->event_fd);
}
