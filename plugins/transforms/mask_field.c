/* mask_field.c - MaskField: hides the contents of fields. */
#include "editor.h"
#include "step.h"

#include <culvert/text.h>

struct mask_field {
    struct editor editor;
    cv_list fields;
    cv_str replacement;
    /* The replacement as each numeric type, with a decimal under CV_BYTES; null if it is not one.
     */
    cv_value numbers[CV_BYTES + 1];
};

static const cv_setting settings[] = {
    {CV_BIND("fields", struct mask_field, fields), .required = true, .non_empty = true,
     .importance = CV_HIGH, .doc = "The fields to mask."},
    {CV_BIND("replacement", struct mask_field, replacement), .non_empty = true,
     .importance = CV_LOW,
     .doc =
         "What masked strings and numbers become. Without it a field becomes zero, false or empty."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

static cv_status blank(const cv_schema *schema, cv_value *value, cv_error *err) {
    if (value->logical == CV_DECIMAL) {
        *value = cv_decimal(cv_str_of("\0", 1), schema ? schema->scale : 0);
    } else if (value->type == CV_BYTES || value->type == CV_STRUCT) {
        cv_fail(err, CV_ERR_DATA, "it is %s, which cannot be masked",
                cv_describe_type(value->type, CV_PLAIN));
        return cv_hint(
            err,
            "Drop the field with ReplaceField, or mask a struct's own fields with field.syntax.version=V2.");
    } else if (value->type == CV_STRING) {
        *value = cv_string(cv_cstr(""));
    } else if (value->type == CV_ARRAY || value->type == CV_MAP) {
        value->size = 0;
    } else {
        value->as.integer = 0; /* These bits are also the real number zero. */
    }
    return CV_OK;
}

static cv_status compute(void *state, const struct edit *edit, const cv_schema *schema,
                         cv_value *value, cv_error *err) {
    const struct mask_field *self = state;
    if (!self->replacement.data)
        return blank(schema, value, err);
    if (value->type == CV_STRING) {
        *value = cv_string(self->replacement);
        return CV_OK;
    }
    cv_value number = value->type <= CV_BYTES ? self->numbers[value->type] : cv_null();
    bool fits = number.type != CV_NULL && number.logical == value->logical;
    if (fits && schema && number.logical == CV_DECIMAL)
        fits = cv_decimal_rescale(self->editor.step.batch_arena, number, schema->scale, &number);
    if (!fits)
        return cv_fail(err, CV_ERR_DATA, "it is %s, which cannot hold the text of %sreplacement",
                       cv_describe_type(value->type, value->logical),
                       cv_task_prefix(self->editor.step.task));
    *value = number;
    return CV_OK;
}

static void read_numbers(struct mask_field *self) {
    struct step *step = &self->editor.step;
    cv_value decimal;
    if (!cv_read_decimal(step->arena, self->replacement, &decimal))
        return;
    self->numbers[CV_BYTES] = decimal;
    for (int type = CV_INT8; type <= CV_FLOAT64; type++) {
        cv_value number = decimal;
        cv_error unfit;
        if (convert_value(step, type, &number, &unfit) == CV_OK)
            self->numbers[type] = number;
    }
}

static cv_status prepare(void *state, cv_error *err) {
    struct mask_field *self = state;
    self->editor.compute = compute;
    self->editor.keeps_optional = true;
    const struct path *paths = path_parse_list(state, "fields", self->fields, err);
    if (!paths)
        return err->status;
    for (size_t i = 0; i < self->fields.count; i++)
        if (editor_add(&self->editor, &paths[i], EDIT_CONVERT, 0, err) != CV_OK)
            return err->status;
    size_t capacity = copied_map_capacity(self->fields.count);
    editor_order_as_hash_map(&self->editor, capacity < 16 ? 16 : capacity);
    if (self->replacement.data)
        read_numbers(self);
    return CV_OK;
}

STEP_KEY_AND_VALUE(mask_field, "MaskField", settings, prepare, editor_change);
