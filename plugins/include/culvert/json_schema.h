/* json_schema.h - JSON Schema, mapped to Connect's data as Confluent's converter maps it. It is in
 * libculvert-json-schema, asks no registry and knows nothing of framing.
 *
 * Schemas and plans live in the arena that they are made in, and borrow what they are made from.
 * One thread uses a codec, and what it has made, at a time. All errors are CV_ERR_DATA, and a
 * function that returns a pointer then returns NULL. */
#ifndef CULVERT_JSON_SCHEMA_H
#define CULVERT_JSON_SCHEMA_H

#include <culvert/schema_registry.h>

typedef struct cv_js_codec cv_js_codec;
typedef struct cv_js_schema cv_js_schema;
typedef struct cv_js_plan cv_js_plan;

/* With none set, it is as in the converter's defaults. */
enum {
    CV_JS_VALIDATE = 1 << 0,         /* json.fail.invalid.schema */
    CV_JS_OPTIONAL = 1 << 1,         /* use.optional.for.nonrequired */
    CV_JS_CLOSED_OBJECTS = 1 << 2,   /* object.additional.properties=false */
    CV_JS_NUMERIC_DECIMALS = 1 << 3, /* decimal.format=NUMERIC */
    CV_JS_SINGLETON_UNIONS = 1 << 4, /* flatten.singleton.unions=false */
    CV_JS_GENERALIZED = 1 << 5,      /* generalized.sum.type.support */
    CV_JS_NO_MODERN_DRAFTS = 1 << 6, /* ignore.modern.dialects */
    CV_JS_INDENT = 1 << 7,           /* json.indent.output */
    CV_JS_WRITE_DEFAULTS = 1 << 8,   /* An explicit null is written as its field's default. */
    CV_JS_READ_DEFAULTS = 1 << 9,    /* It is read as that. */
    /* Fields keep the text's order, an object with only additionalProperties is a map, and a
     * property that was made from a required field stays required. */
    CV_JS_AS_DECLARED = 1 << 10,
};

/* The names of the structs that stand for a oneOf, and for a value that may be any JSON. */
#define CV_JS_UNION_NAME "io.confluent.connect.json.OneOf"
#define CV_JS_VARIANT_NAME "org.apache.kafka.connect.data.Variant"
/* The parameter that marks an enum. Each symbol is the value of a further one. */
#define CV_JS_ENUM_MARK "io.confluent.connect.json.Enum"

/* The flags, and room to work in, until `arena` is reset. */
CV_API cv_js_codec *cv_js_codec_new(cv_arena *arena, uint32_t flags);

/* Reads the text of `source`, of any draft from 4 to 2020-12. A "$ref" may lead into its imports,
 * and nowhere else. */
CV_API const cv_js_schema *cv_js_parse(cv_js_codec *codec, cv_arena *arena,
                                       const cv_sr_schema *source, cv_error *err);
/* Null when it has none. */
CV_API cv_str cv_js_title(const cv_js_schema *schema);
/* Whether `reader` can read all data of `writer`, whose text cv_js_from_connect has made. */
CV_API cv_status cv_js_check(const cv_js_schema *reader, const cv_js_schema *writer, cv_error *err);

/* Appends the text that Confluent's converter registers for an interned schema. */
CV_API cv_status cv_js_from_connect(cv_js_codec *codec, const cv_schema *schema, cv_buffer *out,
                                    cv_error *err);
/* `arena` holds the result. A `version` above 0 goes to a root that has none of its own. */
CV_API const cv_schema *cv_js_to_connect(cv_js_codec *codec, cv_arena *arena,
                                         const cv_js_schema *schema, int32_t version,
                                         cv_error *err);

/* Reads and writes values of an interned schema. With CV_JS_VALIDATE their JSON must satisfy
 * `rules`, unless that is NULL. Never fails. */
CV_API cv_js_plan *cv_js_plan_new(cv_js_codec *codec, cv_arena *arena, const cv_schema *schema,
                                  const cv_js_schema *rules);
/* Appends one document. The error names the field. */
CV_API cv_status cv_js_encode(cv_js_plan *plan, cv_value value, cv_buffer *out, cv_error *err);
/* The value borrows from `text` and from the plan's schema. A decimal that is written as a number
 * keeps its own scale. The error names the field. */
CV_API cv_status cv_js_decode(cv_js_plan *plan, cv_str text, cv_arena *arena, cv_value *value,
                              cv_error *err);

#endif
