/* timer.c - when repeated work is due. */
#include "connectors/mirror/timer.h"

#include "connectors/mirror/cluster.h"
#include <sys/param.h>

enum { SHORTEST_INTERVAL_MS = 100, RETRY_AFTER_MS = 5000 };

bool schedule_is_on(struct schedule schedule) { return schedule.enabled && schedule.seconds >= 0; }

struct timer timer_of(struct schedule schedule) {
    if (!schedule_is_on(schedule))
        return (struct timer){INT64_MAX, INT64_MAX};
    return (struct timer){MAX(MIN(schedule.seconds, INT32_MAX) * 1000, SHORTEST_INTERVAL_MS), 0};
}

bool timer_rings(struct timer *timer) {
    int64_t now = cv_clock_ms();
    if (now < timer->due)
        return false;
    timer->due = now + timer->interval_ms;
    return true;
}

int timer_left(const struct timer *timer, int most) {
    int64_t left = timer->due - cv_clock_ms();
    return (int)MAX(MIN(left, most), 0);
}

void timer_failed(struct timer *timer, cv_task *task, const cv_error *err) {
    warn_of(task, err);
    int64_t soon = cv_clock_ms() + RETRY_AFTER_MS;
    if (err->status == CV_ERR_RETRY)
        timer->due = MIN(timer->due, soon);
}
