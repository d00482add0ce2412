/* discovery.c - has short-lived runners describe libraries, and remembers what they said. */
#include "worker/launcher/discovery.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/catalog/catalog.h"
#include "worker/launcher/job_names.h"
#include <pthread.h>
#include <stdlib.h>

/* The first look comes before the worker's own time limit is known. */
#define DISCOVER_TIMEOUT_MS 20000

struct discovery {
    struct launcher *launcher;
    struct site *site;
    cv_arena *arena;
    cv_list plugin_path;

    pthread_mutex_t refreshing; /* Guards these two. */
    json_t *libraries;          /* By path: {"stamp", "entries"}. */
    json_t *catalogs;           /* All so far, since other threads may be reading any. */

    pthread_mutex_t lock; /* Guards the rest, and is never held for long. */
    json_t *stamps;       /* Replaced, never changed. */
};

static json_t *describe(struct discovery *self, json_t *paths, cv_error *err) {
    return job_run(self->launcher, NULL, JOB_DISCOVER, json_pack("{so}", "libraries", paths),
                   DISCOVER_TIMEOUT_MS, err);
}

/* A library that crashes or hangs as it loads must not hide the others. */
static json_t *describe_all(struct discovery *self, json_t *paths) {
    cv_error err;
    json_t *all = json_array_size(paths) > 1 ? describe(self, json_incref(paths), &err) : NULL;
    if (all)
        return all;
    all = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        json_t *path = json_array_get(paths, i);
        json_t *entries = describe(self, json_pack("[O]", path), &err);
        if (!entries) {
            cv_wrap(&err, "%s", json_string_value(path));
            entries =
                json_pack("[{sOso}]", "library", path, "error", error_text_to_json(&err, " "));
        }
        json_array_extend(all, entries);
        json_decref(entries);
    }
    return all;
}

static void file_entry(const struct discovery *self, json_t *libraries, json_t *entry) {
    const char *path = member_text(entry, "library");
    json_t *before = json_object_get(json_object_get(self->libraries, path), "entries");
    json_t *entries = json_object_get(json_object_get(libraries, path), "entries");
    if (member_text(entry, "error")) {
        log_at(CATALOG_LOGGER, CV_LOG_WARN, "Skipped a library: %s", member_text(entry, "error"));
        const json_t *first = json_array_get(before, 0);
        json_object_set(entry, "held",
                        member_text(first, "error") ? json_object_get(first, "held") : before);
    } else if (self->libraries && json_array_size(entries) == 0) {
        log_at(CATALOG_LOGGER, CV_LOG_INFO, "Found a new or changed library: %s", path);
    }
    json_array_append(entries, entry);
}

/* A stamp is taken before the library is read, so that a change meanwhile is seen next time. */
static json_t *survey(struct discovery *self, const json_t *paths) {
    json_t *libraries = json_object(), *changed = json_array(), *each;
    size_t i;
    json_array_foreach(paths, i, each) {
        const char *path = json_string_value(each);
        json_t *stamp = catalog_stamp(path), *known = json_object_get(self->libraries, path);
        if (json_equal(stamp, json_object_get(known, "stamp"))) {
            json_object_set(libraries, path, known);
        } else {
            json_object_set_new(libraries, path, json_pack("{sOs[]}", "stamp", stamp, "entries"));
            json_array_append(changed, each);
        }
        json_decref(stamp);
    }
    json_t *entries = describe_all(self, changed);
    json_array_foreach(entries, i, each) { file_entry(self, libraries, each); }
    json_decref(entries);
    json_decref(changed);
    return libraries;
}

static void look(struct discovery *self) {
    json_t *stamps = json_object(), *library;
    json_t *paths = catalog_find_libraries(self->plugin_path, self->stamps, stamps);
    json_t *libraries = survey(self, paths);
    if (!json_equal(libraries, self->libraries)) {
        json_t *catalog = json_array();
        const char *path;
        json_object_foreach(libraries, path, library) {
            json_array_extend(catalog, json_object_get(library, "entries"));
        }
        json_array_append_new(self->catalogs, catalog);
        self->site->catalog = catalog;
    }
    json_decref(self->libraries);
    self->libraries = libraries;
    json_decref(paths);
    pthread_mutex_lock(&self->lock);
    json_decref(self->stamps);
    self->stamps = stamps;
    pthread_mutex_unlock(&self->lock);
}

void discovery_start(struct launcher *launcher, const cv_config *raw_worker, struct site *site) {
    struct discovery *self = site->discovery = cv_alloc(1, sizeof *self);
    *self = (struct discovery){.launcher = launcher,
                               .site = site,
                               .arena = cv_arena_new(),
                               .refreshing = PTHREAD_MUTEX_INITIALIZER,
                               .catalogs = json_array(),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    self->plugin_path = worker_plugin_path(raw_worker, self->arena);
    look(self);
}

void discovery_free(struct discovery *self) {
    if (!self)
        return;
    json_decref(self->stamps);
    json_decref(self->catalogs);
    json_decref(self->libraries);
    cv_arena_free(self->arena);
    free(self);
}

bool discovery_is_current(struct discovery *self) {
    pthread_mutex_lock(&self->lock);
    json_t *stamps = json_incref(self->stamps), *known;
    pthread_mutex_unlock(&self->lock);
    bool current = true;
    const char *path;
    json_object_foreach(stamps, path, known) {
        json_t *stamp = catalog_stamp(path);
        current &= json_equal(stamp, known) != 0;
        json_decref(stamp);
    }
    json_decref(stamps);
    return current;
}

void discovery_refresh(struct discovery *self) {
    pthread_mutex_lock(&self->refreshing);
    if (!discovery_is_current(self))
        look(self);
    pthread_mutex_unlock(&self->refreshing);
}
