/* shape.h - the struct that a result's rows become. */
#ifndef CONNECTORS_JDBC_SOURCE_SHAPE_H
#define CONNECTORS_JDBC_SOURCE_SHAPE_H

#include "connectors/jdbc/source/cells.h"

struct shape {
    cv_arena *arena; /* Holds the result, and every schema that it has had. */
    cv_str name;
    struct result result;
    const cv_schema *schema; /* NULL until a row has been read. */
};

/* Takes a new result and its arena, and keeps what the last one's rows showed of the columns. */
void shape_replace(struct shape *shape, cv_arena *arena, struct result result);
/* Gives the record its value, or rejects it. The schema widens for a null in a required column,
 * as an outer join gives, and for the values of an untyped one. */
cv_status shape_read(struct shape *shape, struct reading *reading, const cv_value *cells,
                     cv_arena *arena, cv_record *record, cv_error *err);

#endif
