/* faults.c - the mistakes found in a configuration, by key. */
#include "worker/config/faults.h"

#include <stdio.h>

void faults_add(struct faults *faults, const char *key, const cv_error *err) {
    if (!faults->arena)
        faults->arena = cv_arena_new();
    struct fault *fault = cv_arena_zero(faults->arena, 1, sizeof *fault);
    fault->key = cv_str_copy(faults->arena, cv_cstr(key)).data;
    fault->message = cv_str_copy(faults->arena, cv_cstr(err->message)).data;
    fault->hint = cv_str_copy(faults->arena, cv_cstr(err->hint)).data;
    *(faults->last ? &faults->last->next : &faults->first) = fault;
    faults->last = fault;
    faults->count++;
}

void faults_addf(struct faults *faults, const char *key, const char *format, ...) {
    cv_error err = {.status = CV_ERR_CONFIG};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    faults_add(faults, key, &err);
}

cv_status faults_close(struct faults *faults, cv_error *err) {
    cv_status status = faults->first ? CV_ERR_CONFIG : CV_OK;
    if (faults->first && err) {
        cv_fail(err, status, "%s", faults->first->message);
        cv_hint(err, "%s", faults->first->hint);
    }
    cv_arena_free(faults->arena);
    *faults = (struct faults){0};
    return status;
}
