/* body.c - reads the JSON of a request, and says what to change when it is wrong. */
#include "worker/rest/body.h"

json_t *body_object(struct exchange *exchange, enum body_numbers numbers, const char *shape) {
    cv_str text = cv_str_of(cv_buffer_cstr(&exchange->body), exchange->body.size);
    if (cv_str_trim(text).size == 0) {
        reply_error(exchange, 400, "The request has no body. Send %s.", shape);
        return NULL;
    }
    cv_error err;
    json_t *json = user_json_read(text, numbers == NUMBERS_AS_TEXT, "The body", &err);
    if (!exchange_keep(exchange, json) && err.hint[0])
        reply_error(exchange, 400, "%s. %s", err.message, err.hint);
    else if (!json)
        reply_error(exchange, 400, "%s. Send %s.", err.message, shape);
    else if (!json_is_object(json))
        reply_error(exchange, 400, "The body is not a JSON object. Send %s.", shape);
    return json_is_object(json) ? json : NULL;
}

json_t *body_check_members(struct exchange *exchange, json_t *object, const char *const *known,
                           const char *shape) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        const char *const *name = known;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (!*name) {
            reply_error(exchange, 400, "The body has an unknown member \"%s\". Send %s.", key,
                        shape);
            return NULL;
        }
    }
    return object;
}

json_t *body_as_config(struct exchange *exchange, json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (json_is_boolean(value)) {
            json_object_set_new(object, key, json_string(json_is_true(value) ? "true" : "false"));
        } else if (json_is_array(value)) {
            reply_error(exchange, 400,
                        "The value of \"%s\" is an array. Write a list as one string, with commas "
                        "between its items.",
                        key);
            return NULL;
        } else if (json_is_object(value)) {
            reply_error(
                exchange, 400, "The value of \"%s\" is an object. %s", key,
                strcmp(key, "config") == 0
                    ? "This request takes the settings alone, without \"config\" around them."
                    : "Settings are flat: write each as \"a.b\": \"text\".");
            return NULL;
        }
    }
    return object;
}

json_t *body_config(struct exchange *exchange, const char *shape) {
    json_t *object = body_object(exchange, NUMBERS_AS_TEXT, shape);
    return object ? body_as_config(exchange, object) : NULL;
}
