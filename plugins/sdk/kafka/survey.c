/* survey.c - asks the brokers for the ids and the partitions of some topics. */
#include "plugins/sdk/kafka/survey.h"

#include <stdlib.h>

enum { INTERVAL_MS = 2000, TIMEOUT_MS = 5000 };

static cv_status take_id(struct survey *self, struct topic_facts *topic,
                         const rd_kafka_Uuid_t *uuid, cv_error *err) {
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

/* It matters only while the facts are waited for: what is being read can go on without them. */
static cv_status no_answer(const struct survey *self, const char *reason, cv_error *err) {
    if (self->state == FACTS_KNOWN)
        return CV_OK;
    if (cv_client_trouble(self->client, err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "%s", reason);
    return cv_wrap(err, "could not look up the source topics");
}

static cv_status take_absence(struct survey *self, struct topic_facts *topic, cv_error *err) {
    if (self->strict) {
        cv_fail(err, CV_ERR_CONFIG, "topic \"%s\" does not exist", topic->name.data);
        return cv_hint(err, "Create it, or leave it out. A single run does not wait for it.");
    }
    if (!topic->warned_missing)
        cv_log(self->task, CV_LOG_WARN, "topic \"%s\" does not exist: waiting for it.",
               topic->name.data);
    topic->warned_missing = true;
    topic->partition_count = 0;
    return CV_OK;
}

static cv_status take_description(struct survey *self, struct topic_facts *topic,
                                  const rd_kafka_TopicDescription_t *description, cv_error *err) {
    rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(description));
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        cv_fail(err, CV_ERR_CONFIG, "the brokers do not show topic \"%s\"", topic->name.data);
        return cv_hint(err,
                       "Grant Read on it to the consumer's principal, or leave the topic out.");
    }
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return take_absence(self, topic, err);
    if (code)
        return no_answer(self, rd_kafka_err2str(code), err);
    size_t count = 0;
    rd_kafka_TopicDescription_partitions(description, &count);
    topic->partition_count = (int32_t)count;
    topic->warned_missing = false;
    return take_id(self, topic, rd_kafka_TopicDescription_topic_id(description), err);
}

static cv_status take_answer(struct survey *self, rd_kafka_event_t *answer, cv_error *err) {
    if (rd_kafka_event_error(answer))
        return no_answer(self, rd_kafka_event_error_string(answer), err);
    size_t count;
    const rd_kafka_TopicDescription_t **descriptions =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(answer), &count);
    /* They come in the order asked. */
    for (size_t i = 0; i < count && i < self->topic_count; i++)
        if (descriptions[i] &&
            take_description(self, self->topics[i], descriptions[i], err) != CV_OK)
            return err->status;
    if (self->state == FACTS_ASKED)
        self->state = FACTS_KNOWN;
    return CV_OK;
}

static void ask(struct survey *self) {
    rd_kafka_t *kafka = cv_client_handle(self->client);
    const char **names = (const char **)cv_alloc(self->topic_count, sizeof *names);
    for (size_t i = 0; i < self->topic_count; i++)
        names[i] = self->topics[i]->name.data;
    rd_kafka_TopicCollection_t *topics =
        rd_kafka_TopicCollection_of_topic_names(names, self->topic_count);
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(kafka, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, TIMEOUT_MS, NULL, 0);
    rd_kafka_DescribeTopics(kafka, topics, options, self->answers);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_TopicCollection_destroy(topics);
    free((void *)names);
    self->asking = true;
    self->due = cv_clock_ms() + INTERVAL_MS;
    if (self->state == FACTS_WANTED)
        self->state = FACTS_ASKED;
}

cv_status survey_tend(struct survey *self, bool *news, cv_error *err) {
    rd_kafka_event_t *answer = self->asking ? rd_kafka_queue_poll(self->answers, 0) : NULL;
    cv_status status = CV_OK;
    if (answer) {
        self->asking = false;
        *news = true;
        status = take_answer(self, answer, err);
        rd_kafka_event_destroy(answer);
    }
    if (!self->asking && (self->state == FACTS_WANTED || cv_clock_ms() >= self->due))
        ask(self);
    return status;
}

void survey_renew(struct survey *self, bool strict) {
    self->state = FACTS_WANTED;
    self->strict = strict;
}

void survey_add(struct survey *self, struct topic_facts *topic) {
    self->topics = cv_realloc(self->topics, self->topic_count + 1, sizeof(struct topic_facts *));
    self->topics[self->topic_count++] = topic;
    self->state = FACTS_WANTED;
}

static void wake(rd_kafka_t *kafka, void *task) { cv_task_wake(task); }

void survey_open(struct survey *self, cv_task *task, const cv_client *client) {
    *self = (struct survey){
        .task = task, .client = client, .answers = rd_kafka_queue_new(cv_client_handle(client))};
    rd_kafka_queue_cb_event_enable(self->answers, wake, task);
}

void survey_close(struct survey *self) {
    rd_kafka_queue_destroy(self->answers);
    free((void *)self->topics);
}
