/* read.h - values at a cursor. */
#ifndef CULVERT_SDK_JSON_READ_H
#define CULVERT_SDK_JSON_READ_H

#include "scan.h"

/* `schema` is NULL for schemaless data. */
bool json_read_value(struct json_reader *, const cv_schema *schema, cv_value *value);

#endif
