/* protobuf.h - Protobuf schemas and the wire format, mapped to Connect's data as Confluent's
 * converter maps them. It is in libculvert-protobuf, asks no registry and knows nothing of framing.
 *
 * Messages, encoders and decoders live in the arena that they are made in, and borrow what they are
 * made from. One thread uses them at a time. A function that returns a pointer returns NULL on
 * failure. Errors are CV_ERR_DATA, or CV_ERR_CONFIG where a task is given. */
#ifndef CULVERT_PROTOBUF_H
#define CULVERT_PROTOBUF_H

#include <culvert/schema_registry.h>

/* A message's declaration, which knows the file that it is in. */
typedef struct cv_pb_message cv_pb_message;
typedef struct cv_pb_encoder cv_pb_encoder;
typedef struct cv_pb_decoder cv_pb_decoder;

/* How Protobuf and Connect correspond. Each is a setting of the converter. */
enum {
    CV_PB_ENHANCED = 1 << 0,               /* enhanced.protobuf.schema.support */
    CV_PB_SCRUB = 1 << 1,                  /* scrub.invalid.names */
    CV_PB_GENERALIZED = 1 << 2,            /* generalized.sum.type.support */
    CV_PB_KEEP_NULLS = 1 << 3,             /* ignore.default.for.nullables */
    CV_PB_OPTIONAL_FOR_NULLABLES = 1 << 4, /* optional.for.nullables */
    CV_PB_WRAPPER_FOR_NULLABLES = 1 << 5,  /* wrapper.for.nullables */
    CV_PB_UNWRAP = 1 << 6,                 /* wrapper.for.raw.primitives */
    CV_PB_OPTIONAL_FOR_PROTO2 = 1 << 7,    /* optional.for.proto2 */
    CV_PB_STRUCT_FOR_NULLS = 1 << 8,       /* generate.struct.for.nulls */
    CV_PB_INT_FOR_ENUMS = 1 << 9,          /* int.for.enums */
    CV_PB_FLATTEN_UNIONS = 1 << 10,        /* flatten.unions */
    CV_PB_INDEX_UNIONS = 1 << 11,          /* generate.index.for.unions */
    CV_PB_STRICT =
        1 << 12, /* An encoder refuses a field that its target's readers would not get. */
};

/* The parameter that holds a field's number. */
#define CV_PB_TAG "io.confluent.connect.protobuf.Tag"

/* Reads .proto text, or a descriptor in base64, with its imports. Gives the message at a path of
 * message indexes; with no path, the first. */
CV_API const cv_pb_message *cv_pb_parse(cv_arena *arena, const cv_sr_schema *source,
                                        const int32_t *indexes, size_t index_count, cv_error *err);
/* The same in the task's arena, for the text of the file at `path`, which may be null. Imports are
 * looked for in that file's folder and those above it, through the path guard. Gives the first. */
CV_API const cv_pb_message *cv_pb_load(cv_task *task, cv_str text, cv_str path, cv_error *err);
/* In the file of `message`, the one that the task's setting schema.message names; without that, the
 * one that no other uses. */
CV_API const cv_pb_message *cv_pb_choose(cv_task *task, const cv_pb_message *message,
                                         cv_error *err);
/* In the same file, by its full name. NULL when there is none. */
CV_API const cv_pb_message *cv_pb_find(const cv_pb_message *message, cv_str name);

CV_API cv_str cv_pb_full_name(const cv_pb_message *message);
/* Returns the length of its path of message indexes. */
CV_API size_t cv_pb_indexes(cv_arena *arena, const cv_pb_message *message, const int32_t **indexes);
/* The paths that its file imports. */
CV_API cv_list cv_pb_imports(const cv_pb_message *message);
/* The text of a file that may be imported without being given; null for any other path. */
CV_API cv_str cv_pb_known_file(cv_str path);

/* The message that Confluent's converter writes a schema with, and the text that it registers. */
CV_API const cv_pb_message *cv_pb_from_connect(cv_arena *arena, const cv_schema *schema,
                                               uint32_t flags, cv_str *text, cv_error *err);

/* Writes values of `schema` as `*target`, matching fields by name. If `generated`, its message from
 * cv_pb_from_connect, is given, `*target` is first moved to the message of that name in its file,
 * or to a first message that has it in a oneof. */
CV_API const cv_pb_encoder *cv_pb_encoder_new(cv_arena *arena, const cv_schema *schema,
                                              const cv_pb_message *generated,
                                              const cv_pb_message **target, uint32_t flags,
                                              cv_error *err);
/* Appends a value that is not null. The error names the field. */
CV_API cv_status cv_pb_encode(const cv_pb_encoder *encoder, cv_value value, cv_buffer *out,
                              cv_error *err);

/* Also gives the schema of what it reads, held by `arena`, which has `version` unless that is 0. */
CV_API const cv_pb_decoder *cv_pb_decoder_new(cv_arena *arena, const cv_pb_message *message,
                                              int32_t version, uint32_t flags,
                                              const cv_schema **schema, cv_error *err);
/* The value borrows from `bytes` and from the decoder. The error names the field. */
CV_API cv_status cv_pb_decode(const cv_pb_decoder *decoder, cv_str bytes, cv_arena *arena,
                              cv_value *value, cv_error *err);

#endif
