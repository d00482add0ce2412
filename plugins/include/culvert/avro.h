/* avro.h - Avro schemas and the binary encoding, mapped to Connect's data as Confluent's converter
 * maps them. It is in libculvert-avro, and knows nothing of registries or framing.
 *
 * Schemas, encoders and decoders live in the arena that they are made in, and borrow the schemas
 * that they are made from. One thread uses them at a time. All errors are CV_ERR_DATA. */
#ifndef CULVERT_AVRO_H
#define CULVERT_AVRO_H

#include <culvert/schema.h>

typedef struct cv_avro_schema cv_avro_schema;
typedef struct cv_avro_encoder cv_avro_encoder;
typedef struct cv_avro_decoder cv_avro_decoder;

/* How Avro and Connect correspond. With none set, it is as in the converter's defaults. */
enum {
    CV_AVRO_NO_META_DATA = 1 << 0,      /* connect.meta.data=false */
    CV_AVRO_ENHANCED = 1 << 1,          /* enhanced.avro.schema.support */
    CV_AVRO_GENERALIZED = 1 << 2,       /* generalized.sum.type.support */
    CV_AVRO_SCRUB_NAMES = 1 << 3,       /* scrub.invalid.names */
    CV_AVRO_OPTIONAL_MAP_KEYS = 1 << 4, /* allow.optional.map.keys */
    CV_AVRO_SINGLETON_UNIONS = 1 << 5,  /* flatten.singleton.unions=false */
    CV_AVRO_DISCARD_DOCS = 1 << 6,      /* discard.type.doc.default */
    CV_AVRO_NULL_TO_DEFAULT = 1 << 7,   /* ignore.default.for.nullables=false */
    CV_AVRO_STRINGS_AS_ENUMS = 1 << 8,  /* Any string may be written as an enum's symbol. */
    CV_AVRO_BARE_BYTES = 1 << 9,        /* A whole datum of type bytes has no length. */
    CV_AVRO_ALL_DEFAULTS = 1 << 10,     /* A nullable field keeps its default too. */
};

/* Reads a schema's JSON. `imports` are the texts of schemas whose named types it may use. Returns
 * NULL on failure, as the other functions that return a pointer do. */
CV_API const cv_avro_schema *cv_avro_parse(cv_arena *arena, cv_str text, cv_list imports,
                                           cv_error *err);
/* Appends the text that Java's Avro prints, with every named type defined at its first use. */
CV_API cv_status cv_avro_print(const cv_avro_schema *avro, cv_buffer *out, cv_error *err);
/* The full name of a record; null for any other type. */
CV_API cv_str cv_avro_record_name(const cv_avro_schema *avro);
/* Whether `reader` can read all data of `writer`, by Avro's rules of resolution. */
CV_API cv_status cv_avro_check(const cv_avro_schema *reader, const cv_avro_schema *writer,
                               cv_error *err);

/* Without a schema, it is Confluent's Anything record. */
CV_API const cv_avro_schema *cv_avro_from_connect(cv_arena *arena, const cv_schema *schema,
                                                  uint32_t flags, cv_error *err);
/* `arena` holds the result, which is NULL for the Anything record. A `version` above 0 goes to a
 * root that has none of its own. */
CV_API cv_status cv_avro_to_connect(cv_arena *arena, const cv_avro_schema *avro, int32_t version,
                                    uint32_t flags, const cv_schema **schema, cv_error *err);

/* Writes values of `schema` as `avro`. Fields are matched by name: one that `avro` lacks is left
 * out, and one that `schema` lacks takes its default. A record with both kinds is refused, since
 * that is how a renamed field looks. Where the two do not fit, a value fails on getting there. */
CV_API cv_avro_encoder *cv_avro_encoder_new(cv_arena *arena, const cv_schema *schema,
                                            const cv_avro_schema *avro, uint32_t flags,
                                            cv_error *err);
/* Appends one datum. The error names the field. */
CV_API cv_status cv_avro_encode(cv_avro_encoder *encoder, cv_value value, cv_buffer *out,
                                cv_error *err);

/* Reads data of `writer` into values of the Connect schema of `reader`, which may be the same. */
CV_API const cv_avro_decoder *cv_avro_decoder_new(cv_arena *arena, const cv_avro_schema *writer,
                                                  const cv_avro_schema *reader, uint32_t flags,
                                                  cv_error *err);
/* Takes one datum from the front of `input`. The value borrows from it, and from the decoder. So
 * that a few bytes cannot claim much memory, a datum holds at most CV_AVRO_FREE_VALUES values plus
 * CV_AVRO_VALUES_PER_BYTE for each byte of `input`. The error names the field. */
#define CV_AVRO_FREE_VALUES 16384
#define CV_AVRO_VALUES_PER_BYTE 16
CV_API cv_status cv_avro_decode(const cv_avro_decoder *decoder, cv_str *input, cv_arena *arena,
                                cv_value *value, cv_error *err);

#endif
