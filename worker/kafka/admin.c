/* admin.c - librdkafka's admin requests, made blocking, with retries and our errors. */
#include "worker/kafka/admin.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/kafka/health.h"
#include <poll.h>

enum { CHECK_EVERY_MS = 50, RETRY_AFTER_MS = 100 };

/* One request, which is sent again until it succeeds, fails for good or runs out of time. */
struct call {
    struct client *client;
    int64_t deadline;
    const char *name; /* Of the topic or group. */
    const struct new_topic *spec;
    rd_kafka_topic_partition_list_t *partitions; /* Sent, or received. */
    bool exists;
};

struct request {
    void (*send)(const struct call *, const rd_kafka_AdminOptions_t *, rd_kafka_queue_t *);
    cv_status (*read)(struct call *, rd_kafka_event_t *, cv_error *);
};

static cv_status judge(rd_kafka_resp_err_t code, const char *reason, cv_error *err) {
    if (!code)
        return CV_OK;
    cv_fail(err, CV_ERR_FATAL, "%s", reason && *reason ? reason : rd_kafka_err2str(code));
    switch (code) {
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__DESTROY_BROKER:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED:
        return err->status = CV_ERR_RETRY;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Grant the admin client's user an ACL for it.");
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
        err->status = CV_ERR_CONFIG;
        return cv_hint(
            err,
            "Use a replication factor no higher than the number of brokers, or -1 for their default.");
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Correct the topic's name or settings, or create it yourself.");
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_NON_EMPTY_GROUP:
    case RD_KAFKA_RESP_ERR_GROUP_SUBSCRIBED_TO_TOPIC:
        return cv_hint(err, "The group still has members. Stop them, and try again.");
    default:
        return CV_ERR_FATAL;
    }
}

static cv_status judge_error(const rd_kafka_error_t *error, cv_error *err) {
    return error ? judge(rd_kafka_error_code(error), rd_kafka_error_string(error), err) : CV_OK;
}

static cv_status no_answer(struct client *client, cv_error *err) {
    return client_trouble(client, err) != CV_OK ? err->status : health_silence(client->health, err);
}

static bool is_refused(struct client *client, cv_error *err) {
    return client_trouble(client, err) == CV_ERR_CONFIG;
}

static cv_status attempt(struct call *call, const struct request *request, cv_error *err) {
    rd_kafka_t *kafka = call->client->kafka;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(kafka);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(kafka, RD_KAFKA_ADMIN_OP_ANY);
    /* A little later than our own deadline, whose error says more. */
    rd_kafka_AdminOptions_set_request_timeout(options, clock_left(call->deadline, 3000000) + 1000,
                                              NULL, 0);
    request->send(call, options, queue);
    rd_kafka_AdminOptions_destroy(options);

    rd_kafka_event_t *event;
    do
        event = rd_kafka_queue_poll(queue, clock_left(call->deadline, CHECK_EVERY_MS));
    while (!event && clock_ms() < call->deadline && !is_refused(call->client, err));
    cv_status status;
    if (!event)
        status = no_answer(call->client, err);
    else if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        status = CV_OK; /* It has no offsets to list or delete. */
    else if (rd_kafka_event_error(event))
        status = judge(rd_kafka_event_error(event), rd_kafka_event_error_string(event), err);
    else
        status = request->read(call, event, err);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    return status;
}

static cv_status perform(struct call *call, const struct request *request, cv_error *err) {
    cv_status status;
    while ((status = attempt(call, request, err)) == CV_ERR_RETRY &&
           clock_ms() + RETRY_AFTER_MS < call->deadline)
        poll(NULL, 0, RETRY_AFTER_MS);
    cv_error trouble;
    if (status == CV_ERR_RETRY && client_trouble(call->client, &trouble) != CV_OK)
        *err = trouble;
    return status == CV_OK ? CV_OK : err->status;
}

cv_status admin_cluster_id(struct client *admin, int timeout_ms, char **id, cv_error *err) {
    int64_t start = clock_ms(), deadline = clock_after(timeout_ms);
    char *known;
    /* A new client asks for metadata by itself, but nothing wakes a waiter when it has no topics.
     */
    while (!(known = rd_kafka_clusterid(admin->kafka, 0))) {
        if (clock_ms() >= deadline || is_refused(admin, err))
            return no_answer(admin, err);
        int64_t pause = 1 + (clock_ms() - start) / 8;
        poll(NULL, 0, clock_left(deadline, pause < CHECK_EVERY_MS ? (int)pause : CHECK_EVERY_MS));
    }
    *id = cv_strdup(cv_cstr(known));
    rd_kafka_mem_free(admin->kafka, known);
    return CV_OK;
}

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
        return judge(RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    rd_kafka_resp_err_t code = rd_kafka_topic_result_error(topics[0]);
    if (!code)
        log_at(CLIENT_LOGGER, CV_LOG_INFO, "Created topic \"%s\"", call->name);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
        return CV_OK;
    return judge(code, rd_kafka_topic_result_error_string(topics[0]), err);
}

/* librdkafka has limits of its own, and tells of them only by making no topic. */
static cv_status check_spec(const char *name, const struct new_topic *spec, cv_error *err) {
    char reason[256];
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(
        name, spec->partitions, spec->replication_factor, reason, sizeof reason);
    if (!topic)
        return judge(RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, reason, err);
    rd_kafka_NewTopic_destroy(topic);
    return CV_OK;
}

cv_status admin_ensure_topic(struct client *admin, const char *topic, const struct new_topic *spec,
                             int timeout_ms, cv_error *err) {
    static const struct request describe = {send_describe_topic, read_describe_topic};
    static const struct request create = {send_create_topic, read_create_topic};
    struct call call = {admin, clock_after(timeout_ms), topic, .spec = spec};
    if (perform(&call, &describe, err) == CV_OK &&
        (call.exists ||
         (check_spec(topic, spec, err) == CV_OK && perform(&call, &create, err) == CV_OK)))
        return CV_OK;
    return cv_wrap(err, "could not create topic \"%s\"", topic);
}

/* Judges the answer about one group, and about each of its partitions. */
static cv_status judge_group(const rd_kafka_group_result_t **groups, size_t count, cv_error *err) {
    if (count != 1)
        return judge(RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err);
    const rd_kafka_error_t *error = rd_kafka_group_result_error(groups[0]);
    if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        return CV_OK;
    if (judge_error(error, err) != CV_OK)
        return err->status;
    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(groups[0]);
    for (int i = 0; list && i < list->cnt; i++)
        if (judge(list->elems[i].err, NULL, err) != CV_OK)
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
    if (perform(&call, &list, err) != CV_OK)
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
        call->partitions->cnt ? perform(call, deleting ? &delete : &set, err) : CV_OK;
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
    if (perform(&call, &delete, err) != CV_OK)
        return cv_wrap(err, "could not delete group \"%s\"", group);
    return CV_OK;
}
