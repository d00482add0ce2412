/* topic_ids.c - asks the source cluster for the ids of a task's topics. */
#include "connectors/mirror/topic_ids.h"

/* `ids` has the topics as its keys, and gets their ids as its values. */
static cv_status describe(const struct cluster *source, cv_config *ids, cv_arena *arena,
                          cv_error *err) {
    size_t count = cv_config_count(ids);
    const char **names = (const char **)cv_arena_zero(arena, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = cv_config_key_at(ids, i);
    rd_kafka_TopicCollection_t *asked = rd_kafka_TopicCollection_of_topic_names(names, count);
    struct request *request = request_new(source, arena);
    rd_kafka_DescribeTopics(source->kafka, asked, request->options, request->queue);
    rd_kafka_TopicCollection_destroy(asked);
    if (request_await(request, err) != CV_OK)
        return cv_wrap(err, "could not look up the topics of the source cluster");
    const rd_kafka_TopicDescription_t **found =
        rd_kafka_DescribeTopics_result_topics(request->answer, &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_Uuid_t *id = found[i] ? rd_kafka_TopicDescription_topic_id(found[i]) : NULL;
        if (id && rd_kafka_Uuid_most_significant_bits(id) != 0)
            cv_config_set(ids, rd_kafka_TopicDescription_name(found[i]),
                          rd_kafka_Uuid_base64str(id));
    }
    return CV_OK;
}

cv_status find_topic_ids(cv_task *task, const struct settings *settings, cv_feed *feeds,
                         size_t count, cv_error *err) {
    struct cluster source;
    if (count == 0)
        return CV_OK;
    if (cluster_open(&source, task, settings, SOURCE, err) != CV_OK)
        return err->status;
    cv_config *ids = cv_config_new();
    for (size_t i = 0; i < count; i++)
        cv_config_set(ids, feeds[i].topic.data, "");
    cv_arena *scratch = cv_arena_new();
    cv_status status = describe(&source, ids, scratch, err);
    for (size_t i = 0; i < count; i++)
        feeds[i].topic_id =
            cv_str_copy(cv_task_arena(task), cv_cstr(cv_config_get(ids, feeds[i].topic.data)));
    cv_arena_free(scratch);
    cv_config_free(ids);
    cluster_close(&source);
    return status;
}
