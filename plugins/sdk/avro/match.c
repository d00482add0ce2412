/* match.c - pairs a Connect schema with the Avro schema that its values are written as. */
#include "encoder.h"
#include <culvert/cast.h>

struct matcher {
    cv_arena *arena;
    uint32_t flags;
    cv_cache *plans;
    size_t default_steps;
    int depth;
};

static const struct put *match(struct matcher *, const cv_schema *, const cv_avro_schema *,
                               ptrdiff_t preferred);

#define SET_FAULT(matcher, plan, ...)                                                              \
    ((plan)->op = PUT_FAULT, (plan)->fault = cv_str_format((matcher)->arena, __VA_ARGS__).data)

static cv_str as_written(struct matcher *matcher, cv_str name, bool dotted) {
    return matcher->flags & CV_AVRO_SCRUB_NAMES
               ? cv_scrub_name(matcher->arena, name, dotted ? CV_SCRUB_DOTTED : 0)
               : name;
}

/* How well an Avro type suits a Connect one. */
enum fit { UNFIT, LAST_RESORT, WIDER, NATURAL, SAME_NAME };

static enum fit number_fit(const cv_schema *schema, enum avro_kind kind) {
    enum avro_kind natural = schema->type <= CV_INT32     ? AVRO_INT
                             : schema->type == CV_INT64   ? AVRO_LONG
                             : schema->type == CV_FLOAT32 ? AVRO_FLOAT
                                                          : AVRO_DOUBLE;
    if (kind == natural)
        return NATURAL;
    if (kind > natural && kind <= AVRO_DOUBLE)
        return kind == AVRO_FLOAT ? LAST_RESORT : WIDER;
    return natural == AVRO_LONG && kind == AVRO_INT ? LAST_RESORT : UNFIT;
}

/* A count of days, written as one of milliseconds, would be a moment in 1970. */
static bool is_another_time(const cv_schema *schema, const cv_avro_schema *avro) {
    cv_logical logical = avro_time_of(avro).logical;
    return schema->logical != CV_PLAIN && logical != CV_PLAIN && logical != schema->logical;
}

static enum fit kind_fit(const struct matcher *matcher, const cv_schema *schema,
                         const cv_avro_schema *avro) {
    enum avro_kind kind = avro->kind;
    switch (schema->type) {
    case CV_BOOLEAN:
        return kind == AVRO_BOOLEAN ? NATURAL : UNFIT;
    case CV_STRING:
        if (kind == AVRO_ENUM)
            return connect_enum_mark(schema) || matcher->flags & CV_AVRO_STRINGS_AS_ENUMS ? WIDER
                                                                                          : UNFIT;
        return kind == AVRO_STRING ? NATURAL : kind == AVRO_BYTES ? LAST_RESORT : UNFIT;
    case CV_BYTES:
        if (kind != AVRO_BYTES && kind != AVRO_FIXED)
            return UNFIT;
        return connect_is_fixed(schema) == (kind == AVRO_FIXED) ? NATURAL : WIDER;
    case CV_ARRAY:
        return kind == AVRO_ARRAY ? NATURAL : UNFIT;
    case CV_MAP:
        return avro_is_entry_list(avro) || (kind == AVRO_MAP && schema->keys->type == CV_STRING)
                   ? NATURAL
                   : UNFIT;
    case CV_STRUCT:
        return kind == AVRO_RECORD ? NATURAL : UNFIT;
    default:
        return is_another_time(schema, avro) ? UNFIT : number_fit(schema, kind);
    }
}

/* `name` is the schema's as it is written. */
static enum fit branch_fit(const struct matcher *matcher, const cv_schema *schema, cv_str name,
                           const cv_avro_schema *branch) {
    enum fit fit = kind_fit(matcher, schema, branch);
    if (fit == UNFIT || !avro_is_named(branch))
        return fit;
    const char *mark = connect_enum_mark(schema);
    if (schema->name.data
            ? cv_str_equal(name, branch->name) ||
                  cv_str_equal(schema->name, avro_attribute(branch->json, "connect.name")) ||
                  (cv_str_is(name, VARIANT_NAME) &&
                   cv_str_is(avro_attribute(branch->json, "logicalType"), "variant"))
            : cv_str_starts_with(branch->name, UNNAMED))
        return SAME_NAME;
    if (mark && cv_str_equal(cv_schema_parameter(schema, mark), branch->name))
        return SAME_NAME;
    if (branch->kind != AVRO_RECORD)
        return fit;
    return cv_str_equal(avro_short_name(name), avro_short_name(branch->name)) ? WIDER : UNFIT;
}

/* Among equals `preferred` wins: the branch at a union member's own position. */
static ptrdiff_t choose_branch(struct matcher *matcher, const cv_schema *schema,
                               const cv_avro_schema *avro, ptrdiff_t preferred) {
    ptrdiff_t null = avro_null_branch(avro), best = -1;
    if (avro->count - (null >= 0) == 1)
        return null == 0;
    cv_str name = as_written(matcher, schema->name, true);
    enum fit best_fit = UNFIT;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)avro->count; i++) {
        enum fit fit = branch_fit(matcher, schema, name, avro->members[i].type);
        if (fit > best_fit || (fit == best_fit && fit != UNFIT && i == preferred)) {
            best = i;
            best_fit = fit;
        }
    }
    return best;
}

