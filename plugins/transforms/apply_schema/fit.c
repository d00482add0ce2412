/* fit.c - turns plain maps and arrays into values of a schema. */
#include "apply_schema.h"

#define AVRO_UNION "io.confluent.connect.avro.Union"
#define UNION_PARAMETER "org.apache.kafka.connect.data.Union"

/* A struct has room for every field, so many sparse objects could ask for a huge result. */
enum { FREE_FIELDS = 16384, FIELDS_PER_VALUE = 128 };

struct fitter {
    struct apply_schema *self;
    cv_arena *arena;
    bool cells;
    bool trial;  /* The schema may not last, so it gets no plan. */
    size_t room; /* For how many more fields of structs. */
    cv_error *err;
};

struct struct_plan {
    bool is_union, is_variant;
    /* For each position in a map, the field that stood there last time. */
    size_t *guesses;
};

/* Every function here returns false after an error, to which its caller adds a step of the path. */
static bool fit(struct fitter *fitter, const cv_schema *schema, cv_value *value);

static bool mismatch(struct fitter *fitter, const cv_schema *schema, cv_value value) {
    cv_fail(fitter->err, CV_ERR_DATA, "it is %s, not %s",
            cv_describe_type(value.type, value.logical),
            cv_describe_type(schema->type, schema->logical));
    return false;
}

bool is_union(const cv_schema *schema) {
    return cv_str_is(schema->name, AVRO_UNION) || cv_str_is(schema->name, CV_JS_UNION_NAME) ||
           cv_schema_parameter(schema, UNION_PARAMETER).data;
}

bool is_variant(const cv_schema *schema) {
    return cv_str_is(schema->name, CV_JS_VARIANT_NAME) && schema->field_count == 2 &&
           cv_str_is(schema->fields[0].name, "metadata") &&
           schema->fields[0].schema->type == CV_BYTES && schema->fields[1].schema->type == CV_BYTES;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct step *step = state;
    struct struct_plan *plan = cv_arena_alloc(step->plan_arena, sizeof *plan);
    plan->is_union = is_union(schema);
    plan->is_variant = is_variant(schema);
    plan->guesses = cv_arena_zero(step->plan_arena, schema->field_count, sizeof *plan->guesses);
    return plan;
}

static ptrdiff_t find_field(const struct struct_plan *plan, const cv_schema *schema,
                            size_t position, cv_str name) {
    bool remembered = plan->guesses && position < schema->field_count;
    if (remembered && cv_str_equal(schema->fields[plan->guesses[position]].name, name))
        return plan->guesses[position];
    ptrdiff_t index = cv_schema_find_field(schema, name);
    if (remembered && index >= 0)
        plan->guesses[position] = index;
    return index;
}

static bool pass_over(struct fitter *fitter, cv_value value) {
    const struct apply_schema *self = fitter->self;
    /* A row's blank column is inferred all the same, so that the columns keep their order. */
    if (self->infer ? !fitter->cells && infer_is_typeless(value)
                    : value.type == CV_NULL || self->unknown_fields == UNKNOWN_DROP)
        return true;
    cv_fail(fitter->err, CV_ERR_DATA, "the schema has no such field");
    if (self->infer)
        cv_hint(
            fitter->err,
            "An inferred schema has at most %d fields, each with a name. If the names are data, declare that part as a map in %sschema.content.",
            MAX_INFERRED_FIELDS, self->prefix);
    else
        cv_hint(fitter->err, "Add it to the schema, or set %sunknown.fields=drop.", self->prefix);
    return false;
}

static bool fill_absent(struct fitter *fitter, const cv_schema *schema, const bool *given,
                        cv_value *items) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_field *field = &schema->fields[i];
        if (given[i])
            continue;
        items[i] = field->schema->default_value;
        if (items[i].type == CV_NULL && !field->schema->optional) {
            cv_fail(fitter->err, CV_ERR_DATA, "it is required, and missing");
            return cv_path_field(&fitter->self->path, field->name);
        }
    }
    return true;
}

