/* rotated.c - finds what a log rotation has left beside a file. */
#include "connectors/file/rotated.h"

#include <culvert/memory.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

bool written_later(const struct stat *one, const struct stat *other) {
    return one->st_mtim.tv_sec != other->st_mtim.tv_sec
               ? one->st_mtim.tv_sec > other->st_mtim.tv_sec
               : one->st_mtim.tv_nsec > other->st_mtim.tv_nsec;
}

char *rotated_newest(const char *path, struct stat *info) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *folder = cv_format("%.*s.", (int)(name - path), path), *newest = NULL;
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!cv_str_starts_with(cv_cstr(entry->d_name), name) || strcmp(entry->d_name, name) == 0)
            continue;
        char *other = cv_format("%s%s", path, entry->d_name + strlen(name));
        struct stat found;
        if (stat(other, &found) == 0 && S_ISREG(found.st_mode) && found.st_size > 0 &&
            (!newest || written_later(&found, info))) {
            free(newest);
            newest = other;
            *info = found;
        } else {
            free(other);
        }
    }
    closedir(listing);
    return newest;
}
