/* from_connect.c - the JSON Schema text for a Connect schema.
 *
 * The order of keys counts in the registry, so all of it is Java's: keywords as its library prints
 * them, and properties, symbols and parameters as a HashMap gives them back. */
#include "codec.h"

#include <ctype.h>
#include <culvert/text.h>

#define MAX_TEXT ((size_t)32 << 20)
#define NO_INDEX (-1)

struct printer {
    cv_js_codec *codec;
    cv_arena *arena;
    cv_buffer *out;
    cv_buffer pointer; /* To the subschema being printed. */
    cv_cache *places;  /* Pointers to recursive schemas. */
    cv_cache *ids;     /* The struct that first had each id parameter. */
    cv_error *err;
};

static bool print_schema(struct printer *, const cv_schema *, ptrdiff_t index, bool nullable);

static void add(struct printer *self, const char *text) { cv_buffer_add_cstr(self->out, text); }

static void separate(struct printer *self) {
    char last = self->out->data[self->out->size - 1];
    add(self, last == '{' || last == '[' ? "" : ",");
}

static void add_name(struct printer *self, cv_str name) {
    separate(self);
    cv_json_write_string(self->out, name);
    add(self, ":");
}

static void add_key(struct printer *self, const char *key) { add_name(self, cv_cstr(key)); }

static void add_text(struct printer *self, const char *key, cv_str text) {
    if (!text.data)
        return;
    add_key(self, key);
    cv_json_write_string(self->out, text);
}

static void add_number(struct printer *self, const char *key, bool present, int64_t number) {
    if (!present)
        return;
    add_key(self, key);
    cv_write_int64(self->out, number);
}

static void add_index(struct printer *self, ptrdiff_t index) {
    add_number(self, "connect.index", index != NO_INDEX, index);
}

/* Prints a subschema that lies `steps` further along the pointer. */
static bool print_at(struct printer *self, cv_str steps, const cv_schema *schema, ptrdiff_t index,
                     bool nullable) {
    size_t size = self->pointer.size;
    cv_buffer_add(&self->pointer, steps);
    bool printed = print_schema(self, schema, index, nullable);
    self->pointer.size = size;
    return printed;
}

static bool print_property(struct printer *self, cv_str name, const cv_schema *schema,
                           ptrdiff_t index) {
    size_t size = self->pointer.size;
    add_name(self, name);
    cv_buffer_add_cstr(&self->pointer, "/properties/");
    for (size_t i = 0; schema->recursive && i < name.size; i++) {
        uint8_t c = (uint8_t)name.data[i];
        if (c == '~' || c == '/')
            cv_buffer_add_cstr(&self->pointer, c == '~' ? "~0" : "~1");
        else if (isalnum(c) || c == '_' || c == '-' || c == '.')
            cv_buffer_add_byte(&self->pointer, (char)c);
        else
            cv_buffer_printf(&self->pointer, "%%%02X", c);
    }
    bool printed = print_schema(self, schema, index, schema->optional);
    self->pointer.size = size;
    return printed;
}

