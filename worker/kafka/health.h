/* health.h - follows a client's connections from librdkafka's threads, and keeps its log short. */
#ifndef WORKER_KAFKA_HEALTH_H
#define WORKER_KAFKA_HEALTH_H

#include "worker/kafka/layers.h"

/* Hooks into `conf`, whose opaque must be the client. Free it after the client is destroyed. */
struct client_health *health_new(const struct layers *layers, const char *servers,
                                 rd_kafka_conf_t *conf);
void health_free(struct client_health *health);
/* The RETRY error for a request that got no answer although no connection failed. */
cv_status health_silence(const struct client_health *health, cv_error *err);

#endif
