/* value_to_key.c - ValueToKey: makes a new key from fields of the value. */
#include "path.h"

struct value_to_key {
    struct step step;
    cv_list fields;
    const struct path *paths;
    cv_value order; /* A schemaless key, with the number of each field's path for its value. */
};

static const cv_setting settings[] = {
    {CV_BIND("fields", struct value_to_key, fields), .required = true, .non_empty = true,
     .importance = CV_HIGH,
     .doc = "The fields of the value that make up the key. A path gives the key its last name."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

struct plan {
    const cv_schema *schema;
    const struct route *routes;
};

static cv_status prepare(void *state, cv_error *err) {
    struct value_to_key *self = state;
    size_t count = self->fields.count;
    self->paths = path_parse_list(&self->step, "fields", self->fields, err);
    if (!self->paths)
        return err->status;
    cv_value *pairs = cv_values_new(self->step.arena, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = cv_string(path_last(&self->paths[i]));
        pairs[2 * i + 1] = cv_int64(i);
    }
    self->order = cv_hash_map(pairs, count, count);
    if (self->order.size == count)
        return CV_OK;
    step_refuse(&self->step, "fields", err, "two paths end in the same name");
    return cv_hint(err, "Rename one of the fields first, with ReplaceField.");
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct value_to_key *self = state;
    struct step *step = &self->step;
    size_t count = self->fields.count;
    struct plan *plan = cv_arena_zero(step->plan_arena, 1, sizeof *plan);
    plan->routes = routes_compile(step, self->paths, count, schema, err);
    if (!plan->routes)
        return NULL;
    cv_field *fields = cv_arena_zero(step->batch_arena, count, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        const struct route *route = &plan->routes[i];
        fields[i].name = path_last(&self->paths[i]);
        fields[i].schema = route->under_optional ? route->nullable : route->schema;
    }
    cv_schema draft = {.type = CV_STRUCT, .fields = fields, .field_count = count};
    plan->schema = step_intern(step, &draft, err);
    return plan->schema ? plan : NULL;
}

static cv_status key_from_struct(struct value_to_key *self, cv_record *record,
                                 const cv_datum *datum, cv_error *err) {
    const struct plan *plan = step_plan(&self->step, datum->schema, compile, err);
    if (!plan)
        return err->status;
    cv_value *items = cv_values_new(self->step.batch_arena, self->fields.count);
    for (size_t i = 0; i < self->fields.count; i++)
        items[i] = route_read(&plan->routes[i], datum->value).value;
    cv_record_set_key(record, plan->schema, cv_container(CV_STRUCT, items, self->fields.count));
    return CV_OK;
}

static cv_status key_from_map(struct value_to_key *self, cv_record *record, cv_value map,
                              cv_error *err) {
    const cv_value *order = self->order.as.items;
    cv_value *pairs = cv_values_new(self->step.batch_arena, 2 * self->fields.count);
    for (size_t i = 0; i < 2 * self->fields.count; i += 2) {
        const struct path *path = &self->paths[order[i + 1].as.integer];
        pairs[i] = order[i];
        if (path_read_map(&self->step, path, map, &pairs[i + 1], err) != CV_OK)
            return err->status;
    }
    cv_record_set_key(record, NULL, cv_container(CV_MAP, pairs, self->fields.count));
    return CV_OK;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    if (datum->value.type == CV_NULL)
        return CV_OK;
    return datum->schema ? key_from_struct(state, record, datum, err)
                         : key_from_map(state, record, datum->value, err);
}

STEP_TRANSFORM(value_to_key, "ValueToKey", settings, prepare, change);
