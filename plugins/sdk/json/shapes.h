/* shapes.h - puts an object's members in the order of a Java HashMap. Records repeat their keys, so
 * the order is remembered for recent sequences of keys. */
#ifndef CULVERT_SDK_JSON_SHAPES_H
#define CULVERT_SDK_JSON_SHAPES_H

#include <culvert/value.h>

struct json_shapes;

struct json_shapes *json_shapes_new(void);
void json_shapes_free(struct json_shapes *shapes);
/* Copies `count` pairs with string keys to `items`, in order, and returns how many are left: a
 * repeated key keeps its last value. */
size_t json_shapes_order(struct json_shapes *shapes, const cv_value *pairs, size_t count,
                         bool input_order, cv_value *items);

#endif
