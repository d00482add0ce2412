/* clusters.h - for a sink that reads from one Kafka cluster and has its dead letters on another. */
#ifndef WORKER_LETTERS_CLUSTERS_H
#define WORKER_LETTERS_CLUSTERS_H

#include "worker/unit/unit.h"

/* Letters travel against the sink's direction. So where the unit's consumer and producer have
 * different brokers, they trade those and their logins, and the result is true. `arena` must
 * outlast the unit. */
bool clusters_reverse(struct unit *unit, cv_arena *arena);

#endif
