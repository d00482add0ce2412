/* auth.c - basic authentication against a file of passwords. */
#include "worker/rest/auth.h"
#include "worker/base/keep.h"
#include "worker/config/login_files.h"
#include <culvert/jaas.h>
#include <culvert/text.h>
#include <gnutls/gnutls.h>
#include <stdlib.h>
#include <strings.h>

#define EXTENSION "BasicAuthSecurityRestExtension"
#define JAVA_OPTION "-Djava.security.auth.login.config="

enum { FILE_MAX_BYTES = 1 << 20 };

static cv_status read_users(const char *path, cv_arena *arena, const cv_config **out,
                            cv_error *err) {
    cv_config *users = keep_config(arena, cv_config_new());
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
        if (cv_str_is(class, LOGIN_PACKAGE EXTENSION) || cv_str_is(class, EXTENSION))
            continue;
        cv_fail(err, CV_ERR_CONFIG, "%s in rest.extension.classes is not supported", class.data);
        return cv_hint(err, "Remove it. The only extension is " LOGIN_PACKAGE EXTENSION ".");
    }
    if (config->extensions.count > 0 || config->jaas_file.size == 0)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "rest.jaas.file is set, but basic authentication is off");
    return cv_hint(err, "Set rest.extension.classes=" LOGIN_PACKAGE EXTENSION ".");
}

cv_status auth_load(const struct rest_config *config, cv_arena *arena, const cv_config **users,
                    cv_error *err) {
    *users = NULL;
    if (check_extensions(config, err) != CV_OK)
        return err->status;
    if (config->extensions.count == 0)
        return CV_OK;
    const char *path = login_jaas_path(config->jaas_file, arena);
    if (!path) {
        cv_fail(err, CV_ERR_CONFIG, "basic authentication has no JAAS file");
        return cv_hint(err, "Set rest.jaas.file, or put " JAVA_OPTION "FILE in KAFKA_OPTS.");
    }
    path = login_passwords_path(path, arena, err);
    if (!path || read_users(path, arena, users, err) != CV_OK)
        return cv_wrap(err, "basic authentication");
    return CV_OK;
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
