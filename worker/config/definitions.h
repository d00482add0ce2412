/* definitions.h - settings as the "definition" objects of Connect's REST API. */
#ifndef WORKER_CONFIG_DEFINITIONS_H
#define WORKER_CONFIG_DEFINITIONS_H

#include "worker/config/connector_settings.h"
#include <jansson.h>

/* "STRING", "PASSWORD" and so on. */
const char *setting_type_name(const cv_setting *row);
/* Whether the row stands for all keys under a prefix. Connect's definitions have no such thing. */
static inline bool setting_is_prefix(const cv_setting *row) {
    return cv_str_ends_with(cv_cstr(row->name), ".");
}
bool plugin_has_setting(const cv_plugin *plugin, const char *name);

/* `row` under `prefix`, which may be empty, at place `order` of its group. */
json_t *definition_new(const cv_setting *row, const char *prefix, int order);
/* A row of a plugin's table, whose place follows from the rows before it. */
json_t *definition_of_plugin_row(cv_settings settings, size_t index, const char *prefix);
json_t *definition_of_common(const struct connector_setting *setting, const cv_plugin *connector);

#endif
