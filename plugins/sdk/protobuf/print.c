/* print.c - the text of a generated file. Some registries compare it byte for byte. */
#include "proto.h"

#define LINE(out, depth, format, ...)                                                              \
    cv_buffer_printf(out, "%*s" format, 2 * (depth), "", __VA_ARGS__)

static void print_param(cv_buffer *out, int depth, const char *key, cv_str value, bool last) {
    LINE(out, depth, "%s\n", "{");
    /* Confluent keeps each pair in a hash map, whose order shows. */
    if (strcmp(key, "connect.type") == 0) {
        LINE(out, depth + 1, "key: \"%s\",\n", key);
        LINE(out, depth + 1, "value: \"%.*s\"\n", CV_STR_ARG(value));
    } else {
        LINE(out, depth + 1, "value: \"%.*s\",\n", CV_STR_ARG(value));
        LINE(out, depth + 1, "key: \"%s\"\n", key);
    }
    LINE(out, depth, "}%s\n", last ? "" : ",");
}

static void print_field(cv_buffer *out, int depth, const struct pb_field *field) {
    static const char *const labels[] = {"", "optional ", "required ", "repeated "};
    LINE(out, depth, "%s%.*s %.*s = %d", labels[field->label], CV_STR_ARG(field->type_name),
         CV_STR_ARG(field->name), (int)field->number);
    if (field->connect_type.data || field->scale.data) {
        cv_buffer_add_cstr(out, " [(confluent.field_meta) = {\n");
        LINE(out, depth + 1, "%s\n", "params: [");
        if (field->precision.data)
            print_param(out, depth + 2, "precision", field->precision, false);
        if (field->scale.data)
            print_param(out, depth + 2, "scale", field->scale, true);
        else
            print_param(out, depth + 2, "connect.type", field->connect_type, true);
        LINE(out, depth + 1, "%s\n", "]");
        LINE(out, depth, "%s", "}]");
    }
    cv_buffer_add_cstr(out, ";\n");
}

/* Each kind of declaration in a message starts with a line break. */
static void print_fields(cv_buffer *out, int depth, const cv_pb_message *message) {
    const struct pb_field *fields = message->fields.items;
    size_t count = message->fields.count;
    for (size_t i = 0, printed = 0; i < count; i++) {
        if (fields[i].oneof)
            continue;
        cv_buffer_add_cstr(out, printed++ ? "" : "\n");
        print_field(out, depth, &fields[i]);
    }
    /* The members of a generated oneof are next to one another. */
    for (size_t i = 0, printed = 0; i < count; i++) {
        size_t oneof = fields[i].oneof;
        if (!oneof)
            continue;
        if (i == 0 || fields[i - 1].oneof != oneof) {
            cv_buffer_add_cstr(out, printed++ ? "" : "\n");
            LINE(out, depth, "oneof %.*s {\n", CV_STR_ARG(message->oneofs.items[oneof - 1]));
        }
        print_field(out, depth + 1, &fields[i]);
        if (i + 1 == count || fields[i + 1].oneof != oneof)
            LINE(out, depth, "%s\n", "}");
    }
}

static void print_enum(cv_buffer *out, int depth, const struct pb_enum *enumeration) {
    LINE(out, depth, "enum %.*s {\n", CV_STR_ARG(enumeration->name));
    for (size_t i = 0; i < enumeration->symbols.count; i++) {
        const struct pb_symbol *symbol = &enumeration->symbols.items[i];
        LINE(out, depth + 1, "%.*s = %d;\n", CV_STR_ARG(symbol->name), symbol->number);
    }
    LINE(out, depth, "%s\n", "}");
}

static void print_types(cv_buffer *out, int depth, const cv_pb_message *parent) {
    for (size_t i = 0; i < parent->messages.count; i++) {
        const cv_pb_message *message = parent->messages.items[i];
        cv_buffer_add_cstr(out, i ? "" : "\n");
        LINE(out, depth, "message %.*s {", CV_STR_ARG(message->name));
        print_fields(out, depth + 1, message);
        print_types(out, depth + 1, message);
        LINE(out, message->fields.count ? depth : 0, "%s\n", "}");
    }
    for (size_t i = 0; i < parent->enums.count; i++) {
        cv_buffer_add_cstr(out, i ? "" : "\n");
        print_enum(out, depth, parent->enums.items[i]);
    }
}

void pb_print(const struct pb_file *file, cv_buffer *out) {
    cv_buffer_add_cstr(out, "syntax = \"proto3\";\n");
    if (file->top.name.size > 0)
        cv_buffer_printf(out, "package %.*s;\n", CV_STR_ARG(file->top.name));
    for (size_t i = 0; i < file->imports.count; i++)
        cv_buffer_printf(out, "%simport \"%.*s\";\n", i ? "" : "\n",
                         CV_STR_ARG(file->imports.items[i]));
    print_types(out, 0, &file->top);
}
