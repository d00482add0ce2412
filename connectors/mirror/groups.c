/* groups.c - the admin requests about consumer groups. */
#include "connectors/mirror/groups.h"

#include <stdlib.h>

enum { ESCAPE = 0x7F };

static cv_status judge(const rd_kafka_error_t *error, cv_error *err) {
    return error ? request_judge(rd_kafka_error_code(error), rd_kafka_error_string(error), err)
                 : CV_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const cv_str *)a)->data, ((const cv_str *)b)->data);
}

static cv_status await_listing(struct request *request, cv_error *err) {
    if (request_await(request, err) != CV_OK)
        return err->status;
    size_t count; /* Each broker lists its own groups, so one failure hides some. */
    const rd_kafka_error_t **errors =
        rd_kafka_ListConsumerGroups_result_errors(request->answer, &count);
    return count > 0 ? judge(errors[0], err) : CV_OK;
}

cv_status groups_list(const struct cluster *cluster, const struct filter *filter, cv_arena *arena,
                      cv_list *groups, cv_error *err) {
    if (cluster_reach(cluster, arena, err) != CV_OK)
        return err->status;
    struct request *request = request_new(cluster, arena);
    rd_kafka_ListConsumerGroups(cluster->kafka, request->options, request->queue);
    if (await_listing(request, err) != CV_OK)
        return cv_wrap(err, "could not list the groups of the %s cluster", cluster->name);
    size_t count, passed = 0;
    const rd_kafka_ConsumerGroupListing_t **all =
        rd_kafka_ListConsumerGroups_result_valid(request->answer, &count);
    cv_str *names = cv_arena_zero(arena, count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[passed] = cv_cstr(rd_kafka_ConsumerGroupListing_group_id(all[i]));
        passed += names[passed].size > 0 && filter_passes(filter, names[passed]);
    }
    qsort(names, passed, sizeof *names, compare_names);
    *groups = (cv_list){names, passed};
    return CV_OK;
}

struct request *group_ask_offsets(const struct cluster *cluster, const char *group,
                                  cv_arena *arena) {
    struct request *request = request_new(cluster, arena);
    rd_kafka_ListConsumerGroupOffsets_t *all = rd_kafka_ListConsumerGroupOffsets_new(group, NULL);
    rd_kafka_ListConsumerGroupOffsets(cluster->kafka, &all, 1, request->options, request->queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(all);
    return request;
}

/* Gives the code of the first fault in an answer about one group, and the partitions in it. */
static rd_kafka_resp_err_t read_result(const rd_kafka_group_result_t **results, size_t count,
                                       const rd_kafka_topic_partition_list_t **offsets) {
    if (count != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    if (rd_kafka_group_result_partitions(results[0]))
        *offsets = rd_kafka_group_result_partitions(results[0]);
    return rd_kafka_error_code(rd_kafka_group_result_error(results[0]));
}

static rd_kafka_resp_err_t code_of(const struct request *request) {
    return request->answer ? rd_kafka_event_error(request->answer) : RD_KAFKA_RESP_ERR_UNKNOWN;
}

cv_status group_await_offsets(struct request *request, const char *group,
                              const rd_kafka_topic_partition_list_t **offsets, cv_error *err) {
    static const rd_kafka_topic_partition_list_t none;
    *offsets = &none;
    cv_status status = request_await_unless_down(request, err);
    rd_kafka_resp_err_t code = code_of(request);
    if (status == CV_OK) {
        size_t count;
        const rd_kafka_group_result_t **results =
            rd_kafka_ListConsumerGroupOffsets_result_groups(request->answer, &count);
        code = read_result(results, count, offsets);
        status = request_judge(code, NULL, err);
    }
    if (status == CV_OK || code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        return CV_OK;
    return cv_wrap(err, "could not read the offsets of group \"%s\" on the %s cluster", group,
                   request->cluster->name);
}

cv_status group_set_offsets(const struct cluster *cluster, const char *group,
                            const rd_kafka_topic_partition_list_t *offsets, cv_arena *arena,
                            cv_error *err) {
    struct request *request = request_new(cluster, arena);
    rd_kafka_AlterConsumerGroupOffsets_t *change =
        rd_kafka_AlterConsumerGroupOffsets_new(group, offsets);
    rd_kafka_AlterConsumerGroupOffsets(cluster->kafka, &change, 1, request->options,
                                       request->queue);
    rd_kafka_AlterConsumerGroupOffsets_destroy(change);
    cv_status status = request_await(request, err);
    rd_kafka_resp_err_t code = code_of(request);
    if (status == CV_OK) {
        size_t count;
        const rd_kafka_group_result_t **results =
            rd_kafka_AlterConsumerGroupOffsets_result_groups(request->answer, &count);
        code = read_result(results, count, &offsets);
        for (int i = 0; i < offsets->cnt && !code; i++)
            code = offsets->elems[i].err;
        status = request_judge(code, NULL, err);
    }
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
        cv_log(cluster->task, CV_LOG_INFO,
               "Group \"%s\" has members on the %s cluster, so its offsets are left alone", group,
               cluster->name);
    else if (status != CV_OK)
        return cv_wrap(err, "could not set the offsets of group \"%s\" on the %s cluster", group,
                       cluster->name);
    return CV_OK;
}

void group_escape(cv_str group, cv_buffer *out) {
    for (size_t i = 0; i < group.size; i++) {
        unsigned char byte = group.data[i];
        bool trimmed = byte <= ' ' && (i == 0 || i + 1 == group.size);
        if (trimmed || byte == ',' || byte == ESCAPE ||
            (byte == '{' && i && group.data[i - 1] == '$'))
            cv_buffer_printf(out, "%c%02x", ESCAPE, byte);
        else
            cv_buffer_add_byte(out, (char)byte);
    }
}

cv_str group_unescape(cv_str escaped, cv_arena *arena) {
    char *name = cv_arena_zero(arena, escaped.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < escaped.size; i++) {
        name[size] = escaped.data[i];
        if (name[size] == ESCAPE && i + 2 < escaped.size) {
            name[size] =
                (char)strtol((char[]){escaped.data[i + 1], escaped.data[i + 2], 0}, NULL, 16);
            i += 2;
        }
        size++;
    }
    return cv_str_of(name, size);
}
