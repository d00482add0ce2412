/* login_files.c - from the settings to a JAAS file, and from there to a file of passwords. */
#include "worker/config/login_files.h"

#include <culvert/jaas.h>

#define MODULE "PropertyFileLoginModule"

const char *login_jaas_path(cv_str setting, cv_arena *arena) {
    return setting.size > 0 ? setting.data : cv_jaas_default_file(arena);
}

const char *login_passwords_path(const char *path, cv_arena *arena, cv_error *err) {
    const cv_login *login;
    if (cv_jaas_read_entry(path, "KafkaConnect", arena, &login, err) != CV_OK)
        return NULL;
    const char *file = login ? cv_config_get(login->options, "file") : NULL;
    if (!login)
        cv_fail(err, CV_ERR_CONFIG, "%s has no KafkaConnect section", path);
    else if (strcmp(login->module, LOGIN_PACKAGE MODULE) != 0)
        cv_fail(err, CV_ERR_CONFIG, "login module %s in %s is not supported", login->module, path);
    else if (login->next)
        cv_fail(err, CV_ERR_CONFIG, "%s has a second login module, %s", path, login->next->module);
    else if (!file || !*file)
        cv_fail(err, CV_ERR_CONFIG, "the login module in %s has no file option", path);
    else
        return file;
    cv_hint(err,
            "Write: KafkaConnect { " LOGIN_PACKAGE MODULE " required file=\"/path/to/users\"; };");
    return NULL;
}

cv_list login_files(const cv_config *worker, cv_arena *arena) {
    cv_str setting = cv_str_trim(cv_cstr(cv_config_get(worker, "rest.jaas.file")));
    cv_str *paths = cv_arena_zero(arena, 2, sizeof *paths);
    paths[0] = cv_cstr(login_jaas_path(cv_str_copy(arena, setting), arena));
    if (paths[0].data)
        paths[1] = cv_cstr(login_passwords_path(paths[0].data, arena, &(cv_error){0}));
    return (cv_list){paths, (paths[0].data != NULL) + (paths[1].data != NULL)};
}
