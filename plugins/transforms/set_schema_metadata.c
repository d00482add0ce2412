/* set_schema_metadata.c - SetSchemaMetadata: changes the name or the version of a struct's schema.
 */
#include "step.h"

struct set_schema_metadata {
    struct step step;
    cv_str name;
    int32_t version;
    bool has_version;
};

static const cv_setting settings[] = {
    {CV_BIND("schema.name", struct set_schema_metadata, name), .importance = CV_HIGH,
     .doc = "The schema's new name."},
    {CV_BIND("schema.version", struct set_schema_metadata, version), .importance = CV_HIGH,
     .doc = "The schema's new version."},
    STEP_NULL_SETTING,
};

static cv_status prepare(void *state, cv_error *err) {
    struct set_schema_metadata *self = state;
    self->has_version = cv_config_get(cv_task_config(self->step.task), "schema.version") != NULL;
    if (self->name.data || self->has_version)
        return CV_OK;
    return step_refuse(&self->step, "schema.name", err, "it must be set, unless schema.version is");
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct set_schema_metadata *self = state;
    if (step_need_fields(schema, cv_null(), err) != CV_OK)
        return NULL;
    cv_schema draft = *schema;
    if (self->name.data)
        draft.name = self->name;
    if (self->has_version) {
        draft.has_version = true;
        draft.version = self->version;
    }
    return step_intern(&self->step, &draft, err);
}

static cv_value fill_nulls(const struct step *step, const cv_schema *schema, cv_value value) {
    cv_value *items = cv_values_new(step->batch_arena, value.size);
    for (size_t i = 0; i < value.size; i++) {
        cv_value item = value.as.items[i];
        items[i] = item.type == CV_NULL ? step_null_value(step, schema->fields[i].schema) : item;
    }
    return cv_container(CV_STRUCT, items, value.size);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct set_schema_metadata *self = state;
    struct step *step = &self->step;
    bool null = datum->value.type == CV_NULL;
    if (null && (!datum->schema || datum->schema->type != CV_STRUCT))
        return CV_OK;
    const cv_schema *schema = NULL;
    if (datum->schema) {
        schema = step_plan(step, datum->schema, compile, err);
    } else {
        cv_fail(err, CV_ERR_DATA, "it has no schema");
        cv_hint(err, "Give it one first, with culvert.transforms.ApplySchema.");
    }
    if (!schema)
        return step_explain(step, cv_cstr(NULL), self->name.data ? "schema.name" : "schema.version",
                            err);
    step_set(step, record, schema, null ? datum->value : fill_nulls(step, schema, datum->value));
    return CV_OK;
}

STEP_KEY_AND_VALUE(set_schema_metadata, "SetSchemaMetadata", settings, prepare, change);
