/* packer.h - compression. */
#ifndef CONNECTORS_S3_PACKER_H
#define CONNECTORS_S3_PACKER_H

#include <culvert/memory.h>

enum codec { CODEC_NONE, CODEC_SNAPPY, CODEC_GZIP, CODEC_DEFLATE, CODEC_ZSTD };

struct packer;

/* It lives in `arena`. `level` is zlib's. */
struct packer *packer_new(cv_arena *arena, enum codec codec, int level);
/* Appends `input`, compressed. With `last` that ends a stream, and the next call starts another.
 * Snappy and Zstandard take a whole stream in one call. */
void packer_add(struct packer *packer, cv_str input, bool last, cv_buffer *out);

void snappy_append(cv_str input, cv_buffer *out);

#endif
