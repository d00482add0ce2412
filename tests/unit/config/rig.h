/* rig.h - a worker's site in a test's folder, with the bundled plugins. In every text, @ stands for
 * that folder. The test owns whatever these return. */
#ifndef TESTS_UNIT_CONFIG_RIG_H
#define TESTS_UNIT_CONFIG_RIG_H

#include "tests/unit/support/test.h"
#include "worker/config/worker_config.h"

#define PROVIDERS                                                                                  \
    "config.providers=file,dir,env\n"                                                              \
    "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider\n"     \
    "config.providers.dir.class=DirectoryConfigProvider\n"                                         \
    "config.providers.env.class=EnvVar\n"

struct rig {
    cv_test *t;
    const char *folder;
    struct site site;
};

struct rig *rig_new(cv_test *t);
/* Sets up `site` from @/worker.properties: the required settings, file.allowed.paths=@, and then
 * `settings`. The command line names @/connector.properties. */
void rig_start(struct rig *rig, const char *settings);

const char *rig_text(const struct rig *rig, const char *text);
cv_config *rig_config(const struct rig *rig, const char *properties);
/* Creates the folders on the way, and returns the path. */
const char *rig_write(const struct rig *rig, const char *path, cv_str content);
void rig_link(const struct rig *rig, const char *path, const char *target);

#endif
