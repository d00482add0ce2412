/* parse.c - the grammar of proto2 and proto3. What no record depends on is read and dropped. */
#include "lexer.h"
#include "proto.h"
#include <ctype.h>

struct parser {
    struct lexer lexer;
    cv_arena *arena;
    struct pb_file *file;
    cv_buffer scratch;
    int depth;
};

static bool accept(struct parser *p, const char *text) { return lex_accept(&p->lexer, text); }
static void expect(struct parser *p, const char *text) { lex_expect(&p->lexer, text); }
static bool at(const struct parser *p, const char *text) { return cv_str_is(p->lexer.text, text); }

/* Whether a block has another statement. Passes empty ones, and the closing brace. */
static bool in_block(struct parser *p) {
    while (accept(p, ";"))
        continue;
    if (p->lexer.token != TOKEN_END)
        return !accept(p, "}");
    lex_fail_expecting(&p->lexer, "\"}\"");
    return false;
}

static cv_str take(struct parser *p, enum token token, const char *wanted) {
    if (p->lexer.token != token)
        lex_fail_expecting(&p->lexer, wanted);
    return lex_take(&p->lexer);
}

static cv_str take_name(struct parser *p) { return take(p, TOKEN_WORD, "a name"); }

static cv_str take_scratch(struct parser *p) {
    cv_str text = cv_str_copy(p->arena, cv_buffer_str(&p->scratch));
    p->scratch.size = 0;
    return text;
}

/* Confluent names packages after topics and servers, so dashes and digits may be anywhere. */
static cv_str take_dotted_name(struct parser *p) {
    for (bool after_word = false;;) {
        bool word = p->lexer.token == TOKEN_WORD || p->lexer.token == TOKEN_NUMBER;
        bool joins = at(p, "-") || cv_str_starts_with(p->lexer.text, ".");
        if (!joins && (!word || after_word))
            break;
        after_word = word && !cv_str_ends_with(p->lexer.text, ".");
        cv_buffer_add(&p->scratch, lex_take(&p->lexer));
    }
    if (p->scratch.size == 0)
        lex_fail_expecting(&p->lexer, "a name");
    return take_scratch(p);
}

/* Strings that follow one another are one. */
static cv_str take_string(struct parser *p) {
    do {
        cv_str text = take(p, TOKEN_STRING, "a string");
        if (text.size >= 2 && !pb_unescape(cv_str_of(text.data + 1, text.size - 2), &p->scratch))
            lex_fail(&p->lexer, "a string has an invalid escape");
    } while (p->lexer.token == TOKEN_STRING);
    return take_scratch(p);
}

static int32_t take_integer(struct parser *p) {
    bool negative = accept(p, "-");
    uint64_t magnitude = 0;
    if (p->lexer.token != TOKEN_NUMBER || !pb_read_unsigned(p->lexer.text, &magnitude) ||
        magnitude > (uint64_t)INT32_MAX + negative)
        lex_fail_expecting(&p->lexer, "a 32-bit integer");
    lex_take(&p->lexer);
    return (int32_t)(negative ? 0 - magnitude : magnitude);
}

/* Options. */

void pb_set_param(struct pb_field *field, cv_str key, cv_str value) {
    if (cv_str_is(key, "connect.type"))
        field->connect_type = value;
    else if (cv_str_is(key, "precision"))
        field->precision = value;
    else if (cv_str_is(key, "scale"))
        field->scale = value;
}

/* Passes what is in braces. Each pair of `key` and `value` in it is a param of `field`, if any. */
static void parse_braces(struct parser *p, struct pb_field *field) {
    cv_str key = {0}, value = {0};
    expect(p, "{");
    for (size_t open = 1; open > 0 && !p->lexer.failed;) {
        if (p->lexer.token == TOKEN_END)
            lex_fail_expecting(&p->lexer, "\"}\"");
        cv_str token = lex_take(&p->lexer);
        open += cv_str_is(token, "{") - cv_str_is(token, "}");
        bool is_key = cv_str_is(token, "key");
        if (field && (is_key || cv_str_is(token, "value")) && accept(p, ":")) {
            *(is_key ? &key : &value) = take_string(p);
        } else if (field && (cv_str_is(token, "}") || cv_str_is(token, ">"))) {
            pb_set_param(field, key, value);
            key = value = cv_cstr(NULL);
        }
    }
}

/* Gives the first part of the name, without any parentheses. */
static cv_str take_option_name(struct parser *p, bool *custom) {
    cv_str first = {0};
    *custom = at(p, "(");
    do {
        bool enclosed = accept(p, "(");
        cv_str part = enclosed ? take_dotted_name(p) : take_name(p);
        if (enclosed)
            expect(p, ")");
        first = first.data ? first : part;
    } while (accept(p, "."));
    return first;
}

