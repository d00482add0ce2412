/* choice.h - finds the plugins that a configuration names. */
#ifndef WORKER_CONFIG_CHOICE_H
#define WORKER_CONFIG_CHOICE_H

#include "worker/config/connector_config.h"

/* A configuration that is being taken apart. */
struct review {
    const struct site *site;
    const cv_config *config;
    cv_arena *arena; /* Owns what a choice points to. */
    struct faults *faults;
};

/* CV_KEY, CV_VALUE and CV_HEADER, and the word that starts the settings of each. */
extern const uint32_t converter_parts[3];
const char *part_name(uint32_t part);

/* Loads the plugin that `setting` names, in the version that `version_setting` asks for. When only
 * the version is at fault it gives the newest, so that the plugin's settings can still be judged.
 */
const cv_plugin *plugin_choose(const struct review *review, uint32_t kinds, const char *setting,
                               const char *version_setting);
/* The transform or predicate under `prefix`: "transforms.a.". */
struct choice choice_of_alias(const struct review *review, uint32_t kind, const char *prefix);
/* As converter_choose. */
struct choice choice_of_converter(const struct review *review, const char *prefix, uint32_t part);

#endif
