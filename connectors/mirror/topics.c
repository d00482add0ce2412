/* topics.c - keeps the copies of topics in step with their originals. */
#include "connectors/mirror/topics.h"

#include <stdlib.h>

/* A controller refuses a request that makes more than 10,000 partitions and settings. */
enum { TOPICS_AT_ONCE = 50, PARTITIONS_AT_ONCE = 5000 };

static int compare_topics(const void *a, const void *b) {
    return strcmp(((const struct topic *)a)->name.data, ((const struct topic *)b)->name.data);
}

static cv_status list(const struct cluster *cluster, cv_arena *arena, struct topics *topics,
                      cv_error *err) {
    /* The call for metadata cannot be interrupted, so it is made only when it will be answered. */
    if (cluster_reach(cluster, arena, err) != CV_OK)
        return err->status;
    const struct rd_kafka_metadata *all;
    if (request_judge(rd_kafka_metadata(cluster->kafka, 1, NULL, &all, cluster->timeout_ms), NULL,
                      err) != CV_OK)
        return cv_wrap(err, "could not list the topics of the %s cluster", cluster->name);
    *topics = (struct topics){cv_arena_zero(arena, all->topic_cnt, sizeof *topics->items), 0};
    for (int i = 0; i < all->topic_cnt; i++)
        if (all->topics[i].partition_cnt > 0)
            topics->items[topics->count++] =
                (struct topic){.name = cv_str_copy(arena, cv_cstr(all->topics[i].topic)),
                               .partitions = all->topics[i].partition_cnt};
    rd_kafka_metadata_destroy(all);
    qsort(topics->items, topics->count, sizeof *topics->items, compare_topics);
    return CV_OK;
}

cv_status topics_survey(const struct mirror *mirror, cv_arena *arena, struct topics *topics,
                        cv_error *err) {
    struct topics originals = {0}, copies = {0};
    if (list(&mirror->source, arena, &originals, err) != CV_OK ||
        list(&mirror->target, arena, &copies, err) != CV_OK)
        return err->status;
    *topics = (struct topics){originals.items, 0};
    for (size_t i = 0; i < originals.count; i++) {
        struct topic topic = originals.items[i];
        if (!name_is_mirrored(&mirror->settings, &mirror->topics, topic.name))
            continue;
        topic.copy = name_of_copy(&mirror->settings, topic.name, arena);
        if (!cv_topic_is_valid(topic.copy)) {
            cv_log(mirror->source.task, CV_LOG_ERROR,
                   "topic \"%s\" is not mirrored: with the alias, its name would be too long",
                   topic.name.data);
            continue;
        }
        const struct topic *copy = !copies.items
                                       ? NULL
                                       : bsearch(&(struct topic){.name = topic.copy}, copies.items,
                                                 copies.count, sizeof topic, compare_topics);
        topic.copy_partitions = copy ? copy->partitions : 0;
        topics->items[topics->count++] = topic;
    }
    return CV_OK;
}

/* Passes an outage on, and makes a warning of anything else. */
static cv_status excuse(const struct cluster *cluster, const char *action, const char *topic,
                        cv_error *err) {
    cv_wrap(err, "could not %s topic \"%s\" on the %s cluster", action, topic, cluster->name);
    if (err->status == CV_ERR_RETRY)
        return CV_ERR_RETRY;
    warn_of(cluster->task, err);
    return CV_OK;
}

