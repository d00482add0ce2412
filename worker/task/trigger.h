/* trigger.h - when a task's runs begin: once under --once, or at each trigger.interval.ms. A run
 * moves what is there when it begins. */
#ifndef WORKER_TASK_TRIGGER_H
#define WORKER_TASK_TRIGGER_H

#include "worker/base/clock.h"
#include "worker/unit/unit.h"

struct trigger {
    struct unit *unit;
    bool enabled; /* Otherwise the task runs without pause. */
    bool running;
    int64_t next_at;
};

static inline struct trigger trigger_of(struct unit *unit) {
    return (struct trigger){.unit = unit,
                            .enabled = unit->once || unit->config->trigger_interval_ms > 0,
                            .next_at = clock_ms()};
}

/* True when a run begins now. Runs keep to a fixed rate; one that is late begins at once. */
static inline bool trigger_begins(struct trigger *trigger) {
    int64_t now = clock_ms(), interval = trigger->unit->config->trigger_interval_ms;
    if (trigger->running || now < trigger->next_at)
        return false;
    trigger->next_at = interval > 0 ? now + interval - (now - trigger->next_at) % interval : now;
    return trigger->running = true;
}

static inline void trigger_end(struct trigger *trigger) {
    trigger->running = false;
    trigger->unit->finished = trigger->unit->once;
}

#endif
