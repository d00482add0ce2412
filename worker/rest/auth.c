/* auth.c - from rest.extension.classes to a JAAS file, and from there to a file of passwords. */
#include "worker/rest/auth.h"
#include "worker/rest/rest.h"
#include <culvert/jaas.h>
#include <culvert/text.h>
#include <gnutls/gnutls.h>
#include <stdlib.h>
#include <strings.h>

#define PACKAGE "org.apache.kafka.connect.rest.basic.auth.extension."
#define EXTENSION "BasicAuthSecurityRestExtension"
#define MODULE "PropertyFileLoginModule"
#define JAVA_OPTION "-Djava.security.auth.login.config="

enum { FILE_MAX_BYTES = 1 << 20 };

/* NULL when nothing names one. */
static const char *jaas_path(cv_str setting, cv_arena *arena) {
    return setting.size > 0 ? setting.data : cv_jaas_default_file(arena);
}

/* The password file that the JAAS file at `path` names; NULL after an error. */
static const char *passwords_path(const char *path, cv_arena *arena, cv_error *err) {
    const cv_login *login;
    if (cv_jaas_read_entry(path, "KafkaConnect", arena, &login, err) != CV_OK)
        return NULL;
    const char *file = login ? cv_config_get(login->options, "file") : NULL;
    if (!login)
        cv_fail(err, CV_ERR_CONFIG, "%s has no KafkaConnect section", path);
    else if (strcmp(login->module, PACKAGE MODULE) != 0)
        cv_fail(err, CV_ERR_CONFIG, "login module %s in %s is not supported", login->module, path);
    else if (login->next)
        cv_fail(err, CV_ERR_CONFIG, "%s has a second login module, %s", path, login->next->module);
    else if (!file || !*file)
        cv_fail(err, CV_ERR_CONFIG, "the login module in %s has no file option", path);
    else
        return file;
    cv_hint(err, "Write: KafkaConnect { " PACKAGE MODULE " required file=\"/path/to/users\"; };");
    return NULL;
}

static void release_users(void *users) { cv_config_free(users); }

static cv_status read_users(const char *path, cv_arena *arena, const cv_config **out,
                            cv_error *err) {
    cv_config *users = cv_config_new();
    cv_arena_defer(arena, release_users, users);
    *out = users;
    cv_buffer text = {0};
    cv_status status = cv_buffer_read_file(&text, path, FILE_MAX_BYTES, err);
    if (status == CV_OK && cv_properties_parse(cv_buffer_str(&text), users, NULL, err) != CV_OK)
        status = cv_wrap(err, "%s", path);
    cv_buffer_free(&text);
    if (status != CV_OK || cv_config_count(users) > 0)
        return status;
    cv_fail(err, CV_ERR_CONFIG, "%s lists no users", path);
    return cv_hint(err, "Add a line such as `alice: her-password`.");
}

static cv_status check_extensions(const struct rest_config *config, cv_error *err) {
    for (size_t i = 0; i < config->extensions.count; i++) {
        cv_str class = config->extensions.items[i];
        if (cv_str_is(class, PACKAGE EXTENSION) || cv_str_is(class, EXTENSION))
            continue;
        cv_fail(err, CV_ERR_CONFIG, "%s in rest.extension.classes is not supported", class.data);
        return cv_hint(err, "Remove it. The only extension is " PACKAGE EXTENSION ".");
    }
    if (config->extensions.count > 0 || config->jaas_file.size == 0)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "rest.jaas.file is set, but basic authentication is off");
    return cv_hint(err, "Set rest.extension.classes=" PACKAGE EXTENSION ".");
}

cv_status auth_load(const struct rest_config *config, cv_arena *arena, const cv_config **users,
                    cv_error *err) {
    *users = NULL;
    if (check_extensions(config, err) != CV_OK)
        return err->status;
    if (config->extensions.count == 0)
        return CV_OK;
    const char *path = jaas_path(config->jaas_file, arena);
    if (!path) {
        cv_fail(err, CV_ERR_CONFIG, "basic authentication has no JAAS file");
        return cv_hint(err, "Set rest.jaas.file, or put " JAVA_OPTION "FILE in KAFKA_OPTS.");
    }
    path = passwords_path(path, arena, err);
    if (!path || read_users(path, arena, users, err) != CV_OK)
        return cv_wrap(err, "basic authentication");
    return CV_OK;
}

cv_list rest_login_files(const cv_config *worker, cv_arena *arena) {
    cv_str setting = cv_str_trim(cv_cstr(cv_config_get(worker, "rest.jaas.file")));
    cv_str *paths = cv_arena_zero(arena, 2, sizeof *paths);
    paths[0] = cv_cstr(jaas_path(cv_str_copy(arena, setting), arena));
    if (paths[0].data)
        paths[1] = cv_cstr(passwords_path(paths[0].data, arena, &(cv_error){0}));
    return (cv_list){paths, (paths[0].data != NULL) + (paths[1].data != NULL)};
}

static bool knows_password(const cv_config *users, const struct exchange *exchange) {
    static const char scheme[] = "Basic ";
    const char *header = request_header(exchange, "Authorization");
    cv_str password, user;
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0 ||
        !cv_read_base64(exchange->arena, cv_str_trim(cv_cstr(header + strlen(scheme))),
                        &password) ||
        !cv_str_split(&password, ':', &user) || !password.data || memchr(user.data, 0, user.size))
        return false;
    const char *wanted = cv_config_get(users, cv_str_copy(exchange->arena, user).data);
    /* That comparison takes the same time wherever they differ. */
    return wanted && strlen(wanted) == password.size &&
           gnutls_memcmp(wanted, password.data, password.size) == 0;
}

void auth_screen(const cv_config *users, struct exchange *exchange) {
    if (knows_password(users, exchange))
        return;
    reply_header(exchange, "WWW-Authenticate", "Basic realm=\"Kafka Connect\", charset=\"UTF-8\"");
    reply_error(exchange, 401, "User cannot access the resource.");
}
