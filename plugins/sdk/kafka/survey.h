/* survey.h - looks a reader's topics up from time to time, without waiting: whether they exist, how
 * many partitions they have, and whether they are still the same topics. */
#ifndef CULVERT_SDK_KAFKA_SURVEY_H
#define CULVERT_SDK_KAFKA_SURVEY_H

#include <culvert/kafka.h>
#include <librdkafka/rdkafka.h>

struct topic_facts {
    cv_str name; /* With a NUL after it. */
    cv_str id;   /* Empty until it is known; brokers before Kafka 2.8 give none. */
    int32_t partition_count;
    bool warned_missing;
};

struct survey {
    cv_task *task;
    const cv_client *client;
    rd_kafka_queue_t *answers;
    struct topic_facts **topics;
    size_t topic_count;
    int64_t due;
    bool asking, strict;
    enum { FACTS_WANTED, FACTS_ASKED, FACTS_KNOWN } state;
};

/* Close it before the client. */
void survey_open(struct survey *self, cv_task *task, const cv_client *client);
void survey_close(struct survey *self);
/* Borrows `topic`, and keeps it up to date. */
void survey_add(struct survey *self, struct topic_facts *topic);
/* Leaves FACTS_KNOWN until a question that is asked from now on has been answered. With `strict`, a
 * missing topic is an error. */
void survey_renew(struct survey *self, bool strict);
/* Sets `news` when an answer has come, which also wakes the task. A topic that was deleted and made
 * again has the task restart, which judges the stored offsets. */
cv_status survey_tend(struct survey *self, bool *news, cv_error *err);

#endif
