/* internal.h - the herder's own structure, shared by the files of this folder. */
#ifndef WORKER_HERDER_INTERNAL_H
#define WORKER_HERDER_INTERNAL_H

#include "worker/herder/lifecycle.h"
#include "worker/storage/config_store.h"
#include "worker/storage/status_store.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define HERDER_LOGGER "culvert.herder"
/* How long a caller waits for a change to take effect, before it answers anyway. */
#define SETTLE_MS 2000

struct herder {
    struct herder_parts parts;
    struct config_store *configs;
    struct status_store *statuses;
    pthread_t thread;
    int waker;
    atomic_bool ready;
    atomic_int_least64_t busy_since; /* 0 while the thread waits. */
    pthread_mutex_t write_lock;      /* Held from a check of the config store to the write. */

    /* The thread's own. */
    int events; /* An epoll descriptor. */
    LIST_HEAD(, local) locals;
    void *locals_by_name;
    int64_t last_epoch, next_due;
    bool closing;

    pthread_mutex_t lock; /* Guards the rest, and is never held for long. */
    pthread_cond_t changed;
    json_t *inbox;
    uint64_t posted, handled;
    json_t *unsettled; /* As keys: the connectors with a unit that is starting or stopping. */
    json_t *held;      /* As keys: those that must not start, since their offsets are changing. */
    json_t *progress;  /* By connector: an array with an entry for the instance, then each task. */
};

/* Has the herder's thread act on an event. Takes the reference. Besides the config store's:
 *   {"type": "restart_unit", "connector", "task"}
 *   {"type": "answer", "connector", "runner", "message"}
 *   {"type": "levels"}
 *   {"type": "forget_topics", "connector"}
 *   {"type": "close"} */
void herder_post(struct herder *herder, json_t *event);
/* Waits until everything posted so far has taken effect for this connector. False at the limit. */
bool herder_await_settled(struct herder *herder, const char *name, int64_t ms);

struct reply reply_done(json_t *body);
struct reply reply_failure(enum outcome outcome, const char *format, ...) CV_PRINTF(2, 3);
/* A CONFIG or DATA error is the caller's fault. */
struct reply reply_of_error(const cv_error *err);
struct reply reply_unknown_connector(const char *name);

/* "source", "sink" or "unknown". */
const char *connector_type(const struct herder *herder, const json_t *config);
const char *connector_version(const struct herder *herder, const json_t *config); /* Or NULL. */
/* Has a short-lived runner do a job, within the worker's time limit for plugins. */
json_t *run_job(const struct herder_parts *parts, const char *job, json_t *request, cv_error *err);

#endif
