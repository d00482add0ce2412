/* thrift.h - writes Thrift's compact protocol, as far as Parquet needs it. */
#ifndef CONNECTORS_S3_THRIFT_H
#define CONNECTORS_S3_THRIFT_H

#include "connectors/s3/format/wire.h"

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

/* A struct that is being written. Its field ids must rise, by 15 at most. Each nested struct and
 * each struct in a list has one of its own, which must end before the outer one goes on. */
struct thrift {
    cv_buffer *out;
    int last_id;
};

static inline void thrift_field(struct thrift *thrift, int id, enum thrift_type type) {
    cv_buffer_add_byte(thrift->out, (char)((id - thrift->last_id) << 4 | type));
    thrift->last_id = id;
}

static inline void thrift_end(struct thrift *thrift) { cv_buffer_add_byte(thrift->out, 0); }

static inline void thrift_i32(struct thrift *thrift, int id, int32_t number) {
    thrift_field(thrift, id, THRIFT_I32);
    add_zigzag(thrift->out, number);
}

static inline void thrift_i64(struct thrift *thrift, int id, int64_t number) {
    thrift_field(thrift, id, THRIFT_I64);
    add_zigzag(thrift->out, number);
}

static inline void thrift_binary_item(cv_buffer *out, cv_str bytes) {
    add_varint(out, bytes.size);
    cv_buffer_add(out, bytes);
}

static inline void thrift_binary(struct thrift *thrift, int id, cv_str bytes) {
    thrift_field(thrift, id, THRIFT_BINARY);
    thrift_binary_item(thrift->out, bytes);
}

static inline struct thrift thrift_struct(struct thrift *thrift, int id) {
    thrift_field(thrift, id, THRIFT_STRUCT);
    return (struct thrift){thrift->out, 0};
}

static inline void thrift_empty_struct(struct thrift *thrift, int id) {
    thrift_field(thrift, id, THRIFT_STRUCT);
    thrift_end(thrift);
}

/* The items follow. */
static inline void thrift_list(struct thrift *thrift, int id, enum thrift_type type, size_t count) {
    thrift_field(thrift, id, THRIFT_LIST);
    cv_buffer_add_byte(thrift->out, (char)((count < 15 ? count : 15) << 4 | type));
    if (count >= 15)
        add_varint(thrift->out, count);
}

#endif
