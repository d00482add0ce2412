/* sink.h - the file sink's output, which the console sink uses too. */
#ifndef CONNECTORS_FILE_SINK_H
#define CONNECTORS_FILE_SINK_H

#include <culvert/plugin.h>
#include <sys/types.h>

struct sink {
    cv_str file;

    const char *name; /* For messages. */
    int fd;
    bool open;      /* `fd` is the file's, and ours to close. */
    bool regular;   /* It can be synced and truncated. */
    bool unsynced;  /* Written since the last sync. */
    int sync_error; /* The errno of a sync that has failed since the last flush. */
    ino_t inode;
    cv_buffer lines;
};

/* Callbacks for a state that starts with a struct sink. */
cv_status sink_start(void *state, cv_task *task, cv_error *err);
cv_status sink_flush(void *state, cv_task *task, cv_position *positions, size_t count,
                     cv_error *err);
void sink_stop(void *state, cv_task *task);

/* Writes `lines` in one piece, with no other task's in between. */
cv_status sink_write_lines(struct sink *self, cv_error *err);

#endif
