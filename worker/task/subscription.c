/* subscription.c - lists the cluster's topics, and subscribes. */
#include "worker/task/subscription.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/kafka/client.h"
#include <sys/param.h>

#define METADATA_TIMEOUT_MS 1500
#define FIRST_LOOK_MS 100

static cv_status subscribe(struct subscription *subscription, cv_error *err) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    const char *topic;
    json_t *unused;
    json_object_foreach(subscription->topics, topic, unused) {
        rd_kafka_topic_partition_list_add(list, topic, RD_KAFKA_PARTITION_UA);
    }
    rd_kafka_resp_err_t error = list->cnt > 0 ? rd_kafka_subscribe(subscription->kafka, list)
                                              : rd_kafka_unsubscribe(subscription->kafka);
    rd_kafka_topic_partition_list_destroy(list);
    if (error)
        return cv_fail(err, CV_ERR_CONFIG, "Could not subscribe: %s", rd_kafka_err2str(error));
    return CV_OK;
}

cv_status subscription_open(struct subscription *subscription, struct unit *unit, rd_kafka_t *kafka,
                            int64_t period_ms, cv_error *err) {
    *subscription = (struct subscription){.unit = unit,
                                          .kafka = kafka,
                                          .topics = json_object(),
                                          .period_ms = MAX(period_ms, FIRST_LOOK_MS)};
    const struct connector_config *config = unit->config;
    if (config->topics_regex.size > 0) {
        subscription->look_at = unit->once ? INT64_MAX : 0;
        subscription->pattern = cv_regex_new(config->topics_regex, err);
        return subscription->pattern ? CV_OK : cv_wrap(err, "topics.regex");
    }
    for (size_t i = 0; i < config->topics.count; i++) {
        if (!cv_topic_is_valid(config->topics.items[i])) {
            cv_fail(err, CV_ERR_CONFIG, "topics: \"%s\" is not a valid topic name",
                    config->topics.items[i].data);
            return cv_hint(err, "Separate names with commas, and put a pattern in topics.regex.");
        }
        json_object_set_new(subscription->topics, config->topics.items[i].data, json_null());
    }
    subscription->look_at = INT64_MAX;
    return unit->once ? CV_OK : subscribe(subscription, err);
}

void subscription_close(struct subscription *subscription) {
    cv_regex_free(subscription->pattern);
    json_decref(subscription->topics);
}

void subscription_misses_topic(struct subscription *subscription) {
    if (subscription->look_at == INT64_MAX && !subscription->unit->once) {
        subscription->looks = 0;
        subscription->look_at = clock_after(FIRST_LOOK_MS);
    }
}

static bool is_internal(const char *topic) {
    return strcmp(topic, "__consumer_offsets") == 0 || strcmp(topic, "__transaction_state") == 0 ||
           strcmp(topic, "__share_group_state") == 0;
}

static cv_status find_wanted(struct subscription *subscription, const rd_kafka_metadata_t *metadata,
                             json_t *found, cv_error *err) {
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const char *topic = metadata->topics[i].topic;
        bool wanted = !subscription->pattern && json_object_get(subscription->topics, topic);
        if (subscription->pattern && !is_internal(topic) &&
            cv_regex_matches(subscription->pattern, cv_cstr(topic), &wanted, err) != CV_OK)
            return cv_wrap(err, "topics.regex");
        if (wanted)
            json_object_set_new(found, topic, json_null());
    }
    return CV_OK;
}

static cv_status expect_all(const struct subscription *subscription, const json_t *found,
                            cv_error *err) {
    const char *topic;
    json_t *unused;
    json_object_foreach(subscription->topics, topic, unused) {
        if (json_object_get(found, topic))
            continue;
        cv_fail(err, CV_ERR_CONFIG, "Topic %s does not exist, or the consumer may not see it",
                topic);
        return cv_hint(err, "Create it, or correct topics.");
    }
    return CV_OK;
}

cv_status subscription_list(struct subscription *subscription, int timeout_ms,
                            rd_kafka_topic_partition_list_t *partitions, cv_error *err) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(subscription->kafka, 1, NULL, &metadata, timeout_ms);
    if (error) {
        if (client_trouble(rd_kafka_opaque(subscription->kafka), err) == CV_OK)
            cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_err2str(error));
        return cv_wrap(err, "Could not list topics");
    }
    json_t *found = json_object();
    cv_status status = find_wanted(subscription, metadata, found, err);
    for (int i = 0; i < metadata->topic_cnt && status == CV_OK; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (!json_object_get(found, topic->topic))
            continue;
        if (topic->err)
            status = cv_fail(err, CV_ERR_RETRY, "Could not list the partitions of topic %s: %s",
                             topic->topic, rd_kafka_err2str(topic->err));
        for (int number = 0; number < topic->partition_cnt; number++)
            rd_kafka_topic_partition_list_add(partitions, topic->topic, number);
    }
    if (status == CV_OK && subscription->unit->once)
        status = expect_all(subscription, found, err);
    rd_kafka_metadata_destroy(metadata);
    json_decref(found);
    return status;
}

/* Listing every topic also makes librdkafka join again when a missing one has appeared. */
cv_status subscription_tend(struct subscription *subscription, cv_error *err) {
    if (clock_ms() < subscription->look_at)
        return CV_OK;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(subscription->kafka, 1, NULL, &metadata, METADATA_TIMEOUT_MS);
    subscription->look_at =
        clock_after(clock_backoff(++subscription->looks, FIRST_LOOK_MS, subscription->period_ms));
    if (error)
        return CV_OK; /* The client reports outages. */
    json_t *found = json_object();
    cv_status status = find_wanted(subscription, metadata, found, err);
    rd_kafka_metadata_destroy(metadata);
    bool same = json_equal(found, subscription->topics);
    if (!subscription->pattern && same)
        subscription->look_at = INT64_MAX;
    if (subscription->pattern && status == CV_OK && !same) {
        log_at(UNIT_LOGGER, CV_LOG_INFO, "topics.regex now matches %zu topic(s)",
               json_object_size(found));
        json_decref(subscription->topics);
        subscription->topics = json_incref(found);
        status = subscribe(subscription, err);
    }
    json_decref(found);
    return status;
}
