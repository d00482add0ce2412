/* paths.h - where a path really leads. */
#ifndef WORKER_CONFIG_PATHS_H
#define WORKER_CONFIG_PATHS_H

#include <culvert/base.h>
#include <limits.h>
#include <sys/stat.h>

struct real_path {
    char text[PATH_MAX]; /* Absolute, without links, dots or a final slash. The root is empty. */
    bool via_proc;       /* It passes through /proc, whose links differ from process to process. */
    bool exists;
    struct stat info;
};

/* Unlike realpath, follows a path that does not exist yet, and a link to one. False, with errno,
 * when it is too long or its links loop. */
bool path_resolve(const char *path, struct real_path *real);
/* Whether `path` is `folder`, under this or another name, or lies inside it. */
bool path_is_within(const struct real_path *path, const struct real_path *folder);

#endif
