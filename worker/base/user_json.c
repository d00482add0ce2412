/* user_json.c - JSON that a person wrote. */
#include "worker/base/user_json.h"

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
static bool prepare(cv_str text, bool numbers_as_text, cv_buffer *out) {
    const char *end = text.data + text.size;
    int depth = 0;
    bool after_colon = false;
    for (const char *at = text.data, *next; at < end; at = next) {
        bool quote = after_colon && numbers_as_text && skip_number(at) > at;
        next = quote ? skip_number(at) : *at == '"' ? skip_string(at, end) : at + 1;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > USER_JSON_MAX_DEPTH)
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

static json_t *parse(cv_str text, const char *subject, cv_error *err) {
    json_error_t error;
    json_t *json = json_loadb(text.data, text.size, JSON_DECODE_ANY, &error);
    if (json)
        return json;
    const char *cause = error.text;
    if (json_error_code(&error) == json_error_null_character)
        cause = "a string holds \\u0000";
    char *quotation = strstr(error.text, " near '"); /* It could be a password. */
    if (quotation)
        *quotation = '\0';
    cv_fail(err, CV_ERR_CONFIG, "%s is not valid JSON: %s, on line %d", subject, cause, error.line);
    return NULL;
}

json_t *user_json_read(cv_str text, bool numbers_as_text, const char *subject, cv_error *err) {
    if (cv_str_starts_with(text, "\xEF\xBB\xBF"))
        text = cv_str_of(text.data + 3, text.size - 3);
    cv_buffer prepared = {0};
    json_t *json = NULL;
    if (!cv_str_is_utf8(text) || strlen(text.data) < text.size) {
        cv_fail(err, CV_ERR_CONFIG, "%s is not UTF-8 text", subject);
        cv_hint(err, "Save it as UTF-8.");
    } else if (!prepare(text, numbers_as_text, &prepared)) {
        cv_fail(err, CV_ERR_CONFIG, "%s nests more than %d levels deep", subject,
                USER_JSON_MAX_DEPTH);
    } else {
        json = parse(cv_buffer_str(&prepared), subject, err);
    }
    cv_buffer_free(&prepared);
    return json;
}
