/* config_json.c - configurations and errors to and from JSON. */
#include "worker/base/config_json.h"

#include "worker/base/secrets.h"
#include <stdlib.h>

json_t *config_to_json(const cv_config *config) {
    json_t *object = json_object();
    for (size_t i = 0; i < cv_config_count(config); i++)
        json_object_set_new(object, cv_config_key_at(config, i),
                            json_string(cv_config_value_at(config, i)));
    return object;
}

cv_config *config_from_json(const json_t *object) {
    cv_config *config = cv_config_new();
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (json_is_string(value))
            cv_config_set(config, key, json_string_value(value));
    }
    return config;
}

json_t *text_to_json(const char *text) {
    char *shown = secrets_redact(text);
    size_t size = strlen(shown);
    for (size_t at = 0; at < size;) {
        unsigned char lead = (unsigned char)shown[at];
        size_t width = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        if (width == 1 || (width <= size - at && cv_str_is_utf8(cv_str_of(shown + at, width))))
            at += width;
        else
            shown[at++] = '?';
    }
    json_t *string = json_stringn_nocheck(shown, size);
    free(shown);
    return string;
}

char *error_text(const cv_error *err, const char *separator) {
    if (!err->hint[0])
        return cv_strdup(cv_cstr(err->message));
    const char *stop = cv_str_ends_with(cv_cstr(err->message), ".") ? "" : ".";
    return cv_format("%s%s%s%s", err->message, stop, separator, err->hint);
}

json_t *error_text_to_json(const cv_error *err, const char *separator) {
    char *text = error_text(err, separator);
    json_t *string = text_to_json(text);
    free(text);
    return string;
}

json_t *error_to_json(const cv_error *err) {
    return json_pack("{sisoso}", "status", err->status, "message", text_to_json(err->message),
                     "hint", text_to_json(err->hint));
}

cv_status error_from_json(const json_t *object, cv_error *err) {
    cv_fail(err, (cv_status)member_integer(object, "status"), "%s", member_text(object, "message"));
    return cv_hint(err, "%s", member_text(object, "hint"));
}

json_t *answer_result(const json_t *answer, cv_error *err) {
    json_t *result = json_incref(json_object_get(answer, "result"));
    if (!result)
        error_from_json(json_object_get(answer, "error"), err);
    return result;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

json_t *sorted_by_name(const json_t *object) {
    const char **names = cv_alloc(json_object_size(object) + 1, sizeof *names), *name;
    size_t count = 0;
    json_t *sorted = json_object(), *member;
    json_object_foreach((json_t *)object, name, member) { names[count++] = name; }
    qsort((void *)names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        json_object_set(sorted, names[i], json_object_get(object, names[i]));
    free((void *)names);
    return sorted;
}
