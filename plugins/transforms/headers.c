/* headers.c - InsertHeader and DropHeaders. */
#include "step.h"

#include <culvert/text.h>

struct insert_header {
    struct step step;
    cv_str name, literal;
    const cv_schema *schema;
    cv_value value;
};

static const cv_setting insert_settings[] = {
    {CV_BIND("header", struct insert_header, name), .required = true, .importance = CV_HIGH,
     .doc = "The name of the header, which is added after any others of that name."},
    {CV_BIND("value.literal", struct insert_header, literal), .required = true,
     .importance = CV_HIGH,
     .doc = "Its value. A type is guessed, where the header's text stays the same."},
};

static cv_status insert_prepare(void *state, cv_error *err) {
    struct insert_header *self = state;
    self->value = cv_read_literal(self->step.arena, self->literal, &self->schema);
    return CV_OK;
}

static cv_status insert_change(void *state, cv_record *record, const cv_datum *datum,
                               cv_error *err) {
    const struct insert_header *self = state;
    cv_record_add_header(record, self->name, self->schema, self->value);
    return CV_OK;
}

STEP_TRANSFORM(insert_header, "InsertHeader", insert_settings, insert_prepare, insert_change);

struct drop_headers {
    struct step step;
    cv_list names;
};

static const cv_setting drop_settings[] = {
    {CV_BIND("headers", struct drop_headers, names), .required = true, .non_empty = true,
     .importance = CV_HIGH, .doc = "The names of the headers to remove."},
};

static bool is_listed(cv_list list, cv_str name) {
    for (size_t i = 0; i < list.count; i++)
        if (cv_str_equal(list.items[i], name))
            return true;
    return false;
}

static cv_status drop_change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    const struct drop_headers *self = state;
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    for (size_t i = count; i-- > 0;) {
        if (is_listed(self->names, headers[i].name)) {
            cv_record_remove_header(record, i);
            headers = cv_record_headers(record, &count);
        }
    }
    return CV_OK;
}

STEP_TRANSFORM(drop_headers, "DropHeaders", drop_settings, NULL, drop_change);
