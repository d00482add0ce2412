/* connector.c - starts a connector, and sends the supervisor its plans. */
#include "worker/runner/connector.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/config/placeholders.h"
#include <stdlib.h>
#include <sys/param.h>

#define WATCH_INTERVAL_MS 1000
/* Each is a thread and a Kafka client. */
#define MOST_TASKS 10000

const cv_connector *connector_of(const cv_plugin *plugin) {
    static const cv_connector plain = {.abi = CV_ABI(connector)};
    const cv_connector *own = plugin->abi.kind == CV_KIND_sink
                                  ? ((const cv_sink *)plugin)->connector
                                  : ((const cv_source *)plugin)->connector;
    return own ? own : &plain;
}

static cv_status too_many(const struct unit *unit, size_t count, cv_error *err) {
    if (count > MOST_TASKS) {
        cv_fail(err, CV_ERR_CONFIG, "connector %s would have more tasks than the limit of %d",
                unit->connector, MOST_TASKS);
        return cv_hint(err, "Lower tasks.max.");
    }
    if (count > (size_t)unit->config->tasks_max && unit->config->tasks_max_enforce) {
        cv_fail(err, CV_ERR_CONFIG,
                "The connector %s has generated %zu tasks, which is greater than %d, its tasks.max",
                unit->connector, count, unit->config->tasks_max);
        return cv_hint(err, "Raise tasks.max, or set tasks.max.enforce=false.");
    }
    return CV_OK;
}

/* As they are stored: with what the worker adds, and with placeholders in place of secrets. */
static json_t *stored_configs(const struct unit *unit, const cv_plan *plan) {
    static const char *const inherited[] = {"topics", "topics.regex"};
    const cv_plugin *plugin = unit->config->plugin;
    const char *task_class = connector_of(plugin)->task_class;
    cv_config *raw = config_from_json(json_object_get(unit->order, "config"));
    json_t *configs = json_array();
    for (size_t i = 0; i < plan->count; i++) {
        cv_config *config = plan->configs[i];
        cv_config_set(config, "task.class", task_class ? task_class : cvh_plugin_class(plugin));
        for (size_t k = 0; k < CV_COUNT(inherited); k++)
            if (cv_config_get(plan->base, inherited[k]))
                cv_config_set(config, inherited[k], cv_config_get(plan->base, inherited[k]));
        placeholders_restore(raw, plan->base, config);
        json_array_append_new(configs, config_to_json(config));
    }
    cv_config_free(raw);
    return configs;
}

static cv_status send_plan(struct unit *unit, cv_task *task, void *state, cv_error *err) {
    const cv_connector *connector = connector_of(unit->config->plugin);
    cv_plan plan = {.base = unit->config->resolved};
    size_t count = unit_is_sink(unit) ? (size_t)unit->config->tasks_max : 1;
    /* One more than the limit is enough to show that a plugin would pass it. */
    int most = MIN(unit->config->tasks_max, MOST_TASKS + 1);
    cv_status status = connector->plan ? connector->plan(state, task, most, &plan, err)
                                       : too_many(unit, count, err);
    while (status == CV_OK && !connector->plan && plan.count < count)
        cv_plan_add(&plan);
    if (status == CV_OK)
        status = too_many(unit, plan.count, err);
    if (status == CV_OK)
        link_send(
            unit->link,
            unit_message(unit, "plan", json_pack("{so}", "tasks", stored_configs(unit, &plan))));
    for (size_t i = 0; i < plan.count; i++)
        cv_config_free(plan.configs[i]);
    free(plan.configs);
    return status;
}

static cv_status keep_planning(struct unit *unit, cv_task *task, void *state, cv_error *err) {
    const cv_connector *connector = connector_of(unit->config->plugin);
    int64_t watch_at = clock_after(WATCH_INTERVAL_MS);
    cv_status status = CV_OK;
    unit->requested = true;
    while (status == CV_OK && !unit->stopping) {
        if (atomic_exchange(&unit->requested, false)) {
            status = send_plan(unit, task, state, err);
        } else if (connector->watch && clock_ms() >= watch_at) {
            status = connector->watch(state, task, err);
            watch_at = clock_after(WATCH_INTERVAL_MS);
        } else {
            unit_wait(unit, -1, connector->watch ? clock_left(watch_at, WATCH_INTERVAL_MS) : -1);
        }
    }
    return status;
}

cv_status connector_run(struct unit *unit, cv_error *err) {
    const cv_connector *connector = connector_of(unit->config->plugin);
    cv_task *task = unit_instance_new(unit, unit->config->plugin, unit->config->resolved, NULL, 0);
    void *state = cv_arena_zero(task->arena, 1, connector->state_size);
    cv_status status = cvh_task_validate(task, err);
    if (status == CV_OK) {
        if (connector->start)
            status = connector->start(state, task, err);
        if (status == CV_OK) {
            unit_report_state(unit, "RUNNING", NULL);
            status = keep_planning(unit, task, state, err);
        }
        if (connector->stop)
            connector->stop(state, task);
    }
    cvh_task_free(task);
    return status;
}
