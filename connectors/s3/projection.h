/* projection.h - schema.compatibility: fits values to the schema of an object that is open. */
#ifndef CONNECTORS_S3_PROJECTION_H
#define CONNECTORS_S3_PROJECTION_H

#include <culvert/schema.h>

struct projection;

/* NULL unless `compatibility` has values of `from` written as `to`, and each of them fits. It lives
 * in `arena`. */
const struct projection *projection_new(cv_arena *arena, int32_t compatibility,
                                        const cv_schema *from, const cv_schema *to);
cv_value projection_apply(const struct projection *projection, cv_value value, cv_arena *arena);

#endif
