/* flatten.c - Flatten: lifts nested fields to the top, under joined names. */
#include "step.h"

#include <sys/param.h>

/* Each name repeats those above it, so a small input could ask for a huge result. The limit grows
 * with the input, and so holds for a batch as for a record. */
enum { BASE_NAME_BYTES = 64 << 10, NAME_BYTES_PER_FIELD = 256, MAX_NAME_BYTES = 16 << 20 };

struct flatten {
    struct step step;
    cv_str delimiter;
};

static const cv_setting settings[] = {
    {CV_BIND("delimiter", struct flatten, delimiter), .fallback = ".", .importance = CV_MEDIUM,
     .doc = "What stands between the names of a field and of the fields above it."},
    STEP_NULL_SETTING,
};

/* The names of one result, while its plan is compiled. */
struct namer {
    struct flatten *flatten;
    cv_cache *taken;
    cv_buffer fields; /* Of cv_field; without schemas for a map. */
    size_t bytes, earned;
};

static cv_status explain(const struct namer *namer, cv_str name, cv_error *err) {
    return step_explain(&namer->flatten->step, name, "delimiter", err);
}

static cv_status join(struct namer *namer, cv_str prefix, cv_str *name, cv_error *err) {
    struct step *step = &namer->flatten->step;
    cv_str delimiter = prefix.size > 0 ? namer->flatten->delimiter : cv_cstr("");
    size_t size = prefix.size + delimiter.size + name->size;
    namer->bytes += size;
    namer->earned += name->size + NAME_BYTES_PER_FIELD;
    if (namer->bytes > MIN(BASE_NAME_BYTES + namer->earned, MAX_NAME_BYTES)) {
        cv_fail(
            err, CV_ERR_DATA,
            "the joined names would exceed %d MiB, or add more than %d KiB and %d bytes a field",
            MAX_NAME_BYTES >> 20, BASE_NAME_BYTES >> 10, NAME_BYTES_PER_FIELD);
        return explain(namer, cv_cstr(NULL), err);
    }
    char *text = cv_arena_alloc(step->plan_arena, size);
    memcpy(mempcpy(mempcpy(text, prefix.data, prefix.size), delimiter.data, delimiter.size),
           name->data, name->size);
    *name = cv_str_of(text, size);
    return CV_OK;
}

static cv_status add_leaf(struct namer *namer, cv_field field, cv_error *err) {
    if (cv_cache_get(namer->taken, field.name)) {
        cv_fail(err, CV_ERR_DATA, "two fields would have this name");
        cv_hint(err, "Choose a delimiter that the names do not contain.");
        return explain(namer, field.name, err);
    }
    cv_cache_put(namer->taken, field.name, namer);
    cv_buffer_add(&namer->fields, cv_str_of(&field, sizeof field));
    return CV_OK;
}

/* Ends the naming, and gives the fields in the plan arena. */
static const cv_field *finish(struct namer *namer) {
    cv_str fields = cv_str_copy(namer->flatten->step.plan_arena, cv_buffer_str(&namer->fields));
    cv_buffer_free(&namer->fields);
    cv_cache_free(namer->taken);
    return (const cv_field *)fields.data;
}

/* Structs. */

/* A struct on the way down, with what it hands to its fields. */
struct ancestor {
    const struct ancestor *parent;
    const cv_schema *schema;
    cv_str name;
    bool optional;
    cv_value default_value;
};

static cv_status check_nesting(const struct ancestor *field, cv_error *err) {
    if (field->schema->type == CV_MAP)
        return cv_fail(err, CV_ERR_DATA, "a map in a struct cannot be flattened");
    for (const struct ancestor *above = field->parent; above; above = above->parent)
        if (above->schema == field->schema)
            return cv_fail(err, CV_ERR_DATA, "a struct that contains itself cannot be flattened");
    return CV_OK;
}

static cv_status name_struct(struct namer *namer, const struct ancestor *holder, cv_error *err) {
    for (size_t i = 0; i < holder->schema->field_count; i++) {
        const cv_schema *schema = holder->schema->fields[i].schema;
        struct ancestor field = {holder, schema, holder->schema->fields[i].name,
                                 holder->optional || schema->optional, schema->default_value};
        if (field.default_value.type == CV_NULL && holder->default_value.type != CV_NULL)
            field.default_value = holder->default_value.as.items[i];
        if (join(namer, holder->name, &field.name, err) != CV_OK)
            return err->status;
        if (check_nesting(&field, err) != CV_OK)
            return step_explain(&namer->flatten->step, field.name, "type", err);
        cv_status status;
        if (schema->type == CV_STRUCT) {
            status = name_struct(namer, &field, err);
        } else {
            cv_schema *leaf = cv_arena_alloc(namer->flatten->step.batch_arena, sizeof *leaf);
            *leaf = *schema;
            leaf->optional = field.optional;
            leaf->default_value = field.default_value;
            status = add_leaf(namer, (cv_field){field.name, leaf}, err);
        }
        if (status != CV_OK)
            return status;
    }
    return CV_OK;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct namer namer = {.flatten = state, .taken = cv_cache_new(1, NULL)};
    struct ancestor root = {NULL, schema, cv_cstr(""), schema->optional, schema->default_value};
    cv_status status = name_struct(&namer, &root, err);
    cv_schema draft = *schema;
    draft.optional = false;
    draft.default_value = cv_null();
    draft.field_count = namer.fields.size / sizeof(cv_field);
    draft.fields = finish(&namer);
    return status == CV_OK ? step_intern(state, &draft, err) : NULL;
}

