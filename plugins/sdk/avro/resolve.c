/* resolve.c - Avro's schema resolution, compiled into a decoder. What the reader cannot take is a
 * fault in the plan, which fails only the data that gets there. */
#include "decoder.h"

#define DAY_MS 86400000

static const cv_avro_decoder *resolve(struct resolver *, const cv_avro_schema *writer,
                                      const cv_avro_schema *reader, cv_str field);

struct resolver resolver_new(cv_arena *arena, uint32_t flags) {
    return (struct resolver){arena, flags, .plans = cv_cache_new(SIZE_MAX, NULL),
                             .default_steps = DEFAULT_STEPS};
}

void resolver_free(struct resolver *resolver) { cv_cache_free(resolver->plans); }

static void note_fault(struct resolver *resolver, cv_str field, const char *fault) {
    if (!resolver->fault)
        resolver->fault = field.data ? cv_str_format(resolver->arena, "field \"%.*s\": %s",
                                                     CV_STR_ARG(field), fault)
                                           .data
                                     : fault;
}

static void set_fault(struct resolver *resolver, cv_avro_decoder *plan, cv_str field,
                      cv_str fault) {
    plan->op = GET_FAULT;
    plan->fault = fault.data;
    note_fault(resolver, field, fault.data);
}

bool resolve_default(struct resolver *resolver, const cv_avro_schema *avro, const json_t *json,
                     cv_value *value) {
    cv_buffer datum = {0};
    bool fits = avro_put_default(avro, json, &resolver->default_steps, &datum);
    if (fits) {
        cv_str input = cv_str_copy(resolver->arena, cv_buffer_str(&datum));
        cv_value read;
        cv_error err;
        fits = cv_avro_decode(resolve(resolver, avro, avro, cv_cstr(NULL)), &input, resolver->arena,
                              &read, &err) == CV_OK;
        if (fits)
            *value = read;
    }
    cv_buffer_free(&datum);
    return fits;
}

static bool names_match(const cv_avro_schema *writer, const cv_avro_schema *reader) {
    const json_t *aliases = json_object_get(reader->json, "aliases");
    cv_str name = avro_short_name(writer->name);
    bool match = cv_str_equal(name, avro_short_name(reader->name));
    for (size_t i = 0; i < json_array_size(aliases) && !match; i++)
        match = cv_str_equal(name, avro_short_name(avro_text(json_array_get(aliases, i))));
    return match;
}

static bool is_promotion(enum avro_kind from, enum avro_kind to) {
    return (from >= AVRO_INT && from < to && to <= AVRO_DOUBLE) ||
           (from == AVRO_STRING && to == AVRO_BYTES) || (from == AVRO_BYTES && to == AVRO_STRING);
}

/* The reader's branch for a type: the same one, else one of that name, else a wider one; or -1. */
static ptrdiff_t find_branch(const cv_avro_schema *writer, const cv_avro_schema *reader) {
    ptrdiff_t same = avro_find(reader, writer->name), wider = -1;
    if (same >= 0)
        return same;
    for (size_t i = 0; i < reader->count; i++) {
        const cv_avro_schema *branch = reader->members[i].type;
        if (branch->kind == writer->kind && names_match(writer, branch))
            return (ptrdiff_t)i;
        if (wider < 0 && is_promotion(writer->kind, branch->kind))
            wider = (ptrdiff_t)i;
    }
    return wider;
}

static void plan_union(struct resolver *resolver, const cv_avro_schema *writer,
                       const cv_avro_schema *reader, cv_str field, cv_avro_decoder *plan) {
    struct get_field *branches = cv_arena_zero(resolver->arena, writer->count, sizeof *branches);
    *plan = (cv_avro_decoder){GET_UNION, .count = writer->count, .fields = branches};
    for (size_t i = 0; i < writer->count; i++)
        branches[i].plan = resolve(resolver, writer->members[i].type, reader, field);
}

/* For each of the reader's fields, the writer's, by name or alias; or -1. */
static ptrdiff_t find_source(const cv_avro_schema *writer, const struct avro_member *field) {
    const json_t *aliases = json_object_get(field->json, "aliases");
    ptrdiff_t source = avro_find(writer, field->name);
    for (size_t i = 0; i < json_array_size(aliases) && source < 0; i++)
        source = avro_find(writer, avro_text(json_array_get(aliases, i)));
    return source;
}

