/* mapping_test.c - mappings of the schemas that have no natural end. */
#include "connectors/elasticsearch/sink.h"
#include "tests/unit/support/test.h"

static cv_status map(cv_test *t, const cv_schema *draft, cv_str *mapping, cv_error *err) {
    const cv_schema *schema = cv_schema_intern(draft, err);
    cv_buffer out = {0};
    cv_status status =
        schema ? mapping_write(&(struct settings){0}, schema, &out, err) : err->status;
    *mapping = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    cv_schema_release(schema);
    return status;
}

CV_TEST(a_recursive_schema_ends_in_an_open_object, t) {
    cv_schema node = {.type = CV_STRUCT, .name = cv_cstr("Node"), .field_count = 2};
    cv_schema children = {.type = CV_ARRAY, .values = &node};
    cv_field fields[] = {{cv_cstr("a\"b"), cv_schema_of(CV_INT8)}, {cv_cstr("kids"), &children}};
    node.fields = fields;
    cv_str mapping;
    cv_error err;
    CV_EXPECT_OK(t, map(t, &node, &mapping, &err), &err);
    CV_EXPECT_STR(
        t, mapping,
        "{\"properties\":{\"a\\\"b\":{\"type\":\"byte\"},\"kids\":{\"type\":\"object\"}}}");
}

CV_TEST(a_mapping_that_doubles_at_each_level_is_refused, t) {
    const cv_schema *level = cv_schema_of(CV_STRING);
    cv_error err;
    for (int i = 0; i < 60; i++) {
        cv_field fields[] = {{cv_cstr("left"), level}, {cv_cstr("right"), level}};
        cv_schema draft = {.type = CV_STRUCT, .fields = fields, .field_count = 2};
        const cv_schema *next = cv_schema_intern(&draft, &err);
        level = cv_schema_hold(t->arena, next);
        cv_schema_release(next);
    }
    cv_str mapping;
    CV_EXPECT_INT(t, map(t, level, &mapping, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, "larger than 16 MiB");
}
