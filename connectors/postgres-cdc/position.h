/* position.h - how far the connector has got, and Debezium's offset that says so.
 *
 * The server sends whole transactions, in the order of their commits, so the log positions of
 * their changes are in order only within one. Hence there are two parts: where to ask the server
 * to start, and how much to skip of the first transaction that it then sends. */
#ifndef CDC_POSITION_H
#define CDC_POSITION_H

#include "connectors/postgres-cdc/pgoutput.h"

#include <culvert/value.h>

/* A message of a transaction. Rows of one COPY share a position, so they are counted. */
struct mark {
    enum message_kind kind;
    uint32_t xid;
    uint64_t lsn;
    int64_t count; /* Changes at `lsn`, this one included. */
};

struct position {
    enum { PHASE_NEW, PHASE_IN_SNAPSHOT, PHASE_AFTER_SNAPSHOT, PHASE_STREAMING } phase;
    uint64_t resume;      /* Every transaction that committed before this has been sent. */
    struct mark sent;     /* The last message sent of the transaction after those. */
    uint64_t last_commit; /* For source.sequence; 0 for none. */
    int64_t time_us;
};

/* A null offset gives PHASE_NEW. The CONFIG error says what is wrong with any other. */
cv_status position_read(cv_value offset, struct position *position, cv_error *err);
/* Appends the offset's names and values, as cv_values. */
void position_write(const struct position *position, cv_buffer *members);
void offset_add(cv_buffer *members, cv_str name, cv_value value);

/* Moves `mark` on to the next message of its transaction. */
void mark_advance(struct mark *mark, const struct message *message);
/* Whether that message was sent before the stream was last opened. */
bool position_covers(const struct position *position, const struct mark *mark);

/* The two arguments that "%X/%X" takes. */
#define LSN_ARG(lsn) (uint32_t)((lsn) >> 32), (uint32_t)(lsn)

#endif
