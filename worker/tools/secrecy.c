/* secrecy.c - the marks of a secret. A harmless value that has one is hidden too. */
#include "worker/tools/secrecy.h"

#include "worker/base/secrets.h"
#include <culvert/config.h>

static bool holds_any(const char *text, const char *const *marks) {
    while (*marks && !strcasestr(text, *marks))
        marks++;
    return *marks != NULL;
}

static bool is_placeholder(cv_str value) {
    return cv_str_starts_with(value, "${") && memchr(value.data, ':', value.size) &&
           memchr(value.data, '}', value.size) == value.data + value.size - 1;
}

bool setting_is_secret(const char *key, const char *value, bool declared) {
    cv_str text = cv_str_trim(cv_cstr(value));
    if (text.size == 0 || is_placeholder(text))
        return false;
    const char *colon = strchr(value, ':');
    bool is_choice = cv_str_ends_with(cv_cstr(key), ".source") ||
                     cv_str_ends_with(cv_cstr(key), ".class") || cv_str_is(text, "true") ||
                     cv_str_is(text, "false");
    return declared ||
           (!is_choice &&
            (cv_str_ends_with(cv_cstr(key), ".key") ||
             holds_any(key, CV_CHOICES("password", "passwd", "passphrase", "pwd", "secret", "token",
                                       "credential", "jaas", "user.info", "api.key", "apikey",
                                       "access.key", "private", "keyfile", "license",
                                       "authorization", "request.header", "connection.string")))) ||
           (colon && strchr(colon, '@')) ||
           holds_any(value, CV_CHOICES("password", "pwd=", "secret=", "token=", "key=", "key:",
                                       "sig=", "authorization", "bearer ", "private key"));
}

void secrecy_learn(const json_t *config) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)config, key, value) {
        if (setting_is_secret(key, json_string_value(value), false))
            secrets_add(json_string_value(value), HIDDEN);
    }
}
