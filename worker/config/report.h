/* report.h - assembles a validation answer, and keeps provided values out of it. */
#ifndef WORKER_CONFIG_REPORT_H
#define WORKER_CONFIG_REPORT_H

#include "worker/config/faults.h"
#include <culvert/config.h>
#include <jansson.h>

struct report {
    const cv_config *raw, *resolved;
    json_t *entries; /* {"definition", "value"} by key, in the answer's order. Starts as {}. */
};

/* Adds `key` with its `definition`, which it takes and which may be NULL. Its value is the
 * configuration's, else the row's default, spelt as Java would after parsing it. */
void report_add(struct report *report, const char *key, const cv_setting *row, json_t *definition);
/* Changes the value that is shown, unless it is a placeholder. Takes `value`. */
void report_show(struct report *report, const char *key, json_t *value);
/* Sets a member of the entry's "definition" or "value". Takes `value`. */
void report_set(struct report *report, const char *key, const char *part, const char *member,
                json_t *value);
void report_recommend(struct report *report, const char *key, const char *value);
/* Attaches the faults, and turns the entries into the whole answer. */
json_t *report_close(struct report *report, const struct faults *faults);

#endif
