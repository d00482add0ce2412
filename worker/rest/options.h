/* options.h - a body that is an object of optional members, or nothing at all. */
#ifndef WORKER_REST_OPTIONS_H
#define WORKER_REST_OPTIONS_H

#include "worker/rest/exchange.h"

struct option {
    const char *name;
    json_type type;                /* JSON_TRUE stands for a boolean. */
    int64_t least, most, fallback; /* Of an integer. A fallback of 0 leaves it absent. */
};

/* How many records to show, and how much of each key, value and header. */
#define COUNT_OPTION(fallback) {"count", JSON_INTEGER, 1, 1000, fallback}
#define VALUE_BYTES_OPTION {"value_bytes", JSON_INTEGER, 1, 1 << 20, 16 << 10}

/* The members, with their fallbacks and without those that are null. It lives as long as the
 * exchange. NULL after replying with a 400. */
json_t *options_read(struct exchange *exchange, const struct option *options, size_t count);
/* The same for an object inside a body. */
json_t *options_check(struct exchange *exchange, json_t *object, const struct option *options,
                      size_t count);

#endif
