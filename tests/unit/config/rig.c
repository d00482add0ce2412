/* rig.c - a worker's site in a test's folder. */
#include "tests/unit/config/rig.h"
#include "worker/catalog/catalog.h"
#include "worker/config/files.h"
#include "worker/config/placeholders.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void release_json(void *json) { json_decref(json); }
static void release_config(void *config) { cv_config_free(config); }
static void release_worker(void *worker) { worker_config_free(worker); }

static void require(bool done, const char *what) {
    if (!done) {
        fprintf(stderr, "could not set the test up: %s\n", what);
        abort();
    }
}

struct rig *rig_new(cv_test *t) {
    struct rig *rig = cv_arena_zero(t->arena, 1, sizeof *rig);
    rig->t = t;
    rig->folder = cv_test_folder(t);
    return rig;
}

const char *rig_text(const struct rig *rig, const char *text) {
    cv_str out = cv_cstr(""), part;
    for (cv_str rest = cv_cstr(text); cv_str_split(&rest, '@', &part);)
        out = cv_str_format(rig->t->arena, "%s%.*s%s", out.data, CV_STR_ARG(part),
                            rest.data ? rig->folder : "");
    return out.data;
}

cv_config *rig_config(const struct rig *rig, const char *properties) {
    cv_config *config = cv_config_new();
    cv_arena_defer(rig->t->arena, release_config, config);
    cv_error err;
    require(cv_properties_parse(cv_cstr(rig_text(rig, properties)), config, NULL, &err) == CV_OK,
            err.message);
    return config;
}

static const char *prepare(const struct rig *rig, const char *path) {
    path = rig_text(rig, path);
    for (const char *slash = path + strlen(rig->folder); (slash = strchr(slash + 1, '/'));)
        mkdir(cv_str_copy(rig->t->arena, cv_str_of(path, slash - path)).data, 0700);
    return path;
}

const char *rig_write(const struct rig *rig, const char *path, cv_str content) {
    path = prepare(rig, path);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(content.data, 1, content.size, file) == content.size &&
                fclose(file) == 0,
            path);
    return path;
}

void rig_link(const struct rig *rig, const char *path, const char *target) {
    require(symlink(rig_text(rig, target), prepare(rig, path)) == 0, path);
}

static json_t *find_plugins(void) {
    json_t *catalog = json_array(), *libraries = catalog_find_libraries((cv_list){0}, NULL, NULL);
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        json_t *entries = catalog_describe(json_string_value(json_array_get(libraries, i)));
        json_array_extend(catalog, entries);
        json_decref(entries);
    }
    json_decref(libraries);
    return catalog;
}

void rig_start(struct rig *rig, const char *settings) {
    cv_arena *arena = rig->t->arena;
    cv_str text = cv_str_format(arena,
                                "bootstrap.servers=localhost:9092\nkey.converter=StringConverter\n"
                                "value.converter=JsonConverter\nfile.allowed.paths=@\n"
                                "offset.storage.file.filename=@/offsets\n%s",
                                settings);
    const char *path = rig_write(rig, "@/worker.properties", cv_cstr(rig_text(rig, text.data)));
    json_t *catalog = find_plugins();
    json_t *connector_files = json_pack("[s]", rig_text(rig, "@/connector.properties"));
    cv_config *raw, *resolved;
    cv_error err;
    require(worker_file_read(path, &raw, &err) == CV_OK, err.message);
    require(placeholders_resolve_worker(catalog, raw, &resolved, &err) == CV_OK, err.message);
    struct worker_config *worker = worker_config_new(path, resolved, false, &err);
    require(worker, err.message);
    cv_config_free(raw);
    cv_config_free(resolved);
    cv_arena_defer(arena, release_json, catalog);
    cv_arena_defer(arena, release_json, connector_files);
    cv_arena_defer(arena, release_worker, worker);
    rig->site =
        (struct site){.worker = worker, .catalog = catalog, .connector_files = connector_files};
}
