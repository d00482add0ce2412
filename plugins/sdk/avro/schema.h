/* schema.h - an Avro schema in memory, and the marks by which Connect's schemas travel in one. */
#ifndef SDK_AVRO_SCHEMA_H
#define SDK_AVRO_SCHEMA_H

#include <culvert/avro.h>
#include <culvert/text.h>
#include <jansson.h>

#define CONFLUENT "io.confluent.connect.avro"
#define UNNAMED CONFLUENT ".ConnectDefault"
#define MAP_ENTRY CONFLUENT ".MapEntry"
#define UNION_NAME CONFLUENT ".Union"
#define ENUM_MARK CONFLUENT ".Enum"
#define RECORD_DOC CONFLUENT ".record.doc"
#define FIELD_DOC CONFLUENT ".field.doc."
#define ENUM_DOC CONFLUENT ".enum.doc."
#define ENUM_DEFAULT CONFLUENT ".enum.default."
#define FIELD_DEFAULT_MARK CONFLUENT ".field.default" /* The default is the field's alone. */
#define OLD_RECORD_DOC "connect.record.doc"
#define OLD_ENUM_DOC "connect.enum.doc"
#define GENERAL_UNION_MARK "org.apache.kafka.connect.data.Union"
#define GENERAL_ENUM_MARK "org.apache.kafka.connect.data.Enum"
#define VARIANT_NAME "org.apache.kafka.connect.data.Variant"
#define FIXED_SIZE "connect.fixed.size"
#define PRECISION "connect.decimal.precision"
#define DEFAULT_PRECISION 64

enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
    AVRO_UNDEFINED, /* A name that is used before its definition. */
};

/* A record's field, an enum's symbol or a union's branch. */
struct avro_member {
    cv_str name; /* Of a branch: its type's. */
    const cv_avro_schema *type;
    json_t *json; /* A field's attributes: its default, doc and aliases. */
};

struct cv_avro_schema {
    enum avro_kind kind;
    cv_str name;  /* The full name, or else the kind's. */
    json_t *json; /* Its attributes; may be NULL. Those that are also held here do not count. */
    struct avro_member *members;
    const struct avro_member **sorted; /* By name. */
    size_t count;                      /* Of members, or of a fixed's bytes. */
    const cv_avro_schema *items;       /* Of an array or a map. */
};

/* schema.c */

const char *avro_kind_name(enum avro_kind kind);
/* The kind that `name` is the word for, or AVRO_UNDEFINED. */
enum avro_kind avro_kind_named(cv_str name);
static inline bool avro_is_named(const cv_avro_schema *avro) {
    return avro->kind >= AVRO_RECORD && avro->kind <= AVRO_FIXED;
}
/* With room for `count` members. */
cv_avro_schema *avro_new(cv_arena *arena, enum avro_kind kind, size_t count);
/* Call it once the members have names. Refuses a repeated one, and a union in a union. */
cv_status avro_index(cv_arena *arena, cv_avro_schema *avro, cv_error *err);
/* A member's position, or -1. */
ptrdiff_t avro_find(const cv_avro_schema *avro, cv_str name);
ptrdiff_t avro_null_branch(const cv_avro_schema *avro);
cv_str avro_short_name(cv_str full);
cv_str avro_namespace(cv_str full);
/* Gives a reference to `arena`. */
json_t *avro_hold(cv_arena *arena, json_t *json);
/* The null string for anything but a JSON string. */
cv_str avro_text(const json_t *json);
static inline cv_str avro_attribute(const json_t *object, const char *name) {
    return avro_text(json_object_get(object, name));
}
cv_status avro_too_deep(cv_error *err);

/* marks.c: what an Avro schema is to Connect, and the reverse. */

/* A value with nothing in it but the type, logical type and scale that `avro`'s values get. */
cv_value avro_mark(const cv_avro_schema *avro);
/* The kind of time that a type counts, if any. Unlike the mark, it covers the finer units too. */
struct avro_time {
    cv_logical logical;
    int64_t per_ms;
};
struct avro_time avro_time_of(const cv_avro_schema *avro);
/* Whether this is an array that stands for a map. */
bool avro_is_entry_list(const cv_avro_schema *avro);
/* For a union that is one type to Connect, optional or not, that type; otherwise NULL. */
const cv_avro_schema *avro_sole_branch(const cv_avro_schema *avro, uint32_t flags);
/* The record in which values without a schema are written. */
const cv_avro_schema *avro_anything(cv_arena *arena);
bool avro_is_anything(const cv_avro_schema *avro);
bool connect_is_union(const cv_schema *schema);
/* The parameter that makes a string an enum, or NULL. */
const char *connect_enum_mark(const cv_schema *schema);
bool connect_is_fixed(const cv_schema *schema);
/* Whether a map can be an Avro map, and need not be a list of entries. */
bool connect_has_avro_keys(const cv_schema *map, uint32_t flags);

/* defaults.c */

/* Defaults can refer to defaults, so all those of one schema share a budget of steps. */
#define DEFAULT_STEPS 1000000
/* Appends the datum that a default's JSON stands for. False, with nothing added, if it is none. */
bool avro_put_default(const cv_avro_schema *avro, const json_t *json, size_t *steps,
                      cv_buffer *out);
/* The JSON that Confluent writes for a Connect default. */
json_t *avro_default_json(cv_arena *arena, const cv_schema *schema, cv_value value, uint32_t flags);

#endif
