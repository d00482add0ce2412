/* logging.h - where messages about configurations go. */
#ifndef WORKER_CONFIG_LOGGING_H
#define WORKER_CONFIG_LOGGING_H

#include "plugins/sdk/host.h"
#include "worker/base/log.h"

#define CONFIG_LOGGER "culvert.config"

/* The `log` service for the short-lived instances that validate and provide. */
static inline void log_for_plugin(cv_task *task, int level, const char *text) {
    log_at(cvh_plugin_class(task->plugin), level, "%s", text);
}

#endif
