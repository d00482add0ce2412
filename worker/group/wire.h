/* wire.h - the big-endian numbers, strings and arrays of Kafka's protocol. */
#ifndef WORKER_GROUP_WIRE_H
#define WORKER_GROUP_WIRE_H

#include <culvert/memory.h>

void wire_put_i16(cv_buffer *out, int16_t number);
void wire_put_i32(cv_buffer *out, int32_t number);
void wire_put_i64(cv_buffer *out, int64_t number);
/* Both keep null apart from empty. A text is cut at INT16_MAX bytes. */
void wire_put_text(cv_buffer *out, const char *text);
void wire_put_bytes(cv_buffer *out, cv_str bytes);

/* After a fault `broken` stays set and every read gives zero or empty, so check it once, last. */
struct wire {
    cv_str rest;
    cv_arena *arena;
    bool broken;
};

int16_t wire_i16(struct wire *in);
int32_t wire_i32(struct wire *in);
int64_t wire_i64(struct wire *in);
/* A copy in the arena, and "" for null. It must be UTF-8 without a NUL. */
const char *wire_text(struct wire *in);
/* Points into the input. */
cv_str wire_bytes(struct wire *in);
/* An array's length, 0 for null. The input has room for that many items of `least_size` bytes. */
size_t wire_count(struct wire *in, size_t least_size);

#endif
