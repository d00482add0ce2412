/* Frozen: see rules.mk. */
#ifndef CULVERT_BASE_H
#define CULVERT_BASE_H
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __cplusplus
#define CV_API extern "C" __attribute__((visibility("default")))
#else
#define CV_API __attribute__((visibility("default")))
#endif
#define CV_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define CV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CV_KAFKA_VERSION "4.3.1"
#define CV_VERSION "0.1.0"
typedef int32_t cv_status;
enum {
    CV_OK = 0,
    CV_ERR_CONFIG = 1,
    CV_ERR_DATA = 2,
    CV_ERR_RETRY = 3,
    CV_ERR_FATAL = 4,
};
typedef struct cv_error {
    cv_status status;
    char message[1020];
    char hint[512];
} cv_error;
CV_API cv_status cv_fail(cv_error *err, cv_status status, const char *format, ...) CV_PRINTF(3, 4);
CV_API cv_status cv_hint(cv_error *err, const char *format, ...) CV_PRINTF(2, 3);
CV_API cv_status cv_wrap(cv_error *err, const char *format, ...) CV_PRINTF(2, 3);
typedef struct cv_str {
    const char *data;
    size_t size;
} cv_str;
typedef struct cv_list {
    const cv_str *items;
    size_t count;
} cv_list;
#define CV_STR_ARG(str) (int)(str).size, (str).data ? (str).data : ""
static inline cv_str cv_str_of(const void *data, size_t size) {
    cv_str str = {(const char *)data, size};
    return str;
}
static inline cv_str cv_cstr(const char *text) { return cv_str_of(text, text ? strlen(text) : 0); }
static inline bool cv_str_equal(cv_str a, cv_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
static inline bool cv_str_is(cv_str str, const char *text) {
    return cv_str_equal(str, cv_cstr(text));
}
CV_API bool cv_str_starts_with(cv_str str, const char *prefix);
CV_API bool cv_str_ends_with(cv_str str, const char *suffix);
CV_API cv_str cv_str_trim(cv_str str);
CV_API bool cv_str_split(cv_str *rest, char separator, cv_str *part);
CV_API uint64_t cv_str_hash(cv_str str);
CV_API bool cv_str_to_int64(cv_str str, int64_t *out);
CV_API bool cv_str_is_utf8(cv_str str);
static inline bool cv_str_is_ascii(cv_str text) {
    uint64_t all = 0, word;
    if (text.size < sizeof word) {
        for (size_t i = 0; i < text.size; i++)
            all |= (uint8_t)text.data[i];
        return all < 0x80;
    }
    for (size_t i = 0; i < text.size - sizeof word; i += sizeof word) {
        memcpy(&word, text.data + i, sizeof word);
        all |= word;
    }
    memcpy(&word, text.data + text.size - sizeof word, sizeof word);
    return ((all | word) & 0x8080808080808080) == 0;
}
CV_API bool cv_topic_is_valid(cv_str topic);
#endif
#ifndef CULVERT_MEMORY_H
#define CULVERT_MEMORY_H
CV_API void *cv_alloc(size_t count, size_t size);
CV_API void *cv_realloc(void *memory, size_t count, size_t size);
CV_API char *cv_strdup(cv_str str);
CV_API char *cv_format(const char *format, ...) CV_PRINTF(1, 2);
typedef struct cv_arena cv_arena;
CV_API cv_arena *cv_arena_new(void);
CV_API void cv_arena_free(cv_arena *arena);
CV_API void cv_arena_reset(cv_arena *arena);
CV_API void *cv_arena_alloc(cv_arena *arena, size_t size);
CV_API void *cv_arena_zero(cv_arena *arena, size_t count, size_t size);
CV_API size_t cv_arena_used(const cv_arena *arena);
CV_API void cv_arena_defer(cv_arena *arena, void (*release)(void *), void *object);
CV_API cv_str cv_str_copy(cv_arena *arena, cv_str str);
CV_API cv_str cv_str_concat(cv_arena *arena, cv_str first, cv_str second);
CV_API cv_str cv_str_format(cv_arena *arena, const char *format, ...) CV_PRINTF(2, 3);
typedef struct cv_buffer {
    char *data;
    size_t size, capacity;
} cv_buffer;
CV_API void cv_buffer_grow(cv_buffer *buffer, size_t extra);
CV_API void cv_buffer_free(cv_buffer *buffer);
CV_API void cv_buffer_printf(cv_buffer *buffer, const char *format, ...) CV_PRINTF(2, 3);
CV_API const char *cv_buffer_cstr(cv_buffer *buffer);
CV_API cv_status cv_buffer_read_file(cv_buffer *buffer, const char *path, size_t limit,
                                     cv_error *err);
CV_API cv_status cv_read_text_file(cv_arena *arena, const char *path, size_t limit, cv_str *text,
                                   cv_error *err);
static inline char *cv_buffer_reserve(cv_buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->size <= extra)
        cv_buffer_grow(buffer, extra + 1);
    return buffer->data + buffer->size;
}
static inline void cv_buffer_add(cv_buffer *buffer, cv_str str) {
    if (str.size > 0)
        memcpy(cv_buffer_reserve(buffer, str.size), str.data, str.size);
    buffer->size += str.size;
}
static inline void cv_buffer_add_cstr(cv_buffer *buffer, const char *text) {
    cv_buffer_add(buffer, cv_cstr(text));
}
static inline void cv_buffer_add_byte(cv_buffer *buffer, char byte) {
    *cv_buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}
