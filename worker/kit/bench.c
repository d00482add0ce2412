/* bench.c - what the test of any plugin goes through: loading, settings, starts and stops. */
#include "worker/kit/bench.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include "worker/catalog/catalog.h"
#include "worker/kit/fence.h"
#include "worker/launcher/channel.h"
#include "worker/runner/connector.h"
#include "worker/unit/crash.h"
#include <dirent.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define PAUSE_MS 20

static const struct {
    const char *name;
    void (*test)(struct bench *);
} kinds[] = {
    [CV_KIND_source] = {"source", bench_source},
    [CV_KIND_sink] = {"sink", bench_sink},
    [CV_KIND_transform] = {"transform", bench_stage},
    [CV_KIND_predicate] = {"predicate", bench_stage},
    [CV_KIND_converter] = {"converter", bench_converter},
    [CV_KIND_provider] = {"provider", bench_stage},
    [CV_KIND_partitioner] = {"partitioner", bench_stage},
};

const char *bench_kind_name(int64_t kind) { return kinds[kind].name; }

/* A plugin's own threads may log, and so break a rule. */
static void tell(struct bench *bench, json_t *news) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    channel_send_all(bench->channel, news);
    pthread_mutex_unlock(&lock);
}

void bench_report(struct bench *bench, enum rule rule, enum verdict verdict, const char *detail) {
    tell(bench, json_pack("{sisiso}", "rule", (int)rule, "verdict", (int)verdict, "detail",
                          text_to_json(detail)));
}

void bench_break(struct bench *bench, enum rule rule, const char *format, ...) {
    bench_report(bench, rule, BROKEN, FORMATTED(format));
    _exit(0);
}

cv_error *bench_call(struct bench *bench, const char *callback) {
    tell(bench, json_pack("{ss}", "call", callback));
    bench->callback = callback;
    bench->err = (cv_error){0};
    return &bench->err;
}

bool bench_retries(struct bench *bench, enum rule rule, cv_status status, int64_t deadline) {
    const cv_error *err = &bench->err;
    if (status == CV_OK)
        return false;
    if (status < CV_ERR_CONFIG || status > CV_ERR_FATAL || status != err->status ||
        !err->message[0])
        bench_break(bench, RULE_ERRORS, "%s returned %d, which is not what cv_fail returned to it",
                    bench->callback, status);
    check_for_secrets(bench, err->message);
    check_for_secrets(bench, err->hint);
    if (status != CV_ERR_RETRY || clock_ms() >= deadline)
        bench_break(bench, rule, "%s failed: %s%s%s", bench->callback, err->message,
                    err->hint[0] ? "\n" : "", err->hint);
    poll(NULL, 0, PAUSE_MS);
    return true;
}

void bench_expect(struct bench *bench, enum rule rule, cv_status status) {
    bench_retries(bench, rule, status, 0);
}

static void serve_log(cv_task *task, int level, const char *text) {
    check_for_secrets(bench_of(task), text);
    if (level <= CV_LOG_INFO)
        fprintf(stderr, "%s: %s\n", task->plugin->name, text);
}

/* A wait may end early, so it need not hear of a wake or a stop. */
static bool serve_wait(cv_task *task, int fd, int ms) {
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    return poll(&watched, 1, ms < 0 ? PAUSE_MS : MIN(ms, PAUSE_MS)) > 0;
}

static bool serve_is_stopping(const cv_task *task) { return bench_of(task)->stopping; }

static cv_status serve_decode(cv_task *task, const char *prefix, cv_error *err) {
    return cv_fail(err, CV_ERR_FATAL, "this plugin reads Kafka, so only a worker can test it");
}

static cv_client *serve_open_client(cv_task *task, const cv_client_options *options,
                                    cv_error *err) {
    cv_fail(err, CV_ERR_FATAL, "this plugin opens a Kafka client, so only a worker can test it");
    return NULL;
}

cv_task *bench_instance(struct bench *bench, int32_t number, uint32_t part) {
    bench->stopping = false;
    return cvh_task_new(bench->plugin, bench->config,
                        &(struct cvh_place){.services = &bench->services,
                                            .context = bench,
                                            .connector = "test",
                                            .number = number,
                                            .part = part,
                                            .sink = bench->plugin->abi.kind == CV_KIND_sink,
                                            .trusted = true,
                                            .tolerant = true});
}

cv_task *bench_start(struct bench *bench, enum rule rule, uint32_t part) {
    cv_task *task = bench_instance(bench, 0, part);
    bench_expect(bench, rule, cvh_task_start(task, bench_call(bench, "start")));
    if (rule == RULE_START)
        bench_report(bench, rule, KEPT, "");
    return task;
}

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

