/* catalog.h - which plugins are installed, and in which libraries.
 *
 * A catalog is a JSON array, so that the supervisor can hold it and send it to runners without
 * loading any plugin. An entry is {"kind", "class", "name", "aliases", "version", "library"}, and
 * "parts" for a converter. The kind is a CV_KIND_ number, and the version may be null. A library
 * that could not be loaded is {"library", "error"}, with "held", its entries when it last could. */
#ifndef WORKER_CATALOG_CATALOG_H
#define WORKER_CATALOG_CATALOG_H

#include <culvert/plugin.h>
#include <jansson.h>

#define CATALOG_LOGGER "culvert.plugins"
/* How both Java and we begin to say that a plugin is not installed. */
#define CATALOG_NO_CLASS "Failed to find any class"

/* A set of kinds to search, such as KIND(CV_KIND_transform). */
#define KIND(kind) (1U << (kind))
#define KIND_CONNECTORS (KIND(CV_KIND_source) | KIND(CV_KIND_sink))
#define KIND_ANY (~0U)

/* The folder of the bundled plugins, found from the running program. Free it. */
char *catalog_bundled_folder(void);
/* The paths of the bundled libraries, then of those under the folders in `plugin_path`. `stamps`
 * gets one for each path that the result depends on. A folder that cannot be read is logged, unless
 * `earlier` stamps know of it. Both may be NULL. */
json_t *catalog_find_libraries(cv_list plugin_path, const json_t *earlier, json_t *stamps);
/* A value that differs once the file or folder at `path` has been changed or replaced. */
json_t *catalog_stamp(const char *path);

/* The entry that answers to a full class name, a simple one, or one without its kind's suffix. A
 * `version` is exact or a Maven range; NULL means the newest. Otherwise NULL, with a CONFIG error
 * that starts with Java's words and suggests the nearest name. */
const json_t *catalog_find(const json_t *catalog, uint32_t kinds, const char *name,
                           const char *version, cv_error *err);

/* The rest runs plugin code, so only runners may call it. Any thread may. */

json_t *catalog_entry(const cv_plugin *plugin, const char *library);
/* Loads a library and returns its entries. */
json_t *catalog_describe(const char *library);
/* catalog_find, and then the descriptor, loading its library if need be. */
const cv_plugin *catalog_load(const json_t *catalog, uint32_t kinds, const char *name,
                              const char *version, cv_error *err);

#endif
