/* admin_call.h - one of librdkafka's admin requests, made blocking, with retries and our errors. */
#ifndef WORKER_KAFKA_ADMIN_CALL_H
#define WORKER_KAFKA_ADMIN_CALL_H

#include "worker/kafka/admin.h"

/* One request, which is sent again until it succeeds, fails for good or runs out of time. */
struct call {
    struct client *client;
    int64_t deadline;
    const char *name; /* Of the topic or group. */
    const struct new_topic *spec;
    rd_kafka_topic_partition_list_t *partitions; /* Sent, or received. */
    bool exists;
    void *result;
};

struct request {
    void (*send)(const struct call *, const rd_kafka_AdminOptions_t *, rd_kafka_queue_t *);
    cv_status (*read)(struct call *, rd_kafka_event_t *, cv_error *);
};

cv_status admin_perform(struct call *call, const struct request *request, cv_error *err);
/* Both give CV_OK for no error. */
cv_status admin_judge(rd_kafka_resp_err_t code, const char *reason, cv_error *err);
cv_status admin_judge_error(const rd_kafka_error_t *error, cv_error *err);

#endif
