/* placement.h - has a partitioner plugin choose the partitions of a source's batch. */
#ifndef WORKER_TASK_PLACEMENT_H
#define WORKER_TASK_PLACEMENT_H

#include "worker/task/chain.h"
#include "worker/task/producer.h"

/* `destinations` has one for each record before the chain's end, or NULL for a record that is not
 * sent. Those that the plugin rejects become NULL too. */
cv_status place_batch(struct chain *chain, struct producer *producer, cv_batch *batch,
                      struct destination **destinations, cv_error *err);

#endif
