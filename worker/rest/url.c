/* url.c - percent-encoding, in both directions. */
#include "worker/rest/url.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* `plus` is what a + stands for. Returns the null string for bad text. */
static cv_str unescape(cv_arena *arena, cv_str text, char plus) {
    char *out = cv_arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '%') {
            out[size++] = text.data[i] == '+' ? plus : text.data[i];
            continue;
        }
        if (text.size - i < 3)
            return cv_cstr(NULL);
        const char digits[] = {text.data[i + 1], text.data[i + 2], '\0'};
        if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
            return cv_cstr(NULL);
        out[size++] = (char)strtol(digits, NULL, 16);
        i += 2;
    }
    out[size] = '\0';
    cv_str result = cv_str_of(out, size);
    return strlen(out) == size && cv_str_is_utf8(result) ? result : cv_cstr(NULL);
}

static size_t count_parts(cv_str text, char separator) {
    size_t count = 0;
    for (cv_str part; cv_str_split(&text, separator, &part);)
        count++;
    return count;
}

static bool parse_path(cv_arena *arena, cv_str path, struct url *url) {
    if (!cv_str_starts_with(path, "/"))
        return false;
    url->path = cv_str_copy(arena, path).data;
    if (cv_str_ends_with(path, "/"))
        path.size--;
    cv_str *segments = cv_arena_zero(arena, count_parts(path, '/'), sizeof *segments);
    url->segments.items = segments;
    cv_str part;
    cv_str_split(&path, '/', &part); /* Nothing comes before the first slash. */
    while (cv_str_split(&path, '/', &part)) {
        segments[url->segments.count] = unescape(arena, part, '+');
        if (!segments[url->segments.count++].data)
            return false;
    }
    return true;
}

static bool parse_query(cv_arena *arena, cv_str query, struct url *url) {
    struct parameter *next = cv_arena_zero(arena, count_parts(query, '&'), sizeof *next);
    url->parameters = next;
    for (cv_str value, name; cv_str_split(&query, '&', &value); next++) {
        cv_str_split(&value, '=', &name);
        next->name = unescape(arena, name, ' ').data;
        next->value = unescape(arena, value, ' ').data;
        if (!next->name || !next->value)
            return false;
        url->parameter_count++;
    }
    return true;
}

/* A request that comes by way of a proxy may give a whole URL. */
static cv_str without_authority(cv_str path) {
    if (!cv_str_starts_with(path, "http://") && !cv_str_starts_with(path, "https://"))
        return path;
    cv_str part;
    for (int slashes = 0; slashes < 3; slashes++)
        cv_str_split(&path, '/', &part);
    return path.data ? cv_str_of(path.data - 1, path.size + 1) : cv_cstr("/");
}

bool url_parse(cv_arena *arena, cv_str target, struct url *url) {
    *url = (struct url){0};
    cv_str path;
    return cv_str_split(&target, '?', &path) && parse_path(arena, without_authority(path), url) &&
           parse_query(arena, target, url);
}

const char *url_parameter(const struct url *url, const char *name) {
    for (size_t i = 0; i < url->parameter_count; i++)
        if (strcmp(url->parameters[i].name, name) == 0)
            return url->parameters[i].value;
    return NULL;
}

bool url_has(const struct url *url, const char *name, const char *value) {
    for (size_t i = 0; i < url->parameter_count; i++)
        if (strcmp(url->parameters[i].name, name) == 0 &&
            strcmp(url->parameters[i].value, value) == 0)
            return true;
    return false;
}

bool url_flag(const struct url *url, const char *name, bool fallback) {
    const char *value = url_parameter(url, name);
    return value && *value ? strcasecmp(value, "true") == 0 : fallback;
}

const char *url_escape(cv_arena *arena, cv_str text) {
    char *escaped = cv_arena_zero(arena, text.size + 1, 3);
    char *out = escaped;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (isalnum(byte) || (byte && strchr("-._~!$&'()*+,;=:@", byte)))
            *out++ = (char)byte;
        else
            out += snprintf(out, 4, "%%%02X", byte);
    }
    return escaped;
}
