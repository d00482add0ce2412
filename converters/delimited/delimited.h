/* delimited.h - the state of a DelimitedConverter, for which each message is one row. */
#ifndef CONVERTERS_DELIMITED_DELIMITED_H
#define CONVERTERS_DELIMITED_DELIMITED_H

#include <culvert/delimited.h>
#include <culvert/json.h>
#include <culvert/plugin.h>

/* Names are never taken from a topic's first message: after a restart, or on another partition,
 * the first message that a task sees is a row of data. */
enum { HEADER_NONE, HEADER_SKIP, HEADER_EACH };

struct delimited {
    cv_str delimiter, quote, null_text;
    cv_list columns;
    int32_t header;
    bool trim;

    cv_dialect dialect;
    bool trim_chosen;
    const char *prefix;      /* Of the settings, for hints. */
    const cv_schema *schema; /* From `columns`, or NULL. */
    cv_cache *schemas;       /* By the text of a header line. */
    cv_cache *orders;        /* By schema id: the column of each field. */
    cv_json *json;           /* For a cell that holds a container. */
    cv_buffer cells, text, out;
};

/* A reference to a struct of optional strings, or NULL with an error. */
const cv_schema *delimited_schema(const cv_str *names, size_t count, cv_error *err);

enum line {
    LINE_DATA,
    LINE_NO_DATA,     /* A blank line or a header row, which leaves the datum null. */
    LINE_OTHER_ORDER, /* A header row after which every row would be misread. It is an error. */
};

/* Sets `line` for a message that is not plain data. */
cv_status delimited_decode(struct delimited *, cv_datum *datum, cv_arena *arena, enum line *line,
                           cv_error *err);
cv_status delimited_encode(struct delimited *, cv_datum *datum, cv_arena *arena, cv_error *err);

#endif