/* Takes the answer to CreateTopics or CreatePartitions. */
static cv_status await_creation(struct request *request, const char *first, const char *setting,
                                cv_error *err) {
    const struct cluster *cluster = request->cluster;
    const char *action = setting ? "create" : "add partitions to";
    if (request_await(request, err) != CV_OK)
        return excuse(cluster, action, first, err);
    size_t count;
    const rd_kafka_topic_result_t **results =
        setting ? rd_kafka_CreateTopics_result_topics(request->answer, &count)
                : rd_kafka_CreatePartitions_result_topics(request->answer, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_topic_result_name(results[i]);
        rd_kafka_resp_err_t code = rd_kafka_topic_result_error(results[i]);
        if (!code)
            cv_log(cluster->task, CV_LOG_INFO, "%s topic \"%s\" on the %s cluster",
                   setting ? "Created" : "Added partitions to", name, cluster->name);
        if (!code || code == (setting ? RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS
                                      : RD_KAFKA_RESP_ERR_INVALID_PARTITIONS))
            continue;
        request_judge(code, rd_kafka_topic_result_error_string(results[i]), err);
        if (setting && code == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR)
            cv_hint(err, "Set %s to no more than the number of brokers, or to -1.", setting);
        if (excuse(cluster, action, name, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

cv_status topics_create_own(cv_task *task, const struct settings *settings, int side, cv_str name,
                            const char *setting, cv_error *err) {
    struct cluster cluster;
    if (cluster_open(&cluster, task, settings, side, err) != CV_OK)
        return err->status;
    cv_arena *arena = cv_arena_new();
    cv_status status = cluster_reach(&cluster, arena, err);
    if (status == CV_OK) {
        struct request *request = request_new(&cluster, arena);
        rd_kafka_NewTopic_t *topic =
            rd_kafka_NewTopic_new(name.data, 1, settings->own_topic_replicas, NULL, 0);
        rd_kafka_NewTopic_set_config(topic, "cleanup.policy", "compact");
        rd_kafka_CreateTopics(cluster.kafka, &topic, 1, request->options, request->queue);
        rd_kafka_NewTopic_destroy(topic);
        status = await_creation(request, name.data, setting, err);
    }
    cv_arena_free(arena);
    cluster_close(&cluster);
    return status;
}

/* Some topics that go into one request. */
struct group {
    const struct topic *topics[TOPICS_AT_ONCE];
    /* What each copy is to set. A NULL value stands for the target's default. */
    struct property {
        const char *name, *value;
    } *properties[TOPICS_AT_ONCE];
    size_t property_counts[TOPICS_AT_ONCE];
    size_t count;
    cv_arena *arena;
};

static void choose_properties(const struct mirror *mirror, const rd_kafka_ConfigResource_t *found,
                              struct group *group, size_t index) {
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(found, &count);
    group->properties[index] = cv_arena_zero(group->arena, count, sizeof(struct property));
    for (size_t i = 0; i < count; i++) {
        struct property property = {rd_kafka_ConfigEntry_name(entries[i]),
                                    rd_kafka_ConfigEntry_value(entries[i])};
        rd_kafka_ConfigSource_t origin = rd_kafka_ConfigEntry_source(entries[i]);
        if (rd_kafka_ConfigEntry_is_read_only(entries[i]) == 1 ||
            rd_kafka_ConfigEntry_is_sensitive(entries[i]) == 1 ||
            origin == RD_KAFKA_CONFIG_SOURCE_STATIC_BROKER_CONFIG ||
            !filter_passes(&mirror->properties, cv_cstr(property.name)))
            continue;
        if (origin == RD_KAFKA_CONFIG_SOURCE_DEFAULT_CONFIG &&
            mirror->settings.defaults_cluster == TARGET)
            property.value = NULL;
        group->properties[index][group->property_counts[index]++] = property;
    }
}

static cv_status describe(const struct mirror *mirror, struct group *group, cv_error *err) {
    const struct cluster *source = &mirror->source;
    rd_kafka_ConfigResource_t *asked[TOPICS_AT_ONCE];
    for (size_t i = 0; i < group->count; i++)
        asked[i] =
            rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, group->topics[i]->name.data);
    struct request *request = request_new(source, group->arena);
    rd_kafka_DescribeConfigs(source->kafka, asked, group->count, request->options, request->queue);
    rd_kafka_ConfigResource_destroy_array(asked, group->count);
    if (request_await(request, err) != CV_OK)
        return excuse(source, "read the settings of", group->topics[0]->name.data, err);
    size_t count;
    const rd_kafka_ConfigResource_t **found =
        rd_kafka_DescribeConfigs_result_resources(request->answer, &count);
    /* They come in the order asked. */
    for (size_t i = 0; i < count && i < group->count; i++) {
        if (!found[i])
            continue;
        if (request_judge(rd_kafka_ConfigResource_error(found[i]),
                          rd_kafka_ConfigResource_error_string(found[i]), err) == CV_OK)
            choose_properties(mirror, found[i], group, i);
        else if (excuse(source, "read the settings of", group->topics[i]->name.data, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static cv_status create(const struct mirror *mirror, struct group *group, cv_error *err) {
    if (describe(mirror, group, err) != CV_OK)
        return err->status;
    rd_kafka_NewTopic_t *copies[TOPICS_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct topic *topic = group->topics[i];
        rd_kafka_NewTopic_t *copy = rd_kafka_NewTopic_new(topic->copy.data, topic->partitions,
                                                          mirror->settings.replicas, NULL, 0);
        if (!copy) /* The client's limit on partitions, which is far above a controller's. */
            continue;
        for (size_t p = 0; p < group->property_counts[i]; p++)
            if (group->properties[i][p].value)
                rd_kafka_NewTopic_set_config(copy, group->properties[i][p].name,
                                             group->properties[i][p].value);
        copies[count++] = copy;
    }
    struct request *request = request_new(&mirror->target, group->arena);
    rd_kafka_CreateTopics(mirror->target.kafka, copies, count, request->options, request->queue);
    rd_kafka_NewTopic_destroy_array(copies, count);
    return await_creation(request, group->topics[0]->copy.data, "replication.factor", err);
}

static cv_status grow(const struct mirror *mirror, struct group *group, cv_error *err) {
    rd_kafka_NewPartitions_t *sizes[TOPICS_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct topic *topic = group->topics[i];
        sizes[count] = rd_kafka_NewPartitions_new(topic->copy.data, topic->partitions, NULL, 0);
        count += sizes[count] != NULL;
    }
    struct request *request = request_new(&mirror->target, group->arena);
    rd_kafka_CreatePartitions(mirror->target.kafka, sizes, count, request->options, request->queue);
    rd_kafka_NewPartitions_destroy_array(sizes, count);
    return await_creation(request, group->topics[0]->copy.data, NULL, err);
}

static cv_status configure(const struct mirror *mirror, struct group *group, cv_error *err) {
    const struct cluster *target = &mirror->target;
    if (describe(mirror, group, err) != CV_OK)
        return err->status;
    rd_kafka_ConfigResource_t *changes[TOPICS_AT_ONCE];
    for (size_t i = 0; i < group->count; i++) {
        changes[i] =
            rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, group->topics[i]->copy.data);
        for (size_t p = 0; p < group->property_counts[i]; p++) {
            struct property property = group->properties[i][p];
            rd_kafka_error_destroy(rd_kafka_ConfigResource_add_incremental_config(
                changes[i], property.name,
                property.value ? RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET
                               : RD_KAFKA_ALTER_CONFIG_OP_TYPE_DELETE,
                property.value));
        }
    }
    struct request *request = request_new(target, group->arena);
    rd_kafka_IncrementalAlterConfigs(target->kafka, changes, group->count, request->options,
                                     request->queue);
    rd_kafka_ConfigResource_destroy_array(changes, group->count);
    if (request_await(request, err) != CV_OK)
        return excuse(target, "configure", group->topics[0]->copy.data, err);
    size_t count;
    const rd_kafka_ConfigResource_t **results =
        rd_kafka_IncrementalAlterConfigs_result_resources(request->answer, &count);
    for (size_t i = 0; i < count; i++)
        if (results[i] &&
            request_judge(rd_kafka_ConfigResource_error(results[i]),
                          rd_kafka_ConfigResource_error_string(results[i]), err) != CV_OK &&
            excuse(target, "configure", rd_kafka_ConfigResource_name(results[i]), err) != CV_OK)
            return err->status;
    return CV_OK;
}

static bool is_missing(const struct topic *topic) { return topic->copy_partitions == 0; }
static bool is_there(const struct topic *topic) { return !is_missing(topic); }
static bool is_short(const struct topic *topic) {
    return is_there(topic) && topic->copy_partitions < topic->partitions;
}

static cv_status in_groups(const struct mirror *mirror, struct topics topics,
                           bool (*wanted)(const struct topic *),
                           cv_status (*act)(const struct mirror *, struct group *, cv_error *),
                           cv_error *err) {
    cv_arena *arena = cv_arena_new();
    cv_status status = CV_OK;
    for (size_t i = 0; i < topics.count && status == CV_OK; cv_arena_reset(arena)) {
        struct group group = {.arena = arena};
        for (int64_t partitions = 0; i < topics.count && group.count < TOPICS_AT_ONCE; i++) {
            if (!wanted(&topics.items[i]))
                continue;
            partitions += topics.items[i].partitions;
            if (group.count > 0 && partitions > PARTITIONS_AT_ONCE)
                break;
            group.topics[group.count++] = &topics.items[i];
        }
        if (group.count > 0)
            status = act(mirror, &group, err);
    }
    cv_arena_free(arena);
    return status;
}

cv_status topics_create(const struct mirror *mirror, struct topics topics, cv_error *err) {
    if (in_groups(mirror, topics, is_missing, create, err) != CV_OK)
        return err->status;
    return in_groups(mirror, topics, is_short, grow, err);
}

cv_status topics_sync_settings(const struct mirror *mirror, struct topics topics, cv_error *err) {
    return in_groups(mirror, topics, is_there, configure, err);
}
