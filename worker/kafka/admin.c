/* admin.c - creates topics, and reads and changes the offsets of groups. */
#include "worker/kafka/admin.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/kafka/admin_call.h"
#include <stdio.h>

static void send_describe_topic(const struct call *call, const rd_kafka_AdminOptions_t *options,
                                rd_kafka_queue_t *queue) {
    const char *names[] = {call->name};
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(names, 1);
    rd_kafka_DescribeTopics(call->client->kafka, topics, options, queue);
    rd_kafka_TopicCollection_destroy(topics);
}

static cv_status read_describe_topic(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_TopicDescription_t **topics =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(event), &count);
    /* Whatever else is wrong, the attempt to create it will tell. */
    call->exists = count == 1 && !rd_kafka_error_code(rd_kafka_TopicDescription_error(topics[0]));
    return CV_OK;
}

static cv_status read_identity(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    struct topic_identity *identity = call->result;
    size_t count;
    const rd_kafka_TopicDescription_t **topics =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(event), &count);
    rd_kafka_resp_err_t code = count == 1
                                   ? rd_kafka_error_code(rd_kafka_TopicDescription_error(topics[0]))
                                   : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        return cv_fail(err, CV_ERR_CONFIG, "the brokers do not let this user see topic \"%s\"",
                       call->name);
    if (code)
        return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? CV_OK
                                                               : admin_judge(code, NULL, err);
    rd_kafka_TopicDescription_partitions(topics[0], &identity->partitions);
    const rd_kafka_Uuid_t *id = rd_kafka_TopicDescription_topic_id(topics[0]);
    if (rd_kafka_Uuid_most_significant_bits(id) || rd_kafka_Uuid_least_significant_bits(id))
        snprintf(identity->id, sizeof identity->id, "%s", rd_kafka_Uuid_base64str(id));
    return CV_OK;
}

cv_status admin_topic_identity(struct client *client, const char *topic, int timeout_ms,
                               struct topic_identity *identity, cv_error *err) {
    static const struct request describe = {send_describe_topic, read_identity};
    *identity = (struct topic_identity){0};
    struct call call = {client, clock_after(timeout_ms), topic, .result = identity};
    return admin_perform(&call, &describe, err);
}

static void send_create_topic(const struct call *call, const rd_kafka_AdminOptions_t *options,
                              rd_kafka_queue_t *queue) {
    const struct new_topic *spec = call->spec;
    rd_kafka_NewTopic_t *topic =
        rd_kafka_NewTopic_new(call->name, spec->partitions, spec->replication_factor, NULL, 0);
    for (size_t i = 0; spec->settings && i < cv_config_count(spec->settings); i++)
        rd_kafka_NewTopic_set_config(topic, cv_config_key_at(spec->settings, i),
                                     cv_config_value_at(spec->settings, i));
    rd_kafka_CreateTopics(call->client->kafka, &topic, 1, options, queue);
    rd_kafka_NewTopic_destroy(topic);
}

