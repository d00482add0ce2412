/* body.c - reads the JSON of a request, and says what to change when it is wrong. */
#include "worker/rest/body.h"
#include <ctype.h>

static const char *skip_digits(const char *at) {
    while (isdigit((unsigned char)*at))
        at++;
    return at;
}

/* The end of the JSON number that starts at `start`, or `start` if there is none. */
static const char *skip_number(const char *start) {
    const char *at = start + (*start == '-');
    if (!isdigit((unsigned char)*at))
        return start;
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (*at == '.' && isdigit((unsigned char)at[1]))
        at = skip_digits(at + 1);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return isdigit((unsigned char)*exponent) ? skip_digits(exponent) : at;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        if (*at == '\\' && at + 1 < end)
            at++;
    return at < end ? at + 1 : end;
}

/* Copies `text`, which has a NUL after it, for jansson, which neither keeps a number's spelling nor
 * takes a limit on depth. False when it nests too deeply. Mistakes are copied as they are. */
static bool prepare(cv_str text, enum body_numbers numbers, cv_buffer *out) {
    const char *end = text.data + text.size;
    int depth = 0;
    bool after_colon = false;
    for (const char *at = text.data, *next; at < end; at = next) {
        bool quote = after_colon && numbers == NUMBERS_AS_TEXT && skip_number(at) > at;
        next = quote ? skip_number(at) : *at == '"' ? skip_string(at, end) : at + 1;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > BODY_MAX_DEPTH)
            return false;
        if (!isspace((unsigned char)*at))
            after_colon = *at == ':';
        if (quote)
            cv_buffer_add_byte(out, '"');
        cv_buffer_add(out, cv_str_of(at, (size_t)(next - at)));
        if (quote)
            cv_buffer_add_byte(out, '"');
    }
    return true;
}

static void refuse_syntax(struct exchange *exchange, json_error_t *error, const char *shape) {
    const char *cause = error->text;
    if (json_error_code(error) == json_error_null_character)
        cause = "a string holds \\u0000";
    char *quotation = strstr(error->text, " near '"); /* It could be a password. */
    if (quotation)
        *quotation = '\0';
    reply_error(exchange, 400, "The body is not valid JSON: %s, on line %d. Send %s.", cause,
                error->line, shape);
}

json_t *body_object(struct exchange *exchange, enum body_numbers numbers, const char *shape) {
    cv_str text = cv_str_of(cv_buffer_cstr(&exchange->body), exchange->body.size);
    if (cv_str_starts_with(text, "\xEF\xBB\xBF"))
        text = cv_str_of(text.data + 3, text.size - 3);
    cv_buffer prepared = {0};
    json_t *json = NULL;
    json_error_t error;
    if (cv_str_trim(text).size == 0)
        reply_error(exchange, 400, "The request has no body. Send %s.", shape);
    else if (!cv_str_is_utf8(text) || strlen(text.data) < text.size)
        reply_error(exchange, 400, "The body is not UTF-8 text. Save it as UTF-8.");
    else if (!prepare(text, numbers, &prepared))
        reply_error(exchange, 400, "The body nests more than %d levels deep. Send %s.",
                    BODY_MAX_DEPTH, shape);
    else {
        json = json_loadb(prepared.data, prepared.size, JSON_DECODE_ANY, &error);
        if (!exchange_keep(exchange, json))
            refuse_syntax(exchange, &error, shape);
        else if (!json_is_object(json))
            reply_error(exchange, 400, "The body is not a JSON object. Send %s.", shape);
    }
    cv_buffer_free(&prepared);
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
