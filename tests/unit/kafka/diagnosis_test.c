/* diagnosis_test.c - an outage is never taken for a refusal. The lines follow librdkafka's. */
#include "tests/unit/support/test.h"
#include "worker/kafka/diagnosis.h"

CV_TEST(outages_are_told_from_refusals, t) {
    static const struct client_facts facts = {"a:1", "SASL_SSL", "bootstrap.servers", "", NULL};
    static const struct {
        const char *line;
        cv_status status;
        const char *says;
    } cases[] = {
        /* clang-format off */
        {"sasl_ssl://a:1/1: SASL authentication error: Invalid username or password (after 3ms in state AUTH_REQ)", CV_ERR_CONFIG, "at a:1 refused the login"},
        {"sasl_ssl://a:1/1: SASL authentication error: SaslAuthenticateRequest failed: Local: Broker transport failure (after 0ms in state DOWN)", CV_ERR_RETRY, "went away"},
        {"sasl_ssl://a:1/1: SSL handshake failed: Disconnected (after 0ms in state SSL_HANDSHAKE)", CV_ERR_RETRY, "cannot reach"},
        {"sasl_ssl://a:1/1: Disconnected: connection closed by peer (after 9ms in state UP)", CV_OK, ""},
        {"GroupCoordinator: [::1]:2: Connect to ipv6#[::1]:2 failed: Connection refused (after 0ms in state CONNECT)", CV_ERR_RETRY, "at [::1]:2: Connection refused | The cluster gave this address"},
        /* clang-format on */
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].line;
        cv_error err = {0};
        CV_EXPECT_INT(t, diagnose_connection(&facts, cases[i].line, true, &err), cases[i].status);
        CV_EXPECT_HAS(t, cv_str_format(t->arena, "%s | %s", err.message, err.hint).data,
                      cases[i].says);
    }
}
