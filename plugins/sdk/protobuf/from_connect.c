/* from_connect.c - the proto3 file that Confluent's converter generates for a Connect schema. */
#include "mapping.h"
#include <culvert/path.h>
#include <culvert/text.h>

#define SCRUB_HINT "Set the converter's scrub.invalid.names=true, or rename it."

struct generator {
    cv_arena *arena;
    uint32_t flags;
    struct pb_file *file;
    cv_cache *declared; /* By a message's address and a name: the types nested in it. */
    size_t unnamed_count, size;
    cv_error *err;
    cv_path path;
};

/* A message that is being filled. */
struct scope {
    cv_pb_message *message;
    const struct scope *outer;
    int depth;
    int32_t next_number;
};

static bool add_field(struct generator *, struct scope *, cv_str, const cv_schema *, size_t oneof);

#define REFUSE(gen, ...) (cv_fail((gen)->err, CV_ERR_DATA, __VA_ARGS__), false)

/* Names. */

cv_str pb_field_name(cv_arena *arena, cv_str name, uint32_t flags) {
    return flags & CV_PB_SCRUB ? cv_scrub_name(arena, name, CV_SCRUB_UNDERSCORE) : name;
}

cv_str pb_union_name(const cv_schema *schema) {
    if (schema->type != CV_STRUCT)
        return cv_cstr(NULL);
    return pb_short_name(cv_str_starts_with(schema->name, PB_UNION_PREFIX)
                             ? schema->name
                             : cv_schema_parameter(schema, ANY_UNION_MARK));
}

static bool refuse_name(struct generator *gen, cv_str name) {
    cv_fail(gen->err, CV_ERR_DATA,
            "\"%.*s\" is not a valid Protobuf name, which has only ASCII letters, digits and _, "
            "and starts with no digit",
            CV_STR_ARG(name));
    if (name.size > 0)
        cv_hint(gen->err, SCRUB_HINT);
    return false;
}

static bool take_name(struct generator *gen, cv_str given, cv_str *name) {
    *name = pb_field_name(gen->arena, given, gen->flags);
    return pb_is_identifier(*name) || refuse_name(gen, given);
}

static bool name_type(struct generator *gen, const cv_schema *schema, cv_str *name) {
    if (schema->name.size > 0)
        return take_name(gen, pb_short_name(schema->name), name);
    *name = cv_str_format(gen->arena, "ConnectDefault%zu", ++gen->unnamed_count);
    return true;
}

