/* schema.c - the standard schemas, looking into a schema, and checking a value against one. */
#include "plugins/sdk/core/schema.h"

#include "plugins/sdk/core/value.h"

#include <assert.h>

/* The standard schemas are the first to be interned, so their ids run from 1 to this. */
#define STANDARD_COUNT (2 * (CV_BYTES + 3))
/* Up to here, comparing the names is quicker than hashing one. */
#define FEW_FIELDS 4

static const cv_schema *primitives[2][CV_BYTES + 1], *temporals[2][CV_TIMESTAMP + 1];

static const cv_schema *intern_for_ever(cv_schema draft) {
    cv_error err;
    const cv_schema *schema = cv_schema_intern(&draft, &err);
    schema_node_of(schema)->immortal = true;
    return schema;
}

__attribute__((constructor)) static void intern_standard_schemas(void) {
    static const char *const names[] = {
        [CV_DATE] = CV_DATE_NAME, [CV_TIME] = CV_TIME_NAME, [CV_TIMESTAMP] = CV_TIMESTAMP_NAME};
    for (int optional = 0; optional < 2; optional++) {
        for (int type = CV_BOOLEAN; type <= CV_BYTES; type++)
            primitives[optional][type] =
                intern_for_ever((cv_schema){.type = type, .optional = optional});
        for (int logical = CV_DATE; logical <= CV_TIMESTAMP; logical++)
            temporals[optional][logical] =
                intern_for_ever((cv_schema){.type = cv_temporal(logical, 0).type,
                                            .optional = optional,
                                            .has_version = true,
                                            .version = 1,
                                            .name = cv_cstr(names[logical])});
    }
}

const cv_schema *cv_schema_of(cv_type type) {
    return type <= CV_BYTES ? primitives[false][type] : NULL;
}

const cv_schema *cv_schema_optional(cv_type type) {
    return type <= CV_BYTES ? primitives[true][type] : NULL;
}

const cv_schema *cv_schema_temporal(cv_logical logical, bool optional) {
    return logical <= CV_TIMESTAMP ? temporals[optional][logical] : NULL;
}

cv_schema cv_schema_decimal(cv_arena *arena, int16_t scale) {
    cv_parameter *parameter = cv_arena_alloc(arena, sizeof *parameter);
    *parameter = (cv_parameter){cv_cstr("scale"), cv_str_format(arena, "%d", scale)};
    return (cv_schema){.type = CV_BYTES,
                       .has_version = true,
                       .version = 1,
                       .name = cv_cstr(CV_DECIMAL_NAME),
                       .parameters = parameter,
                       .parameter_count = 1,
                       .logical = CV_DECIMAL,
                       .scale = scale};
}

const cv_schema *schema_container(cv_arena *arena, const cv_schema *keys, const cv_schema *values) {
    static const cv_schema *_Atomic kept[STANDARD_COUNT + 1][STANDARD_COUNT + 1];
    uint64_t keys_id = keys ? keys->id : 0;
    bool standard = keys_id < CV_COUNT(kept) && values->id < CV_COUNT(kept);
    const cv_schema *schema = standard ? kept[keys_id][values->id] : NULL;
    if (schema)
        return schema;
    cv_error err;
    cv_schema draft = {.type = keys ? CV_MAP : CV_ARRAY, .keys = keys, .values = values};
    schema = cv_schema_intern(&draft, &err);
    if (standard)
        kept[keys_id][values->id] = schema;
    else
        cv_schema_release(cv_schema_hold(arena, schema));
    return schema;
}

uint32_t *schema_find_slot(const struct schema_node *node, cv_str name) {
    uint32_t *slot = index_first(node->field_index, cv_str_hash(name));
    while (*slot && !cv_str_equal(node->schema.fields[*slot - 1].name, name))
        slot = index_next(node->field_index, slot);
    return slot;
}

ptrdiff_t cv_schema_find_field(const cv_schema *schema, cv_str name) {
    assert(schema->self == schema);
    if (schema->field_count > FEW_FIELDS)
        return (ptrdiff_t)*schema_find_slot(schema_node_of(schema), name) - 1;
    for (size_t i = 0; i < schema->field_count; i++) {
        if (cv_str_equal(schema->fields[i].name, name))
            return (ptrdiff_t)i;
    }
    return -1;
}

cv_str cv_schema_parameter(const cv_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->parameter_count; i++) {
        if (cv_str_is(schema->parameters[i].name, name))
            return schema->parameters[i].value;
    }
    return cv_str_of(NULL, 0);
}

static bool integer_fits(cv_value value) {
    int64_t integer = value.as.integer;
    return !((value.type == CV_INT8 && integer != (int8_t)integer) ||
             (value.type == CV_INT16 && integer != (int16_t)integer) ||
             (value.type == CV_INT32 && integer != (int32_t)integer));
}

/* Checks all but a container's items. */
static cv_status check_shape(const cv_schema *schema, cv_value value, cv_error *err) {
    if (value.type == CV_NULL && (schema->optional || schema->default_value.type != CV_NULL))
        return CV_OK;
    if (value.type != schema->type || value.logical != schema->logical)
        return cv_fail(err, CV_ERR_DATA, "found %s where the schema requires %s",
                       value_kind_name(value.type, value.logical),
                       value_kind_name(schema->type, schema->logical));
    if (!integer_fits(value))
        return cv_fail(err, CV_ERR_DATA, "the number does not fit in %s", cv_type_name(value.type));
    if (value.logical == CV_DECIMAL && value.scale != schema->scale)
        return cv_fail(err, CV_ERR_DATA, "found a decimal of scale %d where the schema requires %d",
                       value.scale, schema->scale);
    if (value.type == CV_STRUCT && value.size != schema->field_count)
        return cv_fail(err, CV_ERR_DATA, "found a struct of %u fields where the schema has %zu",
                       value.size, schema->field_count);
    return CV_OK;
}

/* `field` is the innermost one on the way to the fault. */
static cv_status check(const cv_schema *schema, cv_value value, const char *field, cv_error *err) {
    if (check_shape(schema, value, err) != CV_OK)
        return field ? cv_wrap(err, "field \"%s\"", field) : CV_ERR_DATA;
    cv_status status = CV_OK;
    size_t count = value.type >= CV_ARRAY ? value_item_count(value) : 0;
    for (size_t i = 0; i < count && status == CV_OK; i++) {
        cv_value item = value.as.items[i];
        if (value.type == CV_STRUCT)
            status = check(schema->fields[i].schema, item, schema->fields[i].name.data, err);
        else
            status = check(value.type == CV_MAP && i % 2 == 0 ? schema->keys : schema->values, item,
                           field, err);
    }
    return status;
}

cv_status cv_schema_check(const cv_schema *schema, cv_value value, cv_error *err) {
    return schema ? check(schema, value, NULL, err) : CV_OK;
}
