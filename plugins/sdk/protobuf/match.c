/* match.c - pairing a Connect schema's fields with a message's, to make the plan that writes them.
 *
 * A field goes by its name. Failing that it keeps its generated number, as in Java, which serves a
 * renamed field and one that the target does not know. */
#include "encoder.h"
#include "wire.h"
#include <culvert/path.h>
#include <stdlib.h>

struct matcher {
    cv_arena *arena;
    uint32_t flags;
    cv_cache *plans; /* By schema and messages. */
    size_t size;
    int depth;
    cv_error *err;
    cv_path path;
};

/* A plan that is being made, and the messages that it is for. */
struct pairing {
    cv_pb_encoder *plan;
    const cv_pb_message *generated, *target;
};

static const cv_pb_encoder *plan_message(struct matcher *, const cv_schema *,
                                         const cv_pb_message *generated,
                                         const cv_pb_message *target);

#define REFUSE(m, ...) (cv_fail((m)->err, CV_ERR_DATA, __VA_ARGS__), false)

static const cv_schema *item_of(const cv_schema *schema) {
    return schema->type == CV_ARRAY ? schema->values : schema;
}

static bool is_integer(cv_type type) { return type >= CV_INT8 && type <= CV_INT64; }
static bool is_real(cv_type type) { return type == CV_FLOAT32 || type == CV_FLOAT64; }

/* What fits where. */

static bool scalar_fits(const cv_schema *schema, enum pb_type type) {
    cv_type wanted = pb_types[type].connect;
    if (schema->logical == CV_DECIMAL)
        return false;
    if (schema->type == CV_STRING)
        return type == PB_STRING || type == PB_BYTES || type == PB_ENUM;
    if (is_integer(schema->type))
        return is_integer(wanted) || is_real(wanted);
    return is_real(schema->type) ? is_real(wanted) : schema->type == wanted;
}

static bool fits(const cv_schema *schema, const struct pb_field *field) {
    const cv_pb_message *message = field->message;
    if (schema->type == CV_MAP)
        return field->label == PB_REPEATED && field->type == PB_MESSAGE &&
               pb_field_named(message, cv_cstr("key")) && pb_field_named(message, cv_cstr("value"));
    if ((schema->type == CV_ARRAY) != (field->label == PB_REPEATED))
        return false;
    schema = item_of(schema);
    if (!message)
        return scalar_fits(schema, field->type);
    if (schema->type == CV_STRUCT || field->type == PB_GROUP)
        return schema->type == CV_STRUCT;
    if (message->kind == PB_WRAPPER)
        return scalar_fits(schema, message->wrapped);
    return schema->logical != CV_PLAIN && pb_logical_kind(schema->logical) == message->kind;
}

/* Whether a generated field, which may have been made for a namesake, holds this schema's data. */
static bool same_type(const cv_schema *schema, const struct pb_field *generated) {
    if (!generated->origin) /* In a well-known file. */
        return fits(schema, generated);
    const cv_schema *a = item_of(schema), *b = item_of(generated->origin);
    return schema->type == generated->origin->type && a->type == b->type &&
           a->logical == b->logical && a->scale == b->scale;
}

/* One field. */

static void plan_integer(struct put_field *put, enum pb_type type) {
    bool narrow = pb_types[type].connect == CV_INT32;
    put->min = narrow ? INT32_MIN : INT64_MIN;
    put->max = narrow ? INT32_MAX : INT64_MAX;
    if (type == PB_UINT32 || type == PB_FIXED32) {
        put->min = 0;
        put->max = UINT32_MAX;
    }
    put->op = type == PB_SINT32 || type == PB_SINT64 ? PUT_ZIGZAG : PUT_INTEGER;
}

static void plan_scalar(struct put_field *put, enum pb_type type) {
    put->wire = pb_types[type].wire;
    if (type == PB_ENUM && put->expects == CV_STRING)
        put->op = PUT_SYMBOL;
    else if (put->wire == WIRE_SIZED)
        put->op = PUT_BYTES;
    else if (type == PB_FLOAT || type == PB_DOUBLE)
        put->op = type == PB_FLOAT ? PUT_FLOAT : PUT_DOUBLE;
    else
        plan_integer(put, type);
}

static bool has_presence(const cv_pb_message *message, const struct pb_field *field) {
    return field->label != PB_UNLABELLED || field->oneof || field->message ||
           !message->file->proto3;
}

/* `generated` may be NULL. */
static bool plan_field(struct matcher *m, const struct pb_field *generated,
                       const struct pb_field *target, struct put_field *put) {
    const cv_schema *item = item_of(put->schema);
    put->target = target;
    put->expects = item->type;
    put->repeated = target->label == PB_REPEATED;
    put->packed =
        (generated ? generated : target)->packed && pb_types[target->type].connect < CV_STRING;
    put->tag =
        (uint32_t)target->number << 3 | (put->packed ? WIRE_SIZED : pb_types[target->type].wire);
    if (target->enumeration)
        put->zero = target->fallback.as.integer;
    if (!target->message) {
        plan_scalar(put, target->type);
        put->plain = !put->repeated && put->member == NOT_IN_UNION && !target->oneof;
    } else if (item->type == CV_STRUCT || item->type == CV_MAP) {
        put->op = item->type == CV_MAP ? PUT_ENTRY : PUT_STRUCT;
        put->wire = pb_types[target->type].wire;
        put->message =
            plan_message(m, item, generated ? generated->message : NULL, target->message);
        return put->message;
    } else if (target->message->kind == PB_WRAPPER) {
        plan_scalar(put, target->message->wrapped);
        put->wrapped = true;
    } else {
        put->op = PUT_LOGICAL;
    }
    return true;
}