static bool fit_fields(struct fitter *fitter, const struct struct_plan *plan,
                       const cv_schema *schema, cv_value *value) {
    if (fitter->room < schema->field_count) {
        cv_fail(fitter->err, CV_ERR_DATA,
                "the record's objects fill under one in %d of their schemas' fields",
                FIELDS_PER_VALUE);
        return false;
    }
    fitter->room -= schema->field_count;
    cv_value *items = cv_values_new(fitter->arena, schema->field_count);
    bool *given = cv_arena_zero(fitter->arena, schema->field_count, sizeof *given);
    for (size_t i = 0; i < value->size; i++) {
        const cv_value *pair = &value->as.items[2 * i];
        if (pair[0].type != CV_STRING) {
            cv_fail(fitter->err, CV_ERR_DATA, "it is a map with a key that is not a string");
            return false;
        }
        ptrdiff_t index = find_field(plan, schema, i, cv_value_str(pair[0]));
        if (index >= 0) {
            items[index] = pair[1];
            given[index] = true;
        }
        if (!(index < 0 ? pass_over(fitter, pair[1])
                        : fit(fitter, schema->fields[index].schema, &items[index])))
            return cv_path_field(&fitter->self->path, cv_value_str(pair[0]));
    }
    *value = cv_container(CV_STRUCT, items, schema->field_count);
    return fill_absent(fitter, schema, given, items);
}

/* A struct's Variant arrives as a map of its two byte strings, which JSON cannot give. */
static bool is_packed(cv_value value) {
    const cv_value *packed = cv_map_get(value, cv_cstr("metadata"));
    return packed && packed->type == CV_BYTES && packed->logical == CV_PLAIN;
}

static bool fit_variant(struct fitter *fitter, cv_value *value) {
    struct apply_schema *self = fitter->self;
    cv_buffer *text = step_text(&self->step);
    return cv_json_write(self->json, NULL, *value, text, fitter->err) == CV_OK &&
           cv_js_decode(self->variants, cv_buffer_str(text), fitter->arena, value, fitter->err) ==
               CV_OK;
}

/* False for text that a JSON Schema's enum or const lacks, which is how event types differ. */
static bool may_be(const cv_schema *schema, cv_value value) {
    if (value.type != CV_STRING || !cv_schema_parameter(schema, CV_JS_ENUM_MARK).data)
        return true;
    for (size_t i = 0; i < schema->parameter_count; i++)
        if (cv_str_equal(schema->parameters[i].value, cv_value_str(value)))
            return true;
    return false;
}

static bool has_fields_of(const cv_schema *schema, cv_value map) {
    size_t needed = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_schema *field = schema->fields[i].schema;
        needed += !field->optional && field->default_value.type == CV_NULL;
    }
    for (size_t i = 0; i < map.size; i++) {
        cv_value key = map.as.items[2 * i];
        ptrdiff_t index =
            key.type == CV_STRING ? cv_schema_find_field(schema, cv_value_str(key)) : -1;
        if (index < 0 || !may_be(schema->fields[index].schema, map.as.items[2 * i + 1]))
            return false;
        const cv_schema *field = schema->fields[index].schema;
        needed -= !field->optional && field->default_value.type == CV_NULL;
    }
    return needed == 0;
}

/* 0 when the branch cannot hold the value. It looks at one level only, so nothing is fitted twice.
 */
static int rank_branch(struct fitter *fitter, const cv_schema *branch, cv_value value) {
    if (is_variant(branch))
        return 1;
    if (branch->type == CV_STRUCT)
        return value.type == CV_MAP && has_fields_of(branch, value) ? 3 : 0;
    int rank = branch->type == value.type && branch->logical == value.logical ? 2 : 1;
    if (branch->type >= CV_ARRAY)
        return rank == 2 ? rank : 0;
    return fit_scalar(&fitter->self->step, branch, &value, fitter->err) == CV_OK ? rank : 0;
}

static bool fit_union(struct fitter *fitter, const cv_schema *schema, cv_value *value) {
    size_t best = 0;
    int best_rank = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        int rank = rank_branch(fitter, schema->fields[i].schema, *value);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    if (best_rank == 0) {
        cv_fail(fitter->err, CV_ERR_DATA, "it is %s that fits no branch of the union",
                cv_describe_type(value->type, value->logical));
        return false;
    }
    cv_value *items = cv_arena_zero(fitter->arena, schema->field_count, sizeof *items);
    items[best] = *value;
    *value = cv_container(CV_STRUCT, items, schema->field_count);
    return fit(fitter, schema->fields[best].schema, &items[best]);
}