static struct put_field take_field(struct matcher *matcher, const cv_schema *owner, size_t at,
                                   const cv_avro_schema *avro, ptrdiff_t preferred) {
    const cv_schema *schema = owner->fields[at].schema;
    bool replaces = !schema->optional || matcher->flags & CV_AVRO_NULL_TO_DEFAULT;
    return (struct put_field){match(matcher, schema, avro, preferred), at,
                              replaces ? schema->default_value : cv_null(), owner->fields[at].name};
}

static void match_members(struct matcher *matcher, const cv_avro_schema *avro, struct put *plan) {
    plan->op = PUT_MEMBER;
    plan->count = plan->schema->field_count;
    struct put_field *fields = cv_arena_zero(matcher->arena, plan->count, sizeof *fields);
    plan->fields = fields;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)plan->count; i++)
        fields[i] = take_field(matcher, plan->schema, i, avro,
                               i + (plan->null_branch >= 0 && plan->null_branch <= i));
}

/* For each Avro field, 1 more than the position of the struct's; 0 for none. Also gives the name of
 * a field that has no place. */
static size_t *pair_fields(struct matcher *matcher, const cv_schema *schema,
                           const cv_avro_schema *avro, cv_str *left_out) {
    size_t *sources = cv_arena_zero(matcher->arena, avro->count, sizeof *sources);
    bool *placed = cv_arena_zero(matcher->arena, schema->field_count, sizeof *placed);
    for (size_t i = 0; i < schema->field_count; i++) {
        ptrdiff_t at = avro_find(avro, as_written(matcher, schema->fields[i].name, false));
        placed[i] = at >= 0 && !sources[at];
        if (placed[i])
            sources[at] = i + 1;
    }
    for (size_t at = 0; at < avro->count; at++) {
        const json_t *aliases = json_object_get(avro->members[at].json, "aliases");
        for (size_t alias = 0; alias < json_array_size(aliases) && !sources[at]; alias++) {
            ptrdiff_t i = cv_schema_find_field(schema, avro_text(json_array_get(aliases, alias)));
            if (i >= 0 && !placed[i]) {
                placed[i] = true;
                sources[at] = i + 1;
            }
        }
    }
    for (size_t i = schema->field_count; i-- > 0;)
        if (!placed[i])
            *left_out = schema->fields[i].name;
    return sources;
}

static void match_record(struct matcher *matcher, struct put *plan) {
    const cv_avro_schema *avro = plan->avro;
    struct put_field *fields = cv_arena_zero(matcher->arena, avro->count, sizeof *fields);
    cv_str left_out = {0};
    const size_t *sources = pair_fields(matcher, plan->schema, avro, &left_out);
    plan->op = PUT_RECORD;
    plan->fields = fields;
    plan->count = avro->count;
    for (size_t i = 0; i < avro->count && plan->op == PUT_RECORD; i++) {
        const struct avro_member *field = &avro->members[i];
        cv_buffer datum = {0};
        if (sources[i])
            fields[i] = take_field(matcher, plan->schema, sources[i] - 1, field->type, -1);
        else if (left_out.data)
            SET_FAULT(matcher, plan,
                      "the Avro schema has no field \"%.*s\", and the record no field \"%.*s\": "
                      "give both one name, or add an alias",
                      CV_STR_ARG(left_out), CV_STR_ARG(field->name));
        else if (avro_put_default(field->type, json_object_get(field->json, "default"),
                                  &matcher->default_steps, &datum))
            fields[i].fallback = cv_bytes(cv_str_copy(matcher->arena, cv_buffer_str(&datum)));
        else
            SET_FAULT(matcher, plan, "the record has no field \"%.*s\", which has no default",
                      CV_STR_ARG(field->name));
        cv_buffer_free(&datum);
    }
}

static void match_entries(struct matcher *matcher, struct put *plan) {
    struct put_field *fields = cv_arena_zero(matcher->arena, 2, sizeof *fields);
    plan->op = PUT_ENTRIES;
    plan->fields = fields;
    plan->count = 2;
    for (size_t i = 0; i < 2; i++) {
        const struct avro_member *field = &plan->avro->items->members[i];
        bool key = cv_str_is(field->name, "key");
        fields[i] = (struct put_field){
            match(matcher, key ? plan->schema->keys : plan->schema->values, field->type, -1), !key,
            .name = field->name};
    }
}

/* Connect counts milliseconds, where the Avro type may count something finer. */
static void match_long(struct put *plan) {
    bool timed = plan->schema->logical == CV_TIME || plan->schema->logical == CV_TIMESTAMP;
    plan->factor = avro_time_of(plan->avro).per_ms;
    plan->op = timed && plan->factor > 1 ? PUT_SCALED : PUT_LONG;
}

