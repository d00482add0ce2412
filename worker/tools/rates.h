/* rates.h - what happened between two answers of GET /progress. */
#ifndef WORKER_TOOLS_RATES_H
#define WORKER_TOOLS_RATES_H

#include <jansson.h>

/* One row of culvert top --json. `before` may be NULL, and a figure that is unknown is null. */
json_t *rates_of(const char *name, const json_t *now, const json_t *before, double seconds);

#endif
