/* guard.h - what a configuration that came over REST may touch on this machine. */
#ifndef WORKER_CONFIG_GUARD_H
#define WORKER_CONFIG_GUARD_H

#include "worker/config/worker_config.h"

/* Refuses a path that, with links resolved, is outside file.allowed.paths or is one of the worker's
 * own files. It need not exist. */
cv_status guard_check_path(const struct site *site, const char *path, cv_error *err);
/* Implements cv_task_inherit for an instance with these settings. */
const char *guard_inherit(const struct site *site, const cv_config *config, bool trusted,
                          const char *key, const char *destination);

#endif
