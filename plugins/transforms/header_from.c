/* header_from.c - HeaderFrom: copies or moves fields into headers. */
#include "layout.h"

enum { MOVE, COPY };

struct header_from {
    struct editor editor;
    cv_list fields, headers;
    int32_t operation;
    const struct path *paths;
    cv_datum *found; /* One for each field, until the record is known to be good. */
};

static const cv_setting settings[] = {
    {CV_BIND("fields", struct header_from, fields), .required = true, .non_empty = true,
     .repeats = true, .importance = CV_HIGH, .doc = "The fields to put in headers."},
    {CV_BIND("headers", struct header_from, headers), .required = true, .non_empty = true,
     .repeats = true, .importance = CV_HIGH, .doc = "The header for each of the fields, in order."},
    {CV_BIND("operation", struct header_from, operation), .required = true,
     .choices = CV_CHOICES("move", "copy"), .importance = CV_HIGH,
     .doc = "Whether the fields leave the key or value (move), or stay in it (copy)."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

struct plan {
    const struct route *routes;
    const struct layout *remainder; /* NULL for a copy. */
};

static cv_status prepare(void *state, cv_error *err) {
    struct header_from *self = state;
    struct step *step = state;
    if (self->headers.count != self->fields.count)
        return step_refuse(step, "headers", err, "it has %zu items, but fields has %zu",
                           self->headers.count, self->fields.count);
    self->paths = path_parse_list(step, "fields", self->fields, err);
    if (!self->paths)
        return err->status;
    self->found = cv_arena_zero(step->arena, self->fields.count, sizeof *self->found);
    for (size_t i = 0; i < self->fields.count; i++)
        editor_reach(&self->editor, &self->paths[i])->drop = self->operation == MOVE;
    return CV_OK;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct header_from *self = state;
    struct plan *plan = cv_arena_zero(self->editor.step.plan_arena, 1, sizeof *plan);
    plan->routes = routes_compile(state, self->paths, self->fields.count, schema, err);
    if (plan->routes && self->operation == MOVE)
        plan->remainder = layout_struct(&self->editor, &self->editor.root, schema, err);
    return plan->routes && (plan->remainder || self->operation == COPY) ? plan : NULL;
}

static cv_status take_from_struct(struct header_from *self, cv_record *record,
                                  const cv_datum *datum, cv_error *err) {
    struct step *step = &self->editor.step;
    const struct plan *plan = step_plan(step, datum->schema, compile, err);
    if (!plan)
        return err->status;
    cv_value value = datum->value;
    for (size_t i = 0; i < self->fields.count; i++)
        self->found[i] = route_read(&plan->routes[i], value);
    if (!plan->remainder)
        return CV_OK;
    cv_status status = editor_fill_struct(&self->editor, plan->remainder, &value, err);
    if (status == CV_OK)
        step_set(step, record, plan->remainder->schema, value);
    return status;
}

/* Java rebuilds the map even for a copy, which can change its order. */
static cv_status take_from_map(struct header_from *self, cv_record *record, const cv_datum *datum,
                               cv_error *err) {
    for (size_t i = 0; i < self->fields.count; i++) {
        self->found[i].schema = NULL;
        if (path_read_map(&self->editor.step, &self->paths[i], datum->value, &self->found[i].value,
                          err) != CV_OK)
            return err->status;
    }
    return editor_apply(&self->editor, record, datum, err);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct header_from *self = state;
    if (datum->value.type == CV_NULL)
        return CV_OK;
    cv_status status = (datum->schema ? take_from_struct : take_from_map)(self, record, datum, err);
    for (size_t i = 0; i < self->fields.count && status == CV_OK; i++)
        cv_record_add_header(record, self->headers.items[i], self->found[i].schema,
                             self->found[i].value);
    return status;
}

STEP_KEY_AND_VALUE(header_from, "HeaderFrom", settings, prepare, change);