static cv_status read_create_topic(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_topic_result_t **topics =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
    if (count != 1)
        return admin_judge(RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    rd_kafka_resp_err_t code = rd_kafka_topic_result_error(topics[0]);
    if (!code)
        log_at(CLIENT_LOGGER, CV_LOG_INFO, "Created topic \"%s\"", call->name);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
        return CV_OK;
    return admin_judge(code, rd_kafka_topic_result_error_string(topics[0]), err);
}

/* librdkafka has limits of its own, and tells of them only by making no topic. */
static cv_status check_spec(const char *name, const struct new_topic *spec, cv_error *err) {
    char reason[256];
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(
        name, spec->partitions, spec->replication_factor, reason, sizeof reason);
    if (!topic)
        return admin_judge(RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, reason, err);
    rd_kafka_NewTopic_destroy(topic);
    return CV_OK;
}

cv_status admin_ensure_topic(struct client *admin, const char *topic, const struct new_topic *spec,
                             int timeout_ms, cv_error *err) {
    static const struct request describe = {send_describe_topic, read_describe_topic};
    static const struct request create = {send_create_topic, read_create_topic};
    struct call call = {admin, clock_after(timeout_ms), topic, .spec = spec};
    if (admin_perform(&call, &describe, err) == CV_OK &&
        (call.exists ||
         (check_spec(topic, spec, err) == CV_OK && admin_perform(&call, &create, err) == CV_OK)))
        return CV_OK;
    return cv_wrap(err, "could not create topic \"%s\"", topic);
}

/* Judges the answer about one group, and about each of its partitions. */
static cv_status judge_group(const rd_kafka_group_result_t **groups, size_t count, cv_error *err) {
    if (count != 1)
        return admin_judge(RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    const rd_kafka_error_t *error = rd_kafka_group_result_error(groups[0]);
    if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        return CV_OK;
    if (admin_judge_error(error, err) != CV_OK)
        return err->status;
    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(groups[0]);
    for (int i = 0; list && i < list->cnt; i++)
        if (admin_judge(list->elems[i].err, NULL, err) != CV_OK)
            return cv_wrap(err, "partition %d of topic \"%s\"", list->elems[i].partition,
                           list->elems[i].topic);
    return CV_OK;
}

static void send_list_offsets(const struct call *call, const rd_kafka_AdminOptions_t *options,
                              rd_kafka_queue_t *queue) {
    rd_kafka_ListConsumerGroupOffsets_t *list =
        rd_kafka_ListConsumerGroupOffsets_new(call->name, NULL);
    rd_kafka_ListConsumerGroupOffsets(call->client->kafka, &list, 1, options, queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(list);
}

static cv_status read_list_offsets(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_group_result_t **groups = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(event), &count);
    if (judge_group(groups, count, err) != CV_OK)
        return err->status;
    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(groups[0]);
    call->partitions = list ? rd_kafka_topic_partition_list_copy(list) : NULL;
    return CV_OK;
}

cv_status admin_group_offsets(struct client *admin, const char *group, int timeout_ms,
                              cv_arena *arena, cv_position **offsets, size_t *count,
                              cv_error *err) {
    static const struct request list = {send_list_offsets, read_list_offsets};
    struct call call = {admin, clock_after(timeout_ms), .name = group};
    *offsets = NULL;
    *count = 0;
    if (admin_perform(&call, &list, err) != CV_OK)
        return cv_wrap(err, "could not read the offsets of group \"%s\"", group);
    if (!call.partitions)
        return CV_OK;
    rd_kafka_topic_partition_list_sort(call.partitions, NULL, NULL);
    *offsets = cv_arena_zero(arena, call.partitions->cnt, sizeof **offsets);
    for (int i = 0; i < call.partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *found = &call.partitions->elems[i];
        if (found->offset >= 0)
            (*offsets)[(*count)++] = (cv_position){cv_str_copy(arena, cv_cstr(found->topic)),
                                                   found->partition, found->offset};
    }
    rd_kafka_topic_partition_list_destroy(call.partitions);
    return CV_OK;
}

static void send_set_offsets(const struct call *call, const rd_kafka_AdminOptions_t *options,
                             rd_kafka_queue_t *queue) {
    rd_kafka_AlterConsumerGroupOffsets_t *change =
        rd_kafka_AlterConsumerGroupOffsets_new(call->name, call->partitions);
    rd_kafka_AlterConsumerGroupOffsets(call->client->kafka, &change, 1, options, queue);
    rd_kafka_AlterConsumerGroupOffsets_destroy(change);
}

static cv_status read_set_offsets(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_group_result_t **groups = rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(event), &count);
    return judge_group(groups, count, err);
}

static void send_delete_offsets(const struct call *call, const rd_kafka_AdminOptions_t *options,
                                rd_kafka_queue_t *queue) {
    rd_kafka_DeleteConsumerGroupOffsets_t *change =
        rd_kafka_DeleteConsumerGroupOffsets_new(call->name, call->partitions);
    rd_kafka_DeleteConsumerGroupOffsets(call->client->kafka, &change, 1, options, queue);
    rd_kafka_DeleteConsumerGroupOffsets_destroy(change);
}

static cv_status read_delete_offsets(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_group_result_t **groups = rd_kafka_DeleteConsumerGroupOffsets_result_groups(
        rd_kafka_event_DeleteConsumerGroupOffsets_result(event), &count);
    return judge_group(groups, count, err);
}

/* Sends either the offsets that are to be set, or those that are to be deleted. */
static cv_status alter_some(struct call *call, const cv_position *offsets, size_t count,
                            bool deleting, cv_error *err) {
    static const struct request set = {send_set_offsets, read_set_offsets};
    static const struct request delete = {send_delete_offsets, read_delete_offsets};
    cv_arena *arena = cv_arena_new();
    call->partitions = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < count; i++)
        if ((offsets[i].offset == CV_NONE) == deleting)
            rd_kafka_topic_partition_list_add(
                call->partitions, cv_str_copy(arena, offsets[i].topic).data, offsets[i].partition)
                ->offset = offsets[i].offset;
    cv_status status =
        call->partitions->cnt ? admin_perform(call, deleting ? &delete : &set, err) : CV_OK;
    rd_kafka_topic_partition_list_destroy(call->partitions);
    cv_arena_free(arena);
    return status;
}

