/* guard.c - what a configuration that came over REST may touch on this machine. */
#include "worker/config/guard.h"
#include "worker/config/lists.h"
#include "worker/config/own_files.h"
#include "worker/config/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

/* Also true of what holds one, such as the root. */
static bool is_home(const struct real_path *folder) {
    const char *const homes[] = {getenv("HOME"), "/root", "/home"};
    struct real_path home;
    for (size_t i = 0; i < CV_COUNT(homes); i++)
        if (homes[i] && *homes[i] && path_resolve(homes[i], &home) && path_is_within(&home, folder))
            return true;
    return fnmatch("/home/*", folder->text, FNM_PATHNAME) == 0;
}

cv_list guard_default_paths(cv_arena *arena) {
    cv_str *items = cv_arena_zero(arena, 2, sizeof *items);
    size_t count = 0;
    const char *temporary = getenv("TMPDIR");
    items[count++] = cv_str_copy(arena, cv_cstr(temporary && *temporary ? temporary : "/tmp"));
    struct real_path working;
    if (path_resolve(".", &working) && !is_home(&working))
        items[count++] = cv_str_copy(arena, cv_cstr(working.text));
    return (cv_list){items, count};
}

static cv_status check_allowed(const struct site *site, const char *path,
                               const struct real_path *real, cv_error *err) {
    cv_list allowed = site->worker->allowed_paths;
    struct real_path folder;
    for (size_t i = 0; i < allowed.count; i++)
        if (path_resolve(allowed.items[i].data, &folder) && path_is_within(real, &folder))
            return CV_OK;
    cv_arena *arena = cv_arena_new();
    cv_fail(err, CV_ERR_CONFIG, "\"%s\" leads outside the worker's file.allowed.paths (%s)", path,
            allowed.count ? list_join(allowed, ", ", arena) : "none");
    cv_arena_free(arena);
    return cv_hint(err, "Choose a path in there, add its folder to file.allowed.paths in the "
                        "worker's file, or give the connector on the command line.");
}

static cv_status check(const struct site *site, const char *path, bool provider, bool own_limits,
                       cv_error *err) {
    struct real_path real;
    if (!path_resolve(path, &real))
        return cv_fail(err, CV_ERR_CONFIG,
                       "could not check \"%.200s\" against file.allowed.paths: %s", path,
                       strerror(errno));
    if (!own_limits && check_allowed(site, path, &real, err) != CV_OK)
        return err->status;
    const char *what = own_file_kind(site, &real, provider);
    if (!what)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG,
            "\"%s\" is %s, which a connector created over REST may not use, even under "
            "file.allowed.paths",
            path, what);
    return cv_hint(err, "Choose another file.");
}

cv_status guard_check_path(const struct site *site, const char *path, cv_error *err) {
    return check(site, path, false, false, err);
}

cv_status guard_check_provided(const struct site *site, const char *path, bool own_limits,
                               cv_error *err) {
    return check(site, path, true, own_limits, err);
}

static cv_str without_final_slash(cv_str address) {
    return cv_str_of(address.data, address.size - cv_str_ends_with(address, "/"));
}

/* Whether the worker's file gives `address` for a setting of this name, under any prefix. */
static bool worker_names(const cv_config *worker, const char *setting, cv_str address,
                         cv_arena *arena) {
    const char *suffix = cv_str_format(arena, ".%s", setting).data;
    for (size_t i = 0; i < cv_config_count(worker); i++) {
        cv_str key = cv_cstr(cv_config_key_at(worker, i));
        if (!cv_str_is(key, setting) && !cv_str_ends_with(key, suffix))
            continue;
        cv_list known = list_parse(cv_config_value_at(worker, i), arena);
        for (size_t k = 0; k < known.count; k++)
            if (cv_str_equal(without_final_slash(known.items[k]), without_final_slash(address)))
                return true;
    }
    return false;
}

const char *guard_inherit(const struct site *site, const cv_config *config, bool trusted,
                          const char *key, const char *destination) {
    const char *credential = key ? cv_config_get(site->worker->all, key) : "";
    if (trusted)
        return credential;
    cv_arena *arena = cv_arena_new();
    cv_list addresses = list_parse(cv_config_get(config, destination), arena);
    for (size_t i = 0; i < addresses.count && credential; i++)
        if (!worker_names(site->worker->all, destination, addresses.items[i], arena))
            credential = NULL;
    cv_arena_free(arena);
    return credential;
}
