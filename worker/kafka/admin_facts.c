/* admin_facts.c - asks about a topic's shape and its ends. */
#include "worker/base/clock.h"
#include "worker/kafka/admin_call.h"
#include <stdio.h>

#define METADATA_MS 500

/* The topic's partitions, or 0. It also renews what the client knows of them. */
static size_t count_partitions(struct client *client, const char *topic) {
    rd_kafka_topic_t *handle = rd_kafka_topic_new(client->kafka, topic, NULL);
    const rd_kafka_metadata_t *metadata;
    size_t count = 0;
    if (handle && !rd_kafka_metadata(client->kafka, 0, handle, &metadata, METADATA_MS)) {
        if (metadata->topic_cnt == 1 && !metadata->topics[0].err)
            count = (size_t)metadata->topics[0].partition_cnt;
        rd_kafka_metadata_destroy(metadata);
    }
    if (handle)
        rd_kafka_topic_destroy(handle);
    return count;
}

static void send_describe_policy(const struct call *call, const rd_kafka_AdminOptions_t *options,
                                 rd_kafka_queue_t *queue) {
    rd_kafka_ConfigResource_t *topic =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, call->name);
    rd_kafka_DescribeConfigs(call->client->kafka, &topic, 1, options, queue);
    rd_kafka_ConfigResource_destroy(topic);
}

static cv_status read_describe_policy(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    struct topic_facts *facts = call->result;
    size_t count;
    const rd_kafka_ConfigResource_t **topics = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(event), &count);
    rd_kafka_resp_err_t code =
        count == 1 ? rd_kafka_ConfigResource_error(topics[0]) : RD_KAFKA_RESP_ERR__BAD_MSG;
    facts->partitions = count_partitions(call->client, call->name);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || facts->partitions == 0)
        return cv_fail(err, CV_ERR_RETRY,
                       "the brokers do not know it, or do not let this user see it");
    if (code)
        return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ? CV_OK
                                                                    : admin_judge(code, NULL, err);
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topics[0], &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), "cleanup.policy") == 0 &&
            rd_kafka_ConfigEntry_value(entries[i]))
            snprintf(facts->cleanup_policy, sizeof facts->cleanup_policy, "%s",
                     rd_kafka_ConfigEntry_value(entries[i]));
    return CV_OK;
}

cv_status admin_topic_facts(struct client *admin, const char *topic, int timeout_ms,
                            struct topic_facts *facts, cv_error *err) {
    static const struct request describe = {send_describe_policy, read_describe_policy};
    *facts = (struct topic_facts){0};
    struct call call = {admin, clock_after(timeout_ms), topic, .result = facts};
    return admin_perform(&call, &describe, err) == CV_OK
               ? CV_OK
               : cv_wrap(err, "could not describe topic \"%s\"", topic);
}

static void send_list_ends(const struct call *call, const rd_kafka_AdminOptions_t *options,
                           rd_kafka_queue_t *queue) {
    rd_kafka_ListOffsets(call->client->kafka, call->partitions, options, queue);
}

/* Whatever is wrong with one partition passes when its leader settles. */
static cv_status read_list_ends(struct call *call, rd_kafka_event_t *event, cv_error *err) {
    int64_t *ends = call->result;
    size_t count;
    const rd_kafka_ListOffsetsResultInfo_t **infos =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(event), &count);
    rd_kafka_resp_err_t code = count == (size_t)call->partitions->cnt ? RD_KAFKA_RESP_ERR_NO_ERROR
                                                                      : RD_KAFKA_RESP_ERR__PARTIAL;
    for (size_t i = 0; i < count && !code; i++) {
        const rd_kafka_topic_partition_t *end =
            rd_kafka_ListOffsetsResultInfo_topic_partition(infos[i]);
        code = end->offset < 0 && !end->err ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE : end->err;
        if (end->partition >= 0 && (size_t)end->partition < count)
            ends[end->partition] = end->offset;
    }
    if (admin_judge(code, NULL, err) != CV_ERR_FATAL &&
        code != RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE)
        return code ? err->status : CV_OK;
    count_partitions(call->client, call->name);
    return err->status = CV_ERR_RETRY;
}

cv_status admin_end_offsets(struct client *client, const char *topic, size_t count, int timeout_ms,
                            int64_t *ends, cv_error *err) {
    static const struct request list = {send_list_ends, read_list_ends};
    struct call call = {client, clock_after(timeout_ms), topic, .result = ends,
                        .partitions = rd_kafka_topic_partition_list_new((int)count)};
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(call.partitions, topic, (int32_t)i)->offset =
            RD_KAFKA_OFFSET_SPEC_LATEST;
    cv_status status = admin_perform(&call, &list, err);
    rd_kafka_topic_partition_list_destroy(call.partitions);
    if (status == CV_ERR_FATAL) { /* The whole request failed, as it does while leaders move. */
        count_partitions(client, topic);
        status = err->status = CV_ERR_RETRY;
    }
    return status;
}

static cv_status find_edges(struct client *client, const char *topic, size_t count, int64_t edge,
                            int64_t deadline, int64_t *offsets, cv_error *err) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, topic, (int32_t)i)->offset = edge;
    rd_kafka_resp_err_t code =
        count > 0 ? rd_kafka_offsets_for_times(client->kafka, list, clock_left(deadline, INT32_MAX))
                  : RD_KAFKA_RESP_ERR_NO_ERROR;
    for (const rd_kafka_topic_partition_t *each = list->elems; !code && count-- > 0; each++) {
        code = each->offset < 0 && !each->err ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE : each->err;
        offsets[each->partition] = each->offset;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return code ? cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_err2str(code)) : CV_OK;
}

/* rd_kafka_query_watermark_offsets can forget that its request for the start failed, and then
 * reports the partition as empty. */
cv_status admin_held_offsets(struct client *client, const char *topic, size_t count, int timeout_ms,
                             int64_t *starts, int64_t *ends, cv_error *err) {
    int64_t deadline = clock_after(timeout_ms);
    if (find_edges(client, topic, count, RD_KAFKA_OFFSET_BEGINNING, deadline, starts, err) != CV_OK)
        return err->status;
    return find_edges(client, topic, count, RD_KAFKA_OFFSET_END, deadline, ends, err);
}
