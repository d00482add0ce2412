/* client_test.c - a client's view of an outage, on librdkafka's mock cluster. */
#include "tests/unit/kafka/support.h"
#include "worker/base/clock.h"
#include "worker/kafka/admin.h"
#include <librdkafka/rdkafka_mock.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { DEADLINE_MS = 60000 };

static cv_status wait_for(struct client *client, cv_status wanted, cv_error *err) {
    int64_t deadline = clock_after(DEADLINE_MS);
    while (client_trouble(client, err) != wanted && clock_ms() < deadline)
        poll(NULL, 0, 5);
    return client_trouble(client, err);
}

struct scene {
    rd_kafka_t *host;
    rd_kafka_mock_cluster_t *cluster;
    const char *address;
    struct client *client;
};

static struct scene scene_open(cv_test *t, int role, void (*prepare)(rd_kafka_conf_t *)) {
    cv_error err = {0};
    CV_EXPECT_OK(t, client_warm_up(&err), &err);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    struct scene scene = {.host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0)};
    scene.cluster = rd_kafka_mock_cluster_new(scene.host, 1);
    scene.address = rd_kafka_mock_cluster_bootstraps(scene.cluster);
    struct client_request request = request_of(
        t, role, cv_str_format(t->arena, "bootstrap.servers=%s", scene.address).data, NULL);
    if (!(scene.client = client_open(&request, prepare, NULL, &err)))
        abort();
    return scene;
}

static void scene_close(const struct scene *scene) {
    client_close(scene->client);
    rd_kafka_mock_cluster_destroy(scene->cluster);
    rd_kafka_destroy(scene->host);
}

CV_TEST(trouble_comes_and_goes_without_polling, t) {
    cv_error err = {0};
    struct scene scene = scene_open(t, CV_ADMIN, NULL);
    struct client *admin = scene.client;
    char *id = NULL;
    CV_EXPECT_OK(t, admin_cluster_id(admin, DEADLINE_MS, &id, &err), &err);
    CV_EXPECT_HAS(t, id, "mockCluster");
    free(id);

    rd_kafka_mock_broker_set_down(scene.cluster, 1);
    CV_EXPECT_INT(t, wait_for(admin, CV_ERR_RETRY, &err), CV_ERR_RETRY);
    CV_EXPECT_INT(t, admin_ensure_topic(admin, "a", &(struct new_topic){1, 1, NULL}, 50, &err),
                  CV_ERR_RETRY);
    CV_EXPECT_HAS(t, err.message, "could not create topic \"a\": cannot reach the Kafka broker at");
    CV_EXPECT_HAS(t, err.message, scene.address);
    CV_EXPECT_HAS(t, err.hint, "bootstrap.servers");

    rd_kafka_mock_broker_set_up(scene.cluster, 1);
    CV_EXPECT_OK(t, wait_for(admin, CV_OK, &err), &err);
    scene_close(&scene);
}

static atomic_int closed_sockets;

static int close_and_count(int fd, void *client) {
    closed_sockets++;
    return close(fd);
}

static void count_sockets(rd_kafka_conf_t *conf) {
    rd_kafka_conf_set_closesocket_cb(conf, close_and_count);
}

/* The mock cluster names no controller, so the broker is chosen here. */
static rd_kafka_resp_err_t describe_cluster(rd_kafka_t *kafka, int timeout_ms) {
    rd_kafka_queue_t *queue = rd_kafka_queue_new(kafka);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(kafka, RD_KAFKA_ADMIN_OP_ANY);
    rd_kafka_AdminOptions_set_broker(options, 1, NULL, 0);
    rd_kafka_AdminOptions_set_request_timeout(options, timeout_ms, NULL, 0);
    rd_kafka_DescribeCluster(kafka, options, queue);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(queue, -1);
    rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
    rd_kafka_event_destroy(answer);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_queue_destroy(queue);
    return code;
}

/* The bound grows with the time taken, so a slow machine cannot break it. */
CV_TEST(a_request_that_waits_for_a_broker_does_not_hammer_it, t) {
    cv_error err = {0};
    int64_t start = clock_ms();
    struct scene scene = scene_open(t, CV_ADMIN, count_sockets);
    CV_EXPECT_INT(t, describe_cluster(scene.client->kafka, DEADLINE_MS), 0);
    rd_kafka_mock_broker_set_down(scene.cluster, 1);
    CV_EXPECT_INT(t, wait_for(scene.client, CV_ERR_RETRY, &err), CV_ERR_RETRY);
    for (int i = 0; i < 10; i++)
        CV_EXPECT_INT(t, describe_cluster(scene.client->kafka, 100), RD_KAFKA_RESP_ERR__TIMED_OUT);
    int attempts = closed_sockets;
    CV_EXPECT_INT(t, attempts, MIN(attempts, 20 + (clock_ms() - start) / 50));
    scene_close(&scene);
}

CV_TEST(a_failure_to_find_the_start_does_not_make_a_partition_empty, t) {
    enum { API_LIST_OFFSETS = 2 };
    cv_error err = {0};
    struct scene scene = scene_open(t, CV_PRODUCER, NULL);
    rd_kafka_mock_topic_create(scene.cluster, "a", 1, 1);
    rd_kafka_producev(scene.client->kafka, RD_KAFKA_V_TOPIC("a"), RD_KAFKA_V_END);
    CV_EXPECT_INT(t, rd_kafka_flush(scene.client->kafka, DEADLINE_MS), 0);
    rd_kafka_mock_broker_set_rtt(scene.cluster, 1, 5); /* Answers then come together. */
    int64_t start, end;
    for (int i = 0; i < 20; i++) {
        rd_kafka_mock_push_request_errors(scene.cluster, API_LIST_OFFSETS, 1,
                                          RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION);
        CV_EXPECT_INT(t, admin_held_offsets(scene.client, "a", 1, DEADLINE_MS, &start, &end, &err),
                      CV_ERR_RETRY);
    }
    CV_EXPECT_OK(t, admin_held_offsets(scene.client, "a", 1, DEADLINE_MS, &start, &end, &err),
                 &err);
    CV_EXPECT_INT(t, start, 0);
    CV_EXPECT_INT(t, end, 1);
    scene_close(&scene);
}
