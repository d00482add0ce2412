/* security_test.c - logins, override policies, and what a connector from REST cannot do. */
#include "tests/unit/kafka/support.h"
#include "worker/base/secrets.h"
#include <stdio.h>
#include <stdlib.h>

#define JKS "tests/fuzz/corpus/keystore/keytool.jks"
#define SASL(mechanism, login)                                                                     \
    "security.protocol=SASL_SSL\nsasl.mechanism=" mechanism "\nsasl.jaas.config=" login ";\n"
#define PLAIN SASL("PLAIN", "a.PlainLoginModule required username=w password=worker-secret")
#define KEYTAB "a.Krb5LoginModule required useKeyTab=true serviceName=kafka "
#define TOKEN_URL "sasl.oauthbearer.token.endpoint.url"
#define OIDC(options)                                                                                                            \
    SASL("OAUTHBEARER", "a.OAuthBearerLoginModule required " options)                                                            \
    "sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\n" TOKEN_URL \
    "=https://id.example/token\n"
#define MUTUAL_TLS                                                                                 \
    "security.protocol=SSL\nssl.keystore.location=" JKS "\nssl.key.password=key-pass\n"
#define POLICY "connector.client.config.override.policy="
#define WITHHELD "!The worker's credentials are not used, because admin.override."

/* clang-format off */
CV_TEST(logins_are_translated, t) {
    static const struct translation cases[] = {
        {CV_ADMIN, PLAIN, NULL, "security.protocol=sasl_ssl\nsasl.mechanism=PLAIN\nsasl.username=w\nsasl.password=worker-secret\nssl.endpoint.identification.algorithm=https"},
        {CV_ADMIN, SASL("scram-sha-512", "a.ScramLoginModule required username=u password='a b'"), NULL, "sasl.mechanism=SCRAM-SHA-512\nsasl.password=a b"},
        {CV_ADMIN, SASL("OAUTHBEARER", "a.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=me unsecuredLoginListClaim_scope=\"|a|b\" unsecuredLoginExtension_x=y"), NULL,
         "sasl.oauthbearer.config=principalClaimName=sub principal=me scopeClaimName=scope scope=a,b extension_x=y"},
        {CV_ADMIN, OIDC("clientId=i clientSecret='s +' scope=k extension_a=1 extension_b=2"), NULL,
         "sasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.secret=s +\nsasl.oauthbearer.scope=k\nsasl.oauthbearer.extensions=a=1,b=2"},
        {CV_ADMIN, OIDC("") "sasl.oauthbearer.client.credentials.client.id=i\nsasl.oauthbearer.client.credentials.client.secret=s +\nsasl.oauthbearer.header.urlencode=true", NULL,
         "sasl.oauthbearer.client.id=i\nsasl.oauthbearer.client.secret=s+%2B"},
        {CV_ADMIN, SASL("GSSAPI", KEYTAB "keyTab=\"/it's %{x}\" principal=\"$me@R\""), NULL,
         "sasl.kerberos.service.name=kafka\nsasl.kerberos.kinit.cmd='kinit' -k -t '/it'\\\\''s %''{x}' '$me@R'"},
        {CV_ADMIN, SASL("GSSAPI", "a.Krb5LoginModule required useTicketCache=true") "sasl.kerberos.service.name=k", NULL, "sasl.kerberos.min.time.before.relogin=0"},
        {CV_ADMIN, PLAIN "ssl.cipher.suites=TLS_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", NULL, "ssl.cipher.suites=ECDHE-RSA-AES256-GCM-SHA384"},
    };
    check_translations(t, cases, CV_COUNT(cases), true);
    char *shown = secrets_redact("it was worker-secret");
    CV_EXPECT_STR(t, cv_cstr(shown), "it was [hidden]");
    free(shown);
}

