/* java_settings.c - the table of Java's client settings. Only what it lists reaches librdkafka,
 * whose own properties can load code and run commands. */
#include "worker/kafka/java_settings.h"

#include "worker/kafka/client.h"
#include <pthread.h>
#include <strings.h>

#define SAME(key) .name = (key), .property = (key)
#define NUMBER(low, high) .kind = JAVA_NUMBER, .min = (low), .max = (high)
#define UNUSED(key, who) {.name = (key), .roles = (who), .kind = JAVA_UNUSED}
#define SECURITY(key, traits) {.name = (key), .roles = FOR_ALL, .flags = (traits)}
#define REFUSED(key, who, hint) .name = (key), .roles = (who), .kind = JAVA_REFUSED, .note = (hint)
#define IGNORED(key, who, why) .name = (key), .roles = (who), .kind = JAVA_IGNORED, .note = (why)

enum { HOUR = 3600000, MEGA = 1000000, PASSWORD = JAVA_SECRET | JAVA_CREDENTIAL };

static const char no_java[] = "Culvert cannot load Java classes. Remove the setting.";
static const char no_logins[] =
    "Culvert cannot load Java classes. It logs in with PLAIN, SCRAM, Kerberos, and OAUTHBEARER with client credentials.";
static const char no_assertions[] =
    "OAuth assertions are not supported. Use a client id and secret.";
static const char no_serializers[] = "Remove it, and choose the format with a converter.";
static const char no_transactions[] =
    "The worker runs transactions itself, in a cluster with exactly.once.source.support=enabled. Remove the setting.";
static const char tls_versions[] = "OpenSSL agrees on TLS 1.2 or 1.3 with the broker";
static const char tls_providers[] = "TLS is provided by OpenSSL";

