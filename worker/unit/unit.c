/* unit.c - a unit's life, waits and reports. */
#include "worker/unit/unit.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/waker.h"
#include "worker/catalog/catalog.h"
#include "worker/config/placeholders.h"
#include "worker/unit/services.h"
#include "worker/unit/task_offsets.h"
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct unit *unit_new(struct link *link, json_t *order) {
    struct unit *unit = cv_alloc(1, sizeof *unit);
    unit->link = link;
    unit->worker = link->site.worker;
    unit->order = json_incref(order);
    unit->connector = member_text(order, "connector");
    unit->number = (int32_t)member_integer(order, "task");
    unit->trusted = member_flag(order, "trusted");
    unit->once = link->site.once;
    unit->services = common_services;
    unit->waker = waker_new();
    unit->paused = member_flag(order, "paused");
    unit->topics_round = 1;
    unit->lag = unit->last_progress = CV_NONE;
    pthread_mutex_init(&unit->lock, NULL);
    return unit;
}

void unit_wind_down(struct unit *unit) {
    task_offsets_free(unit->offsets);
    unit->offsets = NULL;
}

void unit_free(struct unit *unit) {
    unit_wind_down(unit);
    if (unit->config)
        connector_config_free(unit->config);
    json_decref(unit->order);
    json_decref(unit->last_error);
    json_decref(unit->waiting_for);
    json_decref(unit->taps);
    close(unit->waker);
    pthread_mutex_destroy(&unit->lock);
    free(unit);
}

cv_status unit_configure(struct unit *unit, cv_error *err) {
    cv_config *raw = config_from_json(json_object_get(unit->order, "config"));
    unit->config = connector_config_new(&unit->link->site, raw, unit->trusted, err);
    cv_config_free(raw);
    if (!unit->config && unit->worker->cluster && strstr(err->message, CATALOG_NO_CLASS))
        cv_hint(
            err,
            "%s If another worker has the class, restart Java workers until a Culvert worker is the leader: it places connectors by class.",
            err->hint);
    return unit->config ? CV_OK : err->status;
}

bool unit_is_sink(const struct unit *unit) {
    return unit->config->plugin->abi.kind == CV_KIND_sink;
}

cv_task *unit_instance_new(struct unit *unit, const cv_plugin *plugin, const cv_config *config,
                           const char *prefix, uint32_t part) {
    struct cvh_place place = {
        .services = &unit->services,
        .context = unit,
        .connector = unit->connector,
        .prefix = prefix,
        .number = unit->number,
        .part = part,
        .sink = unit_is_sink(unit),
        .trusted = unit->trusted,
        .once = unit->once,
        .tolerant = unit->config->tolerance != TOLERATE_NONE,
    };
    return cvh_task_new(plugin, config, &place);
}

static void set_interrupt(struct unit *unit, void (*interrupt)(void *), void *state) {
    pthread_mutex_lock(&unit->lock);
    unit->interrupt = interrupt;
    unit->interrupt_state = state;
    pthread_mutex_unlock(&unit->lock);
}

cv_status unit_start_task(struct unit *unit, void (*interrupt)(void *), cv_task **task,
                          cv_error *err) {
    cv_config *raw = config_from_json(json_object_get(unit->order, "task_config")), *resolved;
    cv_status status = placeholders_resolve(&unit->link->site, raw, unit->trusted, &resolved, err);
    cv_config_free(raw);
    if (status != CV_OK)
        return status;
    *task = unit_instance_new(unit, unit->config->plugin, resolved, NULL, 0);
    cv_config_free(resolved);
    status = cvh_task_start(*task, err);
    if (status == CV_OK)
        set_interrupt(unit, interrupt, (*task)->state);
    return status;
}

void unit_stop_task(struct unit *unit, cv_task *task) {
    set_interrupt(unit, NULL, NULL);
    cvh_task_free(task);
}

void unit_interrupt(struct unit *unit) {
    unit->interrupted = true;
    waker_signal(unit->waker);
    pthread_mutex_lock(&unit->lock);
    if (unit->interrupt)
        unit->interrupt(unit->interrupt_state);
    pthread_mutex_unlock(&unit->lock);
}

