/* library.c - loading shared objects, and taking in their descriptors. */
#include "plugins/sdk/host.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A descriptor as today's headers lay it out, with whatever its author's lacked zeroed. */
struct copy {
    union {
        cv_plugin plugin;
        cv_source source;
        cv_sink sink;
        cv_transform transform;
        cv_predicate predicate;
        cv_converter converter;
        cv_provider provider;
        cv_partitioner partitioner;
    } as;
    cv_connector connector;
};

static cv_status check_version(cv_abi abi, cv_error *err) {
    if (abi.major == 0) {
        cv_fail(err, CV_ERR_CONFIG, "a descriptor has no ABI version");
        return cv_hint(err, "Set its .abi with CV_ABI.");
    }
    if (abi.major != CV_ABI_MAJOR || abi.minor > CV_ABI_MINOR) {
        cv_fail(err, CV_ERR_CONFIG, "it was built for plugin ABI %d.%d, and this worker has %d.%d",
                abi.major, abi.minor, CV_ABI_MAJOR, CV_ABI_MINOR);
        return cv_hint(err, "Rebuild the plugin with this release's headers, or upgrade Culvert.");
    }
    return CV_OK;
}

static cv_status copy_connector(const cv_connector **connector, cv_connector *copy, cv_error *err) {
    if (!*connector)
        return CV_OK;
    cv_abi abi = (*connector)->abi;
    if (check_version(abi, err) != CV_OK)
        return CV_ERR_CONFIG;
    if (abi.kind != CV_KIND_connector || abi.size > sizeof *copy)
        return cv_fail(err, CV_ERR_CONFIG, "a connector's .abi is not CV_ABI(connector)");
    *connector = memcpy(copy, *connector, abi.size);
    return CV_OK;
}

static cv_status copy_descriptor(const cv_plugin *plugin, struct copy *copy, cv_error *err) {
    cv_abi abi = plugin->abi;
    if (check_version(abi, err) != CV_OK)
        return CV_ERR_CONFIG;
    if (abi.kind < CV_KIND_source || abi.kind >= CV_KIND_connector || abi.size < sizeof *plugin ||
        abi.size > sizeof copy->as)
        return cv_fail(err, CV_ERR_CONFIG, "a descriptor has the unknown kind %u or size %u",
                       abi.kind, abi.size);
    if (!plugin->name || !plugin->name[0] || !plugin->version)
        return cv_fail(err, CV_ERR_CONFIG, "a descriptor lacks its name or its version");
    memcpy(&copy->as, plugin, abi.size);
    if (abi.kind == CV_KIND_source)
        return copy_connector(&copy->as.source.connector, &copy->connector, err);
    if (abi.kind == CV_KIND_sink)
        return copy_connector(&copy->as.sink.connector, &copy->connector, err);
    return CV_OK;
}

cv_status cv_register(cv_registry *registry, const cv_plugin *plugin, cv_error *err) {
    struct copy *copy = cv_alloc(1, sizeof *copy);
    cv_status status = copy_descriptor(plugin, copy, err);
    if (status != CV_OK) {
        free(copy);
        return status;
    }
    registry->plugins = cv_realloc(registry->plugins, registry->count + 1, sizeof(cv_plugin *));
    registry->plugins[registry->count++] = &copy->as.plugin;
    return CV_OK;
}

static cv_status explain(const char *path, const char *reason, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "could not load plugin \"%s\": %s", path, reason);
    if (strstr(reason, "undefined symbol") || strstr(reason, "version `"))
        return cv_hint(err, "Link it with the library that has this, or build it on this system "
                            "with this release's headers.");
    if (!cv_str_starts_with(cv_cstr(reason), path))
        return cv_hint(err, "Install the library that it needs, or put that beside it and link the "
                            "plugin with -Wl,-rpath,'$ORIGIN'.");
    return cv_hint(err, "Check that it is readable, whole, and built for Linux on this processor.");
}

cv_status cvh_library_load(const char *path, cv_registry *registry, cv_error *err) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL); /* Never closed: its constructors ran. */
    if (!handle)
        return explain(path, dlerror(), err);
    cv_entry_fn *entry = (cv_entry_fn *)dlsym(handle, "cv_plugin_entry");
    if (!entry) {
        cv_fail(err, CV_ERR_CONFIG, "library \"%s\" does not export cv_plugin_entry", path);
        return cv_hint(err, "Add CV_EXPORT_PLUGINS to its source, or move it out of plugin.path.");
    }
    size_t count = registry->count;
    cv_fail(err, CV_ERR_CONFIG, "its cv_plugin_entry failed"); /* In case it does not say why. */
    if (entry(registry, err) == CV_OK)
        return CV_OK;
    while (registry->count > count)
        free((void *)registry->plugins[--registry->count]);
    err->status = CV_ERR_CONFIG;
    return cv_wrap(err, "could not load plugin \"%s\"", path);
}

const char *cvh_plugin_class(const cv_plugin *plugin) {
    return plugin->aliases && plugin->aliases[0] ? plugin->aliases[0] : plugin->name;
}
