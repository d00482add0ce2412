/* reads.c - the answers that come from the stores alone. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/catalog/catalog.h"

static const json_t *plugin_of(const struct herder *herder, const json_t *config) {
    const char *class = member_text(config, "connector.class");
    cv_error ignored;
    return class ? catalog_find(herder->parts.site->catalog, KIND_CONNECTORS, class,
                                member_text(config, "connector.plugin.version"), &ignored)
                 : NULL;
}

const char *connector_type(const struct herder *herder, const json_t *config) {
    int64_t kind = member_integer(plugin_of(herder, config), "kind");
    return kind == CV_KIND_source ? "source" : kind == CV_KIND_sink ? "sink" : "unknown";
}

const char *connector_version(const struct herder *herder, const json_t *config) {
    return member_text(plugin_of(herder, config), "version");
}

const char *connector_class(const struct herder *herder, const json_t *config) {
    const json_t *plugin = plugin_of(herder, config);
    return plugin ? member_text(plugin, "class") : member_text(config, "connector.class");
}

struct reply read_connector(struct herder *herder, const char *name,
                            connector_describer *describe) {
    struct wanted wanted = find_connector(herder, name);
    struct reply reply =
        wanted.entry ? reply_done(describe(herder, name, &wanted)) : reply_unknown_connector(name);
    wanted_release(&wanted);
    return reply;
}

struct reply herder_connectors(struct herder *herder) {
    return reply_done(config_store_names(herder->configs));
}

static json_t *task_id(const char *name, size_t number) {
    return json_pack("{sssi}", "connector", name, "task", (int)number);
}

static json_t *describe_info(struct herder *herder, const char *name, const struct wanted *wanted) {
    json_t *tasks = json_array();
    for (size_t i = 0; i < json_array_size(wanted->tasks); i++)
        json_array_append_new(tasks, task_id(name, i));
    return json_pack("{sssOsoss}", "name", name, "config", wanted->config, "tasks", tasks, "type",
                     connector_type(herder, wanted->config));
}

struct reply herder_info(struct herder *herder, const char *name) {
    return read_connector(herder, name, describe_info);
}

static json_t *describe_tasks(struct herder *herder, const char *name,
                              const struct wanted *wanted) {
    json_t *tasks = json_array(), *config;
    size_t i;
    json_array_foreach(wanted->tasks, i, config) {
        json_array_append_new(tasks, json_pack("{sosO}", "id", task_id(name, i), "config", config));
    }
    return tasks;
}

struct reply herder_tasks(struct herder *herder, const char *name) {
    return read_connector(herder, name, describe_tasks);
}

static json_t *describe_unit(struct herder *herder, const char *name, int task) {
    json_t *stored = status_store_get(herder->statuses, name, task);
    const char *trace = member_text(stored, "trace");
    json_t *shown =
        !stored
            ? NULL
            : json_pack("{so*ssssss?ss*}", "id", task == CV_NONE ? NULL : json_integer(task),
                        "state", member_text(stored, "state"), "worker_id",
                        member_text(stored, "worker_id"), "version", member_text(stored, "version"),
                        "trace", trace && *trace ? trace : NULL);
    json_decref(stored);
    return shown;
}

struct reply herder_status(struct herder *herder, const char *name) {
    struct wanted wanted = config_store_get(herder->configs, name);
    json_t *connector = wanted.entry ? describe_unit(herder, name, CV_NONE) : NULL, *status = NULL;
    if (connector) {
        json_t *tasks = json_array();
        for (size_t i = 0; i < json_array_size(wanted.tasks); i++)
            json_array_append_new(tasks, describe_unit(herder, name, (int)i));
        status = json_pack("{sssososs}", "name", name, "connector", connector, "tasks", tasks,
                           "type", connector_type(herder, wanted.config));
    }
    wanted_release(&wanted);
    return status ? reply_done(status)
                  : reply_failure(OUTCOME_NOT_FOUND, "No status found for connector %s", name);
}

struct reply herder_topics(struct herder *herder, const char *name) {
    if (!herder->parts.site->worker->topic_tracking)
        return reply_failure(OUTCOME_FORBIDDEN, "Topic tracking is disabled.");
    return reply_done(
        json_pack("{s{so}}", name, "topics", status_store_topics(herder->statuses, name)));
}
