/* plan.c - compiles plans. They hold no reference: only whoever has a schema can ask for its id. */
#include "plan.h"

#include <culvert/json.h>

struct plan {
    cv_arena *arena;
    const struct json_node *root;
};

struct compiler {
    cv_arena *arena;
    cv_cache *nodes; /* By schema id, for schemas that are shared or recursive. */
    cv_buffer label;
};

static cv_str compile_label(struct compiler *compiler, char lead, cv_str name) {
    cv_buffer *label = &compiler->label;
    label->size = 0;
    cv_buffer_add_byte(label, lead);
    cv_json_write_string(label, name);
    cv_buffer_add_byte(label, ':');
    char *copy = cv_arena_zero(compiler->arena, label->size + JSON_LABEL_BLOCK, 1);
    return cv_str_of(memcpy(copy, label->data, label->size), label->size);
}

static const struct json_node *compile(struct compiler *compiler, const cv_schema *schema) {
    struct json_node *node = cv_cache_get_id(compiler->nodes, schema->id);
    if (node)
        return node;
    node = cv_arena_zero(compiler->arena, 1, sizeof *node);
    cv_cache_put_id(compiler->nodes, schema->id, node);

    *node = (struct json_node){.schema = schema, .type = schema->type, .logical = schema->logical};
    if (schema->type == CV_MAP)
        node->keys = compile(compiler, schema->keys);
    if (schema->type == CV_MAP || schema->type == CV_ARRAY)
        node->values = compile(compiler, schema->values);
    struct json_member *members =
        cv_arena_zero(compiler->arena, schema->field_count, sizeof *members);
    for (size_t i = 0; i < schema->field_count; i++) {
        members[i].label = compile_label(compiler, i == 0 ? '{' : ',', schema->fields[i].name);
        members[i].node = compile(compiler, schema->fields[i].schema);
    }
    node->members = members;
    return node;
}

const struct json_node *json_plan_find(cv_cache *plans, const cv_schema *schema) {
    struct plan *plan = cv_cache_get_id(plans, schema->id);
    if (plan)
        return plan->root;

    struct compiler compiler = {.arena = cv_arena_new(), .nodes = cv_cache_new(SIZE_MAX, NULL)};
    plan = cv_arena_alloc(compiler.arena, sizeof *plan);
    *plan = (struct plan){compiler.arena, compile(&compiler, schema)};
    cv_cache_free(compiler.nodes);
    cv_buffer_free(&compiler.label);

    cv_cache_trim(plans);
    cv_cache_put_id(plans, schema->id, plan);
    return plan->root;
}

void json_plan_free(void *plan) { cv_arena_free(((struct plan *)plan)->arena); }
