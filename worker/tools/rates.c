/* rates.c - sums a connector's tasks and runners. */
#include "worker/tools/rates.h"

#include "worker/tools/states.h"
#include <sys/param.h>

static bool is_known(const json_t *object, const char *figure) {
    return json_is_integer(json_object_get(object, figure));
}

static json_t *sum_of(const json_t *parts, const char *figure) {
    int64_t sum = 0;
    bool known = false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        known |= is_known(json_array_get(parts, i), figure);
        sum += member_integer(json_array_get(parts, i), figure);
    }
    return known ? json_integer(sum) : json_null();
}

/* Without a task that is down, the sum would be too low. */
static json_t *lag_of(const json_t *tasks) {
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        if (!member_is(task, "state", "RUNNING") && !member_is(task, "state", "PAUSED"))
            return json_null();
    }
    return sum_of(tasks, "lag");
}

static const char *lag_unit_of(const json_t *tasks) {
    const char *unit = NULL;
    for (size_t i = 0; i < json_array_size(tasks) && !unit; i++)
        unit = member_text(json_array_get(tasks, i), "lag_unit");
    return unit;
}

static bool agree_on(const json_t *a, const json_t *b, const char *member) {
    return json_equal(json_object_get(a, member), json_object_get(b, member));
}

/* Counters start anew on another worker or in another process, so only like is compared with like.
 */
static json_t *rate_of(const json_t *parts, const json_t *earlier, const char *identity,
                       const char *figure, double divisor) {
    int64_t growth = 0;
    bool known = false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        for (size_t k = 0; k < json_array_size(earlier); k++) {
            const json_t *now = json_array_get(parts, i), *then = json_array_get(earlier, k);
            if (agree_on(now, then, identity) && agree_on(now, then, "worker_id") &&
                is_known(now, figure) && is_known(then, figure)) {
                growth += MAX(0, member_integer(now, figure) - member_integer(then, figure));
                known = true;
            }
        }
    }
    return known ? json_real((double)growth / divisor) : json_null();
}

static const json_t *newest_error(const json_t *progress) {
    const json_t *newest = json_object_get(progress, "last_error");
    const json_t *tasks = json_object_get(progress, "tasks");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *error = json_object_get(json_array_get(tasks, i), "last_error");
        newest = member_integer(error, "time") > member_integer(newest, "time") ? error : newest;
    }
    return newest;
}

/* The connector's, unless a task is worse off. */
static const char *worst_state(const json_t *progress) {
    const char *worst = unit_state(progress);
    const json_t *tasks = json_object_get(progress, "tasks");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const char *state = unit_state(json_array_get(tasks, i));
        worst = state_style(state) > state_style(worst) ? state : worst;
    }
    return worst;
}

json_t *rates_of(const char *name, const json_t *now, const json_t *before, double seconds) {
    const json_t *tasks = json_object_get(now, "tasks"), *runners = json_object_get(now, "runners");
    return json_pack(
        "{ss ss? ss sI so so so ss? so so so so sO?}", "name", name, "type",
        member_text(now, "type"), "state", worst_state(now), "tasks",
        (json_int_t)json_array_size(tasks), "rate",
        rate_of(tasks, json_object_get(before, "tasks"), "id", "records", seconds), "records",
        sum_of(tasks, "records"), "lag", lag_of(tasks), "lag_unit", lag_unit_of(tasks), "skipped",
        sum_of(tasks, "skipped"), "restarts", sum_of(tasks, "restarts"), "cpu",
        rate_of(runners, json_object_get(before, "runners"), "pid", "cpu_ms", seconds * 10),
        "memory", sum_of(runners, "memory_bytes"), "last_error", newest_error(now));
}
