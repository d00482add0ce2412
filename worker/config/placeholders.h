/* placeholders.h - ${provider:path:key} in configurations. Runs providers, so only in runners.
 * Each value that a provider gives is added to secrets.h. */
#ifndef WORKER_CONFIG_PLACEHOLDERS_H
#define WORKER_CONFIG_PLACEHOLDERS_H

#include "worker/config/faults.h"
#include "worker/config/worker_config.h"

/* Followed by a number, the keys under which the resolved worker file lists the files that its
 * placeholders were read from. They hold the worker's credentials, so the guard protects them. */
#define PROVIDED_FILES_PREFIX "config.providers..read."

/* Resolves the worker's own file. Free the result. */
cv_status placeholders_resolve_worker(const json_t *catalog, const cv_config *raw,
                                      cv_config **resolved, cv_error *err);
/* Resolves a connector's or a task's configuration, reading each secret afresh. It is `trusted`
 * when it comes from the command line. */
cv_status placeholders_resolve(const struct site *site, const cv_config *raw, bool trusted,
                               cv_config **resolved, cv_error *err);
/* The same, but a value that cannot be resolved is a fault of its key, and stays as it is. */
cv_config *placeholders_resolve_each(const struct site *site, const cv_config *raw, bool trusted,
                                     struct faults *faults);
/* `text` may be NULL. */
bool placeholders_occur(const char *text);
/* Puts the placeholders of `raw` back into a task configuration planned from `resolved`. */
void placeholders_restore(const cv_config *raw, const cv_config *resolved, cv_config *task);

#endif
