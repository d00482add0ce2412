/* advice.h - settings that are valid, and often not what their author meant. */
#ifndef WORKER_REVIEW_ADVICE_H
#define WORKER_REVIEW_ADVICE_H

#include "worker/config/connector_config.h"

/* Both take a configuration that may have errors. */
void advise_on_worker(const struct worker_config *worker, json_t *findings);
/* `worker` is NULL when it is unknown. */
void advise_on_connector(const struct worker_config *worker, const cv_config *raw,
                         const struct connector_config *config, json_t *findings);

#endif
