/* signals.h - the tables that wait for an incremental snapshot, and the signals that change them.
 */
#ifndef CDC_SIGNALS_H
#define CDC_SIGNALS_H

#include "connectors/postgres-cdc/catalog.h"

struct order {
    cv_str title, filter, surrogate_key, signal_id; /* Each but the first may be null. */
};

/* Start it zeroed. It is part of the offset, so it survives a restart. */
struct agenda {
    cv_arena *arena;
    cv_buffer orders;
    cv_buffer json; /* The orders, as Debezium stores them. */
    bool is_paused;
    uint64_t turn; /* Changes when the first order does. */
    /* The last key that was sent of the first order, and its greatest, as lines of COPY. */
    cv_buffer after, until;
};

void agenda_free(struct agenda *agenda);
cv_status agenda_read_offset(struct agenda *agenda, cv_value offset, cv_error *err);
/* The members borrow from the agenda until it changes. */
void agenda_write_offset(const struct agenda *agenda, cv_buffer *members);
const struct order *agenda_first(const struct agenda *agenda); /* NULL when there is none. */
void agenda_remove_first(struct agenda *agenda);

/* Obeys a row of the signal table. One that makes no sense is logged, and is not an error. */
cv_status agenda_signal(struct agenda *agenda, struct capture *capture, const struct tuple *row,
                        cv_error *err);

#endif
