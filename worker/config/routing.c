/* routing.c - finds a connector's partitioner, and reads start.from. */
#include "worker/config/routing.h"

#include "worker/base/keep.h"
#include "worker/catalog/catalog.h"
#include "worker/kafka/java_settings.h"
#include <culvert/text.h>
#include <strings.h>

#define PARTITIONER_SETTING "producer.override.partitioner.class"
/* In 1973. A smaller number is more likely seconds, or a date without its hyphens. */
#define FIRST_PLAUSIBLE_MS INT64_C(100000000000)

static void choose_partitioner(const struct review *review, struct connector_config *config) {
    const char *class = cv_config_get(review->config, PARTITIONER_SETTING);
    const struct java_setting *known = java_setting_find(CV_PRODUCER, "partitioner.class");
    if (!class || java_setting_is_harmless(known, class) ||
        !connector_uses_client(config, CV_PRODUCER))
        return;
    cv_error err;
    if (config->plugin->abi.kind == CV_KIND_sink) {
        faults_addf(review->faults, PARTITIONER_SETTING,
                    PARTITIONER_SETTING " is not supported for a dead letter queue. Remove it.");
    } else if (!catalog_find(review->site->catalog, KIND(CV_KIND_partitioner),
                             cv_str_copy(review->arena, cv_str_trim(cv_cstr(class))).data, NULL,
                             &err)) {
        faults_addf(review->faults, PARTITIONER_SETTING,
                    PARTITIONER_SETTING " is not supported: no partitioner on plugin.path is "
                                        "named %.300s. %s",
                    class, known->note);
    } else {
        config->partitioner = (struct choice){
            .plugin = plugin_choose(review, KIND(CV_KIND_partitioner), PARTITIONER_SETTING,
                                    "partitioner.plugin.version"),
            .config = keep_config(review->arena, cv_config_subset(review->config, "partitioner.")),
            .setting = PARTITIONER_SETTING,
            .prefix = "partitioner.",
        };
    }
}

static bool read_start(cv_str text, int64_t *at) {
    uint32_t found;
    *at = text.size == 0                           ? START_UNSET
          : strcasecmp(text.data, "earliest") == 0 ? START_EARLIEST
          : strcasecmp(text.data, "latest") == 0   ? START_LATEST
                                                   : 0;
    return *at != 0 || (cv_str_to_int64(text, at) && *at >= FIRST_PLAUSIBLE_MS) ||
           (cv_read_iso(text, CV_TIMESTAMP, at, &found) && *at >= 0);
}

void routing_review(const struct review *review, struct connector_config *config) {
    choose_partitioner(review, config);
    if (!read_start(config->start_from, &config->start_at))
        faults_addf(review->faults, "start.from",
                    "Invalid value %.300s for configuration start.from: Give earliest, latest, a "
                    "time such as 2024-05-01T12:00:00Z, or milliseconds since 1970.",
                    config->start_from.data);
}
