/* connector_settings.h - the settings that every connector has, besides its plugin's own. */
#ifndef WORKER_CONFIG_CONNECTOR_SETTINGS_H
#define WORKER_CONFIG_CONNECTOR_SETTINGS_H

#include <culvert/plugin.h>

/* A row, with what Connect's definitions also say about its place in a form. */
struct connector_setting {
    cv_setting row;    /* Binds a struct connector_config. */
    uint32_t kind;     /* CV_KIND_source or CV_KIND_sink; 0 for both. */
    int order;         /* In its group. */
    const char *width; /* Of its input field. */
    bool ours;         /* Not Java's, so REST lists it only in a configuration that sets it. */
};

/* In Java's order. Ends with a row without a name. */
extern const struct connector_setting connector_settings[];

static inline bool connector_setting_applies(const struct connector_setting *setting,
                                             const cv_plugin *connector) {
    return !setting->kind || setting->kind == connector->abi.kind;
}

#endif
