/* task.c - a plugin's calls to its host. An instance always has a table of services. */
#include "plugins/sdk/core/arena.h"
#include "plugins/sdk/host.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const cv_config *cv_task_config(const cv_task *task) { return task->config; }
void *cv_task_data(const cv_task *task) { return task->plugin->data; }
const char *cv_task_connector(const cv_task *task) { return task->place.connector; }
int32_t cv_task_number(const cv_task *task) { return task->place.number; }
bool cv_task_is_sink(const cv_task *task) { return task->place.sink; }
bool cv_task_runs_once(const cv_task *task) { return task->place.once; }
cv_arena *cv_task_arena(cv_task *task) { return task->arena; }
uint32_t cv_task_part(const cv_task *task) { return task->place.part; }
const char *cv_task_prefix(const cv_task *task) { return task->place.prefix; }

void cv_log(cv_task *task, int level, const char *format, ...) {
    if (!task->place.services->log)
        return;
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0)
        return;
    task->place.services->log(task, level, text);
    free(text);
}

bool cv_task_wait(cv_task *task, int fd, int ms) {
    if (task->place.services->wait)
        return task->place.services->wait(task, fd, ms);
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, ms) > 0;
}

void cv_task_wake(cv_task *task) {
    if (task->place.services->wake)
        task->place.services->wake(task);
}

bool cv_task_is_stopping(const cv_task *task) {
    return task->place.services->is_stopping && task->place.services->is_stopping(task);
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t cv_clock_ms(void) { return read_clock(CLOCK_MONOTONIC); }
int64_t cv_now_ms(void) { return read_clock(CLOCK_REALTIME); }

void cv_task_refuse(cv_task *task, const char *key, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(task->arena, format, args).data;
    va_end(args);
    if (!task->refusal && task->place.services->refuse)
        task->place.services->refuse(task, key, text);
    else if (task->refusal && task->refusal->status == CV_OK)
        cv_fail(task->refusal, CV_ERR_CONFIG, "Invalid configuration %s%s: %s", task->place.prefix,
                key, text);
}

void cv_task_recommend(cv_task *task, const char *key, const char *value) {
    if (task->place.services->recommend)
        task->place.services->recommend(task, key, value);
}

cv_status cv_task_check_path(cv_task *task, const char *path, cv_error *err) {
    if (!task->place.services->check_path)
        return CV_OK;
    return task->place.services->check_path(task, path, err);
}

const char *cv_task_inherit(cv_task *task, const char *key, const char *destination) {
    if (!task->place.services->inherit)
        return NULL;
    return task->place.services->inherit(task, key, destination);
}

bool cv_task_may_send_credentials(cv_task *task, const char *destination) {
    return cv_task_inherit(task, NULL, destination) != NULL;
}

void cv_task_replan(cv_task *task) {
    if (task->place.services->replan)
        task->place.services->replan(task);
}

cv_status cv_task_load_offset(cv_task *task, cv_value partition, cv_arena *arena, cv_value *offset,
                              cv_error *err) {
    *offset = cv_null();
    if (!task->place.services->load_offset)
        return CV_OK;
    return task->place.services->load_offset(task, partition, arena, offset, err);
}

static cv_status read_position(cv_value offset, int64_t *position, cv_error *err) {
    const cv_value *stored = cv_map_get(offset, cv_cstr("position"));
    if (!stored || stored->type < CV_INT8 || stored->type > CV_INT64) {
        cv_fail(err, CV_ERR_FATAL, "the stored offset has no whole number named \"position\"");
        return cv_hint(err, "Stop the connector, then set or reset its offsets.");
    }
    *position = stored->as.integer;
    return CV_OK;
}

cv_status cv_task_load_position(cv_task *task, int64_t *position, cv_error *err) {
    cv_value pair[] = {cv_string(cv_cstr("task")), cv_int64(task->place.number)}, offset;
    cv_arena *arena = cv_arena_new();
    cv_status status =
        cv_task_load_offset(task, cv_container(CV_MAP, pair, 1), arena, &offset, err);
    if (status == CV_OK && offset.type != CV_NULL)
        status = read_position(offset, position, err);
    cv_arena_free(arena);
    return status;
}

void cv_task_set_lag(cv_task *task, int64_t lag) {
    if (task->place.services->set_lag)
        task->place.services->set_lag(task, lag, false);
}

void cv_task_set_byte_lag(cv_task *task, int64_t bytes) {
    if (task->place.services->set_lag)
        task->place.services->set_lag(task, bytes, true);
}

void cv_task_set_waiting(cv_task *task, const char *what) {
    if (task->place.services->set_waiting)
        task->place.services->set_waiting(task, what);
}

void cv_task_set_caught_up(cv_task *task) { task->caught_up = true; }
bool cv_task_is_draining(const cv_task *task) { return task->draining; }
void cv_task_set_batch_size(cv_task *task, size_t records) { task->batch_size = records; }
void cv_task_give_up(cv_task *task) { task->gave_up = true; }
bool cv_task_skips_bad_records(const cv_task *task) { return task->place.tolerant; }

cv_status cv_task_decode(cv_task *task, const char *prefix, cv_error *err) {
    if (!task->place.services->decode)
        return cv_fail(err, CV_ERR_FATAL, "only a source task can have its records decoded");
    return task->place.services->decode(task, prefix, err);
}

void cv_task_seek(cv_task *task, cv_position position) {
    if (task->place.services->seek)
        task->place.services->seek(task, position);
}

void cv_task_pause(cv_task *task, cv_str topic, int32_t partition, bool paused) {
    if (task->place.services->pause)
        task->place.services->pause(task, topic, partition, paused);
}

void cv_task_call_back(cv_task *task, int ms) {
    if (task->place.services->call_back)
        task->place.services->call_back(task, ms);
}

cv_status cv_task_end_offset(cv_task *task, cv_str topic, int32_t partition, int64_t *end,
                             cv_error *err) {
    if (!task->place.services->end_offset)
        return cv_fail(err, CV_ERR_FATAL, "only a sink task can ask where a partition ends");
    return task->place.services->end_offset(task, topic, partition, end, err);
}

void cv_task_request_commit(cv_task *task) {
    if (task->place.services->request_commit)
        task->place.services->request_commit(task);
}

cv_config *cv_plan_add(cv_plan *plan) {
    plan->configs = cv_realloc(plan->configs, plan->count + 1, sizeof(cv_config *));
    return plan->configs[plan->count++] = cv_config_copy(plan->base);
}
