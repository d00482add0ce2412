/* plan.h - a schema prepared for writing: its field names are quoted once. */
#ifndef CULVERT_SDK_JSON_PLAN_H
#define CULVERT_SDK_JSON_PLAN_H

#include <culvert/schema.h>

/* A label is copied in blocks of this size, so its last block is readable in full. */
#define JSON_LABEL_BLOCK 16

struct json_node {
    const cv_schema *schema;
    cv_type type; /* These two are the schema's. */
    cv_logical logical;
    const struct json_member *members; /* Of a struct. */
    const struct json_node *keys, *values;
};

struct json_member {
    cv_str label; /* `{"name":` for the first field, and `,"name":` for the others. */
    const struct json_node *node;
};

/* The root of an interned schema's plan, valid until the next call. */
const struct json_node *json_plan_find(cv_cache *plans, const cv_schema *schema);
void json_plan_free(void *plan);

#endif
