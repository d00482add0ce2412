/* log.h - the worker's log: a line per event on standard error, from any thread or process.
 *
 * Each line has a logger's name, such as "culvert.rest" or a plugin's class, whose level is that of
 * its longest configured prefix, or of "root". Secrets known to secrets.h never appear. */
#ifndef WORKER_BASE_LOG_H
#define WORKER_BASE_LOG_H

#include <culvert/task.h>
#include <jansson.h>

enum { LOG_LEVEL_OFF, LOG_LEVEL_FATAL }; /* CV_LOG_ERROR and the rest follow. */

void log_at(const char *logger, int level, const char *format, ...) CV_PRINTF(3, 4);
/* Logs an error's message and hint as one line. */
void log_failure(const char *logger, int level, const cv_error *err);
/* Marks this thread's lines with a connector and a task (CV_NONE for none). */
void log_set_context(const char *connector, int task);
/* This thread's connector, or NULL, and its task. */
const char *log_context(int *task);
/* Makes every line a JSON object. Call it before there are other threads or processes. */
void log_use_json(void);
/* Gives each line's text, which may hold secrets, to `take` and writes nothing. Call it likewise.
 */
void log_divert(void (*take)(int level, const char *text));

/* Reads a level's name in any letter case; -1 when it is unknown. */
int log_level_parse(const char *name);
const char *log_level_name(int level);
/* Makes a logger known, so that it is listed before its first line. */
void log_declare(const char *logger);
/* Sets the level of every logger under `prefix`. Returns the sorted names of those it changed. */
json_t *log_set_level(const char *prefix, int level);
/* Every known logger, sorted: {name: {"level", "last_modified"}}. */
json_t *log_levels(void);
/* Takes over the levels that log_levels gave in another process. */
void log_adopt_levels(const json_t *levels);

#endif
