/* endpoints.h - the functions that the routes lead to. Each leaves a reply. */
#ifndef WORKER_REST_ENDPOINTS_H
#define WORKER_REST_ENDPOINTS_H

#include "worker/herder/herder.h"
#include "worker/rest/exchange.h"
#include "worker/rest/url.h"

struct call {
    struct exchange *exchange;
    struct herder *herder;
    struct url url;
    const char *name; /* What {name} stood for in the route: a connector, plugin, logger or file. */
    int task;         /* And {task}. */
    const char **elsewhere; /* Gets the URL of the worker to ask instead, if there is one. */
};

typedef void endpoint(const struct call *call);

/* Passes on what the herder said. `status` is for success; 204 drops the body. */
void relay(const struct call *call, struct reply reply, int status);

/* connectors.c */
endpoint list_connectors, create_connector, get_connector, delete_connector;
endpoint get_config, put_config, patch_config;
endpoint get_status, get_tasks, get_task_status;
endpoint restart_connector, restart_task, pause_connector, resume_connector, stop_connector;
endpoint get_topics, reset_topics;
endpoint get_offsets, alter_offsets, reset_offsets;

/* Adds the Location header for a new connector. */
void locate_connector(struct exchange *exchange, const char *name);

/* cluster.c */
endpoint put_task_configs, fence_zombies;

/* console.c */
endpoint get_console;

/* progress.c and metrics.c */
endpoint get_progress, get_overview, get_metrics;

/* tap.c and letters.c */
endpoint tap_connector, count_letters, read_letters, replay_letters;

/* plugins.c */
endpoint list_plugins, list_plugin_failures, get_definitions, validate_config;

/* worker.c */
endpoint get_root, get_health, get_openapi, list_loggers, get_logger, put_logger;

#endif
