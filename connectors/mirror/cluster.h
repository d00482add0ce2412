/* cluster.h - clients for one of the two clusters, and admin requests that a stop can cut short.
 *
 * A request and its answer last until their arena is reset, which must be before the cluster is
 * closed. Errors are RETRY for an outage or a stop, and CONFIG for what the brokers refuse. */
#ifndef CONNECTORS_MIRROR_CLUSTER_H
#define CONNECTORS_MIRROR_CLUSTER_H

#include "connectors/mirror/settings.h"
#include <culvert/kafka.h>
#include <librdkafka/rdkafka.h>

/* Logs a failure that the work goes on after, unless the task is stopping. */
void warn_of(cv_task *task, const cv_error *err);

/* For a client of SOURCE or TARGET. The task's arena owns the settings. */
cv_client_options client_options(cv_task *task, int side, int role, const char *purpose);

struct cluster {
    cv_task *task;
    const char *name; /* "source" or "target". */
    cv_client_options options;
    cv_client *client;
    rd_kafka_t *kafka;
    int timeout_ms;
};

cv_status cluster_open(struct cluster *cluster, cv_task *task, const struct settings *settings,
                       int side, cv_error *err);
/* One that is asked for the offsets of groups. Renew it when such a request has met an outage, once
 * none is under way: librdkafka would go on asking a group's former coordinator for ever. */
cv_status cluster_open_for_groups(struct cluster *cluster, cv_task *task,
                                  const struct settings *settings, int side, cv_error *err);
cv_status cluster_renew(struct cluster *cluster, cv_error *err);
void cluster_close(struct cluster *cluster); /* Accepts a zeroed one. */

/* To send one, pass `options` and `queue` to a librdkafka call. Several may be under way. */
struct request {
    const struct cluster *cluster;
    int64_t made_at;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *answer; /* NULL until it has come. */
};

struct request *request_new(const struct cluster *cluster, cv_arena *arena);
cv_status request_await(struct request *request, cv_error *err);
/* Gives up, after a moment, as soon as the cause of an outage is known. */
cv_status request_await_unless_down(struct request *request, cv_error *err);
/* Judges the code of an answer, or of one of its parts. `reason` may be NULL. */
cv_status request_judge(rd_kafka_resp_err_t code, const char *reason, cv_error *err);

/* Checks that a broker answers. */
cv_status cluster_reach(const struct cluster *cluster, cv_arena *arena, cv_error *err);

#endif
