/* environment.c - the provider of environment variables: ${env:NAME}. */
#include "providers.h"

#include <culvert/regex.h>
#include <stdlib.h>

struct environment {
    cv_str pattern;
    cv_regex *allowed;
};

static const cv_setting settings[] = {
    {CV_BIND("allowlist.pattern", struct environment, pattern), .fallback = ".*",
     .doc = "Only variables whose whole name matches this regular expression are provided."},
};

static cv_status environment_start(void *state, cv_task *task, cv_error *err) {
    struct environment *self = state;
    self->allowed = cv_regex_new(self->pattern, err);
    return self->allowed ? CV_OK : cv_wrap(err, "%sallowlist.pattern", cv_task_prefix(task));
}

static cv_status environment_get(void *state, cv_task *task, const char *path, const char *key,
                                 cv_arena *arena, cv_str *value, cv_error *err) {
    struct environment *self = state;
    if (*path) {
        cv_fail(err, CV_ERR_CONFIG,
                "Path is not supported for EnvVarConfigProvider, invalid value '%s'", path);
        return cv_hint(err, "Give the provider and the variable alone, with one colon.");
    }
    bool allowed;
    if (cv_regex_matches(self->allowed, cv_cstr(key), &allowed, err) != CV_OK)
        return err->status;
    /* getenv would take "A=b" for the start of a variable A whose value starts with "b=". */
    if (allowed && !strchr(key, '='))
        *value = cv_str_copy(arena, cv_cstr(getenv(key)));
    return CV_OK;
}

static void environment_stop(void *state, cv_task *task) {
    struct environment *self = state;
    cv_regex_free(self->allowed);
}

const cv_provider environment_provider = {
    .plugin = {.abi = CV_ABI(provider),
               .name = "EnvVarConfigProvider",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(PROVIDER_PACKAGE "EnvVarConfigProvider"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct environment)},
    .start = environment_start,
    .get = environment_get,
    .stop = environment_stop,
};
