/* libraries.c - finds the shared objects that may hold plugins. */
#include "worker/catalog/catalog.h"

#include "worker/base/log.h"
#include <fts.h>
#include <libgen.h>
#include <stdlib.h>

/* A folder on plugin.path, a folder per plugin inside it, and that one's lib folder. */
#define DEEPEST_LEVEL 3

char *catalog_bundled_folder(void) {
    char *program = realpath("/proc/self/exe", NULL);
    char *folder = cv_format("%s/lib/culvert/plugins", program ? dirname(dirname(program)) : "");
    free(program);
    return folder;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* `found` is keyed by real path, so that a library is listed once. */
static void search(const char *root, json_t *found) {
    char *const roots[] = {(char *)root, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL, by_name);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && entry->fts_level == DEEPEST_LEVEL) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS) {
            log_at(CATALOG_LOGGER, CV_LOG_INFO, "No plugins are taken from \"%s\": %s",
                   entry->fts_path, strerror(entry->fts_errno));
        } else if (entry->fts_info == FTS_F && cv_str_ends_with(cv_cstr(entry->fts_name), ".so")) {
            char *path = realpath(entry->fts_path, NULL);
            if (path)
                json_object_set_new(found, path, json_null());
            free(path);
        }
    }
    fts_close(tree);
}

json_t *catalog_find_libraries(cv_list plugin_path) {
    json_t *found = json_object();
    char *bundled = catalog_bundled_folder();
    search(bundled, found);
    free(bundled);
    for (size_t i = 0; i < plugin_path.count; i++)
        search(plugin_path.items[i].data, found);

    json_t *paths = json_array(), *unused;
    const char *path;
    json_object_foreach(found, path, unused) { json_array_append_new(paths, json_string(path)); }
    json_decref(found);
    return paths;
}
