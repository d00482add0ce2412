/* routing.h - the settings for partitioners and starting points, which a table cannot judge. */
#ifndef WORKER_CONFIG_ROUTING_H
#define WORKER_CONFIG_ROUTING_H

#include "worker/config/choice.h"

/* Fills the config's `partitioner` and `start_at`, once its table has been bound. */
void routing_review(const struct review *review, struct connector_config *config);

#endif
