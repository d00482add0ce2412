/* schema_intern.c - checking a draft, and copying it into interned schemas.
 *
 * Drafts are interned children first, so that comparing two schemas compares their children's
 * addresses. That cannot be done for a draft from which a cycle of drafts is reached: those are
 * gathered, and become one group that is compared with nothing. */
#include "plugins/sdk/core/schema.h"

struct interning {
    cv_arena *holds;           /* Keeps finished children alive until their parents do. */
    cv_cache *seen;            /* From a draft's address to its copy, so each is visited once. */
    struct schema_node *cycle; /* The finished nodes that reach a cycle, the last one first. */
    cv_error *err;
};

/* Strings have a NUL after them, and whatever the type does not use is left out. */
static struct schema_node *copy_draft(const cv_schema *draft) {
    cv_arena *arena = cv_arena_new();
    struct schema_node *node = cv_arena_zero(arena, 1, sizeof *node);
    size_t field_count = draft->type == CV_STRUCT ? draft->field_count : 0;
    cv_field *fields = cv_arena_zero(arena, field_count, sizeof *fields);
    for (size_t i = 0; i < field_count; i++)
        fields[i] = (cv_field){cv_str_copy(arena, draft->fields[i].name), draft->fields[i].schema};
    cv_parameter *parameters = cv_arena_zero(arena, draft->parameter_count, sizeof *parameters);
    for (size_t i = 0; i < draft->parameter_count; i++)
        parameters[i] = (cv_parameter){cv_str_copy(arena, draft->parameters[i].name),
                                       cv_str_copy(arena, draft->parameters[i].value)};
    node->arena = arena;
    node->schema = (cv_schema){
        .type = draft->type,
        .optional = draft->optional,
        .has_version = draft->has_version,
        .version = draft->has_version ? draft->version : 0,
        .name = cv_str_copy(arena, draft->name),
        .doc = cv_str_copy(arena, draft->doc),
        .default_value = cv_value_copy(arena, draft->default_value),
        .parameters = parameters,
        .parameter_count = draft->parameter_count,
        .fields = fields,
        .field_count = field_count,
        .keys = draft->type == CV_MAP ? draft->keys : NULL,
        .values = draft->type == CV_MAP || draft->type == CV_ARRAY ? draft->values : NULL,
        .self = &node->schema,
    };
    return node;
}

static cv_status set_logical(cv_schema *schema, cv_error *err) {
    if (schema->type == CV_INT32 && cv_str_is(schema->name, CV_DATE_NAME))
        schema->logical = CV_DATE;
    else if (schema->type == CV_INT32 && cv_str_is(schema->name, CV_TIME_NAME))
        schema->logical = CV_TIME;
    else if (schema->type == CV_INT64 && cv_str_is(schema->name, CV_TIMESTAMP_NAME))
        schema->logical = CV_TIMESTAMP;
    if (schema->type != CV_BYTES || !cv_str_is(schema->name, CV_DECIMAL_NAME))
        return CV_OK;
    int64_t scale;
    if (!cv_str_to_int64(cv_schema_parameter(schema, "scale"), &scale) || scale != (int16_t)scale)
        return cv_fail(err, CV_ERR_DATA,
                       "a decimal's schema needs a \"scale\" parameter from -32768 to 32767");
    schema->logical = CV_DECIMAL;
    schema->scale = (int16_t)scale;
    return CV_OK;
}

static cv_status index_fields(struct schema_node *node, cv_error *err) {
    const cv_schema *schema = &node->schema;
    if (schema->type != CV_STRUCT)
        return CV_OK;
    size_t size = index_size(schema->field_count);
    node->field_index = (struct index){cv_arena_zero(node->arena, size, sizeof(uint32_t)), size};
    for (size_t i = 0; i < schema->field_count; i++) {
        cv_str name = schema->fields[i].name;
        if (name.size == 0)
            return cv_fail(err, CV_ERR_DATA, "field %zu of a struct has no name", i + 1);
        uint32_t *slot = schema_find_slot(node, name);
        if (*slot)
            return cv_fail(err, CV_ERR_DATA, "a struct has two fields named \"%s\"", name.data);
        *slot = (uint32_t)i + 1;
    }
    return CV_OK;
}

