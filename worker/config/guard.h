/* guard.h - what a configuration that came over REST may touch on this machine. */
#ifndef WORKER_CONFIG_GUARD_H
#define WORKER_CONFIG_GUARD_H

#include "worker/config/worker_config.h"

/* What file.allowed.paths is when the worker's file does not set it. */
cv_list guard_default_paths(cv_arena *arena);
/* Refuses a path that, with links resolved, is outside file.allowed.paths or is one of the worker's
 * own files. It need not exist. */
cv_status guard_check_path(const struct site *site, const char *path, cv_error *err);
/* The same for a config provider. With `own_limits` it has its own allowed.paths, which replaces
 * file.allowed.paths. It may also read the files that the worker's own placeholders came from. */
cv_status guard_check_provided(const struct site *site, const char *path, bool own_limits,
                               cv_error *err);
/* Implements cv_task_inherit for an instance with these settings. Without a key, the result only
 * says whether the destination may have credentials. */
const char *guard_inherit(const struct site *site, const cv_config *config, bool trusted,
                          const char *key, const char *destination);

#endif