CV_TEST(login_mistakes_are_explained, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, PLAIN "producer.security.protocol=SASL_SSL\nproducer.sasl.mechanism=PLAIN", NULL, "!Tasks do not inherit the worker's sasl.jaas.config"},
        {CV_ADMIN, PLAIN "sasl.mechanism=", NULL, "!sasl.mechanism is GSSAPI by default"},
        {CV_ADMIN, PLAIN "sasl.mechanism=AWS_MSK_IAM", NULL, "!sasl.mechanism=AWS_MSK_IAM is not supported"},
        {CV_ADMIN, PLAIN "sasl.login.callback.handler.class=a.Mine", NULL, "!handler.class=a.Mine is not supported"},
        {CV_ADMIN, SASL("PLAIN", "a.PlainLoginModule required username=u"), NULL, "!has no password option"},
        {CV_ADMIN, SASL("SCRAM-SHA-256", "a.ScramLoginModule required tokenauth=true"), NULL, "!tokenauth"},
        {CV_ADMIN, SASL("OAUTHBEARER", "a.OAuthBearerLoginModule required clientId=i"), NULL, "!set sasl.login.callback.handler.class"},
        {CV_ADMIN, OIDC("clientId=i clientSecret=s") TOKEN_URL "=file:/token", NULL, "!not an HTTP or HTTPS URL"},
        {CV_ADMIN, MUTUAL_TLS, "ssl.truststore.location=" JKS "\nssl.truststore.password=no", "!admin.override.ssl.truststore.password is wrong"},
    };
    check_translations(t, cases, CV_COUNT(cases), true);
}

CV_TEST(policies_limit_overrides, t) {
    static const struct translation cases[] = {
        {CV_PRODUCER, POLICY "None", "acks=1", "!The 'None' policy does not allow 'acks' to be overridden"},
        {CV_PRODUCER, POLICY "org.apache.kafka.connect.connector.policy.NoneConnectorClientConfigOverridePolicy", "unknown=1", "!Remove producer.override.unknown"},
        {CV_PRODUCER, POLICY "Principal", PLAIN, "sasl.username=w"},
        {CV_PRODUCER, POLICY "Principal", "acks=1", "!'Principal'"},
        {CV_PRODUCER, POLICY "Allowlist\nconnector.client.config.override.allowlist=retries, acks", "acks=1", "acks=1"},
        {CV_PRODUCER, POLICY "Allowlist", "acks=1", "!'Allowlist'"},
        {CV_PRODUCER, POLICY "a.Mine", "acks=1", "!unknown policy"},
    };
    check_translations(t, cases, CV_COUNT(cases), true);
}

