/* shapes.h - puts an object's members in the order of a Java HashMap. Records repeat their keys, so
 * the order is remembered for recent sequences of keys. */
#ifndef CULVERT_SDK_JSON_SHAPES_H
#define CULVERT_SDK_JSON_SHAPES_H

#include <culvert/value.h>

struct json_shapes;

struct json_shapes *json_shapes_new(void);
void json_shapes_free(struct json_shapes *shapes);
/* A map in `arena`, from `count` pairs with string keys. A repeated key keeps its last value. */
cv_value json_shapes_map(struct json_shapes *shapes, const cv_value *pairs, size_t count,
                         bool input_order, cv_arena *arena);

#endif
