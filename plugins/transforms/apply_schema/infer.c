/* infer.c - makes schemas from plain values, and widens one by another.
 *
 * Every inferred field is optional, new fields go last, a struct's name comes from its path, and
 * the only change of type is from int64 to float64. So each schema can read the data of those
 * before. */
#include "apply_schema.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_NAME = 200 };

/* Stands for a column that has been blank so far. No other inferred field is required. */
static const cv_schema *blank_column(void) { return cv_schema_of(CV_STRING); }

/* NULL when the draft is nested too deeply. */
static const cv_schema *intern(struct apply_schema *self, const cv_schema *draft) {
    cv_error unused;
    const cv_schema *schema = cv_schema_intern(draft, &unused);
    cv_schema_hold(self->step.batch_arena, schema);
    cv_schema_release(schema);
    return schema;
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

static const cv_schema *merge(struct apply_schema *self, const cv_schema *old,
                              const cv_schema *other, bool cells);

static const cv_schema *merge_fields(struct apply_schema *self, const cv_schema *old,
                                     const cv_schema *other, bool cells) {
    cv_field *fields = cv_alloc(old->field_count + other->field_count, sizeof *fields);
    cv_schema draft = *old;
    draft.fields = fields;
    for (size_t i = 0; i < old->field_count; i++)
        fields[i] = old->fields[i];
    bool changed = false;
    for (size_t i = 0; i < other->field_count; i++) {
        const cv_field *field = &other->fields[i];
        ptrdiff_t index = cv_schema_find_field(old, field->name);
        if (index >= 0) {
            fields[index].schema = merge(self, old->fields[index].schema, field->schema, cells);
            changed |= fields[index].schema != old->fields[index].schema;
        } else if (field->schema->optional || cells) {
            fields[draft.field_count++] = *field;
            changed = true;
        }
    }
    const cv_schema *merged = changed ? intern(self, &draft) : old;
    free(fields);
    return merged;
}

static bool is_plain(const cv_schema *schema, cv_type type) {
    return schema->type == type && schema->logical == CV_PLAIN;
}

static const cv_schema *merge(struct apply_schema *self, const cv_schema *old,
                              const cv_schema *other, bool cells) {
    if (!old || (cells && old == blank_column()))
        return other ? other : old;
    if (!other || other == old || (cells && other == blank_column()) || old->recursive ||
        old->default_value.type != CV_NULL || is_union(old))
        return old;
    const cv_schema *merged = old;
    cv_schema draft = *old;
    if (old->type == CV_STRUCT && other->type == CV_STRUCT) {
        merged = merge_fields(self, old, other, cells);
    } else if (old->type == CV_ARRAY && other->type == CV_ARRAY) {
        draft.values = merge(self, old->values, other->values, cells);
        merged = intern(self, &draft);
    } else if (is_plain(old, CV_INT64) && is_plain(other, CV_FLOAT64)) {
        draft.type = CV_FLOAT64;
        merged = intern(self, &draft);
    } else if (cells && old->type < CV_ARRAY &&
               !(is_plain(old, CV_FLOAT64) && is_plain(other, CV_INT64))) {
        merged = cv_schema_optional(CV_STRING);
    }
    return merged ? merged : old;
}

const cv_schema *infer_merge(struct apply_schema *self, const cv_schema *old,
                             const cv_schema *other, bool cells) {
    const cv_schema *merged = merge(self, old, other, cells);
    return merged == old || count_fields(merged) <= MAX_INFERRED_FIELDS ? merged : old;
}

const cv_schema *infer_settle(struct apply_schema *self, const cv_schema *schema) {
    if (!schema || schema->type != CV_STRUCT)
        return schema;
    cv_field *fields = cv_arena_zero(self->step.batch_arena, schema->field_count, sizeof *fields);
    for (size_t i = 0; i < schema->field_count; i++) {
        fields[i] = schema->fields[i];
        if (fields[i].schema == blank_column())
            fields[i].schema = cv_schema_optional(CV_STRING);
    }
    cv_schema draft = *schema;
    draft.fields = fields;
    return intern(self, &draft);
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
    bool zoned;
    if (iso_read(text, CV_DATE, &number, &zoned))
        return cv_schema_temporal(CV_DATE, true);
    if (iso_read(text, CV_TIMESTAMP, &number, &zoned) && zoned)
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
    cv_field *fields = cv_arena_zero(self->step.batch_arena, map.size, sizeof *fields);
    cv_schema draft = {.type = CV_STRUCT, .optional = optional, .name = name, .fields = fields};
    for (size_t i = 0; i < map.size; i++) {
        cv_value key = map.as.items[2 * i], value = map.as.items[2 * i + 1];
        if (key.type != CV_STRING || key.size == 0)
            continue;
        cv_field *field = &fields[draft.field_count];
        field->name = cv_value_str(key);
        cv_str below = value.type >= CV_ARRAY ? name_below(self, name, field->name) : name;
        field->schema = cells ? describe_cell(self, value) : describe(self, value, below, true);
        draft.field_count += field->schema != NULL;
    }
    return intern(self, &draft);
}

static const cv_schema *describe(struct apply_schema *self, cv_value value, cv_str name,
                                 bool optional) {
    if (value.type == CV_NULL)
        return NULL;
    if (value.type == CV_MAP)
        return describe_map(self, value, name, optional, false);
    if (value.type == CV_ARRAY) {
        cv_schema draft = {.type = CV_ARRAY, .optional = optional};
        for (size_t i = 0; i < value.size; i++)
            draft.values = infer_merge(self, draft.values,
                                       describe(self, value.as.items[i], name, true), false);
        return draft.values ? intern(self, &draft) : NULL;
    }
    if (value.logical >= CV_DATE)
        return cv_schema_temporal(value.logical, optional);
    if (value.logical == CV_DECIMAL && value.scale == 0 && value.size > sizeof(int64_t)) {
        cv_schema draft = cv_schema_decimal(self->step.batch_arena, 0);
        draft.optional = optional;
        return intern(self, &draft);
    }
    cv_type type = value.type;
    if (type == CV_FLOAT32 || value.logical == CV_DECIMAL)
        type = CV_FLOAT64;
    else if (type >= CV_INT8 && type < CV_INT64)
        type = CV_INT64;
    return optional ? cv_schema_optional(type) : cv_schema_of(type);
}

const cv_schema *infer_describe(struct apply_schema *self, const struct input *input) {
    if (input->cells && input->value.type == CV_MAP)
        return describe_map(self, input->value, self->name, false, true);
    return describe(self, input->value, self->name, false);
}
