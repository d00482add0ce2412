/* lines.c - the JSON and byte formats: rows one after another, perhaps under gzip. */
#include "connectors/s3/format/format.h"
#include "connectors/s3/format/packer.h"

#include <culvert/json.h>

/* zlib is slow on small pieces. */
enum { PIECE_SIZE = 64 << 10 };

struct lines {
    cv_buffer *out, *piece;
    struct packer *gzip; /* NULL without compression. */
};

static void *lines_begin(const struct layout *layout, cv_arena *arena, cv_buffer *out) {
    struct lines *lines = cv_arena_alloc(arena, sizeof *lines);
    *lines = (struct lines){.out = out, .piece = format_buffer(arena)};
    if (layout->options->gzip)
        lines->gzip = packer_new(arena, CODEC_GZIP, layout->options->gzip_level);
    return lines;
}

static void lines_add(void *file, cv_str row) {
    struct lines *lines = file;
    cv_buffer_add(lines->gzip ? lines->piece : lines->out, row);
    if (lines->piece->size >= PIECE_SIZE) {
        packer_add(lines->gzip, cv_buffer_str(lines->piece), false, lines->out);
        lines->piece->size = 0;
    }
}

static void lines_end(void *file) {
    struct lines *lines = file;
    if (lines->gzip)
        packer_add(lines->gzip, cv_buffer_str(lines->piece), true, lines->out);
}

static cv_str json_extension(const struct options *options, cv_arena *arena) {
    return cv_cstr(options->gzip ? ".json.gz" : ".json");
}

static void free_json(void *json) { cv_json_free(json); }

static cv_status json_plan(struct layout *layout, cv_error *err) {
    uint32_t decimals = layout->options->numeric_decimals ? CV_JSON_NUMERIC_DECIMALS : 0;
    layout->plan = cv_json_new(CV_JSON_BARE_TIMES | decimals);
    cv_arena_defer(layout->arena, free_json, layout->plan);
    return CV_OK;
}

static cv_status json_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                             cv_error *err) {
    /* Java disregards the schema of a lone decimal or time. */
    const cv_schema *schema = value.type >= CV_ARRAY ? layout->schema : NULL;
    cv_status status = cv_json_write(layout->plan, schema, value, row, err);
    cv_buffer_add_byte(row, '\n');
    return status;
}

static cv_str bytes_extension(const struct options *options, cv_arena *arena) {
    return cv_str_concat(arena, options->bytes_extension, cv_cstr(options->gzip ? ".gz" : ""));
}

static cv_status bytes_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                              cv_error *err) {
    if ((value.type != CV_BYTES && value.type != CV_STRING) || value.logical != CV_PLAIN) {
        cv_fail(err, CV_ERR_DATA, "ByteArrayFormat takes bytes or text, and this is %s",
                value.logical == CV_DECIMAL ? "a decimal" : cv_type_name(value.type));
        return cv_hint(err, "Read it with org.apache.kafka.connect.converters.ByteArrayConverter.");
    }
    cv_str separator = layout->options->bytes_separator;
    cv_buffer_add(row, cv_value_str(value));
    cv_buffer_add(row, separator.data ? separator : cv_cstr("\n"));
    return CV_OK;
}

const struct format json_format = {
    .extension = json_extension,
    .plan = json_plan,
    .encode = json_encode,
    .begin = lines_begin,
    .add = lines_add,
    .end = lines_end,
};

const struct format bytes_format = {
    .extension = bytes_extension,
    .encode = bytes_encode,
    .begin = lines_begin,
    .add = lines_add,
    .end = lines_end,
};