/* Writes the leaves of a struct, all null if it is, and returns the place after them. */
static cv_value *gather_struct(const struct step *step, const cv_schema *schema, cv_value value,
                               cv_value *out) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_schema *field = schema->fields[i].schema;
        cv_value item = value.type == CV_NULL ? value : value.as.items[i];
        if (value.type != CV_NULL && item.type == CV_NULL)
            item = step_null_value(step, field);
        if (field->type == CV_STRUCT)
            out = gather_struct(step, field, item, out);
        else
            *out++ = item;
    }
    return out;
}

static cv_status flatten_struct(struct step *step, cv_record *record, const cv_datum *datum,
                                cv_error *err) {
    const cv_schema *schema = step_plan(step, datum->schema, compile, err);
    if (!schema)
        return err->status;
    cv_value *items = cv_values_new(step->batch_arena, schema->field_count);
    gather_struct(step, datum->schema, datum->value, items);
    step_set(step, record, schema, cv_container(CV_STRUCT, items, schema->field_count));
    return CV_OK;
}

/* Maps. Their plan is the joined names, found by a text that spells out keys and nesting. */

/* Returns how many leaves the map has, or -1 if it has a key that is not a string. */
static ptrdiff_t spell_shape(cv_value map, cv_buffer *shape) {
    ptrdiff_t leaves = 0;
    for (size_t i = 0; i < map.size; i++) {
        cv_value key = map.as.items[2 * i], value = map.as.items[2 * i + 1];
        if (key.type != CV_STRING)
            return -1;
        const uint32_t sizes[] = {key.size, value.type == CV_MAP ? value.size : UINT32_MAX};
        cv_buffer_add(shape, cv_str_of(sizes, sizeof sizes));
        cv_buffer_add(shape, cv_value_str(key));
        ptrdiff_t below = value.type == CV_MAP ? spell_shape(value, shape) : 1;
        if (below < 0)
            return -1;
        leaves += below;
    }
    return leaves;
}

static cv_status name_map(struct namer *namer, cv_str prefix, cv_value map, cv_error *err) {
    cv_status status = CV_OK;
    for (size_t i = 0; i < map.size && status == CV_OK; i++) {
        cv_str name = cv_value_str(map.as.items[2 * i]);
        cv_value value = map.as.items[2 * i + 1];
        status = join(namer, prefix, &name, err);
        if (status == CV_OK)
            status = value.type == CV_MAP ? name_map(namer, name, value, err)
                                          : add_leaf(namer, (cv_field){name, NULL}, err);
    }
    return status;
}

static const cv_field *find_names(struct flatten *self, cv_str shape, cv_value map, cv_error *err) {
    const cv_field *names = cv_cache_get(self->step.text_plans, shape);
    if (names)
        return names;
    struct namer namer = {.flatten = self, .taken = cv_cache_new(1, NULL)};
    cv_status status = name_map(&namer, cv_cstr(""), map, err);
    names = finish(&namer);
    if (status != CV_OK)
        return NULL;
    step_keep_plan(&self->step, shape, names);
    return names;
}

/* Writes the leaves into the value halves of pairs, and returns the pair after them. */
static cv_value *gather_map(cv_value map, cv_value *pair) {
    for (size_t i = 0; i < map.size; i++) {
        cv_value value = map.as.items[2 * i + 1];
        if (value.type == CV_MAP) {
            pair = gather_map(value, pair);
        } else {
            pair[1] = value;
            pair += 2;
        }
    }
    return pair;
}

static cv_status flatten_map(struct flatten *self, cv_record *record, cv_value map, cv_error *err) {
    struct step *step = &self->step;
    ptrdiff_t count = spell_shape(map, step_text(step));
    if (count < 0) {
        cv_fail(err, CV_ERR_DATA, "it has a map with a key that is not a string");
        return step_explain(step, cv_cstr(NULL), "type", err);
    }
    const cv_field *names = find_names(self, cv_buffer_str(&step->text), map, err);
    if (!names)
        return err->status;
    cv_value *pairs = cv_values_new(step->batch_arena, 2 * count);
    gather_map(map, pairs);
    for (ptrdiff_t i = 0; i < count; i++)
        pairs[2 * i] = cv_string(names[i].name);
    step_set(step, record, NULL, cv_container(CV_MAP, pairs, count));
    return CV_OK;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    if (datum->value.type == CV_NULL)
        return CV_OK;
    if (step_need_fields(datum->schema, datum->value, err) != CV_OK)
        return step_explain(state, cv_cstr(NULL), "type", err);
    return datum->schema ? flatten_struct(state, record, datum, err)
                         : flatten_map(state, record, datum->value, err);
}

STEP_KEY_AND_VALUE(flatten, "Flatten", settings, NULL, change);
