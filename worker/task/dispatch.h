/* dispatch.h - takes a source's encoded batch to its courier: topics, limits and offsets. */
#ifndef WORKER_TASK_DISPATCH_H
#define WORKER_TASK_DISPATCH_H

#include "worker/kafka/topic_rules.h"
#include "worker/task/chain.h"
#include "worker/task/courier.h"
#include "worker/unit/offset_text.h"

struct dispatch {
    struct unit *unit;
    struct producer *producer;
    struct courier *courier;
    struct topic_rules *rules; /* NULL when the connector creates no topics. */
    struct offset_text *codec;
    bool acknowledging;
};

/* Close it even if this fails; and if it did not, finish the courier first. */
cv_status dispatch_open(struct dispatch *dispatch, struct unit *unit, bool acknowledging,
                        cv_error *err);
void dispatch_close(struct dispatch *dispatch);
/* A bad name is the connector's fault and not a record's, so errors.tolerance never skips it. */
cv_status dispatch_check_topic(cv_str topic, cv_error *err);
/* Sends the records before the chain's end. It rejects those that Kafka would refuse. */
cv_status dispatch_batch(struct dispatch *dispatch, struct chain *chain, cv_batch *batch,
                         cv_error *err);

#endif
