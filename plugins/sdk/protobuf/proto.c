/* proto.c - building a file's declarations, and finding things in them. */
#include "proto.h"
#include "wire.h"
#include <ctype.h>
#include <stdlib.h>

const struct pb_type_info pb_types[] = {
    [PB_NAMED] = {NULL, WIRE_SIZED, CV_NULL},
    [PB_DOUBLE] = {"double", WIRE_64, CV_FLOAT64},
    [PB_FLOAT] = {"float", WIRE_32, CV_FLOAT32},
    [PB_INT64] = {"int64", WIRE_VARINT, CV_INT64},
    [PB_UINT64] = {"uint64", WIRE_VARINT, CV_INT64},
    [PB_INT32] = {"int32", WIRE_VARINT, CV_INT32},
    [PB_FIXED64] = {"fixed64", WIRE_64, CV_INT64},
    [PB_FIXED32] = {"fixed32", WIRE_32, CV_INT64},
    [PB_BOOL] = {"bool", WIRE_VARINT, CV_BOOLEAN},
    [PB_STRING] = {"string", WIRE_SIZED, CV_STRING},
    [PB_GROUP] = {NULL, WIRE_GROUP, CV_STRUCT},
    [PB_MESSAGE] = {NULL, WIRE_SIZED, CV_STRUCT},
    [PB_BYTES] = {"bytes", WIRE_SIZED, CV_BYTES},
    [PB_UINT32] = {"uint32", WIRE_VARINT, CV_INT64},
    [PB_ENUM] = {NULL, WIRE_VARINT, CV_INT32},
    [PB_SFIXED32] = {"sfixed32", WIRE_32, CV_INT32},
    [PB_SFIXED64] = {"sfixed64", WIRE_64, CV_INT64},
    [PB_SINT32] = {"sint32", WIRE_VARINT, CV_INT32},
    [PB_SINT64] = {"sint64", WIRE_VARINT, CV_INT64},
};

/* A list is full whenever its count is a power of two. */
void *pb_grow(cv_arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *larger = cv_arena_zero(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

cv_pb_message *pb_add_message(cv_arena *arena, cv_pb_message *parent, cv_str name) {
    cv_pb_message *message = cv_arena_zero(arena, 1, sizeof *message);
    message->name = name;
    return *PB_ADD(arena, parent->messages) = message; /* NOLINT(bugprone-sizeof-expression) */
}

struct pb_enum *pb_add_enum(cv_arena *arena, cv_pb_message *parent, cv_str name) {
    struct pb_enum *enumeration = cv_arena_zero(arena, 1, sizeof *enumeration);
    enumeration->name = name;
    return *PB_ADD(arena, parent->enums) = enumeration; /* NOLINT(bugprone-sizeof-expression) */
}

/* Names. */

enum pb_type pb_scalar_named(cv_str name) {
    for (size_t type = 0; type < CV_COUNT(pb_types); type++)
        if (pb_types[type].name && cv_str_is(name, pb_types[type].name))
            return type;
    return PB_NAMED;
}

bool pb_is_identifier(cv_str name) {
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = name.data[i];
        if (c != '_' && !isalpha(c) && (i == 0 || !isdigit(c)))
            return false;
    }
    return name.size > 0;
}

cv_str pb_short_name(cv_str name) {
    const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    return dot ? cv_str_of(dot + 1, name.data + name.size - dot - 1) : name;
}

cv_str pb_entry_name(cv_arena *arena, cv_str name) {
    if (name.size > 0 && memchr(name.data, '_', name.size)) {
        char *start = cv_arena_alloc(arena, name.size), *out = start;
        for (size_t i = 0; i < name.size; i++) {
            unsigned char c = name.data[i];
            if (c != '_')
                *out++ = (char)(i == 0 || name.data[i - 1] == '_' ? toupper(c) : tolower(c));
        }
        name = cv_str_of(start, out - start);
    }
    return cv_str_concat(arena, name, cv_cstr("Entry"));
}

/* Sorted tables. Each holds pointers, and is searched with a pointer to an example. */

typedef int compare_fn(const void *, const void *);

#define FIELD(entry) (*(const struct pb_field *const *)(entry))
#define SYMBOL(entry) (*(const struct pb_symbol *const *)(entry))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_text(cv_str a, cv_str b) {
    return a.size != b.size || a.size == 0 ? ORDER(a.size, b.size) : memcmp(a.data, b.data, a.size);
}
static int by_field_name(const void *a, const void *b) {
    return compare_text(FIELD(a)->name, FIELD(b)->name);
}
static int by_field_number(const void *a, const void *b) {
    return ORDER(FIELD(a)->number, FIELD(b)->number);
}
static int by_symbol_text(const void *a, const void *b) {
    return compare_text(SYMBOL(a)->text, SYMBOL(b)->text);
}
static int by_symbol_number(const void *a, const void *b) {
    return ORDER(SYMBOL(a)->number, SYMBOL(b)->number);
}

static void *sorted(cv_arena *arena, const void *items, size_t count, size_t size,
                    compare_fn *compare) {
    const void **table = cv_arena_alloc(arena, count * sizeof *table);
    for (size_t i = 0; i < count; i++)
        table[i] = (const char *)items + i * size;
    qsort(table, count, sizeof *table, compare);
    return table;
}

