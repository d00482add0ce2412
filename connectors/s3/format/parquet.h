/* parquet.h - what the parts of the Parquet writer share.
 *
 * A row is a list of cells, each for one column: its number in two bytes, the repetition level, the
 * definition level and, unless it is null, the value as PLAIN has it. A boolean takes a byte. */
#ifndef CONNECTORS_S3_PARQUET_H
#define CONNECTORS_S3_PARQUET_H

#include "connectors/s3/format/format.h"
#include "connectors/s3/format/packer.h"
#include "connectors/s3/format/thrift.h"

enum { CELL_HEAD_SIZE = 4 };

/* These three have the numbers of parquet.thrift. An annotation is a ConvertedType. */
enum physical { BOOLEAN = 0, INT32, INT64, FLOAT = 4, DOUBLE, BYTE_ARRAY, FIXED_ARRAY };
enum repetition { REQUIRED, OPTIONAL, REPEATED };
enum annotation {
    UNANNOTATED = -1,
    AS_STRING,
    AS_MAP,
    AS_LIST = 3,
    AS_ENUM,
    AS_DECIMAL,
    AS_DATE,
    AS_TIME,
    AS_TIMESTAMP = 9,
};

/* An element of Parquet's schema. One without children is a column. */
struct node {
    cv_str name;
    const cv_schema *schema; /* Of the values that it takes; NULL for a list's middle level. */
    const struct node *parent;
    struct node *children;
    size_t child_count;
    enum repetition repetition;
    enum annotation annotation;
    uint8_t repetition_level, definition_level;
    size_t first_column, end_column; /* Those at or below it. */

    enum physical physical;
    size_t width; /* Of a value in a cell; 0 for BYTE_ARRAY, which starts with its size. */
    int32_t precision;
};

struct tree {
    struct node root;
    const struct node **columns;
    size_t column_count, node_count;
    cv_buffer *avro_schema; /* Empty when Avro cannot express the schema. */
};

/* parquet_schema.c */

cv_status parquet_plan(struct layout *layout, cv_error *err);
/* Appends the tree's SchemaElements. */
void parquet_write_schema(const struct node *node, cv_buffer *out);

/* parquet_row.c */

cv_status parquet_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                         cv_error *err);

/* parquet_column.c */

/* What the columns of a file share. */
struct press {
    struct packer *packer;
    int32_t codec; /* Its number in parquet.thrift. */
    cv_buffer *plain, *packed;
    size_t held; /* The bytes that the columns hold. */
};

/* One column of the row group that is being built. Start it with its node alone. */
struct column {
    const struct node *node;
    cv_buffer repetitions, definitions, values; /* Of the open page, with a byte per level. */
    size_t page_cells;
    cv_buffer pages;
    int64_t cells, nulls, plain_size;
    cv_buffer least, greatest;
    enum { RANGE_EMPTY, RANGE_KNOWN, RANGE_UNKNOWN } range;
};

/* Takes the cell at `cell`, and returns where the next one starts. */
const char *column_add(struct column *column, struct press *press, const char *cell);
/* Appends the column's pages to `out`, where they will be at `offset` in the file, and its
 * ColumnChunk to `footer`. Returns their size before compression, and empties the column. */
int64_t column_finish(struct column *column, struct press *press, int64_t offset, cv_buffer *out,
                      cv_buffer *footer);
void column_clear(struct column *column);
/* Appends levels in the hybrid of runs and bit packing. None is above `max`. */
void parquet_add_levels(cv_buffer *out, cv_str levels, uint8_t max);

#endif
