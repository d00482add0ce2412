/* metadata.h - the parts of a record, each as data that can become a field. */
#ifndef TRANSFORMS_METADATA_H
#define TRANSFORMS_METADATA_H

#include "plugins/transforms/step.h"

#include <culvert/json.h>

enum part {
    PART_KEY,
    PART_VALUE,
    PART_TOPIC,
    PART_PARTITION,
    PART_OFFSET,
    PART_TIMESTAMP,
    PART_TIMESTAMP_TYPE,
    PART_HEADERS,
    PART_COUNT
};

struct metadata {
    struct step *step;
    cv_json *json;
    const cv_schema *headers_schema;
    const cv_schema *last[2]; /* Of the key and of the value. */
};

/* Lives in the step's arena. */
struct metadata *metadata_new(struct step *step);

/* The topic, partition and offset are those in Kafka, if the record was read there. A converter may
 * give a null without a schema: that takes the schema of the key or value before it, so that the
 * result's schema stays the same. The schema is valid until the same part is read again. */
cv_datum metadata_read(struct metadata *self, const cv_record *record, enum part part);

/* A string as it is, a container as JSON, and anything else as in a header. Null stays null. */
cv_status metadata_text(struct metadata *self, cv_datum datum, cv_value *text, cv_error *err);

/* The value as schemaless data, with maps for its structs and numbers for its dates and times. */
cv_value without_schema(cv_arena *arena, cv_datum datum);

/* The schema made optional, for as long as the step's plans last. NULL with an error. */
const cv_schema *nullable_schema(struct step *step, const cv_schema *schema, cv_error *err);

#endif
