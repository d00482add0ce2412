/* exhibit.h - a record as JSON for a person to look at: cut to size, and without secrets. */
#ifndef WORKER_TASK_EXHIBIT_H
#define WORKER_TASK_EXHIBIT_H

#include "plugins/sdk/host.h"
#include <jansson.h>

enum form {
    FORM_RAW,     /* The bytes that came from Kafka. */
    FORM_VALUES,  /* Connect's data. */
    FORM_ENCODED, /* The bytes that converters made of that data. */
};

struct exhibitor; /* One thread uses it. */

/* Each key, value and header is cut after `most_bytes`. */
struct exhibitor *exhibitor_new(size_t most_bytes, bool with_schemas);
void exhibitor_free(struct exhibitor *exhibitor);

/* {"key", "value", "headers"}, as in openapi.json. */
json_t *exhibit_contents(struct exhibitor *exhibitor, const cv_record *record, enum form form);
/* A JSON string of any bytes, or null. */
json_t *exhibit_name(cv_str name);
/* Null for CV_NONE. */
json_t *exhibit_number(int64_t number);
/* {"topic", "partition", "offset"}, or null without a topic. */
json_t *exhibit_position(cv_position position);

#endif