static const void *search(const void *example, const void *table, size_t count,
                          compare_fn *compare) {
    const void *const *entry = bsearch(&example, table, count, sizeof example, compare);
    return entry ? *entry : NULL;
}

cv_status pb_index_fields(cv_arena *arena, cv_pb_message *message, cv_error *err) {
    const struct pb_field *fields = message->fields.items;
    size_t count = message->fields.count;
    const struct pb_field **names = sorted(arena, fields, count, sizeof *fields, by_field_name);
    const struct pb_field **numbers = sorted(arena, fields, count, sizeof *fields, by_field_number);
    message->by_name = names;
    message->by_number = numbers;
    for (size_t i = 1; i < count; i++) {
        if (cv_str_equal(names[i - 1]->name, names[i]->name))
            return cv_fail(err, CV_ERR_DATA, "two fields are named \"%.*s\"",
                           CV_STR_ARG(names[i]->name));
        if (numbers[i - 1]->number == numbers[i]->number)
            return cv_fail(err, CV_ERR_DATA, "fields \"%.*s\" and \"%.*s\" have the same number",
                           CV_STR_ARG(numbers[i - 1]->name), CV_STR_ARG(numbers[i]->name));
    }
    return CV_OK;
}

cv_status pb_index_symbols(cv_arena *arena, struct pb_enum *enumeration, cv_error *err) {
    const struct pb_symbol *all = enumeration->symbols.items;
    size_t count = enumeration->symbols.count;
    if (count == 0)
        return cv_fail(err, CV_ERR_DATA, "it has no values");
    const struct pb_symbol **texts = sorted(arena, all, count, sizeof *all, by_symbol_text);
    const struct pb_symbol **numbers = sorted(arena, all, count, sizeof *all, by_symbol_number);
    enumeration->by_text = texts;
    enumeration->by_number = numbers;
    for (size_t i = 1; i < count; i++) {
        if (cv_str_equal(texts[i - 1]->text, texts[i]->text))
            return cv_fail(err, CV_ERR_DATA, "two values are named \"%.*s\"",
                           CV_STR_ARG(texts[i]->text));
        if (numbers[i - 1]->number == numbers[i]->number && numbers[i - 1] < numbers[i])
            numbers[i] = numbers[i - 1];
    }
    /* Each run of aliases now ends with the one declared first, which takes the others' places. */
    for (size_t i = count - 1; i > 0; i--)
        if (numbers[i - 1]->number == numbers[i]->number)
            numbers[i - 1] = numbers[i];
    return CV_OK;
}

const struct pb_field *pb_field_named(const cv_pb_message *message, cv_str name) {
    struct pb_field example = {.name = name};
    return search(&example, message->by_name, message->fields.count, by_field_name);
}

const struct pb_field *pb_field_numbered(const cv_pb_message *message, int64_t number) {
    struct pb_field example = {.number = number};
    return search(&example, message->by_number, message->fields.count, by_field_number);
}

const struct pb_symbol *pb_symbol_named(const struct pb_enum *enumeration, cv_str text) {
    struct pb_symbol example = {.text = text};
    return search(&example, enumeration->by_text, enumeration->symbols.count, by_symbol_text);
}

const struct pb_symbol *pb_symbol_numbered(const struct pb_enum *enumeration, int32_t number) {
    size_t count = enumeration->symbols.count;
    if ((size_t)number < count && enumeration->by_number[number]->number == number)
        return enumeration->by_number[number];
    struct pb_symbol example = {.number = number};
    return search(&example, enumeration->by_number, count, by_symbol_number);
}

/* Messages. */

const cv_pb_message *pb_message_at(const struct pb_file *file, const int32_t *indexes,
                                   size_t count) {
    const cv_pb_message *found = &file->top;
    for (size_t level = 0; level < count && found; level++) {
        const cv_pb_message *parent = found;
        found = NULL;
        for (size_t i = 0; i < parent->messages.count && !found; i++)
            if (parent->messages.items[i]->index == indexes[level])
                found = parent->messages.items[i];
    }
    return found;
}

struct best_match {
    const cv_pb_message *message; /* NULL if several have that rank. */
    int rank;                     /* 0 for the full name, or else the depth. */
};

static void look_for(const cv_pb_message *parent, cv_str name, int depth, struct best_match *best) {
    for (size_t i = 0; i < parent->messages.count; i++) {
        const cv_pb_message *message = parent->messages.items[i];
        int rank = cv_str_equal(message->full_name, name) ? 0 : depth;
        if (!message->implicit && rank <= best->rank &&
            cv_str_equal(message->name, pb_short_name(name)))
            *best = (struct best_match){rank < best->rank ? message : NULL, rank};
        look_for(message, name, depth + 1, best);
    }
}

const cv_pb_message *pb_message_named(const struct pb_file *file, cv_str name) {
    struct best_match best = {NULL, INT32_MAX};
    look_for(&file->top, name, 1, &best);
    return best.message;
}

bool pb_is_map(const struct pb_field *field) {
    const cv_pb_message *entry = field->message;
    if (field->label != PB_REPEATED || field->type != PB_MESSAGE || entry->fields.count != 2)
        return false;
    const struct pb_field *key = &entry->fields.items[0], *value = key + 1;
    return cv_str_ends_with(entry->name, "Entry") && cv_str_is(key->name, "key") &&
           cv_str_is(value->name, "value") && key->label != PB_REPEATED &&
           value->label != PB_REPEATED && !key->oneof && !value->oneof;
}