/* clang-format off */
const struct java_setting java_settings[] = {
    /* Connections. */
    {"bootstrap.servers", FOR_ALL, .flags = JAVA_STEERS},
    {REFUSED("bootstrap.controllers", FOR_ADMIN, "Use bootstrap.servers.")},
    {SAME("client.id"), .roles = FOR_ALL},
    {SAME("client.dns.lookup"), .roles = FOR_ALL, .flags = JAVA_STEERS,
     .choices = CV_CHOICES("use_all_dns_ips", "resolve_canonical_bootstrap_servers_only")},
    {SAME("connections.max.idle.ms"), .roles = FOR_ALL, NUMBER(0, INT32_MAX), .least = "-1"},
    {SAME("enable.metrics.push"), .roles = FOR_ALL, .kind = JAVA_BOOLEAN},
    {"metadata.max.age.ms", FOR_ALL, .property = "topic.metadata.refresh.interval.ms", NUMBER(100, HOUR)},
    {SAME("metadata.recovery.rebootstrap.trigger.ms"), .roles = FOR_ALL, NUMBER(0, INT32_MAX)},
    {SAME("metadata.recovery.strategy"), .roles = FOR_ALL, .choices = CV_CHOICES("rebootstrap", "none")},
    {"receive.buffer.bytes", FOR_ALL, .property = "socket.receive.buffer.bytes", NUMBER(0, 100 * (int64_t)MEGA), .least = "-1"},
    {"send.buffer.bytes", FOR_ALL, .property = "socket.send.buffer.bytes", NUMBER(0, 100 * (int64_t)MEGA), .least = "-1"},
    {SAME("reconnect.backoff.ms"), .roles = FOR_ALL, NUMBER(0, HOUR)},
    {SAME("reconnect.backoff.max.ms"), .roles = FOR_ALL, NUMBER(0, HOUR)},
    {"request.timeout.ms", FOR_ALL, .property = "socket.timeout.ms", NUMBER(10, 300000)},
    {SAME("retry.backoff.ms"), .roles = FOR_ALL, NUMBER(1, 300000)},
    {SAME("retry.backoff.max.ms"), .roles = FOR_ALL, NUMBER(1, 300000)},
    {SAME("socket.connection.setup.timeout.ms"), .roles = FOR_ALL, NUMBER(1000, INT32_MAX)},
    UNUSED("socket.connection.setup.timeout.max.ms", FOR_ALL),
    UNUSED("config.providers", FOR_ALL),
    UNUSED("default.api.timeout.ms", FOR_CONSUMER | FOR_ADMIN),
    UNUSED("metrics.num.samples", FOR_ALL),
    UNUSED("metrics.recording.level", FOR_ALL),
    UNUSED("metrics.sample.window.ms", FOR_ALL),
    UNUSED("retries", FOR_ADMIN),
    {IGNORED("metric.reporters", FOR_ALL, "Culvert cannot load Java classes")},
    {REFUSED("interceptor.classes", FOR_PRODUCER | FOR_CONSUMER,
             "Culvert cannot load Java classes, and an interceptor can change records. Remove it, or use a transform."),
     .harmless = CV_CHOICES("MonitoringProducerInterceptor", "MonitoringConsumerInterceptor")},

    /* Producers. */
    {SAME("acks"), .roles = FOR_PRODUCER, .choices = CV_CHOICES("all", "-1", "0", "1")},
    {SAME("batch.size"), .roles = FOR_PRODUCER, NUMBER(1, INT32_MAX)},
    {"buffer.memory", FOR_PRODUCER, NUMBER(0, (int64_t)INT32_MAX * 1024)},
    {SAME("compression.type"), .roles = FOR_PRODUCER, .choices = CV_CHOICES("none", "gzip", "snappy", "lz4", "zstd")},
    {"compression.gzip.level", FOR_PRODUCER, NUMBER(-1, 9), .least = "-1"},
    {"compression.lz4.level", FOR_PRODUCER, NUMBER(1, 12), .least = "1"},
    {"compression.zstd.level", FOR_PRODUCER, NUMBER(1, 12), .least = "-131072"},
    {"delivery.timeout.ms", FOR_PRODUCER, .property = "message.timeout.ms", NUMBER(1, INT32_MAX)},
    {SAME("enable.idempotence"), .roles = FOR_PRODUCER, .kind = JAVA_BOOLEAN},
    {SAME("linger.ms"), .roles = FOR_PRODUCER, NUMBER(0, 900000)},
    {"max.block.ms", FOR_PRODUCER, NUMBER(0, INT64_MAX)},
    {SAME("max.in.flight.requests.per.connection"), .roles = FOR_PRODUCER, NUMBER(1, MEGA), .least = "1"},
    {"max.request.size", FOR_PRODUCER, .property = "message.max.bytes", NUMBER(1000, 1000 * (int64_t)MEGA)},
    {REFUSED("partitioner.class", FOR_PRODUCER,
             "Culvert cannot load Java classes. Remove it to partition by key, use " ROUND_ROBIN_PARTITIONER ", or name a partitioner plugin in a source's producer.override.partitioner.class."),
     .flags = JAVA_PLUGIN,
     .harmless = CV_CHOICES(ROUND_ROBIN_PARTITIONER, STICKY_PARTITIONER, PRODUCER_PACKAGE "internals.DefaultPartitioner")},
    {"partitioner.ignore.keys", FOR_PRODUCER, .kind = JAVA_BOOLEAN},
    {SAME("retries"), .roles = FOR_PRODUCER, NUMBER(0, INT32_MAX)},
    UNUSED("metadata.max.idle.ms", FOR_PRODUCER),
    UNUSED("partitioner.adaptive.partitioning.enable", FOR_PRODUCER),
    UNUSED("partitioner.availability.timeout.ms", FOR_PRODUCER),
    {"transaction.timeout.ms", FOR_PRODUCER, NUMBER(1000, INT32_MAX - 100)},
    {REFUSED("transactional.id", FOR_PRODUCER, no_transactions)},
    {REFUSED("transaction.two.phase.commit.enable", FOR_PRODUCER, no_transactions), .harmless = CV_CHOICES("false")},
    {REFUSED("key.serializer", FOR_PRODUCER, no_serializers), .harmless = CV_CHOICES("ByteArraySerializer")},
    {REFUSED("value.serializer", FOR_PRODUCER, no_serializers), .harmless = CV_CHOICES("ByteArraySerializer")},

    /* Consumers. */
    {SAME("allow.auto.create.topics"), .roles = FOR_CONSUMER, .kind = JAVA_BOOLEAN},
    {SAME("auto.offset.reset"), .roles = FOR_CONSUMER, .choices = CV_CHOICES("earliest", "latest", "none")},
    {SAME("check.crcs"), .roles = FOR_CONSUMER, .kind = JAVA_BOOLEAN},
    {SAME("client.rack"), .roles = FOR_CONSUMER},
    {SAME("fetch.max.bytes"), .roles = FOR_CONSUMER, NUMBER(1000, INT32_MAX - 512)},
    {"fetch.max.wait.ms", FOR_CONSUMER, .property = "fetch.wait.max.ms", NUMBER(0, 300000)},
    {SAME("fetch.min.bytes"), .roles = FOR_CONSUMER, NUMBER(1, 100 * (int64_t)MEGA)},
    {SAME("group.id"), .roles = FOR_CONSUMER},
    {SAME("group.instance.id"), .roles = FOR_CONSUMER},
    {SAME("group.protocol"), .roles = FOR_CONSUMER, .choices = CV_CHOICES("classic", "consumer")},
    {SAME("group.remote.assignor"), .roles = FOR_CONSUMER},
    {SAME("heartbeat.interval.ms"), .roles = FOR_CONSUMER, NUMBER(1, HOUR)},
    {SAME("isolation.level"), .roles = FOR_CONSUMER, .choices = CV_CHOICES("read_committed", "read_uncommitted")},
    {SAME("max.partition.fetch.bytes"), .roles = FOR_CONSUMER, NUMBER(1, 1000 * (int64_t)MEGA)},
    {SAME("max.poll.interval.ms"), .roles = FOR_CONSUMER, NUMBER(1, 24 * (int64_t)HOUR), .least = "1"},
    {"max.poll.records", FOR_CONSUMER, NUMBER(1, INT32_MAX), .least = "1"},
    {"partition.assignment.strategy", FOR_CONSUMER, .kind = JAVA_TEXT},
    {SAME("session.timeout.ms"), .roles = FOR_CONSUMER, NUMBER(1, HOUR)},
    UNUSED("auto.commit.interval.ms", FOR_CONSUMER),
    UNUSED("exclude.internal.topics", FOR_CONSUMER),
    UNUSED("internal.throw.on.fetch.stable.offset.unsupported", FOR_CONSUMER),
    UNUSED("share.acknowledgement.mode", FOR_CONSUMER),
    UNUSED("share.acquire.mode", FOR_CONSUMER),
    {IGNORED("enable.auto.commit", FOR_CONSUMER, "offsets are committed only for records that were delivered"),
     .harmless = CV_CHOICES("false")},
    {REFUSED("key.deserializer", FOR_CONSUMER, no_serializers), .harmless = CV_CHOICES("ByteArrayDeserializer")},
    {REFUSED("value.deserializer", FOR_CONSUMER, no_serializers), .harmless = CV_CHOICES("ByteArrayDeserializer")},

    /* TLS. */
    {"security.protocol", FOR_ALL, .flags = JAVA_STEERS,
     .choices = CV_CHOICES("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")},
    SECURITY("ssl.cipher.suites", JAVA_STEERS),
    SECURITY("ssl.endpoint.identification.algorithm", JAVA_STEERS),
    SECURITY("ssl.truststore.certificates", JAVA_STEERS),
    SECURITY("ssl.truststore.location", JAVA_STEERS | JAVA_PATH),
    SECURITY("ssl.truststore.password", JAVA_SECRET),
    SECURITY("ssl.keystore.certificate.chain", JAVA_CREDENTIAL),
    SECURITY("ssl.keystore.key", PASSWORD),
    SECURITY("ssl.keystore.location", JAVA_CREDENTIAL | JAVA_PATH),
    SECURITY("ssl.keystore.password", PASSWORD),
    SECURITY("ssl.key.password", PASSWORD),
    UNUSED("ssl.keystore.type", FOR_ALL),
    UNUSED("ssl.truststore.type", FOR_ALL),
    UNUSED("ssl.keymanager.algorithm", FOR_ALL),
    UNUSED("ssl.trustmanager.algorithm", FOR_ALL),
    UNUSED("ssl.secure.random.implementation", FOR_ALL),
    {IGNORED("ssl.enabled.protocols", FOR_ALL, tls_versions)},
    {IGNORED("ssl.protocol", FOR_ALL, tls_versions), .harmless = CV_CHOICES("TLS", "TLSv1.3")},
    {IGNORED("ssl.provider", FOR_ALL, tls_providers)},
    {IGNORED("security.providers", FOR_ALL, tls_providers)},
    {REFUSED("ssl.engine.factory.class", FOR_ALL, no_java), .harmless = CV_CHOICES("DefaultSslEngineFactory")},

    /* SASL. */
    SECURITY("sasl.mechanism", JAVA_STEERS),
    SECURITY("sasl.jaas.config", PASSWORD),
    SECURITY("sasl.kerberos.kinit.cmd", JAVA_COMMAND),
    SECURITY("sasl.kerberos.service.name", JAVA_STEERS),
    {"sasl.kerberos.min.time.before.relogin", FOR_ALL, NUMBER(1000, 24 * (int64_t)HOUR), .flags = JAVA_COMMAND},
    UNUSED("sasl.kerberos.ticket.renew.jitter", FOR_ALL),
    UNUSED("sasl.kerberos.ticket.renew.window.factor", FOR_ALL),
    SECURITY("sasl.login.callback.handler.class", JAVA_STEERS),
    {REFUSED("sasl.client.callback.handler.class", FOR_ALL, no_logins),
     .harmless = CV_CHOICES("SaslClientCallbackHandler", "OAuthBearerSaslClientCallbackHandler")},
    {REFUSED("sasl.login.class", FOR_ALL, no_logins)},
    UNUSED("sasl.login.connect.timeout.ms", FOR_ALL),
    UNUSED("sasl.login.read.timeout.ms", FOR_ALL),
    UNUSED("sasl.login.refresh.buffer.seconds", FOR_ALL),
    UNUSED("sasl.login.refresh.min.period.seconds", FOR_ALL),
    UNUSED("sasl.login.refresh.window.factor", FOR_ALL),
    UNUSED("sasl.login.refresh.window.jitter", FOR_ALL),
    UNUSED("sasl.login.retry.backoff.max.ms", FOR_ALL),
    UNUSED("sasl.login.retry.backoff.ms", FOR_ALL),

    /* OAuth. */
    SECURITY("sasl.oauthbearer.token.endpoint.url", JAVA_STEERS),
    SECURITY("sasl.oauthbearer.client.credentials.client.id", JAVA_CREDENTIAL),
    SECURITY("sasl.oauthbearer.client.credentials.client.secret", PASSWORD),
    SECURITY("sasl.oauthbearer.scope", JAVA_STEERS),
    SECURITY("sasl.oauthbearer.sub.claim.name", 0),
    {"sasl.oauthbearer.header.urlencode", FOR_ALL, .kind = JAVA_BOOLEAN},
    {REFUSED("sasl.oauthbearer.jwt.retriever.class", FOR_ALL, no_logins),
     .harmless = CV_CHOICES("DefaultJwtRetriever", "ClientCredentialsJwtRetriever")},
    {REFUSED("sasl.oauthbearer.assertion.file", FOR_ALL, no_assertions)},
    {REFUSED("sasl.oauthbearer.assertion.private.key.file", FOR_ALL, no_assertions)},
    {REFUSED("sasl.oauthbearer.assertion.template.file", FOR_ALL, no_assertions)},
    UNUSED("sasl.oauthbearer.assertion.algorithm", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.aud", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.exp.seconds", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.iss", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.jti.include", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.nbf.seconds", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.claim.sub", FOR_ALL),
    UNUSED("sasl.oauthbearer.assertion.private.key.passphrase", FOR_ALL),
    UNUSED("sasl.oauthbearer.clock.skew.seconds", FOR_ALL),
    UNUSED("sasl.oauthbearer.expected.audience", FOR_ALL),
    UNUSED("sasl.oauthbearer.expected.issuer", FOR_ALL),
    UNUSED("sasl.oauthbearer.jwks.endpoint.refresh.ms", FOR_ALL),
    UNUSED("sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms", FOR_ALL),
    UNUSED("sasl.oauthbearer.jwks.endpoint.retry.backoff.ms", FOR_ALL),
    UNUSED("sasl.oauthbearer.jwks.endpoint.url", FOR_ALL),
    UNUSED("sasl.oauthbearer.jwt.validator.class", FOR_ALL),
    UNUSED("sasl.oauthbearer.scope.claim.name", FOR_ALL),
    {0},
};
/* clang-format on */

