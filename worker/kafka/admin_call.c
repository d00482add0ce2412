/* admin_call.c - sends an admin request until it is answered, and judges the answer. */
#include "worker/kafka/admin_call.h"

#include "worker/base/clock.h"
#include "worker/kafka/health.h"
#include <poll.h>

enum { CHECK_EVERY_MS = 50, RETRY_AFTER_MS = 100 };

cv_status admin_judge(rd_kafka_resp_err_t code, const char *reason, cv_error *err) {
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

cv_status admin_judge_error(const rd_kafka_error_t *error, cv_error *err) {
    return error ? admin_judge(rd_kafka_error_code(error), rd_kafka_error_string(error), err)
                 : CV_OK;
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
        status = admin_judge(rd_kafka_event_error(event), rd_kafka_event_error_string(event), err);
    else
        status = request->read(call, event, err);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    return status;
}

cv_status admin_perform(struct call *call, const struct request *request, cv_error *err) {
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
