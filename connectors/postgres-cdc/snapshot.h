/* snapshot.h - reads every captured table in one transaction, a row at a time. */
#ifndef CDC_SNAPSHOT_H
#define CDC_SNAPSHOT_H

#include "connectors/postgres-cdc/events.h"

struct snapshot;

/* Takes over the capture's connection until the end. `exported` names the state of the database to
 * read, and is empty for the present one. NULL on failure. */
struct snapshot *snapshot_open(struct events *events, cv_str exported, cv_error *err);
/* Only once the batch is gone, whose records borrow from it. */
void snapshot_free(void *snapshot);
/* Fills the batch. After the last row the position is PHASE_AFTER_SNAPSHOT. */
cv_status snapshot_poll(struct snapshot *snapshot, cv_error *err);

/* Appends a select list with NULL for each column that no event uses, so that it needs no right to
 * them; and for each that `offered`, unless NULL, has no field for. */
void snapshot_write_columns(const struct table *table, const PGresult *offered, cv_buffer *sql);
/* Adds the record for a line of COPY, which may have `extra` cells at its end. */
cv_status snapshot_add_line(struct events *events, struct table *table, cv_str line, size_t extra,
                            cv_error *err);
/* Frees an arena together with the batch. */
void retire_arena(struct events *events, cv_arena *arena);

#endif
