/* progress.c - keeps the counters that runners report, and describes them.
 *
 * A unit's counters run on across its restarts, for as long as its connector exists. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"

/* As in Kafka's metrics, a rate covers one whole window and the part of the next that has passed.
 */
#define RATE_WINDOW_MS INT64_C(30000)

static json_t *mark_of(const json_t *progress, int64_t time) {
    return json_pack("{sIsIsI}", "time", time, "read", member_integer(progress, "read"), "records",
                     member_integer(progress, "records"));
}

/* The counters as they stood when each of the two windows began. */
static json_t *marks_at(const json_t *progress, int64_t now) {
    json_t *marks = json_object_get(progress, "marks"), *newer = json_array_get(marks, 1);
    int64_t age = newer ? now - member_integer(newer, "time") : INT64_MAX;
    if (age < RATE_WINDOW_MS)
        return json_incref(marks);
    return json_pack("[oo]",
                     age < 2 * RATE_WINDOW_MS ? json_incref(newer)
                                              : mark_of(progress, now - RATE_WINDOW_MS),
                     mark_of(progress, now));
}

void progress_take(struct herder *herder, struct local *local, struct slot *slot, json_t *report) {
    static const char *const latest[] = {"lag", "last_progress", "last_error"};
    json_t *members = json_pack("{sosO*sO*}", "marks", marks_at(slot->progress, clock_ms()),
                                "waiting_for", json_object_get(report, "waiting_for"), "partitions",
                                json_object_get(report, "partitions"));
    const char *name;
    json_t *count;
    json_object_foreach(json_object_get(report, "counts"), name, count) {
        json_object_set_new(
            members, name,
            json_integer(member_integer(slot->earlier, name) + json_integer_value(count)));
    }
    for (size_t i = 0; i < CV_COUNT(latest); i++)
        if (!json_is_null(json_object_get(report, latest[i])))
            json_object_set(members, latest[i], json_object_get(report, latest[i]));
    if (json_object_get(members, "lag"))
        json_object_set(members, "lag_unit", json_object_get(report, "lag_unit"));
    slot_publish(herder, local, slot, members);
}

/* The instance, then each task. One that was never here is null. */
static json_t *units_of(struct herder *herder, const char *name) {
    pthread_mutex_lock(&herder->lock);
    json_t *units = json_copy(json_object_get(herder->progress, name));
    pthread_mutex_unlock(&herder->lock);
    return units;
}

static bool any_is_here(const json_t *units) {
    for (size_t i = 0; i < json_array_size(units); i++)
        if (member_text(json_array_get(units, i), "state"))
            return true;
    return false;
}

static json_t *describe_unit(struct herder *herder, const char *name, int task,
                             const json_t *known) {
    json_t *status = status_store_get(herder->statuses, name, task);
    json_t *unit =
        json_pack("{ss?ss?sIsO?}", "state", member_text(status, "state"), "worker_id",
                  member_text(status, "worker_id"), "restarts", member_integer(known, "restarts"),
                  "last_error", json_object_get(known, "last_error"));
    json_decref(status);
    return unit;
}

/* A task that is down measures nothing, and its last figure would hide what has piled up since. */
static json_t *describe_lag(const json_t *known) {
    bool is_up = member_is(known, "state", "RUNNING") || member_is(known, "state", "PAUSED");
    const json_t *current = is_up ? known : NULL;
    return json_pack("{sO?sO?}", "lag", json_object_get(current, "lag"), "lag_unit",
                     json_object_get(current, "lag_unit"));
}

static json_t *describe_task(struct herder *herder, const char *name, int task,
                             const json_t *known) {
    static const char *const counts[] = {"read", "records", "skipped", "dead_letters", "retries"};
    json_t *progress = json_pack("{si}", "id", task);
    for (size_t i = 0; i < CV_COUNT(counts); i++)
        json_object_set_new(progress, counts[i], json_integer(member_integer(known, counts[i])));
    json_object_update_new(progress, describe_lag(known));
    json_object_update_new(
        progress, json_pack("{sO?sO?}", "last_progress", json_object_get(known, "last_progress"),
                            "waiting_for", json_object_get(known, "waiting_for")));
    json_object_update_new(progress, describe_unit(herder, name, task, known));
    return progress;
}