static inline cv_str cv_buffer_str(const cv_buffer *buffer) {
    return cv_str_of(buffer->data ? buffer->data : "", buffer->size);
}
typedef struct cv_cache cv_cache;
CV_API cv_cache *cv_cache_new(size_t capacity, void (*release)(void *entry));
CV_API void cv_cache_free(cv_cache *cache);
CV_API void cv_cache_trim(cv_cache *cache);
CV_API void *cv_cache_get(cv_cache *cache, cv_str key);
CV_API void *cv_cache_get_id(cv_cache *cache, uint64_t id);
CV_API void cv_cache_put(cv_cache *cache, cv_str key, void *entry);
CV_API void cv_cache_put_id(cv_cache *cache, uint64_t id, void *entry);
#endif
#ifndef CULVERT_VALUE_H
#define CULVERT_VALUE_H
typedef uint8_t cv_type;
enum {
    CV_NULL,
    CV_BOOLEAN,
    CV_INT8,
    CV_INT16,
    CV_INT32,
    CV_INT64,
    CV_FLOAT32,
    CV_FLOAT64,
    CV_STRING,
    CV_BYTES,
    CV_ARRAY,
    CV_MAP,
    CV_STRUCT,
};
typedef uint8_t cv_logical;
enum {
    CV_PLAIN,
    CV_DECIMAL,
    CV_DATE,
    CV_TIME,
    CV_TIMESTAMP,
};
#define CV_MAX_DEPTH 1000
typedef struct cv_value {
    cv_type type;
    cv_logical logical;
    int16_t scale;
    uint32_t size;
    union {
        int64_t integer;
        double real;
        const char *data;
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
static inline cv_value cv_temporal(cv_logical logical, int64_t number) {
    cv_value value = cv_integer(logical == CV_TIMESTAMP ? CV_INT64 : CV_INT32, number);
    value.logical = logical;
    return value;
}
static inline cv_value cv_container(cv_type type, const cv_value *items, size_t count) {
    cv_value value = cv_integer(type, 0);
    value.size = (uint32_t)count;
    value.as.items = items;
    return value;
}
static inline cv_value *cv_values_new(cv_arena *arena, size_t count) {
    return (cv_value *)cv_arena_alloc(arena, count * sizeof(cv_value));
}
static inline cv_str cv_value_str(cv_value value) { return cv_str_of(value.as.data, value.size); }
CV_API const char *cv_type_name(cv_type type);
CV_API cv_value cv_value_copy(cv_arena *arena, cv_value value);
CV_API bool cv_value_equal(cv_value a, cv_value b);
CV_API const cv_value *cv_map_get(cv_value map, cv_str key);
CV_API int32_t cv_value_hash(cv_value value);
CV_API cv_value cv_hash_map(cv_value *pairs, size_t count, size_t capacity);
#endif
#ifndef CULVERT_SCHEMA_H
#define CULVERT_SCHEMA_H
typedef struct cv_schema cv_schema;
typedef struct cv_field {
    cv_str name;
    const cv_schema *schema;
} cv_field;
typedef struct cv_parameter {
    cv_str name, value;
} cv_parameter;
struct cv_schema {
    cv_type type;
    bool optional, has_version;
    int32_t version;
    cv_str name, doc;
    cv_value default_value;
    const cv_parameter *parameters;
    size_t parameter_count;
    const cv_field *fields;
    size_t field_count;
    const cv_schema *keys;
    const cv_schema *values;
    cv_logical logical;
    int16_t scale;
    bool recursive;
    uint64_t id;
    const cv_schema *self;
};
#define CV_DECIMAL_NAME "org.apache.kafka.connect.data.Decimal"
#define CV_DATE_NAME "org.apache.kafka.connect.data.Date"
#define CV_TIME_NAME "org.apache.kafka.connect.data.Time"
#define CV_TIMESTAMP_NAME "org.apache.kafka.connect.data.Timestamp"
CV_API const cv_schema *cv_schema_intern(const cv_schema *draft, cv_error *err);
CV_API const cv_schema *cv_schema_retain(const cv_schema *schema);
CV_API void cv_schema_release(const cv_schema *schema);
CV_API const cv_schema *cv_schema_hold(cv_arena *arena, const cv_schema *schema);
CV_API const cv_schema *cv_schema_of(cv_type type);
CV_API const cv_schema *cv_schema_optional(cv_type type);
CV_API const cv_schema *cv_schema_temporal(cv_logical logical, bool optional);
CV_API cv_schema cv_schema_decimal(cv_arena *arena, int16_t scale);
CV_API ptrdiff_t cv_schema_find_field(const cv_schema *schema, cv_str name);
CV_API cv_str cv_schema_parameter(const cv_schema *schema, const char *name);
CV_API cv_status cv_schema_check(const cv_schema *schema, cv_value value, cv_error *err);
#endif
#ifndef CULVERT_BATCH_H
#define CULVERT_BATCH_H
typedef struct cv_batch cv_batch;
typedef struct cv_record cv_record;
typedef struct cv_datum {
    const cv_schema *schema;
    cv_value value;
    cv_str bytes;
} cv_datum;
typedef struct cv_header {
    cv_str name;
    cv_datum datum;
} cv_header;
typedef struct cv_position {
    cv_str topic;
    int32_t partition;
    int64_t offset;
} cv_position;
#define CV_NONE (-1)
enum { CV_NO_TIMESTAMP_TYPE, CV_CREATE_TIME, CV_LOG_APPEND_TIME };
CV_API cv_arena *cv_batch_arena(cv_batch *batch);
CV_API size_t cv_batch_count(const cv_batch *batch);
CV_API cv_record *cv_batch_at(cv_batch *batch, size_t index);
CV_API bool cv_batch_is_full(const cv_batch *batch);
CV_API cv_record *cv_batch_add(cv_batch *batch, cv_str topic);
CV_API void cv_batch_set_offset(cv_batch *batch, cv_value partition, cv_value offset);
CV_API const cv_position *cv_batch_ends(const cv_batch *batch, size_t *count);
CV_API cv_str cv_record_topic(const cv_record *record);
CV_API int32_t cv_record_partition(const cv_record *record);
CV_API int64_t cv_record_timestamp(const cv_record *record);
CV_API int32_t cv_record_timestamp_type(const cv_record *record);
CV_API const cv_datum *cv_record_key(const cv_record *record);
CV_API const cv_datum *cv_record_value(const cv_record *record);
CV_API const cv_header *cv_record_headers(const cv_record *record, size_t *count);
CV_API cv_position cv_record_origin(const cv_record *record);
CV_API void cv_record_set_topic(cv_record *record, cv_str topic);
CV_API void cv_record_set_partition(cv_record *record, int32_t partition);
CV_API void cv_record_set_timestamp(cv_record *record, int64_t milliseconds);
CV_API void cv_record_set_timestamp_type(cv_record *record, int32_t type);
CV_API void cv_record_set_key(cv_record *record, const cv_schema *schema, cv_value value);
CV_API void cv_record_set_value(cv_record *record, const cv_schema *schema, cv_value value);
CV_API cv_header *cv_record_add_header(cv_record *record, cv_str name, const cv_schema *schema,
                                       cv_value value);
CV_API void cv_record_remove_header(cv_record *record, size_t index);
CV_API void cv_record_set_raw(cv_record *record, cv_position origin, cv_str key, cv_str value);
CV_API void cv_record_set_offset(cv_record *record, cv_value partition, cv_value offset);
#define CV_PRIVATE_MEMBER "culvert."
CV_API void cv_record_set_position(cv_record *record, int64_t position);
CV_API void cv_record_set_token(cv_record *record, uint64_t token);
CV_API void cv_record_end_transaction(cv_record *record, bool commit);
CV_API void cv_batch_end_transaction(cv_batch *batch, bool commit);
CV_API void cv_record_drop(cv_record *record);
CV_API void cv_record_reject(cv_record *record, const char *format, ...) CV_PRINTF(2, 3);
CV_API void cv_record_fail(cv_record *record, const cv_error *err);
CV_API void cv_record_refuse(cv_record *record, const cv_error *err, bool skip);
CV_API void cv_record_done(cv_record *record);
CV_API void cv_batch_hold(cv_batch *batch);
#endif
#ifndef CULVERT_CONFIG_H
#define CULVERT_CONFIG_H
typedef struct cv_config cv_config;
CV_API cv_config *cv_config_new(void);
CV_API cv_config *cv_config_copy(const cv_config *config);
CV_API cv_config *cv_config_subset(const cv_config *config, const char *prefix);
CV_API void cv_config_free(cv_config *config);
CV_API const char *cv_config_get(const cv_config *config, const char *key);
CV_API void cv_config_set(cv_config *config, const char *key,
                          const char *value);
CV_API void cv_config_merge(cv_config *config, const cv_config *other);
CV_API size_t cv_config_count(const cv_config *config);
CV_API const char *cv_config_key_at(const cv_config *config, size_t index);
CV_API const char *cv_config_value_at(const cv_config *config, size_t index);
enum {
    CV_SETTING_STRING,
    CV_SETTING_BOOLEAN,
    CV_SETTING_SHORT,
    CV_SETTING_INT,
    CV_SETTING_LONG,
    CV_SETTING_DOUBLE,
    CV_SETTING_LIST,
};
enum { CV_LOW, CV_MEDIUM, CV_HIGH };
typedef struct cv_setting {
    const char *name;
    uint32_t type;
    size_t bound_at;
    const char *doc;
    const char *fallback;
    const char *min, *max;
    const char *const *choices;
    const char *group, *display_name;
    const char *refused;
    uint32_t importance;
    bool required;
    bool non_empty;
    bool repeats;
    bool untrimmed;
    bool secret;
    bool names_plugin;
    bool path;
} cv_setting;
typedef struct cv_settings {
    const cv_setting *rows;
    uint32_t count, row_size;
} cv_settings;
#define CV_SETTINGS(table) {(table), CV_COUNT(table), sizeof((table)[0])}
#define CV_BIND(key, state, field) .name = (key), .type = CV_TYPE_OF(((state *)0)->field), .bound_at = offsetof(state, field) + 1
#ifdef __cplusplus
template <class Field> struct cv_type_of;
template <> struct cv_type_of<cv_str> { enum { type = CV_SETTING_STRING }; };
template <> struct cv_type_of<bool> { enum { type = CV_SETTING_BOOLEAN }; };
template <> struct cv_type_of<int16_t> { enum { type = CV_SETTING_SHORT }; };
template <> struct cv_type_of<int32_t> { enum { type = CV_SETTING_INT }; };
template <> struct cv_type_of<int64_t> { enum { type = CV_SETTING_LONG }; };
template <> struct cv_type_of<double> { enum { type = CV_SETTING_DOUBLE }; };
template <> struct cv_type_of<cv_list> { enum { type = CV_SETTING_LIST }; };
#define CV_TYPE_OF(field) cv_type_of<decltype(field)>::type
#else
#define CV_TYPE_OF(field) _Generic((field), cv_str: CV_SETTING_STRING, bool: CV_SETTING_BOOLEAN, int16_t: CV_SETTING_SHORT, int32_t: CV_SETTING_INT, int64_t: CV_SETTING_LONG, double: CV_SETTING_DOUBLE, cv_list: CV_SETTING_LIST)
#endif
#define CV_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
CV_API cv_setting cv_settings_at(cv_settings settings, size_t index);
CV_API cv_status cv_setting_bind(const cv_setting *setting, const char *value, cv_arena *arena,
                                 void *state, cv_error *err);
CV_API cv_status cv_settings_bind(cv_settings settings, const cv_config *config, cv_arena *arena,
                                  void *state, cv_error *err);
CV_API cv_status cv_properties_parse(cv_str text, cv_config *config, cv_config *lines,
                                     cv_error *err);
#endif
#ifndef CULVERT_TASK_H
#define CULVERT_TASK_H
typedef struct cv_task cv_task;
CV_API const cv_config *cv_task_config(const cv_task *task);
CV_API void *cv_task_data(const cv_task *task);
CV_API const char *cv_task_connector(const cv_task *task);
CV_API int32_t cv_task_number(const cv_task *task);
CV_API bool cv_task_is_sink(const cv_task *task);
CV_API cv_arena *cv_task_arena(cv_task *task);
enum { CV_KEY = 1 << 0, CV_VALUE = 1 << 1, CV_HEADER = 1 << 2 };
CV_API uint32_t cv_task_part(const cv_task *task);
CV_API const char *cv_task_prefix(const cv_task *task);
enum { CV_LOG_ERROR = 2, CV_LOG_WARN, CV_LOG_INFO, CV_LOG_DEBUG, CV_LOG_TRACE };
CV_API void cv_log(cv_task *task, int level, const char *format, ...) CV_PRINTF(3, 4);
CV_API bool cv_task_wait(cv_task *task, int fd, int ms);
CV_API void cv_task_wake(cv_task *task);
CV_API bool cv_task_is_stopping(const cv_task *task);
CV_API int64_t cv_clock_ms(void);
CV_API int64_t cv_now_ms(void);
CV_API void cv_task_refuse(cv_task *task, const char *key, const char *format, ...) CV_PRINTF(3, 4);
CV_API void cv_task_recommend(cv_task *task, const char *key, const char *value);
CV_API cv_status cv_task_check_path(cv_task *task, const char *path, cv_error *err);
CV_API const char *cv_task_inherit(cv_task *task, const char *key, const char *destination);
CV_API bool cv_task_may_send_credentials(cv_task *task, const char *destination);
CV_API void cv_task_replan(cv_task *task);
CV_API cv_status cv_task_load_offset(cv_task *task, cv_value partition, cv_arena *arena,
                                     cv_value *offset, cv_error *err);
CV_API cv_status cv_task_load_position(cv_task *task, int64_t *position, cv_error *err);
CV_API void cv_task_set_lag(cv_task *task, int64_t lag);
CV_API void cv_task_set_waiting(cv_task *task, const char *what);
CV_API void cv_task_set_caught_up(cv_task *task);
CV_API cv_status cv_task_decode(cv_task *task, const char *prefix, cv_error *err);
enum { CV_PRODUCER, CV_CONSUMER, CV_ADMIN };
CV_API void cv_task_seek(cv_task *task, cv_position position);
CV_API void cv_task_pause(cv_task *task, cv_str topic, int32_t partition, bool paused);
CV_API void cv_task_call_back(cv_task *task, int ms);
CV_API void cv_task_set_batch_size(cv_task *task, size_t records);
CV_API bool cv_task_is_draining(const cv_task *task);
CV_API cv_status cv_task_end_offset(cv_task *task, cv_str topic, int32_t partition, int64_t *end,
                                    cv_error *err);
CV_API void cv_task_request_commit(cv_task *task);
CV_API void cv_task_give_up(cv_task *task);
CV_API bool cv_task_skips_bad_records(const cv_task *task);
#endif
#ifndef CULVERT_PLUGIN_H
#define CULVERT_PLUGIN_H
#define CV_ABI_MAJOR 1
#define CV_ABI_MINOR 0
enum {
    CV_KIND_source = 1,
    CV_KIND_sink,
    CV_KIND_transform,
    CV_KIND_predicate,
    CV_KIND_converter,
    CV_KIND_provider,
    CV_KIND_partitioner,
    CV_KIND_connector,
};
typedef struct cv_abi {
    uint16_t major, minor;
    uint32_t kind, size;
} cv_abi;
#define CV_ABI(kind) {CV_ABI_MAJOR, CV_ABI_MINOR, CV_KIND_##kind, sizeof(cv_##kind)}
#define CV_ALIASES(...) CV_CHOICES(__VA_ARGS__)
typedef struct cv_plugin {
    cv_abi abi;
    const char *name, *version;
    const char *const *aliases;
    cv_settings settings;
    size_t state_size;
    void *data;
    cv_status (*validate)(const void *state, cv_task *, cv_error *);
} cv_plugin;
typedef struct cv_offset {
    cv_value partition, offset;
} cv_offset;
typedef struct cv_plan cv_plan;
CV_API cv_config *cv_plan_add(cv_plan *plan);
enum {
    CV_EXACTLY_ONCE = 1 << 0,
    CV_OWN_TRANSACTIONS = 1 << 1,
};
typedef struct cv_connector {
    cv_abi abi;
    size_t state_size;
    const char *task_class;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*plan)(void *state, cv_task *, int max_tasks, cv_plan *, cv_error *);
    cv_status (*watch)(void *state, cv_task *, cv_error *);
    cv_status (*alter_offsets)(cv_task *, const cv_offset *offsets, size_t count, bool *managed,
                               cv_error *);
    cv_status (*capabilities)(cv_task *, uint32_t *flags, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_connector;
typedef struct cv_ack {
    uint64_t token;
    int32_t partition;
    int64_t offset;
} cv_ack;
typedef struct cv_source {
    cv_plugin plugin;
    const cv_connector *connector;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*poll)(void *state, cv_task *, cv_batch *, cv_error *);
    cv_status (*acked)(void *state, cv_task *, const cv_ack *acks, size_t count, cv_error *);
    cv_status (*committed)(void *state, cv_task *, const cv_offset *offsets, size_t count,
                           cv_error *);
    void (*interrupt)(void *state);
    void (*stop)(void *state, cv_task *);
    cv_status (*begin_run)(void *state, cv_task *, bool once, cv_error *);
    const char *converter;
} cv_source;
typedef struct cv_sink {
    cv_plugin plugin;
    const cv_connector *connector;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*open)(void *state, cv_task *, cv_position *positions, size_t count, cv_error *);
    cv_status (*put)(void *state, cv_task *, cv_batch *, cv_error *);
    cv_status (*flush)(void *state, cv_task *, cv_position *positions, size_t count, cv_error *);
    cv_status (*close)(void *state, cv_task *, const cv_position *positions, size_t count,
                       bool lost, cv_error *);
    void (*interrupt)(void *state);
    void (*stop)(void *state, cv_task *);
} cv_sink;
typedef struct cv_transform {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*apply)(void *state, cv_task *, cv_batch *, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_transform;
typedef struct cv_predicate {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*test)(void *state, cv_task *, cv_batch *, bool *results, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_predicate;
typedef struct cv_slot {
    cv_record *record;
    cv_datum *datum;
    cv_str topic;
} cv_slot;
typedef struct cv_converter {
    cv_plugin plugin;
    uint32_t parts;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*encode)(void *state, cv_task *, cv_arena *, const cv_slot *slots, size_t count,
                        cv_error *);
    cv_status (*decode)(void *state, cv_task *, cv_arena *, const cv_slot *slots, size_t count,
                        cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_converter;
typedef struct cv_provider {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*get)(void *state, cv_task *, const char *path, const char *key, cv_arena *,
                     cv_str *value, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_provider;
typedef struct cv_placement {
    cv_record *record;
    int32_t partition_count;
} cv_placement;
typedef struct cv_partitioner {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*place)(void *state, cv_task *, const cv_placement *placements, size_t count,
                       cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_partitioner;
typedef struct cv_registry cv_registry;
CV_API cv_status cv_register(cv_registry *registry, const cv_plugin *plugin, cv_error *err);
CV_API cv_status cv_plugin_entry(cv_registry *registry, cv_error *err);
typedef cv_status cv_entry_fn(cv_registry *registry, cv_error *err);
#define CV_EXPORT_PLUGINS(...) cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) { const cv_plugin *const plugins[] = {__VA_ARGS__}; cv_status status = CV_OK; for (size_t i = 0; i < CV_COUNT(plugins) && status == CV_OK; i++) status = cv_register(registry, plugins[i], err); return status; }
#endif
