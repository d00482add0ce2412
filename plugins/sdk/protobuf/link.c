/* link.c - loading a file's imports, and giving each field its type and its default. */
#include "lexer.h"
#include "proto.h"
#include <culvert/text.h>
#include <stdlib.h>

#define MAX_IMPORT_DEPTH 100

/* What a full name stands for. With neither a message nor an enum, it is a package. */
struct declared {
    const struct pb_file *file;
    const cv_pb_message *message;
    const struct pb_enum *enumeration;
};

struct linker {
    cv_arena *arena;
    const struct pb_importer *importer;
    cv_cache *names, *imported;
    cv_str missing; /* The first import that was not found. Many are needed only for options. */
    cv_buffer scratch;
    int depth;
    cv_error *err;
};

/* Declaring. */

static cv_status declare(struct linker *l, cv_str scope, cv_str name, struct declared what,
                         cv_str *full_name) {
    if (scope.size + name.size >= PB_MAX_NAME)
        return cv_fail(l->err, CV_ERR_DATA, "a full name is longer than %d characters",
                       PB_MAX_NAME);
    *full_name = cv_str_format(l->arena, "%.*s%s%.*s", CV_STR_ARG(scope), scope.size ? "." : "",
                               CV_STR_ARG(name));
    const struct declared *known = cv_cache_get(l->names, *full_name);
    if (known && known->file == what.file)
        return cv_fail(l->err, CV_ERR_DATA, "\"%s\" is declared twice", full_name->data);
    cv_cache_put(l->names, *full_name,
                 memcpy(cv_arena_alloc(l->arena, sizeof what), &what, sizeof what));
    return CV_OK;
}

static cv_status declare_package(struct linker *l, struct pb_file *file) {
    cv_str rest = file->top.name, part, *so_far = &file->top.full_name;
    *so_far = cv_cstr("");
    while (cv_str_split(&rest, '.', &part))
        if (part.size > 0 && declare(l, *so_far, part, (struct declared){.file = file}, so_far))
            return CV_ERR_DATA;
    return CV_OK;
}

static cv_status declare_types(struct linker *l, const struct pb_file *file,
                               cv_pb_message *parent) {
    parent->file = file;
    for (size_t i = 0; i < parent->enums.count; i++) {
        struct pb_enum *each = parent->enums.items[i];
        struct declared what = {file, NULL, each};
        if (declare(l, parent->full_name, each->name, what, &each->full_name) != CV_OK)
            return CV_ERR_DATA;
        if (pb_index_symbols(l->arena, each, l->err) != CV_OK)
            return cv_wrap(l->err, "enum \"%s\"", each->full_name.data);
    }
    int32_t index = 0;
    for (size_t i = 0; i < parent->messages.count; i++) {
        cv_pb_message *each = parent->messages.items[i];
        struct declared what = {file, each, NULL};
        if (declare(l, parent->full_name, each->name, what, &each->full_name) != CV_OK ||
            declare_types(l, file, each) != CV_OK)
            return CV_ERR_DATA;
        each->parent = parent;
        each->index = each->implicit ? -1 : index++;
        const struct pb_known_type *known = pb_known_type(each->full_name);
        each->kind = known ? known->kind : PB_STRUCT;
        each->wrapped = known ? known->wrapped : PB_NAMED;
    }
    return CV_OK;
}

/* Resolving. */

static const struct declared *in_scope(struct linker *l, cv_str scope, cv_str name) {
    l->scratch.size = 0;
    cv_buffer_add(&l->scratch, scope);
    cv_buffer_add_cstr(&l->scratch, scope.size ? "." : "");
    cv_buffer_add(&l->scratch, name);
    return cv_cache_get(l->names, cv_buffer_str(&l->scratch));
}

/* The innermost scope that has the whole name wins. protoc settles on the first part alone, and so
 * refuses some names that are found here, but it never finds another type. */
