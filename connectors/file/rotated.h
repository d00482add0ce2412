/* rotated.h - finds what a log rotation has left beside a file. */
#ifndef CONNECTORS_FILE_ROTATED_H
#define CONNECTORS_FILE_ROTATED_H

#include <stdbool.h>
#include <sys/stat.h>

/* The path of the last written file whose name is that of `path` and more, such as app.log.1 for
 * app.log; or NULL. Free it. Empty files do not count. */
char *rotated_newest(const char *path, struct stat *info);
bool written_later(const struct stat *one, const struct stat *other);

#endif
