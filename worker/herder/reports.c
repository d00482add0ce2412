/* reports.c - acts on what runners say, and on their deaths. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include <inttypes.h>
#include <stdlib.h>

/* After a run this long, the back-off starts afresh. */
#define STABLE_MS 60000
/* So that one talkative runner cannot keep the herder from the others. */
#define REPORTS_PER_TURN 256

static json_t *error_entry(const char *trace) {
    return json_pack("{sssI}", "message", trace, "time", clock_wall_ms());
}

static void end_start(struct herder *herder, struct slot *slot, enum phase next) {
    if (slot->phase == PHASE_STARTING)
        herder->starts[slot->number != CV_NONE][next != PHASE_RUNNING]++;
    slot->phase = next;
}

static void settle_failure(struct herder *herder, struct local *local, struct slot *slot,
                           const char *trace, bool transient) {
    const struct worker_config *worker = herder->parts.site->worker;
    end_start(herder, slot, transient ? PHASE_WAITING : PHASE_FAILED);
    if (transient) {
        slot->failures = clock_ms() - slot->started_at >= STABLE_MS ? 1 : slot->failures + 1;
        slot->due = clock_after(clock_backoff(slot->failures, worker->restart_backoff_ms,
                                              worker->restart_backoff_max_ms));
        slot->restarts++;
    }
    slot_publish(herder, local, slot,
                 json_pack("{sIso}", "restarts", slot->restarts, "last_error", error_entry(trace)));
    slot_show(herder, local, slot, transient ? "RESTARTING" : "FAILED", trace, NULL);
}

void slot_fail(struct herder *herder, struct local *local, struct slot *slot, const char *trace,
               bool transient) {
    settle_failure(herder, local, slot, trace, transient);
    log_set_context(local->name, slot->number);
    if (transient)
        log_at(HERDER_LOGGER, CV_LOG_WARN, "Failed, and restarts in %d ms: %s",
               clock_left(slot->due, INT32_MAX), trace);
    else
        log_at(HERDER_LOGGER, CV_LOG_ERROR, "Failed: %s", trace);
    log_set_context(NULL, CV_NONE);
}

static char *trace_of(const json_t *report) {
    const json_t *error = json_object_get(report, "error");
    cv_error err;
    if (!error)
        return NULL;
    error_from_json(error, &err);
    return error_text(&err, "\n");
}

static void on_state(struct herder *herder, struct local *local, struct slot *slot,
                     json_t *report) {
    if (slot->phase == PHASE_STOPPING)
        return;
    if (slot->number != CV_NONE) /* The instance has started once it has planned. */
        end_start(herder, slot, PHASE_RUNNING);
    char *trace = trace_of(report);
    slot_show(herder, local, slot, member_text(report, "state"), trace,
              member_text(report, "version"));
    free(trace);
    log_at(HERDER_LOGGER, CV_LOG_INFO, "%s is %s",
           slot->number == CV_NONE ? "The connector" : "The task", member_text(report, "state"));
}

static void on_plan(struct herder *herder, struct local *local, struct slot *slot, json_t *report) {
    if (slot->phase == PHASE_STOPPING)
        return;
    end_start(herder, slot, PHASE_RUNNING);
    json_t *tasks = json_object_get(report, "tasks");
    if (herder->parts.cluster) {
        errand_publish(herder, local->name,
                       json_pack("{sOsI}", "tasks", tasks, "revision", slot->revision));
        return;
    }
    struct wanted wanted; /* In standalone mode a turn is never long. */
    struct reply reply = take_turn(herder, local->name, false, &wanted);
    cv_error err;
    if (wanted.revision == slot->revision && wanted.target != TARGET_STOPPED &&
        !wanted_has_tasks(&wanted, tasks))
        config_store_put_tasks(herder->configs, local->name, tasks, &err);
    end_turn(herder, &wanted, CV_OK, NULL);
    json_decref(reply.body);
}

static void on_ended(struct herder *herder, struct local *local, struct slot *slot,
                     json_t *report) {
    char *trace = trace_of(report);
    if (slot->shown && member_text(report, "version"))
        json_object_set(slot->shown, "version", json_object_get(report, "version"));
    if (trace && slot->phase != PHASE_STOPPING) {
        slot_fail(herder, local, slot, trace,
                  member_integer(json_object_get(report, "error"), "status") == CV_ERR_RETRY);
    } else {
        slot->phase = PHASE_IDLE;
        log_at(HERDER_LOGGER, trace ? CV_LOG_WARN : CV_LOG_INFO, "Stopped%s%s", trace ? ": " : "",
               trace ? trace : "");
    }
    free(trace);
}