/* A default's number loses the zeros that end its fraction, and is then printed as a decimal. */
static void print_default_number(struct printer *self, cv_str text) {
    if (memchr(text.data, '.', text.size) && !memchr(text.data, 'E', text.size)) {
        while (text.data[text.size - 1] == '0')
            text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    cv_value decimal;
    if (cv_read_decimal(self->arena, text, &decimal))
        cv_write_decimal(self->out, decimal);
    else
        cv_buffer_add(self->out, text);
}

static void print_tree(struct printer *self, cv_value tree) {
    bool object = tree.type == CV_MAP;
    cv_error unused;
    if (tree.type == TREE_NUMBER)
        print_default_number(self, cv_value_str(tree));
    else if (tree.type < CV_ARRAY)
        cv_json_write(self->codec->writer, NULL, tree, self->out, &unused);
    if (tree.type < CV_ARRAY)
        return;
    add(self, object ? "{" : "[");
    for (size_t i = 0; i < tree.size; i++) {
        if (object)
            add_name(self, tree_name(tree, i));
        else
            separate(self);
        print_tree(self, object ? *tree_member(tree, i) : tree.as.items[i]);
    }
    add(self, object ? "}" : "]");
}

static bool print_default(struct printer *self, const cv_schema *schema) {
    if (schema->default_value.type == CV_NULL)
        return true;
    cv_buffer text = {0};
    cv_value tree;
    cv_arena *arena = cv_arena_new();
    bool made = codec_to_text(self->codec, shape_compile(schema, arena), schema->default_value,
                              &text, self->err) == CV_OK &&
                cv_json_read(self->codec->trees, NULL, cv_buffer_str(&text), arena, &tree,
                             self->err) == CV_OK;
    if (made) {
        add_key(self, "default");
        print_tree(self, tree);
    }
    cv_arena_free(arena);
    cv_buffer_free(&text);
    return made;
}

static void print_symbols(struct printer *self, cv_list symbols) {
    cv_value *pairs = cv_arena_zero(self->arena, 2 * symbols.count, sizeof *pairs);
    for (size_t i = 0; i < symbols.count; i++)
        pairs[2 * i] =
            cv_str_is(symbols.items[i], NULL_SYMBOL) ? cv_null() : cv_string(symbols.items[i]);
    cv_value set = cv_hash_map(pairs, symbols.count, 16);
    for (size_t i = 0; i < set.size; i++)
        pairs[i] = pairs[2 * i];
    add_key(self, "enum");
    print_tree(self, cv_container(CV_ARRAY, pairs, set.size));
}

static void print_parameters(struct printer *self, const cv_schema *schema) {
    cv_value *pairs = cv_values_new(self->arena, 2 * schema->parameter_count);
    size_t count = 0;
    for (size_t i = 0; i < schema->parameter_count; i++) {
        if (cv_str_starts_with(schema->parameters[i].name, OWN_PREFIX))
            continue;
        pairs[2 * count] = cv_string(schema->parameters[i].name);
        pairs[2 * count++ + 1] = cv_string(schema->parameters[i].value);
    }
    if (count == 0)
        return;
    /* Java copies them once more, into a table that is only as large as they need. */
    add_key(self, "connect.parameters");
    print_tree(self, cv_hash_map(pairs, cv_hash_map(pairs, count, 16).size, 1));
}

static bool print_properties(struct printer *self, const cv_field *fields, size_t count) {
    if (count == 0)
        return true;
    cv_value *pairs = cv_values_new(self->arena, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = cv_string(fields[i].name);
        pairs[2 * i + 1] = cv_int64((int64_t)i);
    }
    cv_hash_map(pairs, count, 16);
    add(self, ",\"properties\":{");
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t index = pairs[2 * i + 1].as.integer;
        if (!print_property(self, fields[index].name, fields[index].schema, index))
            return false;
    }
    add(self, "}");
    return true;
}

static bool print_contents(struct printer *self, const cv_schema *schema, enum form form) {
    if (form == FORM_ARRAY || form == FORM_OBJECT) {
        const char *steps = form == FORM_ARRAY ? "/items" : "/additionalProperties";
        add_key(self, steps + 1);
        return print_at(self, cv_cstr(steps), schema->values, NO_INDEX, schema->values->optional);
    }
    if (form != FORM_ENTRIES)
        return print_properties(self, schema->fields, schema->field_count);
    cv_field entry[] = {{cv_cstr("key"), schema->keys}, {cv_cstr("value"), schema->values}};
    add(self, ",\"items\":{\"type\":\"object\"");
    cv_buffer_add_cstr(&self->pointer, "/items");
    bool printed = print_properties(self, entry, CV_COUNT(entry));
    self->pointer.size -= strlen("/items");
    add(self, "}");
    return printed;
}

static const char *json_type(const struct printer *self, const cv_schema *schema, enum form form) {
    if (form != FORM_SCALAR)
        return form == FORM_ARRAY || form == FORM_ENTRIES ? "array" : "object";
    if (schema->type <= CV_FLOAT64)
        return schema->type <= CV_INT64 ? "integer" : "number";
    return schema->logical == CV_DECIMAL && self->codec->flags & CV_JS_NUMERIC_DECIMALS ? "number"
                                                                                        : "string";
}

static bool print_typed(struct printer *self, const cv_schema *schema, enum form form, cv_str id,
                        ptrdiff_t index) {
    cv_type type = schema->type;
    cv_list symbols = symbols_of(schema, self->arena);
    if (symbols.items)
        print_symbols(self, symbols);
    else if (type != CV_BOOLEAN)
        add_text(self, "type", cv_cstr(json_type(self, schema, form)));
    if (form == FORM_STRUCT && self->codec->flags & CV_JS_CLOSED_OBJECTS)
        add(self, ",\"additionalProperties\":false");
    add_text(self, "title", schema->name);
    add_text(self, "description", schema->doc);
    if (!print_default(self, schema))
        return false;
    add_text(self, "id", id);
    add_index(self, index);
    add_number(self, "connect.version", schema->has_version, schema->version);
    if ((type >= CV_INT8 && type <= CV_FLOAT64) || type == CV_BYTES || type == CV_MAP)
        add_text(self, "connect.type", cv_cstr(cv_type_name(type)));
    print_parameters(self, schema);
    if (type == CV_BOOLEAN)
        add_text(self, "type", cv_cstr("boolean"));
    return print_contents(self, schema, form);
}

