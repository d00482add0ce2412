/* files.c - the providers that read files: ${file:PATH:KEY} takes a key of a properties file, and
 * ${directory:FOLDER:NAME} all of a file. */
#include "providers.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 4 << 20 };

struct files {
    cv_list allowed;
    cv_cache *parsed; /* Path to cv_config. An instance serves one configuration, so none is old. */
};

static const cv_setting settings[] = {
    {CV_BIND("allowed.paths", struct files, allowed), .repeats = true,
     .doc =
         "The files and folders that may be read. Unset, connectors created over REST are held to file.allowed.paths."},
};

static bool lies_under(const char *real, const char *allowed) {
    char root[PATH_MAX];
    if (!realpath(allowed, root))
        return false;
    size_t size = strlen(root);
    return strncmp(real, root, size) == 0 && (size == 1 || real[size] == '/' || !real[size]);
}

static cv_status check_path(const struct files *self, cv_task *task, const char *path,
                            cv_error *err) {
    bool allowed = self->allowed.count == 0;
    char real[PATH_MAX];
    if (!allowed && realpath(path, real))
        for (size_t i = 0; i < self->allowed.count && !allowed; i++)
            allowed = lies_under(real, self->allowed.items[i].data);
    if (allowed)
        return cv_task_check_path(task, path, err);
    /* One message for both, so that it does not tell which files exist elsewhere. */
    cv_fail(err, CV_ERR_CONFIG, "\"%s\" does not exist, or is outside %sallowed.paths", path,
            cv_task_prefix(task));
    return cv_hint(err, "Correct the path, or add its folder to that setting of the worker.");
}

static void release_config(void *config) { cv_config_free(config); }

static cv_status file_start(void *state, cv_task *task, cv_error *err) {
    struct files *self = state;
    self->parsed = cv_cache_new(16, release_config);
    return CV_OK;
}

static cv_status file_load(const char *path, cv_config *config, cv_error *err) {
    cv_buffer text = {0};
    cv_status status = cv_buffer_read_file(&text, path, MAX_FILE_BYTES, err);
    if (status == CV_OK && cv_properties_parse(cv_buffer_str(&text), config, NULL, err) != CV_OK)
        status = cv_wrap(err, "%s", path);
    cv_buffer_free(&text);
    return status;
}

static cv_status file_get(void *state, cv_task *task, const char *path, const char *key,
                          cv_arena *arena, cv_str *value, cv_error *err) {
    struct files *self = state;
    if (!*path)
        return CV_OK;
    cv_cache_trim(self->parsed);
    cv_config *config = cv_cache_get(self->parsed, cv_cstr(path));
    if (!config) {
        if (check_path(self, task, path, err) != CV_OK)
            return err->status;
        config = cv_config_new();
        if (file_load(path, config, err) != CV_OK) {
            cv_config_free(config);
            return err->status;
        }
        cv_cache_put(self->parsed, cv_cstr(path), config);
    }
    *value = cv_str_copy(arena, cv_cstr(cv_config_get(config, key)));
    return CV_OK;
}

static void file_stop(void *state, cv_task *task) {
    struct files *self = state;
    cv_cache_free(self->parsed);
}

static cv_status directory_get(void *state, cv_task *task, const char *path, const char *key,
                               cv_arena *arena, cv_str *value, cv_error *err) {
    if (!*path || strchr(key, '/'))
        return CV_OK;
    const char *file = cv_str_format(arena, "%s/%s", path, key).data;
    struct stat info;
    bool exists = stat(file, &info) == 0 && S_ISREG(info.st_mode);
    if (check_path(state, task, exists ? file : path, err) != CV_OK)
        return err->status;
    if (!exists)
        return CV_OK;
    cv_buffer text = {0};
    cv_status status = cv_buffer_read_file(&text, file, MAX_FILE_BYTES, err);
    if (status == CV_OK)
        *value = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return status;
}

const cv_provider file_provider = {
    .plugin = {.abi = CV_ABI(provider),
               .name = "FileConfigProvider",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(PROVIDER_PACKAGE "FileConfigProvider"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct files)},
    .start = file_start,
    .get = file_get,
    .stop = file_stop,
};

const cv_provider directory_provider = {
    .plugin = {.abi = CV_ABI(provider),
               .name = "DirectoryConfigProvider",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(PROVIDER_PACKAGE "DirectoryConfigProvider"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct files)},
    .get = directory_get,
};