static const struct declared *resolve(struct linker *l, cv_str scope, cv_str name) {
    if (cv_str_starts_with(name, "."))
        return in_scope(l, cv_cstr(""), cv_str_of(name.data + 1, name.size - 1));
    while (name.size <= PB_MAX_NAME) {
        const struct declared *found = in_scope(l, scope, name);
        if (scope.size == 0 || (found && (found->message || found->enumeration)))
            return found;
        size_t last = pb_short_name(scope).size;
        scope.size -= last + (last < scope.size);
    }
    return NULL;
}

static cv_status resolve_type(struct linker *l, const cv_pb_message *message,
                              struct pb_field *field) {
    const struct declared *found = resolve(l, message->full_name, field->type_name);
    if (found && found->message) {
        field->message = found->message;
        field->type = field->type == PB_GROUP ? PB_GROUP : PB_MESSAGE;
    } else if (found && found->enumeration) {
        field->enumeration = found->enumeration;
        field->type = PB_ENUM;
    } else if (l->missing.data) {
        cv_fail(l->err, CV_ERR_DATA,
                "type \"%.*s\" is not declared, and the import \"%.*s\" was not found",
                CV_STR_ARG(field->type_name), CV_STR_ARG(l->missing));
        return cv_hint(l->err, "In a registry, list each import among the schema's references. "
                               "With schema.file, put it in that file's folder or one above.");
    } else {
        return cv_fail(l->err, CV_ERR_DATA, "type \"%.*s\" is not declared",
                       CV_STR_ARG(field->type_name));
    }
    return CV_OK;
}

/* Defaults. */

static bool read_integer(cv_str text, enum pb_type type, int64_t *number) {
    bool negative = cv_str_starts_with(text, "-");
    uint64_t magnitude;
    if (!pb_read_unsigned(cv_str_of(text.data + negative, text.size - negative), &magnitude))
        return false;
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    if (type == PB_UINT32 || type == PB_FIXED32)
        return !negative && magnitude <= UINT32_MAX;
    if (type == PB_UINT64 || type == PB_FIXED64)
        return !negative;
    return magnitude <=
           (uint64_t)(pb_types[type].connect == CV_INT32 ? INT32_MAX : INT64_MAX) + negative;
}

/* `text` has a NUL after it. */
static bool read_real(cv_str text, enum pb_type type, double *real) {
    int64_t integer; /* Which may be octal. */
    char *end;
    *real = strtod(text.data, &end);
    if (read_integer(text, PB_INT64, &integer) && integer != 0)
        *real = (double)integer;
    if (type == PB_FLOAT)
        *real = (float)*real;
    return text.size > 0 && end == text.data + text.size;
}

static bool set_fallback(struct pb_field *field) {
    cv_str text = field->default_text;
    cv_value *value = &field->fallback;
    const struct pb_symbol *symbol;
    *value = cv_integer(pb_types[field->type].connect, 0);
    switch (field->type) {
    case PB_GROUP:
    case PB_MESSAGE:
        *value = cv_null();
        return true;
    case PB_ENUM:
        symbol = text.data ? pb_symbol_named(field->enumeration, text)
                           : field->enumeration->symbols.items;
        value->as.integer = symbol ? symbol->number : 0;
        return symbol;
    case PB_STRING:
        *value = cv_string(text.data ? text : cv_cstr(""));
        return cv_str_is_utf8(text);
    case PB_BYTES:
        *value = cv_bytes(text.data ? text : cv_cstr(""));
        return true;
    case PB_BOOL:
        value->as.integer = cv_str_is(text, "true");
        return !text.data || value->as.integer || cv_str_is(text, "false");
    case PB_FLOAT:
    case PB_DOUBLE:
        return !text.data || read_real(text, field->type, &value->as.real);
    default:
        return !text.data || read_integer(text, field->type, &value->as.integer);
    }
}