static void match_binary(struct put *plan) {
    cv_value mark = avro_mark(plan->avro);
    bool plain = plan->schema->logical != CV_DECIMAL && plan->avro->kind == AVRO_BYTES;
    plan->op = plain ? PUT_BYTES : PUT_BINARY;
    plan->scale = mark.logical == CV_DECIMAL ? mark.scale : plan->schema->scale;
}

static void match_type(struct matcher *matcher, struct put *plan) {
    static const enum put_op ops[AVRO_UNION] = {
        [AVRO_BOOLEAN] = PUT_BOOLEAN, [AVRO_FLOAT] = PUT_FLOAT, [AVRO_DOUBLE] = PUT_DOUBLE,
        [AVRO_STRING] = PUT_BYTES,    [AVRO_ENUM] = PUT_ENUM,   [AVRO_ARRAY] = PUT_ARRAY,
        [AVRO_MAP] = PUT_MAP};
    const cv_schema *schema = plan->schema;
    enum avro_kind kind = plan->avro->kind;
    if (is_another_time(schema, plan->avro)) {
        SET_FAULT(matcher, plan, "it is %s, but the Avro schema has %s there",
                  cv_describe_type(schema->type, schema->logical),
                  cv_describe_type(CV_INT64, avro_time_of(plan->avro).logical));
        return;
    }
    if (kind_fit(matcher, schema, plan->avro) == UNFIT) {
        SET_FAULT(matcher, plan, "%s%s cannot be written as Avro's %s%.*s",
                  kind == AVRO_ENUM ? "a plain " : "", cv_type_name(schema->type),
                  kind == AVRO_ENUM ? "enum " : "", CV_STR_ARG(plan->avro->name));
        return;
    }
    plan->op = ops[kind];
    if (kind == AVRO_INT)
        plan->op = schema->type == CV_INT64 ? PUT_INT : PUT_LONG;
    else if (kind == AVRO_LONG)
        match_long(plan);
    else if (kind == AVRO_BYTES || kind == AVRO_FIXED)
        match_binary(plan);
    else if (kind == AVRO_RECORD)
        match_record(matcher, plan);
    else if (kind == AVRO_ARRAY && schema->type == CV_MAP)
        match_entries(matcher, plan);
    else if (plan->avro->items)
        plan->items = match(matcher, schema->values, plan->avro->items, -1);
}

static void match_branch(struct matcher *matcher, ptrdiff_t preferred, struct put *plan) {
    plan->branch = (int32_t)choose_branch(matcher, plan->schema, plan->avro, preferred);
    if (plan->branch < 0) {
        SET_FAULT(matcher, plan, "no branch of the Avro union takes %s %.*s",
                  cv_type_name(plan->schema->type), CV_STR_ARG(plan->schema->name));
        return;
    }
    plan->avro = plan->avro->members[plan->branch].type;
    match_type(matcher, plan);
}

static const struct put *match(struct matcher *matcher, const cv_schema *schema,
                               const cv_avro_schema *avro, ptrdiff_t preferred) {
    uintptr_t key[] = {(uintptr_t)schema, (uintptr_t)avro, preferred};
    struct put *plan = cv_cache_get(matcher->plans, cv_str_of(key, sizeof key));
    if (plan)
        return plan;
    plan = cv_arena_alloc(matcher->arena, sizeof *plan);
    *plan = (struct put){.schema = schema,
                         .avro = avro,
                         .branch = -1,
                         .null_branch = (int32_t)avro_null_branch(avro)};
    cv_cache_put(matcher->plans, cv_str_of(key, sizeof key), plan);

    if (++matcher->depth > 2 * CV_MAX_DEPTH) { /* Only two recursive schemas get this far. */
        SET_FAULT(matcher, plan, "the schemas are nested too deeply");
    } else if (connect_is_union(schema)) {
        match_members(matcher, avro, plan);
    } else if (avro->kind != AVRO_UNION) {
        match_type(matcher, plan);
    } else {
        match_branch(matcher, preferred, plan);
    }
    matcher->depth--;
    return plan;
}

static void free_arena(void *arena) { cv_arena_free(arena); }

cv_avro_encoder *cv_avro_encoder_new(cv_arena *arena, const cv_schema *schema,
                                     const cv_avro_schema *avro, uint32_t flags, cv_error *err) {
    static const struct put anything = {.op = PUT_ANYTHING};
    if (!schema && !avro_is_anything(avro)) {
        cv_fail(err, CV_ERR_DATA, "the record has no schema to match with the Avro schema");
        cv_hint(err, "Give it one with the transform culvert.transforms.ApplySchema.");
        return NULL;
    }
    cv_avro_encoder *encoder = cv_arena_alloc(arena, sizeof *encoder);
    *encoder = (cv_avro_encoder){.root = &anything, .scratch = cv_arena_new()};
    cv_arena_defer(arena, free_arena, encoder->scratch);
    if (!schema)
        return encoder;
    struct matcher matcher = {arena, flags, cv_cache_new(SIZE_MAX, NULL), DEFAULT_STEPS, 0};
    encoder->root = match(&matcher, schema, avro, -1);
    encoder->bare = flags & CV_AVRO_BARE_BYTES && avro->kind == AVRO_BYTES;
    cv_cache_free(matcher.plans);
    return encoder;
}
