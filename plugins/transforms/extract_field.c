/* extract_field.c - ExtractField: replaces a key or a value with one of its fields. */
#include "path.h"

struct extract_field {
    struct step step;
    cv_str field;
    struct path path;
};

static const cv_setting settings[] = {
    {CV_BIND("field", struct extract_field, field), .required = true, .importance = CV_MEDIUM,
     .doc = "The field that becomes the whole key or value."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

static cv_status prepare(void *state, cv_error *err) {
    struct extract_field *self = state;
    return path_parse(&self->step, "field", self->field, &self->path, err);
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct extract_field *self = state;
    return routes_compile(&self->step, &self->path, 1, schema, err);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct extract_field *self = state;
    cv_datum found = {0};
    if (datum->schema) {
        const struct route *route = step_plan(&self->step, datum->schema, compile, err);
        if (!route)
            return err->status;
        found = route_read(route, datum->value);
    } else if (path_read_map(&self->step, &self->path, datum->value, &found.value, err) != CV_OK) {
        return err->status;
    }
    step_set(&self->step, record, found.schema, found.value);
    return CV_OK;
}

STEP_KEY_AND_VALUE(extract_field, "ExtractField", settings, prepare, change);