static void plan_record(struct resolver *resolver, const cv_avro_schema *writer,
                        const cv_avro_schema *reader, cv_str field, cv_avro_decoder *plan) {
    struct get_field *fields = cv_arena_zero(resolver->arena, writer->count, sizeof *fields);
    cv_value *defaults = cv_arena_zero(resolver->arena, reader->count, sizeof *defaults);
    bool anything = resolver->anything && reader->count > 2; /* Not its map's entry. */
    plan->op = anything ? GET_ANYTHING : GET_RECORD;
    plan->mark.size = reader->count;
    plan->count = writer->count;
    plan->fields = fields;
    for (size_t i = 0; i < writer->count; i++)
        fields[i] = (struct get_field){NULL, reader->count, writer->members[i].name};
    for (size_t i = 0; i < reader->count; i++) {
        const struct avro_member *wanted = &reader->members[i];
        ptrdiff_t source = find_source(writer, wanted);
        if (source >= 0 && fields[source].at == reader->count) {
            fields[source].at = i;
            continue;
        }
        plan->values = defaults;
        if (!resolve_default(resolver, wanted->type, json_object_get(wanted->json, "default"),
                             &defaults[i])) {
            set_fault(resolver, plan, field,
                      cv_str_format(resolver->arena,
                                    "the data has no field \"%.*s\", which has no default",
                                    CV_STR_ARG(wanted->name)));
            return;
        }
    }
    for (size_t i = 0; i < writer->count; i++) {
        const cv_avro_schema *type = writer->members[i].type;
        bool kept = fields[i].at < reader->count;
        fields[i].plan = resolve(resolver, type, kept ? reader->members[fields[i].at].type : type,
                                 fields[i].name);
    }
}

static void plan_enum(struct resolver *resolver, const cv_avro_schema *writer,
                      const cv_avro_schema *reader, cv_str field, cv_avro_decoder *plan) {
    cv_value *symbols = cv_arena_zero(resolver->arena, writer->count, sizeof *symbols);
    ptrdiff_t fallback = avro_find(reader, avro_attribute(reader->json, "default"));
    plan->op = GET_ENUM;
    plan->values = symbols;
    for (size_t i = 0; i < writer->count; i++) {
        ptrdiff_t at = avro_find(reader, writer->members[i].name);
        if (at >= 0 || fallback >= 0)
            symbols[i] = cv_string(reader->members[at >= 0 ? at : fallback].name);
        else if (!resolver->fault)
            note_fault(resolver, field,
                       cv_str_format(resolver->arena, "enum \"%.*s\" lacks the symbol \"%.*s\"",
                                     CV_STR_ARG(reader->name), CV_STR_ARG(writer->members[i].name))
                           .data);
    }
}

static void plan_integer(const cv_avro_schema *writer, cv_avro_decoder *plan) {
    cv_type type = plan->mark.type;
    plan->op = type >= CV_FLOAT32 ? GET_INTEGER_AS_REAL : GET_INTEGER;
    plan->max = type == CV_INT8            ? INT8_MAX
                : type == CV_INT16         ? INT16_MAX
                : writer->kind == AVRO_INT ? INT32_MAX
                                           : INT64_MAX;
    plan->min = -plan->max - 1;
    if (plan->mark.logical == CV_TIME) {
        plan->min = 0;
        plan->max = DAY_MS;
    }
}

static bool can_read(const struct resolver *resolver, const cv_avro_schema *writer,
                     const cv_avro_schema *reader) {
    cv_value from = avro_mark(writer), to = avro_mark(reader);
    if (from.logical == CV_DECIMAL && to.logical == CV_DECIMAL && from.scale != to.scale &&
        !resolver->checking)
        return false; /* The number would change. A writer has a value to rescale, and does. */
    if (writer->kind != reader->kind)
        return is_promotion(writer->kind, reader->kind);
    return (writer->kind != AVRO_FIXED || writer->count == reader->count) &&
           (!resolver->checking || !avro_is_named(writer) || names_match(writer, reader));
}

/* Avro's rules allow it, and keep the number, which then means another time. */
static bool changes_time(const cv_avro_schema *writer, const cv_avro_schema *reader) {
    struct avro_time from = avro_time_of(writer), to = avro_time_of(reader);
    return from.logical != CV_PLAIN && to.logical != CV_PLAIN &&
           (from.logical != to.logical || from.per_ms != to.per_ms);
}

