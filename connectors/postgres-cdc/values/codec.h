/* codec.h - turns PostgreSQL's text for a value into what Debezium sends for its type. The snapshot
 * and the stream both give text, so they cannot disagree. */
#ifndef CDC_VALUES_CODEC_H
#define CDC_VALUES_CODEC_H

#include <culvert/text.h>

/* Each in the order of its setting's choices. */
enum { DECIMAL_PRECISE, DECIMAL_DOUBLE, DECIMAL_STRING };
enum {
    TIME_ADAPTIVE,
    TIME_ADAPTIVE_MICROS,
    TIME_CONNECT,
    TIME_ISO,
    TIME_MICROS,
    TIME_NANOS,
    TIME_STRUCTURED,
};
enum { INTERVAL_NUMERIC, INTERVAL_STRING };
enum { BINARY_BYTES, BINARY_BASE64, BINARY_BASE64_URL, BINARY_HEX };
enum { HSTORE_JSON, HSTORE_MAP };

struct modes {
    int32_t decimal, time, interval, binary, hstore;
    int16_t money_digits;
    bool unknown_types;
    cv_str placeholder; /* For a value that an UPDATE left alone, and that the log omits. */
};

/* A column's type, seen through any domains. Of an array, most members describe the element. */
struct sql_type {
    cv_str name;      /* Empty for a type whose name says nothing: an enum, or a composite. */
    int32_t modifier; /* -1 for none. Of money, the digits that the server's locale gives it. */
    bool is_array, is_enum;
    bool is_domain; /* The column's type, or the element's. */
    char delimiter;
    cv_list labels;
};

/* Where values go, and room to put a text together. */
struct scratch {
    cv_arena *arena;
    cv_buffer text;
};

struct codec;
/* False when the text is malformed, or the schema cannot hold the value. May borrow from `text`. */
typedef bool codec_read_fn(const struct codec *, struct scratch *, cv_str text, cv_value *out);

struct codec {
    codec_read_fn *read;
    cv_schema schema;      /* A draft. */
    cv_value zero;         /* Fills a required field that the replica identity leaves out. */
    cv_value unavailable;  /* The placeholder; null when the type has none. */
    const char *generated; /* Stands for a default that is a function. NULL: it takes no default. */
    const char *limit;     /* Which sound values `read` refuses, and the remedy; NULL for none. */
    bool must_fit;         /* Such a value fails the task, instead of becoming null. */

    int32_t mode, form, scale; /* For `read`. */
    char delimiter;
    const struct codec *element;
};

/* False for a type that is left out of events. What the codec needs goes in the scratch's arena. */
bool codec_init(struct codec *codec, const struct sql_type *type, const struct modes *modes,
                struct scratch *scratch);
/* What Debezium makes of a column's default expression; null when it makes nothing. */
cv_value codec_default(const struct codec *codec, const struct sql_type *type, cv_str expression,
                       struct scratch *scratch);

void schema_add_parameter(cv_arena *arena, cv_schema *schema, const char *name, cv_str value);

/* Bytes as binary.handling.mode has them. */
cv_value binary_value(int32_t mode, struct scratch *scratch, cv_str bytes);
bool hex_read(cv_arena *arena, cv_str text, cv_str *bytes);
/* 16 bytes, marked with a version, as a UUID. */
cv_value uuid_value(cv_arena *arena, uint8_t *bytes, int version);

static inline cv_buffer *scratch_text(struct scratch *scratch) {
    scratch->text.size = 0;
    return &scratch->text;
}
/* What was put together, as a string in the arena. */
static inline cv_value scratch_take(struct scratch *scratch) {
    return cv_string(cv_str_copy(scratch->arena, cv_buffer_str(&scratch->text)));
}
static inline cv_value values_of(cv_arena *arena, cv_type type, const cv_value *items,
                                 size_t count) {
    size_t size = type == CV_MAP ? 2 * count : count;
    return cv_container(type, memcpy(cv_values_new(arena, size), items, size * sizeof *items),
                        count);
}
#define STRUCT_VALUE(arena, ...)                                                                   \
    values_of(arena, CV_STRUCT, (const cv_value[]){__VA_ARGS__},                                   \
              sizeof((const cv_value[]){__VA_ARGS__}) / sizeof(cv_value))

/* For drafts that are constants. */
/* clang-format off */
#define TEXT(literal) {(literal), sizeof(literal) - 1}
#define REQUIRED(kind) (&(const cv_schema){.type = (kind)})
#define OPTIONAL(kind) (&(const cv_schema){.type = (kind), .optional = true})
#define NAMED(kind, title) .type = (kind), .name = TEXT(title), .has_version = true, .version = 1
#define FIELDS(...)                                                                                \
    .fields = (const cv_field[]){__VA_ARGS__},                                                     \
    .field_count = sizeof((const cv_field[]){__VA_ARGS__}) / sizeof(cv_field)
/* clang-format on */

#endif
