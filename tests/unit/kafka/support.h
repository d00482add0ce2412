/* support.h - client requests from text. */
#ifndef TESTS_UNIT_KAFKA_SUPPORT_H
#define TESTS_UNIT_KAFKA_SUPPORT_H

#include "tests/unit/support/test.h"
#include "worker/kafka/client.h"

/* Lines of properties. The test owns the result. */
cv_config *config_of(cv_test *t, const char *text);
/* A request as from REST, where only paths under tests/ are allowed. The worker's brokers are
 * "home:9092,second:9092" unless it says otherwise. `overrides` may be NULL. */
struct client_request request_of(cv_test *t, int role, const char *worker, const char *overrides);

struct translation {
    int role;
    const char *worker, *overrides;
    /* Lines of properties, where "key=" must be absent; or "!" and a part of the error. */
    const char *want;
};
void check_translations(cv_test *t, const struct translation *cases, size_t count, bool trusted);

#endif
