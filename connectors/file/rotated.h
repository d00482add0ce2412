/* rotated.h - finds what a log rotation has left beside a file. */
#ifndef CONNECTORS_FILE_ROTATED_H
#define CONNECTORS_FILE_ROTATED_H

#include <culvert/task.h>
#include <sys/stat.h>

/* The path of the last written file whose name is that of `path` and more, such as app.log.1 for
 * app.log; or NULL. Free it. Empty files do not count. */
char *rotated_newest(const char *path, struct stat *info);
/* Likewise the first that was written after `since`, of those with only a number or a date added,
 * such as app.log.1 or app.log-20240131. */
char *rotated_next(const char *path, const struct stat *since, struct stat *info);
/* -1 if it cannot be opened, or the task may not read it. */
int rotated_open(cv_task *task, const char *name);
bool written_later(const struct stat *one, const struct stat *other);

#endif
