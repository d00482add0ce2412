/* upgrades.c - sees to it that a unit which starts gets the plugins that are on disk now. */
#include "worker/herder/local.h"

#include "worker/launcher/discovery.h"

const json_t *herder_catalog(struct herder *herder) {
    discovery_refresh(herder->parts.site->discovery);
    return herder->parts.site->catalog;
}

static void rediscover(void *herder, json_t *unused) {
    herder_catalog(herder);
    herder_post(herder, json_pack("{ss}", "type", "plugins"));
}

enum upgrade upgrade_needed(struct herder *herder, const struct local *local) {
    const struct site *site = herder->parts.site;
    /* A look that has just ended is trusted, since a folder may never stop changing. */
    if (herder->plugins == PLUGINS_UNCHECKED && !discovery_is_current(site->discovery)) {
        herder->plugins = PLUGINS_AWAITED;
        crew_start(herder->errands, rediscover, herder, NULL);
    }
    return herder->plugins == PLUGINS_AWAITED                  ? UPGRADE_AWAITED
           : local->channel && local->catalog != site->catalog ? UPGRADE_RUNNER
                                                               : UPGRADE_NONE;
}
