/* schema.h - what the library's files share about schemas. */
#ifndef CULVERT_SDK_CORE_SCHEMA_H
#define CULVERT_SDK_CORE_SCHEMA_H

#include "plugins/sdk/core/index.h"

#include <culvert/schema.h>

#include <stdatomic.h>

/* An interned schema. */
struct schema_node {
    cv_schema schema;
    cv_arena *arena; /* Holds the node, and all that it points to but its children. */
    struct index field_index;
    int height; /* Of nested containers. */
    /* Nodes that were interned as a cycle live and die together, counted by one of them, their
     * `leader`, and `next` lists them. Any other leads itself, and `next` is its chain in the table
     * of all schemas. */
    struct schema_node *leader, *next;
    bool in_cycle, immortal;
    atomic_size_t references;
    uint64_t hash;
};

static inline struct schema_node *schema_node_of(const cv_schema *schema) {
    return (struct schema_node *)schema;
}

/* A struct's fields, an array's values, or a map's values and keys. */
static inline size_t schema_child_count(const cv_schema *schema) {
    return schema->type == CV_STRUCT ? schema->field_count
           : schema->type == CV_MAP  ? 2
                                     : schema->type == CV_ARRAY;
}

static inline const cv_schema **schema_child(cv_schema *schema, size_t index) {
    if (schema->type == CV_STRUCT)
        return &((cv_field *)schema->fields)[index].schema;
    return index == 0 ? &schema->values : &schema->keys;
}

/* The slot of `name` in a struct's index. */
uint32_t *schema_find_slot(const struct schema_node *node, cv_str name);

/* These two make finished nodes live, and return a reference. The first takes a node whose children
 * are live, and frees it if its equal exists. The second takes the list of a cycle. */
const cv_schema *schema_publish(struct schema_node *node);
const cv_schema *schema_publish_cycle(struct schema_node *leader);

/* A reference to a required array (`keys` is NULL) or map, held by `arena`. With children that are
 * never freed, it takes no lock after the first time. NULL when it is nested too deeply. */
const cv_schema *schema_container(cv_arena *arena, const cv_schema *keys, const cv_schema *values);

#endif
