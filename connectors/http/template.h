/* template.h - the parts of a request, with ${offset.NAME} for members of the offset.
 *
 * Those members come from the server's replies, so each is escaped for the place where it lands. */
#ifndef CONNECTORS_HTTP_TEMPLATE_H
#define CONNECTORS_HTTP_TEMPLATE_H

#include <culvert/date_format.h>
#include <culvert/value.h>

enum place { IN_TEXT, IN_URL, IN_PARAMETER, IN_FORM, IN_JSON, IN_XML };

struct piece {
    cv_str literal;
    cv_str name; /* Of the member that follows the literal; null in the last piece. */
    bool is_time;
    const cv_date_format *format; /* Of a time; NULL for epoch milliseconds. */
    bool quoted;                  /* It stands within a JSON string. */
};

struct template {
    enum place place;
    struct piece *pieces;
    size_t count; /* At least 1. */
};

/* It borrows `text`. The error is CONFIG. */
cv_status template_parse(cv_arena *arena, cv_str text, enum place place, struct template *parsed,
                         cv_error *err);
/* Appends the text for `offset`, a map of strings. */
cv_status template_render(const struct template *template, cv_value offset, cv_arena *scratch,
                          cv_buffer *out, cv_error *err);
/* Percent-encodes what cannot stand in a URL, or in one of its parameters, but not "%" itself. */
cv_str url_literal(cv_arena *arena, cv_str text, enum place place);

#endif
