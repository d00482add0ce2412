/* decoder.h - the plan by which a message is read into a struct.
 *
 * A message is read into a row of slots: the struct's fields, then two for each oneof, which hold
 * the value of its last member and which one that was. */
#ifndef PROTOBUF_DECODER_H
#define PROTOBUF_DECODER_H

#include "mapping.h"

/* What a field, or each item of a repeated one, becomes. */
enum get_op { GET_SCALAR, GET_ENUM, GET_STRUCT, GET_ENTRY, GET_WRAPPED, GET_LOGICAL };

struct get_field {
    uint8_t op;
    uint8_t type;    /* An enum pb_type: for GET_WRAPPED, of what is wrapped. */
    uint8_t wire;    /* Of one item. */
    cv_type connect; /* Of a scalar or an enum. */
    bool repeated;
    bool member;       /* Of a oneof. */
    bool plain;        /* A scalar that is neither. */
    bool closed;       /* An enum that drops the numbers it does not know. */
    uint32_t slot;     /* Where it is read to. */
    uint32_t position; /* Of a member: in its union, or in the struct if unions are flattened. */
    const cv_pb_decoder *message;
    const struct pb_field *source;
};

struct get_oneof {
    uint32_t slot;
    uint32_t position, size; /* Of its union in the struct. The size is 0 if that is flattened. */
};

struct cv_pb_decoder {
    const cv_pb_message *source;
    const struct get_field *fields;     /* In the source's order. */
    const struct get_field **by_number; /* For the numbers below `direct_count`. */
    uint32_t direct_count;
    uint32_t size, slot_count;    /* Of the struct, and of the row. */
    const cv_value *blank;        /* The row when nothing has been read. */
    PB_LIST(uint32_t) unfinished; /* The fields that need work once all has been read. */
    PB_LIST(struct get_oneof) oneofs;
    bool unwrapped; /* The record is a wrapper, read as the value in it. */
};

#endif
