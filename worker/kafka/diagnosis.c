/* diagnosis.c - the causes of failed connections. librdkafka tells them apart only in words. */
#include "worker/kafka/diagnosis.h"

#include "worker/kafka/overrides.h"

static const char any_name[] =
    "Use a name that is in the certificate, or to accept any name give an empty value to";
static const char renew[] = "Check this machine's clock, the broker's certificate, and those in";

/* A failure is CONFIG only when it is certain. A connection that merely closes may be a broker that
 * is starting behind a proxy. */
static const struct cause {
    const char *sign;
    cv_status status;
    const char *problem;
    const char *advice, *setting; /* "<advice> <prefix><setting>." */
    bool quotes;                  /* librdkafka's words add something. */
} causes[] = {
    /* clang-format off */
    {"hostname mismatch", CV_ERR_CONFIG, "has a certificate for another host name", any_name, "ssl.endpoint.identification.algorithm", false},
    {"IP address mismatch", CV_ERR_CONFIG, "has a certificate for another host name", any_name, "ssl.endpoint.identification.algorithm", false},
    {"certificate has expired", CV_ERR_CONFIG, "has a certificate that has expired", renew, "ssl.truststore.location", false},
    {"certificate is not yet valid", CV_ERR_CONFIG, "has a certificate that is not valid yet", renew, "ssl.truststore.location", false},
    {"verification callback failed", CV_ERR_CONFIG, "has a certificate that is not trusted", "Add the certificate of its issuer to", "ssl.truststore.location", true},
    {"certificate required", CV_ERR_CONFIG, "asks for a client certificate", "Set", "ssl.keystore.location", false},
    {"bad certificate", CV_ERR_CONFIG, "wants a client certificate that it trusts", "Check", "ssl.keystore.location", false},
    {"certificate unknown", CV_ERR_CONFIG, "does not trust our client certificate", "Check", "ssl.keystore.location", false},
    {"unknown ca", CV_ERR_CONFIG, "does not trust our client certificate", "Check", "ssl.keystore.location", false},
    {"certificate expired", CV_ERR_CONFIG, "says that our client certificate has expired", "Renew", "ssl.keystore.location", false},
    {"alert handshake failure", CV_ERR_CONFIG, "refused the TLS handshake", "Check the cipher suites, and whether it needs", "ssl.keystore.location", false},
    {"Unsupported SASL mechanism", CV_ERR_CONFIG, "does not offer this SASL mechanism", "Check", "sasl.mechanism", true},
    {"not valid in current SASL state", CV_ERR_CONFIG, "does not use SASL on this port", "Check the port and", "security.protocol", false},
    {"SaslAuthenticateRequest failed", CV_ERR_RETRY, "went away in the middle of the login", "If this goes on, see its log, and check", "sasl.jaas.config", false},
    {"no token available", CV_ERR_RETRY, "cannot be logged in to without an OAuth token", "Check", "sasl.oauthbearer.token.endpoint.url", true},
    {"SASL authentication error", CV_ERR_CONFIG, "refused the login", "Check the credentials in", "sasl.jaas.config", true},
    {"GSSAPI Error", CV_ERR_RETRY, "could not be logged in to with Kerberos", "Check krb5.conf, that kinit works, and", "sasl.jaas.config", true},
    {"Invalid response size", CV_ERR_CONFIG, "expects TLS on this port, or is not Kafka", "Check the port and", "security.protocol", false},
    {"wrong version number", CV_ERR_CONFIG, "does not speak TLS on this port", "Check the port and", "security.protocol", false},
    /* clang-format on */
};

void client_facts_gather(const struct layers *layers, const char *servers, cv_arena *arena,
                         struct client_facts *facts) {
    const char *protocol = layers_get(layers, "security.protocol");
    *facts = (struct client_facts){
        .servers = cv_str_copy(arena, cv_cstr(servers)).data,
        .protocol = cv_str_copy(arena, cv_cstr(protocol ? protocol : "PLAINTEXT")).data,
        .servers_key = cv_str_copy(arena, cv_cstr(layers_name(layers, "bootstrap.servers"))).data,
        .prefix = cv_str_copy(arena, cv_cstr(layers_prefix(layers, "security.protocol"))).data,
        .inheritance_hint = cv_str_copy(arena, cv_cstr(layers_inheritance_hint(layers))).data,
    };
}

