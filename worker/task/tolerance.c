/* tolerance.c - skips a bad record, never silently, or fails the task. */
#include "worker/task/tolerance.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/task/diagnosis.h"

#define LOGGER "culvert.errors"
/* Without errors.log.enable, this many skips are logged in each period. */
#define LOGGED_SKIPS 10
#define LOG_PERIOD_MS 60000

static void log_skip(struct tolerance *tolerance, const cv_error *err) {
    if (tolerance->unit->config->log_errors) {
        unit_tally(tolerance->unit, TALLY_LOGGED, 1);
        log_failure(LOGGER, CV_LOG_ERROR, err);
        return;
    }
    if (clock_ms() >= tolerance->quiet_until) {
        tolerance->quiet_until = clock_after(LOG_PERIOD_MS);
        tolerance->logged = 0;
    }
    if (tolerance->logged < LOGGED_SKIPS)
        log_failure(LOGGER, CV_LOG_WARN, err);
    else if (tolerance->logged == LOGGED_SKIPS)
        log_at(LOGGER, CV_LOG_WARN,
               "More records are being skipped. The progress endpoint counts them, and "
               "errors.log.enable=true logs each one.");
    tolerance->logged++;
}

static void skip(struct tolerance *tolerance, cv_error *err) {
    cv_wrap(err, "Skipped a record");
    unit_note_error(tolerance->unit, err);
    unit_count(tolerance->unit, 0, 1);
    log_skip(tolerance, err);
}

cv_status tolerance_judge(struct tolerance *tolerance, cv_error *err) {
    struct unit *unit = tolerance->unit;
    if (unit->config->tolerance == TOLERATE_NONE)
        return cv_hint(err, "%s%sTo skip such records, set errors.tolerance=all%s.", err->hint,
                       err->hint[0] ? " " : "",
                       unit_is_sink(unit) ? " and errors.deadletterqueue.topic.name" : "");
    skip(tolerance, err);
    return CV_OK;
}

cv_status tolerance_judge_batch(struct tolerance *tolerance, const struct chain *chain,
                                const cv_batch *batch, cv_error *err) {
    for (size_t i = 0; chain->blame && i < batch->record_count; i++) {
        if (!chain->blame[i])
            continue;
        diagnose(chain->unit, chain->blame[i], batch->records[i], err);
        enum cvh_verdict verdict = batch->records[i]->verdict;
        if (verdict == CVH_SKIP)
            skip(tolerance, err);
        else if (verdict == CVH_STOP || tolerance_judge(tolerance, err) != CV_OK)
            return CV_ERR_DATA;
    }
    return CV_OK;
}
