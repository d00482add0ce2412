/* trouble.c - the faults, and the connector. */
#include "tests/integration/plugins/trouble.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_set_to(cv_task *task, const char *key, const char *value) {
    return cv_str_is(cv_cstr(cv_config_get(cv_task_config(task), key)), value);
}

bool trouble_is(cv_task *task, const char *fault) { return is_set_to(task, "fault", fault); }

__attribute__((noinline)) static int overflow_the_stack(int depth) {
    volatile char frame[512] = {0};
    return depth < 0 ? 0 : overflow_the_stack(depth + 1) + frame[depth % 512];
}

__attribute__((noinline)) static void crash_on_purpose(void) {
    raise(SIGSEGV);
    abort();
}

cv_status trouble_at(cv_task *task, const char *callback, cv_error *err) {
    const char *flag = cv_config_get(cv_task_config(task), "fault.while");
    if (!is_set_to(task, "fault.at", callback) || (flag && access(flag, F_OK) != 0))
        return CV_OK;
    trouble_journal(task, "fault");
    if (trouble_is(task, "crash"))
        crash_on_purpose();
    if (trouble_is(task, "overflow"))
        return overflow_the_stack(0);
    if (trouble_is(task, "exit"))
        _exit(7);
    if (trouble_is(task, "hang"))
        sleep(300);
    return cv_fail(err, trouble_is(task, "retry") ? CV_ERR_RETRY : CV_ERR_FATAL, "trouble in %s",
                   callback);
}

cv_status trouble_validate(const void *state, cv_task *task, cv_error *err) {
    return trouble_at(task, "validate", err);
}

void trouble_journal(cv_task *task, const char *format, ...) {
    const char *path = cv_config_get(cv_task_config(task), "journal");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

static cv_status connector_start(void *state, cv_task *task, cv_error *err) {
    return trouble_at(task, "connector", err);
}

static cv_status connector_plan(void *state, cv_task *task, int most, cv_plan *plan,
                                cv_error *err) {
    for (int i = 0; i < most + trouble_is(task, "extra.task"); i++)
        cv_plan_add(plan);
    return trouble_at(task, "plan", err);
}

static cv_status capabilities(cv_task *task, uint32_t *flags, cv_error *err) {
    *flags = trouble_is(task, "inexact") ? 0 : CV_EXACTLY_ONCE | CV_OWN_TRANSACTIONS;
    return CV_OK;
}

const cv_connector trouble_connector = {.abi = CV_ABI(connector),
                                        .start = connector_start,
                                        .plan = connector_plan,
                                        .capabilities = capabilities};

CV_EXPORT_PLUGINS(&trouble_source.plugin, &trouble_sink.plugin)
