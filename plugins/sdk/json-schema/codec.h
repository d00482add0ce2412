/* codec.h - Connect values as the JSON that Confluent's converter writes, and back.
 *
 * That is JsonConverter's JSON but for three things: a union is its one value, a Variant is the
 * JSON that it holds, and a map without string keys is a list of entries. A schema with none of
 * them goes straight through the SDK's reader and writer. */
#ifndef JSON_SCHEMA_CODEC_H
#define JSON_SCHEMA_CODEC_H

#include "rule.h"

#define OWN_PREFIX "io.confluent.connect.json"
#define ID_MARK OWN_PREFIX ".Id"
#define GENERAL_UNION_MARK "org.apache.kafka.connect.data.Union"
#define GENERAL_ENUM_MARK "org.apache.kafka.connect.data.Enum"
#define NULL_SYMBOL "<NULL>"

struct cv_js_codec {
    uint32_t flags;
    cv_json *reader, *trees, *writer;
    cv_arena *scratch;
    cv_buffer buffer;
    uint64_t choices; /* How many branches of unions have been chosen. */
};

enum form {
    FORM_SCALAR,
    FORM_ARRAY,
    FORM_OBJECT,
    FORM_ENTRIES,
    FORM_STRUCT,
    FORM_UNION,
    FORM_VARIANT
};

/* A Connect schema, with what it takes a look at names to know. */
struct shape {
    const cv_schema *schema;
    enum form form;
    bool plain;           /* The SDK can read and write all of it. */
    struct shape **parts; /* A struct's fields, an array's items, or a map's keys and values. */
    cv_str *labels;       /* Of a struct: `"name":` for each field. */
    size_t needed;        /* How many of its fields are neither optional nor have a default. */
    cv_list symbols;      /* Of an enum, sorted. */
    uint64_t considered;  /* The last choice that has looked at this union. */
};

enum form form_of(const cv_schema *schema);
/* The symbols of an enum in the schema's order; `items` is NULL for any other schema. */
cv_list symbols_of(const cv_schema *schema, cv_arena *arena);
/* `schema` is interned, and must outlive the result. */
struct shape *shape_compile(const cv_schema *schema, cv_arena *arena);

/* A value from a tree, and as compact text. Errors are DATA. */
cv_status codec_from_tree(cv_js_codec *codec, struct shape *shape, cv_value tree, cv_arena *arena,
                          cv_value *value, cv_error *err);
cv_status codec_to_text(cv_js_codec *codec, const struct shape *shape, cv_value value,
                        cv_buffer *out, cv_error *err);
/* A schema's "default", which spells a decimal without its last zeros. False if it does not fit. */
bool codec_read_default(cv_js_codec *codec, const cv_schema *schema, cv_value tree, cv_arena *arena,
                        cv_value *value);
/* Appends a tree in the layout of json.indent.output. */
cv_status write_indented(cv_value tree, cv_buffer *out, cv_error *err);

/* The interned schema for a rule, held by `arena`. NULL with a DATA error. */
const cv_schema *schema_to_connect(cv_js_codec *codec, const struct rule *rule, int32_t version,
                                   cv_arena *arena, cv_error *err);

#endif
