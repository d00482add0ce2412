/* timer.h - work that is repeated. */
#ifndef CONNECTORS_MIRROR_TIMER_H
#define CONNECTORS_MIRROR_TIMER_H

#include <culvert/task.h>

/* As configured. A negative interval turns it off too, as in Java. */
struct schedule {
    bool enabled;
    int64_t seconds;
};

struct timer {
    int64_t interval_ms, due; /* Both are INT64_MAX when it is off. */
};

bool schedule_is_on(struct schedule schedule);
/* It is due at once. */
struct timer timer_of(struct schedule schedule);
/* Whether it is due. If so, the next interval begins. */
bool timer_rings(struct timer *timer);
/* How long a task may wait for it, up to `most` milliseconds. */
int timer_left(const struct timer *timer, int most);
/* Logs why its work failed, unless the task is stopping. After an outage it is soon due again. */
void timer_failed(struct timer *timer, cv_task *task, const cv_error *err);

#endif
