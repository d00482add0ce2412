/* pairs.h - settings such as "a=1, b=2" and "Accept: text/plain, X-Key: k". */
#ifndef CONNECTORS_HTTP_PAIRS_H
#define CONNECTORS_HTTP_PAIRS_H

#include <culvert/memory.h>

struct pair {
    cv_str name, value; /* Trimmed, with a NUL after each. */
};

struct pairs {
    struct pair *items;
    size_t count;
};

/* A separator counts unless it follows a backslash or stands within ${...}. The CONFIG error quotes
 * nothing, since a value may be a secret. */
cv_status pairs_parse(cv_arena *arena, cv_str text, char separator, char joiner,
                      struct pairs *pairs, cv_error *err);
/* The same for headers, whose names are checked too. */
cv_status pairs_parse_headers(cv_arena *arena, cv_str text, struct pairs *pairs, cv_error *err);
/* The first with this name, in any letter case; NULL if there is none. */
const struct pair *pairs_find(struct pairs pairs, const char *name);

#endif
