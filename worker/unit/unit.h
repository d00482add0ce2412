/* unit.h - a connector's instance or one of its tasks, as it runs: what the three kinds share.
 *
 * A unit has a thread of its own. The runner's main thread steers it through the atomic fields. */
#ifndef WORKER_UNIT_UNIT_H
#define WORKER_UNIT_UNIT_H

#include "plugins/sdk/host.h"
#include "worker/config/connector_config.h"
#include "worker/unit/link.h"
#include <stdatomic.h>

#define UNIT_LOGGER "culvert.runner"

enum tally {
    TALLY_READ,
    TALLY_RECORDS, /* Delivered. */
    TALLY_SKIPPED,
    TALLY_STOPPED_BY, /* The bad record that failed the task. */
    TALLY_LOGGED,
    TALLY_RETRIES,
    TALLY_DEAD_LETTERS,
    TALLY_REFUSED_LETTERS,
    TALLY_COMMITS,
    TALLY_KINDS
};

struct unit {
    struct link *link;
    const struct worker_config *worker;
    json_t *order; /* The message that started it. */
    const char *connector;
    int32_t number; /* CV_NONE for the connector's instance. */
    bool trusted;
    bool once, finished;             /* It is to make one run; and that is over. */
    struct connector_config *config; /* From unit_configure. */
    struct task_offsets *offsets;    /* From task_offsets_of. */

    /* What its plugins may call. Each kind adds its own, which find their state in `owner`. */
    struct cvh_services services;
    void *owner;

    int waker;
    atomic_bool paused, stopping;
    atomic_bool
        interrupted;       /* Plugins are told to give up. A stopping sink first gets some time. */
    atomic_bool requested; /* The plugin wants a commit, or a new plan. */
    atomic_int topics_round; /* Grows when the supervisor forgets which topics are in use. */
    atomic_bool tapped;      /* It has `taps`. */
    bool waited;             /* The plugin called cv_task_wait. */
    const char *state;       /* As last reported. */

    pthread_mutex_t lock; /* Guards the rest. */
    void (*interrupt)(void *state);
    void *interrupt_state;
    int64_t tallies[TALLY_KINDS], lag, partitions, last_progress;
    json_t *last_error, *waiting_for, *taps;
    bool lag_in_bytes, has_news;
};

struct unit *unit_new(struct link *link, json_t *order);
/* Closes what may take time to close. For the unit's own thread. */
void unit_wind_down(struct unit *unit);
void unit_free(struct unit *unit);
/* Resolves the connector's configuration, and loads the plugins that it names. */
cv_status unit_configure(struct unit *unit, cv_error *err);
bool unit_is_sink(const struct unit *unit);

/* An instance of a plugin that works for this unit. `prefix` may be NULL. */
cv_task *unit_instance_new(struct unit *unit, const cv_plugin *plugin, const cv_config *config,
                           const char *prefix, uint32_t part);
/* Starts the task's own plugin, which unit_interrupt can reach until unit_stop_task. */
cv_status unit_start_task(struct unit *unit, void (*interrupt)(void *), cv_task **task,
                          cv_error *err);
void unit_stop_task(struct unit *unit, cv_task *task);
void unit_interrupt(struct unit *unit);

/* Waits for at most `ms`, or until the waker is signalled. True when `fd` became readable. */
bool unit_wait(struct unit *unit, int fd, int ms);
/* Waits all of `ms`. False when the unit is to stop. */
bool unit_sleep(struct unit *unit, int64_t ms);
/* Shows as PAUSED for as long as the unit is. False when it is to stop. */
bool unit_wait_while_paused(struct unit *unit);

/* Reports. Any of the unit's threads may make them, but only its own reports the state. */

/* A message that names the unit, with the members of `members`, whose reference it takes. */
json_t *unit_message(const struct unit *unit, const char *type, json_t *members);
/* Sent only when it changes. `trouble` may be NULL. */
void unit_report_state(struct unit *unit, const char *state, const cv_error *trouble);
/* Reports a topic as in use, unless `round` shows that this has been done. */
void unit_report_topic(struct unit *unit, const char *topic, int *round);
void unit_count(struct unit *unit, size_t records, size_t skipped);
void unit_tally(struct unit *unit, enum tally tally, size_t count);
void unit_set_partitions(struct unit *unit, size_t count);
void unit_set_lag(struct unit *unit, int64_t lag, bool in_bytes);
void unit_set_waiting(struct unit *unit, const char *what);
/* Keeps an error that the unit survives for the progress endpoint. True when it is a new one. */
bool unit_note_error(struct unit *unit, const cv_error *err);
/* Sends the counters, if they have changed. */
void unit_report_progress(struct unit *unit);

#endif
