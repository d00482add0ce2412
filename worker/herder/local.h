/* local.h - what runs of one connector on this worker. Only the herder's thread touches it. */
#ifndef WORKER_HERDER_LOCAL_H
#define WORKER_HERDER_LOCAL_H

#include "worker/herder/internal.h"

enum phase {
    PHASE_IDLE,
    PHASE_WAITING, /* To start again, after a transient failure. */
    PHASE_FAILED,  /* Until an operator restarts it, or its configuration changes. */
    /* In these the runner has the unit. */
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_STOPPING,
};

/* The connector's instance, or one of its tasks. */
struct slot {
    int number; /* CV_NONE for the instance. */
    enum phase phase;
    int64_t epoch;    /* Of its last start. */
    int64_t revision; /* Of the configuration that it was started with. */
    int64_t due;      /* When to start again, or to give up waiting for a stop. */
    bool paused, restart_wanted;
    json_t *shown; /* The status that we last stored: {"state", "trace", "version"}, or NULL. */

    int64_t started_at, failures, restarts;
    json_t *progress, *earlier; /* Now, and when this run began. */
};

struct local {
    char *name; /* First, so that a pointer to a name can be looked up. */
    LIST_ENTRY(local) link;
    struct channel *channel; /* NULL while it has no runner. */
    int64_t runner;          /* Tells it from those before it. */
    const json_t *catalog;   /* That the runner was given. */
    bool doomed;             /* A unit hangs, so the runner is to be killed once the rest stop. */
    struct slot *slots;      /* The instance, then the tasks. */
    size_t slot_count;
    int64_t due;
};

static inline bool slot_is_live(const struct slot *slot) { return slot->phase >= PHASE_STARTING; }

/* local.c */

struct local *local_find(struct herder *herder, const char *name);
struct local *local_get(struct herder *herder, const char *name); /* Makes one if need be. */
void local_free(struct herder *herder, struct local *local);
void local_grow(struct local *local, size_t slot_count);
cv_status local_spawn_runner(struct herder *herder, struct local *local, cv_error *err);
void local_release_runner(struct herder *herder, struct local *local);
/* Sends a message to the runner, if there is one. Takes the reference. */
void local_send(struct herder *herder, struct local *local, json_t *message);
void local_send_lease(struct herder *herder, struct local *local);
void local_flush(struct herder *herder, struct local *local);
/* Sends an order about one unit, with any `members`, whose reference it takes. */
void slot_order(struct herder *herder, struct local *local, const struct slot *slot,
                const char *type, json_t *members);
/* Stores a unit's status, unless it is the same. A NULL version keeps the last. */
void slot_show(struct herder *herder, struct local *local, struct slot *slot, const char *state,
               const char *trace, const char *version);
/* For a unit that this worker no longer has. */
void slot_withdraw(struct herder *herder, struct local *local, struct slot *slot);
/* Updates the unit's progress with `members`, whose reference it takes, and publishes it. */
void slot_publish(struct herder *herder, struct local *local, struct slot *slot, json_t *members);

/* progress.c */

void progress_take(struct herder *herder, struct local *local, struct slot *slot, json_t *report);

/* taps.c */

/* The "taps" of an order. */
json_t *taps_for(struct herder *herder, const struct local *local, const struct slot *slot);
void taps_share(struct herder *herder, struct local *local);
void taps_take(struct herder *herder, struct local *local, struct slot *slot, json_t *report);

/* upgrades.c */

enum upgrade {
    UPGRADE_NONE,
    UPGRADE_AWAITED, /* Libraries are being looked at. A "plugins" event follows. */
    UPGRADE_RUNNER,  /* A process never unloads a library, so the runner has to go. */
};
/* Ask it before starting a unit. */
enum upgrade upgrade_needed(struct herder *herder, const struct local *local);

/* usage.c. Any thread may call these. */

/* From now on the connector's runner is this process; 0 for none. */
void usage_follow(struct herder *herder, const char *name, int64_t pid);
/* openapi.json's Runner and WorkerUsage. The runners' CPU time is as of the last call about each.
 */
json_t *usage_of_connector(struct herder *herder, const char *name);
json_t *usage_of_worker(struct herder *herder, int64_t runners_bytes);

/* reconcile.c */

/* Starts and stops units until what runs is what is wanted. May free `local`. */
void reconcile(struct herder *herder, struct local *local);

/* reports.c */

/* Acts on what the runner has sent, and on its end. True when there is something to reconcile. */
bool read_reports(struct herder *herder, struct local *local);
/* Ends a unit's run with a failure. A `transient` one is tried again, after a pause. */
void slot_fail(struct herder *herder, struct local *local, struct slot *slot, const char *trace,
               bool transient);

#endif
