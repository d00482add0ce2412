/* translate_test.c - Java's settings keep their meaning in librdkafka. */
#include "tests/unit/kafka/support.h"
#include "worker/kafka/java_settings.h"

#define IN_FLIGHT "max.in.flight.requests.per.connection"

/* clang-format off */
CV_TEST(defaults_are_those_of_java_where_data_is_at_stake, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, "", NULL, "partitioner=murmur2_random\nmessage.timeout.ms=0\nmessage.max.bytes=1048576\nacks=all\nenable.idempotence=true"},
        {CV_CONSUMER, "", NULL, "isolation.level=read_uncommitted\ncheck.crcs=true\nauto.offset.reset=earliest\nenable.auto.commit=false\nenable.auto.offset.store=false\nallow.auto.create.topics=true"},
        {CV_ADMIN, "", NULL, "allow.auto.create.topics=false"},
        {CV_PRODUCER, "bootstrap.servers=x.servicebus.windows.net:9093", NULL, "connections.max.idle.ms=180000\nmessage.max.bytes=1000000\nrequest.timeout.ms=60000"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
}

CV_TEST(layers_stack_as_in_java, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, "producer.linger.ms=1\nproducer.retries=2", "linger.ms=3", "linger.ms=3\nretries=2"},
        {CV_PRODUCER, "security.protocol=SSL\nclient.id=w", NULL, "security.protocol=plaintext\nclient.id="},
        {CV_ADMIN, "security.protocol=SSL\nclient.id=w\nadmin.client.id=a", NULL, "security.protocol=ssl\nclient.id=a"},
        {CV_CONSUMER, "consumer.bootstrap.servers= SSL://a:1 , [::1]:2,", NULL, "bootstrap.servers=a:1,[::1]:2"},
        {CV_CONSUMER, "bootstrap.servers=a", NULL, "!\"a\" in bootstrap.servers is not a host and a port"},
        {CV_CONSUMER, "bootstrap.servers=a:1 b:2", NULL, "!is not a host and a port"},
        {CV_CONSUMER, "", "bootstrap.servers=", "!consumer.override.bootstrap.servers names no broker"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
}

CV_TEST(producer_settings_are_translated, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, "", "linger.ms=010 \nbatch.size=0", "linger.ms=10\nbatch.size=1"},
        {CV_PRODUCER, "", "request.timeout.ms=2147483647", "socket.timeout.ms=300000"},
        {CV_PRODUCER, "", "delivery.timeout.ms=9223372036854775807", "message.timeout.ms=0"},
        {CV_PRODUCER, "", "delivery.timeout.ms=100\nlinger.ms=500", "message.timeout.ms=100\nlinger.ms=99"},
        {CV_PRODUCER, "", "buffer.memory=8589934592", "queue.buffering.max.kbytes=8388608"},
        {CV_PRODUCER, "", "max.request.size=104857600", "message.max.bytes=104857600\nqueue.buffering.max.kbytes=102400"},
        {CV_PRODUCER, "", "acks=1", "enable.idempotence=false\n" IN_FLIGHT "=1"},
        {CV_PRODUCER, "", "retries=0", "enable.idempotence=false"},
        {CV_PRODUCER, "", "enable.idempotence=FALSE\n" IN_FLIGHT "=9", IN_FLIGHT "=9"},
        {CV_PRODUCER, "", IN_FLIGHT "=9", "enable.idempotence=true\n" IN_FLIGHT "=5"},
        {CV_PRODUCER, "producer.acks=0", "enable.idempotence=true", "!producer.override.enable.idempotence=true cannot be combined with producer.acks=0"},
        {CV_PRODUCER, "", "compression.type=ZSTD\ncompression.zstd.level=22\ncompression.gzip.level=1", "compression.type=zstd\ncompression.level=12"},
        {CV_PRODUCER, "", "partitioner.ignore.keys=true", "partitioner=random"},
        {CV_PRODUCER, "producer.batch.size=16k", NULL, "!producer.batch.size"},
        {CV_PRODUCER, "", "linger.ms=-1", "!producer.override.linger.ms"},
        {CV_PRODUCER, "", "acks=2", "!producer.override.acks"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
}

