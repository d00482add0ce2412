/* topic_ids.c - asks the source cluster for the ids of a task's topics. */
#include "connectors/mirror/topic_ids.h"

enum { ASK_EVERY_MS = 5000 };

static void ask(struct topic_ids *self) {
    cv_arena_reset(self->scratch);
    size_t count = cv_config_count(self->known);
    const char **names = (const char **)cv_arena_zero(self->scratch, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = cv_config_key_at(self->known, i);
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(names, count);
    self->asked = request_new(&self->source, self->scratch);
    rd_kafka_DescribeTopics(self->source.kafka, topics, self->asked->options, self->asked->queue);
    rd_kafka_TopicCollection_destroy(topics);
}

static cv_status take_answer(struct topic_ids *self, cv_error *err) {
    rd_kafka_event_t *answer = self->asked->answer;
    self->asked = NULL;
    self->ask_at = cv_clock_ms() + ASK_EVERY_MS;
    size_t count = 0;
    const rd_kafka_TopicDescription_t **found =
        rd_kafka_event_error(answer) ? NULL : rd_kafka_DescribeTopics_result_topics(answer, &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_Uuid_t *id = found[i] ? rd_kafka_TopicDescription_topic_id(found[i]) : NULL;
        if (!id || rd_kafka_Uuid_most_significant_bits(id) == 0)
            continue;
        const char *topic = rd_kafka_TopicDescription_name(found[i]);
        cv_str known = cv_cstr(cv_config_get(self->known, topic));
        if (known.size > 0 && !cv_str_is(known, rd_kafka_Uuid_base64str(id))) {
            cv_task_give_up(self->source.task);
            return cv_fail(err, CV_ERR_RETRY, "topic \"%s\" was deleted and created again", topic);
        }
        cv_config_set(self->known, topic, rd_kafka_Uuid_base64str(id));
    }
    return CV_OK;
}

cv_status topic_ids_open(struct topic_ids *self, cv_task *task, const struct settings *settings,
                         cv_feed *feeds, size_t count, cv_error *err) {
    if (count == 0)
        return CV_OK;
    if (cluster_open(&self->source, task, settings, SOURCE, err) != CV_OK)
        return err->status;
    self->known = cv_config_new();
    self->scratch = cv_arena_new();
    for (size_t i = 0; i < count; i++)
        cv_config_set(self->known, feeds[i].topic.data, "");
    ask(self);
    if (request_await(self->asked, err) != CV_OK || take_answer(self, err) != CV_OK)
        return cv_wrap(err, "could not look up the topics of the source cluster");
    for (size_t i = 0; i < count; i++)
        feeds[i].topic_id = cv_str_copy(cv_task_arena(task),
                                        cv_cstr(cv_config_get(self->known, feeds[i].topic.data)));
    return CV_OK;
}

cv_status topic_ids_tend(struct topic_ids *self, cv_error *err) {
    if (self->known && !self->asked && cv_clock_ms() >= self->ask_at)
        ask(self);
    if (self->asked)
        self->asked->answer = rd_kafka_queue_poll(self->asked->queue, 0);
    return self->asked && self->asked->answer ? take_answer(self, err) : CV_OK;
}

void topic_ids_close(struct topic_ids *self) {
    cv_arena_free(self->scratch);
    cv_config_free(self->known);
    cluster_close(&self->source);
}
