/* proto.h - what a .proto file declares, as far as records depend on it. All is in one arena. */
#ifndef PROTOBUF_PROTO_H
#define PROTOBUF_PROTO_H

#include <culvert/protobuf.h>

#define PB_MAX_NESTING 100 /* Of messages, in text or in a record: protobuf-java's limit. */
#define PB_MAX_NUMBER ((1 << 29) - 1)
#define PB_MAX_NAME 2000 /* Of a type, in full. */

/* Numbered as in descriptor.proto. */
enum pb_type {
    PB_NAMED, /* A message or an enum: linking tells which. */
    PB_DOUBLE,
    PB_FLOAT,
    PB_INT64,
    PB_UINT64,
    PB_INT32,
    PB_FIXED64,
    PB_FIXED32,
    PB_BOOL,
    PB_STRING,
    PB_GROUP,
    PB_MESSAGE,
    PB_BYTES,
    PB_UINT32,
    PB_ENUM,
    PB_SFIXED32,
    PB_SFIXED64,
    PB_SINT32,
    PB_SINT64,
};
enum pb_label { PB_UNLABELLED, PB_OPTIONAL, PB_REQUIRED, PB_REPEATED };
/* The messages that stand for something other than an ordinary struct. */
enum pb_kind { PB_STRUCT, PB_DECIMAL, PB_DATE, PB_TIME, PB_TIMESTAMP, PB_WRAPPER, PB_VARIANT };

struct pb_type_info {
    const char *name; /* NULL unless it is a scalar. */
    uint8_t wire;
    cv_type connect;
};
extern const struct pb_type_info pb_types[PB_SINT64 + 1];

struct pb_known_type {
    const char *name, *file;
    enum pb_kind kind;
    enum pb_type wrapped;
};

/* An array that grows in an arena. PB_ADD gives its new last item, zeroed. */
#define PB_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
    }
#define PB_ADD(arena, list)                                                                        \
    ((list).items = pb_grow(arena, (list).items, (list).count, sizeof *(list).items),              \
     &(list).items[(list).count++])

struct pb_symbol {
    cv_str name;
    cv_str text; /* What Connect calls it: the name before any scrubbing. */
    int32_t number;
};

struct pb_enum {
    cv_str name, full_name;
    PB_LIST(struct pb_symbol) symbols;
    const struct pb_symbol **by_text, **by_number; /* Set by linking. */
};

struct pb_field {
    cv_str name, type_name;
    int64_t number;
    enum pb_type type;
    enum pb_label label;
    size_t oneof; /* Its position in the message's oneofs, plus 1; 0 outside of one. */
    bool packed;
    cv_str default_text;                   /* With escapes undone. */
    cv_str connect_type, precision, scale; /* The params of (confluent.field_meta). */
    const cv_schema *origin;               /* What a generated field was made from. */

    /* Set by linking. */
    const cv_pb_message *message;
    const struct pb_enum *enumeration;
    cv_value fallback; /* What a scalar is when absent; for an enum, its number. */
};

struct cv_pb_message {
    cv_str name, full_name;
    bool map_entry;
    bool implicit; /* Stands for a map<> field, and so has no message index. */
    PB_LIST(struct pb_field) fields;
    PB_LIST(cv_str) oneofs;
    PB_LIST(cv_pb_message *) messages;
    PB_LIST(struct pb_enum *) enums;

    /* Set by linking. */
    const struct pb_file *file;
    const cv_pb_message *parent;
    int32_t index;
    enum pb_kind kind;
    enum pb_type wrapped;
    const struct pb_field **by_name, **by_number;
};

struct pb_file {
    bool proto3;
    PB_LIST(cv_str) imports;
    cv_pb_message top; /* Holds the file's types. Its name is the package. */
};

/* Gives the text of an imported file, or leaves it null if there is none. */
struct pb_importer {
    cv_status (*find)(void *context, cv_str name, cv_arena *, cv_str *text, cv_error *);
    void *context;
};

/* proto.c */

void *pb_grow(cv_arena *arena, void *items, size_t count, size_t size);
cv_pb_message *pb_add_message(cv_arena *arena, cv_pb_message *parent, cv_str name);
struct pb_enum *pb_add_enum(cv_arena *arena, cv_pb_message *parent, cv_str name);
/* PB_NAMED if it is not a scalar's name. */
enum pb_type pb_scalar_named(cv_str name);
bool pb_is_identifier(cv_str name);
/* What follows the last dot. */
cv_str pb_short_name(cv_str name);
/* The name of a map's entry message, as Confluent derives it. */
cv_str pb_entry_name(cv_arena *arena, cv_str name);
/* Fill the sorted tables that the look-ups below need, and refuse what is there twice. */
cv_status pb_index_fields(cv_arena *arena, cv_pb_message *message, cv_error *err);
cv_status pb_index_symbols(cv_arena *arena, struct pb_enum *enumeration, cv_error *err);
/* These give NULL for what is not there. Of aliases, the first is found. */
const struct pb_field *pb_field_named(const cv_pb_message *message, cv_str name);
const struct pb_field *pb_field_numbered(const cv_pb_message *message, int64_t number);
const struct pb_symbol *pb_symbol_named(const struct pb_enum *enumeration, cv_str text);
const struct pb_symbol *pb_symbol_numbered(const struct pb_enum *enumeration, int32_t number);
const cv_pb_message *pb_message_at(const struct pb_file *file, const int32_t *indexes,
                                   size_t count);
/* By its full name or, failing that, as the one least nested with that short name. */
const cv_pb_message *pb_message_named(const struct pb_file *file, cv_str name);
/* Whether it is a repeated message that stands for a map. */
bool pb_is_map(const struct pb_field *field);

/* known.c: the files that may be imported without being given. */

const struct pb_known_type *pb_known_type(cv_str name); /* NULL for an ordinary message. */
const struct pb_known_type *pb_known_kind(enum pb_kind kind, enum pb_type wrapped);

/* parse.c and descriptor.c fill a zeroed file, which may borrow from the input. */

cv_status pb_parse(cv_arena *arena, cv_str text, struct pb_file *file, cv_error *err);
/* `bytes` are a FileDescriptorProto. */
cv_status pb_read_descriptor(cv_arena *arena, cv_str bytes, struct pb_file *file, cv_error *err);
/* Keeps one of the params of (confluent.field_meta), if it concerns records. */
void pb_set_param(struct pb_field *field, cv_str key, cv_str value);

/* link.c: `importer` may be NULL. */

/* Loads a file's imports, resolves its names and checks it. */
cv_status pb_link(cv_arena *arena, struct pb_file *file, const struct pb_importer *importer,
                  cv_error *err);
/* Reads and links .proto text, or a descriptor in base64. NULL on failure. */
const struct pb_file *pb_load(cv_arena *arena, cv_str text, const struct pb_importer *importer,
                              cv_error *err);

/* print.c */

/* Appends a generated file, laid out as Confluent does. */
void pb_print(const struct pb_file *file, cv_buffer *out);

#endif