/* A line is "[ssl://]host:port/id: ..." or "GroupCoordinator[/id]: host:port: ...". */
cv_str diagnosis_address(const char *line) {
    size_t length = strcspn(line, "/ ");
    if (cv_str_starts_with(cv_cstr(line), "GroupCoordinator") && strstr(line, ": "))
        line = strstr(line, ": ") + 2;
    else if (cv_str_starts_with(cv_cstr(line + length), "//"))
        line += length + 2;
    cv_str address = cv_str_of(line, strcspn(line, "/ "));
    address.size -= cv_str_ends_with(address, ":");
    return address;
}

/* The line without the broker's name and librdkafka's state. */
static cv_str detail_of(const char *line) {
    const char *start = strstr(diagnosis_address(line).data, ": ");
    start = start ? start + 2 : line;
    const char *end = strstr(start, " (after ");
    if (!end)
        end = strstr(start, " verification callback failed");
    return end ? cv_str_of(start, end - start) : cv_cstr(start);
}

static cv_status advise(const struct client_facts *facts, const char *advice, const char *setting,
                        cv_error *err) {
    if (facts->inheritance_hint)
        return cv_hint(err, "%s", facts->inheritance_hint);
    return cv_hint(err, "%s %s%s.", advice, facts->prefix, setting);
}

static cv_status explain_hang_up(const struct client_facts *facts, const char *line,
                                 cv_error *err) {
    bool plain = strcmp(facts->protocol, "PLAINTEXT") == 0;
    const char *suspicion = "it may expect another protocol on this port";
    if (strstr(line, "in state UP"))
        suspicion = "it may expect a SASL login";
    else if (strstr(line, "in state SSL_HANDSHAKE"))
        suspicion = "it may not speak TLS on this port";
    else if (!strstr(facts->protocol, "SSL"))
        suspicion = "it may expect TLS on this port";
    /* When the worker itself needs security for these brokers, there is no doubt left. */
    cv_fail(err, plain && facts->inheritance_hint ? CV_ERR_CONFIG : CV_ERR_RETRY,
            "the Kafka broker at %.*s closed our %s connection at once: %s",
            CV_STR_ARG(diagnosis_address(line)), facts->protocol, suspicion);
    return advise(facts, "Unless it is still starting, check the port and", "security.protocol",
                  err);
}

static cv_status explain_unreachable(const struct client_facts *facts, const char *line,
                                     cv_error *err) {
    cv_str address = diagnosis_address(line), detail = detail_of(line);
    const char *reason = strstr(detail.data, " failed: ");
    if (reason && cv_str_starts_with(detail, "Connect to")) {
        reason += strlen(" failed: ");
        detail = cv_str_of(reason, detail.data + detail.size - reason);
    }
    cv_fail(err, CV_ERR_RETRY, "cannot reach the Kafka broker at %.*s: %.*s", CV_STR_ARG(address),
            CV_STR_ARG(detail));
    if (comma_list_has(facts->servers, address))
        return cv_hint(err, "Check that Kafka is running there, and that %s is right.",
                       facts->servers_key);
    return cv_hint(
        err,
        "The cluster gave this address. Check that the broker is running, and that its advertised.listeners can be reached from here.");
}

cv_status diagnose_connection(const struct client_facts *facts, const char *line, bool has_worked,
                              cv_error *err) {
    for (size_t i = 0; i < CV_COUNT(causes); i++) {
        const struct cause *cause = &causes[i];
        if (!strstr(line, cause->sign))
            continue;
        cv_str detail = cause->quotes ? detail_of(line) : cv_cstr("");
        cv_fail(err, cause->status, "the Kafka broker at %.*s %s%s%.*s",
                CV_STR_ARG(diagnosis_address(line)), cause->problem, cause->quotes ? ": " : "",
                CV_STR_ARG(detail));
        return advise(facts, cause->advice, cause->setting, err);
    }
    bool hung_up = strstr(line, "Disconnected") || strstr(line, "reset by peer");
    bool was_up = strstr(line, "in state UP");
    if (hung_up && !has_worked && !(was_up && strstr(facts->protocol, "SASL")))
        return explain_hang_up(facts, line, err);
    /* Brokers close connections all the time. If this one is gone, the next attempt will say so. */
    if (hung_up && was_up)
        return CV_OK;
    return explain_unreachable(facts, line, err);
}

cv_status diagnose_token(const struct client_facts *facts, const char *line, cv_error *err) {
    bool refused = strstr(line, "(400)") || strstr(line, "(401)") || strstr(line, "(403)");
    cv_fail(err, refused ? CV_ERR_CONFIG : CV_ERR_RETRY,
            "could not get an OAuth token for Kafka: %s", line);
    return cv_hint(err,
                   "Check %ssasl.oauthbearer.token.endpoint.url, and the client id and secret.",
                   facts->prefix);
}
