/* offsets.h - where source offsets are kept: a file, or a topic.
 *
 * Partitions and offsets are JSON texts. One thread makes the calls, but for `interrupt`. */
#ifndef WORKER_STORAGE_OFFSETS_H
#define WORKER_STORAGE_OFFSETS_H

#include "worker/storage/topic_log.h"
#include <jansson.h>

struct offsets {
    /* Takes in what others have written. May be NULL. */
    cv_status (*refresh)(struct offsets *, cv_error *);
    /* {"offset", "key"}: the offset or null, and the stored key's bytes if there are any to reuse.
     */
    json_t *(*get)(struct offsets *, const char *connector, const char *partition);
    /* {partition: offset}, without private members. */
    json_t *(*list)(struct offsets *, const char *connector);
    /* Makes {connector: {partition: offset or null}} durable. */
    cv_status (*write)(struct offsets *, const json_t *changes, cv_error *);
    void (*interrupt)(struct offsets *); /* May be NULL. */
    void (*close)(struct offsets *);
};

/* Without a path, they are in memory alone. */
struct offsets *file_offsets_open(const char *path, cv_error *err);
/* Sets the spec's reader. With `only`, it keeps just that connector's offsets in memory. */
struct offsets *topic_offsets_open(struct log_spec *spec, const char *only, cv_error *err);

#endif
