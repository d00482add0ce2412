/* support.c - objects that last until the test ends. */
#include "support.h"

static void free_json(void *json) { cv_json_free(json); }

static void free_buffer(void *buffer) { cv_buffer_free(buffer); }

cv_json *new_json(cv_test *t, uint32_t flags) {
    cv_json *json = cv_json_new(flags);
    cv_arena_defer(t->arena, free_json, json);
    return json;
}

cv_buffer *new_buffer(cv_test *t) {
    cv_buffer *buffer = cv_arena_zero(t->arena, 1, sizeof *buffer);
    cv_arena_defer(t->arena, free_buffer, buffer);
    return buffer;
}

cv_str quoted(cv_test *t, const char *text) {
    size_t size = strlen(text);
    char *copy = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        copy[i] = text[i] == '\'' ? '"' : text[i];
    return cv_str_of(copy, size);
}

const cv_schema *new_schema(cv_test *t, const char *text) {
    const cv_schema *schema = NULL;
    cv_error err;
    if (text)
        CV_EXPECT_OK(t, cv_json_read_schema(new_json(t, 0), quoted(t, text), &schema, &err), &err);
    cv_schema_hold(t->arena, schema);
    cv_schema_release(schema);
    return schema;
}
