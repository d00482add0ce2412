/* rotated.h - finds what a log rotation has left beside a file. */
#ifndef CONNECTORS_FILE_ROTATED_H
#define CONNECTORS_FILE_ROTATED_H

#include <culvert/task.h>
#include <sys/stat.h>

struct rotated {
    const char *path;
    int64_t written;
    bool numbered; /* Only a number or a date was added, as in app.log.1 or app.log-20240131. */
};

/* The files whose name is that of `path` and more, in the order written. Empty ones do not count.
 */
size_t rotated_list(const char *path, cv_arena *arena, struct rotated **files);
/* -1 if it cannot be opened, or the task may not read it. */
int rotated_open(cv_task *task, const char *name);
/* In nanoseconds since 1970. */
int64_t written_at(const struct stat *info);

#endif
