/* infer.c - makes schemas from plain values, and widens one by another.
 *
 * Every inferred field is optional, new fields go last, a struct's name comes from its path, and
 * the only change of type is from int64 to float64. So each schema can read the data of those
 * before. */
#include "apply_schema.h"

#include <ctype.h>
#include <culvert/protobuf.h>
#include <culvert/text.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAME = 200 };

/* Stands for a column that has been blank so far. No other inferred field is required. */
static const cv_schema *blank_column(void) { return cv_schema_of(CV_STRING); }

/* NULL when the draft is nested too deeply. */
static const cv_schema *intern(const cv_schema *draft) {
    cv_error unused;
    return cv_schema_intern(draft, &unused);
}

/* Interns a struct, and gives up `fields`, which are on the heap and own their schemas. */
static const cv_schema *intern_struct(cv_schema draft, cv_field *fields, size_t count) {
    draft.fields = fields;
    draft.field_count = count;
    const cv_schema *schema = intern(&draft);
    for (size_t i = 0; i < count; i++)
        cv_schema_release(fields[i].schema);
    free(fields);
    return schema;
}

static cv_field *copy_fields(const cv_schema *schema, size_t extra) {
    cv_field *fields = cv_alloc(schema->field_count + extra, sizeof *fields);
    for (size_t i = 0; i < schema->field_count; i++)
        fields[i] = (cv_field){schema->fields[i].name, cv_schema_retain(schema->fields[i].schema)};
    return fields;
}

bool infer_is_typeless(cv_value value) {
    for (size_t i = 0; value.type == CV_ARRAY && i < value.size; i++)
        if (!infer_is_typeless(value.as.items[i]))
            return false;
    return value.type == CV_NULL || value.type == CV_ARRAY;
}

static size_t count_fields(const cv_schema *schema) {
    if (!schema || schema->recursive)
        return 0;
    size_t count = schema->field_count + count_fields(schema->values);
    for (size_t i = 0; i < schema->field_count && count <= MAX_INFERRED_FIELDS; i++)
        count += count_fields(schema->fields[i].schema);
    return count;
}

/* The highest of a struct's Protobuf field numbers; 0 if it has none. */
static int64_t last_number(const cv_schema *schema) {
    int64_t last = 0, number;
    for (size_t i = 0; i < schema->field_count; i++)
        if (cv_str_to_int64(cv_schema_parameter(schema->fields[i].schema, CV_PB_TAG), &number) &&
            number > last && number < INT32_MAX)
            last = number;
    return last;
}

/* A new field without a number would be given 1, which is taken. Releases `schema`. */
static const cv_schema *with_number(const cv_schema *schema, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    cv_parameter *parameters = cv_alloc(schema->parameter_count + 1, sizeof *parameters);
    cv_schema draft = *schema;
    draft.parameters = parameters;
    draft.parameter_count = 0;
    for (size_t i = 0; i < schema->parameter_count; i++)
        if (!cv_str_is(schema->parameters[i].name, CV_PB_TAG))
            parameters[draft.parameter_count++] = schema->parameters[i];
    parameters[draft.parameter_count++] = (cv_parameter){cv_cstr(CV_PB_TAG), cv_cstr(text)};
    const cv_schema *numbered = intern(&draft);
    free(parameters);
    cv_schema_release(schema);
    return numbered;
}

/* These two return NULL when `old` is to stay. */
static const cv_schema *merge(const cv_schema *old, const cv_schema *other, bool cells);

static const cv_schema *merge_fields(const cv_schema *old, const cv_schema *other, bool cells) {
    cv_field *fields = NULL;
    size_t count = old->field_count;
    int64_t number = last_number(old);
    for (size_t i = 0; i < other->field_count; i++) {
        cv_field field = other->fields[i];
        ptrdiff_t index = cv_schema_find_field(old, field.name);
        if (index >= 0)
            field.schema = merge(old->fields[index].schema, field.schema, cells);
        else
            field.schema = field.schema->optional || cells ? cv_schema_retain(field.schema) : NULL;
        if (field.schema && index < 0 && number > 0)
            field.schema = with_number(field.schema, ++number);
        if (!field.schema)
            continue;
        if (!fields)
            fields = copy_fields(old, other->field_count);
        cv_field *place = &fields[index >= 0 ? (size_t)index : count++];
        cv_schema_release(place->schema);
        *place = field;
    }
    return fields ? intern_struct(*old, fields, count) : NULL;
}

