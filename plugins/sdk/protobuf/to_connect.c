/* to_connect.c - a message's Connect schema, and the plan that reads it. */
#include "decoder.h"
#include <ctype.h>

#define SPARE_NUMBERS 64 /* With twice the count of fields, those that are found directly. */

/* A message as a struct, or as a map's entry. It is made once, however many fields use it. */
struct shape {
    cv_pb_decoder plan;
    cv_field *fields;
    bool open;   /* It is being made, so a field that leads to it closes a cycle. */
    bool hollow; /* Its blank row lacks a required field, and so is no value. */
};

struct mapper {
    cv_arena *arena;  /* For the plans. */
    cv_arena *drafts; /* For what is needed only until the schema is interned. */
    uint32_t flags;
    cv_cache *shapes;
    size_t size;
    int depth;
    cv_error *err;
};

/* One field while it is mapped. */
struct mapped {
    const cv_pb_message *parent;
    const struct pb_field *source;
    bool in_entry;
    struct get_field *plan;
    PB_LIST(cv_parameter) parameters;
    cv_value zero; /* What one item is when it has no bytes. */
};

static const struct shape *shape_of(struct mapper *m, const cv_pb_message *message, bool entry);

static bool count_size(struct mapper *m, size_t size) {
    m->size += size;
    if (m->size > PB_MAX_SCHEMA_SIZE)
        cv_fail(m->err, CV_ERR_DATA, "it has more than %d fields and enum values in all",
                PB_MAX_SCHEMA_SIZE);
    return m->size <= PB_MAX_SCHEMA_SIZE;
}

static void add_parameter(struct mapper *m, struct mapped *field, const char *name, cv_str value) {
    *PB_ADD(m->drafts, field->parameters) = (cv_parameter){cv_cstr(name), value};
}

static void take_parameters(struct mapped *field, cv_schema *draft) {
    draft->parameters = field->parameters.items;
    draft->parameter_count = field->parameters.count;
    memset(&field->parameters, 0, sizeof field->parameters);
}

static cv_str message_name(const struct mapper *m, const cv_pb_message *message) {
    if (message->kind == PB_VARIANT)
        return cv_cstr(VARIANT_NAME);
    return m->flags & CV_PB_ENHANCED ? message->full_name : message->name;
}

/* The entry's name without "Entry", in snake case. */
static cv_str map_name(const struct mapper *m, const cv_pb_message *entry) {
    cv_str name = message_name(m, entry);
    size_t scope = name.size - entry->name.size;
    char *start = cv_arena_alloc(m->drafts, 2 * name.size), *out = mempcpy(start, name.data, scope);
    for (size_t i = 0; i < entry->name.size - strlen("Entry"); i++) {
        unsigned char c = entry->name.data[i];
        if (i > 0 && isupper(c))
            *out++ = '_';
        *out++ = (char)tolower(c);
    }
    return cv_str_of(start, out - start);
}

/* The items of a field. */

static void map_scalar(struct mapper *m, struct mapped *field, cv_schema *draft) {
    const struct pb_field *source = field->source;
    enum pb_type type = source->type;
    draft->type = pb_types[type].connect;
    if (draft->type == CV_INT32 && cv_str_is(source->connect_type, "int8"))
        draft->type = CV_INT8;
    else if (draft->type == CV_INT32 && cv_str_is(source->connect_type, "int16"))
        draft->type = CV_INT16;
    else if ((draft->type == CV_INT32 && type != PB_INT32) ||
             (draft->type == CV_INT64 && type != PB_INT64))
        add_parameter(m, field, PB_TYPE, cv_cstr(pb_types[type].name));
    field->zero = source->fallback;
    field->zero.type = draft->type;
}

static bool map_enum(struct mapper *m, struct mapped *field, cv_schema *draft) {
    const struct pb_enum *enumeration = field->source->enumeration;
    const char *mark = m->flags & CV_PB_GENERALIZED ? ANY_ENUM_MARK : PB_ENUM_MARK;
    if (!count_size(m, enumeration->symbols.count))
        return false;
    draft->type = m->flags & CV_PB_INT_FOR_ENUMS ? CV_INT32 : CV_STRING;
    draft->name = m->flags & CV_PB_ENHANCED ? enumeration->full_name : enumeration->name;
    add_parameter(m, field, mark, enumeration->name);
    for (size_t i = 0; i < enumeration->symbols.count; i++) {
        const struct pb_symbol *symbol = &enumeration->symbols.items[i];
        add_parameter(m, field,
                      cv_str_format(m->drafts, "%s.%.*s", mark, CV_STR_ARG(symbol->name)).data,
                      cv_str_format(m->drafts, "%d", symbol->number));
    }
    field->plan->op = GET_ENUM;
    field->plan->closed = !field->parent->file->proto3;
    field->zero = field->source->fallback;
    if (draft->type == CV_STRING)
        field->zero =
            cv_string(pb_symbol_numbered(enumeration, (int32_t)field->zero.as.integer)->name);
    return true;
}

