/* folder.h - finds the files that are ready for one task, and moves them away afterwards. */
#ifndef CONNECTORS_SPOOLDIR_FOLDER_H
#define CONNECTORS_SPOOLDIR_FOLDER_H

#include "connectors/spooldir/settings.h"
#include <sys/stat.h>

/* A file is never taken sooner than this after a change, since its writer may be at work. */
enum { SETTLE_MS = 500 };

struct file {
    const char *path;     /* Absolute. */
    const char *relative; /* To input.path: the end of `path`. */
    const char *name;     /* The end of `relative`. */
    struct stat info;     /* When it was found. */
};

struct folder {
    const struct settings *settings;
    cv_task *task;
    const char *root;
    cv_arena *arena; /* For one scan. */
    cv_buffer files; /* Of struct file, in the order to be read. */
    size_t taken;
    bool unsettled;            /* The last scan met a file that was still settling. */
    const char *being_written; /* One that it left out because a program has it open; or NULL. */
    cv_cache *passed; /* How files that stay in place stood when they were done with, by path. */
};

void folder_open(struct folder *self, const struct settings *settings, cv_task *task);
void folder_close(struct folder *self); /* Accepts a zeroed one. */
/* The error is RETRY. */
cv_status folder_scan(struct folder *self, cv_error *err);
/* The next file of the last scan, valid until the next; or NULL. */
const struct file *folder_next(struct folder *self);

int64_t file_modified_ms(const struct file *file);
/* Whether its path still leads to the same file, with the same contents. */
bool file_is_unchanged(const struct file *file);

/* Leaves a file out of later scans, until it changes. */
void folder_pass_over(struct folder *self, const struct file *file);
/* Applies cleanup.policy. */
cv_status folder_finish(struct folder *self, const struct file *file, cv_error *err);
/* Moves a file to error.path, where it replaces none, and gives its new path. */
cv_status folder_reject(struct folder *self, const struct file *file, const char **path,
                        cv_error *err);

#endif
