/* cluster.c - opens a cluster's clients, and waits for the answers to admin requests. */
#include "connectors/mirror/cluster.h"

#include <sys/param.h>

enum { CHECK_EVERY_MS = 50, PATIENCE_MS = 2000 };
enum { SHORTEST_TIMEOUT_MS = 1000, LONGEST_TIMEOUT_MS = 3600000 };

void warn_of(cv_task *task, const cv_error *err) {
    if (!cv_task_is_stopping(task))
        cv_log(task, CV_LOG_WARN, "%s%s%s", err->message, err->hint[0] ? ". " : "", err->hint);
}

static void release_config(void *config) { cv_config_free(config); }

cv_client_options client_options(cv_task *task, int side, int role, const char *purpose) {
    cv_config *settings = settings_of_client(task, side, role);
    cv_arena_defer(cv_task_arena(task), release_config, settings);
    return (cv_client_options){.role = role,
                               .alone = true,
                               .purpose = purpose,
                               .settings = settings,
                               .prefix = side == SOURCE ? "source.cluster." : "target.cluster."};
}

static cv_status open_with(struct cluster *cluster, cv_task *task, const struct settings *settings,
                           int side, const cv_config *properties, cv_error *err) {
    cv_client_options options =
        client_options(task, side, CV_ADMIN, side == SOURCE ? "source-admin" : "target-admin");
    options.properties = properties;
    cv_client *client = cv_client_open(task, &options, err);
    if (!client)
        return err->status;
    *cluster = (struct cluster){
        .task = task,
        .name = side == SOURCE ? "source" : "target",
        .options = options,
        .client = client,
        .kafka = cv_client_handle(client),
        .timeout_ms =
            (int)MAX(MIN(settings->admin_timeout_ms, LONGEST_TIMEOUT_MS), SHORTEST_TIMEOUT_MS),
    };
    return CV_OK;
}

cv_status cluster_open(struct cluster *cluster, cv_task *task, const struct settings *settings,
                       int side, cv_error *err) {
    return open_with(cluster, task, settings, side, NULL, err);
}

cv_status cluster_open_for_groups(struct cluster *cluster, cv_task *task,
                                  const struct settings *settings, int side, cv_error *err) {
    cv_config *properties = cv_config_new();
    cv_arena_defer(cv_task_arena(task), release_config, properties);
    cv_config_set(properties, "group.id", "__culvert-checkpoints");
    return open_with(cluster, task, settings, side, properties, err);
}

cv_status cluster_renew(struct cluster *cluster, cv_error *err) {
    cv_client *client = cv_client_open(cluster->task, &cluster->options, err);
    if (!client)
        return err->status;
    cv_client_close(cluster->client);
    cluster->client = client;
    cluster->kafka = cv_client_handle(client);
    return CV_OK;
}

void cluster_close(struct cluster *cluster) { cv_client_close(cluster->client); }

static void request_free(void *object) {
    struct request *request = object;
    rd_kafka_event_destroy(request->answer);
    rd_kafka_queue_destroy(request->queue);
    rd_kafka_AdminOptions_destroy(request->options);
}

struct request *request_new(const struct cluster *cluster, cv_arena *arena) {
    struct request *request = cv_arena_alloc(arena, sizeof *request);
    *request = (struct request){
        .cluster = cluster,
        .made_at = cv_clock_ms(),
        .options = rd_kafka_AdminOptions_new(cluster->kafka, RD_KAFKA_ADMIN_OP_ANY),
        .queue = rd_kafka_queue_new(cluster->kafka),
    };
    rd_kafka_AdminOptions_set_request_timeout(request->options, cluster->timeout_ms, NULL, 0);
    cv_arena_defer(arena, request_free, request);
    return request;
}

cv_status request_judge(rd_kafka_resp_err_t code, const char *reason, cv_error *err) {
    if (!code)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "%s", reason && *reason ? reason : rd_kafka_err2str(code));
    switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        return cv_hint(err, "Grant the connector's user an ACL for it.");
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR_SECURITY_DISABLED:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_REQUEST:
        return CV_ERR_CONFIG;
    default:
        return err->status = CV_ERR_RETRY;
    }
}

/* librdkafka answers when the request's time is up. From `patience` on, any known trouble ends the
 * wait sooner. */
static cv_status await(struct request *request, int64_t patience, cv_error *err) {
    const struct cluster *cluster = request->cluster;
    while (!(request->answer = rd_kafka_queue_poll(request->queue, CHECK_EVERY_MS))) {
        cv_status trouble = cv_client_trouble(cluster->client, err);
        if (trouble == CV_ERR_CONFIG || (trouble != CV_OK && cv_clock_ms() >= patience))
            return trouble;
        if (cv_task_is_stopping(cluster->task))
            return cv_fail(err, CV_ERR_RETRY, "stopped while waiting for an answer");
    }
    rd_kafka_resp_err_t code = rd_kafka_event_error(request->answer);
    if (code < 0 && cv_client_trouble(cluster->client, err) != CV_OK)
        return err->status;
    return request_judge(code, code ? rd_kafka_event_error_string(request->answer) : NULL, err);
}

cv_status request_await(struct request *request, cv_error *err) {
    return await(request, INT64_MAX, err);
}

cv_status request_await_unless_down(struct request *request, cv_error *err) {
    return await(request, request->made_at + PATIENCE_MS, err);
}

cv_status cluster_reach(const struct cluster *cluster, cv_arena *arena, cv_error *err) {
    struct request *request = request_new(cluster, arena);
    rd_kafka_DescribeCluster(cluster->kafka, request->options, request->queue);
    if (request_await_unless_down(request, err) == CV_OK)
        return CV_OK;
    return cv_wrap(err, "could not reach the %s cluster", cluster->name);
}