static void on_topic(struct herder *herder, struct local *local, struct slot *slot,
                     json_t *report) {
    if (slot->shown) /* Otherwise the connector has been deleted. */
        status_store_add_topic(herder->statuses, local->name, slot->number,
                               member_text(report, "topic"));
}

static void on_process(struct herder *herder, struct local *local, struct slot *slot,
                       json_t *report) {
    usage_follow(herder, local->name, member_integer(report, "pid"));
}

void return_answer(void *herder, const json_t *request, json_t *answer) {
    json_object_update_new(
        answer, json_pack("{sssO}", "type", "answer", "id", json_object_get(request, "id")));
    herder_post(herder, json_pack("{sssOsIso}", "type", "answer", "connector",
                                  json_object_get(request, "connector"), "runner",
                                  member_integer(request, "runner"), "message", answer));
}

static void on_offsets(struct herder *herder, struct local *local, struct slot *slot,
                       json_t *report) {
    json_object_set_new(report, "runner", json_integer(local->runner));
    cv_error err;
    cv_fail(&err, CV_ERR_RETRY,
            "this worker has lost touch with its group, and another may have the task");
    if (herder->parts.cluster && herder->lease_until == 0)
        return_answer(herder, report, json_pack("{so}", "error", error_to_json(&err)));
    else
        offset_desk_submit(herder->parts.offsets, report, return_answer, herder);
}

static void on_clearance(struct herder *herder, struct local *local, struct slot *slot,
                         json_t *report) {
    json_object_update_new(
        report, json_pack("{sIsI}", "runner", local->runner, "revision", slot->revision));
    if (slot->phase != PHASE_STOPPING) /* Otherwise the stop ends its wait. */
        errand_clear_task(herder, report);
}

static bool read_report(struct herder *herder, struct local *local, json_t *report) {
    static const struct {
        const char *type;
        void (*handle)(struct herder *, struct local *, struct slot *, json_t *);
        bool moves_phase;
    } kinds[] = {
        {"progress", progress_take, false}, {"store_offsets", on_offsets, false},
        {"load_offset", on_offsets, false}, {"topic", on_topic, false},
        {"state", on_state, true},          {"plan", on_plan, true},
        {"ended", on_ended, true},          {"fence", on_clearance, false},
        {"confirm", on_clearance, false},   {"process", on_process, false},
        {"sample", taps_take, false},
    };
    size_t index = (size_t)member_integer(report, "task") + 1;
    struct slot *slot = index < local->slot_count ? &local->slots[index] : NULL;
    if (!slot || !slot_is_live(slot) || slot->epoch != member_integer(report, "epoch") ||
        !member_is(report, "connector", local->name))
        return false;
    for (size_t i = 0; i < CV_COUNT(kinds); i++) {
        if (member_is(report, "type", kinds[i].type)) {
            log_set_context(local->name, slot->number);
            kinds[i].handle(herder, local, slot, report);
            log_set_context(NULL, CV_NONE);
            return kinds[i].moves_phase;
        }
    }
    return false;
}

static void on_runner_end(struct herder *herder, struct local *local) {
    char *end = channel_describe_end(local->channel);
    char *trace = cv_format("The runner of connector %s %s", local->name, end);
    json_t *shown = text_to_json(trace);
    log_set_context(local->name, CV_NONE);
    if (local->doomed)
        log_at(HERDER_LOGGER, CV_LOG_WARN,
               "Killed the runner, since a plugin did not stop within "
               "task.shutdown.graceful.timeout.ms (%" PRId64 ")",
               herder->parts.site->worker->task_shutdown_timeout_ms);
    else if (herder->parts.cluster && herder->lease_until == 0)
        log_at(HERDER_LOGGER, CV_LOG_INFO, "The runner ended while the worker was out of touch");
    else
        log_at(HERDER_LOGGER, CV_LOG_ERROR, "%s", trace);
    log_set_context(NULL, CV_NONE);
    for (struct slot *slot = local->slots; slot < local->slots + local->slot_count; slot++) {
        if (slot->phase == PHASE_STOPPING)
            slot->phase = PHASE_IDLE;
        else if (slot_is_live(slot))
            settle_failure(herder, local, slot, json_string_value(shown), true);
    }
    local_release_runner(herder, local);
    json_decref(shown);
    free(trace);
    free(end);
}

bool read_reports(struct herder *herder, struct local *local) {
    bool moved = false;
    json_t *report;
    for (int i = 0; i < REPORTS_PER_TURN && (report = channel_receive(local->channel)); i++) {
        moved |= read_report(herder, local, report);
        json_decref(report);
    }
    if (!channel_has_ended(local->channel))
        return moved;
    on_runner_end(herder, local);
    return true;
}
