/* mapping.h - Connect's data as Protobuf's, and back. Each function that makes something puts it in
 * `arena`, and gives NULL with a DATA error. */
#ifndef PROTOBUF_MAPPING_H
#define PROTOBUF_MAPPING_H

#include "proto.h"

/* The names and parameters by which Confluent's converter marks what Connect has no type for. */
#define PB_MARK "io.confluent.connect.protobuf."
#define PB_TYPE PB_MARK "Type"
#define PB_ENUM_MARK PB_MARK "Enum"
#define PB_UNION_PREFIX PB_MARK "Union."
#define ANY_ENUM_MARK "org.apache.kafka.connect.data.Enum"
#define ANY_UNION_MARK "org.apache.kafka.connect.data.Union"
#define VARIANT_NAME "org.apache.kafka.connect.data.Variant"
#define PRECISION_MARK "connect.decimal.precision"
#define UNKNOWN_SYMBOL "UNKNOWN_ENUM_VALUE_"

/* Of the fields and symbols in a schema, each counted once per use of its type. */
#define PB_MAX_SCHEMA_SIZE 1000000
/* So that a few bytes cannot claim much memory, a record holds at most this many fields, set or
 * not, plus some for each of its bytes. */
#define PB_FREE_VALUES 65536
#define PB_VALUES_PER_BYTE 32

/* from_connect.c */

/* The message that Confluent's converter would write `schema` with, linked, in a file. */
const cv_pb_message *pb_from_connect(cv_arena *arena, const cv_schema *schema, uint32_t flags,
                                     cv_error *err);
/* What a field is called in Protobuf. */
cv_str pb_field_name(cv_arena *arena, cv_str name, uint32_t flags);
/* The name of the oneof that a struct stands for; null if it is an ordinary one. */
cv_str pb_union_name(const cv_schema *schema);

/* match.c */

struct pb_match {
    const cv_schema *schema;
    const cv_pb_message *generated; /* From `schema`. NULL when there is no registry. */
    const cv_pb_message *target;    /* May be `generated` itself. */
    const struct pb_field *event;   /* The field of `target` that holds the record, or NULL. */
};
const cv_pb_encoder *pb_encoder_new(cv_arena *arena, const struct pb_match *match, uint32_t flags,
                                    cv_error *err);

/* logical.c: the messages of dates, times and decimals. These return a fault, or NULL. */

/* A message of up to four numbered fields, all integers but for a decimal's first. */
struct pb_parts {
    int64_t numbers[4];
    cv_str unscaled;
};
const char *pb_logical_join(enum pb_kind kind, const struct pb_parts *parts, cv_arena *arena,
                            cv_value *value);
const char *pb_logical_split(enum pb_kind kind, cv_value value, struct pb_parts *parts);
/* PB_STRUCT for CV_PLAIN. */
enum pb_kind pb_logical_kind(cv_logical logical);

#endif
