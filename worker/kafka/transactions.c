/* transactions.c - librdkafka's transaction calls, which resume when repeated after a time-out. */
#include "worker/kafka/transactions.h"

#include "worker/base/clock.h"

#define SLICE_MS 250

static cv_status judge(struct client *producer, rd_kafka_error_t *error, const char *action,
                       cv_error *err) {
    if (!error)
        return CV_OK;
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    if (code != RD_KAFKA_RESP_ERR__TIMED_OUT || client_trouble(producer, err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    if (code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED) {
        err->status = CV_ERR_CONFIG;
        cv_hint(err, "Grant the user Write and Describe on that transactional id.");
    } else if (code == RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT) {
        err->status = CV_ERR_CONFIG;
        cv_hint(err, "Keep transaction.timeout.ms within the brokers' transaction.max.timeout.ms.");
    } else if (code == RD_KAFKA_RESP_ERR__FENCED) {
        cv_hint(
            err,
            "Another worker has taken over, or the transaction outlasted transaction.timeout.ms.");
    } else if (code == RD_KAFKA_RESP_ERR__TIMED_OUT && !err->hint[0]) {
        cv_hint(
            err,
            "With fewer than three brokers, lower their transaction.state.log.replication.factor.");
    }
    return cv_wrap(err, "Could not %s", action);
}

static cv_status persist(struct client *producer, rd_kafka_error_t *(*step)(rd_kafka_t *, int),
                         const char *action, int64_t deadline, const atomic_bool *cancel,
                         cv_error *err) {
    for (;;) {
        rd_kafka_error_t *error = step(producer->kafka, SLICE_MS);
        if (!error || !rd_kafka_error_is_retriable(error) || clock_ms() >= deadline ||
            (cancel && *cancel))
            return judge(producer, error, action, err);
        rd_kafka_error_destroy(error);
    }
}

cv_status transaction_init(struct client *producer, int64_t deadline, const atomic_bool *cancel,
                           cv_error *err) {
    return persist(producer, rd_kafka_init_transactions, "set up transactions", deadline, cancel,
                   err);
}

cv_status transaction_begin(struct client *producer, cv_error *err) {
    return judge(producer, rd_kafka_begin_transaction(producer->kafka), "begin a transaction", err);
}

cv_status transaction_end(struct client *producer, bool commit, int64_t deadline,
                          const atomic_bool *cancel, cv_error *err) {
    return commit ? persist(producer, rd_kafka_commit_transaction, "commit a transaction", deadline,
                            cancel, err)
                  : persist(producer, rd_kafka_abort_transaction, "abort a transaction", deadline,
                            cancel, err);
}
