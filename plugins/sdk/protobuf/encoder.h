/* encoder.h - the plan by which a struct is written as a message. */
#ifndef PROTOBUF_ENCODER_H
#define PROTOBUF_ENCODER_H

#include "mapping.h"

/* How a field, or each item of a repeated one, is written. */
enum put_op {
    PUT_BYTES,
    PUT_INTEGER,
    PUT_ZIGZAG,
    PUT_FLOAT,
    PUT_DOUBLE,
    PUT_SYMBOL,
    PUT_STRUCT,
    PUT_ENTRY,
    PUT_LOGICAL,
    PUT_FAULT, /* The message has no place for it, so it must be null. */
};

#define NOT_IN_UNION UINT32_MAX

struct put_field {
    uint8_t op;
    uint8_t wire;    /* Of one item. For a wrapper, of what is in it. */
    cv_type expects; /* Of one item. */
    bool repeated, packed, wrapped;
    bool sparse; /* Its zero is left out. */
    bool plain;  /* A scalar, which needs none of the care that the other members ask for. */
    uint32_t tag;
    uint32_t at;     /* In the struct. */
    uint32_t member; /* In the union that is there. */
    size_t oneof;    /* As the target field's. */
    int64_t min, max;
    uint64_t zero;
    const cv_pb_encoder *message;
    const struct put_field *rival; /* The one before it in the same oneof. */
    const struct pb_field *target;
    const cv_schema *schema;
    cv_str name;
};

struct cv_pb_encoder {
    PB_LIST(struct put_field) fields; /* By number. */
    size_t size;                      /* Of the struct. */
    bool keep_nulls;
    bool bare; /* The record is not a struct to write, but the value of the one field. */
};

#endif
