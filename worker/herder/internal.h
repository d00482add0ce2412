/* internal.h - the herder's own structure, shared by the files of this folder. */
#ifndef WORKER_HERDER_INTERNAL_H
#define WORKER_HERDER_INTERNAL_H

#include "worker/base/crew.h"
#include "worker/herder/lifecycle.h"
#include "worker/storage/config_store.h"
#include "worker/storage/status_store.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define HERDER_LOGGER "culvert.herder"
/* How long a caller waits for a change to take effect, before it answers anyway. */
#define SETTLE_MS 2000
/* And how long for a rebalance to end. */
#define REBALANCE_WAIT_MS 20000

struct herder {
    struct herder_parts parts;
    struct config_store *configs;
    struct status_store *statuses;
    pthread_t thread;
    int waker;
    atomic_bool ready;
    atomic_int_least64_t busy_since; /* 0 while the thread waits. */
    atomic_int_least64_t
        lease_until; /* In a cluster, nothing runs after this; 0 once it has passed. */
    struct crew *errands;
    int64_t started_at;                /* Since 1970. */
    atomic_int_least64_t starts[2][2]; /* Of instances, then tasks: the good, then the failed. */

    /* The thread's own. */
    int events; /* An epoll descriptor. */
    LIST_HEAD(, local) locals;
    void *locals_by_name;
    int64_t last_epoch, next_due;
    bool closing;
    enum { PLUGINS_UNCHECKED, PLUGINS_AWAITED, PLUGINS_FRESH } plugins;
    json_t *owned;             /* In a cluster: the units assigned to this worker, */
    int64_t assigned_position; /* as configured up to here. */
    int64_t lease_told;        /* To the runners. */

    pthread_mutex_t lock; /* Guards the rest, and is never held for long. */
    pthread_cond_t changed;
    json_t *inbox;
    uint64_t posted, handled;
    /* By connector, when it has a unit that is starting (false) or stopping (true). */
    json_t *unsettled;
    json_t *plans;     /* By connector: the latest that the leader has yet to store. */
    json_t *fencing;   /* As keys: the connectors whose earlier tasks are being fenced. */
    json_t *held;      /* As keys: those that must not start, since their offsets are changing. */
    json_t *replaying; /* As keys: those whose dead letters are being replayed. */
    json_t *progress;  /* By connector: an array with an entry for the instance, then each task. */
    json_t *usage;     /* By connector: its runner, and the CPU time of that and those before it. */
    int64_t runners_cpu_ms;
    LIST_HEAD(, tap) taps;
    int64_t last_tap;
    bool stopped;
};

/* Has the herder's thread act on an event. Takes the reference. Besides those of the config store
 * and the cluster:
 *   {"type": "restart_unit", "connector", "task"}
 *   {"type": "answer", "connector", "runner", "message"}
 *   {"type": "levels"}
 *   {"type": "forget_topics", "connector"}
 *   {"type": "taps", "connector"}
 *   {"type": "plugins"}: the catalog has been brought up to date
 *   {"type": "close"} */
void herder_post(struct herder *herder, json_t *event);
/* Adds a connector to one of the sets that the lock guards. False when it is there already. */
bool herder_claim(struct herder *herder, json_t *set, const char *name);
void herder_unclaim(struct herder *herder, json_t *set, const char *name);
/* Waits until everything posted so far has taken effect for this connector. False at the limit. */
bool herder_await_settled(struct herder *herder, const char *name, int64_t ms);

/* The longest that a stop can take: a unit that hangs is killed after the others have had their
 * time. */
int64_t longest_stop_ms(const struct herder *herder);
/* Sends a runner the answer to its request. It fits offset_answer_fn. */
void return_answer(void *herder, const json_t *request, json_t *answer);

/* leadership.c. A reply that is not OUTCOME_DONE is the one to give. */

struct reply require_leader(struct herder *herder);
struct reply require_owner(struct herder *herder, const char *name, int task);
/* Takes the leader's turn at the config store, and reads the connector. */
struct reply take_turn(struct herder *herder, const char *name, bool must_exist,
                       struct wanted *wanted);
/* Releases both, and replies with the result of the write. */
struct reply end_turn(struct herder *herder, struct wanted *wanted, cv_status status,
                      const cv_error *err);
/* Before it finds nothing, it looks for a connector that another worker has just created. */
struct wanted find_connector(struct herder *herder, const char *name);
/* Points to a member that has the classes of `config`, if this worker lacks them and knows of one.
 */
struct reply find_able(struct herder *herder, const json_t *config);

/* errands.c */

/* Has the leader store {"tasks", "revision"}, in place of any plan before it. NULL withdraws that.
 */
void errand_publish(struct herder *herder, const char *name, json_t *plan);
/* Answers a runner's "fence" or "confirm". */
void errand_clear_task(struct herder *herder, json_t *request);
struct reply ask_peer(struct herder *herder, const struct peer_request *request);

struct reply reply_done(json_t *body);
struct reply reply_failure(enum outcome outcome, const char *format, ...) CV_PRINTF(2, 3);
/* A CONFIG or DATA error is the caller's fault. */
struct reply reply_of_error(const cv_error *err);
struct reply reply_of_outage(const cv_error *err); /* Never the caller's fault. */
struct reply reply_rebalancing(void);
struct reply reply_unknown_connector(const char *name);

/* "source", "sink" or "unknown". */
const char *connector_type(const struct herder *herder, const json_t *config);
const char *connector_version(const struct herder *herder, const json_t *config); /* Or NULL. */
const char *connector_class(const struct herder *herder, const json_t *config);
typedef json_t *connector_describer(struct herder *, const char *name, const struct wanted *);
/* Answers with what `describe` makes of a connector that exists. */
struct reply read_connector(struct herder *herder, const char *name, connector_describer *describe);
/* Adds those of a start message to `members`, and returns it. */
json_t *job_request(const char *name, const struct wanted *wanted, json_t *members);
/* Has a short-lived runner do a job, within the worker's time limit for plugins. */
json_t *run_job(const struct herder_parts *parts, const char *job, json_t *request, cv_error *err);

#endif
