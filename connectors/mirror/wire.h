/* wire.h - the bytes of offset syncs, checkpoints and heartbeats, as Java's clients read them.
 * Numbers are big-endian, and a string has a 16-bit length before it. */
#ifndef CONNECTORS_MIRROR_WIRE_H
#define CONNECTORS_MIRROR_WIRE_H

#include <culvert/memory.h>

/* Where one record, or one consumer, is on the source and on the target. */
struct offsets {
    int64_t upstream, downstream;
};

struct checkpoint {
    cv_str group, topic; /* The topic is the copy. */
    int32_t partition;
    struct offsets offsets;
    cv_str metadata;
};

enum { SYNC_VALUE_SIZE = 16 };

/* Writers cut a string at 32,767 bytes, which no name in Kafka exceeds. */
cv_str wire_sync_key(cv_str topic, int32_t partition, cv_arena *arena);
void wire_sync_value(struct offsets sync, char value[SYNC_VALUE_SIZE]);
cv_str wire_checkpoint_key(const struct checkpoint *checkpoint, cv_arena *arena);
cv_str wire_checkpoint_value(const struct checkpoint *checkpoint, cv_arena *arena);
cv_str wire_heartbeat_key(cv_str source_alias, cv_str target_alias, cv_arena *arena);
cv_str wire_heartbeat_value(int64_t time, cv_arena *arena);

/* False for other bytes, and for negative offsets. A checkpoint borrows from its bytes. */
bool wire_read_sync(cv_str value, struct offsets *sync);
bool wire_read_checkpoint(cv_str key, cv_str value, struct checkpoint *checkpoint);

#endif
