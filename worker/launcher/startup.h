/* startup.h - what a supervisor finds out before it can run anything. */
#ifndef WORKER_LAUNCHER_STARTUP_H
#define WORKER_LAUNCHER_STARTUP_H

#include "worker/config/worker_config.h"
#include "worker/launcher/launcher.h"

/* Discovers the plugins, and resolves and checks the worker's file. Fills `site`, all but its
 * connector_files, which it reads. */
cv_status startup_learn_site(struct launcher *launcher, const char *file, bool distributed,
                             struct site *site, cv_error *err);
void startup_free_site(struct site *site);
/* The cluster's id, as a JSON string. Waits for brokers that are down, as Java does. */
json_t *startup_reach_kafka(struct launcher *launcher, const struct site *site, cv_error *err);

#endif
