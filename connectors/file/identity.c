/* identity.c - recognises the file that a stored position belongs to. */
#include "connectors/file/identity.h"
#include "connectors/file/rotated.h"

#include <dirent.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t head_size(const struct identity *self, int64_t position) {
    return position < (int64_t)sizeof self->head ? (size_t)position : sizeof self->head;
}

/* FNV-1a. It is stored, so unlike cv_str_hash it must never change. */
static uint64_t head_hash(const struct identity *self, int64_t position) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0, size = head_size(self, position); i < size; i++)
        hash = (hash ^ (unsigned char)self->head[i]) * 0x100000001B3U;
    return hash;
}

bool identity_load(struct identity *self, int fd, int64_t size) {
    struct stat info;
    if (fstat(fd, &info) != 0 || info.st_size < size)
        return false;
    self->inode = info.st_ino;
    self->written = written_at(&info);
    self->whole_size = 0;
    return pread(fd, self->head, head_size(self, size), 0) == (ssize_t)head_size(self, size);
}

void identity_see(struct identity *self, int64_t position, cv_str bytes) {
    size_t from = head_size(self, position), to = head_size(self, position + (int64_t)bytes.size);
    memcpy(self->head + from, bytes.data, to - from);
}

cv_str identity_at(struct identity *self, int64_t position, cv_arena *arena) {
    bool whole = head_size(self, position) == sizeof self->head;
    if (whole && self->whole_size > 0)
        return cv_str_of(self->whole, self->whole_size);
    cv_str text = cv_str_format(arena, "%" PRIu64 ":%" PRId64 ":%016" PRIx64, self->inode,
                                self->written, head_hash(self, position));
    if (whole) {
        memcpy(self->whole, text.data, text.size);
        self->whole_size = text.size;
    }
    return text;
}

bool identity_matches(cv_str stored, int64_t position, int fd) {
    struct identity found;
    char hash[20];
    if (!identity_load(&found, fd, position))
        return false;
    snprintf(hash, sizeof hash, ":%016" PRIx64, head_hash(&found, position));
    return cv_str_ends_with(stored, hash);
}

static bool has_inode(cv_str stored, const char *path) {
    struct stat info;
    char inode[24];
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    snprintf(inode, sizeof inode, "%" PRIu64 ":", (uint64_t)info.st_ino);
    return cv_str_starts_with(stored, inode);
}

int identity_find_renamed(cv_task *task, cv_str stored, int64_t position, const char *path) {
    if (has_inode(stored, path))
        return -1;
    char *copy = cv_strdup(cv_cstr(path));
    const char *folder = dirname(copy);
    DIR *listing = opendir(folder);
    int fd = -1;
    for (const struct dirent *entry; listing && fd < 0 && (entry = readdir(listing));) {
        char *other = cv_format("%s/%s", folder, entry->d_name);
        if (has_inode(stored, other))
            fd = rotated_open(task, other);
        free(other);
    }
    if (listing)
        closedir(listing);
    free(copy);
    if (fd >= 0 && !identity_matches(stored, position, fd)) { /* Inodes are reused. */
        close(fd);
        return -1;
    }
    return fd;
}

int identity_find_copy(cv_task *task, cv_str stored, int64_t position, const char *path) {
    cv_arena *arena = cv_arena_new();
    struct rotated *files;
    int fd = -1;
    for (size_t i = rotated_list(path, arena, &files); fd < 0 && i > 0; i--) {
        fd = rotated_open(task, files[i - 1].path);
        if (fd >= 0 && !identity_matches(stored, position, fd)) {
            close(fd);
            fd = -1;
        }
    }
    cv_arena_free(arena);
    return fd;
}

struct note {
    uint64_t inode, hash;
    int64_t size;
};

/* Of the file's first bytes, at most `most`. All zero if it cannot be read. */
static struct note note_of(cv_task *task, const char *path, int64_t most) {
    struct note note = {0};
    struct identity found;
    struct stat info;
    int fd = rotated_open(task, path);
    if (fd < 0)
        return note;
    int64_t size = fstat(fd, &info) == 0 ? MIN(info.st_size, most) : 0;
    if (identity_load(&found, fd, size))
        note = (struct note){found.inode, head_hash(&found, size), size};
    close(fd);
    return note;
}

void identity_note_neighbours(cv_task *task, const char *path, cv_buffer *notes) {
    cv_arena *arena = cv_arena_new();
    struct rotated *files;
    notes->size = 0;
    for (size_t i = rotated_list(path, arena, &files); i > 0; i--) {
        struct note note = note_of(task, files[i - 1].path, HEAD_BYTES);
        cv_buffer_add(notes, cv_str_of(&note, sizeof note));
    }
    cv_arena_free(arena);
}

bool identity_is_noted(cv_task *task, const cv_buffer *notes, const char *path) {
    const struct note *all = (const struct note *)notes->data;
    struct stat info;
    for (size_t i = stat(path, &info) == 0 ? notes->size / sizeof *all : 0; i-- > 0;)
        if (all[i].inode == info.st_ino) /* Inodes are reused. */
            return note_of(task, path, all[i].size).hash == all[i].hash;
    return false;
}

int64_t identity_time(cv_str stored) {
    cv_str parts[3];
    int64_t time;
    for (size_t i = 0; i < CV_COUNT(parts); i++)
        if (!cv_str_split(&stored, ':', &parts[i]))
            return INT64_MAX;
    return cv_str_to_int64(parts[1], &time) ? time : INT64_MAX;
}
