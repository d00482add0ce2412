/* pace.c - holds a source back between batches and between runs. */
#include "worker/task/pace.h"

#include <limits.h>

#define COMMIT_AGAIN_MS 500

static cv_status begin_run(struct pace *pace, cv_error *err) {
    struct unit *unit = pace->trigger.unit;
    const cv_source *source = (const cv_source *)pace->task->plugin;
    pace->task->caught_up = false;
    pace->quiet_since = clock_ms();
    return source->begin_run ? source->begin_run(pace->task->state, pace->task, unit->once, err)
                             : CV_OK;
}

/* The courier notes why a commit fails, and the supervisor decides when to give up. */
static void await_commit(struct pace *pace) {
    enum backlog backlog = courier_backlog(pace->courier);
    if (backlog == BACKLOG_NONE) {
        trigger_end(&pace->trigger);
    } else if (backlog == BACKLOG_OFFSETS && clock_ms() >= pace->commit_again_at) {
        pace->commit_again_at = clock_after(COMMIT_AGAIN_MS);
        courier_request_commit(pace->courier);
    } else {
        unit_wait(pace->trigger.unit, -1, COMMIT_AGAIN_MS);
    }
}

cv_status pace_may_poll(struct pace *pace, bool *may, cv_error *err) {
    struct trigger *trigger = &pace->trigger;
    *may = false;
    if (pace->unacknowledged) {
        pace->unacknowledged = courier_backlog(pace->courier) == BACKLOG_RECORDS;
        if (pace->unacknowledged)
            unit_wait(trigger->unit, -1, -1);
    } else if (pace->caught_up) {
        await_commit(pace);
    } else if (!trigger->enabled || trigger->running) {
        *may = true;
    } else if (trigger_begins(trigger)) {
        return begin_run(pace, err);
    } else {
        unit_wait(trigger->unit, -1, clock_left(trigger->next_at, INT_MAX));
    }
    return CV_OK;
}

/* A source that cannot tell is done when it has long had no record, no outage, and nothing that it
 * reports as still to come. */
static bool seems_caught_up(struct pace *pace, bool quiet) {
    struct unit *unit = pace->trigger.unit;
    pthread_mutex_lock(&unit->lock);
    quiet &= unit->lag <= 0 && !unit->waiting_for;
    pthread_mutex_unlock(&unit->lock);
    if (!quiet)
        pace->quiet_since = clock_ms();
    return quiet && clock_ms() - pace->quiet_since >= unit->config->trigger_idle_ms;
}

void pace_note_poll(struct pace *pace, const cv_batch *batch, cv_status polled) {
    struct unit *unit = pace->trigger.unit;
    pace->unacknowledged = unit->config->synchronous && batch->record_count > 0;
    if (!pace->trigger.running || unit->interrupted)
        return;
    bool tells = ((const cv_source *)pace->task->plugin)->begin_run != NULL;
    if (!pace->task->caught_up &&
        (tells || !seems_caught_up(pace, polled == CV_OK && batch->record_count == 0)))
        return;
    pace->caught_up = unit->once;
    if (!unit->once) {
        courier_request_commit(pace->courier);
        trigger_end(&pace->trigger);
    }
}
