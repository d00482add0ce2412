/* locked_file.h - a file that one process owns, and that is only ever replaced whole. */
#ifndef WORKER_STORAGE_LOCKED_FILE_H
#define WORKER_STORAGE_LOCKED_FILE_H

#include <culvert/base.h>

struct locked_file {
    char *path; /* With links resolved, so that a link to the file survives. */
    int fd;     /* Holds the lock. */
    int folder;
};

/* Creates an empty file if there is none. Errors are CONFIG, and leave naming the file to you. */
struct locked_file *locked_file_open(const char *path, cv_error *err);
void locked_file_close(struct locked_file *file);
/* After a crash at any point the file has its old content or the new. Errors are RETRY. */
cv_status locked_file_replace(struct locked_file *file, cv_str content, cv_error *err);

#endif