const struct java_setting *java_setting_find(int role, const char *name) {
    for (const struct java_setting *setting = java_settings; setting->name; setting++)
        if ((setting->roles & 1U << role) && strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

cv_str java_simple_name(cv_str name) {
    cv_str rest = cv_str_trim(name), last = rest;
    while (cv_str_split(&rest, '.', &last))
        ;
    return last;
}

static bool is_among(cv_str name, const char *const *names) {
    for (; names && *names; names++)
        if (strlen(*names) == name.size && strncasecmp(*names, name.data, name.size) == 0)
            return true;
    return false;
}

bool java_setting_is_harmless(const struct java_setting *setting, const char *value) {
    cv_str rest = cv_cstr(value), item;
    while (cv_str_split(&rest, ',', &item)) {
        item = cv_str_trim(item);
        if (item.size > 0 && !is_among(item, setting->harmless) &&
            !is_among(java_simple_name(item), setting->harmless))
            return false;
    }
    return true;
}

static const char *names_by_role[CV_ADMIN + 1][CV_COUNT(java_settings)];

static void collect_names(void) {
    for (int role = 0; role <= CV_ADMIN; role++) {
        const char **next = names_by_role[role];
        for (const struct java_setting *setting = java_settings; setting->name; setting++)
            if (setting->roles & 1U << role)
                *next++ = setting->name;
    }
}

const char *const *client_setting_names(int role) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, collect_names);
    return names_by_role[role];
}
