/* samples.h - the records that a sink, a transform or a converter is tried on.
 *
 * An input has a JSON value on each line, or {"key", "value"}. A key or a value is bare, or in
 * JsonConverter's {"schema", "payload"}. */
#ifndef WORKER_KIT_SAMPLES_H
#define WORKER_KIT_SAMPLES_H

#include <culvert/batch.h>

#define SAMPLE_TOPIC "samples"

/* The error names the line. */
cv_status samples_check(cv_str input, cv_error *err);
/* Adds the records of a checked input, or for the null string some of each common shape, as if read
 * from partition 0 at `offset` and on. What they point to is behind the fence. */
void samples_add(cv_str input, int64_t offset, cv_batch *batch);

#endif
