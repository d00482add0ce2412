/* offset_store.h - source offsets, in Java's standalone file.
 *
 * A partition and an offset are compact JSON texts, as JsonConverter writes them. Partitions match
 * by content, whatever the order of their members, and a stored key keeps its bytes. One thread
 * uses a store at a time. */
#ifndef WORKER_STORAGE_OFFSET_STORE_H
#define WORKER_STORAGE_OFFSET_STORE_H

#include <culvert/base.h>
#include <jansson.h>

struct offset_store;

/* Loads the file, if there is one. Refuses a damaged one, a place that cannot be written, and a
 * file that another worker is using. Without a path, the store is in memory alone. */
struct offset_store *offset_store_open(const char *path, cv_error *err);
void offset_store_close(struct offset_store *store);

/* A connector's offsets: an array of [partition, offset] pairs of texts. Deleted ones are left out.
 */
json_t *offset_store_list(const struct offset_store *store, const char *connector);
/* NULL when there is none. Valid until the next change. */
const char *offset_store_get(const struct offset_store *store, const char *connector,
                             const char *partition);
/* Changes memory alone. A NULL offset deletes. */
void offset_store_set(struct offset_store *store, const char *connector, const char *partition,
                      const char *offset);
/* Makes all changes durable, atomically. After a failure they are forgotten. */
cv_status offset_store_flush(struct offset_store *store, cv_error *err);

#endif