void bench_stop(struct bench *bench, cv_task *task) {
    bench->stopping = true;
    bench_call(bench, "stop");
    cvh_task_free(task);
    if (bench->files == 0) {
        bench->files = count_entries("/proc/self/fd");
        bench->threads = count_entries("/proc/self/task");
    }
}

/* A thread that has been joined stays listed for a moment. */
static void check_leftovers(struct bench *bench) {
    int64_t deadline = clock_after(bench->patience_ms);
    while (count_entries("/proc/self/task") > bench->threads)
        if (poll(NULL, 0, PAUSE_MS) == 0 && clock_ms() >= deadline)
            bench_break(bench, RULE_STOP, "each start and stop leaves a thread behind");
    if (count_entries("/proc/self/fd") > bench->files)
        bench_break(bench, RULE_STOP, "each start and stop leaves a file descriptor open");
    bench_report(bench, RULE_STOP, KEPT, "");
}

/* The task then gets the configuration that the connector planned for it. */
static void plan_one_task(struct bench *bench, cv_task *task) {
    const cv_connector *connector = connector_of(bench->plugin);
    void *state = cv_arena_zero(task->arena, 1, connector->state_size);
    if (connector->start)
        bench_expect(bench, RULE_START,
                     connector->start(state, task, bench_call(bench, "the connector's start")));
    if (connector->plan) {
        cv_plan plan = {.base = bench->config};
        bench_expect(bench, RULE_START,
                     connector->plan(state, task, 1, &plan, bench_call(bench, "plan")));
        if (plan.count != 1)
            bench_break(bench, RULE_START, "with tasks.max=1, plan made %zu tasks", plan.count);
        bench->config = plan.configs[0];
        free((void *)plan.configs);
    }
    if (connector->stop) {
        bench_call(bench, "the connector's stop");
        connector->stop(state, task);
    }
}

static void test_plugin(struct bench *bench) {
    uint32_t kind = bench->plugin->abi.kind;
    check_descriptor(bench);
    cv_task *task = bench_instance(bench, CV_NONE, bench_part(bench));
    bench_expect(bench, RULE_SETTINGS, cvh_task_validate(task, bench_call(bench, "validate")));
    bench_report(bench, RULE_SETTINGS, KEPT, "");
    if (kind == CV_KIND_source || kind == CV_KIND_sink)
        plan_one_task(bench, task);
    cvh_task_free(task);
    kinds[kind].test(bench);
    check_leftovers(bench);
}

static void tell_misuse(void *bench, const char *how) {
    tell(bench, json_pack("{ss}", "misuse", how));
}

static void obey(void *argument) {
    struct bench *bench = argument;
    const json_t *order = channel_await(bench->channel, INT64_MAX);
    if (!order)
        return;
    bench->config = config_from_json(json_object_get(order, "config"));
    bench->input = cv_cstr(member_text(order, "input"));
    bench->patience_ms = member_integer(order, "timeout_ms") / 2;
    tell(bench, json_pack("{si}", "pid", getpid()));

    cv_registry registry = {0};
    cv_error *err = bench_call(bench, "loading");
    bench_expect(bench, RULE_LOAD, cvh_library_load(member_text(order, "library"), &registry, err));
    if (registry.count == 0)
        bench_break(bench, RULE_LOAD, "cv_plugin_entry did not call cv_register");
    if (json_object_get(order, "plugin")) {
        bench->plugin = registry.plugins[member_integer(order, "plugin")];
        fence_open(tell_misuse, bench);
        test_plugin(bench);
    } else {
        bench_report(bench, RULE_LOAD, KEPT, "");
    }
    json_t *list = json_array();
    for (size_t i = 0; i < registry.count; i++)
        json_array_append_new(list, catalog_entry(registry.plugins[i], ""));
    fflush(stdout);
    tell(bench, json_pack("{so}", "plugins", list));
}

void bench_main(int channel_fd) {
    struct bench bench = {.channel = channel_new(channel_fd),
                          .arena = cv_arena_new(),
                          .services = {.log = serve_log,
                                       .wait = serve_wait,
                                       .is_stopping = serve_is_stopping,
                                       .decode = serve_decode,
                                       .open_client = serve_open_client}};
    dup2(STDERR_FILENO, STDOUT_FILENO); /* What a plugin prints is no part of the report. */
    crash_report_to(channel_fd);
    crash_guard(obey, &bench);
    _exit(0);
}
