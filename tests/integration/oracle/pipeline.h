/* pipeline.h - decode, transform and encode, with the bundled plugins that a config names. */
#ifndef TESTS_ORACLE_PIPELINE_H
#define TESTS_ORACLE_PIPELINE_H

#include "plugins/sdk/host.h"

struct stage {
    enum { STAGE_DECODE, STAGE_TRANSFORM, STAGE_ENCODE } action;
    const char *name; /* Such as input.value.converter or transforms.mask. */
    cv_task *task, *predicate;
    bool negate;
};

struct pipeline {
    const cv_registry *registry;
    const cv_config *config; /* Only while it is being opened. */
    bool sink;
    cv_arena *arena;
    struct stage *stages;
    size_t count;
};

/* Starts every plugin. After a failure the last stage is the one that failed; close it anyway. */
cv_status pipeline_open(struct pipeline *, const cv_registry *, const cv_config *, bool sink,
                        cv_error *);
/* Accepts a zeroed one. */
void pipeline_close(struct pipeline *);
cv_status stage_run(const struct stage *, cv_batch *, cv_error *);

#endif
