/* source.h - the task's state, and the callbacks that plugin.c puts in its descriptor. */
#ifndef CDC_SOURCE_H
#define CDC_SOURCE_H

#include "connectors/postgres-cdc/snapshot.h"
#include "connectors/postgres-cdc/stream.h"

#include <culvert/plugin.h>

struct source {
    struct settings settings; /* First, since the table of settings counts from its start. */
    struct capture capture;
    struct events events;
    struct incremental incremental;
    cv_value partition[2];

    /* A snapshot, or a wire with its stream, or nothing while there is no connection. */
    struct snapshot *snapshot;
    struct wire *wire;
    struct stream *stream;
    bool has_begun;                  /* A snapshot or a stream, since the task started. */
    int64_t failures, failing_since; /* In a row, and the time of the first. */

    struct position told; /* What the worker was last given, */
    uint64_t told_turn;   /* with the agenda's turn. */
    uint64_t durable;     /* The stored offset's `resume`. */
    int64_t tell_at, heartbeat_at, lag_at;
    cv_buffer members;

    bool in_run;
    uint64_t run_end; /* 0 until it is known. */
};

/* Replaces a placeholder that starts with hex: by its bytes. False when it is malformed. */
bool placeholder_decode(cv_arena *arena, cv_str *placeholder);

cv_status source_start(void *state, cv_task *task, cv_error *err);
cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err);
cv_status source_committed(void *state, cv_task *task, const cv_offset *offsets, size_t count,
                           cv_error *err);
cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err);
void source_stop(void *state, cv_task *task);

#endif