static bool refuse_type(struct matcher *m, const cv_schema *schema, const struct pb_field *field) {
    const cv_schema *item = item_of(schema);
    cv_str wanted = field->message || field->enumeration ? field->type_name
                                                         : cv_cstr(pb_types[field->type].name);
    return REFUSE(m, "it is %s%s, but field %d of the message, \"%.*s\", is %s%.*s",
                  item != schema ? "an array of " : "",
                  item->logical ? item->name.data : cv_type_name(item->type), (int)field->number,
                  CV_STR_ARG(field->name), field->label == PB_REPEATED ? "repeated " : "",
                  CV_STR_ARG(wanted));
}

static bool refuse_namesake(struct matcher *m, const cv_pb_message *generated) {
    cv_fail(m->err, CV_ERR_DATA, "two different types are both named \"%.*s\"",
            CV_STR_ARG(generated->name));
    cv_hint(m->err, "Give each a name of its own.");
    return false;
}

static bool pair_field(struct matcher *m, const struct pairing *pairing, cv_str name,
                       struct put_field put) {
    put.name = name;
    name = pb_field_name(m->arena, name, m->flags);
    const struct pb_field *own =
        pairing->generated ? pb_field_named(pairing->generated, name) : NULL;
    if (pairing->generated && !(own && same_type(put.schema, own)))
        return refuse_namesake(m, pairing->generated);
    const struct pb_field *target = pb_field_named(pairing->target, name);
    if (!target && own) {
        target = pb_field_numbered(pairing->target, own->number);
        if (target && pb_field_named(pairing->generated, target->name))
            return REFUSE(m, "message \"%s\" lacks it, and has its number for \"%.*s\"",
                          pairing->target->full_name.data, CV_STR_ARG(target->name));
    }
    if (target && !fits(put.schema, target)) {
        if (m->flags & CV_PB_STRICT || !own || own->number != target->number)
            return refuse_type(m, put.schema, target);
        target = NULL;
    }
    put.op = PUT_FAULT;
    if (target || own) {
        put.sparse = !(own && has_presence(pairing->generated, own)) &&
                     !(target && has_presence(pairing->target, target));
        if (!plan_field(m, own, target ? target : own, &put))
            return false;
    }
    put.oneof = target ? target->oneof : 0;
    *PB_ADD(m->arena, pairing->plan->fields) = put;
    return true;
}

/* A union's members are fields of the message around it. */
static bool pair_member(struct matcher *m, const struct pairing *pairing, const cv_field *field,
                        uint32_t at) {
    struct put_field put = {.at = at, .member = NOT_IN_UNION, .schema = field->schema};
    if (!pb_union_name(field->schema).data)
        return pair_field(m, pairing, field->name, put);
    for (put.member = 0; put.member < field->schema->field_count; put.member++) {
        const cv_field *member = &field->schema->fields[put.member];
        put.schema = member->schema;
        if (!pair_field(m, pairing, member->name, put))
            return cv_path_field(&m->path, member->name);
    }
    return true;
}

/* One message. */

static int by_tag(const void *a, const void *b) {
    uint32_t first = ((const struct put_field *)a)->tag,
             second = ((const struct put_field *)b)->tag;
    return (first > second) - (first < second);
}

static bool order_fields(struct matcher *m, const struct pairing *pairing) {
    const cv_pb_message *target = pairing->target;
    struct put_field *fields = pairing->plan->fields.items;
    size_t count = pairing->plan->fields.count;
    if (count > 1)
        qsort(fields, count, sizeof *fields, by_tag);
    const struct put_field **last =
        cv_arena_zero(m->arena, target->oneofs.count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && fields[i].tag && fields[i].tag >> 3 == fields[i - 1].tag >> 3)
            return REFUSE(m, "\"%s\" and \"%s\" would both be field %u", fields[i - 1].name.data,
                          fields[i].name.data, fields[i].tag >> 3);
        fields[i].rival = fields[i].oneof ? last[fields[i].oneof] : NULL;
        last[fields[i].oneof] = &fields[i];
    }
    for (size_t i = 0, at = 0; i < target->fields.count; i++) {
        const struct pb_field *field = target->by_number[i];
        while (at < count && fields[at].tag >> 3 < field->number)
            at++;
        if (field->label == PB_REQUIRED && (at == count || fields[at].target != field))
            return REFUSE(m, "message \"%s\" requires a field \"%.*s\" that the record lacks",
                          target->full_name.data, CV_STR_ARG(field->name));
    }
    return true;
}

