/* input.c - reads a growing file through rotation and truncation, or a stream such as a pipe. */
#include "connectors/file/input.h"
#include "connectors/file/rotated.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 512 << 10,
    MAX_LINE_BYTES = 64 << 20,
    /* After a rotation, writers use the old file until each has reopened its log. */
    ROTATION_GRACE_MS = 1000,
};

void input_start(struct input *self, const char *path, int64_t delivered, cv_str stored) {
    self->path = path;
    self->fd = path ? -1 : STDIN_FILENO;
    self->between = -1;
    self->delivered = delivered;
    self->stored = stored;
    self->lines.limit = MAX_LINE_BYTES;
}

static cv_status read_failed(const struct input *self, cv_error *err) {
    return cv_fail(err, CV_ERR_RETRY, "could not read \"%s\": %s",
                   self->path ? self->path : "standard input", strerror(errno));
}

/* The start of the line that holds the byte before `position`. Java counts UTF-16 units, so its
 * positions can lie inside a line; that line is then delivered whole. */
static int64_t line_start(int fd, int64_t position) {
    char block[4096];
    /* The last two bytes may be this line's own CRLF. */
    for (int64_t end = position - 2; end > 0; end -= (int64_t)sizeof block) {
        int64_t start = end > (int64_t)sizeof block ? end - (int64_t)sizeof block : 0;
        for (ssize_t i = pread(fd, block, (size_t)(end - start), start); i > 0; i--)
            if (block[i - 1] == '\n' || block[i - 1] == '\r')
                return start + i;
    }
    return 0;
}

/* Whether a file starts with the same bytes as `head`, as a copy does. It may be shorter. */
static bool starts_like(int fd, cv_str head) {
    char own[HEAD_BYTES];
    ssize_t size = pread(fd, own, sizeof own, 0);
    return size > 0 && (size_t)size <= head.size && memcmp(own, head.data, (size_t)size) == 0;
}

/* Whether it is a copy of the file that is, or was last, being read. */
static bool is_copy(const struct input *self, int fd) {
    if (self->stored.data)
        return identity_matches(self->stored, MIN(self->delivered, HEAD_BYTES), fd);
    return starts_like(fd, cv_str_of(self->identity.head, MIN(self->next, HEAD_BYTES)));
}

/* The path may have been rotated more than once since `since`. Opens the file that came next,
 * unless that is the one at the path. */
static int open_between(const struct input *self, cv_task *task, int64_t since) {
    char head[HEAD_BYTES];
    int fd = rotated_open(task, self->path);
    ssize_t size = fd >= 0 ? pread(fd, head, sizeof head, 0) : 0;
    if (fd >= 0)
        close(fd);
    fd = -1;
    cv_arena *arena = cv_arena_new();
    struct rotated *files;
    for (size_t i = 0, count = rotated_list(self->path, arena, &files); i < count && fd < 0; i++) {
        if (files[i].written <= since ||
            (self->blank && identity_is_noted(task, &self->earlier, files[i].path)))
            continue;
        fd = files[i].numbered ? rotated_open(task, files[i].path) : -1;
        if (fd < 0) {
            cv_log(
                task, CV_LOG_WARN,
                "\"%s\" may hold lines that were not delivered, but is not read: it is compressed, is not named as a rotated file is, or cannot be opened.",
                files[i].path);
        } else if (is_copy(self, fd) || starts_like(fd, cv_str_of(head, MAX(size, 0)))) {
            close(fd);
            fd = -1;
        }
    }
    cv_arena_free(arena);
    return fd;
}

/* The file at the path is not the one that the stored position belongs to. In its place comes a
 * copy of that one, or else the first that was rotated after it. */
static void open_predecessor(struct input *self, cv_task *task) {
    int fd = identity_find_copy(task, self->stored, self->delivered, self->path);
    if (fd < 0) {
        cv_log(
            task, CV_LOG_WARN,
            "\"%s\" was replaced or truncated while the task was stopped, and is read from its start. Whatever was added to the old file after byte %" PRId64
            " was not delivered.",
            self->path, self->delivered);
        fd = open_between(self, task, identity_time(self->stored));
        self->delivered = 0;
    }
    if (fd >= 0) {
        close(self->fd);
        self->fd = fd;
    }
}

static void seek_to_delivered(struct input *self, cv_task *task) {
    if (self->stored.data && !identity_matches(self->stored, self->delivered, self->fd))
        open_predecessor(self, task);
    int64_t size = input_size(self);
    if (self->delivered > size) {
        cv_log(
            task, CV_LOG_WARN,
            "\"%s\" has %" PRId64 " bytes, and the stored position is %" PRId64
            ": waiting for it to grow. To read it from its start, stop the connector and reset its offsets.",
            self->path, size, self->delivered);
    }
    self->next = line_start(self->fd, self->delivered < size ? self->delivered : size);
}

