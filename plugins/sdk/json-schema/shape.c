/* shape.c - compiles Connect schemas into shapes. */
#include "codec.h"

#include <stdlib.h>

struct compiler {
    cv_arena *arena;
    cv_cache *shapes; /* By schema id. */
    cv_buffer label;
    bool all_plain;
};

static bool has_bytes(const cv_schema *schema, size_t index, const char *name) {
    const cv_field *field = &schema->fields[index];
    return cv_str_is(field->name, name) && field->schema->type == CV_BYTES;
}

enum form form_of(const cv_schema *schema) {
    if (schema->type == CV_MAP)
        return schema->keys->type == CV_STRING && !schema->keys->optional ? FORM_OBJECT
                                                                          : FORM_ENTRIES;
    if (schema->type != CV_STRUCT)
        return schema->type == CV_ARRAY ? FORM_ARRAY : FORM_SCALAR;
    if (cv_str_is(schema->name, CV_JS_UNION_NAME) ||
        cv_schema_parameter(schema, GENERAL_UNION_MARK).data)
        return FORM_UNION;
    bool variant = cv_str_is(schema->name, CV_JS_VARIANT_NAME) && schema->field_count == 2 &&
                   has_bytes(schema, 0, "metadata") && has_bytes(schema, 1, "value");
    return variant ? FORM_VARIANT : FORM_STRUCT;
}

cv_list symbols_of(const cv_schema *schema, cv_arena *arena) {
    bool general = cv_schema_parameter(schema, GENERAL_ENUM_MARK).data != NULL;
    if (schema->type != CV_STRING ||
        !(general || cv_schema_parameter(schema, CV_JS_ENUM_MARK).data))
        return (cv_list){0};
    const char *prefix = general ? GENERAL_ENUM_MARK "." : CV_JS_ENUM_MARK ".";
    cv_str *symbols = cv_arena_zero(arena, schema->parameter_count, sizeof *symbols);
    size_t count = 0, skip = strlen(prefix);
    for (size_t i = 0; i < schema->parameter_count; i++) {
        cv_str name = schema->parameters[i].name;
        if (cv_str_starts_with(name, prefix))
            symbols[count++] = cv_str_of(name.data + skip, name.size - skip);
    }
    return (cv_list){symbols, count};
}

static void label_fields(struct compiler *self, struct shape *shape) {
    const cv_schema *schema = shape->schema;
    shape->labels = cv_arena_zero(self->arena, schema->field_count, sizeof *shape->labels);
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_field *field = &schema->fields[i];
        self->label.size = 0;
        cv_json_write_string(&self->label, field->name);
        shape->labels[i] = cv_str_concat(self->arena, cv_buffer_str(&self->label), cv_cstr(":"));
        shape->needed += !field->schema->optional && field->schema->default_value.type == CV_NULL;
    }
}

static struct shape *compile(struct compiler *self, const cv_schema *schema) {
    struct shape *shape = cv_cache_get_id(self->shapes, schema->id);
    if (shape)
        return shape;
    shape = cv_arena_alloc(self->arena, sizeof *shape);
    *shape = (struct shape){schema, form_of(schema), .symbols = symbols_of(schema, self->arena)};
    cv_cache_put_id(self->shapes, schema->id, shape);
    if (shape->symbols.items)
        qsort((void *)shape->symbols.items, shape->symbols.count, sizeof(cv_str), text_order);
    label_fields(self, shape);

    bool plain =
        shape->form != FORM_ENTRIES && shape->form != FORM_UNION && shape->form != FORM_VARIANT;
    self->all_plain = self->all_plain && plain;
    size_t count = schema->type == CV_MAP ? 2 : schema->type == CV_ARRAY ? 1 : schema->field_count;
    shape->parts = cv_arena_zero(self->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        shape->parts[i] = compile(self, schema->type == CV_STRUCT ? schema->fields[i].schema
                                        : i + 1 < count           ? schema->keys
                                                                  : schema->values);
        plain = plain && shape->parts[i]->plain; /* One that is still open counts as not plain. */
    }
    shape->plain = plain;
    return shape;
}

struct shape *shape_compile(const cv_schema *schema, cv_arena *arena) {
    struct compiler self = {arena, cv_cache_new(0, NULL), .all_plain = true};
    struct shape *root = compile(&self, schema);
    root->plain = self.all_plain;
    cv_cache_free(self.shapes);
    cv_buffer_free(&self.label);
    return root;
}
