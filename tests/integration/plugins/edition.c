/* edition.c - a transform that sets each value to its own version. Tests build it in variants. */
#include <culvert/plugin.h>

#ifndef EDITION
#define EDITION "1"
#endif
#ifndef NAME
#define NAME "Edition"
#endif

static cv_status apply(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++)
        cv_record_set_value(cv_batch_at(batch, i), NULL, cv_string(cv_cstr(EDITION)));
    return cv_str_is(cv_cstr(EDITION), "0") ? cv_fail(err, CV_ERR_FATAL, "a bug") : CV_OK;
}

static const cv_transform edition = {
    .plugin = {.abi = CV_ABI(transform), .name = NAME, .version = EDITION},
    .apply = apply,
};

CV_EXPORT_PLUGINS(&edition.plugin)
