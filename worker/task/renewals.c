/* renewals.c - asks for the ids of a consumer's topics, and compares them. */
#include "worker/task/renewals.h"

#include "worker/base/clock.h"
#include <stdlib.h>

static void ask(struct renewals *self, const struct consumer *consumer) {
    rd_kafka_t *kafka = consumer->client->kafka;
    const char **names = (const char **)cv_alloc(consumer->partition_count, sizeof *names);
    json_t *seen = json_object();
    size_t count = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        names[count] = consumer->partitions[i]->topic.data;
        json_object_set_new(seen, names[count], json_null());
        count = json_object_size(seen);
    }
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(names, count);
    self->answers = self->answers ? self->answers : rd_kafka_queue_new(kafka);
    rd_kafka_DescribeTopics(kafka, topics, NULL, self->answers);
    rd_kafka_TopicCollection_destroy(topics);
    json_decref(seen);
    free((void *)names);
    self->asking = true;
    self->ask_at = clock_after(consumer->subscription.period_ms);
}

/* One that has gone back by itself is in the new topic already. */
static void take_id(struct partition *partition, int64_t id) {
    partition->renewed = partition->topic_id && partition->topic_id != id && !partition->went_back;
    partition->topic_id = id;
    partition->went_back = false;
}

static cv_status take_answer(struct consumer *consumer, rd_kafka_event_t *answer, cv_error *err) {
    size_t count = 0;
    const rd_kafka_TopicDescription_t **topics =
        rd_kafka_event_error(answer) ? NULL : rd_kafka_DescribeTopics_result_topics(answer, &count);
    json_t *ids = json_object();
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_Uuid_t *id =
            topics[i] ? rd_kafka_TopicDescription_topic_id(topics[i]) : NULL;
        if (id)
            json_object_set_new(ids, rd_kafka_TopicDescription_name(topics[i]),
                                json_integer(rd_kafka_Uuid_most_significant_bits(id)));
    }
    cv_status status = CV_OK;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        int64_t id = json_integer_value(json_object_get(ids, partition->topic.data));
        if (id) /* A missing topic has none, nor has any on old brokers. */
            take_id(partition, id);
        if (partition->renewed)
            status = cv_fail(err, CV_ERR_RETRY,
                             "Topic %s was deleted and created again, and is read from its start",
                             partition->topic.data);
    }
    json_decref(ids);
    return status;
}

cv_status renewals_tend(struct renewals *self, struct consumer *consumer, cv_error *err) {
    rd_kafka_event_t *answer = self->asking ? rd_kafka_queue_poll(self->answers, 0) : NULL;
    cv_status status = answer ? take_answer(consumer, answer, err) : CV_OK;
    rd_kafka_event_destroy(answer);
    self->asking &= !answer;
    if (!self->asking && consumer->partition_count > 0 && clock_ms() >= self->ask_at)
        ask(self, consumer);
    return status;
}

void renewals_close(struct renewals *self) {
    if (self->answers)
        rd_kafka_queue_destroy(self->answers);
}
