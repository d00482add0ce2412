/* incremental.h - reads a table in chunks, in the order of its key, while the stream goes on.
 *
 * A chunk must take the place in the stream that its rows have in time. So it is read only once it
 * sees every transaction that was sent, and it is held until just before the first transaction
 * that it does not see, or until the stream has nothing older. That needs no writes to the
 * database, and drops no row. */
#ifndef CDC_INCREMENTAL_H
#define CDC_INCREMENTAL_H

#include "connectors/postgres-cdc/events.h"
#include "connectors/postgres-cdc/signals.h"

/* A commit is in the log a moment before other sessions see it: this many are watched for that. */
#define RECENT_TRANSACTIONS 4096

/* Start it zeroed, but for `events`. */
struct incremental {
    struct events *events;
    struct agenda agenda;
    struct chunk *chunk; /* Read, and not sent yet. */
    cv_arena *arena;     /* Holds `table`. */
    const struct listing *table;
    uint64_t turn; /* The agenda's, when `table` was found. */
    int32_t rows;  /* To ask for next. */
    uint32_t recent[RECENT_TRANSACTIONS];
    size_t recent_count;
};

void incremental_close(struct incremental *self);
/* Forgets what came from a connection that is lost. */
void incremental_reset(struct incremental *self);
/* Whether a chunk could be read now. */
bool incremental_is_due(const struct incremental *self);

/* Each is called between transactions. The first reads a chunk, if one is due. The others add it to
 * the batch, if its time has come: the second once the position is far enough. */
cv_status incremental_read(struct incremental *self, cv_error *err);
cv_status incremental_at_rest(struct incremental *self, cv_error *err);
cv_status incremental_before(struct incremental *self, uint32_t xid, cv_error *err);

#endif
