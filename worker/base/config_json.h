/* config_json.h - configurations and errors as control-plane JSON. */
#ifndef WORKER_BASE_CONFIG_JSON_H
#define WORKER_BASE_CONFIG_JSON_H

#include <culvert/config.h>
#include <jansson.h>

json_t *config_to_json(const cv_config *config);
/* Takes the members that are strings. */
cv_config *config_from_json(const json_t *object);

/* A JSON string of any bytes: secrets are hidden, and what is not UTF-8 is replaced. */
json_t *text_to_json(const char *text);
/* An error's message, then `separator` and its hint. Free the first. */
char *error_text(const cv_error *err, const char *separator);
json_t *error_text_to_json(const cv_error *err, const char *separator);
/* The whole error, for another process. */
json_t *error_to_json(const cv_error *err);
cv_status error_from_json(const json_t *object, cv_error *err);
/* A reference to the "result" of an answer, or else NULL with its "error". */
json_t *answer_result(const json_t *answer, cv_error *err);

/* A copy of an object, with its members in order. Digits in names count as numbers. */
json_t *sorted_by_name(const json_t *object);

/* A member that is a string, or NULL; and one that is an integer, or 0. */
static inline const char *member_text(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}
static inline int64_t member_integer(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}
static inline bool member_flag(const json_t *object, const char *name) {
    return json_is_true(json_object_get(object, name));
}
static inline bool member_is(const json_t *object, const char *name, const char *text) {
    const char *member = member_text(object, name);
    return member && strcmp(member, text) == 0;
}

#endif
