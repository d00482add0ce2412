/* cleanup.c - moves and deletes the files that have been read. */
#include "connectors/spooldir/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum { COPY_BYTES = 64 << 20 };

/* The copy is on disk, under its own name, before the original goes. */
static bool move_between_file_systems(const struct file *file, const char *to, cv_arena *arena) {
    char *temporary =
        (char *)cv_str_format(arena, "%.*s/.culvert-XXXXXX", (int)(strrchr(to, '/') - to), to).data;
    int from = open(file->path, O_RDONLY | O_CLOEXEC);
    int copy = from < 0 ? -1 : mkostemp(temporary, O_CLOEXEC);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, from, NULL, COPY_BYTES);
    if (sent == 0) { /* Not every file system keeps these. */
        fchmod(copy, file->info.st_mode & ACCESSPERMS);
        futimens(copy, (struct timespec[]){file->info.st_atim, file->info.st_mtim});
    }
    bool moved =
        sent == 0 && fsync(copy) == 0 && rename(temporary, to) == 0 && unlink(file->path) == 0;
    int error = errno;
    if (copy >= 0) {
        close(copy);
        unlink(temporary);
    }
    if (from >= 0)
        close(from);
    errno = error;
    return moved;
}

/* `to` is inside a folder that exists, whose path has `known` bytes. */
static cv_status move(struct folder *self, const struct file *file, char *to, size_t known,
                      cv_error *err) {
    if (cv_task_check_path(self->task, to, err) != CV_OK)
        return cv_wrap(err, "could not move \"%s\"", file->path);
    for (char *slash = to + known; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(to, ACCESSPERMS); /* The move tells of a failure. */
    }
    if (rename(file->path, to) == 0 ||
        (errno == EXDEV && move_between_file_systems(file, to, self->arena)))
        return CV_OK;
    return cv_fail(err, CV_ERR_RETRY, "could not move \"%s\" to \"%s\": %s", file->path, to,
                   strerror(errno));
}

static void remove_empty_folders(const struct folder *self, const struct file *file) {
    char *path = cv_strdup(cv_cstr(file->path)), *slash;
    const char *relative = path + (file->relative - file->path);
    while (!self->settings->keeps_folders && (slash = strrchr(relative, '/'))) {
        *slash = '\0';
        if (rmdir(path) != 0)
            break;
    }
    free(path);
}

cv_status folder_finish(struct folder *self, const struct file *file, cv_error *err) {
    const struct settings *settings = self->settings;
    char day[32] = "";
    struct tm local;
    if (settings->cleanup == CLEANUP_NONE) {
        folder_pass_over(self, file);
        return CV_OK;
    }
    if (settings->cleanup == CLEANUP_MOVE_BY_DATE && localtime_r(&file->info.st_mtime, &local))
        strftime(day, sizeof day, "%Y-%m-%d/", &local);
    if (settings->cleanup != CLEANUP_DELETE) {
        cv_str to = cv_str_format(self->arena, "%s/%s%s", settings->finished_path.data, day,
                                  file->relative);
        if (move(self, file, (char *)to.data, settings->finished_path.size, err) != CV_OK)
            return err->status;
    } else if (unlink(file->path) != 0) {
        return cv_fail(err, CV_ERR_RETRY, "could not delete \"%s\": %s", file->path,
                       strerror(errno));
    }
    remove_empty_folders(self, file);
    return CV_OK;
}

cv_status folder_reject(struct folder *self, const struct file *file, const char **path,
                        cv_error *err) {
    cv_str folder = self->settings->error_path;
    struct stat taken;
    *path = cv_str_format(self->arena, "%s/%s", folder.data, file->relative).data;
    for (unsigned number = 1; lstat(*path, &taken) == 0; number++)
        *path = cv_str_format(self->arena, "%s/%s.%u", folder.data, file->relative, number).data;
    if (move(self, file, (char *)*path, folder.size, err) != CV_OK)
        return err->status;
    remove_empty_folders(self, file);
    return CV_OK;
}
