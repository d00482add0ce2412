/* jobs.h - what runners do for culvert check and culvert try. None of it reaches Kafka.
 *
 * "findings" are those of worker/base/warnings.h. "stand_in" says that the site's worker is not the
 * user's, so that nothing may be concluded from it. */
#ifndef WORKER_REVIEW_JOBS_H
#define WORKER_REVIEW_JOBS_H

#include "worker/unit/link.h"

/* As JOB_PREPARE, but it goes on after a mistake: {"findings", "secrets"}, and the "config" if that
 * has no error. */
json_t *review_worker(struct link *link, json_t *request, cv_error *err);

/* {"config", "trusted", "stand_in"} gives {"findings", "missing"}: the classes not installed. */
json_t *review_connector(struct link *link, json_t *request, cv_error *err);

/* Takes a start message with "records", "topic", "schemas", "value_bytes" and
 * "stand_in". A record is as in a dead letter, with "line", and its own "topic", "partition" and
 * "offset".
 *
 * It sends a message "ready" with "findings" and "takes_strings", then the "sample" of a tap for
 * each record, and gives true. */
json_t *rehearse(struct link *link, json_t *request, cv_error *err);

#endif
