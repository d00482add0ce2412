/* url.h - the path and the query of a request, and names inside URLs. */
#ifndef WORKER_REST_URL_H
#define WORKER_REST_URL_H

#include <culvert/memory.h>

struct parameter {
    const char *name, *value;
};

/* Decoded, with a NUL after each string. The path is split first, so a segment may hold a slash. */
struct url {
    const char *path; /* This alone is as it was sent. It starts with a slash. */
    cv_list segments;
    const struct parameter *parameters;
    size_t parameter_count;
};

/* A trailing slash is dropped. False for a malformed escape, a NUL, or text that is not UTF-8. */
bool url_parse(cv_arena *arena, cv_str target, struct url *url);
/* The first parameter of that name, or NULL. */
const char *url_parameter(const struct url *url, const char *name);
/* Whether a parameter, which may be repeated, has this value. */
bool url_has(const struct url *url, const char *name, const char *value);
/* As in Java, any value but "true" in some letter case is false. */
bool url_flag(const struct url *url, const char *name, bool fallback);

/* `text` as one segment of a path. */
const char *url_escape(cv_arena *arena, cv_str text);

#endif
