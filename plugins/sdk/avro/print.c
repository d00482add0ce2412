/* print.c - an Avro schema as Java's Avro prints it. A registry tells schemas apart by this text,
 * so the order of the attributes matters. */
#include "schema.h"
#include <culvert/text.h>

struct printer {
    cv_buffer *out;
    cv_cache *defined; /* By full name. */
    int depth;
};

/* The attributes that have a place of their own; the rest follow in their order. */
static const char *const type_keys[] = {"type",   "name",    "namespace", "doc",
                                        "fields", "symbols", "size",      "items",
                                        "values", "aliases", NULL};
static const char *const field_keys[] = {"name",  "type",    "doc", "default",
                                         "order", "aliases", NULL};

static int append(const char *data, size_t size, void *out) {
    cv_buffer_add(out, cv_str_of(data, size));
    return 0;
}

static void print_string(cv_buffer *out, cv_str text) {
    json_t *string = json_stringn_nocheck(text.data ? text.data : "", text.size);
    json_dump_callback(string, append, out, JSON_ENCODE_ANY);
    json_decref(string);
}

static void print_key(cv_buffer *out, cv_str key) {
    if (out->data[out->size - 1] != '{')
        cv_buffer_add_byte(out, ',');
    print_string(out, key);
    cv_buffer_add_byte(out, ':');
}

static void print_json(cv_buffer *out, json_t *json) {
    const char *key;
    size_t size;
    json_t *item;
    if (json_is_real(json)) {
        cv_write_float64(out, json_real_value(json));
    } else if (json_is_array(json)) {
        cv_buffer_add_byte(out, '[');
        json_array_foreach(json, size, item) {
            cv_buffer_add_cstr(out, size ? "," : "");
            print_json(out, item);
        }
        cv_buffer_add_byte(out, ']');
    } else if (json_is_object(json)) {
        cv_buffer_add_byte(out, '{');
        json_object_keylen_foreach(json, key, size, item) {
            print_key(out, cv_str_of(key, size));
            print_json(out, item);
        }
        cv_buffer_add_byte(out, '}');
    } else {
        json_dump_callback(json, append, out, JSON_ENCODE_ANY);
    }
}

static void print_attribute(cv_buffer *out, const json_t *object, const char *key) {
    if (json_object_get(object, key)) {
        print_key(out, cv_cstr(key));
        print_json(out, json_object_get(object, key));
    }
}

static void print_others(cv_buffer *out, json_t *object, const char *const *placed,
                         bool has_default) {
    const char *key;
    size_t size;
    json_t *value;
    json_object_keylen_foreach(object, key, size, value) {
        const char *const *known = placed;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (*known || (has_default && strcmp(key, "default") == 0))
            continue;
        print_key(out, cv_str_of(key, size));
        print_json(out, value);
    }
}

static bool print_type(struct printer *, const cv_avro_schema *, cv_str space);

static bool print_field(struct printer *printer, const struct avro_member *field, cv_str space) {
    cv_buffer *out = printer->out;
    cv_buffer_add_cstr(out, "{\"name\":");
    print_string(out, field->name);
    print_key(out, cv_cstr("type"));
    if (!print_type(printer, field->type, space))
        return false;
    print_attribute(out, field->json, "doc");
    print_attribute(out, field->json, "default");
    if (!cv_str_is(avro_attribute(field->json, "order"), "ascending"))
        print_attribute(out, field->json, "order");
    print_attribute(out, field->json, "aliases");
    print_others(out, field->json, field_keys, true);
    cv_buffer_add_byte(out, '}');
    return true;
}

static bool print_members(struct printer *printer, const cv_avro_schema *avro, cv_str space) {
    bool printed = true;
    cv_buffer_add_byte(printer->out, '[');
    for (size_t i = 0; i < avro->count && printed; i++) {
        cv_buffer_add_cstr(printer->out, i ? "," : "");
        if (avro->kind == AVRO_ENUM)
            print_string(printer->out, avro->members[i].name);
        else if (avro->kind == AVRO_RECORD)
            printed = print_field(printer, &avro->members[i], space);
        else
            printed = print_type(printer, avro->members[i].type, space);
    }
    cv_buffer_add_byte(printer->out, ']');
    return printed;
}

static bool print_definition(struct printer *printer, const cv_avro_schema *avro, cv_str space) {
    cv_buffer *out = printer->out;
    cv_cache_put(printer->defined, avro->name, printer);
    print_key(out, cv_cstr("name"));
    print_string(out, avro_short_name(avro->name));
    if (!cv_str_equal(avro_namespace(avro->name), space)) {
        print_key(out, cv_cstr("namespace"));
        print_string(out, avro_namespace(avro->name));
    }
    print_attribute(out, avro->json, "doc");
    if (avro->kind == AVRO_FIXED) {
        cv_buffer_printf(out, ",\"size\":%zu", avro->count);
        return true;
    }
    print_key(out, cv_cstr(avro->kind == AVRO_RECORD ? "fields" : "symbols"));
    bool printed = print_members(printer, avro, avro_namespace(avro->name));
    if (avro->kind == AVRO_ENUM)
        print_attribute(out, avro->json, "default");
    return printed;
}

static bool print_object(struct printer *printer, const cv_avro_schema *avro, cv_str space) {
    cv_buffer *out = printer->out;
    size_t start = out->size;
    cv_buffer_printf(out, "{\"type\":\"%s\"", avro_kind_name(avro->kind));
    size_t bare_size = out->size;
    if (avro->items)
        print_key(out, cv_cstr(avro->kind == AVRO_ARRAY ? "items" : "values"));
    if ((avro->items && !print_type(printer, avro->items, space)) ||
        (avro_is_named(avro) && !print_definition(printer, avro, space)))
        return false;
    print_others(out, avro->json, type_keys, avro->kind == AVRO_ENUM);
    if (avro_is_named(avro))
        print_attribute(out, avro->json, "aliases");
    if (out->size == bare_size) { /* A primitive with no attributes is only its name. */
        out->size = start;
        print_string(out, avro->name);
    } else {
        cv_buffer_add_byte(out, '}');
    }
    return true;
}

static bool print_type(struct printer *printer, const cv_avro_schema *avro, cv_str space) {
    if (avro_is_named(avro) && cv_cache_get(printer->defined, avro->name)) {
        bool local = cv_str_equal(avro_namespace(avro->name), space);
        print_string(printer->out, local ? avro_short_name(avro->name) : avro->name);
        return true;
    }
    if (printer->depth == CV_MAX_DEPTH)
        return false;
    printer->depth++;
    bool printed = avro->kind == AVRO_UNION ? print_members(printer, avro, space)
                                            : print_object(printer, avro, space);
    printer->depth--;
    return printed;
}

cv_status cv_avro_print(const cv_avro_schema *avro, cv_buffer *out, cv_error *err) {
    struct printer printer = {out, cv_cache_new(SIZE_MAX, NULL), 0};
    bool printed = print_type(&printer, avro, cv_cstr(NULL));
    cv_cache_free(printer.defined);
    return printed ? CV_OK : avro_too_deep(err);
}
