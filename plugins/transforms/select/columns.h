/* columns.h - finds a query's columns in a record: among the value's fields, or else its parts. */
#ifndef SELECT_COLUMNS_H
#define SELECT_COLUMNS_H

#include "engine.h"

/* Where one column is, in records with the same schemas. */
struct place {
    enum part part;   /* PART_COUNT when the name is not that of a part. */
    bool in_value;    /* The value may have a field of the first name, which comes first. */
    ptrdiff_t *turns; /* For each name that is looked up in a struct, the field's position. */
    /* What the schemas say it has. NULL where they do not, and the data must tell. */
    const cv_schema *schema;
};

/* Whether a column may stand for that part. */
bool columns_may_read(const struct query *query, enum part part);

/* A place for each column, in the plan arena. NULL with a DATA error if a schema lacks one. */
const struct place *columns_locate(struct engine *engine, const cv_record *record, cv_error *err);
/* Fills the engine's row. */
void columns_read(struct engine *engine, const struct place *places, const cv_record *record);

#endif
