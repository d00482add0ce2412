/* load.c - loads libraries into a runner, each one once. */
#include "worker/catalog/catalog.h"

#include "plugins/sdk/host.h"
#include "worker/base/config_json.h"
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cv_cache *loaded; /* A cv_registry by path. */

static const cv_registry *load(const char *library, cv_error *err) {
    pthread_mutex_lock(&lock);
    if (!loaded)
        loaded = cv_cache_new(0, NULL);
    cv_registry *registry = cv_cache_get(loaded, cv_cstr(library));
    if (!registry) {
        registry = cv_alloc(1, sizeof *registry);
        if (cvh_library_load(library, registry, err) == CV_OK) {
            cv_cache_put(loaded, cv_cstr(library), registry);
        } else {
            free(registry);
            registry = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return registry;
}

json_t *catalog_entry(const cv_plugin *plugin, const char *library) {
    json_t *aliases = json_array();
    for (const char *const *alias = plugin->aliases; alias && *alias; alias++)
        json_array_append_new(aliases, json_string(*alias));
    json_t *entry = json_pack("{sisssssoss?ss}", "kind", (int)plugin->abi.kind, "class",
                              cvh_plugin_class(plugin), "name", plugin->name, "aliases", aliases,
                              "version", plugin->version, "library", library);
    if (plugin->abi.kind == CV_KIND_converter)
        json_object_set_new(entry, "parts", json_integer(((const cv_converter *)plugin)->parts));
    return entry;
}

json_t *catalog_describe(const char *library) {
    cv_error err;
    const cv_registry *registry = load(library, &err);
    if (!registry)
        return json_pack("[{ssso}]", "library", library, "error", error_text_to_json(&err, " "));
    json_t *entries = json_array();
    for (size_t i = 0; i < registry->count; i++)
        json_array_append_new(entries, catalog_entry(registry->plugins[i], library));
    return entries;
}

const cv_plugin *catalog_load(const json_t *catalog, uint32_t kinds, const char *name,
                              const char *version, cv_error *err) {
    const json_t *entry = catalog_find(catalog, kinds, name, version, err);
    const cv_registry *registry = entry ? load(member_text(entry, "library"), err) : NULL;
    if (!registry)
        return NULL;
    const cv_plugin *found = NULL;
    for (size_t i = 0; i < registry->count; i++) {
        const cv_plugin *plugin = registry->plugins[i];
        if (plugin->abi.kind != member_integer(entry, "kind") ||
            !member_is(entry, "class", cvh_plugin_class(plugin)))
            continue;
        /* The version differs when the library has been replaced since the catalog was made. */
        if (!found || (plugin->version && member_is(entry, "version", plugin->version)))
            found = plugin;
    }
    if (!found) {
        cv_fail(err, CV_ERR_CONFIG, "library \"%s\" no longer holds %s",
                member_text(entry, "library"), member_text(entry, "class"));
        cv_hint(err, "It has just been replaced. Try again.");
    }
    return found;
}
