/* faults.h - the mistakes found in a configuration, by key. */
#ifndef WORKER_CONFIG_FAULTS_H
#define WORKER_CONFIG_FAULTS_H

#include <culvert/memory.h>

struct fault {
    const char *key, *message, *hint;
    struct fault *next;
};

/* Start it zeroed. */
struct faults {
    cv_arena *arena;
    struct fault *first, *last;
    size_t count;
};

void faults_add(struct faults *faults, const char *key, const cv_error *err);
void faults_addf(struct faults *faults, const char *key, const char *format, ...) CV_PRINTF(3, 4);
/* Frees them. Returns CV_OK when there were none, and otherwise the first as a CONFIG error, unless
 * `err` is NULL. */
cv_status faults_close(struct faults *faults, cv_error *err);

#endif
