/* metadata.c - reads the parts of a record, and fits them into other data. */
#include "metadata.h"

#include <culvert/text.h>

#define DEFAULT_MAP_CAPACITY 16

static void release(void *object) {
    struct metadata *self = object;
    cv_json_free(self->json);
    cv_schema_release(self->headers_schema);
    cv_schema_release(self->last[PART_KEY]);
    cv_schema_release(self->last[PART_VALUE]);
}

struct metadata *metadata_new(struct step *step) {
    struct metadata *self = cv_arena_zero(step->arena, 1, sizeof *self);
    cv_schema headers = {
        .type = CV_MAP, .keys = cv_schema_of(CV_STRING), .values = cv_schema_optional(CV_STRING)};
    self->step = step;
    self->json = cv_json_new(CV_JSON_NUMERIC_DECIMALS);
    self->headers_schema = cv_schema_intern(&headers, &(cv_error){0});
    cv_arena_defer(step->arena, release, self);
    return self;
}

static cv_datum steadily(const cv_schema **last, const cv_datum *datum) {
    if (datum->schema != *last && (datum->schema || datum->value.type != CV_NULL)) {
        cv_schema_release(*last);
        *last = cv_schema_retain(datum->schema);
    }
    return (cv_datum){.schema = *last, .value = datum->value};
}

static cv_value literal_of(struct step *step, cv_datum datum) {
    if (datum.value.type == CV_NULL || datum.value.type == CV_STRING)
        return datum.value;
    cv_write_literal(step_text(step), datum.schema, datum.value);
    return step_take_text(step);
}

static cv_value headers_of(struct step *step, const cv_record *record) {
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    cv_value *pairs = cv_values_new(step->batch_arena, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = cv_string(headers[i].name.data ? headers[i].name : cv_cstr(""));
        pairs[2 * i + 1] = literal_of(step, headers[i].datum);
    }
    return cv_hash_map(pairs, count, DEFAULT_MAP_CAPACITY);
}

static cv_datum number_or_null(const cv_schema *schema, int64_t number) {
    cv_value value = cv_integer(schema->type, number);
    value.logical = schema->logical;
    return (cv_datum){.schema = schema, .value = number == CV_NONE ? cv_null() : value};
}

static cv_datum string_of(cv_str text) {
    return (cv_datum){.schema = cv_schema_of(CV_STRING), .value = cv_string(text)};
}

static cv_position position_of(const cv_record *record) {
    cv_position origin = cv_record_origin(record);
    return origin.topic.data
               ? origin
               : (cv_position){cv_record_topic(record), cv_record_partition(record), CV_NONE};
}

static const char *timestamp_type_of(const cv_record *record) {
    if (cv_record_timestamp(record) == CV_NONE)
        return "NoTimestampType";
    return cv_record_timestamp_type(record) == CV_LOG_APPEND_TIME ? "LogAppendTime" : "CreateTime";
}

cv_datum metadata_read(struct metadata *self, const cv_record *record, enum part part) {
    switch (part) {
    case PART_KEY:
        return steadily(&self->last[part], cv_record_key(record));
    case PART_VALUE:
        return steadily(&self->last[part], cv_record_value(record));
    case PART_TOPIC:
        return string_of(position_of(record).topic);
    case PART_PARTITION:
        return number_or_null(cv_schema_optional(CV_INT32), position_of(record).partition);
    case PART_OFFSET:
        return number_or_null(cv_schema_optional(CV_INT64), position_of(record).offset);
    case PART_TIMESTAMP:
        return number_or_null(cv_schema_temporal(CV_TIMESTAMP, true), cv_record_timestamp(record));
    case PART_TIMESTAMP_TYPE:
        return string_of(cv_cstr(timestamp_type_of(record)));
    default:
        return (cv_datum){.schema = self->headers_schema, .value = headers_of(self->step, record)};
    }
}

cv_status metadata_text(struct metadata *self, cv_datum datum, cv_value *text, cv_error *err) {
    if (datum.value.type < CV_ARRAY) {
        *text = literal_of(self->step, datum);
        return CV_OK;
    }
    if (cv_json_write(self->json, datum.schema, datum.value, step_text(self->step), err) != CV_OK)
        return err->status;
    *text = step_take_text(self->step);
    return CV_OK;
}

cv_value without_schema(cv_arena *arena, cv_datum datum) {
    const cv_schema *schema = datum.schema;
    cv_value value = datum.value;
    if (schema && value.logical != CV_DECIMAL)
        value.logical = CV_PLAIN;
    if (!schema || value.type < CV_ARRAY)
        return value;
    size_t count = value.type == CV_ARRAY ? value.size : 2 * (size_t)value.size;
    cv_value *items = cv_values_new(arena, count);
    for (size_t i = 0; i < count; i++) {
        cv_datum item;
        if (value.type != CV_STRUCT)
            item = (cv_datum){.schema = value.type == CV_MAP && i % 2 == 0 ? schema->keys
                                                                           : schema->values,
                              .value = value.as.items[i]};
        else if (i % 2 == 0)
            item = (cv_datum){.value = cv_string(cv_str_copy(arena, schema->fields[i / 2].name))};
        else
            item =
                (cv_datum){.schema = schema->fields[i / 2].schema, .value = value.as.items[i / 2]};
        items[i] = without_schema(arena, item);
    }
    return cv_container(value.type == CV_ARRAY ? CV_ARRAY : CV_MAP, items, value.size);
}

const cv_schema *nullable_schema(struct step *step, const cv_schema *schema, cv_error *err) {
    cv_schema draft = *schema;
    draft.optional = true;
    return step_intern(step, schema->optional ? schema : &draft, err);
}
