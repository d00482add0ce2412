/* delivery.h - writes a batch in order, and finds the rows that the database refuses. */
#ifndef CONNECTORS_JDBC_SINK_DELIVERY_H
#define CONNECTORS_JDBC_SINK_DELIVERY_H

#include "connectors/jdbc/sink/target.h"

struct delivery {
    struct link *link;
    const struct mapping *mapping;
    size_t most_rows; /* In a transaction. */

    cv_cache *targets; /* Of this connection; NULL without one. */
    cv_buffer key;     /* Room for a key of `targets`. */
    uint64_t batches;  /* So far. */
    cv_batch *batch;   /* The current one, */
    size_t next;       /* and its first record that is neither committed nor rejected. */
};

/* After an error, the records that were committed have been given cv_record_done. */
cv_status delivery_write(struct delivery *delivery, cv_batch *batch, cv_error *err);
void delivery_disconnect(struct delivery *delivery);

#endif
