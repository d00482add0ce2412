/* support.c - records and results as JSON. */
#include "support.h"

#include <culvert/json.h>
#include <culvert/text.h>

static const char *swap(cv_test *t, cv_str text, char from, char to) {
    char *copy = (char *)cv_str_copy(t->arena, text).data;
    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

const char *quoted(cv_test *t, const char *text) { return swap(t, cv_cstr(text), '\'', '"'); }

static const char *finish(cv_test *t, cv_buffer *text) {
    const char *result = swap(t, cv_buffer_str(text), '"', '\'');
    cv_buffer_free(text);
    return result;
}

cv_rig *transform_rig(cv_test *t, const char *name, const char *properties) {
    return cv_test_rig_at(t, NULL, name, quoted(t, properties),
                          (struct cvh_place){.prefix = "t.", .sink = true});
}

cv_record *add_json(cv_rig *rig, const char *schema_text, const char *value_text) {
    cv_test *t = rig->test;
    cv_arena *arena = cv_batch_arena(rig->batch);
    cv_json *json = cv_json_new(0);
    const cv_schema *schema = NULL;
    cv_value value = cv_null();
    cv_error err;
    if (schema_text)
        CV_EXPECT_OK(t, cv_json_read_schema(json, cv_cstr(quoted(t, schema_text)), &schema, &err),
                     &err);
    CV_EXPECT_OK(t, cv_json_read(json, schema, cv_cstr(quoted(t, value_text)), arena, &value, &err),
                 &err);
    cv_record *record = cv_rig_add(rig, cv_schema_hold(arena, schema), cv_value_copy(arena, value));
    cv_schema_release(schema);
    cv_json_free(json);
    return record;
}

const char *show_value(cv_test *t, const cv_datum *datum) {
    cv_error err;
    if (datum->schema && datum->value.type != CV_NULL)
        CV_EXPECT_OK(t, cv_schema_check(datum->schema, datum->value, &err), &err);
    cv_buffer text = {0};
    cv_write_literal(&text, datum->schema, datum->value);
    return finish(t, &text);
}

static void write_schema(cv_buffer *out, const cv_schema *schema) {
    static const char *const logicals[] = {NULL, "decimal", "date", "time", "timestamp"};
    if (schema->type == CV_STRUCT) {
        cv_buffer_add_byte(out, '{');
        for (size_t i = 0; i < schema->field_count; i++) {
            cv_buffer_printf(out, "%s%s:", i ? "," : "", schema->fields[i].name.data);
            write_schema(out, schema->fields[i].schema);
        }
        cv_buffer_add_byte(out, '}');
    } else if (schema->type == CV_ARRAY) {
        cv_buffer_add_byte(out, '[');
        write_schema(out, schema->values);
        cv_buffer_add_byte(out, ']');
    } else {
        cv_buffer_add_cstr(out, schema->logical ? logicals[schema->logical]
                                                : cv_type_name(schema->type));
    }
    cv_buffer_add_cstr(out, schema->optional ? "?" : "");
    if (schema->default_value.type != CV_NULL) {
        cv_buffer_add_byte(out, '=');
        cv_write_literal(out, schema, schema->default_value);
    }
}

const char *show_schema(cv_test *t, const cv_schema *schema) {
    cv_buffer text = {0};
    if (schema)
        write_schema(&text, schema);
    return finish(t, &text);
}

const char *outcome(cv_rig *rig, size_t index) {
    const cv_record *record = cv_rig_record(rig, index);
    if (record->fate == CVH_LIVE)
        return show_value(rig->test, &record->value);
    if (record->fate == CVH_DROPPED)
        return "dropped";
    cv_buffer text = {0};
    cv_buffer_printf(&text, "rejected: %s. %s", record->reason,
                     record->remedy ? record->remedy : "");
    return finish(rig->test, &text);
}

void expect_outcome(cv_rig *rig, size_t index, const char *want) {
    const char *got = outcome(rig, index);
    if (want[0] != '!') {
        CV_EXPECT_STR(rig->test, cv_cstr(got), want);
        return;
    }
    CV_EXPECT_HAS(rig->test, got, "rejected: ");
    CV_EXPECT_HAS(rig->test, got, want + 1);
}
