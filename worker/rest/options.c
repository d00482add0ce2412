/* options.c - checks the members of a body against a table. */
#include "worker/rest/options.h"

#include "worker/rest/body.h"
#include <inttypes.h>

static const char *shape_of(cv_arena *arena, const struct option *options, size_t count) {
    const char *shape = "an object with any of";
    for (size_t i = 0; i < count; i++)
        shape = cv_str_format(arena, "%s%s \"%s\"", shape, i > 0 ? "," : "", options[i].name).data;
    return shape;
}

static bool check(struct exchange *exchange, const struct option *option, const json_t *value) {
    int64_t number = json_integer_value(value);
    if (option->type == JSON_TRUE ? json_is_boolean(value)
                                  : json_typeof(value) == option->type && number >= option->least &&
                                        number <= option->most)
        return true;
    if (option->type == JSON_INTEGER)
        reply_error(exchange, 400, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ".",
                    option->name, option->least, option->most);
    else
        reply_error(exchange, 400, "\"%s\" must be %s.", option->name,
                    option->type == JSON_TRUE     ? "true or false"
                    : option->type == JSON_STRING ? "a string"
                                                  : "an array");
    return false;
}

json_t *options_check(struct exchange *exchange, json_t *object, const struct option *options,
                      size_t count) {
    const char **names = cv_arena_zero(exchange->arena, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = options[i].name;
    if (!body_check_members(exchange, object, names, shape_of(exchange->arena, options, count)))
        return NULL;
    for (const struct option *option = options; option < options + count; option++) {
        const json_t *value = json_object_get(object, option->name);
        if (value && !json_is_null(value)) {
            if (!check(exchange, option, value))
                return NULL;
        } else if (option->fallback != 0) {
            json_object_set_new(object, option->name, json_integer(option->fallback));
        } else {
            json_object_del(object, option->name);
        }
    }
    return object;
}

json_t *options_read(struct exchange *exchange, const struct option *options, size_t count) {
    json_t *body =
        cv_str_trim(cv_buffer_str(&exchange->body)).size == 0
            ? exchange_keep(exchange, json_object())
            : body_object(exchange, NUMBERS_AS_NUMBERS, shape_of(exchange->arena, options, count));
    return body ? options_check(exchange, body, options, count) : NULL;
}