/* A union's branches, or else the schema itself, after any null. */
static bool print_one_of(struct printer *self, const cv_schema *schema, bool is_union,
                         bool nullable) {
    add_key(self, "oneOf");
    add(self, nullable ? "[{\"type\":\"null\"}" : "[");
    for (size_t i = 0; i < (is_union ? schema->field_count : 1); i++) {
        separate(self);
        if (!print_at(self, cv_str_format(self->arena, "/oneOf/%zu", i + nullable),
                      is_union ? schema->fields[i].schema : schema,
                      is_union ? (ptrdiff_t)i : NO_INDEX, false))
            return false;
    }
    add(self, "]");
    return true;
}

/* The pointer to where a recursive schema was first printed, which every draft can follow. */
static cv_str find_place(struct printer *self, const cv_schema *schema, bool nullable) {
    uint64_t key = schema->id * 2 + nullable;
    const char *known = cv_cache_get_id(self->places, key);
    if (!known)
        cv_cache_put_id(self->places, key,
                        (void *)cv_str_copy(self->arena, cv_buffer_str(&self->pointer)).data);
    return cv_cstr(known);
}

/* A transform may have changed one of two structs with the same id. */
static bool same_fields(const cv_schema *a, const cv_schema *b) {
    for (size_t i = 0; a->field_count == b->field_count && i < a->field_count; i++)
        if (a->fields[i].schema != b->fields[i].schema ||
            !cv_str_equal(a->fields[i].name, b->fields[i].name))
            return false;
    return a->field_count == b->field_count;
}

static bool print_keywords(struct printer *self, const cv_schema *schema, ptrdiff_t index,
                           bool nullable) {
    enum form form = form_of(schema);
    cv_str place = schema->recursive && (!nullable || form == FORM_UNION)
                       ? find_place(self, schema, nullable)
                       : cv_cstr(NULL);
    if (place.data || nullable || form == FORM_UNION || form == FORM_VARIANT) {
        add_index(self, index);
        add_text(self, "$ref", place);
        return place.data || (!nullable && form == FORM_VARIANT) ||
               print_one_of(self, schema, form == FORM_UNION, nullable);
    }
    cv_str id = schema->recursive ? cv_cstr(NULL) : cv_schema_parameter(schema, ID_MARK);
    const cv_schema *first = id.data ? cv_cache_get(self->ids, id) : NULL;
    if (first && form == FORM_STRUCT && same_fields(first, schema)) {
        add_text(self, "$ref", id);
        return true;
    }
    if (id.data && !first)
        cv_cache_put(self->ids, id, (void *)schema);
    return print_typed(self, schema, form, first ? cv_cstr(NULL) : id, index);
}

static bool print_schema(struct printer *self, const cv_schema *schema, ptrdiff_t index,
                         bool nullable) {
    /* A struct that is used twice is printed twice, so a small schema can make a vast text. */
    if (self->out->size > MAX_TEXT || cv_arena_used(self->arena) > 4 * MAX_TEXT) {
        cv_fail(self->err, CV_ERR_DATA, "the JSON Schema would be larger than the limit of 32 MiB");
        return false;
    }
    add(self, "{");
    bool printed = print_keywords(self, schema, index, nullable);
    add(self, "}");
    return printed;
}

cv_status cv_js_from_connect(cv_js_codec *codec, const cv_schema *schema, cv_buffer *out,
                             cv_error *err) {
    struct printer self = {codec,
                           cv_arena_new(),
                           out,
                           .places = cv_cache_new(0, NULL),
                           .ids = cv_cache_new(0, NULL),
                           .err = err};
    bool printed = print_at(&self, cv_cstr("#"), schema, NO_INDEX, schema->optional);
    cv_cache_free(self.ids);
    cv_cache_free(self.places);
    cv_buffer_free(&self.pointer);
    cv_arena_free(self.arena);
    return printed ? CV_OK : err->status;
}
