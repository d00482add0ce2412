/* task_offsets.h - where one source's offsets are.
 *
 * Usually the supervisor has them. In a cluster a connector can have a topic of its own, on the
 * Kafka cluster that it writes to. That topic then leads, and the supervisor's store gets a copy,
 * which is also where a partition that the topic lacks is looked for. A unit's two threads may
 * share one. */
#ifndef WORKER_UNIT_TASK_OFFSETS_H
#define WORKER_UNIT_TASK_OFFSETS_H

#include "worker/storage/offsets.h"
#include "worker/unit/unit.h"

/* The unit's, which the first call opens. */
struct task_offsets *task_offsets_of(struct unit *unit, cv_error *err);
void task_offsets_free(struct task_offsets *offsets);
/* The topic that leads, in a cluster. */
const char *task_offsets_topic(const struct task_offsets *offsets);
/* The connector's own topic, or NULL. */
struct offsets *task_offsets_own(const struct task_offsets *offsets);

/* The stored offset as a JSON string, or JSON null. NULL with an error. */
json_t *task_offsets_load(struct task_offsets *offsets, const char *partition, cv_error *err);
/* Makes {partition: offset} durable. */
cv_status task_offsets_store(struct task_offsets *offsets, json_t *changes, cv_error *err);

/* For a caller that writes to the leading topic itself. */

/* The key to write a partition under: the stored one's bytes, if it was loaded. Free it. */
char *task_offsets_key(struct task_offsets *offsets, const char *partition);
cv_status task_offsets_before_write(struct task_offsets *offsets, json_t *changes, cv_error *err);
void task_offsets_after_write(struct task_offsets *offsets, json_t *changes);

#endif
