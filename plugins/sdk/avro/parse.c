/* parse.c - reading an Avro schema's JSON. As in Confluent's converter, the spelling of names and
 * the fit of defaults are not checked here: what a registry holds has to be readable. */
#include "schema.h"
#include <culvert/path.h>

struct parser {
    cv_arena *arena;
    cv_cache *named;    /* By full name. */
    cv_buffer promised; /* Pointers to the types that were used before any definition. */
    cv_path path;
    cv_error *err;
};

#define REFUSE(parser, ...) (cv_fail((parser)->err, CV_ERR_DATA, __VA_ARGS__), NULL)

static const cv_avro_schema *parse_type(struct parser *, json_t *, cv_str space);

static cv_str full_name(struct parser *parser, cv_str name, cv_str space) {
    if (memchr(name.data, '.', name.size))
        return avro_namespace(name).size ? name : avro_short_name(name);
    if (space.size == 0)
        return name;
    return cv_str_concat(parser->arena, cv_str_concat(parser->arena, space, cv_cstr(".")), name);
}

static cv_avro_schema *declare(struct parser *parser, cv_str name) {
    cv_avro_schema *avro = cv_cache_get(parser->named, name);
    if (!avro) {
        avro = avro_new(parser->arena, AVRO_UNDEFINED, 0);
        avro->name = name;
        cv_cache_put(parser->named, name, avro);
    }
    return avro;
}

static const cv_avro_schema *refer(struct parser *parser, cv_str name, cv_str space) {
    cv_str full = full_name(parser, name, space);
    const cv_avro_schema *avro = cv_cache_get(parser->named, full);
    if (!avro)
        avro = cv_cache_get(parser->named, name);
    if (!avro) {
        avro = declare(parser, full);
        cv_buffer_add(&parser->promised, cv_str_of(&avro, sizeof(void *)));
    }
    return avro;
}

static const cv_avro_schema *parse_members(struct parser *parser, cv_avro_schema *avro) {
    bool record = avro->kind == AVRO_RECORD;
    const json_t *list = json_object_get(avro->json, record ? "fields" : "symbols");
    if (!json_is_array(list))
        return REFUSE(parser, "\"%.*s\" has no list of %s", CV_STR_ARG(avro->name),
                      record ? "fields" : "symbols");
    avro->count = json_array_size(list);
    avro->members = cv_arena_zero(parser->arena, avro->count, sizeof *avro->members);
    for (size_t i = 0; i < avro->count; i++) {
        struct avro_member *member = &avro->members[i];
        member->json = json_array_get(list, i);
        member->name = record ? avro_attribute(member->json, "name") : avro_text(member->json);
        if (member->name.size == 0)
            return REFUSE(parser, "%s %zu of \"%.*s\" has no name", record ? "field" : "symbol",
                          i + 1, CV_STR_ARG(avro->name));
        if (!record)
            continue;
        member->type =
            parse_type(parser, json_object_get(member->json, "type"), avro_namespace(avro->name));
        if (!member->type) {
            cv_path_field(&parser->path, member->name);
            return NULL;
        }
    }
    return avro_index(parser->arena, avro, parser->err) == CV_OK ? avro : NULL;
}

static const cv_avro_schema *parse_named(struct parser *parser, enum avro_kind kind, json_t *json,
                                         cv_str space) {
    cv_str name = avro_attribute(json, "name"), own_space = avro_attribute(json, "namespace");
    if (avro_short_name(name).size == 0)
        return REFUSE(parser, "a type \"%s\" has no name", avro_kind_name(kind));
    name = full_name(parser, name, own_space.data ? own_space : space);
    if (avro_kind_named(name) <= AVRO_STRING)
        return REFUSE(parser, "no type may be named \"%.*s\"", CV_STR_ARG(name));
    cv_avro_schema *avro = declare(parser, name);
    if (avro->kind != AVRO_UNDEFINED) /* Two imports may each carry the same type. */
        return json_equal(avro->json, json)
                   ? avro
                   : REFUSE(parser, "\"%.*s\" is defined twice", CV_STR_ARG(name));
    avro->kind = kind;
    avro->json = json;
    if (kind != AVRO_FIXED)
        return parse_members(parser, avro);
    const json_t *size = json_object_get(json, "size");
    avro->count = json_integer_value(size);
    if (!json_is_integer(size) || avro->count > INT32_MAX)
        return REFUSE(parser, "\"%.*s\" has no valid size", CV_STR_ARG(name));
    return avro;
}

