/* own_files.c - the files that belong to the worker. They are looked up at each check, since links
 * move when a secret is rotated, and the offset file is replaced at each commit. */
#include "worker/config/own_files.h"
#include "worker/base/config_json.h"
#include "worker/catalog/catalog.h"
#include "worker/config/login_files.h"
#include "worker/config/offset_file_names.h"
#include "worker/config/placeholders.h"

#include <culvert/jaas.h>
#include <stdlib.h>

/* Whether `path` is the file or folder `own`, which may be NULL, or lies inside it. */
static bool is(const struct real_path *path, const char *own) {
    struct real_path real;
    return own && *own && path_resolve(own, &real) && path_is_within(path, &real);
}

static bool is_settings(const struct site *site, const struct real_path *path) {
    for (size_t i = 0; i < json_array_size(site->connector_files); i++)
        if (is(path, json_string_value(json_array_get(site->connector_files, i))))
            return true;
    return is(path, site->worker->file);
}

static bool is_offsets(const struct site *site, const struct real_path *path, cv_arena *arena) {
    struct real_path file;
    if (!site->worker->offset_file.data || !path_resolve(site->worker->offset_file.data, &file))
        return false;
    const char *drafts = cv_str_format(arena, "%s" DRAFT_MARK, file.text).data;
    const char *notes = cv_str_format(arena, "%s" NOTES_ENDING, file.text).data;
    return path_is_within(path, &file) || cv_str_starts_with(cv_cstr(path->text), drafts) ||
           cv_str_starts_with(cv_cstr(path->text), notes);
}

static bool is_named_by_login(const struct real_path *path, const cv_login *login) {
    static const char *const options[] = {"keyTab", "ticketCache", "file",
                                          "ssl.truststore.location"};
    for (; login; login = login->next)
        for (size_t i = 0; i < CV_COUNT(options); i++)
            if (is(path, cv_config_get(login->options, options[i])))
                return true;
    return false;
}

/* Goes by the key's ending, so that it covers every client's and converter's prefix. */
static bool is_named_by_setting(const struct real_path *path, cv_str key, cv_str value,
                                cv_arena *arena) {
    if (cv_str_ends_with(key, ".location") || cv_str_ends_with(key, ".file") ||
        cv_str_ends_with(key, ".keytab"))
        return is(path, value.data);
    if (cv_str_ends_with(key, ".url") && cv_str_starts_with(value, "file:"))
        return is(path, value.data + strlen("file:"));
    const cv_login *login;
    cv_error ignored; /* The client that uses it reports a mistake. */
    return cv_str_ends_with(key, "sasl.jaas.config") &&
           cv_jaas_parse(value, arena, &login, &ignored) == CV_OK && is_named_by_login(path, login);
}

static bool is_credentials(const struct site *site, const struct real_path *path, bool provider,
                           cv_arena *arena) {
    const cv_config *all = site->worker->all;
    for (size_t i = 0; i < cv_config_count(all); i++) {
        cv_str key = cv_cstr(cv_config_key_at(all, i));
        cv_str value = cv_str_copy(arena, cv_str_trim(cv_cstr(cv_config_value_at(all, i))));
        if (cv_str_starts_with(key, PROVIDED_FILES_PREFIX)
                ? !provider && is(path, value.data)
                : is_named_by_setting(path, key, value, arena))
            return true;
    }
    cv_list logins = login_files(all, arena);
    for (size_t i = 0; i < logins.count; i++)
        if (is(path, logins.items[i].data))
            return true;
    const char *login_file = cv_jaas_default_file(arena);
    const cv_login *client;
    cv_error ignored; /* The client that uses it reports a mistake. */
    return is(path, login_file) ||
           (login_file &&
            cv_jaas_read_entry(login_file, "KafkaClient", arena, &client, &ignored) == CV_OK &&
            is_named_by_login(path, client));
}

/* A new library in any folder on the loader's search path could be run, wherever that folder is. */
static bool is_library_name(const char *path) {
    cv_str name = cv_cstr(path);
    while (name.size > 0 && strchr("0123456789.", name.data[name.size - 1]))
        name.size--;
    return cv_str_ends_with(name, ".so");
}

static bool is_code(const struct site *site, const struct real_path *path) {
    cv_list folders = site->worker->plugin_path;
    for (size_t i = 0; i < folders.count; i++)
        if (is(path, folders.items[i].data))
            return true;
    /* A library may have another name outside its folder: a hard link, or a link's target. */
    for (size_t i = 0; i < json_array_size(site->catalog); i++)
        if (is(path, member_text(json_array_get(site->catalog, i), "library")))
            return true;
    char *bundled = catalog_bundled_folder();
    bool found = is(path, bundled) || is(path, "/proc/self/exe") || is_library_name(path->text);
    free(bundled);
    return found;
}

const char *own_file_kind(const struct site *site, const struct real_path *path, bool provider) {
    cv_arena *arena = cv_arena_new();
    const char *kind = NULL;
    if (path->via_proc)
        kind = "a way into the worker's processes through /proc";
    else if (is_settings(site, path))
        kind = "one of the worker's own configuration files";
    else if (is_offsets(site, path, arena))
        kind = "part of the worker's own offset store";
    else if (is_credentials(site, path, provider, arena))
        kind = "one of the worker's own key stores or credential files";
    else if (is_code(site, path))
        kind = "a place for the worker's own plugins or libraries";
    cv_arena_free(arena);
    return kind;
}