static void map_logical(struct mapper *m, struct mapped *field, cv_schema *draft) {
    const struct pb_field *source = field->source;
    enum pb_kind kind = source->message->kind;
    if (kind == PB_DECIMAL) {
        *draft = cv_schema_decimal(m->drafts, 0);
        add_parameter(m, field, "scale", source->scale.data ? source->scale : cv_cstr("0"));
        if (source->precision.data)
            add_parameter(m, field, PRECISION_MARK, source->precision);
    } else {
        cv_logical logical = kind == PB_DATE ? CV_DATE : kind == PB_TIME ? CV_TIME : CV_TIMESTAMP;
        *draft = *cv_schema_temporal(logical, true);
    }
    field->plan->op = GET_LOGICAL;
    pb_logical_join(kind, &(struct pb_parts){0}, m->arena, &field->zero);
}

static void map_wrapped(struct mapped *field, cv_schema *draft) {
    field->plan->op = GET_WRAPPED;
    field->plan->type = field->source->message->wrapped;
    draft->type = pb_types[field->plan->type].connect;
    field->zero = draft->type >= CV_STRING ? cv_bytes(cv_cstr("")) : cv_null();
    field->zero.type = draft->type;
}

static bool map_struct(struct mapper *m, struct mapped *field, cv_schema *draft) {
    const cv_pb_message *message = field->source->message;
    bool is_map = pb_is_map(field->source);
    const struct shape *shape = shape_of(m, message, is_map);
    if (!shape || !count_size(m, shape->plan.size))
        return false;
    field->plan->op = is_map ? GET_ENTRY : GET_STRUCT;
    field->plan->message = &shape->plan;
    if (is_map)
        *draft = (cv_schema){CV_MAP, .name = map_name(m, message), .keys = shape->fields[0].schema,
                             .values = shape->fields[1].schema};
    else
        *draft = (cv_schema){CV_STRUCT, .name = message_name(m, message), .fields = shape->fields,
                             .field_count = shape->plan.size};
    if (!shape->open && !shape->hollow)
        field->zero = cv_container(CV_STRUCT, shape->plan.blank, shape->plan.size);
    return true;
}

static bool map_item(struct mapper *m, struct mapped *field, cv_schema *draft) {
    const cv_pb_message *message = field->source->message;
    if (field->source->enumeration)
        return map_enum(m, field, draft);
    if (!message)
        map_scalar(m, field, draft);
    else if (message->kind >= PB_DECIMAL && message->kind <= PB_TIMESTAMP)
        map_logical(m, field, draft);
    else if (message->kind == PB_WRAPPER &&
             (m->flags & CV_PB_UNWRAP || m->flags & CV_PB_WRAPPER_FOR_NULLABLES))
        map_wrapped(field, draft);
    else
        return map_struct(m, field, draft);
    return true;
}

/* Fields. */

/* What a singular field is when the record lacks it. */
static cv_value when_absent(const struct mapper *m, const struct mapped *field) {
    const struct pb_field *source = field->source;
    bool proto3 = field->parent->file->proto3;
    if (source->oneof || source->label == PB_REQUIRED)
        return cv_null();
    if (m->flags & CV_PB_STRUCT_FOR_NULLS || (field->in_entry && field->parent->map_entry))
        return field->zero;
    bool nullable =
        source->label == PB_OPTIONAL && (proto3 || m->flags & CV_PB_OPTIONAL_FOR_PROTO2);
    return source->message || nullable ? cv_null() : field->zero;
}

static bool is_optional(const struct mapper *m, const struct pb_field *source, cv_value blank) {
    if (source->message || source->label == PB_REPEATED ||
        (blank.type == CV_NULL && source->label != PB_REQUIRED))
        return true;
    if (m->flags & CV_PB_OPTIONAL_FOR_NULLABLES)
        return source->label == PB_OPTIONAL;
    return !(m->flags & CV_PB_WRAPPER_FOR_NULLABLES);
}

