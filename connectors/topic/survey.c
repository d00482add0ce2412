/* survey.c - asks the brokers which partitions there are. */
#include "connectors/topic/survey.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>

enum { INTERVAL_MS = 2000, TIMEOUT_MS = 5000 };

struct topic {
    cv_str name;
    cv_str id; /* Empty until it is known; brokers before Kafka 2.8 give none. */
    int32_t partition_count;
    bool warned_missing;
};

struct survey {
    cv_task *task;
    cv_reader *reader;
    rd_kafka_t *kafka;
    rd_kafka_queue_t *answers;
    cv_str destination;
    int32_t task_count;
    struct topic *topics;
    size_t topic_count;

    int64_t due;
    bool asking;
    bool run_wanted, asked_for_run, strict;
};

static cv_status add_partition(struct survey *self, const struct topic *topic, int32_t number,
                               cv_error *err) {
    cv_value *pairs = cv_values_new(cv_task_arena(self->task), 4);
    pairs[0] = cv_string(cv_cstr("partition"));
    pairs[1] = cv_int64(number);
    pairs[2] = cv_string(cv_cstr("topic"));
    pairs[3] = cv_string(topic->name);
    cv_feed feed = {.topic = topic->name,
                    .partition = number,
                    .name = cv_container(CV_MAP, pairs, 2),
                    .to_topic = self->destination,
                    .to_partition = CV_NONE,
                    .topic_id = topic->id};
    return cv_reader_add(self->reader, &feed, err);
}

/* Positions mean nothing in a new topic of the same name. A restart judges the stored ones. */
static cv_status take_id(struct survey *self, struct topic *topic, const rd_kafka_Uuid_t *uuid,
                         cv_error *err) {
    if (!uuid ||
        !(rd_kafka_Uuid_most_significant_bits(uuid) | rd_kafka_Uuid_least_significant_bits(uuid)))
        return CV_OK;
    cv_str id = cv_cstr(rd_kafka_Uuid_base64str(uuid));
    if (topic->id.size == 0)
        topic->id = cv_str_copy(cv_task_arena(self->task), id);
    if (cv_str_equal(topic->id, id))
        return CV_OK;
    cv_task_give_up(self->task);
    return cv_fail(err, CV_ERR_RETRY, "topic \"%s\" was deleted and created again",
                   topic->name.data);
}

static cv_status take_description(struct survey *self, struct topic *topic,
                                  const rd_kafka_TopicDescription_t *description, cv_error *err) {
    rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(description));
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        cv_fail(err, CV_ERR_CONFIG, "the brokers do not show topic \"%s\"", topic->name.data);
        return cv_hint(err,
                       "Grant Read on it to the consumer's principal, or correct source.topics.");
    }
    bool missing = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (missing && self->strict) {
        cv_fail(err, CV_ERR_CONFIG, "topic \"%s\" does not exist", topic->name.data);
        return cv_hint(err, "Create it, or correct source.topics.");
    }
    if (missing && !topic->warned_missing)
        cv_log(self->task, CV_LOG_WARN, "topic \"%s\" does not exist: waiting for it.",
               topic->name.data);
    topic->warned_missing = missing;
    if (!code &&
        take_id(self, topic, rd_kafka_TopicDescription_topic_id(description), err) != CV_OK)
        return err->status;
    size_t count = 0;
    rd_kafka_TopicDescription_partitions(description, &count);
    /* A partition's task follows from its number alone, so a new one moves no other. */
    for (; topic->partition_count < (int32_t)count; topic->partition_count++)
        if ((topic - self->topics + topic->partition_count) % self->task_count ==
                cv_task_number(self->task) &&
            add_partition(self, topic, topic->partition_count, err) != CV_OK)
            return err->status;
    return CV_OK;
}

static cv_status take_answer(struct survey *self, rd_kafka_event_t *answer, cv_error *err) {
    if (rd_kafka_event_error(answer)) {
        if (cv_client_trouble(cv_reader_client(self->reader), err) == CV_OK)
            cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_event_error_string(answer));
        return cv_wrap(err, "could not look up the source topics");
    }
    size_t count;
    const rd_kafka_TopicDescription_t **descriptions =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(answer), &count);
    /* They come in the order asked. */
    for (size_t i = 0; i < count && i < self->topic_count; i++)
        if (descriptions[i] &&
            take_description(self, &self->topics[i], descriptions[i], err) != CV_OK)
            return err->status;
    if (self->asked_for_run) {
        self->run_wanted = false;
        cv_reader_begin_run(self->reader);
    }
    return CV_OK;
}

static void ask(struct survey *self) {
    const char **names = (const char **)cv_alloc(self->topic_count, sizeof *names);
    for (size_t i = 0; i < self->topic_count; i++)
        names[i] = self->topics[i].name.data;
    rd_kafka_TopicCollection_t *topics =
        rd_kafka_TopicCollection_of_topic_names(names, self->topic_count);
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(self->kafka, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, TIMEOUT_MS, NULL, 0);
    rd_kafka_DescribeTopics(self->kafka, topics, options, self->answers);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_TopicCollection_destroy(topics);
    free((void *)names);
    self->asking = true;
    self->asked_for_run = self->run_wanted;
    self->due = cv_clock_ms() + INTERVAL_MS;
}

cv_status survey_tend(struct survey *self, cv_error *err) {
    rd_kafka_event_t *answer = self->asking ? rd_kafka_queue_poll(self->answers, 0) : NULL;
    cv_status status = CV_OK;
    if (answer) {
        self->asking = false;
        status = take_answer(self, answer, err);
        rd_kafka_event_destroy(answer);
    }
    if (!self->asking && cv_clock_ms() >= self->due)
        ask(self);
    return status;
}

void survey_begin_run(struct survey *self, bool strict) {
    self->run_wanted = true;
    self->strict = strict;
    self->due = 0;
}

static void wake(rd_kafka_t *kafka, void *task) { cv_task_wake(task); }

struct survey *survey_new(cv_task *task, cv_reader *reader, cv_list topics, cv_str destination,
                          int32_t task_count) {
    cv_arena *arena = cv_task_arena(task);
    struct survey *self = cv_arena_alloc(arena, sizeof *self);
    *self = (struct survey){
        .task = task,
        .reader = reader,
        .kafka = cv_client_handle(cv_reader_client(reader)),
        .destination = destination,
        .task_count = task_count,
        .topics = cv_arena_zero(arena, topics.count, sizeof *self->topics),
        .topic_count = topics.count,
    };
    for (size_t i = 0; i < topics.count; i++)
        self->topics[i].name = topics.items[i];
    self->answers = rd_kafka_queue_new(self->kafka);
    rd_kafka_queue_cb_event_enable(self->answers, wake, task);
    return self;
}

void survey_free(struct survey *self) {
    if (self)
        rd_kafka_queue_destroy(self->answers);
}
