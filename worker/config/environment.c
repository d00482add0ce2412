/* environment.c - worker settings from variables. They stay in memory, as they may be secret. */
#include "worker/config/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

/* Puts in `key` the setting that an entry of the environment is for. False when it is for none. */
static bool key_of(const char *entry, cv_buffer *key) {
    const char *prefix = getenv("CULVERT_ENV_PREFIX");
    key->size = 0;
    if (!prefix || !*prefix || !cv_str_starts_with(cv_cstr(entry), prefix) || !strchr(entry, '='))
        return false;
    for (const char *at = entry + strlen(prefix); *at && *at != '=';) {
        size_t run = strspn(at, "_");
        run = run > 3 ? 3 : run;
        cv_buffer_add_byte(key, run ? "._-"[run - 1] : (char)tolower((unsigned char)*at));
        at += run ? run : 1;
    }
    return key->size > 0;
}

static cv_str name_of(const char *entry) { return cv_str_of(entry, strcspn(entry, "=")); }

/* Images paste a value into a properties file, so its backslashes are escapes. A bare line break,
 * which would end the value there, is kept. */
static cv_status set(cv_config *config, const char *key, const char *value, cv_error *err) {
    cv_buffer line = {0};
    cv_buffer_add_cstr(&line, "value=");
    for (bool escaped = false; *value; value++) {
        if (!escaped && (*value == '\n' || *value == '\r'))
            cv_buffer_add_cstr(&line, !value[strspn(value, "\r\n")] ? ""
                                      : *value == '\n'              ? "\\n"
                                                                    : "\\r");
        else
            cv_buffer_add_byte(&line, *value);
        escaped = escaped ? *value == '\r' && value[1] == '\n' : *value == '\\';
    }
    cv_config *parsed = cv_config_new();
    cv_status status = cv_properties_parse(cv_buffer_str(&line), parsed, NULL, err);
    if (status == CV_OK)
        cv_config_set(config, key, cv_config_get(parsed, "value"));
    cv_config_free(parsed);
    cv_buffer_free(&line);
    return status;
}

cv_status environment_apply(cv_config *config, cv_error *err) {
    cv_buffer key = {0};
    cv_status status = CV_OK;
    for (char **entry = environ; *entry && status == CV_OK; entry++) {
        cv_str name = name_of(*entry);
        if (key_of(*entry, &key) &&
            set(config, cv_buffer_cstr(&key), *entry + name.size + 1, err) != CV_OK)
            status = cv_wrap(err, "variable %.*s", CV_STR_ARG(name));
    }
    cv_buffer_free(&key);
    return status;
}

cv_str environment_variable_of(const char *key) {
    cv_buffer each = {0};
    cv_str name = {0};
    for (char **entry = environ; *entry; entry++)
        if (key_of(*entry, &each) && cv_str_is(cv_buffer_str(&each), key))
            name = name_of(*entry);
    cv_buffer_free(&each);
    return name;
}
