/* offset_desk.h - the thread that works the offset store, so that nobody else waits for a disk.
 *
 * It serves requests in order, and those that arrive together share one flush. Each has a "type"
 * and a "connector": load_offset and store_offsets are in worker/runner/runner.h, and list_offsets
 * gives {partition: offset}. An answer has "result" or "error". */
#ifndef WORKER_STORAGE_OFFSET_DESK_H
#define WORKER_STORAGE_OFFSET_DESK_H

#include "worker/storage/offsets.h"

struct offset_desk;

/* Called on the desk's thread. Takes the reference to `answer`. */
typedef void offset_answer_fn(void *context, const json_t *request, json_t *answer);

/* Takes over the store. */
struct offset_desk *offset_desk_open(struct offsets *store);
/* Makes requests that wait for Kafka fail soon. */
void offset_desk_interrupt(struct offset_desk *desk);
/* Serves what is waiting first. */
void offset_desk_close(struct offset_desk *desk);

void offset_desk_submit(struct offset_desk *desk, json_t *request, offset_answer_fn *done,
                        void *context);
/* Waits for the result, and takes the reference to `request`. NULL with the error. */
json_t *offset_desk_ask(struct offset_desk *desk, json_t *request, cv_error *err);

#endif
