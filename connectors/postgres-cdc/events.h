/* events.h - Debezium's records: changes, logical messages, BEGIN and END, and heartbeats. */
#ifndef CDC_EVENTS_H
#define CDC_EVENTS_H

#include "connectors/postgres-cdc/table.h"

/* What the source block says of the next records. */
struct provenance {
    const char *snapshot; /* NULL in the stream. */
    int64_t time_us;
    uint32_t xid; /* 0 for none. */
    uint64_t lsn;
    bool hides_lsn; /* It is still part of the sequence. */
    cv_str origin;
    uint64_t origin_lsn;
};

struct events {
    struct capture *capture;
    struct provenance source;
    bool muted; /* They were sent before: count them, and add nothing. */

    cv_batch *batch;
    struct scratch scratch; /* Its arena is the batch's. */
    int64_t now_ns;

    cv_value run_id;
    cv_str transaction_topic, heartbeat_topic, message_topic;
    const cv_schema *transaction_key, *transaction_value, *heartbeat_key, *heartbeat_value,
        *message_key, *message_value;

    /* For transaction metadata: how many changes there were so far, in all and by table. */
    bool is_counting;
    int64_t total;
    cv_arena *tally_arena;
    cv_cache *tally_by_title;
    cv_buffer tallies; /* Of pointers. */
};

cv_status events_open(struct events *self, struct capture *capture, cv_error *err);
void events_close(struct events *self);
void events_start_batch(struct events *self, cv_batch *batch);
int64_t events_now_us(struct events *self);

/* A row of a snapshot. */
cv_status events_read(struct events *self, struct table *table, const struct tuple *tuple,
                      cv_error *err);
/* An insert, an update or a delete. */
cv_status events_change(struct events *self, struct table *table, const struct message *message,
                        cv_error *err);
void events_truncate(struct events *self, struct table *table);
void events_message(struct events *self, const struct message *message);
void events_begin(struct events *self);
void events_commit(struct events *self);
void events_heartbeat(struct events *self);

/* Adds to an offset what Debezium needs to carry on counting within a transaction. */
void events_write_offset(const struct events *self, cv_buffer *members);

#endif
