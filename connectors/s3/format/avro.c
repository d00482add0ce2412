/* avro.c - Avro's object container file. A row is a datum. */
#include "connectors/s3/format/format.h"
#include "connectors/s3/format/packer.h"
#include "connectors/s3/format/wire.h"

#include <culvert/avro.h>
#include <openssl/rand.h>
#include <zlib.h>

enum { BLOCK_SIZE = 64000, MARKER_SIZE = 16 };

/* In the order of avro.codec's choices. */
static const struct {
    const char *name;
    enum codec codec;
} codecs[] = {
    {"null", CODEC_NONE},
    {"deflate", CODEC_DEFLATE},
    {"snappy", CODEC_SNAPPY},
    {"zstandard", CODEC_ZSTD},
};

struct plan {
    cv_avro_encoder *encoder;
    cv_buffer *schema_text;
};

struct container {
    cv_buffer *out, *block, *packed;
    int64_t count; /* Of the block's rows. */
    enum codec codec;
    struct packer *packer;
    char marker[MARKER_SIZE];
};

static cv_str avro_extension(const struct options *options, cv_arena *arena) {
    return cv_cstr(".avro");
}

static cv_status avro_plan(struct layout *layout, cv_error *err) {
    uint32_t flags = format_avro_flags(layout->options);
    const cv_avro_schema *avro = cv_avro_from_connect(layout->arena, layout->schema, flags, err);
    if (!avro && strstr(err->hint, "scrub.invalid.names")) /* Only converters have that setting. */
        return cv_hint(err, "Rename it with the transform ReplaceField or SetSchemaMetadata.");
    if (!avro)
        return err->status;
    struct plan *plan = layout->plan = cv_arena_alloc(layout->arena, sizeof *plan);
    plan->schema_text = format_buffer(layout->arena);
    plan->encoder = cv_avro_encoder_new(layout->arena, layout->schema, avro, flags, err);
    return plan->encoder ? cv_avro_print(avro, plan->schema_text, err) : err->status;
}

static cv_status avro_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                             cv_error *err) {
    const struct plan *plan = layout->plan;
    return cv_avro_encode(plan->encoder, value, row, err);
}

static void add_sized(cv_buffer *out, cv_str bytes) {
    add_zigzag(out, (int64_t)bytes.size);
    cv_buffer_add(out, bytes);
}

static void *avro_begin(const struct layout *layout, cv_arena *arena, cv_buffer *out) {
    const struct plan *plan = layout->plan;
    const struct options *options = layout->options;
    enum codec codec = codecs[options->avro_codec].codec;
    struct container *file = cv_arena_alloc(arena, sizeof *file);
    *file = (struct container){.out = out,
                               .block = format_buffer(arena),
                               .packed = format_buffer(arena),
                               .codec = codec,
                               .packer = packer_new(arena, codec, options->gzip_level)};
    RAND_bytes((unsigned char *)file->marker, MARKER_SIZE); /* Any marker is valid. */

    cv_buffer_add_cstr(out, "Obj\1");
    add_zigzag(out, 2);
    add_sized(out, cv_cstr("avro.schema"));
    add_sized(out, cv_buffer_str(plan->schema_text));
    add_sized(out, cv_cstr("avro.codec"));
    add_sized(out, cv_cstr(codecs[options->avro_codec].name));
    add_zigzag(out, 0);
    cv_buffer_add(out, cv_str_of(file->marker, MARKER_SIZE));
    return file;
}

static void end_block(void *container) {
    struct container *file = container;
    if (file->count == 0)
        return;
    cv_str block = cv_buffer_str(file->block);
    file->packed->size = 0;
    packer_add(file->packer, block, true, file->packed);
    if (file->codec == CODEC_SNAPPY) {
        uint32_t check = htobe32(crc32_z(0, (const Bytef *)block.data, block.size));
        cv_buffer_add(file->packed, cv_str_of(&check, sizeof check));
    }
    add_zigzag(file->out, file->count);
    add_sized(file->out, cv_buffer_str(file->packed));
    cv_buffer_add(file->out, cv_str_of(file->marker, MARKER_SIZE));
    file->block->size = 0;
    file->count = 0;
}

static void avro_add(void *container, cv_str row) {
    struct container *file = container;
    cv_buffer_add(file->block, row);
    file->count++;
    if (file->block->size >= BLOCK_SIZE)
        end_block(file);
}

const struct format avro_format = {
    .typed = true,
    .extension = avro_extension,
    .plan = avro_plan,
    .encode = avro_encode,
    .begin = avro_begin,
    .add = avro_add,
    .end = end_block,
};