CV_TEST(rest_cannot_run_code_or_read_files, t) {
    static const struct translation cases[] = {
        {CV_ADMIN, "", "plugin.library.paths=x\nssl.providers=x\nssl.engine.location=x\ndebug=all\nssl.ca.location=x\ntest.mock.num.brokers=1",
         "plugin.library.paths=\nssl.providers=\nssl.engine.location=\ndebug=\nssl.ca.location=\ntest.mock.num.brokers="},
        {CV_ADMIN, "", "sasl.kerberos.kinit.cmd=true", "!admin.override.sasl.kerberos.kinit.cmd: a Kerberos command cannot be set over REST"},
        {CV_ADMIN, "", SASL("GSSAPI", KEYTAB "keyTab=k principal=p"), "!a Kerberos login cannot be set over REST"},
        {CV_ADMIN, "", "ssl.truststore.location= worker.jks ", "!admin.override.ssl.truststore.location: \"worker.jks\" is off limits"},
        {CV_ADMIN, "", "ssl.keystore.location=worker.jks", "!off limits"},
        {CV_ADMIN, OIDC(""), "sasl.jaas.config=a.OAuthBearerLoginModule required ssl.truststore.location=worker.jks;", "!off limits"},
        {CV_ADMIN, "", OIDC("clientId=i clientSecret=s"), "!a token endpoint that the worker's file does not name"},
        {CV_PRODUCER, OIDC(""), OIDC("clientId=own clientSecret=s"), "sasl.oauthbearer.client.id=own"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
}

CV_TEST(rest_cannot_redirect_the_credentials_of_the_worker, t) {
    static const struct translation cases[] = {
        {CV_ADMIN, PLAIN, "bootstrap.servers=home:9092,other:9092", WITHHELD "bootstrap.servers"},
        {CV_ADMIN, PLAIN, "bootstrap.servers=home:9093", WITHHELD "bootstrap.servers"},
        {CV_ADMIN, PLAIN, "security.protocol=SASL_PLAINTEXT", WITHHELD "security.protocol"},
        {CV_ADMIN, PLAIN "sasl.mechanism=SCRAM-SHA-256", "sasl.mechanism=PLAIN", WITHHELD "sasl.mechanism"},
        {CV_ADMIN, PLAIN, "ssl.endpoint.identification.algorithm=", WITHHELD "ssl.endpoint"},
        {CV_ADMIN, PLAIN, "ssl.truststore.location=" JKS, WITHHELD "ssl.truststore.location"},
        {CV_ADMIN, PLAIN, "ssl.cipher.suites=TLS_RSA_WITH_AES_128_CBC_SHA", WITHHELD "ssl.cipher.suites"},
        {CV_ADMIN, SASL("GSSAPI", KEYTAB "keyTab=k principal=p"), "bootstrap.servers=other:1", WITHHELD "bootstrap.servers"},
        {CV_ADMIN, OIDC("clientId=i clientSecret=s") "producer." TOKEN_URL "=http://b", TOKEN_URL "=http://b", WITHHELD TOKEN_URL},
        {CV_ADMIN, OIDC("") "sasl.oauthbearer.client.credentials.client.secret=s", "sasl.jaas.config=a.OAuthBearerLoginModule required clientId=i;", "!has no clientSecret"},
        {CV_ADMIN, MUTUAL_TLS, "bootstrap.servers=other:1", "security.protocol=ssl\nssl.key.pem=\nssl.certificate.pem="},
        {CV_ADMIN, PLAIN, "bootstrap.servers=other:1\nsasl.jaas.config=a.PlainLoginModule required username=o password=own;", "sasl.password=own"},
        {CV_ADMIN, PLAIN, "bootstrap.servers=second:9092\nsecurity.protocol=sasl_ssl\nrequest.timeout.ms=100", "sasl.password=worker-secret"},
    };
    check_translations(t, cases, CV_COUNT(cases), false);
    static const struct translation trusted = {CV_ADMIN, PLAIN, "bootstrap.servers=other:1", "sasl.password=worker-secret"};
    check_translations(t, &trusted, 1, true);
}

CV_TEST(the_login_file_is_a_credential_of_the_worker, t) {
    static const struct translation cases[] = {
        {CV_ADMIN, PLAIN "sasl.jaas.config=", NULL, "sasl.username=filed"},
        {CV_ADMIN, PLAIN "sasl.jaas.config=", "bootstrap.servers=other:1", "!sasl.jaas.config is not set"},
    };
    const char *path = cv_str_format(t->arena, "%s/jaas.conf", cv_test_folder(t)).data;
    FILE *file = fopen(path, "w");
    if (!file)
        abort();
    fputs("KafkaClient { a.PlainLoginModule required username=filed password=p; };", file);
    fclose(file);
    setenv("KAFKA_OPTS", cv_str_format(t->arena, "-Djava.security.auth.login.config=%s", path).data, 1);
    check_translations(t, cases, CV_COUNT(cases), false);
    unsetenv("KAFKA_OPTS");
}
/* clang-format on */

CV_TEST(overrides_are_judged_one_by_one, t) {
    struct client_request request = request_of(
        t, CV_CONSUMER, "", "group.id=g\nmax.poll.records=0\nssl.keystore.location=/k\nodd=1");
    cv_error err;
    CV_EXPECT_OK(t, client_check_override(&request, "group.id", &err), &err);
    CV_EXPECT_OK(t, client_check_override(&request, "odd", &err), &err);
    CV_EXPECT_INT(t, client_check_override(&request, "max.poll.records", &err), CV_ERR_CONFIG);
    CV_EXPECT_INT(t, client_check_override(&request, "ssl.keystore.location", &err), CV_ERR_CONFIG);
}
