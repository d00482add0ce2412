/* bench.h - the runner of `plugin test`, which stands in for the worker and for Kafka.
 *
 * It tries one plugin and ends. The first broken rule ends it at once, so nothing is cleaned up. */
#ifndef WORKER_KIT_BENCH_H
#define WORKER_KIT_BENCH_H

#include "plugins/sdk/host.h"
#include "worker/kit/rules.h"
#include <jansson.h>
#include <stdatomic.h>

struct bench {
    struct channel *channel;
    const cv_plugin *plugin;
    const cv_config *config;
    cv_str input; /* Null for the built-in samples. */
    /* How long to wait for records, or for an outage to end. A callback may take twice that. */
    int64_t patience_ms;
    struct cvh_services services;
    void *context; /* Of the services that a kind adds. */
    cv_arena *arena;
    const char *callback; /* The one under way, and its error. */
    cv_error err;
    atomic_bool stopping;
    /* Open files and threads after the first stop, when libraries have set themselves up. */
    size_t files, threads;
};

void bench_main(int channel_fd);
const char *bench_kind_name(int64_t kind);

static inline struct bench *bench_of(const cv_task *task) { return task->place.context; }

/* What a converter is tried on: values, if it takes them. 0 for other kinds. */
static inline uint32_t bench_part(const struct bench *bench) {
    if (bench->plugin->abi.kind != CV_KIND_converter)
        return 0;
    uint32_t parts = ((const cv_converter *)bench->plugin)->parts;
    return parts & CV_VALUE ? CV_VALUE : parts & CV_KEY ? CV_KEY : parts & CV_HEADER;
}

void bench_report(struct bench *bench, enum rule rule, enum verdict verdict, const char *detail);
_Noreturn void bench_break(struct bench *bench, enum rule rule, const char *format, ...)
    CV_PRINTF(3, 4);

/* Says what is about to be called. Returns the error to give it, cleared. */
cv_error *bench_call(struct bench *bench, const char *callback);
/* Breaks `rule` unless the call succeeded. */
void bench_expect(struct bench *bench, enum rule rule, cv_status status);
/* The same, but an outage is waited out until `deadline`: true means to call again. */
bool bench_retries(struct bench *bench, enum rule rule, cv_status status, int64_t deadline);

/* An instance that is not started. `part` is for a converter. */
cv_task *bench_instance(struct bench *bench, int32_t number, uint32_t part);
/* A started one. */
cv_task *bench_start(struct bench *bench, enum rule rule, uint32_t part);
void bench_stop(struct bench *bench, cv_task *task);

/* checks.c. Each breaks a rule, or returns. */

void check_descriptor(struct bench *bench);
/* An error or a log line. */
void check_for_secrets(struct bench *bench, const char *text);
void check_datum(struct bench *bench, enum rule rule, uint32_t which, const cv_datum *datum);
void check_record(struct bench *bench, const cv_record *record);
/* Reports how many of the samples were taken. A plugin that takes none has not been tested. */
void check_taken(struct bench *bench, const cv_batch *batch);

/* Each takes its kinds of plugin through at least two lives. */

void bench_source(struct bench *bench);
void bench_sink(struct bench *bench);
void bench_converter(struct bench *bench);
void bench_stage(struct bench *bench);

#endif
