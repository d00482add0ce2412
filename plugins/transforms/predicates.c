/* predicates.c - the three predicates, and Filter, which is of use only with one. */
#include "step.h"

#include <culvert/regex.h>

/* clang-format off */
#define PREDICATE(class)                                                                           \
    .abi = CV_ABI(predicate), .name = (class), .version = CV_KAFKA_VERSION,                        \
    .aliases = CV_ALIASES(STEP_PACKAGE "predicates." class)
/* clang-format on */

enum { MAX_TOPICS = 1024 };

struct topic_name_matches {
    cv_str pattern;
    cv_regex *regex;
    cv_cache *answers; /* By topic; each points into `truths`. */
    bool truths[2];
};

static const cv_setting topic_settings[] = {
    {CV_BIND("pattern", struct topic_name_matches, pattern), .required = true, .non_empty = true,
     .importance = CV_MEDIUM,
     .doc = "The regular expression that the whole of the record's topic name must match."},
};

static cv_status topic_validate(const void *state, cv_task *task, cv_error *err) {
    const struct topic_name_matches *self = state;
    cv_regex *regex = cv_regex_new(self->pattern, err);
    if (!regex)
        cv_task_refuse(task, "pattern", "%s", err->message);
    cv_regex_free(regex);
    return CV_OK;
}

static cv_status topic_start(void *state, cv_task *task, cv_error *err) {
    struct topic_name_matches *self = state;
    self->answers = cv_cache_new(MAX_TOPICS, NULL);
    self->truths[true] = true;
    self->regex = cv_regex_new(self->pattern, err);
    return self->regex ? CV_OK : err->status;
}

static cv_status topic_test(void *state, cv_task *task, cv_batch *batch, bool *results,
                            cv_error *err) {
    struct topic_name_matches *self = state;
    cv_cache_trim(self->answers);
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        cv_str topic = cv_record_topic(cv_batch_at(batch, i));
        const bool *known = cv_cache_get(self->answers, topic);
        if (known)
            results[i] = *known;
        else if (cv_regex_matches(self->regex, topic, &results[i], err) == CV_OK)
            cv_cache_put(self->answers, topic, &self->truths[results[i]]);
        else
            return cv_wrap(err, "could not apply %spattern to topic \"%.*s\"", cv_task_prefix(task),
                           CV_STR_ARG(topic));
    }
    return CV_OK;
}

static void topic_stop(void *state, cv_task *task) {
    struct topic_name_matches *self = state;
    cv_cache_free(self->answers);
    cv_regex_free(self->regex);
}

const cv_predicate topic_name_matches = {
    .plugin = {PREDICATE("TopicNameMatches"), .settings = CV_SETTINGS(topic_settings),
               .state_size = sizeof(struct topic_name_matches), .validate = topic_validate},
    .start = topic_start,
    .test = topic_test,
    .stop = topic_stop,
};

struct has_header_key {
    cv_str name;
};

static const cv_setting header_settings[] = {
    {CV_BIND("name", struct has_header_key, name), .required = true, .non_empty = true,
     .importance = CV_MEDIUM, .doc = "The name of a header that the record must have."},
};

static cv_status header_test(void *state, cv_task *task, cv_batch *batch, bool *results,
                             cv_error *err) {
    const struct has_header_key *self = state;
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        size_t count;
        const cv_header *headers = cv_record_headers(cv_batch_at(batch, i), &count);
        results[i] = false;
        while (count > 0 && !results[i])
            results[i] = cv_str_equal(headers[--count].name, self->name);
    }
    return CV_OK;
}

const cv_predicate has_header_key = {
    .plugin = {PREDICATE("HasHeaderKey"), .settings = CV_SETTINGS(header_settings),
               .state_size = sizeof(struct has_header_key)},
    .test = header_test,
};

static cv_status tombstone_test(void *state, cv_task *task, cv_batch *batch, bool *results,
                                cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++)
        results[i] = cv_record_value(cv_batch_at(batch, i))->value.type == CV_NULL;
    return CV_OK;
}

const cv_predicate record_is_tombstone = {
    .plugin = {PREDICATE("RecordIsTombstone")},
    .test = tombstone_test,
};

static cv_status filter_apply(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++)
        cv_record_drop(cv_batch_at(batch, i));
    return CV_OK;
}

const cv_transform filter_transform = {
    .plugin = {.abi = CV_ABI(transform),
               .name = "Filter",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(STEP_PACKAGE "Filter")},
    .apply = filter_apply,
};