bool unit_wait(struct unit *unit, int fd, int ms) {
    struct pollfd watched[] = {{.fd = unit->waker, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    poll(watched, CV_COUNT(watched), ms);
    if (watched[0].revents)
        waker_clear(unit->waker);
    return watched[1].revents != 0;
}

bool unit_sleep(struct unit *unit, int64_t ms) {
    int64_t deadline = clock_after(ms);
    while (!unit->stopping && clock_ms() < deadline)
        unit_wait(unit, -1, clock_left(deadline, INT_MAX));
    return !unit->stopping;
}

bool unit_wait_while_paused(struct unit *unit) {
    while (unit->paused && !unit->stopping) {
        unit_report_state(unit, "PAUSED", NULL);
        unit_wait(unit, -1, -1);
    }
    return !unit->stopping;
}

json_t *unit_message(const struct unit *unit, const char *type, json_t *members) {
    json_object_update_new(members, json_pack("{sssssisI}", "type", type, "connector",
                                              unit->connector, "task", unit->number, "epoch",
                                              member_integer(unit->order, "epoch")));
    return members;
}

void unit_report_state(struct unit *unit, const char *state, const cv_error *trouble) {
    if (unit->state && strcmp(unit->state, state) == 0)
        return;
    unit->state = state;
    json_t *members =
        json_pack("{ssss?so*}", "state", state, "version", unit->config->plugin->version, "error",
                  trouble ? error_to_json(trouble) : NULL);
    link_send(unit->link, unit_message(unit, "state", members));
}

void unit_report_topic(struct unit *unit, const char *topic, int *round) {
    if (*round == unit->topics_round || !unit->worker->topic_tracking)
        return;
    *round = unit->topics_round;
    link_send(unit->link, unit_message(unit, "topic", json_pack("{ss}", "topic", topic)));
}

/* Unlocks, having told the main thread unless it knows already. */
static void publish(struct unit *unit, bool changed) {
    if (changed && !unit->has_news)
        waker_signal(unit->link->waker);
    unit->has_news |= changed;
    pthread_mutex_unlock(&unit->lock);
}

void unit_count(struct unit *unit, size_t records, size_t skipped) {
    if (records + skipped == 0)
        return;
    pthread_mutex_lock(&unit->lock);
    unit->tallies[TALLY_RECORDS] += (int64_t)records;
    unit->tallies[TALLY_SKIPPED] += (int64_t)skipped;
    unit->last_progress = clock_wall_ms();
    publish(unit, true);
}

void unit_tally(struct unit *unit, enum tally tally, size_t count) {
    pthread_mutex_lock(&unit->lock);
    unit->tallies[tally] += (int64_t)count;
    publish(unit, count > 0);
}

void unit_set_partitions(struct unit *unit, size_t count) {
    pthread_mutex_lock(&unit->lock);
    unit->partitions = (int64_t)count;
    publish(unit, true);
}

void unit_set_lag(struct unit *unit, int64_t lag, bool in_bytes) {
    pthread_mutex_lock(&unit->lock);
    bool changed = unit->lag != lag;
    unit->lag = lag;
    unit->lag_in_bytes = in_bytes;
    publish(unit, changed);
}

void unit_set_waiting(struct unit *unit, const char *what) {
    json_t *text = what ? text_to_json(what) : NULL;
    pthread_mutex_lock(&unit->lock);
    bool changed = text != unit->waiting_for && !json_equal(text, unit->waiting_for);
    json_decref(unit->waiting_for);
    unit->waiting_for = text;
    publish(unit, changed);
}

bool unit_note_error(struct unit *unit, const cv_error *err) {
    json_t *message = error_text_to_json(err, " ");
    pthread_mutex_lock(&unit->lock);
    bool is_new = !json_equal(json_object_get(unit->last_error, "message"), message);
    json_decref(unit->last_error);
    unit->last_error = json_pack("{sosI}", "message", message, "time", clock_wall_ms());
    publish(unit, true);
    return is_new;
}

static json_t *known(int64_t number) { return number < 0 ? json_null() : json_integer(number); }

static json_t *counts_of(const struct unit *unit) {
    static const char *const names[TALLY_KINDS] = {
        [TALLY_READ] = "read",
        [TALLY_RECORDS] = "records",
        [TALLY_SKIPPED] = "skipped",
        [TALLY_STOPPED_BY] = "stopped_by",
        [TALLY_LOGGED] = "logged",
        [TALLY_RETRIES] = "retries",
        [TALLY_DEAD_LETTERS] = "dead_letters",
        [TALLY_REFUSED_LETTERS] = "refused_letters",
        [TALLY_COMMITS] = "commits",
    };
    json_t *counts = json_object();
    for (size_t i = 0; i < TALLY_KINDS; i++)
        json_object_set_new(counts, names[i], json_integer(unit->tallies[i]));
    return counts;
}

void unit_report_progress(struct unit *unit) {
    json_t *members = NULL;
    pthread_mutex_lock(&unit->lock);
    if (unit->has_news)
        members = json_pack("{sosIsosssosO?ss?}", "counts", counts_of(unit), "partitions",
                            unit->partitions, "lag", known(unit->lag), "lag_unit",
                            unit->lag_in_bytes ? "bytes" : "records", "last_progress",
                            known(unit->last_progress), "last_error", unit->last_error,
                            "waiting_for", json_string_value(unit->waiting_for));
    unit->has_news = false;
    pthread_mutex_unlock(&unit->lock);
    if (members)
        link_send(unit->link, unit_message(unit, "progress", members));
}
