/* pointer.h - JSON Pointers (RFC 6901), except that "/" alone is the whole document. */
#ifndef CONNECTORS_HTTP_POINTER_H
#define CONNECTORS_HTTP_POINTER_H

#include <culvert/value.h>

struct pointer {
    cv_str text;
    cv_list steps;
};

/* It borrows `text`. The error is CONFIG. */
cv_status pointer_parse(cv_arena *arena, cv_str text, struct pointer *pointer, cv_error *err);
/* NULL when nothing is there. */
const cv_value *pointer_find(const struct pointer *pointer, const cv_value *document);

#endif
