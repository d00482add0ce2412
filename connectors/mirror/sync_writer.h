/* sync_writer.h - writes an offset sync for a partition's first record, after a gap or a step back,
 * and every offset.lag.max records. A sync that is lost only makes translations less exact, so the
 * writer never holds records up. */
#ifndef CONNECTORS_MIRROR_SYNC_WRITER_H
#define CONNECTORS_MIRROR_SYNC_WRITER_H

#include "connectors/mirror/settings.h"
#include "connectors/mirror/wire.h"

struct sync_writer;

/* NULL with an error. */
struct sync_writer *sync_writer_open(cv_task *task, const struct settings *settings, cv_error *err);
/* Writes what is unsent, waiting a moment at most. Accepts NULL. */
void sync_writer_close(struct sync_writer *self);

/* Partitions are numbered from 0 in the order added. */
void sync_writer_add(struct sync_writer *self, cv_str topic, int32_t partition);
/* A record has arrived in the copy. */
void sync_writer_note(struct sync_writer *self, size_t number, struct offsets offsets);
/* Reports failures, and writes the syncs that found no room before. With `all`, it also writes one
 * for each partition's latest record, so that a quiet partition's translation is exact. */
void sync_writer_tend(struct sync_writer *self, bool all);

#endif
