/* feed.h - one table, or the query, on its way to a topic.
 *
 * A pass finds the last row that is there, waits for the transactions that were open by then, since
 * they may still commit earlier rows, and only then reads up to that row. */
#ifndef CONNECTORS_JDBC_SOURCE_FEED_H
#define CONNECTORS_JDBC_SOURCE_FEED_H

#include "connectors/jdbc/source/order.h"
#include "connectors/jdbc/source/shape.h"

struct feed {
    const struct options *options;
    struct name table; /* With no parts for the query. */
    cv_str label, topic;
    cv_value partition;
    struct order order;
    struct shape shape;
    struct position position; /* Every row up to here has been given. */
    bool starts_now;          /* It has no position yet, and timestamp.initial is -1. */

    enum { UNINSPECTED, RESTING, FENCED, CLEARED, READING } phase;
    int64_t due_at, run_began_at;
    bool in_run;  /* A run has yet to read all that is there. */
    bool trusted; /* Its last pass went well. */

    struct position last; /* Of this pass. */
    struct fence fence;
    int64_t fenced_at;
    bool warned;

    cv_value *cells;
    bool has_row;          /* `cells` hold a row that has not been given yet. */
    struct position group; /* Of the rows given last, unless `given` is 0. More may share it. */
    size_t given;
    size_t ended; /* The records of this batch that `position` covers; in bulk mode, all. */
};

/* `table` is NULL for the query. Loads the offset. Call feed_free even after an error. */
cv_status feed_init(struct feed *feed, const struct options *options, const struct name *table,
                    cv_error *err);
void feed_free(struct feed *feed);
/* Does what is due, on a link that is open. While the phase is READING, no other feed may step. */
cv_status feed_step(struct feed *feed, struct reading *reading, cv_batch *batch, cv_error *err);
/* The connection has been closed, so the pass starts again. */
void feed_reset(struct feed *feed);

#endif