static bool is_plain(const cv_schema *schema, cv_type type) {
    return schema->type == type && schema->logical == CV_PLAIN;
}

static const cv_schema *merge(const cv_schema *old, const cv_schema *other, bool cells) {
    if (!other || other == old)
        return NULL;
    if (!old || (cells && old == blank_column()))
        return cv_schema_retain(other);
    if ((cells && other == blank_column()) || old->recursive ||
        old->default_value.type != CV_NULL || is_union(old) || is_variant(old))
        return NULL;
    if (old->type == CV_STRUCT && other->type == CV_STRUCT)
        return merge_fields(old, other, cells);
    cv_schema draft = *old;
    if (old->type == CV_ARRAY && other->type == CV_ARRAY) {
        draft.values = merge(old->values, other->values, cells);
        const cv_schema *merged = draft.values ? intern(&draft) : NULL;
        cv_schema_release(draft.values);
        return merged;
    }
    if (is_plain(old, CV_INT64) && is_plain(other, CV_FLOAT64)) {
        draft.type = CV_FLOAT64;
        return intern(&draft);
    }
    bool holds = old->type >= CV_STRING || (is_plain(old, CV_FLOAT64) && is_plain(other, CV_INT64));
    return cells && !holds ? cv_schema_retain(cv_schema_optional(CV_STRING)) : NULL;
}

bool infer_absorb(const cv_schema **schema, const cv_schema *other, bool cells) {
    const cv_schema *merged = merge(*schema, other, cells);
    bool fits = count_fields(merged) <= MAX_INFERRED_FIELDS;
    cv_schema_release(other);
    if (merged) {
        cv_schema_release(fits ? *schema : merged);
        *schema = fits ? merged : *schema;
    }
    return fits;
}

const cv_schema *infer_settle(const cv_schema *schema) {
    if (!schema || schema->type != CV_STRUCT)
        return cv_schema_retain(schema);
    cv_field *fields = copy_fields(schema, 0);
    for (size_t i = 0; i < schema->field_count; i++) {
        if (fields[i].schema == blank_column()) {
            cv_schema_release(fields[i].schema);
            fields[i].schema = cv_schema_retain(cv_schema_optional(CV_STRING));
        }
    }
    return intern_struct(*schema, fields, schema->field_count);
}

bool is_padded_number(cv_str text) {
    text = cv_str_trim(text);
    size_t at = cv_str_starts_with(text, "-");
    return cv_str_starts_with(text, "+") || (at + 1 < text.size && text.data[at] == '0' &&
                                             text.data[at + 1] >= '0' && text.data[at + 1] <= '9');
}

/* Whether the text is digits, with perhaps a sign and a point: 1e5 is as likely to be a code. */
static bool is_numeral(cv_str text) {
    size_t first = cv_str_starts_with(text, "-");
    for (size_t i = first; i < text.size; i++)
        if (!isdigit((uint8_t)text.data[i]) &&
            (text.data[i] != '.' || i == first || i + 1 == text.size))
            return false;
    return !is_padded_number(text);
}

static const cv_schema *describe_cell(struct apply_schema *self, cv_value cell) {
    cv_str text = cv_str_trim(cv_value_str(cell));
    if (cell.type == CV_NULL || text.size == 0)
        return blank_column();
    int64_t number;
    uint32_t found;
    if (cv_read_iso(text, CV_DATE, &number, &found))
        return cv_schema_temporal(CV_DATE, true);
    if (cv_read_iso(text, CV_TIMESTAMP, &number, &found) && found == CV_ISO_ZONED)
        return cv_schema_temporal(CV_TIMESTAMP, true);
    cv_type type = CV_BOOLEAN;
    if (is_numeral(text))
        type = memchr(text.data, '.', text.size) ? CV_FLOAT64 : CV_INT64;
    cv_error unfit;
    bool fits = fit_scalar(&self->step, cv_schema_optional(type), &cell, &unfit) == CV_OK;
    return cv_schema_optional(fits ? type : CV_STRING);
}

