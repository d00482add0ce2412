/* projection.c - follows Confluent's rules, except that no number may lose digits. */
#include "connectors/s3/projection.h"

#include "connectors/s3/options.h"

/* Schemas can share children, so a small one can be vast when walked. */
enum { MAX_STEPS = 100000 };

struct projection {
    const cv_schema *from, *to; /* `from` is NULL for a field that is new. */
    ptrdiff_t index;            /* Of a field, in the struct that it comes from. */
    struct projection *children;
};

static bool widens(cv_type from, cv_type to) {
    if (from == to)
        return true;
    if (from < CV_INT8 || from > to || to > CV_FLOAT64)
        return false;
    return to == CV_FLOAT32 ? from <= CV_INT16 : to != CV_FLOAT64 || from != CV_INT64;
}

static bool is_remark(cv_str name) {
    return cv_str_starts_with(name, "connect.record.") ||
           cv_str_starts_with(name, "io.confluent.connect.avro.field.doc.");
}

static bool has_parameters_of(const cv_schema *schema, const cv_schema *other) {
    for (size_t i = 0; i < other->parameter_count; i++) {
        const cv_parameter *wanted = &other->parameters[i];
        cv_str value = cv_schema_parameter(schema, wanted->name.data);
        if (!is_remark(wanted->name) && !(value.data && cv_str_equal(value, wanted->value)))
            return false;
    }
    return true;
}

static bool is_enum(const cv_schema *schema) {
    return cv_schema_parameter(schema, "org.apache.kafka.connect.data.Enum").data ||
           cv_schema_parameter(schema, "io.confluent.connect.avro.Enum").data ||
           cv_schema_parameter(schema, "io.confluent.connect.protobuf.Enum").data;
}

static bool may_be_absent(const cv_schema *schema) {
    return schema->optional || schema->default_value.type != CV_NULL;
}

static bool plan(cv_arena *arena, struct projection *self, const cv_schema *from,
                 const cv_schema *to, size_t *steps) {
    self->from = from;
    self->to = to;
    if (from == to)
        return true;
    if (!from)
        return may_be_absent(to);
    if (++*steps > MAX_STEPS || !widens(from->type, to->type) ||
        !cv_str_equal(from->name, to->name) || !has_parameters_of(to, from) ||
        !(is_enum(from) || has_parameters_of(from, to)) || (from->optional && !may_be_absent(to)))
        return false;

    size_t count = to->type == CV_STRUCT ? to->field_count : 2;
    struct projection *children = self->children = cv_arena_zero(arena, count, sizeof *children);
    if (to->type != CV_STRUCT)
        return plan(arena, &children[0], from->keys, to->keys, steps) &&
               plan(arena, &children[1], from->values, to->values, steps);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t index = children[i].index = cv_schema_find_field(from, to->fields[i].name);
        const cv_schema *source = index < 0 ? NULL : from->fields[index].schema;
        if (!plan(arena, &children[i], source, to->fields[i].schema, steps))
            return false;
    }
    return true;
}

const struct projection *projection_new(cv_arena *arena, int32_t compatibility,
                                        const cv_schema *from, const cv_schema *to) {
    if (compatibility == COMPATIBLE_NONE || !from->has_version || !to->has_version ||
        from->recursive || to->recursive ||
        (compatibility == COMPATIBLE_FORWARD ? from->version < to->version
                                             : from->version > to->version))
        return NULL;
    size_t steps = 0;
    struct projection *projection = cv_arena_zero(arena, 1, sizeof *projection);
    return plan(arena, projection, cv_schema_hold(arena, from), cv_schema_hold(arena, to), &steps)
               ? projection
               : NULL;
}

static cv_value project_container(const struct projection *self, cv_value value, cv_arena *arena) {
    bool fields = value.type == CV_STRUCT, pairs = value.type == CV_MAP;
    size_t size = fields ? self->to->field_count : value.size, count = pairs ? 2 * size : size;
    cv_value *items = cv_values_new(arena, count);
    for (size_t i = 0; i < count; i++) {
        const struct projection *child = &self->children[fields ? i : pairs ? i % 2 : 1];
        items[i] = child->from
                       ? projection_apply(
                             child, value.as.items[fields ? child->index : (ptrdiff_t)i], arena)
                       : child->to->default_value;
    }
    return cv_container(value.type, items, size);
}

cv_value projection_apply(const struct projection *self, cv_value value, cv_arena *arena) {
    cv_type type = self->to->type;
    if (self->from == self->to)
        return value;
    if (value.type == CV_NULL)
        return self->to->optional ? value : self->to->default_value;
    if (value.type >= CV_ARRAY)
        return project_container(self, value, arena);
    if (value.type < CV_FLOAT32 && type >= CV_FLOAT32)
        value.as.real = (double)value.as.integer;
    value.type = type;
    return value;
}
