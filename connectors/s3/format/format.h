/* format.h - how records become the bytes of an object.
 *
 * That takes two steps. A value is encoded as a row when it arrives, which is when bad data shows.
 * Rows become a file only on upload, one object at a time, so an open object needs no compressor
 * and no columns of its own. The second step cannot fail. */
#ifndef CONNECTORS_S3_FORMAT_H
#define CONNECTORS_S3_FORMAT_H

#include "connectors/s3/options.h"

struct layout;

struct format {
    bool typed; /* A file has one schema. */
    cv_str (*extension)(const struct options *, cv_arena *);
    /* Sets the layout's plan. */
    cv_status (*plan)(struct layout *, cv_error *);
    /* Appends a row. Errors are DATA. */
    cv_status (*encode)(const struct layout *, cv_value, cv_buffer *row, cv_error *);

    /* A file lives in `arena`, and appends to `out`, which the caller may drain at any time. */
    void *(*begin)(const struct layout *, cv_arena *arena, cv_buffer *out);
    void (*add)(void *file, cv_str row);
    void (*end)(void *file);
};

extern const struct format json_format, bytes_format, avro_format, parquet_format;

const struct format *format_of(const struct options *options, enum side side);

/* How one side of records, with one schema, is written. It is counted. */
struct layout {
    const struct format *format;
    const struct options *options;
    cv_arena *arena;
    const cv_schema *source; /* Of the records; NULL for schemaless data. */
    const cv_schema *schema; /* Of the file. */
    bool wrapped;            /* A value is written as the only field of `schema`. */
    void *plan;
    cv_error *fault; /* Why the schema cannot be written; NULL when it can. */
    size_t references;
};

/* For HEADERS, `schema` is ignored. */
struct layout *layout_new(const struct options *options, enum side side, const cv_schema *schema);
void layout_release(void *layout); /* Accepts NULL. */
/* Makes `row` the row for a value. Errors are DATA. */
cv_status layout_encode(const struct layout *layout, cv_value value, cv_buffer *row, cv_error *err);

/* The value that a layout for HEADERS takes, in `arena`. `text` is scratch space. */
cv_value headers_value(const cv_record *record, cv_arena *arena, cv_buffer *text);

/* Larger rows are refused, so that sizes fit the 32 bits that files have for them. */
#define MAX_ROW_SIZE ((size_t)256 << 20)

/* For the formats: the flags of <culvert/avro.h>, and a buffer that `arena` frees. */
uint32_t format_avro_flags(const struct options *options);
cv_buffer *format_buffer(cv_arena *arena);

#endif
