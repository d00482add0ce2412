/* hoist_field.c - HoistField: wraps a key or a value in a struct or a map. */
#include "path.h"

struct hoist_field {
    struct step step;
    cv_str field;
    struct path path;
};

static const cv_setting settings[] = {
    {CV_BIND("field", struct hoist_field, field), .required = true, .importance = CV_MEDIUM,
     .doc = "The name of the one field that holds the old key or value."},
    STEP_SYNTAX_SETTING,
};

static cv_status prepare(void *state, cv_error *err) {
    struct hoist_field *self = state;
    return path_parse(&self->step, "field", self->field, &self->path, err);
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct hoist_field *self = state;
    for (size_t i = self->path.count; i-- > 0 && schema;) {
        cv_field field = {self->path.names[i], schema};
        cv_schema draft = {.type = CV_STRUCT, .fields = &field, .field_count = 1};
        schema = step_intern(&self->step, &draft, err);
    }
    return schema;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct hoist_field *self = state;
    const cv_schema *schema = datum->schema;
    cv_value value = datum->value;
    if (schema && !schema->optional && value.type == CV_NULL)
        return CV_OK; /* The field could not hold this null. */
    if (schema)
        schema = step_plan(&self->step, schema, compile, err);
    if (datum->schema && !schema)
        return step_explain(&self->step, self->field, "field", err);
    for (size_t i = self->path.count; i-- > 0;) {
        cv_value *pair = cv_values_new(self->step.batch_arena, 2);
        pair[0] = cv_string(self->path.names[i]);
        pair[1] = value;
        value = schema ? cv_container(CV_STRUCT, &pair[1], 1) : cv_container(CV_MAP, pair, 1);
    }
    step_set(&self->step, record, schema, value);
    return CV_OK;
}

STEP_KEY_AND_VALUE(hoist_field, "HoistField", settings, prepare, change);