/* Leaves `fd` at -1 while the file does not exist. */
static cv_status open_path(struct input *self, cv_task *task, cv_error *err) {
    /* Checked each time, since the path may have become a link. */
    if (cv_task_check_path(task, self->path, err) != CV_OK)
        return err->status;
    self->fd = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (self->fd < 0 && errno != ENOENT) {
        cv_fail(err, CV_ERR_CONFIG, "could not open \"%s\": %s", self->path, strerror(errno));
        return cv_hint(err, "Set \"file\" to a file that the worker's user may read.");
    }
    if (self->fd < 0 && !self->warned_missing)
        cv_log(task, CV_LOG_WARN, "\"%s\" does not exist: waiting for it.", self->path);
    self->warned_missing = self->fd < 0;
    return CV_OK;
}

static cv_status open_file(struct input *self, cv_task *task, cv_error *err) {
    /* While the path is missing, the folder has been searched already. */
    if (self->stored.data && !self->warned_missing)
        self->fd = identity_find_renamed(task, self->stored, self->delivered, self->path);
    else if (self->between >= 0)
        self->fd = self->between;
    self->between = -1;
    if (self->fd < 0 && open_path(self, task, err) != CV_OK)
        return err->status;
    struct stat info;
    if (self->fd < 0)
        return CV_OK;
    if (fstat(self->fd, &info) != 0 || S_ISDIR(info.st_mode)) {
        cv_fail(err, CV_ERR_CONFIG, "\"%s\" is not a file", self->path);
        return cv_hint(err, "Set \"file\" to one file. A folder needs a connector for each.");
    }
    self->regular = S_ISREG(info.st_mode);
    if (self->regular) {
        seek_to_delivered(self, task);
        identity_load(&self->identity, self->fd, self->next);
    } else {
        self->next = self->delivered = 0;
    }
    self->blank = self->delivered == 0 && input_size(self) == 0;
    self->blank_since = self->identity.written;
    if (self->blank)
        identity_note_neighbours(task, self->path, &self->earlier);
    self->stored = cv_cstr(NULL);
    self->last_size = 0;
    self->replaced_at = 0;
    lines_restart(&self->lines, self->next);
    return CV_OK;
}

static cv_status read_stream(struct input *self, cv_error *err) {
    struct pollfd readable = {.fd = self->fd, .events = POLLIN};
    if (poll(&readable, 1, 0) <= 0)
        return CV_OK;
    ssize_t got = read(self->fd, lines_room(&self->lines, READ_BYTES), READ_BYTES);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? CV_OK : read_failed(self, err);
    self->lines.buffer.size += (size_t)got;
    self->state = got > 0 ? INPUT_FLOWING : INPUT_ENDED;
    return CV_OK;
}

static void remember_last(struct input *self, cv_str bytes) {
    size_t added = bytes.size < sizeof self->last ? bytes.size : sizeof self->last;
    size_t room = sizeof self->last - added, kept = self->last_size < room ? self->last_size : room;
    memmove(self->last, self->last + self->last_size - kept, kept);
    memcpy(self->last + kept, bytes.data + bytes.size - added, added);
    self->last_size = kept + added;
}

/* Of the open file's last write. */
static int64_t last_written(const struct input *self) {
    struct stat info;
    return fstat(self->fd, &info) == 0 ? written_at(&info) : INT64_MAX;
}

/* An empty successor does not count: the writer has not moved to it yet. One that has been rotated
 * in its turn does. */
bool input_has_successor(const struct input *self) {
    struct stat info;
    if (stat(self->path, &info) != 0 || info.st_ino == self->identity.inode)
        return false;
    bool found = info.st_size > 0;
    cv_arena *arena = cv_arena_new();
    struct rotated *files;
    for (size_t i = found ? 0 : rotated_list(self->path, arena, &files); i > 0 && !found; i--)
        found = files[i - 1].numbered && files[i - 1].written > last_written(self);
    cv_arena_free(arena);
    return found;
}

/* Whether `fd` has the bytes that were read last, in the same place: 1 or 0; -1 after an error. */
static int continues(const struct input *self, int fd) {
    char before[sizeof self->last];
    ssize_t seen = pread(fd, before, self->last_size, self->next - (off_t)self->last_size);
    return seen < 0 ? -1
                    : (size_t)seen == self->last_size &&
                          memcmp(before, self->last, self->last_size) == 0;
}

