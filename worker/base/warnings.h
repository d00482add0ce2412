/* warnings.h - warnings about settings. A worker logs them, and culvert check lists them. */
#ifndef WORKER_BASE_WARNINGS_H
#define WORKER_BASE_WARNINGS_H

#include <culvert/base.h>
#include <jansson.h>

/* `place`, which may be NULL, starts the log's line. `key` is empty if no one setting is meant. */
void warn_about(const char *logger, const char *place, const char *key, const char *format, ...)
    CV_PRINTF(4, 5);
/* This thread's warnings go to `findings` and not to the log, until a call with NULL. */
void warnings_collect(json_t *findings);

/* Appends {"level", "key", "message"}, unless the list has it. The level is "error", "warning" or
 * "advice". */
void findings_add(json_t *findings, const char *level, const char *key, const char *message);
size_t findings_count(const json_t *findings, const char *level);

#endif
