/* secrecy.c - looks for the marks of a secret. */
#include "worker/base/secrecy.h"

#include "worker/base/secrets.h"
#include <culvert/regex.h>

/* `in_doubt` is the answer when the search exceeds its limits. */
static bool has_mark(const char *text, const char *pattern, bool in_doubt) {
    cv_error err;
    bool found;
    cv_regex *regex = cv_regex_new(cv_cstr(pattern), &err);
    if (cv_regex_find(regex, cv_cstr(text), &found, &err) != CV_OK)
        found = in_doubt;
    cv_regex_free(regex);
    return found;
}

bool setting_is_secret(const char *key, const char *value, bool declared) {
    return cv_str_trim(cv_cstr(value)).size > 0 &&
           (declared || has_mark(key, "(?i)" SECRET_KEY, true) ||
            has_mark(value, "(?i)" SECRET_VALUE, true)) &&
           !has_mark(value, "(?i)" HARMLESS_VALUE, false);
}

/* To hide such a word would give it away: "connection.[hidden]". */
static bool is_part_of_a_key(const json_t *config, const char *word) {
    const char *key;
    json_t *unused;
    json_object_foreach((json_t *)config, key, unused) {
        if (strstr(key, word))
            return true;
    }
    return false;
}

void secrecy_learn(const json_t *config, const json_t *declared) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)config, key, value) {
        const char *text = json_string_value(value);
        if (setting_is_secret(key, text, json_object_get(declared, key)) &&
            !is_part_of_a_key(config, text))
            secrets_add(text, HIDDEN);
    }
}
