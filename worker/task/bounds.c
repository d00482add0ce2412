/* bounds.c - looks up offsets by time, and compares a sink's positions with them. */
#include "worker/task/bounds.h"

#include "worker/base/config_json.h"
#include "worker/kafka/admin.h"
#include <sys/param.h>

/* Short enough for a task that is told to stop. */
#define QUERY_TIMEOUT_MS 3000

typedef rd_kafka_topic_partition_list_t partition_list;

static cv_status judge(struct consumer *consumer, const char *what, rd_kafka_resp_err_t error,
                       const partition_list *list, cv_error *err) {
    for (int i = 0; i < list->cnt && !error; i++)
        error = list->elems[i].err;
    if (!error)
        return CV_OK;
    if (client_trouble(consumer->client, err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_err2str(error));
    if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
        err->status = CV_ERR_CONFIG;
        cv_hint(err, "Let the consumer's user read the topic and use the group.");
    }
    return cv_wrap(err, "Could not %s", what);
}

/* Sets each offset to the first one at or after `time`, which may also be librdkafka's mark for
 * the beginning or the end. With no record that late, an offset is negative. */
static cv_status look_up(struct consumer *consumer, partition_list *list, int64_t time,
                         cv_error *err) {
    for (int i = 0; i < list->cnt; i++)
        list->elems[i].offset = time;
    if (list->cnt == 0)
        return CV_OK;
    rd_kafka_resp_err_t error =
        rd_kafka_offsets_for_times(consumer->client->kafka, list, QUERY_TIMEOUT_MS);
    for (int i = 0; i < list->cnt && !error && time < 0; i++)
        if (list->elems[i].offset < 0 && !list->elems[i].err)
            error = RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
    return judge(consumer, "look up offsets", error, list, err);
}

static cv_status take_share(struct consumer *consumer, const partition_list *all, cv_error *err) {
    const struct unit *unit = consumer->unit;
    char group[512] = "";
    size_t size = sizeof group;
    rd_kafka_conf_get(rd_kafka_conf(consumer->client->kafka), "group.id", group, &size);
    if (admin_expect_empty_group(consumer->client, group, QUERY_TIMEOUT_MS, err) != CV_OK)
        return err->status;
    uint64_t tasks = (uint64_t)member_integer(unit->order, "tasks");
    consumer->change = rd_kafka_topic_partition_list_new(0);
    consumer->gains = true;
    /* By name and number alone, so that tasks agree even if a topic appears meanwhile. */
    for (const rd_kafka_topic_partition_t *each = all->elems; each < all->elems + all->cnt; each++)
        if ((cv_str_hash(cv_cstr(each->topic)) % tasks + (uint64_t)each->partition) % tasks ==
            (uint64_t)unit->number)
            rd_kafka_topic_partition_list_add(consumer->change, each->topic, each->partition);
    return CV_OK;
}

cv_status bounds_open(struct consumer *consumer, cv_error *err) {
    const struct unit *unit = consumer->unit;
    bool from_latest = unit->config->start_at == START_LATEST;
    if (!unit->once && !from_latest)
        return CV_OK;
    partition_list *all = rd_kafka_topic_partition_list_new(0);
    cv_status status = subscription_list(&consumer->subscription, QUERY_TIMEOUT_MS, all, err);
    if (status == CV_OK && from_latest) {
        consumer->latest = rd_kafka_topic_partition_list_copy(all);
        status = look_up(consumer, consumer->latest, RD_KAFKA_OFFSET_END, err);
    }
    if (status == CV_OK && unit->once)
        status = take_share(consumer, all, err);
    rd_kafka_topic_partition_list_destroy(all);
    return status;
}

/* Adds to `fresh` those of `partitions` for which the group has no offset. */
static cv_status find_uncommitted(struct consumer *consumer, const partition_list *partitions,
                                  partition_list *fresh, cv_error *err) {
    if (partitions->cnt == 0)
        return CV_OK;
    partition_list *stored = rd_kafka_topic_partition_list_copy(partitions);
    cv_status status =
        judge(consumer, "read the group's offsets",
              rd_kafka_committed(consumer->client->kafka, stored, QUERY_TIMEOUT_MS), stored, err);
    for (int i = 0; i < stored->cnt && status == CV_OK; i++)
        if (stored->elems[i].offset < 0)
            rd_kafka_topic_partition_list_add(fresh, stored->elems[i].topic,
                                              stored->elems[i].partition);
    rd_kafka_topic_partition_list_destroy(stored);
    return status;
}