CV_TEST(consumer_settings_are_translated, t) {
    static const struct translation cases[] = {
        {CV_CONSUMER, "", "auto.offset.reset=none\nfetch.max.wait.ms=7", "auto.offset.reset=error\nfetch.wait.max.ms=7"},
        {CV_CONSUMER, "", "enable.auto.commit=true", "enable.auto.commit=false"},
        {CV_CONSUMER, "", "metadata.max.age.ms=5000", "topic.metadata.refresh.interval.ms=5000\nmetadata.max.age.ms="},
        {CV_CONSUMER, "", "partition.assignment.strategy=o.RoundRobinAssignor, o.CooperativeStickyAssignor, o.RangeAssignor", "partition.assignment.strategy=roundrobin,range"},
        {CV_CONSUMER, "", "partition.assignment.strategy=o.CooperativeStickyAssignor,o.RangeAssignor", "partition.assignment.strategy=cooperative-sticky"},
        {CV_CONSUMER, "", "group.protocol=CONSUMER\nsession.timeout.ms=9000", "session.timeout.ms=\npartition.assignment.strategy="},
        {CV_CONSUMER, "", "max.poll.interval.ms=1000", "max.poll.interval.ms=45000"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
}

CV_TEST(what_would_change_the_data_is_refused_by_name, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, "producer.interceptor.classes=com.example.Encrypt", NULL, "!producer.interceptor.classes is not supported"},
        {CV_PRODUCER, "producer.interceptor.classes=io.confluent.monitoring.clients.interceptor.MonitoringProducerInterceptor", NULL, "acks=all"},
        {CV_PRODUCER, "", "value.serializer=a.StringSerializer", "!producer.override.value.serializer is not supported"},
        {CV_PRODUCER, "", "value.serializer=a.ByteArraySerializer", "acks=all"},
        {CV_PRODUCER, "producer.partitioner.class=com.example.DefaultPartitioner", "", "!producer.partitioner.class is not supported"},
        {CV_PRODUCER, "", "transactional.id=x", "!producer.override.transactional.id"},
        {CV_CONSUMER, "", "auto.offset.reset=by_duration:PT1H", "!consumer.override.auto.offset.reset"},
    };
    check_translations(t, cases, CV_COUNT(cases), true);
}
/* clang-format on */

static const char *random_value(cv_test *t, const struct java_setting *setting) {
    static const char *const numbers[] = {
        "0", "1", "6", "999", "1000001", "2147483647", "4294967296", "9223372036854775807"};
    if (setting->kind == JAVA_NUMBER)
        return numbers[cv_test_random(t, CV_COUNT(numbers) - 1) + (setting->least != NULL)];
    if (setting->kind == JAVA_BOOLEAN)
        return cv_test_random(t, 2) ? "true" : "false";
    size_t count = 0;
    while (setting->choices && setting->choices[count])
        count++;
    return count ? setting->choices[cv_test_random(t, count)] : NULL;
}

/* Without brokers, the client connects to nothing. */
static void expect_a_client(cv_test *t, int role, cv_config *properties) {
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    cv_config_set(properties, "bootstrap.servers", NULL);
    bool accepted = true;
    for (size_t i = 0; accepted && i < cv_config_count(properties); i++)
        accepted = !rd_kafka_conf_set(conf, cv_config_key_at(properties, i),
                                      cv_config_value_at(properties, i), reason, sizeof reason);
    rd_kafka_type_t type = role == CV_CONSUMER ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
    rd_kafka_t *kafka = accepted ? rd_kafka_new(type, conf, reason, sizeof reason) : NULL;
    if (kafka) {
        rd_kafka_destroy(kafka);
    } else {
        CV_EXPECT_STR(t, cv_cstr(reason), NULL);
        rd_kafka_conf_destroy(conf);
    }
}

CV_TEST(librdkafka_accepts_whatever_is_translated, t) {
    for (int round = 0; round < 150; round++) {
        int role = round % 3;
        struct client_request request = request_of(t, role, "", "");
        cv_config *overrides = (cv_config *)request.overrides;
        for (const struct java_setting *setting = java_settings; setting->name; setting++)
            if (!setting->flags && cv_test_random(t, 2))
                cv_config_set(overrides, setting->name, random_value(t, setting));
        cv_config *properties;
        cv_error err;
        if (client_translate(&request, &properties, &err) == CV_OK)
            expect_a_client(t, role, properties);
        else
            CV_EXPECT_HAS(t, err.message, "enable.idempotence=true cannot be combined");
        cv_config_free(properties);
    }
}
