/* outage.h - repeats a step of the worker's that met an outage, such as a conversion.
 *
 * Tries come at Java's intervals for as long as errors.retry.timeout allows. After that a sink
 * gives up, to be restarted, since Kafka still has its records. What a source has polled may exist
 * nowhere else, so it shows as RESTARTING but keeps its records, and goes on trying. */
#ifndef WORKER_TASK_OUTAGE_H
#define WORKER_TASK_OUTAGE_H

#include "worker/unit/unit.h"

struct outage { /* Start it with the unit alone. */
    struct unit *unit;
    int64_t failures, deadline, failures_since_deadline;
};

/* Call it with the result of each try. Waits, and returns true, when there should be another. */
bool outage_goes_on(struct outage *outage, cv_status status, const cv_error *err);

/* Logs an outage that a task waits out, once, and keeps it for the progress endpoint. */
void outage_note(struct unit *unit, const cv_error *err);
/* How long to wait after a plugin has reported this many outages in a row. */
int64_t outage_pause_ms(const struct unit *unit, int64_t failures);

#endif
