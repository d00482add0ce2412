/* courier.h - uploads closed groups, in order, and moves their partitions on. */
#ifndef CONNECTORS_S3_COURIER_H
#define CONNECTORS_S3_COURIER_H

#include "connectors/s3/upload.h"

struct courier {
    struct bucket *bucket;
    struct spill *spill;
    struct groups closed;
    struct upload *upload; /* Of the first group's first sheaf; may be NULL. */
    enum side side;        /* That sheaf's sides before this one are done. */
    bool commit_due;
};

void courier_init(struct courier *courier, struct bucket *bucket, struct spill *spill);
static inline bool courier_has_work(const struct courier *courier) {
    return !STAILQ_EMPTY(&courier->closed);
}
/* Works until nothing is left, or until a step ends after `deadline`, by cv_clock_ms. After an
 * error, the next call goes on where this one stopped. */
cv_status courier_run(struct courier *courier, int64_t deadline, cv_error *err);
/* Drops all of the partition's groups, whether open or closed. */
void courier_discard(struct courier *courier, struct partition *partition);

#endif
