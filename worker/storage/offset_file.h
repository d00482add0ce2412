/* offset_file.h - the bytes of Java's standalone offset file: one serialized HashMap of arrays. */
#ifndef WORKER_STORAGE_OFFSET_FILE_H
#define WORKER_STORAGE_OFFSET_FILE_H

#include <culvert/memory.h>

struct offset_pair {
    cv_str key, value; /* Either may be null. */
};

/* The pairs are in `arena`, and borrow from `file`. An empty file has none. The DATA error says
 * what is wrong, and at which byte. */
cv_status offset_file_decode(cv_str file, cv_arena *arena, struct offset_pair **pairs,
                             size_t *count, cv_error *err);
void offset_file_encode(const struct offset_pair *pairs, size_t count, cv_buffer *out);

#endif