static cv_status link_field(struct linker *l, const cv_pb_message *message,
                            struct pb_field *field) {
    if (field->number < 1 || field->number > PB_MAX_NUMBER)
        return cv_fail(l->err, CV_ERR_DATA, "its number must be from 1 to %d", PB_MAX_NUMBER);
    if (field->oneof && field->label > PB_OPTIONAL)
        return cv_fail(l->err, CV_ERR_DATA,
                       "a member of a oneof cannot be repeated, required or a map");
    if (!pb_types[field->type].name && resolve_type(l, message, field) != CV_OK)
        return CV_ERR_DATA;
    if (!set_fallback(field))
        return cv_fail(l->err, CV_ERR_DATA, "its default does not fit its type");
    uint8_t connect = pb_types[field->type].connect;
    field->packed = field->packed && field->label == PB_REPEATED && connect < CV_STRING;
    return CV_OK;
}

static cv_status link_message(struct linker *l, cv_pb_message *message) {
    if (pb_index_fields(l->arena, message, l->err) != CV_OK)
        return cv_wrap(l->err, "message \"%s\"", message->full_name.data);
    for (size_t i = 0; i < message->fields.count; i++) {
        struct pb_field *field = &message->fields.items[i];
        if (link_field(l, message, field) != CV_OK)
            return cv_wrap(l->err, "field \"%s.%.*s\"", message->full_name.data,
                           CV_STR_ARG(field->name));
    }
    for (size_t i = 0; i < message->messages.count; i++)
        if (link_message(l, message->messages.items[i]) != CV_OK)
            return CV_ERR_DATA;
    return CV_OK;
}

/* Files. */

/* Text that declares anything has a brace or a semicolon, and so is not base64. */
static struct pb_file *read_file(cv_arena *arena, cv_str text, cv_error *err) {
    struct pb_file *file = cv_arena_zero(arena, 1, sizeof *file);
    cv_str bytes;
    cv_status status = cv_read_base64(arena, text, &bytes)
                           ? pb_read_descriptor(arena, bytes, file, err)
                           : pb_parse(arena, text, file, err);
    return status == CV_OK ? file : NULL;
}

static cv_status link_file(struct linker *l, struct pb_file *file);

static cv_status import(struct linker *l, cv_str name) {
    if (cv_cache_get(l->imported, name))
        return CV_OK;
    cv_cache_put(l->imported, name, l);
    cv_str text = {0};
    if (l->importer && l->importer->find(l->importer->context, name, l->arena, &text, l->err))
        return l->err->status;
    text = text.data ? text : cv_pb_known_file(name);
    if (!text.data) {
        l->missing = l->missing.data ? l->missing : name;
        return CV_OK;
    }
    if (l->depth == MAX_IMPORT_DEPTH)
        return cv_fail(l->err, CV_ERR_DATA, "imports are more than %d levels deep", l->depth);
    struct pb_file *file = read_file(l->arena, text, l->err);
    l->depth++;
    cv_status status = file ? link_file(l, file) : CV_ERR_DATA;
    l->depth--;
    return status;
}

static cv_status link_file(struct linker *l, struct pb_file *file) {
    for (size_t i = 0; i < file->imports.count; i++)
        if (import(l, file->imports.items[i]) != CV_OK)
            return cv_wrap(l->err, "import \"%.*s\"", CV_STR_ARG(file->imports.items[i]));
    if (declare_package(l, file) != CV_OK || declare_types(l, file, &file->top) != CV_OK)
        return CV_ERR_DATA;
    return link_message(l, &file->top);
}

cv_status pb_link(cv_arena *arena, struct pb_file *file, const struct pb_importer *importer,
                  cv_error *err) {
    struct linker l = {arena, importer, cv_cache_new(0, NULL), cv_cache_new(0, NULL), .err = err};
    cv_status status = link_file(&l, file);
    cv_cache_free(l.names);
    cv_cache_free(l.imported);
    cv_buffer_free(&l.scratch);
    return status;
}

const struct pb_file *pb_load(cv_arena *arena, cv_str text, const struct pb_importer *importer,
                              cv_error *err) {
    struct pb_file *file = read_file(arena, text, err);
    return file && pb_link(arena, file, importer, err) == CV_OK ? file : NULL;
}