/* A rotation that copies and then truncates leaves the unread lines in the copy. That takes the
 * place of the open file, as if it had been renamed. */
static bool move_to_copy(struct input *self, cv_task *task) {
    cv_arena *arena = cv_arena_new();
    int fd = identity_find_copy(task, identity_at(&self->identity, self->next, arena), self->next,
                                self->path);
    cv_arena_free(arena);
    if (fd < 0)
        return false;
    if (continues(self, fd) <= 0 || !identity_load(&self->identity, fd, self->next)) {
        close(fd);
        return false;
    }
    cv_log(task, CV_LOG_INFO, "\"%s\" was truncated: finishing its copy first.", self->path);
    close(self->fd);
    self->fd = fd;
    self->state = INPUT_FLOWING;
    return true;
}

/* With no bytes to compare, only a new rotated file shows that lines have come and gone. Call it
 * after the read. A file that was renamed still has its lines. */
static bool find_missed_copy(struct input *self, cv_task *task, bool has_bytes) {
    struct stat info;
    if (stat(self->path, &info) != 0 || info.st_ino != self->identity.inode ||
        (!has_bytes && written_at(&info) == self->blank_since))
        return false;
    self->blank_since = written_at(&info);
    self->between = open_between(self, task, self->identity.written);
    return self->between >= 0;
}

static cv_status read_file(struct input *self, cv_task *task, int64_t now, cv_error *err) {
    char *room = lines_room(&self->lines, READ_BYTES);
    ssize_t got = pread(self->fd, room, READ_BYTES, self->next);
    /* The size would not show a file that was truncated and has grown again since the last read. */
    int intact = continues(self, self->fd);
    if (got < 0 || intact < 0)
        return read_failed(self, err);
    if (!intact) {
        if (move_to_copy(self, task))
            return CV_OK;
        cv_log(task, CV_LOG_INFO, "\"%s\" was truncated: reading it from its start.", self->path);
        self->between = open_between(self, task, self->identity.written);
        self->state = INPUT_ENDED;
    } else if (self->blank && find_missed_copy(self, task, got > 0)) {
        cv_log(task, CV_LOG_INFO, "\"%s\" was truncated: reading its copy first.", self->path);
        self->state = INPUT_ENDED;
    } else if (got > 0) {
        self->blank = false;
        identity_see(&self->identity, self->next, cv_str_of(room, (size_t)got));
        remember_last(self, cv_str_of(room, (size_t)got));
        self->lines.buffer.size += (size_t)got;
        self->next += got;
        self->replaced_at = 0;
        self->state = INPUT_FLOWING;
    } else if (!input_has_successor(self)) {
        self->replaced_at = 0;
    } else if (self->replaced_at == 0) {
        self->replaced_at = now;
    } else if (now - self->replaced_at >= ROTATION_GRACE_MS) {
        cv_log(task, CV_LOG_INFO, "\"%s\" was rotated: reading the next file.", self->path);
        self->between = open_between(self, task, last_written(self));
        self->state = INPUT_ENDED;
    }
    return CV_OK;
}

cv_status input_read(struct input *self, cv_task *task, int64_t now, cv_error *err) {
    if (self->state == INPUT_ENDED && self->regular) {
        close(self->fd);
        self->fd = -1;
        self->delivered = 0;
    }
    self->state = INPUT_IDLE;
    if (self->fd < 0 && open_file(self, task, err) != CV_OK)
        return err->status;
    if (self->fd < 0)
        return CV_OK;
    return self->regular ? read_file(self, task, now, err) : read_stream(self, err);
}

int64_t input_size(const struct input *self) {
    struct stat info;
    return self->regular && self->fd >= 0 && fstat(self->fd, &info) == 0 ? info.st_size : -1;
}

int64_t input_lag(const struct input *self) {
    int64_t left = input_size(self) - self->lines.position - (int64_t)self->lines.start;
    return left > 0 ? left : 0;
}

/* The kernel grants a read lease only then. A writer that comes meanwhile raises a signal, so that
 * has to be one which is ignored. */
bool input_is_abandoned(const struct input *self) {
    if (fcntl(self->fd, F_SETSIG, SIGURG) != 0 || fcntl(self->fd, F_SETLEASE, F_RDLCK) != 0)
        return false;
    bool unchanged = input_size(self) == self->next;
    fcntl(self->fd, F_SETLEASE, F_UNLCK);
    return unchanged;
}

void input_close(struct input *self) {
    if (self->path && self->fd >= 0)
        close(self->fd);
    if (self->path && self->between >= 0)
        close(self->between);
    cv_buffer_free(&self->earlier);
    cv_buffer_free(&self->lines.buffer);
}
