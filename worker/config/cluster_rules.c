/* cluster_rules.c - exactly-once that is asked for but cannot be had, and names that clash. */
#include "worker/config/cluster_rules.h"

#include "plugins/sdk/host.h"
#include <stdlib.h>

static uint32_t capabilities(const struct trial *trial, const struct connector_config *config,
                             const char *key) {
    const cv_connector *connector = ((const cv_source *)config->plugin)->connector;
    if (!connector || !connector->capabilities)
        return 0;
    struct cvh_place place = {
        .connector = trial->connector, .number = CV_NONE, .trusted = trial->trusted};
    cv_task *task = cvh_task_new(config->plugin, config->resolved, &place);
    uint32_t flags = 0;
    cv_error err;
    if (connector->capabilities(task, &flags, &err) != CV_OK)
        faults_add(trial->faults, key, &err);
    cvh_task_free(task);
    return flags;
}

static void check_source(const struct trial *trial, const struct connector_config *config) {
    static const char support[] = "exactly.once.support", boundary[] = "transaction.boundary";
    const struct cluster_config *cluster = trial->site->worker->cluster;
    if (config->exactly_once == EXACTLY_ONCE_REQUIRED &&
        cluster->exactly_once != EXACTLY_ONCE_ENABLED)
        faults_addf(trial->faults, support,
                    "This worker does not have exactly-once source support enabled. Set "
                    "exactly.once.source.support=enabled on every worker.");
    if (config->exactly_once == EXACTLY_ONCE_REQUIRED &&
        !(capabilities(trial, config, support) & CV_EXACTLY_ONCE))
        faults_addf(
            trial->faults, support,
            "The connector does not support exactly-once semantics with the provided configuration.");
    if (config->boundary == BOUNDARY_CONNECTOR &&
        !(capabilities(trial, config, boundary) & CV_OWN_TRANSACTIONS))
        faults_addf(trial->faults, boundary,
                    "The connector does not support connector-defined transaction boundaries with "
                    "the given configuration. Use poll or interval.");
    if (cv_str_equal(config->offsets_topic, cluster->configs.name) ||
        cv_str_equal(config->offsets_topic, cluster->statuses.name))
        faults_addf(
            trial->faults, "offsets.storage.topic",
            "offsets.storage.topic names the cluster's config or status topic. Choose another.");
}

static void check_sink(const struct trial *trial, const struct connector_config *config) {
    static const char key[] = "consumer.override.group.id";
    const char *own = cv_config_get(config->resolved, key);
    char *group = own ? cv_strdup(cv_str_trim(cv_cstr(own)))
                      : cv_format("connect-%.*s", CV_STR_ARG(config->name));
    if (cv_str_is(trial->site->worker->cluster->group, group))
        faults_addf(trial->faults, own ? key : "name",
                    "Consumer group %s conflicts with Connect worker group %s. Choose another.",
                    group, group);
    free(group);
}

void cluster_rules_check(const struct trial *trial, const struct connector_config *config) {
    if (trial->site->worker->cluster)
        (trial->sink ? check_sink : check_source)(trial, config);
}
