/* position.h - a place in the order in which a table is read, and its stored offset. */
#ifndef CONNECTORS_JDBC_SOURCE_POSITION_H
#define CONNECTORS_JDBC_SOURCE_POSITION_H

#include "connectors/jdbc/moment.h"

struct position {
    bool has_id, has_time;
    bool local; /* `time` is as a column without a zone has it, so that no DST change moves it. */
    int64_t id;
    struct moment time;
};

bool position_equal(const struct position *a, const struct position *b);
/* From the cells of a row, where a null stands for a part that the mode does not use. */
cv_status position_read(cv_value time, cv_value id, struct position *position, cv_error *err);
/* `offset` may be null. The error is CONFIG. */
cv_status position_from_offset(cv_value offset, struct position *position, cv_error *err);
cv_value position_to_offset(const struct position *position, const cv_zone *zone, cv_arena *arena);

#endif
