/* packer.c - zlib, Snappy and Zstandard behind one call. They fail only when memory runs out. */
#include "connectors/s3/format/packer.h"

#include <snappy-c.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, BARE_WINDOW = -MAX_WBITS, MEMORY_LEVEL = 8, STEP = 64 << 10 };

struct packer {
    enum codec codec;
    z_stream zlib;
    ZSTD_CCtx *zstd;
};

static void insist(bool worked) {
    if (!worked)
        abort();
}

static void release(void *object) {
    struct packer *packer = object;
    deflateEnd(&packer->zlib);
    ZSTD_freeCCtx(packer->zstd);
}

struct packer *packer_new(cv_arena *arena, enum codec codec, int level) {
    struct packer *packer = cv_arena_zero(arena, 1, sizeof *packer);
    packer->codec = codec;
    if (codec == CODEC_GZIP || codec == CODEC_DEFLATE)
        insist(deflateInit2(&packer->zlib, level, Z_DEFLATED,
                            codec == CODEC_GZIP ? GZIP_WINDOW : BARE_WINDOW, MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK);
    if (codec == CODEC_ZSTD) {
        packer->zstd = ZSTD_createCCtx();
        insist(packer->zstd);
    }
    cv_arena_defer(arena, release, packer);
    return packer;
}

static void zlib_append(z_stream *zlib, cv_str input, bool last, cv_buffer *out) {
    zlib->next_in = (const Bytef *)input.data;
    zlib->avail_in = (uInt)input.size;
    int result;
    do {
        zlib->next_out = (Bytef *)cv_buffer_reserve(out, STEP);
        zlib->avail_out = STEP;
        result = deflate(zlib, last ? Z_FINISH : Z_NO_FLUSH);
        insist(result != Z_STREAM_ERROR);
        out->size += STEP - zlib->avail_out;
    } while (last ? result != Z_STREAM_END : zlib->avail_out == 0);
    if (last)
        deflateReset(zlib);
}

static void zstd_append(ZSTD_CCtx *zstd, cv_str input, cv_buffer *out) {
    size_t room = ZSTD_compressBound(input.size);
    size_t size = ZSTD_compressCCtx(zstd, cv_buffer_reserve(out, room), room, input.data,
                                    input.size, ZSTD_CLEVEL_DEFAULT);
    insist(!ZSTD_isError(size));
    out->size += size;
}

void snappy_append(cv_str input, cv_buffer *out) {
    size_t size = snappy_max_compressed_length(input.size);
    char *room = cv_buffer_reserve(out, size);
    insist(snappy_compress(input.data, input.size, room, &size) == SNAPPY_OK);
    out->size += size;
}

void packer_add(struct packer *packer, cv_str input, bool last, cv_buffer *out) {
    if (packer->codec == CODEC_NONE)
        cv_buffer_add(out, input);
    else if (packer->codec == CODEC_SNAPPY)
        snappy_append(input, out);
    else if (packer->codec == CODEC_ZSTD)
        zstd_append(packer->zstd, input, out);
    else
        zlib_append(&packer->zlib, input, last, out);
}
