/* files.h - the worker and connector files named on the command line. */
#ifndef WORKER_CONFIG_FILES_H
#define WORKER_CONFIG_FILES_H

#include <culvert/config.h>

enum target_state { TARGET_RUNNING, TARGET_PAUSED, TARGET_STOPPED };

/* Reads a properties file, and over it environment.h's variables. Errors name the file and the
 * line. */
cv_status worker_file_read(const char *path, cv_config **config, cv_error *err);
/* Reads a flat JSON map, the body of a create request, or properties. */
cv_status connector_file_read(const char *path, cv_config **config, enum target_state *initial,
                              cv_error *err);
/* The variable that sets `key`, or "path: line N" in a properties file, or the path. Free it. */
char *worker_file_locate(const char *path, const char *key);

#endif
