/* cast.c - Cast: changes the type of fields, or of a whole key or value. */
#include "editor.h"
#include "step.h"

#include <strings.h>

struct cast {
    struct editor editor;
    cv_list spec;
    cv_type whole; /* CV_NULL when fields are cast. */
};

static const cv_setting settings[] = {
    {CV_BIND("spec", struct cast, spec), .required = true, .non_empty = true, .repeats = true,
     .importance = CV_HIGH,
     .doc =
         "The fields and their new types, as in age:int32,price:float64, or one type for the whole key or value. The types are int8, int16, int32, int64, float32, float64, boolean and string."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

/* Gives `draft` the type, and the flag and the converted default of `old`. */
static const cv_schema *cast_schema(struct step *step, const cv_schema *old, cv_type type,
                                    cv_schema draft, cv_error *err) {
    draft.type = type;
    draft.optional = old->optional;
    draft.default_value = old->default_value;
    if (old->default_value.type != CV_NULL &&
        convert_value(step, type, &draft.default_value, err) != CV_OK) {
        cv_wrap(err, "in the schema's default");
        return NULL;
    }
    return step_intern(step, &draft, err);
}

static const cv_schema *retype(void *state, const struct edit *edit, const cv_schema *old,
                               cv_error *err) {
    return cast_schema(state, old, edit->tag, (cv_schema){0}, err);
}

static cv_status compute(void *state, const struct edit *edit, const cv_schema *schema,
                         cv_value *value, cv_error *err) {
    return convert_value(state, edit->tag, value, err);
}

static cv_type parse_type(cv_str name) {
    for (int type = CV_BOOLEAN; type <= CV_STRING; type++)
        if (name.size == strlen(cv_type_name(type)) &&
            strncasecmp(name.data, cv_type_name(type), name.size) == 0)
            return type;
    return CV_NULL;
}

static cv_status add_item(struct cast *self, cv_str item, cv_error *err) {
    struct step *step = &self->editor.step;
    cv_str field, name;
    bool well_formed = path_split_pair(item, &field, &name);
    cv_type type = parse_type(cv_str_trim(name.data ? name : field));
    if (!well_formed || type == CV_NULL) {
        step_refuse(step, "spec", err, "\"%.*s\" is neither a type nor field:type",
                    CV_STR_ARG(item));
        return cv_hint(
            err, "The types are int8, int16, int32, int64, float32, float64, boolean and string.");
    }
    if (!name.data) {
        self->whole = type;
        if (self->spec.count > 1)
            return step_refuse(step, "spec", err,
                               "a type for the whole key or value must be the only item");
        return CV_OK;
    }
    struct path path;
    if (path_parse(step, "spec", cv_str_trim(field), &path, err) != CV_OK)
        return err->status;
    return editor_add(&self->editor, &path, EDIT_CONVERT, type, err);
}

static cv_status prepare(void *state, cv_error *err) {
    struct cast *self = state;
    self->editor.retype = retype;
    self->editor.compute = compute;
    self->editor.keeps_optional = true;
    for (size_t i = 0; i < self->spec.count; i++)
        if (add_item(self, self->spec.items[i], err) != CV_OK)
            return err->status;
    editor_order_as_hash_map(&self->editor, 16);
    return CV_OK;
}

/* A logical type's name would no longer fit the value, so only a plain schema keeps its own. */
static const void *compile_whole(void *state, const cv_schema *old, cv_error *err) {
    struct cast *self = state;
    cv_schema draft = {0};
    if (old->logical == CV_PLAIN && old->type <= CV_BYTES)
        draft = *old;
    return cast_schema(state, old, self->whole, draft, err);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct cast *self = state;
    struct step *step = state;
    if (self->whole == CV_NULL || datum->value.type == CV_NULL)
        return editor_change(state, record, datum, err);
    const cv_schema *schema =
        datum->schema ? step_plan(step, datum->schema, compile_whole, err) : NULL;
    cv_value value = datum->value;
    if ((datum->schema && !schema) || convert_value(step, self->whole, &value, err) != CV_OK)
        return step_explain(step, cv_cstr(NULL), "spec", err);
    step_set(step, record, schema, value);
    return CV_OK;
}

STEP_KEY_AND_VALUE(cast, "Cast", settings, prepare, change);
