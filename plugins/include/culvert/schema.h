/* schema.h - Connect's schemas.
 *
 * A schema in use is immutable, interned and counted: equal schemas are one object, whose id is
 * never reused. Key caches on the id, since an address comes back. Any thread may use them.
 *
 * To make one, fill a cv_schema of your own, a draft, and intern it. A copy of an interned schema
 * is a draft too. A draft's children are drafts or interned schemas, and may form cycles. */
#ifndef CULVERT_SCHEMA_H
#define CULVERT_SCHEMA_H

#include <culvert/value.h>

typedef struct cv_schema cv_schema;

typedef struct cv_field { /* Frozen. */
    cv_str name;
    const cv_schema *schema;
} cv_field;

typedef struct cv_parameter { /* Frozen. */
    cv_str name, value;
} cv_parameter;

/* Strings of an interned schema have a NUL after them. Frozen. */
struct cv_schema {
    cv_type type;
    bool optional, has_version;
    int32_t version;
    cv_str name, doc;       /* Null when unset. */
    cv_value default_value; /* Null when there is none. */
    const cv_parameter *parameters;
    size_t parameter_count;
    const cv_field *fields; /* Of a struct. */
    size_t field_count;
    const cv_schema *keys;   /* Of a map. */
    const cv_schema *values; /* Of a map or an array. */

    /* Set by cv_schema_intern, and ignored in a draft. */
    cv_logical logical; /* From the name. */
    int16_t scale;      /* From a decimal's "scale" parameter. */
    bool recursive;     /* A cycle can be reached from here, so a walk must watch for it. */
    uint64_t id;
    const cv_schema *self; /* Points to this object only when it is interned. */
};

#define CV_DECIMAL_NAME "org.apache.kafka.connect.data.Decimal"
#define CV_DATE_NAME "org.apache.kafka.connect.data.Date"
#define CV_TIME_NAME "org.apache.kafka.connect.data.Time"
#define CV_TIMESTAMP_NAME "org.apache.kafka.connect.data.Timestamp"

/* Copies `draft` and returns a reference that you own. Returns NULL with a DATA error for a
 * repeated or empty field name, a missing child, a default that does not fit, a decimal without a
 * scale, or nesting beyond CV_MAX_DEPTH. Drafts that form a cycle get ids of their own each time.
 */
CV_API const cv_schema *cv_schema_intern(const cv_schema *draft, cv_error *err);
/* All three accept NULL. cv_schema_hold takes a reference that `arena` releases. */
CV_API const cv_schema *cv_schema_retain(const cv_schema *schema);
CV_API void cv_schema_release(const cv_schema *schema);
CV_API const cv_schema *cv_schema_hold(cv_arena *arena, const cv_schema *schema);

/* The bare schemas of CV_BOOLEAN to CV_BYTES, and of dates and times. They are never freed. */
CV_API const cv_schema *cv_schema_of(cv_type type);
CV_API const cv_schema *cv_schema_optional(cv_type type);
CV_API const cv_schema *cv_schema_temporal(cv_logical logical, bool optional);
/* A draft of a required decimal, whose parameters are in `arena`. */
CV_API cv_schema cv_schema_decimal(cv_arena *arena, int16_t scale);

/* The position of a field in an interned schema, or -1. */
CV_API ptrdiff_t cv_schema_find_field(const cv_schema *schema, cv_str name);
/* The null string when it is absent. */
CV_API cv_str cv_schema_parameter(const cv_schema *schema, const char *name);
/* Checks that a value fits an interned schema. The DATA error names the field. */
CV_API cv_status cv_schema_check(const cv_schema *schema, cv_value value, cv_error *err);

#endif
