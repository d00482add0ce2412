/* link.h - a runner's line to the supervisor, shared by its threads. */
#ifndef WORKER_UNIT_LINK_H
#define WORKER_UNIT_LINK_H

#include "worker/config/worker_config.h"
#include "worker/launcher/channel.h"
#include <pthread.h>
#include <stdatomic.h>

struct link {
    struct channel *channel; /* The main thread receives. */
    struct site site;        /* Set before any unit starts. */
    int waker;               /* Tells the main thread that a unit has news. */

    pthread_mutex_t send_lock, answer_lock;
    pthread_cond_t answered;
    json_t *answers; /* By id, for the questions that are open; null until answered. */
    int64_t last_id;
};

void link_init(struct link *link, int channel_fd);
/* Both take the reference to `message`. */
void link_send(struct link *link, json_t *message);
/* Waits for the answer, and returns its result. NULL with its error, or with RETRY at the limit
 * or once `cancel`, which may be NULL, is set. */
json_t *link_ask(struct link *link, json_t *message, int64_t timeout_ms, const atomic_bool *cancel,
                 cv_error *err);
/* For the main thread: hands a copy of an answer to whoever waits for it. */
void link_take_answer(struct link *link, json_t *answer);

#endif
