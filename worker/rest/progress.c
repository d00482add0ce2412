/* progress.c - the progress endpoints. Each unit's figures come from the worker that has it. */
#include "worker/base/config_json.h"
#include "worker/rest/gather.h"

#define PEER_TIMEOUT_MS 3000

/* Without `theirs` the figures are unknown. */
static void take_figures(json_t *unit, const char *worker_id, const json_t *theirs) {
    static const char *const figures[] = {"read",        "records",  "skipped",   "dead_letters",
                                          "retries",     "lag",      "lag_unit",  "last_progress",
                                          "waiting_for", "restarts", "last_error"};
    if (!member_is(unit, "worker_id", worker_id))
        return;
    for (size_t i = 0; i < CV_COUNT(figures); i++) {
        json_t *figure = json_object_get(theirs, figures[i]);
        if (json_object_get(unit, figures[i]))
            json_object_set(unit, figures[i], figure ? figure : json_null());
    }
}

static void merge(json_t *progress, const char *worker_id, const json_t *theirs) {
    json_t *task;
    size_t i;
    take_figures(progress, worker_id, theirs);
    json_array_foreach(json_object_get(progress, "tasks"), i, task) {
        take_figures(task, worker_id, json_array_get(json_object_get(theirs, "tasks"), i));
    }
    json_array_extend(json_object_get(progress, "runners"), json_object_get(theirs, "runners"));
}

static void add_totals(json_t *progress) {
    static const char *const totals[] = {"cpu_ms", "memory_bytes"};
    const json_t *runners = json_object_get(progress, "runners");
    for (size_t i = 0; i < CV_COUNT(totals); i++) {
        int64_t sum = 0;
        for (size_t k = 0; k < json_array_size(runners); k++)
            sum += member_integer(json_array_get(runners, k), totals[i]);
        json_object_set_new(progress, totals[i],
                            json_array_size(runners) > 0 ? json_integer(sum) : json_null());
    }
}

void get_progress(const struct call *call) {
    struct reply reply = herder_progress(call->herder, call->name);
    if (reply.outcome == OUTCOME_DONE) {
        json_t *workers = exchange_keep(call->exchange, json_object()), *theirs;
        const char *id;
        gather_add_workers(workers, reply.body);
        gather(call, workers, PEER_TIMEOUT_MS, NULL, NULL);
        json_object_foreach(workers, id, theirs) { merge(reply.body, id, theirs); }
        add_totals(reply.body);
    }
    relay(call, reply, 200);
}

void get_overview(const struct call *call) {
    json_t *overview = herder_overview(call->herder), *progress, *theirs;
    json_t *connectors = json_object_get(overview, "connectors");
    json_t *workers = exchange_keep(call->exchange, json_object());
    const char *name, *id;
    json_object_foreach(connectors, name, progress) { gather_add_workers(workers, progress); }
    gather(call, workers, PEER_TIMEOUT_MS, NULL, NULL);
    json_object_foreach(workers, id, theirs) {
        json_t *usage = json_object_get(json_object_get(theirs, "workers"), id);
        json_object_set(json_object_get(overview, "workers"), id, usage ? usage : json_null());
        json_object_foreach(connectors, name, progress) {
            merge(progress, id, json_object_get(json_object_get(theirs, "connectors"), name));
        }
    }
    json_object_foreach(connectors, name, progress) { add_totals(progress); }
    reply_json(call->exchange, 200, overview);
}
