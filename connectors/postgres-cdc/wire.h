/* wire.h - the replication connection, and the reports that keep it alive.
 *
 * The server hangs up on a client that is silent for wal_sender_timeout, and the worker stops
 * polling while Kafka pushes back. So a thread reports whenever the task's own has let go. */
#ifndef CDC_WIRE_H
#define CDC_WIRE_H

#include "connectors/postgres-cdc/capture.h"

struct wire;

/* Starts the stream at the capture's position. NULL on failure. */
struct wire *wire_open(struct capture *capture, cv_error *err);
void wire_close(struct wire *wire); /* Accepts NULL. */
/* Lets the server forget what committed before `lsn`. */
void wire_confirm(struct wire *wire, uint64_t lsn);

/* The rest are called between these two. */
void wire_hold(struct wire *wire);
void wire_release(struct wire *wire);

/* The next message, in `arena`; null when none has arrived. */
cv_status wire_next(struct wire *wire, cv_arena *arena, cv_str *bytes, cv_error *err);
/* Waits for one, for at most `ms`. */
void wire_wait(struct wire *wire, int64_t ms);
void wire_answer(struct wire *wire, const struct message *keepalive);

#endif
