/* files.h - the worker and connector files named on the command line. */
#ifndef WORKER_CONFIG_FILES_H
#define WORKER_CONFIG_FILES_H

#include <culvert/config.h>
#include <jansson.h>

enum { CONFIG_FILE_MAX_BYTES = 4 << 20 };
enum target_state { TARGET_RUNNING, TARGET_PAUSED, TARGET_STOPPED };

/* Reads the "initial_state" of a create request, which may be NULL. False when it is no state. */
bool initial_state_read(const json_t *member, enum target_state *initial);

/* Reads a properties file, and over it environment.h's variables. Errors name the file and the
 * line. */
cv_status worker_file_read(const char *path, cv_config **config, cv_error *err);
/* Reads a flat JSON map, the body of a create request, or properties. */
cv_status connector_file_read(const char *path, cv_config **config, enum target_state *initial,
                              cv_error *err);
/* "path: line N" for the place where a file sets `key`, or else the path. Free it. */
char *config_file_locate(const char *path, const char *key);
/* The same, unless a variable sets it. */
char *worker_file_locate(const char *path, const char *key);

/* These take the text of the file at `path`, with a NUL after it. */
bool config_text_is_json(const char *path, cv_str text);
/* Reads either kind of file. Errors name the line, and not the file. */
cv_status config_text_parse(const char *path, cv_str text, cv_config *config, bool *is_connector,
                            cv_error *err);
/* The line that sets `key`, or 0. */
size_t config_text_line(const char *path, cv_str text, const char *key);

#endif
