/* paths.c - where a path really leads. */
#include "worker/config/paths.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* As in the kernel. */

static bool text_is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
}

static void drop_last_name(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static bool fail(int number) {
    errno = number;
    return false;
}

/* Moves from where `real` stands along `path`. */
static bool walk(const char *path, struct real_path *real, int *links) {
    if (path[0] == '/')
        real->text[0] = '\0';
    cv_str name;
    for (cv_str rest = cv_cstr(path); cv_str_split(&rest, '/', &name);) {
        if (name.size == 0 || cv_str_is(name, "."))
            continue;
        if (cv_str_is(name, "..")) {
            drop_last_name(real->text);
            continue;
        }
        size_t size = strlen(real->text);
        if (size + 1 + name.size >= sizeof real->text)
            return fail(ENAMETOOLONG);
        snprintf(real->text + size, sizeof real->text - size, "/%.*s", CV_STR_ARG(name));
        real->via_proc |= text_is_within(real->text, "/proc");

        char target[PATH_MAX];
        ssize_t target_size = readlink(real->text, target, sizeof target - 1);
        if (target_size < 0)
            continue;
        if (++*links > MAX_LINKS)
            return fail(ELOOP);
        target[target_size] = '\0';
        drop_last_name(real->text);
        if (!walk(target, real, links))
            return false;
    }
    return true;
}

bool path_resolve(const char *path, struct real_path *real) {
    char working[PATH_MAX];
    int links = 0;
    real->text[0] = '\0';
    real->via_proc = false;
    if (path[0] != '/' && !(getcwd(working, sizeof working) && walk(working, real, &links)))
        return false;
    if (!walk(path, real, &links))
        return false;
    real->exists = stat(real->text[0] ? real->text : "/", &real->info) == 0;
    return true;
}

bool path_is_within(const struct real_path *path, const struct real_path *folder) {
    return text_is_within(path->text, folder->text) ||
           (path->exists && folder->exists && path->info.st_dev == folder->info.st_dev &&
            path->info.st_ino == folder->info.st_ino);
}