static void plan_type(struct resolver *resolver, const cv_avro_schema *writer,
                      const cv_avro_schema *reader, cv_str field, cv_avro_decoder *plan) {
    static const enum get_op ops[AVRO_UNION] = {
        [AVRO_NULL] = GET_NULL,     [AVRO_BOOLEAN] = GET_BOOLEAN, [AVRO_FLOAT] = GET_FLOAT,
        [AVRO_DOUBLE] = GET_DOUBLE, [AVRO_BYTES] = GET_BYTES,     [AVRO_STRING] = GET_BYTES,
        [AVRO_FIXED] = GET_FIXED,   [AVRO_ARRAY] = GET_ARRAY,     [AVRO_MAP] = GET_MAP};
    *plan = (cv_avro_decoder){ops[writer->kind], avro_mark(reader), .count = writer->count};
    if (reader->kind == AVRO_STRING)
        plan->op = GET_STRING;
    else if (writer->kind == AVRO_INT || writer->kind == AVRO_LONG)
        plan_integer(writer, plan);
    else if (writer->kind == AVRO_RECORD)
        plan_record(resolver, writer, reader, field, plan);
    else if (writer->kind == AVRO_ENUM)
        plan_enum(resolver, writer, reader, field, plan);
    if (avro_is_entry_list(reader)) {
        plan->op = GET_ENTRIES;
        plan->at = avro_find(reader->items, cv_cstr("key"));
    }
    if (writer->items)
        plan->items = resolve(resolver, writer->items, reader->items, field);
}

static const cv_avro_decoder *resolve(struct resolver *resolver, const cv_avro_schema *writer,
                                      const cv_avro_schema *reader, cv_str field) {
    ptrdiff_t branch = -1;
    if (writer->kind != AVRO_UNION && reader->kind == AVRO_UNION) {
        branch = find_branch(writer, reader);
        if (branch >= 0 && (writer->kind == AVRO_NULL || avro_sole_branch(reader, resolver->flags)))
            return resolve(resolver, writer, reader->members[branch].type, field);
    }
    const cv_avro_schema *pair[] = {writer, reader};
    cv_avro_decoder *plan = cv_cache_get(resolver->plans, cv_str_of(pair, sizeof pair));
    if (plan)
        return plan;
    plan = cv_arena_zero(resolver->arena, 1, sizeof *plan);
    cv_cache_put(resolver->plans, cv_str_of(pair, sizeof pair), plan);

    /* A union and its branch are two plans, so a schema of the greatest depth has twice as many. */
    if (++resolver->depth > 2 * CV_MAX_DEPTH) {
        resolver->too_deep = true;
        set_fault(resolver, plan, field, cv_cstr("the schema is nested too deeply"));
    } else if (writer->kind == AVRO_UNION) {
        plan_union(resolver, writer, reader, field, plan);
    } else if (branch >= 0) {
        ptrdiff_t null = avro_null_branch(reader);
        *plan = (cv_avro_decoder){GET_MEMBER,
                                  cv_container(CV_STRUCT, NULL, reader->count - (null >= 0)),
                                  .at = branch - (null >= 0 && null < branch)};
        plan->items = resolve(resolver, writer, reader->members[branch].type, field);
    } else if (!resolver->checking && changes_time(writer, reader)) {
        set_fault(resolver, plan, field,
                  cv_cstr("the data's logicalType counts time in another way than the latest "
                          "schema's"));
    } else if (can_read(resolver, writer, reader)) {
        plan_type(resolver, writer, reader, field, plan);
    } else {
        set_fault(resolver, plan, field,
                  cv_str_format(resolver->arena, "%.*s cannot be read as %s%.*s",
                                CV_STR_ARG(writer->name),
                                cv_str_equal(writer->name, reader->name) ? "a differently sized "
                                : reader->kind == AVRO_UNION             ? "any branch of the "
                                                                         : "",
                                CV_STR_ARG(reader->name)));
    }
    resolver->depth--;
    return plan;
}

const cv_avro_decoder *cv_avro_decoder_new(cv_arena *arena, const cv_avro_schema *writer,
                                           const cv_avro_schema *reader, uint32_t flags,
                                           cv_error *err) {
    struct resolver resolver = resolver_new(arena, flags);
    resolver.anything = avro_is_anything(reader);
    const cv_avro_decoder *plan = resolve(&resolver, writer, reader, cv_cstr(NULL));
    resolver_free(&resolver);
    if (resolver.too_deep) {
        avro_too_deep(err);
        return NULL;
    }
    if (!(flags & CV_AVRO_BARE_BYTES) || writer->kind != AVRO_BYTES)
        return plan;
    /* No other plan can be this one, since a whole schema of bytes has no children. */
    cv_avro_decoder *bytes = (cv_avro_decoder *)(plan->op == GET_MEMBER ? plan->items : plan);
    if (bytes->op != GET_FAULT)
        bytes->op = GET_REST;
    return plan;
}

cv_status cv_avro_check(const cv_avro_schema *reader, const cv_avro_schema *writer, cv_error *err) {
    struct resolver resolver = resolver_new(cv_arena_new(), 0);
    resolver.checking = true;
    resolve(&resolver, writer, reader, cv_cstr(NULL));
    cv_status status = resolver.fault ? cv_fail(err, CV_ERR_DATA, "%s", resolver.fault) : CV_OK;
    resolver_free(&resolver);
    cv_arena_free(resolver.arena);
    return status;
}
