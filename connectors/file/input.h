/* input.h - reads a growing file through rotation and truncation, or a stream such as a pipe. */
#ifndef CONNECTORS_FILE_INPUT_H
#define CONNECTORS_FILE_INPUT_H

#include "connectors/file/identity.h"
#include "connectors/file/lines.h"

enum input_state {
    INPUT_FLOWING,
    INPUT_IDLE,
    INPUT_ENDED, /* Nothing will follow what is buffered: take all of it before the next read. */
};

/* Start it zeroed, then call input_start. */
struct input {
    const char *path; /* NULL for standard input. */
    int fd;           /* -1 while there is no file. */
    int between;      /* A rotated file that comes after `fd` and before the path; or -1. */
    bool regular;
    bool warned_missing;
    enum input_state state;
    struct lines lines;
    int64_t delivered;   /* Lines that end here or before were delivered by an earlier run. */
    cv_str stored;       /* The identity that came with `delivered`, until the file is open. */
    int64_t next;        /* The position to read from. */
    int64_t replaced_at; /* Since when a newer file waits and this one is quiet; 0 if not. */
    struct identity identity;
    char last[256]; /* The bytes before `next`, which a truncation would change. */
    size_t last_size;
    bool blank;          /* It was opened empty, and nothing has been read from it. */
    int64_t blank_since; /* Its last write, when copies of it were last looked for. */
    cv_buffer earlier;   /* Notes of the files that lay beside it when it was opened empty. */
};

/* Continues after `delivered` bytes of the file whose identity is `stored`, which may be null. */
void input_start(struct input *self, const char *path, int64_t delivered, cv_str stored);
/* Reads once into `lines`, without waiting, and sets `state`. `now` is in milliseconds. */
cv_status input_read(struct input *self, cv_task *task, int64_t now, cv_error *err);
/* How many bytes of the file are not yet taken as lines. */
int64_t input_lag(const struct input *self);
/* The size of the open file; -1 for a stream, and while there is none. */
int64_t input_size(const struct input *self);
/* Whether another file has taken the path, and something was written there. */
bool input_has_successor(const struct input *self);
/* Whether it is certain that no program has the file open for writing. */
bool input_is_abandoned(const struct input *self);
void input_close(struct input *self);

#endif
