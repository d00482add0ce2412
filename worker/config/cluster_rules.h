/* cluster_rules.h - the checks of a connector that only distributed mode makes. */
#ifndef WORKER_CONFIG_CLUSTER_RULES_H
#define WORKER_CONFIG_CLUSTER_RULES_H

#include "worker/config/trial.h"

void cluster_rules_check(const struct trial *trial, const struct connector_config *config);

#endif
