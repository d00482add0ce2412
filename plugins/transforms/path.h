/* path.h - the names of fields in settings, and reading the fields that they lead to. */
#ifndef TRANSFORMS_PATH_H
#define TRANSFORMS_PATH_H

#include "step.h"

enum { PATH_MAX_NAMES = 100 };

struct path {
    cv_str text; /* As in the setting. */
    const char *setting;
    const cv_str *names;
    size_t count; /* At least 1. */
};

/* Splits a V2 path, as Kafka's SingleFieldPath does. The error is CONFIG. */
cv_status path_split(cv_arena *arena, cv_str text, struct path *path, cv_error *err);
/* Reads a name or a path, as the step's syntax has it. An error blames `setting`. */
cv_status path_parse(struct step *step, const char *setting, cv_str text, struct path *path,
                     cv_error *err);
/* The same for each item of a list. NULL after an error. */
struct path *path_parse_list(struct step *step, const char *setting, cv_list list, cv_error *err);
/* Splits an item such as "name:type". Without a colon `right` is null; with two, this is false. */
bool path_split_pair(cv_str item, cv_str *left, cv_str *right);

static inline cv_str path_last(const struct path *path) { return path->names[path->count - 1]; }

/* The value at a path in a schemaless map: null when it, or a map on the way, is absent. */
cv_status path_read_map(const struct step *step, const struct path *path, cv_value map,
                        cv_value *value, cv_error *err);

/* A path through one struct schema. */
struct route {
    struct route_turn {
        size_t index;
        cv_value null_value;
    } *turns;
    size_t count;
    const cv_schema *schema;   /* Of the field. */
    const cv_schema *nullable; /* The same, but optional. */
    bool under_optional;       /* A struct on the way may be null. */
};

/* A route for each path, in the plan arena. NULL with an error when the schema lacks a field. */
const struct route *routes_compile(struct step *step, const struct path *paths, size_t count,
                                   const cv_schema *schema, cv_error *err);
/* The field's value in a struct, and a schema that it fits. */
cv_datum route_read(const struct route *route, cv_value value);

#endif