static cv_status check_default(const cv_schema *schema, cv_error *err) {
    if (schema->default_value.type == CV_NULL ||
        cv_schema_check(schema, schema->default_value, err) == CV_OK)
        return CV_OK;
    return cv_wrap(err, "the default does not fit its schema");
}

static cv_status too_deep(cv_error *err) {
    return cv_fail(err, CV_ERR_DATA, "the schema is nested more than %d levels deep", CV_MAX_DEPTH);
}

static const cv_schema *visit(struct interning *in, const cv_schema *draft, int depth);

static cv_status visit_children(struct interning *in, struct schema_node *node, int depth) {
    cv_schema *schema = &node->schema;
    node->height = schema->type >= CV_ARRAY;
    for (size_t i = 0; i < schema_child_count(schema); i++) {
        const cv_schema **place = schema_child(schema, i), *draft = *place;
        *place = visit(in, draft, depth + 1);
        if (!*place) {
            bool is_leaf = !draft || draft->type < CV_ARRAY;
            if (schema->type == CV_STRUCT && is_leaf)
                cv_wrap(in->err, "field \"%s\"", schema->fields[i].name.data);
            return CV_ERR_DATA;
        }
        const struct schema_node *child = schema_node_of(*place);
        node->in_cycle |= child->schema.id == 0; /* It is still open, or waits for one that is. */
        schema->recursive |= node->in_cycle || child->schema.recursive;
        /* Around a cycle, a height would grow with each field that leads back. */
        if (child->schema.id != 0 && child->height >= node->height)
            node->height = child->height + 1;
    }
    return node->height > CV_MAX_DEPTH ? too_deep(in->err) : CV_OK;
}

static cv_status finish(struct interning *in, struct schema_node *node, int depth) {
    cv_type type = node->schema.type;
    if (type == CV_NULL || type > CV_STRUCT)
        return cv_fail(in->err, CV_ERR_DATA, "a schema has no type");
    if (depth > CV_MAX_DEPTH)
        return too_deep(in->err);
    if (set_logical(&node->schema, in->err) != CV_OK || index_fields(node, in->err) != CV_OK ||
        visit_children(in, node, depth) != CV_OK)
        return CV_ERR_DATA;
    return node->in_cycle ? CV_OK : check_default(&node->schema, in->err);
}

/* Returns a schema that lasts as long as `in`, or NULL. */
static const cv_schema *visit(struct interning *in, const cv_schema *draft, int depth) {
    if (!draft) {
        cv_fail(in->err, CV_ERR_DATA,
                "a field, an array or a map lacks the schema of its contents");
        return NULL;
    }
    const cv_schema *known =
        draft->self == draft ? draft : cv_cache_get_id(in->seen, (uintptr_t)draft);
    if (known)
        return known;
    struct schema_node *node = copy_draft(draft);
    cv_cache_put_id(in->seen, (uintptr_t)draft, node);
    if (finish(in, node, depth) != CV_OK) {
        cv_arena_free(node->arena);
        return NULL;
    }
    if (node->in_cycle) {
        node->next = in->cycle;
        in->cycle = node;
        return &node->schema;
    }
    const cv_schema *schema = cv_schema_hold(in->holds, schema_publish(node));
    cv_cache_put_id(in->seen, (uintptr_t)draft, (void *)schema);
    cv_schema_release(schema);
    return schema;
}

const cv_schema *cv_schema_intern(const cv_schema *draft, cv_error *err) {
    if (draft && draft->self == draft)
        return cv_schema_retain(draft);
    struct interning in = {.holds = cv_arena_new(), .seen = cv_cache_new(0, NULL), .err = err};
    const cv_schema *schema = visit(&in, draft, 0);
    for (struct schema_node *node = in.cycle; node && schema; node = node->next) {
        if (check_default(&node->schema, err) != CV_OK)
            schema = NULL;
    }
    if (schema) /* The root reaches every cycle and is finished last, so it heads the list. */
        schema = in.cycle ? schema_publish_cycle(in.cycle) : cv_schema_retain(schema);
    for (struct schema_node *node = in.cycle, *next; node && !schema; node = next) {
        next = node->next;
        cv_arena_free(node->arena);
    }
    cv_cache_free(in.seen);
    cv_arena_free(in.holds);
    return schema;
}
