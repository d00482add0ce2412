/* variant.h - Connect's Variant: any JSON, as a struct of two byte strings in Parquet's Variant
 * encoding. `metadata` is a dictionary of member names, and `value` refers to them by number. */
#ifndef JSON_SCHEMA_VARIANT_H
#define JSON_SCHEMA_VARIANT_H

#include "tree.h"

#define MAX_JSON_SIZE ((size_t)1 << 30)

/* The low two bits of a value's first byte. */
enum { VARIANT_PRIMITIVE, VARIANT_SHORT_STRING, VARIANT_OBJECT, VARIANT_ARRAY };

/* The other six, for a primitive. */
enum {
    VARIANT_NULL,
    VARIANT_TRUE,
    VARIANT_FALSE,
    VARIANT_INT8,
    VARIANT_INT16,
    VARIANT_INT32,
    VARIANT_INT64,
    VARIANT_DOUBLE,
    VARIANT_DECIMAL4,
    VARIANT_DECIMAL8,
    VARIANT_DECIMAL16,
    VARIANT_DATE,
    VARIANT_MICROS_UTC,
    VARIANT_MICROS_LOCAL,
    VARIANT_FLOAT,
    VARIANT_BINARY,
    VARIANT_STRING,
    VARIANT_TIME,
    VARIANT_NANOS_UTC,
    VARIANT_NANOS_LOCAL,
    VARIANT_UUID,
};

/* Errors are DATA. `buffer` is room to work in. */
cv_status variant_from_tree(cv_value tree, cv_arena *arena, cv_buffer *buffer, cv_value *variant,
                            cv_error *err);
cv_status variant_to_json(cv_value variant, cv_buffer *out, cv_error *err);

#endif
