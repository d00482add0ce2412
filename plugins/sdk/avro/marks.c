/* marks.c - the conventions by which Confluent's converter pairs Avro's types with Connect's. */
#include "schema.h"
#include <strings.h>

#define NULLABLE(name, type) "{\"name\":\"" name "\",\"type\":[\"null\"," type "],\"default\":null}"
#define NULLABLE_OF(type) NULLABLE(type, "\"" type "\"") ","

/* clang-format off */
static const char anything[] =
    "{\"type\":\"record\",\"name\":\"Anything\",\"namespace\":\"" CONFLUENT "\",\"fields\":["
    NULLABLE_OF("boolean") NULLABLE_OF("bytes") NULLABLE_OF("double") NULLABLE_OF("float")
    NULLABLE_OF("int") NULLABLE_OF("long") NULLABLE_OF("string")
    NULLABLE("array", "{\"type\":\"array\",\"items\":\"Anything\"}") ","
    NULLABLE("map", "{\"type\":\"array\",\"items\":{\"type\":\"record\",\"name\":\"MapEntry\","
                    "\"fields\":[{\"name\":\"key\",\"type\":\"Anything\"},"
                    "{\"name\":\"value\",\"type\":\"Anything\"}]}}")
    "]}";
/* clang-format on */

const cv_avro_schema *avro_anything(cv_arena *arena) {
    cv_error err;
    return cv_avro_parse(arena, cv_cstr(anything), (cv_list){0}, &err);
}

bool avro_is_anything(const cv_avro_schema *avro) {
    if (!cv_str_is(avro->name, CONFLUENT ".Anything"))
        return false;
    cv_buffer text = {0};
    cv_error err;
    bool same =
        cv_avro_print(avro, &text, &err) == CV_OK && cv_str_is(cv_buffer_str(&text), anything);
    cv_buffer_free(&text);
    return same;
}

/* By Avro's word for it, or by Connect's name, which is all that old writers gave. */
static bool is_logical(const cv_avro_schema *avro, const char *word, const char *name) {
    cv_str logical = avro_attribute(avro->json, "logicalType");
    return (logical.data && strcasecmp(logical.data, word) == 0) ||
           cv_str_is(avro_attribute(avro->json, "connect.name"), name);
}

/* INT16_MIN stands for any scale that a value cannot hold. */
static int16_t scale_of(const cv_avro_schema *avro) {
    const json_t *attribute = json_object_get(avro->json, "scale");
    int64_t scale = json_integer_value(attribute);
    if (!attribute)
        cv_str_to_int64(avro_attribute(json_object_get(avro->json, "connect.parameters"), "scale"),
                        &scale);
    return scale > INT16_MIN && scale <= INT16_MAX ? (int16_t)scale : INT16_MIN;
}

static cv_value int_mark(const cv_avro_schema *avro) {
    cv_str narrow = avro_attribute(avro->json, "connect.type");
    if (is_logical(avro, "date", CV_DATE_NAME))
        return cv_temporal(CV_DATE, 0);
    if (is_logical(avro, "time-millis", CV_TIME_NAME))
        return cv_temporal(CV_TIME, 0);
    return cv_integer(cv_str_is(narrow, "int8")    ? CV_INT8
                      : cv_str_is(narrow, "int16") ? CV_INT16
                                                   : CV_INT32,
                      0);
}

cv_value avro_mark(const cv_avro_schema *avro) {
    static const cv_type types[AVRO_UNDEFINED] = {
        [AVRO_BOOLEAN] = CV_BOOLEAN, [AVRO_LONG] = CV_INT64,  [AVRO_FLOAT] = CV_FLOAT32,
        [AVRO_DOUBLE] = CV_FLOAT64,  [AVRO_BYTES] = CV_BYTES, [AVRO_STRING] = CV_STRING,
        [AVRO_RECORD] = CV_STRUCT,   [AVRO_ENUM] = CV_STRING, [AVRO_FIXED] = CV_BYTES,
        [AVRO_ARRAY] = CV_ARRAY,     [AVRO_MAP] = CV_MAP,     [AVRO_UNION] = CV_STRUCT};
    if (avro->kind == AVRO_INT)
        return int_mark(avro);
    if (avro->kind == AVRO_LONG && is_logical(avro, "timestamp-millis", CV_TIMESTAMP_NAME))
        return cv_temporal(CV_TIMESTAMP, 0);
    if (types[avro->kind] == CV_BYTES && is_logical(avro, "decimal", CV_DECIMAL_NAME))
        return cv_decimal(cv_cstr(""), scale_of(avro));
    return cv_integer(avro_is_entry_list(avro) ? CV_MAP : types[avro->kind], 0);
}

struct avro_time avro_time_of(const cv_avro_schema *avro) {
    cv_str word = avro_attribute(avro->json, "logicalType");
    bool local = cv_str_starts_with(word, "local-timestamp-");
    struct avro_time time = {avro_mark(avro).logical, 1};
    if (avro->kind == AVRO_LONG && (local || cv_str_starts_with(word, "timestamp-")))
        time.logical = CV_TIMESTAMP;
    else if (avro->kind == AVRO_LONG && cv_str_is(word, "time-micros"))
        time.logical = CV_TIME;
    if (time.logical < CV_DATE)
        return (struct avro_time){CV_PLAIN, 1};
    time.per_ms = cv_str_ends_with(word, "-micros")  ? 1000
                  : cv_str_ends_with(word, "-nanos") ? 1000000
                                                     : 1;
    return time;
}

bool avro_is_entry_list(const cv_avro_schema *avro) {
    const cv_avro_schema *entry = avro->items;
    return avro->kind == AVRO_ARRAY && entry->kind == AVRO_RECORD && entry->count == 2 &&
           (cv_str_is(entry->name, MAP_ENTRY) ||
            cv_str_is(avro_attribute(entry->json, "connect.internal.type"), "MapEntry")) &&
           avro_find(entry, cv_cstr("key")) >= 0 && avro_find(entry, cv_cstr("value")) >= 0;
}

const cv_avro_schema *avro_sole_branch(const cv_avro_schema *avro, uint32_t flags) {
    if (avro->count == 1 && !(flags & CV_AVRO_SINGLETON_UNIONS))
        return avro->members[0].type;
    ptrdiff_t null = avro_null_branch(avro);
    return avro->count == 2 && null >= 0 ? avro->members[1 - null].type : NULL;
}

bool connect_is_union(const cv_schema *schema) {
    return schema->type == CV_STRUCT && (cv_str_is(schema->name, UNION_NAME) ||
                                         cv_schema_parameter(schema, GENERAL_UNION_MARK).data);
}

const char *connect_enum_mark(const cv_schema *schema) {
    if (schema->type != CV_STRING)
        return NULL;
    if (cv_schema_parameter(schema, GENERAL_ENUM_MARK).data)
        return GENERAL_ENUM_MARK;
    return cv_schema_parameter(schema, ENUM_MARK).data ? ENUM_MARK : NULL;
}

bool connect_is_fixed(const cv_schema *schema) {
    return schema->type == CV_BYTES && schema->name.data &&
           cv_schema_parameter(schema, FIXED_SIZE).data;
}

bool connect_has_avro_keys(const cv_schema *map, uint32_t flags) {
    return map->keys->type == CV_STRING &&
           (!map->keys->optional || flags & CV_AVRO_OPTIONAL_MAP_KEYS);
}

/* Java form-encodes the name, and then turns all but letters and digits into underscores. */
