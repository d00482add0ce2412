/* client_test.c - a client's view of an outage, on librdkafka's mock cluster. */
#include "tests/unit/kafka/support.h"
#include "worker/base/clock.h"
#include "worker/kafka/admin.h"
#include <librdkafka/rdkafka_mock.h>
#include <poll.h>
#include <stdlib.h>

enum { DEADLINE_MS = 60000 };

static cv_status wait_for(struct client *client, cv_status wanted, cv_error *err) {
    int64_t deadline = clock_after(DEADLINE_MS);
    while (client_trouble(client, err) != wanted && clock_ms() < deadline)
        poll(NULL, 0, 5);
    return client_trouble(client, err);
}

CV_TEST(trouble_comes_and_goes_without_polling, t) {
    cv_error err = {0};
    CV_EXPECT_OK(t, client_warm_up(&err), &err);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(host, 1);
    const char *address = rd_kafka_mock_cluster_bootstraps(cluster);
    struct client_request request = request_of(
        t, CV_ADMIN, cv_str_format(t->arena, "bootstrap.servers=%s", address).data, NULL);
    struct client *admin = client_open(&request, NULL, NULL, &err);
    if (!admin)
        abort();
    char *id = NULL;
    CV_EXPECT_OK(t, admin_cluster_id(admin, DEADLINE_MS, &id, &err), &err);
    CV_EXPECT_HAS(t, id, "mockCluster");
    free(id);

    rd_kafka_mock_broker_set_down(cluster, 1);
    CV_EXPECT_INT(t, wait_for(admin, CV_ERR_RETRY, &err), CV_ERR_RETRY);
    CV_EXPECT_INT(t, admin_ensure_topic(admin, "a", &(struct new_topic){1, 1, NULL}, 50, &err),
                  CV_ERR_RETRY);
    CV_EXPECT_HAS(t, err.message, "could not create topic \"a\": cannot reach the Kafka broker at");
    CV_EXPECT_HAS(t, err.message, address);
    CV_EXPECT_HAS(t, err.hint, "bootstrap.servers");

    rd_kafka_mock_broker_set_up(cluster, 1);
    CV_EXPECT_OK(t, wait_for(admin, CV_OK, &err), &err);
    client_close(admin);
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
}
