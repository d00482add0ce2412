/* connector.h - the one instance of a connector, which plans its tasks. */
#ifndef WORKER_RUNNER_CONNECTOR_H
#define WORKER_RUNNER_CONNECTOR_H

#include "worker/unit/unit.h"

/* Never NULL: a plugin without one gets the defaults. */
const cv_connector *connector_of(const cv_plugin *plugin);
/* Runs until the unit is to stop, or fails. */
cv_status connector_run(struct unit *unit, cv_error *err);

#endif
