/* descriptor.c - a file from its FileDescriptorProto, which some clients register in place of text
 * and some registries serve as it came. The numbers are those of descriptor.proto. */
#include "lexer.h"
#include "proto.h"
#include "wire.h"

#define SIZED(number) ((number) << 3 | WIRE_SIZED)
#define VARINT(number) ((number) << 3 | WIRE_VARINT)
#define FIELD_META 1088 /* Confluent's extension of FieldOptions. */

struct reader {
    cv_arena *arena;
    bool proto3;
    const char *fault;
};

/* Gives the next item's tag, or 0 when there is none. */
static uint32_t next(struct reader *r, struct wire *in, struct wire_item *item) {
    if (!r->fault && wire_next(in, item))
        return item->number << 3 | item->type;
    r->fault = r->fault ? r->fault : in->fault;
    return 0;
}

/* The last item with this tag; zeroed if there is none. */
static struct wire_item find(struct reader *r, cv_str bytes, uint32_t wanted) {
    struct wire in = wire_of(bytes);
    struct wire_item item, found = {0};
    for (uint32_t tag; (tag = next(r, &in, &item));)
        if (tag == wanted)
            found = item;
    return found;
}

static cv_str find_name(struct reader *r, cv_str bytes) {
    cv_str name = find(r, bytes, SIZED(1)).bytes;
    if (!pb_is_identifier(name) && !r->fault)
        r->fault = "a name is not valid";
    return name;
}

static void read_field_options(struct reader *r, cv_str options, struct pb_field *field) {
    struct wire_item item = find(r, options, VARINT(2));
    field->packed = item.number ? item.bits != 0 : r->proto3;
    struct wire in = wire_of(find(r, options, SIZED(FIELD_META)).bytes);
    for (uint32_t tag; (tag = next(r, &in, &item));)
        if (tag == SIZED(2))
            pb_set_param(field, find(r, item.bytes, SIZED(1)).bytes,
                         find(r, item.bytes, SIZED(2)).bytes);
}

static void read_default(struct reader *r, cv_str text, struct pb_field *field) {
    cv_buffer bytes = {0};
    if (text.data && field->type == PB_BYTES) {
        if (!pb_unescape(text, &bytes))
            r->fault = "a default has an invalid escape";
        text = cv_buffer_str(&bytes);
    }
    field->default_text = cv_str_copy(r->arena, text);
    cv_buffer_free(&bytes);
}

static void read_field(struct reader *r, cv_str bytes, struct pb_field *field) {
    uint64_t label = find(r, bytes, VARINT(4)).bits, type = find(r, bytes, VARINT(5)).bits;
    if (label > PB_REPEATED || type > PB_SINT64) {
        r->fault = "a field has an unknown label or type";
        return;
    }
    field->name = find_name(r, bytes);
    field->number = (int32_t)find(r, bytes, VARINT(3)).bits;
    field->type = type == PB_MESSAGE || type == PB_ENUM ? PB_NAMED : type;
    field->type_name = find(r, bytes, SIZED(6)).bytes;
    /* proto3's `optional` is kept as a oneof of one, and any other singular field as optional. */
    bool keyword = find(r, bytes, VARINT(17)).bits;
    struct wire_item oneof = find(r, bytes, VARINT(9));
    if (oneof.number && !keyword)
        field->oneof = (size_t)(uint32_t)oneof.bits + 1;
    bool implied = label == PB_OPTIONAL && !keyword && (r->proto3 || field->oneof);
    field->label = implied ? PB_UNLABELLED : label;
    read_default(r, find(r, bytes, SIZED(7)).bytes, field);
    read_field_options(r, find(r, bytes, SIZED(8)).bytes, field);
}

static void read_enum(struct reader *r, cv_str bytes, cv_pb_message *parent) {
    struct pb_enum *enumeration = pb_add_enum(r->arena, parent, find_name(r, bytes));
    struct wire in = wire_of(bytes);
    struct wire_item item;
    for (uint32_t tag; (tag = next(r, &in, &item));) {
        if (tag != SIZED(2))
            continue;
        struct pb_symbol *symbol = PB_ADD(r->arena, enumeration->symbols);
        symbol->name = symbol->text = find_name(r, item.bytes);
        symbol->number = (int32_t)find(r, item.bytes, VARINT(2)).bits;
    }
}

/* The oneofs that stand for `optional` come last, and have been left without members. */
static void drop_unused_oneofs(struct reader *r, cv_pb_message *message) {
    size_t used = 0;
    for (size_t i = 0; i < message->fields.count; i++)
        if (message->fields.items[i].oneof > used)
            used = message->fields.items[i].oneof;
    if (used > message->oneofs.count)
        r->fault = "a field is in a oneof that is not declared";
    else
        message->oneofs.count = used;
}

static void read_message(struct reader *r, cv_str bytes, cv_pb_message *parent, int depth) {
    cv_pb_message *message = pb_add_message(r->arena, parent, find_name(r, bytes));
    if (depth > PB_MAX_NESTING)
        r->fault = "messages are nested too deeply";
    struct wire in = wire_of(bytes);
    struct wire_item item;
    for (uint32_t tag; (tag = next(r, &in, &item));) {
        if (tag == SIZED(2))
            read_field(r, item.bytes, PB_ADD(r->arena, message->fields));
        else if (tag == SIZED(3))
            read_message(r, item.bytes, message, depth + 1);
        else if (tag == SIZED(4))
            read_enum(r, item.bytes, message);
        else if (tag == SIZED(7))
            message->map_entry = find(r, item.bytes, VARINT(7)).bits;
        else if (tag == SIZED(8))
            *PB_ADD(r->arena, message->oneofs) = find_name(r, item.bytes);
    }
    if (!r->fault)
        drop_unused_oneofs(r, message);
}

cv_status pb_read_descriptor(cv_arena *arena, cv_str bytes, struct pb_file *file, cv_error *err) {
    struct reader r = {.arena = arena};
    cv_str syntax = find(&r, bytes, SIZED(12)).bytes;
    r.proto3 = file->proto3 = cv_str_is(syntax, "proto3");
    if (syntax.size > 0 && !r.proto3 && !cv_str_is(syntax, "proto2"))
        r.fault = "editions are not supported, only proto2 and proto3";
    struct wire in = wire_of(bytes);
    struct wire_item item;
    for (uint32_t tag; (tag = next(&r, &in, &item));) {
        if (tag == SIZED(2))
            file->top.name = item.bytes;
        else if (tag == SIZED(3))
            *PB_ADD(arena, file->imports) = item.bytes;
        else if (tag == SIZED(4))
            read_message(&r, item.bytes, &file->top, 1);
        else if (tag == SIZED(5))
            read_enum(&r, item.bytes, &file->top);
    }
    if (!r.fault && !cv_str_is_utf8(file->top.name))
        r.fault = "the package is not UTF-8";
    if (r.fault)
        return cv_fail(err, CV_ERR_DATA, "read as a descriptor in base64: %s", r.fault);
    return CV_OK;
}