/* A package may also have dashes and leading digits, which Confluent's registry lets pass. */
static bool name_package(struct generator *gen, cv_str full_name) {
    size_t last = pb_short_name(full_name).size;
    if (last == full_name.size)
        return true;
    cv_str package = cv_str_copy(gen->arena, cv_str_of(full_name.data, full_name.size - last - 1));
    if (gen->flags & CV_PB_SCRUB)
        package = cv_scrub_name(gen->arena, package, CV_SCRUB_DOTTED | CV_SCRUB_UNDERSCORE);
    gen->file->top.name = package;
    return strspn(package.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_.-") == package.size ||
           refuse_name(gen, package);
}

/* Whether a type of this name is new to the message. Its first use declares it. */
static bool claim(struct generator *gen, const struct scope *scope, cv_str name) {
    cv_str key = cv_str_format(gen->arena, "%p %.*s", (void *)scope->message, CV_STR_ARG(name));
    if (cv_cache_get(gen->declared, key))
        return false;
    cv_cache_put(gen->declared, key, gen);
    return true;
}

static bool count_size(struct generator *gen, size_t size) {
    gen->size += size;
    return gen->size <= PB_MAX_SCHEMA_SIZE ||
           REFUSE(gen, "the schema has more than %d fields and enum values", PB_MAX_SCHEMA_SIZE);
}

static bool read_int32(cv_str text, int32_t *number) {
    int64_t wide = 0;
    bool read = cv_str_to_int64(text, &wide);
    *number = (int32_t)wide;
    return read && wide == *number;
}

/* Types. Each of these sets the field's. */

static void use_known(struct generator *gen, enum pb_kind kind, enum pb_type wrapped,
                      struct pb_field *field) {
    const struct pb_known_type *known = pb_known_kind(kind, wrapped);
    field->type = PB_NAMED;
    field->type_name = cv_cstr(known->name);
    for (size_t i = 0; i < gen->file->imports.count; i++)
        if (cv_str_is(gen->file->imports.items[i], known->file))
            return;
    *PB_ADD(gen->arena, gen->file->imports) = cv_cstr(known->file);
}

static enum pb_type plain_type(cv_type type) {
    static const enum pb_type types[] = {
        [CV_BOOLEAN] = PB_BOOL,   [CV_INT8] = PB_INT32,    [CV_INT16] = PB_INT32,
        [CV_INT32] = PB_INT32,    [CV_INT64] = PB_INT64,   [CV_FLOAT32] = PB_FLOAT,
        [CV_FLOAT64] = PB_DOUBLE, [CV_STRING] = PB_STRING, [CV_BYTES] = PB_BYTES};
    return types[type];
}

static bool use_scalar(struct generator *gen, const cv_schema *schema, struct pb_field *field) {
    enum pb_type type = plain_type(schema->type);
    cv_str wanted = cv_schema_parameter(schema, PB_TYPE);
    if (wanted.data && (schema->type == CV_INT32 || schema->type == CV_INT64)) {
        type = pb_scalar_named(wanted);
        if (pb_types[type].connect != CV_INT32 && pb_types[type].connect != CV_INT64)
            return REFUSE(gen, "its parameter " PB_TYPE " is not a Protobuf integer type");
    }
    if (schema->type == CV_INT8 || schema->type == CV_INT16)
        field->connect_type = cv_cstr(cv_type_name(schema->type));
    field->type = type;
    field->type_name = cv_cstr(pb_types[type].name);
    if (gen->flags & CV_PB_WRAPPER_FOR_NULLABLES && schema->optional)
        use_known(gen, PB_WRAPPER,
                  type == PB_UINT32 || type == PB_FIXED32   ? PB_UINT32
                  : type == PB_UINT64 || type == PB_FIXED64 ? PB_UINT64
                                                            : plain_type(schema->type),
                  field);
    return true;
}

static bool use_logical(struct generator *gen, const cv_schema *schema, struct pb_field *field) {
    use_known(gen, pb_logical_kind(schema->logical), PB_NAMED, field);
    if (schema->logical != CV_DECIMAL)
        return true;
    int32_t precision;
    field->scale = cv_schema_parameter(schema, "scale");
    field->precision = cv_schema_parameter(schema, PRECISION_MARK);
    return !field->precision.data || read_int32(field->precision, &precision) ||
           REFUSE(gen, "its parameter " PRECISION_MARK " is not a number");
}

/* The parameter that names an enum; NULL if the schema is not one. */
static const char *enum_mark(const cv_schema *schema) {
    if (schema->type != CV_STRING && schema->type != CV_INT32)
        return NULL;
    return cv_schema_parameter(schema, ANY_ENUM_MARK).data  ? ANY_ENUM_MARK
           : cv_schema_parameter(schema, PB_ENUM_MARK).data ? PB_ENUM_MARK
                                                            : NULL;
}

static bool use_enum(struct generator *gen, struct scope *scope, const cv_schema *schema,
                     struct pb_field *field) {
    const char *mark = enum_mark(schema);
    cv_str given = pb_short_name(cv_schema_parameter(schema, mark));
    if (!(given.size ? take_name(gen, given, &field->type_name)
                     : name_type(gen, schema, &field->type_name)))
        return false;
    if (!claim(gen, scope, field->type_name))
        return true;
    struct pb_enum *enumeration = pb_add_enum(gen->arena, scope->message, field->type_name);
    size_t skip = strlen(mark) + 1;
    for (size_t i = 0; i < schema->parameter_count; i++) {
        const cv_parameter *each = &schema->parameters[i];
        if (!cv_str_starts_with(each->name, mark) || each->name.data[skip - 1] != '.')
            continue;
        struct pb_symbol *symbol = PB_ADD(gen->arena, enumeration->symbols);
        symbol->text = cv_str_of(each->name.data + skip, each->name.size - skip);
        if (!take_name(gen, symbol->text, &symbol->name))
            return false;
        if (!read_int32(each->value, &symbol->number))
            return REFUSE(gen, "its parameter %s is not a number", each->name.data);
    }
    return count_size(gen, schema->parameter_count);
}

static bool add_fields(struct generator *gen, struct scope *scope, const cv_field *fields,
                       size_t count, size_t oneof) {
    for (size_t i = 0; i < count; i++)
        if (!add_field(gen, scope, fields[i].name, fields[i].schema, oneof))
            return cv_path_field(&gen->path, fields[i].name);
    return true;
}

static bool add_message(struct generator *gen, const struct scope *outer, cv_str name,
                        const cv_field *fields, size_t count) {
    struct scope scope = {pb_add_message(gen->arena, outer->message, name), outer, outer->depth + 1,
                          .next_number = 1};
    if (scope.depth > PB_MAX_NESTING)
        return REFUSE(gen, "messages would be nested more than %d levels deep", PB_MAX_NESTING);
    return count_size(gen, count) && add_fields(gen, &scope, fields, count, 0);
}

/* Confluent takes only the parent's name for a reference. Any ancestor's can close a cycle. */
static bool leads_back(const struct scope *scope, const cv_schema *schema, cv_str name) {
    for (; scope->outer; scope = scope->outer) {
        if (cv_str_equal(scope->message->name, name))
            return true;
        if (!schema->recursive)
            break;
    }
    return false;
}

static bool use_struct(struct generator *gen, struct scope *scope, const cv_schema *schema,
                       struct pb_field *field) {
    cv_str *name = &field->type_name;
    if (!name_type(gen, schema, name))
        return false;
    if (cv_str_equal(*name, field->name))
        *name = cv_str_concat(gen->arena, *name, cv_cstr("Message"));
    return leads_back(scope, schema, *name) || !claim(gen, scope, *name) ||
           add_message(gen, scope, *name, schema->fields, schema->field_count);
}

static bool use_map(struct generator *gen, struct scope *scope, const cv_schema *schema,
                    struct pb_field *field) {
    if (!name_type(gen, schema, &field->type_name))
        return false;
    field->type_name = pb_entry_name(gen->arena, field->type_name);
    cv_field pair[] = {{cv_cstr("key"), schema->keys}, {cv_cstr("value"), schema->values}};
    return !claim(gen, scope, field->type_name) ||
           add_message(gen, scope, field->type_name, pair, CV_COUNT(pair));
}

static bool use_type(struct generator *gen, struct scope *scope, const cv_schema *schema,
                     struct pb_field *field) {
    if (schema->logical != CV_PLAIN)
        return use_logical(gen, schema, field);
    if (schema->type == CV_MAP)
        return use_map(gen, scope, schema, field);
    if (schema->type != CV_STRUCT)
        return enum_mark(schema) ? use_enum(gen, scope, schema, field)
                                 : use_scalar(gen, schema, field);
    if (!cv_str_is(schema->name, VARIANT_NAME))
        return use_struct(gen, scope, schema, field);
    use_known(gen, PB_VARIANT, PB_NAMED, field);
    return true;
}

/* Fields. */

/* Whether a field of a type with this name would be read as something else. */
static bool is_keyword(cv_str name) {
    static const char *const words[] = {"message",  "enum",    "extend",   "extensions",
                                        "oneof",    "option",  "optional", "required",
                                        "repeated", "reserved"};
    for (size_t i = 0; i < CV_COUNT(words); i++)
        if (cv_str_is(name, words[i]))
            return true;
    return pb_scalar_named(name) != PB_NAMED;
}

static bool add_oneof(struct generator *gen, struct scope *scope, const cv_schema *schema) {
    cv_pb_message *message = scope->message;
    cv_str *name = PB_ADD(gen->arena, message->oneofs);
    return take_name(gen, pb_union_name(schema), name) && count_size(gen, schema->field_count) &&
           add_fields(gen, scope, schema->fields, schema->field_count, message->oneofs.count);
}

static bool add_field(struct generator *gen, struct scope *scope, cv_str name,
                      const cv_schema *schema, size_t oneof) {
    cv_str tag = cv_schema_parameter(schema, CV_PB_TAG);
    int32_t number = scope->next_number;
    scope->next_number += !tag.data;
    if (tag.data && !read_int32(tag, &number))
        return REFUSE(gen, "its parameter " CV_PB_TAG " is not a number");
    if (pb_union_name(schema).data)
        return oneof ? REFUSE(gen, "a oneof cannot hold another") : add_oneof(gen, scope, schema);

    struct pb_field field = {.number = number, .oneof = oneof, .packed = true, .origin = schema};
    if (schema->type == CV_ARRAY || schema->type == CV_MAP)
        field.label = PB_REPEATED;
    else if (gen->flags & CV_PB_OPTIONAL_FOR_NULLABLES && schema->optional && !oneof)
        field.label = PB_OPTIONAL;
    const cv_schema *item = schema->type == CV_ARRAY ? schema->values : schema;
    if (item != schema && (item->type == CV_ARRAY || item->type == CV_MAP)) {
        cv_fail(gen->err, CV_ERR_DATA, "Protobuf has no array of arrays or of maps");
        cv_hint(gen->err, "Put each inner one in a struct.");
        return false;
    }
    if (!take_name(gen, name, &field.name) || !use_type(gen, scope, item, &field))
        return false;
    if (field.type == PB_NAMED && is_keyword(field.type_name))
        return REFUSE(gen, "a type cannot be named \"%.*s\" in Protobuf",
                      CV_STR_ARG(field.type_name));
    *PB_ADD(gen->arena, scope->message->fields) = field;
    return true;
}

/* The root. */

static const cv_pb_message *wrap_primitive(cv_arena *arena, cv_type type, cv_error *err) {
    const struct pb_known_type *known = pb_known_kind(PB_WRAPPER, plain_type(type));
    const struct pb_file *file = pb_load(arena, cv_pb_known_file(cv_cstr(known->file)), NULL, err);
    return pb_message_named(file, cv_cstr(known->name));
}

const cv_pb_message *pb_from_connect(cv_arena *arena, const cv_schema *schema, uint32_t flags,
                                     cv_error *err) {
    if (schema->type == CV_ARRAY || schema->type == CV_MAP || schema->logical != CV_PLAIN) {
        cv_fail(err, CV_ERR_DATA, "a Protobuf record must be a struct or a primitive, not %s",
                schema->logical          ? schema->name.data
                : schema->type == CV_MAP ? "a map"
                                         : "an array");
        cv_hint(err, "Put it in a struct with the HoistField transform.");
        return NULL;
    }
    if (schema->type != CV_STRUCT)
        return wrap_primitive(arena, schema->type, err);
    struct pb_file *file = cv_arena_zero(arena, 1, sizeof *file);
    file->proto3 = true;
    struct generator gen = {arena, flags, file, cv_cache_new(0, NULL), .err = err};
    cv_str name;
    bool made = name_package(&gen, schema->name) && name_type(&gen, schema, &name) &&
                add_message(&gen, &(struct scope){.message = &file->top}, name, schema->fields,
                            schema->field_count);
    cv_cache_free(gen.declared);
    if (!made)
        cv_path_report(&gen.path, err);
    return made && pb_link(arena, file, NULL, err) == CV_OK ? file->top.messages.items[0] : NULL;
}

const cv_pb_message *cv_pb_from_connect(cv_arena *arena, const cv_schema *schema, uint32_t flags,
                                        cv_str *text, cv_error *err) {
    const cv_pb_message *message = pb_from_connect(arena, schema, flags, err);
    if (message && schema->type == CV_STRUCT) {
        cv_buffer printed = {0};
        pb_print(message->file, &printed);
        *text = cv_str_copy(arena, cv_buffer_str(&printed));
        cv_buffer_free(&printed);
    } else if (message) {
        *text = cv_pb_known_file(cv_cstr(pb_known_type(message->full_name)->file));
    }
    return message;
}
