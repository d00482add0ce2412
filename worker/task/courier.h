/* courier.h - the thread that delivers a source task's records and commits their offsets.
 *
 * The task fills one parcel while the courier delivers the other, so a full one pushes back, and
 * neither delivery nor commits wait for a plugin that blocks in poll. A parcel's offsets count only
 * once all of it is settled, and parcels go in order: so only what was delivered is committed.
 * Under exactly-once, a commit is the end of a transaction. */
#ifndef WORKER_TASK_COURIER_H
#define WORKER_TASK_COURIER_H

#include "worker/task/producer.h"

struct courier;

/* Opens the producer. With `acknowledging`, it keeps a cv_ack for each letter. */
struct courier *courier_start(struct unit *unit, bool acknowledging, cv_error *err);
struct producer *courier_producer(const struct courier *courier);
/* Delivers what is left, for as long as a stop may take, and commits. News can still be collected.
 */
void courier_finish(struct courier *courier);
void courier_free(struct courier *courier);

/* When there is none, the unit's waker is signalled as soon as there is. */
bool courier_has_room(struct courier *courier);
/* Between these two, add to the parcel without blocking. `offsets` is {partition: offset}, to be
 * committed once the parcel is delivered; this takes the reference. After any `ending` but
 * CVH_GO_ON there is no room until that parcel has left. */
struct parcel *courier_begin_adding(struct courier *courier);
void courier_end_adding(struct courier *courier, json_t *offsets, enum cvh_ending ending);
/* Commits as soon as what has been added is delivered, unless that is for the plugin to say. */
void courier_request_commit(struct courier *courier);

/* What the courier has yet to deliver or to commit. Asking ends any linger, and has the unit's
 * waker signalled when the answer may have changed. */
enum backlog { BACKLOG_NONE, BACKLOG_OFFSETS, BACKLOG_RECORDS };
enum backlog courier_backlog(struct courier *courier);

/* What the plugin has yet to be told. The unit's waker is signalled when there is some. */
struct courier_news {
    cv_buffer acks;    /* Of cv_ack. Free it. */
    json_t *committed; /* {partition: offset}, or NULL. Release it. */
};
/* Also returns the failure that ended deliveries, if there was one. */
cv_status courier_collect(struct courier *courier, struct courier_news *news, cv_error *err);

#endif