static cv_str take_constant(struct parser *p) {
    if (p->lexer.token == TOKEN_STRING)
        return take_string(p);
    cv_str sign = cv_cstr(accept(p, "-") ? "-" : "");
    accept(p, "+");
    if (p->lexer.token == TOKEN_WORD)
        return cv_str_concat(p->arena, sign, take_dotted_name(p));
    return cv_str_concat(p->arena, sign, take(p, TOKEN_NUMBER, "a value"));
}

/* Reads `name = value` for a message or a field, either of which may be NULL. */
static void parse_option(struct parser *p, cv_pb_message *message, struct pb_field *field) {
    bool custom;
    cv_str name = take_option_name(p, &custom);
    expect(p, "=");
    if (at(p, "{")) {
        bool meta =
            cv_str_is(name, "confluent.field_meta") || cv_str_is(name, ".confluent.field_meta");
        parse_braces(p, meta ? field : NULL);
        return;
    }
    if (custom && accept(p, "[")) { /* Not for protoc, but a registry prints repeated options so. */
        while (p->lexer.token != TOKEN_END && !accept(p, "]"))
            lex_take(&p->lexer);
        return;
    }
    cv_str value = take_constant(p);
    if (message && !custom && cv_str_is(name, "map_entry"))
        message->map_entry = cv_str_is(value, "true");
    else if (field && !custom && cv_str_is(name, "packed"))
        field->packed = cv_str_is(value, "true");
    else if (field && !custom && cv_str_is(name, "default"))
        field->default_text = value;
}

static bool accept_option(struct parser *p, cv_pb_message *message) {
    if (!accept(p, "option"))
        return false;
    parse_option(p, message, NULL);
    expect(p, ";");
    return true;
}

static void parse_option_list(struct parser *p, struct pb_field *field) {
    if (!accept(p, "["))
        return;
    do
        parse_option(p, NULL, field);
    while (accept(p, ","));
    expect(p, "]");
}

/* Declarations. */

static void parse_ranges(struct parser *p) {
    do {
        if (p->lexer.token == TOKEN_STRING) {
            take_string(p);
            continue;
        }
        take_integer(p);
        if (accept(p, "to") && !accept(p, "max"))
            take_integer(p);
    } while (accept(p, ","));
    parse_option_list(p, NULL);
    expect(p, ";");
}

static void parse_enum(struct parser *p, cv_pb_message *parent) {
    struct pb_enum *enumeration = pb_add_enum(p->arena, parent, take_name(p));
    expect(p, "{");
    while (in_block(p)) {
        if (accept(p, "reserved")) {
            parse_ranges(p);
        } else if (!accept_option(p, NULL)) {
            struct pb_symbol *symbol = PB_ADD(p->arena, enumeration->symbols);
            symbol->name = symbol->text = take_name(p);
            expect(p, "=");
            symbol->number = take_integer(p);
            parse_option_list(p, NULL);
            expect(p, ";");
        }
    }
}

static void set_type(struct pb_field *field, cv_str name) {
    field->type = pb_scalar_named(name);
    field->type_name = name;
}

/* Reads what follows `map<`. The entry is named once its field is. */
static cv_pb_message *parse_entry(struct parser *p, cv_pb_message *parent) {
    cv_pb_message *entry = pb_add_message(p->arena, parent, cv_cstr(""));
    entry->map_entry = entry->implicit = true;
    for (int number = 1; number <= 2; number++) {
        struct pb_field *field = PB_ADD(p->arena, entry->fields);
        field->name = cv_cstr(number == 1 ? "key" : "value");
        field->number = number;
        field->label = p->file->proto3 ? PB_UNLABELLED : PB_OPTIONAL;
        set_type(field, take_dotted_name(p));
        expect(p, number == 1 ? "," : ">");
    }
    return entry;
}

static void parse_message_body(struct parser *p, cv_pb_message *message);

/* A group declares a message, and a field that has its name in lower case. */
static void parse_group(struct parser *p, cv_pb_message *parent, struct pb_field *field) {
    char *lower = cv_arena_alloc(p->arena, field->name.size);
    for (size_t i = 0; i < field->name.size; i++)
        lower[i] = (char)tolower((unsigned char)field->name.data[i]);
    field->type = PB_GROUP;
    field->type_name = field->name;
    field->name.data = lower;
    parse_message_body(p, pb_add_message(p->arena, parent, field->type_name));
}