cv_status admin_alter_group(struct client *admin, const char *group, const cv_position *offsets,
                            size_t count, int timeout_ms, cv_error *err) {
    struct call call = {admin, clock_after(timeout_ms), .name = group};
    if (alter_some(&call, offsets, count, false, err) != CV_OK ||
        alter_some(&call, offsets, count, true, err) != CV_OK)
        return cv_wrap(err, "could not change the offsets of group \"%s\"", group);
    return CV_OK;
}

static void send_describe_group(const struct call *call, const rd_kafka_AdminOptions_t *options,
                                rd_kafka_queue_t *queue) {
    const char *names[] = {call->name};
    rd_kafka_DescribeConsumerGroups(call->client->kafka, names, 1, options, queue);
}

static cv_status read_describe_group(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_ConsumerGroupDescription_t **groups =
        rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(event), &count);
    if (count != 1)
        return admin_judge(RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    const rd_kafka_error_t *error = rd_kafka_ConsumerGroupDescription_error(groups[0]);
    call->exists = rd_kafka_ConsumerGroupDescription_member_count(groups[0]) > 0;
    return rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND
               ? CV_OK
               : admin_judge_error(error, err);
}

cv_status admin_expect_empty_group(struct client *client, const char *group, int timeout_ms,
                                   cv_error *err) {
    static const struct request describe = {send_describe_group, read_describe_group};
    struct call call = {client, clock_after(timeout_ms), .name = group};
    if (admin_perform(&call, &describe, err) != CV_OK)
        return cv_wrap(err, "could not describe group \"%s\"", group);
    if (!call.exists)
        return CV_OK;
    cv_fail(err, CV_ERR_RETRY, "group \"%s\" has members, so the connector is running elsewhere",
            group);
    return cv_hint(err, "Stop it there. One that was killed leaves after its session.timeout.ms.");
}

static void send_delete_group(const struct call *call, const rd_kafka_AdminOptions_t *options,
                              rd_kafka_queue_t *queue) {
    rd_kafka_DeleteGroup_t *group = rd_kafka_DeleteGroup_new(call->name);
    rd_kafka_DeleteGroups(call->client->kafka, &group, 1, options, queue);
    rd_kafka_DeleteGroup_destroy(group);
}

static cv_status read_delete_group(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    size_t count;
    const rd_kafka_group_result_t **groups =
        rd_kafka_DeleteGroups_result_groups(rd_kafka_event_DeleteGroups_result(event), &count);
    return judge_group(groups, count, err);
}

cv_status admin_delete_group(struct client *admin, const char *group, int timeout_ms,
                             cv_error *err) {
    static const struct request delete = {send_delete_group, read_delete_group};
    struct call call = {admin, clock_after(timeout_ms), .name = group};
    if (admin_perform(&call, &delete, err) != CV_OK)
        return cv_wrap(err, "could not delete group \"%s\"", group);
    return CV_OK;
}
