/* rotated.c - finds what a log rotation has left beside a file. */
#include "connectors/file/rotated.h"

#include <culvert/memory.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

bool written_later(const struct stat *one, const struct stat *other) {
    return one->st_mtim.tv_sec != other->st_mtim.tv_sec
               ? one->st_mtim.tv_sec > other->st_mtim.tv_sec
               : one->st_mtim.tv_nsec > other->st_mtim.tv_nsec;
}

static bool is_numbered(const char *suffix) {
    return strchr(".-_", suffix[0]) && suffix[strspn(suffix, "0123456789.-_")] == '\0';
}

/* The newest, or with `since` the next. */
static char *find(const char *path, const struct stat *since, struct stat *info) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *folder = cv_format("%.*s.", (int)(name - path), path), *best = NULL;
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!cv_str_starts_with(cv_cstr(entry->d_name), name) || strcmp(entry->d_name, name) == 0)
            continue;
        const char *suffix = entry->d_name + strlen(name);
        char *other = cv_format("%s%s", path, suffix);
        struct stat found;
        if (stat(other, &found) == 0 && S_ISREG(found.st_mode) && found.st_size > 0 &&
            (!since || (is_numbered(suffix) && written_later(&found, since))) &&
            (!best || (since ? written_later(info, &found) : written_later(&found, info)))) {
            free(best);
            best = other;
            *info = found;
        } else {
            free(other);
        }
    }
    closedir(listing);
    return best;
}

char *rotated_newest(const char *path, struct stat *info) { return find(path, NULL, info); }

char *rotated_next(const char *path, const struct stat *since, struct stat *info) {
    return find(path, since, info);
}

int rotated_open(cv_task *task, const char *name) {
    cv_error refusal;
    if (cv_task_check_path(task, name, &refusal) != CV_OK)
        return -1;
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
