/* locked_file.c - atomic, durable replacement of a file under a lock.
 *
 * The lock is on the file itself, and each new version is locked before it takes the name. A
 * draft's name is random, so that no connector can be pointed at it. */
#include "worker/storage/locked_file.h"
#include "worker/config/offset_file_names.h"

#include <culvert/memory.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static cv_status cannot_write(cv_error *err, const char *what) {
    cv_fail(err, CV_ERR_CONFIG, "%s: %s", what, strerror(errno));
    return cv_hint(err, "Choose a file in a folder that exists and that this user may write to.");
}

static cv_status take_lock(struct locked_file *file, cv_error *err) {
    struct statx held, named;
    if (statx(file->fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &held) != 0)
        return cannot_write(err, "it cannot be examined");
    if (!S_ISREG(held.stx_mode)) {
        cv_fail(err, CV_ERR_CONFIG, "it is not a regular file");
        return cv_hint(err, "Choose a regular file, such as /var/lib/culvert/connect.offsets.");
    }
    if (held.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        cv_fail(err, CV_ERR_CONFIG, "it is a mount point, so it cannot be replaced safely");
        return cv_hint(err, "Mount the folder that holds it instead.");
    }
    bool locked = flock(file->fd, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno != EWOULDBLOCK)
        return cannot_write(err, "it cannot be locked");
    /* An owner that has just replaced the file has let go of the version that we opened. */
    if (!locked || statx(AT_FDCWD, file->path, 0, STATX_INO, &named) != 0 ||
        named.stx_ino != held.stx_ino) {
        cv_fail(err, CV_ERR_CONFIG, "another worker is using it");
        return cv_hint(err, "Stop that worker, or give each worker a file of its own.");
    }
    return CV_OK;
}

/* A crash in the middle of a write leaves one behind. */
static void remove_drafts(const struct locked_file *file, const char *folder_path) {
    DIR *folder = opendir(folder_path);
    if (!folder)
        return;
    char *prefix = cv_format("%s" DRAFT_MARK, strrchr(file->path, '/') + 1);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (cv_str_starts_with(cv_cstr(entry->d_name), prefix))
            unlinkat(file->folder, entry->d_name, 0);
    free(prefix);
    closedir(folder);
}

static cv_status open_folder(struct locked_file *file, cv_error *err) {
    char *path = cv_strdup(cv_str_of(file->path, strrchr(file->path, '/') + 1 - file->path));
    cv_status status = CV_OK;
    file->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0 || access(path, W_OK) != 0)
        status = cannot_write(err, "its folder cannot be written");
    else
        remove_drafts(file, path);
    free(path);
    return status;
}

struct locked_file *locked_file_open(const char *path, cv_error *err) {
    struct locked_file *file = cv_alloc(1, sizeof *file);
    file->folder = -1;
    file->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    file->path = file->fd < 0 ? NULL : realpath(path, NULL);
    if (!file->path)
        cannot_write(err, "it cannot be opened for writing");
    else if (take_lock(file, err) == CV_OK && open_folder(file, err) == CV_OK)
        return file;
    locked_file_close(file);
    return NULL;
}

void locked_file_close(struct locked_file *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->folder >= 0)
        close(file->folder);
    free(file->path);
    free(file);
}

static bool fill_draft(const struct locked_file *file, int draft, cv_str content) {
    struct stat old;
    if (flock(draft, LOCK_EX | LOCK_NB) != 0 || fstat(file->fd, &old) != 0)
        return false;
    /* Some file systems have no modes, which is no reason to fail. */
    fchmod(draft, old.st_mode & 0777);
    while (content.size > 0) {
        ssize_t written = write(draft, content.data, content.size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            content = cv_str_of(content.data + written, content.size - written);
    }
    return fsync(draft) == 0;
}

cv_status locked_file_replace(struct locked_file *file, cv_str content, cv_error *err) {
    char *name = cv_format("%s" DRAFT_MARK "XXXXXX", file->path);
    int draft = mkostemp(name, O_CLOEXEC);
    bool replaced = draft >= 0 && fill_draft(file, draft, content) && rename(name, file->path) == 0;
    int failure = replaced && fsync(file->folder) == 0 ? 0 : errno;
    if (replaced) {
        close(file->fd);
        file->fd = draft;
    } else if (draft >= 0) {
        unlink(name);
        close(draft);
    }
    free(name);
    if (!failure)
        return CV_OK;
    cv_fail(err, CV_ERR_RETRY, "%s", strerror(failure));
    return cv_hint(err, "Check that its folder exists, is writable and has free space.");
}
