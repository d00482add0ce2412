/* cells.h - the schema of a result's column, and the values of its cells. */
#ifndef CONNECTORS_JDBC_SOURCE_CELLS_H
#define CONNECTORS_JDBC_SOURCE_CELLS_H

#include "connectors/jdbc/source/reader.h"

enum { MAP_NONE, MAP_PRECISION_ONLY, MAP_BEST_FIT, MAP_EAGER_DOUBLE };
enum {
    CONNECT_LOGICAL,
    MICROS_LONG,
    MICROS_STRING,
    MICROS_ISO,
    NANOS_LONG,
    NANOS_STRING,
    NANOS_ISO
};

struct reading {
    const struct calendar *calendar;
    int32_t numeric_mapping, granularity;
    cv_buffer text; /* Room to work in. */
};

/* A draft, in `arena`. */
const cv_schema *cell_schema(const struct reading *reading, const struct result_column *column,
                             cv_arena *arena);
/* Converts a cell that is not null, for that draft once it is interned. The value borrows nothing
 * from the cell. False if it does not fit. */
bool cell_read(struct reading *reading, const struct result_column *column, const cv_schema *schema,
               cv_value cell, cv_arena *arena, cv_value *value);

#endif
