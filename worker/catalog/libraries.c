/* libraries.c - finds the shared objects that may hold plugins. */
#include "worker/catalog/catalog.h"

#include "worker/base/installed.h"
#include "worker/base/log.h"
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A folder on plugin.path, a folder per plugin inside it, and that one's lib folder. */
#define DEEPEST_LEVEL 3

char *catalog_bundled_folder(void) { return installed_path("/lib/culvert/plugins"); }

json_t *catalog_stamp(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return json_null();
    return json_pack("[IIIII]", (json_int_t)file.st_dev, (json_int_t)file.st_ino,
                     (json_int_t)file.st_size, (json_int_t)file.st_ctim.tv_sec,
                     (json_int_t)file.st_ctim.tv_nsec);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* `found` is keyed by real path, so that a library is listed once. A link that leads nowhere is
 * listed too, for its loading to say so. */
static void search(const char *root, const json_t *earlier, json_t *stamps, json_t *found) {
    char *const roots[] = {(char *)root, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL, by_name);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        bool is_library = (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE) &&
                          cv_str_ends_with(cv_cstr(entry->fts_name), ".so");
        if (entry->fts_info == FTS_D && entry->fts_level == DEEPEST_LEVEL) {
            fts_set(tree, entry, FTS_SKIP);
            continue;
        }
        if (is_library || entry->fts_info == FTS_D || entry->fts_info == FTS_NS)
            json_object_set_new_nocheck(stamps, entry->fts_path, catalog_stamp(entry->fts_path));
        if (is_library) {
            char *path = realpath(entry->fts_path, NULL);
            json_object_set_new(found, path ? path : entry->fts_path, json_null());
            free(path);
        } else if ((entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS) &&
                   !json_object_get(earlier, entry->fts_path)) {
            log_at(CATALOG_LOGGER, CV_LOG_INFO, "No plugins are taken from \"%s\": %s",
                   entry->fts_path, strerror(entry->fts_errno));
        }
    }
    fts_close(tree);
}

json_t *catalog_find_libraries(cv_list plugin_path, const json_t *earlier, json_t *stamps) {
    json_t *found = json_object();
    char *bundled = catalog_bundled_folder();
    search(bundled, earlier, stamps, found);
    free(bundled);
    for (size_t i = 0; i < plugin_path.count; i++)
        search(plugin_path.items[i].data, earlier, stamps, found);

    json_t *paths = json_array(), *unused;
    const char *path;
    json_object_foreach(found, path, unused) { json_array_append_new(paths, json_string(path)); }
    json_decref(found);
    return paths;
}
