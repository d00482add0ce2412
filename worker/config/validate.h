/* validate.h - definitions and validation, in the shapes of Connect's REST API. Runs plugin code,
 * so it is for short-lived runners only. No result holds a resolved secret. */
#ifndef WORKER_CONFIG_VALIDATE_H
#define WORKER_CONFIG_VALIDATE_H

#include "worker/config/worker_config.h"
#include <culvert/plugin.h>

/* The body of GET /connector-plugins/P/config. */
json_t *plugin_definitions(const cv_plugin *plugin);

/* The body of PUT /connector-plugins/P/config/validate. `raw` is an object of strings and nulls.
 * NULL, with a CONFIG error, only when there is no connector class to validate it against. */
json_t *connector_validate(const struct site *site, const json_t *raw, bool trusted, cv_error *err);

/* Logs a warning, with the nearest known name, for each key that nothing uses. */
void connector_warn_unused(const struct site *site, const cv_config *raw);

#endif
