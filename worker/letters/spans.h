/* spans.h - a set of offsets, kept as the runs that it consists of. */
#ifndef WORKER_LETTERS_SPANS_H
#define WORKER_LETTERS_SPANS_H

#include <culvert/memory.h>

struct span {
    int64_t from, to; /* `to` is not part of it. */
};

struct spans { /* Start it zeroed, and free `items`. They are in order, and do not touch. */
    struct span *items;
    size_t count;
};

void spans_add(struct spans *spans, int64_t from, int64_t to);
/* The first offset from `offset` on that is not in the set. */
int64_t spans_skip(const struct spans *spans, int64_t offset);
/* How many offsets of a span are not in the set. */
int64_t spans_missing(const struct spans *spans, struct span span);

/* As in "0-15,20-21". Reading passes over what is malformed. */
void spans_write(const struct spans *spans, cv_buffer *out);
void spans_read(struct spans *spans, cv_str text);

#endif
