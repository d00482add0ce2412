/* outage.c - the waits between tries. */
#include "worker/task/outage.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include <sys/param.h>

#define FIRST_PAUSE_MS 300

void outage_note(struct unit *unit, const cv_error *err) {
    unit_tally(unit, TALLY_RETRIES, 1);
    log_failure(UNIT_LOGGER, unit_note_error(unit, err) ? CV_LOG_WARN : CV_LOG_DEBUG, err);
}

int64_t outage_pause_ms(const struct unit *unit, int64_t failures) {
    return clock_backoff(failures, FIRST_PAUSE_MS, MAX(unit->config->retry_delay_max_ms, 1));
}

bool outage_goes_on(struct outage *outage, cv_status status, const cv_error *err) {
    struct unit *unit = outage->unit;
    if (status == CV_OK && outage->failures_since_deadline > 0)
        unit_report_state(unit, "RUNNING", NULL);
    if (status != CV_ERR_RETRY || unit->stopping)
        return false;
    if (outage->failures++ == 0) {
        int64_t timeout = unit->config->retry_timeout_ms;
        outage->deadline = timeout < 0 ? INT64_MAX : clock_after(timeout);
    }
    int64_t left = outage->deadline - clock_ms();
    if (left <= 0 && unit_is_sink(unit))
        return false;
    outage_note(unit, err);
    if (left > 0)
        return unit_sleep(unit, MIN(outage_pause_ms(unit, outage->failures), left));
    unit_report_state(unit, "RESTARTING", err);
    return unit_sleep(unit, clock_backoff(++outage->failures_since_deadline,
                                          unit->worker->restart_backoff_ms,
                                          unit->worker->restart_backoff_max_ms));
}
