/* jobs.h - a short-lived runner's work on a sink's dead letter queue.
 *
 * A request has the members of a start message, with "options", the checked body of the REST
 * request, and "marks". Marks say which letters have been replayed. They are {partition: offset} as
 * a source's offsets are, so that the worker's offset store can keep them. */
#ifndef WORKER_LETTERS_JOBS_H
#define WORKER_LETTERS_JOBS_H

#include "worker/launcher/job_names.h"
#include "worker/unit/link.h"

/* These give openapi.json's DeadLetterQueue and DeadLetters. */
json_t *letters_count(struct link *link, json_t *request, cv_error *err);
json_t *letters_read(struct link *link, json_t *request, cv_error *err);
/* Gives {"reply": Replay, "marks"}, with "error" too if that ended the work early. The marks are
 * those to store, and cover only what Kafka has acknowledged. */
json_t *letters_replay(struct link *link, json_t *request, cv_error *err);

#endif