static const cv_avro_schema *parse_union(struct parser *parser, const json_t *list, cv_str space) {
    cv_avro_schema *avro = avro_new(parser->arena, AVRO_UNION, json_array_size(list));
    for (size_t i = 0; i < avro->count; i++) {
        const cv_avro_schema *branch = parse_type(parser, json_array_get(list, i), space);
        if (!branch)
            return NULL;
        avro->members[i] = (struct avro_member){branch->name, branch, NULL};
    }
    return avro_index(parser->arena, avro, parser->err) == CV_OK ? avro : NULL;
}

/* The JSON parser has bounded the depth. */
static const cv_avro_schema *parse_type(struct parser *parser, json_t *json, cv_str space) {
    if (json_is_array(json))
        return parse_union(parser, json, space);
    bool bare = json_is_string(json);
    cv_str word = bare ? avro_text(json) : avro_attribute(json, "type");
    if (word.size == 0)
        return REFUSE(parser,
                      "a type must be a name, a list, or an object whose \"type\" is a name");
    enum avro_kind kind = cv_str_is(word, "error") ? AVRO_RECORD : avro_kind_named(word);
    if (kind == AVRO_UNDEFINED || (bare && kind > AVRO_STRING))
        return refer(parser, word, space);
    if (kind >= AVRO_RECORD && kind <= AVRO_FIXED)
        return parse_named(parser, kind, json, space);

    cv_avro_schema *avro = avro_new(parser->arena, kind, 0);
    avro->json = bare ? NULL : json;
    if (kind <= AVRO_STRING)
        return avro;
    const char *key = kind == AVRO_ARRAY ? "items" : "values";
    if (!json_object_get(json, key))
        return REFUSE(parser, "a type \"%s\" has no \"%s\"", avro_kind_name(kind), key);
    avro->items = parse_type(parser, json_object_get(json, key), space);
    return avro->items ? avro : NULL;
}

/* Java's Avro allows comments. They become spaces, so that errors keep their lines. */
static void blank_comments(char *text, size_t size) {
    for (char *at = text, *end = text + size; at < end; at++) {
        if (*at == '"') {
            for (at++; at < end && *at != '"'; at++)
                at += *at == '\\' && at + 1 < end;
        } else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *closer = at[1] == '/' ? "\n" : "*/";
            char *last = memmem(at + 2, end - at - 2, closer, strlen(closer));
            for (last = last ? last + strlen(closer) : end; at < last; at++)
                *at = *at == '\n' ? '\n' : ' ';
            at--;
        }
    }
}

static const cv_avro_schema *parse_text(struct parser *parser, cv_str text) {
    cv_buffer copy = {0};
    cv_buffer_add(&copy, text);
    cv_buffer_cstr(&copy);
    blank_comments(copy.data, copy.size);
    json_error_t fault;
    json_t *json = json_loadb(copy.data, copy.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    cv_buffer_free(&copy);
    if (!json)
        return REFUSE(parser, "it is not JSON: line %d, column %d: %s", fault.line, fault.column,
                      fault.text);
    return parse_type(parser, avro_hold(parser->arena, json), cv_cstr(NULL));
}

static const cv_avro_schema *parse_all(struct parser *parser, cv_str text, cv_list imports) {
    for (size_t i = 0; i < imports.count; i++)
        if (!parse_text(parser, imports.items[i]))
            return NULL;
    const cv_avro_schema *root = parse_text(parser, text);
    const cv_avro_schema **promised = (const cv_avro_schema **)parser->promised.data;
    for (size_t i = 0; root && i < parser->promised.size / sizeof(void *); i++)
        if (promised[i]->kind == AVRO_UNDEFINED)
            return REFUSE(parser, "the type \"%.*s\" is not defined",
                          CV_STR_ARG(promised[i]->name));
    return root;
}

const cv_avro_schema *cv_avro_parse(cv_arena *arena, cv_str text, cv_list imports, cv_error *err) {
    struct parser parser = {arena, cv_cache_new(SIZE_MAX, NULL), .err = err};
    const cv_avro_schema *root = parse_all(&parser, text, imports);
    if (!root) {
        cv_path_report(&parser.path, err);
        cv_wrap(err, "not a valid Avro schema");
    }
    cv_cache_free(parser.named);
    cv_buffer_free(&parser.promised);
    return root;
}