/* The name for a struct in a field: one that Avro and Protobuf accept, and no other path has. */
static cv_str name_below(struct apply_schema *self, cv_str parent, cv_str field) {
    cv_buffer *name = step_text(&self->step);
    cv_buffer_printf(name, "%.*s__", CV_STR_ARG(parent));
    for (size_t i = 0; i < field.size; i++) {
        uint8_t byte = field.data[i];
        cv_buffer_printf(name, isalnum(byte) || byte == '_' ? "%c" : "_%02X", byte);
    }
    if (name->size > MAX_NAME) {
        uint32_t hash = cv_value_hash(cv_string(cv_buffer_str(name)));
        name->size = MAX_NAME;
        cv_buffer_printf(name, "_%08X", hash);
    }
    return cv_value_str(step_take_text(&self->step));
}

static const cv_schema *describe(struct apply_schema *self, cv_value value, cv_str name,
                                 bool optional);

static const cv_schema *describe_map(struct apply_schema *self, cv_value map, cv_str name,
                                     bool optional, bool cells) {
    cv_field *fields = cv_alloc(map.size, sizeof *fields);
    size_t count = 0;
    for (size_t i = 0; i < map.size; i++) {
        cv_value key = map.as.items[2 * i], value = map.as.items[2 * i + 1];
        if (key.type != CV_STRING || key.size == 0)
            continue;
        cv_field *field = &fields[count];
        field->name = cv_value_str(key);
        cv_str below = value.type >= CV_ARRAY ? name_below(self, name, field->name) : name;
        field->schema = cells ? cv_schema_retain(describe_cell(self, value))
                              : describe(self, value, below, true);
        count += field->schema != NULL;
    }
    return intern_struct((cv_schema){.type = CV_STRUCT, .optional = optional, .name = name}, fields,
                         count);
}

static const cv_schema *describe_array(struct apply_schema *self, cv_value array, cv_str name,
                                       bool optional) {
    cv_schema draft = {.type = CV_ARRAY, .optional = optional};
    for (size_t i = 0; i < array.size; i++)
        if (!infer_absorb(&draft.values, describe(self, array.as.items[i], name, true), false))
            break;
    const cv_schema *schema = draft.values ? intern(&draft) : NULL;
    cv_schema_release(draft.values);
    return schema;
}

static const cv_schema *describe(struct apply_schema *self, cv_value value, cv_str name,
                                 bool optional) {
    if (value.type == CV_NULL)
        return NULL;
    if (value.type == CV_MAP)
        return describe_map(self, value, name, optional, false);
    if (value.type == CV_ARRAY)
        return describe_array(self, value, name, optional);
    if (value.logical >= CV_DATE)
        return cv_schema_retain(cv_schema_temporal(value.logical, optional));
    if (value.logical == CV_DECIMAL && value.scale == 0 && value.size > sizeof(int64_t)) {
        cv_schema draft = cv_schema_decimal(self->step.batch_arena, 0);
        draft.optional = optional;
        return intern(&draft);
    }
    cv_type type = value.type;
    if (type == CV_FLOAT32 || value.logical == CV_DECIMAL)
        type = CV_FLOAT64;
    else if (type >= CV_INT8 && type < CV_INT64)
        type = CV_INT64;
    return cv_schema_retain(optional ? cv_schema_optional(type) : cv_schema_of(type));
}

const cv_schema *infer_describe(struct apply_schema *self, const struct input *input) {
    if (input->cells && input->value.type == CV_MAP)
        return describe_map(self, input->value, self->name, false, true);
    return describe(self, input->value, self->name, false);
}