static struct pb_field parse_field(struct parser *p, cv_pb_message *parent) {
    struct pb_field field = {.packed = p->file->proto3};
    field.label = accept(p, "optional")   ? PB_OPTIONAL
                  : accept(p, "required") ? PB_REQUIRED
                  : accept(p, "repeated") ? PB_REPEATED
                                          : PB_UNLABELLED;
    set_type(&field, take_dotted_name(p));
    bool is_map = !field.label && cv_str_is(field.type_name, "map") && accept(p, "<");
    cv_pb_message *entry = is_map ? parse_entry(p, parent) : NULL;
    field.name = take_name(p);
    expect(p, "=");
    field.number = take_integer(p);
    parse_option_list(p, &field);
    if (entry) {
        field.label = PB_REPEATED;
        field.type_name = entry->name = pb_entry_name(p->arena, field.name);
    }
    if (cv_str_is(field.type_name, "group") && at(p, "{"))
        parse_group(p, parent, &field);
    else
        expect(p, ";");
    return field;
}

static void add_field(struct parser *p, cv_pb_message *message, size_t oneof) {
    struct pb_field field = parse_field(p, message);
    field.oneof = oneof;
    *PB_ADD(p->arena, message->fields) = field;
}

static void parse_oneof(struct parser *p, cv_pb_message *message) {
    *PB_ADD(p->arena, message->oneofs) = take_name(p);
    expect(p, "{");
    while (in_block(p))
        if (!accept_option(p, NULL))
            add_field(p, message, message->oneofs.count);
}

/* Extensions are unknown fields to a reader, but their groups take message indexes. */
static void parse_extend(struct parser *p, cv_pb_message *parent) {
    take_dotted_name(p);
    expect(p, "{");
    while (in_block(p))
        parse_field(p, parent);
}

/* What a file and a message may both have. */
static bool accept_declaration(struct parser *p, cv_pb_message *parent) {
    if (accept(p, "message"))
        parse_message_body(p, pb_add_message(p->arena, parent, take_name(p)));
    else if (accept(p, "enum"))
        parse_enum(p, parent);
    else if (accept(p, "extend"))
        parse_extend(p, parent);
    else
        return accept_option(p, parent);
    return true;
}

static void parse_message_body(struct parser *p, cv_pb_message *message) {
    if (++p->depth > PB_MAX_NESTING)
        lex_fail(&p->lexer, "messages are nested more than 100 levels deep");
    expect(p, "{");
    while (in_block(p)) {
        if (accept(p, "reserved") || accept(p, "extensions"))
            parse_ranges(p);
        else if (accept(p, "oneof"))
            parse_oneof(p, message);
        else if (!accept_declaration(p, message))
            add_field(p, message, 0);
    }
    p->depth--;
}

static void parse_package(struct parser *p) {
    if (p->file->top.name.data)
        lex_fail(&p->lexer, "the file has a package already");
    p->file->top.name = take_dotted_name(p);
    expect(p, ";");
}

static void parse_syntax(struct parser *p) {
    expect(p, "=");
    cv_str syntax = take_string(p);
    p->file->proto3 = cv_str_is(syntax, "proto3");
    if (!p->file->proto3 && !cv_str_is(syntax, "proto2"))
        lex_fail(&p->lexer, "the syntax must be \"proto2\" or \"proto3\"");
    expect(p, ";");
}

static void parse_statement(struct parser *p) {
    if (accept(p, "package")) {
        parse_package(p);
    } else if (accept(p, "import")) {
        if (!accept(p, "public"))
            accept(p, "weak");
        *PB_ADD(p->arena, p->file->imports) = take_string(p);
        expect(p, ";");
    } else if (accept(p, "service")) {
        take_name(p);
        parse_braces(p, NULL);
    } else if (at(p, "edition")) {
        lex_fail(&p->lexer, "editions are not supported, only proto2 and proto3");
    } else if (at(p, "syntax")) {
        lex_fail(&p->lexer, "the syntax must come first");
    } else if (!accept(p, ";") && !accept_declaration(p, &p->file->top)) {
        lex_fail_expecting(&p->lexer, "a .proto statement, such as \"message\" or \"import\"");
    }
}

cv_status pb_parse(cv_arena *arena, cv_str text, struct pb_file *file, cv_error *err) {
    struct parser p = {.arena = arena, .file = file};
    lex_start(&p.lexer, text, err);
    if (accept(&p, "syntax"))
        parse_syntax(&p);
    while (p.lexer.token != TOKEN_END)
        parse_statement(&p);
    cv_buffer_free(&p.scratch);
    return p.lexer.failed ? CV_ERR_DATA : CV_OK;
}
