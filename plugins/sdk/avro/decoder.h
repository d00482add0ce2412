/* decoder.h - the plan by which data of one Avro schema is read into the values of another. */
#ifndef SDK_AVRO_DECODER_H
#define SDK_AVRO_DECODER_H

#include "schema.h"

/* By what the bytes hold. */
enum get_op {
    GET_NULL,
    GET_BOOLEAN,
    GET_INTEGER,
    GET_INTEGER_AS_REAL,
    GET_FLOAT,
    GET_DOUBLE,
    GET_STRING,
    GET_BYTES,
    GET_FIXED,
    GET_REST, /* Bytes with no length. */
    GET_ENUM,
    GET_UNION,
    GET_MEMBER, /* The value goes into one field of a union's struct. */
    GET_RECORD,
    GET_ANYTHING, /* A record, of which only the one field that is set is kept. */
    GET_ARRAY,
    GET_MAP,
    GET_ENTRIES, /* An array of key and value records, which becomes a map. */
    GET_FAULT,   /* The reader has no place for this. */
};

struct get_field {
    const cv_avro_decoder *plan;
    size_t at; /* In the reader's struct; one past its end for a field that is passed over. */
    cv_str name;
};

struct cv_avro_decoder {
    enum get_op op;
    cv_value mark;                  /* The result, but for its contents. A struct's has its size. */
    int64_t min, max;               /* Of an integer. */
    size_t count;                   /* Of the writer's fields, branches, symbols or fixed bytes. */
    size_t at;                      /* A member's field, or the key's in an entry. */
    const struct get_field *fields; /* Or branches. */
    const cv_avro_decoder *items;
    const cv_value
        *values; /* By symbol; or by the reader's field, the defaults, if any is needed. */
    const char *fault;
};

struct resolver {
    cv_arena *arena;
    uint32_t flags;
    bool anything;
    bool checking;   /* Names of records must match as well. */
    cv_cache *plans; /* By writer and reader. */
    size_t default_steps;
    int depth;
    bool too_deep;
    const char *fault; /* The first that some data could meet. */
};

struct resolver resolver_new(cv_arena *arena, uint32_t flags);
void resolver_free(struct resolver *resolver);
/* Makes a default's JSON, which may be NULL, a value. False, leaving `value`, if it does not fit.
 */
bool resolve_default(struct resolver *resolver, const cv_avro_schema *avro, const json_t *json,
                     cv_value *value);

#endif