static bool fit_struct(struct fitter *fitter, const cv_schema *schema, cv_value *value) {
    const struct struct_plan *plan =
        fitter->trial ? &(struct struct_plan){is_union(schema), is_variant(schema), NULL}
                      : step_plan(&fitter->self->step, schema, compile, fitter->err);
    if (plan->is_union)
        return fit_union(fitter, schema, value);
    if (plan->is_variant && !is_packed(*value))
        return fit_variant(fitter, value);
    return value->type == CV_MAP ? fit_fields(fitter, plan, schema, value)
                                 : mismatch(fitter, schema, *value);
}

/* An array or a map. A map's keys are data, so its entries are told by their position too. */
static bool fit_items(struct fitter *fitter, const cv_schema *schema, cv_value *value) {
    if (value->type != schema->type)
        return mismatch(fitter, schema, *value);
    size_t stride = schema->type == CV_MAP ? 2 : 1;
    cv_value *items = cv_values_new(fitter->arena, stride * value->size);
    for (size_t i = 0; i < stride * value->size; i++) {
        items[i] = value->as.items[i];
        if (!fit(fitter, stride == 2 && i % 2 == 0 ? schema->keys : schema->values, &items[i]))
            return cv_path_index(&fitter->self->path, i / stride);
    }
    value->as.items = items;
    return true;
}

static bool fit_primitive(struct fitter *fitter, const cv_schema *schema, cv_value *value) {
    struct apply_schema *self = fitter->self;
    bool numeric = schema->type >= CV_INT8 && schema->type <= CV_FLOAT64 && !schema->logical;
    if (self->infer && numeric && value->type == CV_STRING &&
        is_padded_number(cv_value_str(*value)))
        cv_fail(fitter->err, CV_ERR_DATA, "the text would lose its leading zero or plus sign as %s",
                cv_describe_type(schema->type, CV_PLAIN));
    else if (fit_scalar(&self->step, schema, value, fitter->err) == CV_OK)
        return true;
    if (self->infer)
        cv_hint(
            fitter->err,
            "A field keeps the type that was inferred for it, or older records could not be read. Declare its type in %sschema.content; the rest is still inferred.",
            self->prefix);
    return false;
}

static bool fit(struct fitter *fitter, const cv_schema *schema, cv_value *value) {
    fitter->room += FIELDS_PER_VALUE;
    /* Some programs quote every cell, even an empty one. */
    if (fitter->cells && value->type == CV_STRING && schema->type != CV_STRING &&
        cv_str_trim(cv_value_str(*value)).size == 0)
        *value = cv_null();
    if (value->type == CV_NULL) {
        *value = step_null_value(&fitter->self->step, schema);
        if (value->type != CV_NULL || schema->optional)
            return true;
        return is_variant(schema) ? fit_variant(fitter, value) : mismatch(fitter, schema, *value);
    }
    if (schema->type == CV_STRUCT)
        return fit_struct(fitter, schema, value);
    return (schema->type >= CV_ARRAY ? fit_items : fit_primitive)(fitter, schema, value);
}

cv_status fit_input(struct apply_schema *self, const cv_schema *schema, const struct input *input,
                    cv_value *value, cv_error *err) {
    if (!schema)
        return cv_fail(err, CV_ERR_DATA, "no schema of at most %d fields can be inferred from it",
                       MAX_INFERRED_FIELDS);
    struct fitter fitter = {.self = self,
                            .arena = value ? self->step.batch_arena : self->scratch,
                            .cells = input->cells,
                            .trial = !value,
                            .room = FREE_FIELDS + schema->field_count,
                            .err = err};
    cv_value result = input->value;
    cv_path_clear(&self->path);
    bool fits = fit(&fitter, schema, &result);
    if (value)
        *value = result;
    else
        cv_arena_reset(self->scratch);
    return fits ? CV_OK : cv_path_report(&self->path, err);
}