static bool map_field(struct mapper *m, struct mapped *field, cv_schema *draft, cv_value *blank) {
    const struct pb_field *source = field->source;
    struct get_field *plan = field->plan;
    plan->source = source;
    plan->type = source->type;
    plan->wire = pb_types[source->type].wire;
    plan->repeated = source->label == PB_REPEATED;
    plan->member = source->oneof;
    if (!map_item(m, field, draft))
        return false;
    plan->connect = draft->type;
    plan->plain = plan->op == GET_SCALAR && !plan->repeated && !plan->member;
    if (plan->repeated && plan->op != GET_ENTRY) {
        cv_schema *items = memcpy(cv_arena_alloc(m->drafts, sizeof *draft), draft, sizeof *draft);
        items->optional = true;
        take_parameters(field, items);
        *draft = (cv_schema){CV_ARRAY, .values = items};
    }
    *blank = plan->repeated ? cv_container(draft->type, blank, 0) : when_absent(m, field);
    draft->optional = is_optional(m, source, *blank);
    add_parameter(m, field, CV_PB_TAG, cv_str_format(m->drafts, "%d", (int)source->number));
    take_parameters(field, draft);
    return true;
}

/* Messages. */

static cv_field union_field(struct mapper *m, const cv_pb_message *message, size_t index,
                            const cv_field *members, size_t count) {
    cv_str own = message->oneofs.items[index], name = own;
    if (m->flags & CV_PB_ENHANCED)
        name = cv_str_format(m->drafts, "%s.%.*s", message->full_name.data, CV_STR_ARG(own));
    cv_schema *draft = cv_arena_alloc(m->drafts, sizeof *draft);
    *draft = (cv_schema){CV_STRUCT, .optional = true, .name = name, .fields = members,
                         .field_count = count};
    if (m->flags & CV_PB_GENERALIZED) {
        cv_parameter *mark = cv_arena_alloc(m->drafts, sizeof *mark);
        *mark = (cv_parameter){cv_cstr(ANY_UNION_MARK), name};
        draft->parameters = mark;
        draft->parameter_count = 1;
    } else {
        draft->name = cv_str_concat(m->drafts, cv_cstr(PB_UNION_PREFIX), name);
    }
    if (m->flags & CV_PB_INDEX_UNIONS)
        own = cv_str_format(m->drafts, "%.*s_%zu", CV_STR_ARG(own), index);
    return (cv_field){own, draft};
}

/* Gives each field its slot, and its draft a place in the struct or in a union. Oneofs go first. */
static void lay_out(struct mapper *m, struct shape *shape, struct get_field *plans,
                    const cv_schema *drafts) {
    cv_pb_decoder *plan = &shape->plan;
    const cv_pb_message *message = plan->source;
    size_t count = message->fields.count, oneof_count = message->oneofs.count;
    bool flat = m->flags & CV_PB_FLATTEN_UNIONS;
    struct get_oneof *oneofs = cv_arena_zero(m->arena, oneof_count, sizeof *oneofs);
    uint32_t *starts = cv_arena_zero(m->drafts, oneof_count + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++)
        if (message->fields.items[i].oneof)
            plans[i].position = oneofs[message->fields.items[i].oneof - 1].size++;
    for (size_t i = 0; i < oneof_count; i++)
        starts[i + 1] = starts[i] + oneofs[i].size;
    size_t member_count = starts[oneof_count], next = flat ? member_count : oneof_count;
    plan->size = next + count - member_count;
    plan->slot_count = plan->size + 2 * oneof_count;
    shape->fields = cv_arena_zero(m->drafts, plan->size, sizeof *shape->fields);
    cv_field *members =
        flat ? shape->fields : cv_arena_zero(m->drafts, member_count, sizeof *members);
    for (size_t i = 0; i < oneof_count; i++) {
        if (!flat)
            shape->fields[i] = union_field(m, message, i, members + starts[i], oneofs[i].size);
        oneofs[i] = (struct get_oneof){plan->size + 2 * i, i, flat ? 0 : oneofs[i].size};
    }
    for (size_t i = 0; i < count; i++) {
        const struct pb_field *source = &message->fields.items[i];
        plans[i].slot = source->oneof ? oneofs[source->oneof - 1].slot : next++;
        cv_field *place = source->oneof ? &members[starts[source->oneof - 1] + plans[i].position]
                                        : &shape->fields[plans[i].slot];
        *place = (cv_field){source->name, &drafts[i]};
        if (source->oneof && flat)
            plans[i].position = place - members;
    }
    plan->oneofs.items = oneofs;
    plan->oneofs.count = oneof_count;
}

