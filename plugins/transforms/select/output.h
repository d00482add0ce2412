/* output.h - builds the new value from a query's items. */
#ifndef SELECT_OUTPUT_H
#define SELECT_OUTPUT_H

#include "columns.h"

/* The result for one schema. An expression's type comes from a trial with made-up fields, and
 * changes if a record gives another. */
struct output;

/* Lives in the plan arena, and overwrites the engine's row. NULL with a DATA error. */
struct output *output_plan(struct engine *engine, const struct place *places,
                           const cv_schema *schema, cv_error *err);

/* Call these after engine_project. */
cv_status output_struct(struct engine *engine, struct output *output, cv_record *record,
                        cv_error *err);
cv_status output_map(struct engine *engine, cv_record *record, cv_error *err);

#endif
