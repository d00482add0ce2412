/* reading.h - one file on its way into Kafka.
 *
 * Its partition is {"fileName": its path within input.path}. Its offset is the Java connector's,
 * with a checksum of the rows so far. A stored offset counts only if the file's rows give that
 * checksum, so a new file with an old name is read from its start. */
#ifndef CONNECTORS_SPOOLDIR_READING_H
#define CONNECTORS_SPOOLDIR_READING_H

#include "connectors/spooldir/folder.h"
#include "connectors/spooldir/format.h"

enum { FILE_HEADER_COUNT = 8 };

struct reading {
    const struct settings *settings;
    const struct format *format;
    cv_task *task;
    const struct file *file;
    cv_arena *arena;
    cv_value partition;
    cv_header headers[FILE_HEADER_COUNT];

    struct text text;
    void *parser;
    uint32_t checksum;
    int64_t resume_after;    /* The stored offset, until it is reached; otherwise -1. */
    int64_t stored_checksum; /* -1 for an offset that Java or an operator has set. */

    uint64_t keyed_schema;       /* The id of the value schema that the next two are for. */
    const cv_schema *key_schema; /* NULL for null keys. */
    ptrdiff_t *key_fields, time_field;

    int64_t rows;  /* That were added to batches. */
    bool complete; /* All of them. */
};

/* `started` is when the task did. The error is CONFIG for a file that may not be read. Close it
 * after a failure too. */
cv_status reading_open(struct reading *self, const struct settings *settings, cv_task *task,
                       const struct file *file, int64_t started, cv_error *err);
/* Adds some records, which borrow from it until the next call; perhaps none. The error is DATA for
 * a file that cannot be parsed, and names the line. */
cv_status reading_advance(struct reading *self, cv_batch *batch, cv_error *err);
void reading_close(struct reading *self);

#endif