static void index_numbers(struct mapper *m, cv_pb_decoder *plan) {
    const cv_pb_message *message = plan->source;
    size_t count = message->fields.count, limit = 2 * count + SPARE_NUMBERS;
    size_t highest = count ? message->by_number[count - 1]->number : 0;
    plan->direct_count = highest < limit ? highest + 1 : limit;
    plan->by_number = cv_arena_zero(m->arena, plan->direct_count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        if (message->fields.items[i].number < plan->direct_count)
            plan->by_number[message->fields.items[i].number] = &plan->fields[i];
}

static bool fill_shape(struct mapper *m, struct shape *shape, bool entry) {
    cv_pb_decoder *plan = &shape->plan;
    const cv_pb_message *message = plan->source;
    size_t count = message->fields.count;
    struct get_field *plans = cv_arena_zero(m->arena, count, sizeof *plans);
    cv_schema *drafts = cv_arena_zero(m->drafts, count, sizeof *drafts);
    plan->fields = plans;
    lay_out(m, shape, plans, drafts);
    index_numbers(m, plan);
    cv_value *blank = cv_arena_zero(m->arena, plan->slot_count, sizeof *blank);
    plan->blank = blank;
    for (size_t i = 0; i < count; i++) {
        const struct pb_field *source = &message->fields.items[i];
        struct mapped field = {message, source, entry, .plan = &plans[i]};
        if (!map_field(m, &field, &drafts[i], &blank[plans[i].slot]))
            return false;
        drafts[i].optional &= message->kind != PB_VARIANT;
        shape->hollow |= !drafts[i].optional && blank[plans[i].slot].type == CV_NULL;
        bool gathered = source->message && !plans[i].repeated && !source->oneof;
        if (gathered || plans[i].op == GET_ENTRY || source->label == PB_REQUIRED)
            *PB_ADD(m->arena, plan->unfinished) = i;
    }
    return true;
}

static const struct shape *shape_of(struct mapper *m, const cv_pb_message *message, bool entry) {
    uint64_t key = (uintptr_t)message + entry;
    struct shape *shape = cv_cache_get_id(m->shapes, key);
    if (shape)
        return shape;
    if (m->depth == CV_MAX_DEPTH) {
        cv_fail(m->err, CV_ERR_DATA, "its types are nested more than %d levels deep", m->depth);
        return NULL;
    }
    shape = cv_arena_alloc(m->arena, sizeof *shape);
    *shape = (struct shape){.plan.source = message, .open = true};
    cv_cache_put_id(m->shapes, key, shape);
    m->depth++;
    bool filled = fill_shape(m, shape, entry);
    m->depth--;
    shape->open = false;
    return filled ? shape : NULL;
}

static bool is_bare_wrapper(const cv_pb_message *message) {
    const struct pb_field *field = message->fields.items;
    return message->kind == PB_WRAPPER && message->fields.count == 1 && !field->label &&
           !field->oneof && field->type == message->wrapped;
}

const cv_pb_decoder *cv_pb_decoder_new(cv_arena *arena, const cv_pb_message *message,
                                       int32_t version, uint32_t flags, const cv_schema **schema,
                                       cv_error *err) {
    struct mapper m = {arena, cv_arena_new(), flags, cv_cache_new(0, NULL), .err = err};
    const struct shape *shape = shape_of(&m, message, false);
    cv_pb_decoder *plan = NULL;
    *schema = NULL;
    if (shape) {
        plan = memcpy(cv_arena_alloc(arena, sizeof *plan), &shape->plan, sizeof *plan);
        plan->unwrapped = flags & CV_PB_UNWRAP && is_bare_wrapper(message);
        cv_schema root = {CV_STRUCT, .name = message_name(&m, message), .fields = shape->fields,
                          .field_count = plan->size};
        if (plan->unwrapped)
            root = (cv_schema){.type = plan->fields[0].connect};
        root.has_version = version > 0;
        root.version = version;
        const cv_schema *interned = cv_schema_intern(&root, err);
        *schema = cv_schema_hold(arena, interned);
        cv_schema_release(interned);
    }
    cv_cache_free(m.shapes);
    cv_arena_free(m.drafts);
    return *schema ? plan : NULL;
}
