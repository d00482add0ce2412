/* encoder.h - the plan by which values of a Connect schema are written as an Avro schema. */
#ifndef SDK_AVRO_ENCODER_H
#define SDK_AVRO_ENCODER_H

#include "schema.h"

/* By what is written. */
enum put_op {
    PUT_BOOLEAN,
    PUT_LONG,
    PUT_INT,    /* From a wider type. */
    PUT_SCALED, /* Milliseconds, in a finer unit. */
    PUT_FLOAT,
    PUT_DOUBLE,
    PUT_BYTES,
    PUT_BINARY, /* Bytes that need more care: a decimal or a fixed. */
    PUT_ENUM,
    PUT_RECORD,
    PUT_MEMBER, /* The one field of a union's struct that is set. */
    PUT_ARRAY,
    PUT_MAP,
    PUT_ENTRIES,
    PUT_ANYTHING,
    PUT_FAULT, /* The Avro type has no place for this. */
};

struct put_field {
    const struct put *plan; /* NULL for a field that the value lacks. */
    size_t at;              /* In the struct, or in a map's entry. */
    cv_value fallback;      /* Stands for null. If there is no plan: the default's datum. */
    cv_str name;
};

struct put {
    enum put_op op;
    const cv_schema *schema;
    const cv_avro_schema *avro;     /* The branch, in a union. */
    int32_t branch, null_branch;    /* -1 for none. */
    int16_t scale;                  /* To write a decimal with. */
    int64_t factor;                 /* For PUT_SCALED. */
    const struct put_field *fields; /* In the order written. */
    size_t count;
    const struct put *items;
    const char *fault;
};

struct cv_avro_encoder {
    const struct put *root;
    cv_arena *scratch; /* Reset before a datum, if the last one used it. */
    bool used_scratch;
    bool bare; /* The whole datum is bytes, which get no length. */
};

#endif
