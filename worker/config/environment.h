/* environment.h - worker settings from variables, named as container images name them.
 *
 * They are read only when CULVERT_ENV_PREFIX is set. With CONNECT_ there, CONNECT_GROUP_ID sets
 * group.id. Two underscores stand for one, and three for a dash. */
#ifndef WORKER_CONFIG_ENVIRONMENT_H
#define WORKER_CONFIG_ENVIRONMENT_H

#include <culvert/config.h>

/* Sets each in `config`. The error names the variable. */
cv_status environment_apply(cv_config *config, cv_error *err);
/* The name of the variable that sets `key`; the null string when none does. */
cv_str environment_variable_of(const char *key);

#endif