static bool pair_fields(struct matcher *m, const struct pairing *pairing, const cv_field *fields,
                        size_t count) {
    pairing->plan->size = count;
    m->size += count + pairing->target->fields.count;
    if (m->size > 2 * (size_t)PB_MAX_SCHEMA_SIZE || m->depth > CV_MAX_DEPTH)
        return REFUSE(m, "the schemas are too large or too deep to be paired");
    for (size_t i = 0; i < count; i++)
        if (!pair_member(m, pairing, &fields[i], i))
            return cv_path_field(&m->path, fields[i].name);
    return order_fields(m, pairing);
}

static cv_pb_encoder *new_plan(struct matcher *m) {
    cv_pb_encoder *plan = cv_arena_zero(m->arena, 1, sizeof *plan);
    plan->keep_nulls = m->flags & CV_PB_KEEP_NULLS;
    return plan;
}

static const cv_pb_encoder *plan_message(struct matcher *m, const cv_schema *schema,
                                         const cv_pb_message *generated,
                                         const cv_pb_message *target) {
    const void *key[] = {schema, generated, target};
    struct pairing pairing = {cv_cache_get(m->plans, cv_str_of(key, sizeof key)), generated,
                              target};
    if (pairing.plan)
        return pairing.plan;
    pairing.plan = new_plan(m);
    cv_cache_put(m->plans, cv_str_of(key, sizeof key), pairing.plan);
    cv_field entry[] = {{cv_cstr("key"), schema->keys}, {cv_cstr("value"), schema->values}};
    m->depth++;
    bool paired = schema->type == CV_MAP
                      ? pair_fields(m, &pairing, entry, CV_COUNT(entry))
                      : pair_fields(m, &pairing, schema->fields, schema->field_count);
    m->depth--;
    return paired ? pairing.plan : NULL;
}

/* The record. */

/* The member of a oneof in the file's first message that holds a message of this name, or NULL. */
static const struct pb_field *event_field(const struct pb_file *file, cv_str name) {
    const cv_pb_message *first = pb_message_at(file, (const int32_t[]){0}, 1);
    const struct pb_field *found = NULL;
    for (size_t i = 0; first && i < first->fields.count; i++) {
        const struct pb_field *field = &first->fields.items[i];
        if (field->oneof && field->message &&
            (cv_str_equal(field->message->full_name, name) ||
             cv_str_equal(field->message->name, name))) {
            if (found)
                return NULL;
            found = field;
        }
    }
    return found;
}

static const cv_pb_encoder *plan_record(struct matcher *m, const struct pb_match *match) {
    const cv_schema *schema = match->schema;
    if (schema->type == CV_STRUCT && !match->event)
        return plan_message(m, schema, match->generated, match->target);
    struct pairing pairing = {new_plan(m), match->generated, match->target};
    pairing.plan->bare = true;
    if (match->event) {
        struct put_field *put = PB_ADD(m->arena, pairing.plan->fields);
        *put = (struct put_field){
            .member = NOT_IN_UNION, .schema = schema, .name = match->event->name};
        struct pb_field generated = {.message = match->generated};
        bool planned = fits(schema, match->event) ? plan_field(m, &generated, match->event, put)
                                                  : refuse_type(m, schema, match->event);
        return planned ? pairing.plan : NULL;
    }
    if (match->target->kind != PB_WRAPPER) {
        cv_fail(m->err, CV_ERR_DATA, "message \"%s\" needs a struct, but the record is of type %s",
                match->target->full_name.data, cv_type_name(schema->type));
        return NULL;
    }
    return pair_fields(m, &pairing, &(cv_field){cv_cstr("value"), schema}, 1) ? pairing.plan : NULL;
}

const cv_pb_encoder *pb_encoder_new(cv_arena *arena, const struct pb_match *match, uint32_t flags,
                                    cv_error *err) {
    struct matcher m = {arena, flags, cv_cache_new(0, NULL), .err = err};
    const cv_pb_encoder *plan = plan_record(&m, match);
    cv_cache_free(m.plans);
    if (!plan)
        cv_path_report(&m.path, err);
    return plan;
}

/* Finds the generated message's place in the target's file. */
static bool find_target(struct pb_match *match, cv_error *err) {
    const struct pb_file *file = match->target->file;
    cv_str name = match->generated->full_name;
    const struct pb_field *event = event_field(file, name);
    /* A union of references has its members in other files. */
    if (event && event->message->file != file)
        match->event = event;
    else
        match->target = pb_message_named(file, name);
    if (match->target)
        return true;
    cv_fail(err, CV_ERR_DATA, "the registry's schema has no message \"%s\"", name.data);
    cv_hint(err, "Name the record after its message with the SetSchemaMetadata transform.");
    return false;
}

const cv_pb_encoder *cv_pb_encoder_new(cv_arena *arena, const cv_schema *schema,
                                       const cv_pb_message *generated, const cv_pb_message **target,
                                       uint32_t flags, cv_error *err) {
    struct pb_match match = {schema, generated, .target = *target};
    if (generated && generated != *target && !find_target(&match, err))
        return NULL;
    *target = match.target;
    return pb_encoder_new(arena, &match, flags, err);
}
