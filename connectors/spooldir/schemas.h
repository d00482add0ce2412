/* schemas.h - the schemas of rows: given in the Java connector's notation, or generated. */
#ifndef CONNECTORS_SPOOLDIR_SCHEMAS_H
#define CONNECTORS_SPOOLDIR_SCHEMAS_H

#include <culvert/schema.h>

/* Reads a struct such as {"type":"STRUCT","fieldSchemas":{"id":{"type":"INT64"}}}, which `arena`
 * holds. NULL with a CONFIG error. */
const cv_schema *schema_read(cv_str text, cv_arena *arena, cv_error *err);
/* A struct of optional strings, as a reference that you own. NULL with a DATA error. */
const cv_schema *schema_of_strings(cv_str name, const cv_str *fields, size_t count, cv_error *err);
/* The field with this name, or -1. Unless `exact`, one that differs only in letter case, spaces,
 * hyphens and underscores will do. */
ptrdiff_t schema_match(const cv_schema *schema, cv_str name, bool exact);

#endif