/* The ends come first, so that a record which arrives between the two queries is not passed. */
static cv_status find_starts(struct consumer *consumer, partition_list *starts, cv_error *err) {
    int64_t time = consumer->unit->config->start_at;
    if (time == START_EARLIEST)
        return look_up(consumer, starts, RD_KAFKA_OFFSET_BEGINNING, err);
    partition_list *ends = rd_kafka_topic_partition_list_copy(starts);
    cv_status status = look_up(consumer, ends, RD_KAFKA_OFFSET_END, err);
    if (status == CV_OK)
        status = look_up(consumer, starts, time, err);
    for (int i = 0; i < starts->cnt; i++)
        if (starts->elems[i].offset < 0)
            starts->elems[i].offset = ends->elems[i].offset;
    rd_kafka_topic_partition_list_destroy(ends);
    return status;
}

/* Committing at once keeps a restart from choosing a later start. "Latest" is for the connector's
 * first start alone, and for all partitions together: one that is added later is read in full. */
cv_status bounds_commit_starts(struct consumer *consumer, cv_error *err) {
    if (consumer->unit->config->start_at == START_UNSET)
        return CV_OK;
    partition_list *latest = consumer->latest, *fresh = rd_kafka_topic_partition_list_new(0);
    cv_status status = find_uncommitted(consumer, latest ? latest : consumer->change, fresh, err);
    if (status == CV_OK && !latest)
        status = find_starts(consumer, fresh, err);
    partition_list *starts = latest ? latest : fresh;
    if (status == CV_OK && fresh->cnt > 0 && fresh->cnt == starts->cnt)
        status = judge(consumer, "commit the offsets of start.from",
                       rd_kafka_commit(consumer->client->kafka, starts, false), starts, err);
    while (status == CV_OK && latest && latest->cnt > 0)
        rd_kafka_topic_partition_list_del_by_idx(latest, latest->cnt - 1);
    rd_kafka_topic_partition_list_destroy(fresh);
    return status;
}

void bounds_forget_ends(struct consumer *consumer) {
    for (size_t i = 0; i < consumer->partition_count; i++)
        consumer->partitions[i]->run_end = CV_NONE;
}

cv_status bounds_find_ends(struct consumer *consumer, bool *found, cv_error *err) {
    partition_list *ends = NULL;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        if (partition->run_end != CV_NONE)
            continue;
        ends = ends ? ends : rd_kafka_topic_partition_list_new(0);
        rd_kafka_topic_partition_list_add(ends, partition->topic.data, partition->number);
    }
    if (!ends)
        return CV_OK;
    *found = true;
    cv_status status = look_up(consumer, ends, RD_KAFKA_OFFSET_END, err);
    for (int i = 0; i < ends->cnt && status == CV_OK; i++) {
        const rd_kafka_topic_partition_t *end = &ends->elems[i];
        struct partition *partition = consumer_find(consumer, cv_cstr(end->topic), end->partition);
        partition->run_end = partition->high = end->offset;
    }
    rd_kafka_topic_partition_list_destroy(ends);
    return status;
}

bool bounds_reached(struct consumer *consumer) {
    bool all = !consumer->change;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        bool reached = partition->run_end != CV_NONE && partition->seek == CV_NONE &&
                       MAX(partition->next, partition->read_to) >= partition->run_end;
        consumer->needs_steering |= partition->resting != reached;
        partition->resting = reached;
        all &= reached;
    }
    return all;
}

bool bounds_committed(const struct consumer *consumer) {
    for (size_t i = 0; i < consumer->partition_count; i++)
        if (consumer->partitions[i]->committed < consumer->partitions[i]->next)
            return false;
    return true;
}
