/* stream.h - turns the server's messages into events, and moves the position past each. */
#ifndef CDC_STREAM_H
#define CDC_STREAM_H

#include "connectors/postgres-cdc/incremental.h"
#include "connectors/postgres-cdc/wire.h"

struct stream;

/* Borrows the first three. `log_end` is where the server's log ends now. */
struct stream *stream_new(struct wire *wire, struct events *events, struct incremental *incremental,
                          uint64_t log_end);
/* Only once the batch is gone, whose records borrow from it. */
void stream_free(void *stream);
/* Waits at most `patience_ms` for a first message. A change is added whole or not at all. */
cv_status stream_poll(struct stream *stream, int64_t patience_ms, cv_error *err);

#endif
