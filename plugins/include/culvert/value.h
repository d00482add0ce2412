/* value.h - Connect's values.
 *
 * A value is 16 bytes, is passed by value, and borrows what it points to. What it points to may be
 * shared, so never change it in place: build a new container in the batch's arena. */
#ifndef CULVERT_VALUE_H
#define CULVERT_VALUE_H

#include <culvert/memory.h>

typedef uint8_t cv_type;
enum {
    CV_NULL, /* Values only. */
    CV_BOOLEAN,
    CV_INT8,
    CV_INT16,
    CV_INT32,
    CV_INT64,
    CV_FLOAT32,
    CV_FLOAT64,
    CV_STRING, /* UTF-8. */
    CV_BYTES,
    CV_ARRAY,
    CV_MAP,
    CV_STRUCT, /* Always comes with its schema. */
};

/* Connect's logical types. A value carries the mark too, so it is known without a schema. */
typedef uint8_t cv_logical;
enum {
    CV_PLAIN,
    CV_DECIMAL,   /* CV_BYTES: the unscaled number, shortest big-endian two's complement. */
    CV_DATE,      /* CV_INT32: days since 1970. */
    CV_TIME,      /* CV_INT32: milliseconds since midnight. */
    CV_TIMESTAMP, /* CV_INT64: milliseconds since 1970. */
};

/* Decoders refuse containers nested deeper than this, as Java's JSON parser does. */
#define CV_MAX_DEPTH 1000

/* Zeroed, it is null. Frozen. */
typedef struct cv_value {
    cv_type type;
    cv_logical logical;
    int16_t scale; /* Of a decimal. */
    uint32_t size; /* Bytes of a string, items of an array, entries of a map, fields of a struct. */
    union {
        int64_t integer; /* Every integer type, and a boolean as 0 or 1. */
        double real;     /* A CV_FLOAT32 is widened. */
        const char *data;
        /* A struct's fields are in schema order. A map has key, value, key, value, ... */
        const struct cv_value *items;
    } as;
} cv_value;

static inline cv_value cv_integer(cv_type type, int64_t integer) {
    cv_value value = {type, CV_PLAIN, 0, 0, {integer}};
    return value;
}
static inline cv_value cv_null(void) { return cv_integer(CV_NULL, 0); }
static inline cv_value cv_boolean(bool truth) { return cv_integer(CV_BOOLEAN, truth); }
static inline cv_value cv_int32(int32_t integer) { return cv_integer(CV_INT32, integer); }
static inline cv_value cv_int64(int64_t integer) { return cv_integer(CV_INT64, integer); }
static inline cv_value cv_float64(double real) {
    cv_value value = cv_integer(CV_FLOAT64, 0);
    value.as.real = real;
    return value;
}
static inline cv_value cv_float32(float real) {
    cv_value value = cv_float64(real);
    value.type = CV_FLOAT32;
    return value;
}
/* The null string gives a null value. The size must be below 4 GiB. */
static inline cv_value cv_bytes(cv_str bytes) {
    cv_value value = cv_integer(bytes.data ? CV_BYTES : CV_NULL, 0);
    value.size = (uint32_t)bytes.size;
    value.as.data = bytes.data;
    return value;
}
static inline cv_value cv_string(cv_str text) {
    cv_value value = cv_bytes(text);
    value.type = text.data ? CV_STRING : CV_NULL;
    return value;
}
static inline cv_value cv_decimal(cv_str unscaled, int16_t scale) {
    cv_value value = cv_bytes(unscaled);
    value.logical = CV_DECIMAL;
    value.scale = scale;
    return value;
}
/* `logical` is CV_DATE, CV_TIME or CV_TIMESTAMP. */
static inline cv_value cv_temporal(cv_logical logical, int64_t number) {
    cv_value value = cv_integer(logical == CV_TIMESTAMP ? CV_INT64 : CV_INT32, number);
    value.logical = logical;
    return value;
}
/* `type` is CV_ARRAY, CV_STRUCT, or CV_MAP, whose `items` are twice `count`. */
static inline cv_value cv_container(cv_type type, const cv_value *items, size_t count) {
    cv_value value = {type, CV_PLAIN, 0, (uint32_t)count, {0}};
    value.as.items = items;
    return value;
}
/* Room for `count` values, not initialised. */
static inline cv_value *cv_values_new(cv_arena *arena, size_t count) {
    return (cv_value *)cv_arena_alloc(arena, count * sizeof(cv_value));
}
/* The contents of a string, bytes or decimal. */
static inline cv_str cv_value_str(cv_value value) { return cv_str_of(value.as.data, value.size); }

/* Connect's name in lower case, such as "int32" or "float64". */
CV_API const char *cv_type_name(cv_type type);
/* A deep copy. */
CV_API cv_value cv_value_copy(cv_arena *arena, cv_value value);
/* Same types and contents. The order of a map's entries does not count. */
CV_API bool cv_value_equal(cv_value a, cv_value b);
/* The value under a string key; NULL when it is absent or `map` is not a map. */
CV_API const cv_value *cv_map_get(cv_value map, cv_str key);

/* Java's hashCode of a value that is not a struct. */
CV_API int32_t cv_value_hash(cv_value value);
/* Turns `count` key and value pairs, in the order they were put, into the map that a Java HashMap
 * would be: same order of iteration, and a repeated key keeps its last value. The bytes that Java
 * writes, and so a key's partition, depend on that order. Rearranges `pairs` and borrows them.
 * `capacity` is the argument of `new HashMap<>(capacity)`; the default is 16. */
CV_API cv_value cv_hash_map(cv_value *pairs, size_t count, size_t capacity);

#endif
