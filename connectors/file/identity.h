/* identity.h - recognises the file that a stored position belongs to.
 *
 * An identity is the text "INODE:TIME:HASH". The hash covers the file's first bytes, up to the
 * position, and tells whether a file is the same, even after a copy. The inode finds it after a
 * rename. The time is that of its last write when it was opened, and tells which files came after
 * it once it is gone. */
#ifndef CONNECTORS_FILE_IDENTITY_H
#define CONNECTORS_FILE_IDENTITY_H

#include <culvert/task.h>

enum { HEAD_BYTES = 4096 };

struct identity {
    uint64_t inode;
    int64_t written;
    char head[HEAD_BYTES]; /* The file's first bytes, as far as they were read. */
    char whole[64];        /* The identity for every position past the head; empty until needed. */
    size_t whole_size;
};

/* Starts with an open file and its first `size` bytes. False when it does not have that many. */
bool identity_load(struct identity *self, int fd, int64_t size);
/* Tells it of bytes that were read at `position`. */
void identity_see(struct identity *self, int64_t position, cv_str bytes);
/* The text may borrow from `self` or from `arena`. */
cv_str identity_at(struct identity *self, int64_t position, cv_arena *arena);
/* Whether the open file has `position` bytes, and starts as the one with identity `stored` did. */
bool identity_matches(cv_str stored, int64_t position, int fd);
/* Opens the file with that identity, if it now has another name in the folder of `path`; or -1. */
int identity_find_renamed(cv_task *task, cv_str stored, int64_t position, const char *path);
/* Opens the newest file that matches, of those named like `path` and more; or -1. */
int identity_find_copy(cv_task *task, cv_str stored, int64_t position, const char *path);
/* Fills `notes` with the identities of the files that are named like `path` and more. */
void identity_note_neighbours(cv_task *task, const char *path, cv_buffer *notes);
/* Whether a file is one of those, though it may have grown or have another name. */
bool identity_is_noted(cv_task *task, const cv_buffer *notes, const char *path);
/* The time in an identity; INT64_MAX if it has none. */
int64_t identity_time(cv_str stored);

#endif
