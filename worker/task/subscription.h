/* subscription.h - keeps a sink's consumer subscribed to `topics`, or to what `topics.regex`
 * matches.
 *
 * librdkafka's own patterns are not Java's, and it looks for a missing topic only every few
 * minutes, so the cluster's topics are listed and matched here. */
#ifndef WORKER_TASK_SUBSCRIPTION_H
#define WORKER_TASK_SUBSCRIPTION_H

#include "worker/unit/unit.h"
#include <culvert/regex.h>
#include <librdkafka/rdkafka.h>

struct subscription {
    struct unit *unit;
    rd_kafka_t *kafka;
    cv_regex *pattern; /* NULL for a list. */
    json_t *topics;    /* As keys. */
    int64_t period_ms, looks, look_at;
};

/* Close it even if this fails. Under --once it subscribes to nothing. */
cv_status subscription_open(struct subscription *subscription, struct unit *unit, rd_kafka_t *kafka,
                            int64_t period_ms, cv_error *err);
void subscription_close(struct subscription *subscription);
/* Call it at `look_at`, or more often. */
cv_status subscription_tend(struct subscription *subscription, cv_error *err);
/* Adds the partitions of every wanted topic. Under --once, a topic that is missing is an error. */
cv_status subscription_list(struct subscription *subscription, int timeout_ms,
                            rd_kafka_topic_partition_list_t *partitions, cv_error *err);
/* The consumer could not find a topic, so look out for it. */
void subscription_misses_topic(struct subscription *subscription);

#endif