static json_t *describe_connector(struct herder *herder, const char *name,
                                  const struct wanted *wanted) {
    json_t *units = units_of(herder, name), *tasks = json_array();
    for (size_t i = 0; i < json_array_size(wanted->tasks); i++)
        json_array_append_new(tasks,
                              describe_task(herder, name, (int)i, json_array_get(units, i + 1)));
    json_t *progress =
        json_pack("{ssss}", "name", name, "type", connector_type(herder, wanted->config));
    json_object_update_new(progress,
                           describe_unit(herder, name, CV_NONE, json_array_get(units, 0)));
    json_object_update_new(progress,
                           json_pack("{s[o*]so}", "runners",
                                     any_is_here(units) ? usage_of_connector(herder, name) : NULL,
                                     "tasks", tasks));
    json_decref(units);
    return progress;
}

struct reply herder_progress(struct herder *herder, const char *name) {
    return read_connector(herder, name, describe_connector);
}

/* Leaves out the connectors for which `describe` gives NULL. */
static json_t *describe_worker(struct herder *herder, connector_describer *describe) {
    json_t *names = config_store_names(herder->configs), *connectors = json_object();
    int64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        struct wanted wanted = config_store_get(herder->configs, name);
        json_t *connector = wanted.entry ? describe(herder, name, &wanted) : NULL;
        bytes += member_integer(json_array_get(json_object_get(connector, "runners"), 0),
                                "memory_bytes");
        if (connector)
            json_object_set_new(connectors, name, connector);
        wanted_release(&wanted);
    }
    json_decref(names);
    return json_pack("{sIs{so}so}", "time", clock_wall_ms(), "workers", herder->parts.worker_id,
                     usage_of_worker(herder, bytes), "connectors", connectors);
}

json_t *herder_overview(struct herder *herder) {
    return describe_worker(herder, describe_connector);
}

static json_t *measure_unit(const json_t *known) {
    if (!member_text(known, "state"))
        return json_null();
    int64_t now = clock_ms();
    json_t *unit = json_copy((json_t *)known), *marks = marks_at(known, now);
    const json_t *older = json_array_get(marks, 0);
    double seconds = (double)(now - member_integer(older, "time")) / 1000;
    static const char *const rates[][2] = {{"read", "read_rate"}, {"records", "records_rate"}};
    for (size_t i = 0; i < CV_COUNT(rates); i++) {
        int64_t count = member_integer(known, rates[i][0]) - member_integer(older, rates[i][0]);
        json_object_set_new(unit, rates[i][1], json_real((double)count / seconds));
    }
    json_decref(marks);
    json_object_update_new(unit, describe_lag(known));
    return unit;
}

static json_t *measure_connector(struct herder *herder, const char *name,
                                 const struct wanted *wanted) {
    json_t *units = units_of(herder, name);
    if (!any_is_here(units)) {
        json_decref(units);
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(units); i++)
        json_array_set_new(units, i, measure_unit(json_array_get(units, i)));
    return json_pack("{ssss?sos[o]}", "type", connector_type(herder, wanted->config), "class",
                     connector_class(herder, wanted->config), "units", units, "runners",
                     usage_of_connector(herder, name));
}

json_t *herder_measurements(struct herder *herder) {
    json_t *all = describe_worker(herder, measure_connector);
    json_object_update_new(
        all, json_pack("{s[[II][II]]so*}", "starts", (json_int_t)herder->starts[0][0],
                       (json_int_t)herder->starts[0][1], (json_int_t)herder->starts[1][0],
                       (json_int_t)herder->starts[1][1], "cluster",
                       herder->parts.cluster ? cluster_describe(herder->parts.cluster) : NULL));
    return all;
}
