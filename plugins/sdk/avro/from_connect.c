/* from_connect.c - the Avro schema that Confluent's converter makes for a Connect schema. */
#include "schema.h"
#include <culvert/path.h>
#include <culvert/regex.h>

#define MAX_TYPES                                                                                  \
    1000000 /* Unnamed types are written out at each use, however they are shared.                 \
             */

struct generator {
    cv_arena *arena;
    uint32_t flags;
    cv_regex *valid_name;
    cv_cache *named;   /* By full name, a struct definition. */
    cv_cache *unnamed; /* By the id of a required struct, its record. */
    cv_cache *alike;   /* Pairs of schemas that have been compared. */
    size_t unnamed_count, type_count, default_steps;
    int depth;
    cv_path path;
    cv_error *err;
};

struct definition {
    const cv_schema *source;
    cv_avro_schema *avro;
};

static const cv_avro_schema *generate(struct generator *, const cv_schema *);

/* Names. */

static cv_str scrubbed(struct generator *gen, cv_str name, bool dotted) {
    return gen->flags & CV_AVRO_SCRUB_NAMES
               ? cv_scrub_name(gen->arena, name, dotted ? CV_SCRUB_DOTTED : 0)
               : cv_str_copy(gen->arena, name);
}

static bool check_name(struct generator *gen, cv_str name, bool can_scrub) {
    bool valid = false;
    if (cv_regex_matches(gen->valid_name, name, &valid, gen->err) == CV_OK && valid)
        return true;
    cv_fail(gen->err, CV_ERR_DATA,
            "\"%.*s\" is not a valid Avro name, which has only letters, digits and _, and starts "
            "with no digit",
            CV_STR_ARG(name));
    if (can_scrub && name.size > 0)
        cv_hint(gen->err, "Set the converter's scrub.invalid.names=true, or rename it.");
    return false;
}

static cv_str next_unnamed(struct generator *gen) {
    gen->unnamed_count++;
    return gen->unnamed_count == 1 ? cv_cstr(UNNAMED)
                                   : cv_str_format(gen->arena, UNNAMED "%zu", gen->unnamed_count);
}

static bool is_symbol(const cv_parameter *parameter, const char *mark) {
    return cv_str_starts_with(parameter->name, mark) && parameter->name.data[strlen(mark)] == '.';
}

static bool same_symbols(const cv_schema *a, const cv_schema *b) {
    const char *mark = connect_enum_mark(a);
    for (size_t i = 0, j = 0; mark; i++, j++) {
        while (i < a->parameter_count && !is_symbol(&a->parameters[i], mark))
            i++;
        while (j < b->parameter_count && !is_symbol(&b->parameters[j], mark))
            j++;
        if (i == a->parameter_count || j == b->parameter_count)
            return i == a->parameter_count && j == b->parameter_count;
        if (!cv_str_equal(a->parameters[i].name, b->parameters[j].name))
            return false;
    }
    return true;
}

static bool same_shape(struct generator *, const cv_schema *, const cv_schema *, int depth);

static bool same_child(struct generator *gen, const cv_schema *a, const cv_schema *b, int depth) {
    return !a || (a->optional == b->optional && same_shape(gen, a, b, depth + 1));
}

/* Whether one definition serves both. Docs, defaults and other parameters may differ. */
static bool same_shape(struct generator *gen, const cv_schema *a, const cv_schema *b, int depth) {
    const cv_schema *pair[] = {a, b};
    if (a == b || cv_cache_get(gen->alike, cv_str_of(pair, sizeof pair)))
        return true;
    cv_cache_put(gen->alike, cv_str_of(pair, sizeof pair), gen);
    bool same =
        depth < CV_MAX_DEPTH && a->type == b->type && cv_str_equal(a->name, b->name) &&
        a->scale == b->scale && a->field_count == b->field_count &&
        cv_str_equal(cv_schema_parameter(a, FIXED_SIZE), cv_schema_parameter(b, FIXED_SIZE)) &&
        same_symbols(a, b) && same_child(gen, a->keys, b->keys, depth) &&
        same_child(gen, a->values, b->values, depth);
    for (size_t i = 0; same && i < a->field_count; i++)
        same = cv_str_equal(a->fields[i].name, b->fields[i].name) &&
               same_child(gen, a->fields[i].schema, b->fields[i].schema, depth);
    return same;
}

/* The named type for `schema`. It is new, and has yet to be filled, if it has no `json`. */
static cv_avro_schema *define(struct generator *gen, const cv_schema *schema, enum avro_kind kind,
                              cv_str name, size_t count) {
    if (avro_namespace(name).size == 0)
        name = avro_short_name(name);
    struct definition *known = cv_cache_get(gen->named, name);
    if (known && known->avro->kind == kind && same_shape(gen, known->source, schema, 0))
        return known->avro;
    if (known || avro_kind_named(name) <= AVRO_STRING) {
        cv_fail(gen->err, CV_ERR_DATA, "two different types are both named \"%.*s\"",
                CV_STR_ARG(name));
        cv_hint(gen->err, "Avro has one type per name: give each of them a name of its own.");
        return NULL;
    }
    if (!check_name(gen, avro_short_name(name), kind != AVRO_ENUM))
        return NULL;
    known = cv_arena_alloc(gen->arena, sizeof *known);
    *known = (struct definition){schema, avro_new(gen->arena, kind, count)};
    known->avro->name = name;
    cv_cache_put(gen->named, name, known);
    return known->avro;
}

/* Attributes. */

static void set_text(json_t *object, const char *key, cv_str text) {
    if (text.data)
        json_object_set_new(object, key, json_stringn_nocheck(text.data, text.size));
}

static json_t *new_attributes(struct generator *gen) {
    return avro_hold(gen->arena, json_object());
}

static cv_str parameter_for(struct generator *gen, const cv_schema *schema, const char *prefix,
                            cv_str name) {
    return cv_schema_parameter(schema, cv_str_concat(gen->arena, cv_cstr(prefix), name).data);
}

static void add_meta_data(struct generator *gen, const cv_schema *schema, json_t *json) {
    bool marks_count = !(gen->flags & CV_AVRO_DISCARD_DOCS);
    set_text(json, "connect.doc", schema->doc);
    if (schema->has_version)
        json_object_set_new(json, "connect.version", json_integer(schema->version));
    json_t *parameters = new_attributes(gen);
    for (size_t i = 0; i < schema->parameter_count; i++)
        if (!marks_count || !cv_str_is(schema->parameters[i].name, FIELD_DEFAULT_MARK))
            set_text(parameters, schema->parameters[i].name.data, schema->parameters[i].value);
    if (json_object_size(parameters) > 0)
        json_object_set(json, "connect.parameters", parameters);
    if (schema->default_value.type != CV_NULL &&
        !(marks_count && cv_schema_parameter(schema, FIELD_DEFAULT_MARK).data))
        json_object_set_new(
            json, "connect.default",
            avro_default_json(gen->arena, schema, schema->default_value, gen->flags));
    set_text(json, "connect.name", schema->name);
    if (schema->type == CV_INT8 || schema->type == CV_INT16)
        set_text(json, "connect.type", cv_cstr(cv_type_name(schema->type)));
}

static bool read_size(struct generator *gen, const cv_schema *schema, const char *name,
                      int64_t *size) {
    cv_str text = cv_schema_parameter(schema, name);
    if (!text.data || (cv_str_to_int64(text, size) && *size >= 0 && *size <= INT32_MAX))
        return true;
    cv_fail(gen->err, CV_ERR_DATA, "the schema's parameter %s is not a size", name);
    return false;
}

static const cv_avro_schema *describe(struct generator *gen, const cv_schema *schema,
                                      cv_avro_schema *avro) {
    static const char *const logical_types[] = {[CV_DECIMAL] = "decimal",
                                                [CV_DATE] = "date",
                                                [CV_TIME] = "time-millis",
                                                [CV_TIMESTAMP] = "timestamp-millis"};
    if (!avro->json)
        avro->json = new_attributes(gen);
    if (schema->logical == CV_DECIMAL) {
        int64_t precision = DEFAULT_PRECISION;
        if (!read_size(gen, schema, PRECISION, &precision))
            return NULL;
        json_object_set_new(avro->json, "scale", json_integer(schema->scale));
        json_object_set_new(avro->json, "precision", json_integer(precision));
    }
    if (!(gen->flags & CV_AVRO_NO_META_DATA))
        add_meta_data(gen, schema, avro->json);
    set_text(avro->json, "logicalType", cv_cstr(logical_types[schema->logical]));
    for (size_t i = 0; i < schema->parameter_count; i++)
        if (cv_str_starts_with(schema->parameters[i].name, "avro"))
            set_text(avro->json, schema->parameters[i].name.data, schema->parameters[i].value);
    return avro;
}

/* Types. */

static void set_default(struct generator *gen, const cv_schema *schema, struct avro_member *field) {
    if (schema->default_value.type == CV_NULL) {
        if (schema->optional)
            json_object_set_new(field->json, "default", json_null());
        return;
    }
    json_t *json = avro_default_json(gen->arena, schema, schema->default_value, gen->flags);
    cv_buffer datum = {0};
    if (avro_put_default(field->type, json, &gen->default_steps, &datum))
        json_object_set(field->json, "default", json);
    cv_buffer_free(&datum);
    json_decref(json);
}

/* `owner` is the struct whose parameters hold the docs, or NULL. */
static bool add_fields(struct generator *gen, cv_avro_schema *record, const cv_field *fields,
                       size_t count, const cv_schema *owner) {
    for (size_t i = 0; i < count; i++) {
        record->members[i].name = scrubbed(gen, fields[i].name, false);
        if (!check_name(gen, record->members[i].name, true))
            return cv_path_field(&gen->path, fields[i].name);
    }
    if (avro_index(gen->arena, record, gen->err) != CV_OK)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct avro_member *field = &record->members[i];
        field->type = generate(gen, fields[i].schema);
        if (!field->type)
            return cv_path_field(&gen->path, fields[i].name);
        field->json = new_attributes(gen);
        if (gen->flags & CV_AVRO_DISCARD_DOCS)
            set_text(field->json, "doc", fields[i].schema->doc);
        else if (owner && owner->parameter_count > 0)
            set_text(field->json, "doc", parameter_for(gen, owner, FIELD_DOC, fields[i].name));
        set_default(gen, fields[i].schema, field);
    }
    return true;
}

/* Equal unnamed structs share a name, whether they are optional or not. */
static cv_avro_schema *define_unnamed(struct generator *gen, const cv_schema *schema) {
    cv_schema draft = *schema;
    draft.optional = false;
    const cv_schema *required = cv_schema_intern(&draft, gen->err);
    if (!required)
        return NULL;
    cv_schema_hold(gen->arena, required);
    cv_schema_release(required);
    cv_avro_schema *record = cv_cache_get_id(gen->unnamed, required->id);
    if (record)
        return record;
    record = define(gen, schema, AVRO_RECORD, next_unnamed(gen), schema->field_count);
    if (record)
        cv_cache_put_id(gen->unnamed, required->id, record);
    return record;
}

static const cv_avro_schema *generate_record(struct generator *gen, const cv_schema *schema) {
    bool variant = cv_str_is(schema->name, VARIANT_NAME);
    cv_str name = variant ? cv_cstr("confluent.type.Variant") : scrubbed(gen, schema->name, true);
    cv_avro_schema *record = schema->name.data
                                 ? define(gen, schema, AVRO_RECORD, name, schema->field_count)
                                 : define_unnamed(gen, schema);
    if (!record || record->json)
        return record;
    record->json = new_attributes(gen);
    const char *doc = gen->flags & CV_AVRO_DISCARD_DOCS ? OLD_RECORD_DOC : RECORD_DOC;
    set_text(record->json, "doc", cv_schema_parameter(schema, doc));
    set_text(record->json, "logicalType", cv_cstr(variant ? "variant" : NULL));
    return add_fields(gen, record, schema->fields, schema->field_count, schema)
               ? describe(gen, schema, record)
               : NULL;
}

static const cv_avro_schema *generate_entry(struct generator *gen, const cv_schema *map) {
    cv_str name = map->name.data ? scrubbed(gen, map->name, true) : cv_cstr(MAP_ENTRY);
    cv_avro_schema *record = define(gen, map, AVRO_RECORD, name, 2);
    if (!record || record->json)
        return record;
    record->json = new_attributes(gen);
    set_text(record->json, "connect.internal.type", cv_cstr(map->name.data ? "MapEntry" : NULL));
    cv_field fields[] = {{cv_cstr("key"), map->keys}, {cv_cstr("value"), map->values}};
    return add_fields(gen, record, fields, CV_COUNT(fields), NULL) ? record : NULL;
}

static const cv_avro_schema *generate_enum(struct generator *gen, const cv_schema *schema,
                                           const char *mark) {
    cv_str own_name = schema->name.data ? scrubbed(gen, schema->name, true) : next_unnamed(gen);
    cv_str name = cv_str_copy(gen->arena, cv_schema_parameter(schema, mark));
    cv_avro_schema *avro =
        define(gen, schema, AVRO_ENUM, name.size ? name : own_name, schema->parameter_count);
    if (!avro || avro->json)
        return avro;
    avro->count = 0;
    for (size_t i = 0; i < schema->parameter_count; i++) {
        if (!is_symbol(&schema->parameters[i], mark))
            continue;
        cv_str symbol = cv_cstr(schema->parameters[i].name.data + strlen(mark) + 1);
        if (!check_name(gen, symbol, false))
            return NULL;
        avro->members[avro->count++].name = cv_str_copy(gen->arena, symbol);
    }
    avro->json = new_attributes(gen);
    if (gen->flags & CV_AVRO_DISCARD_DOCS) {
        set_text(avro->json, "doc", cv_schema_parameter(schema, OLD_ENUM_DOC));
    } else {
        own_name = avro_short_name(own_name);
        set_text(avro->json, "doc", parameter_for(gen, schema, ENUM_DOC, own_name));
        set_text(avro->json, "default", parameter_for(gen, schema, ENUM_DEFAULT, own_name));
    }
    return avro_index(gen->arena, avro, gen->err) == CV_OK ? describe(gen, schema, avro) : NULL;
}

static const cv_avro_schema *generate_fixed(struct generator *gen, const cv_schema *schema) {
    int64_t size = 0;
    if (!read_size(gen, schema, FIXED_SIZE, &size))
        return NULL;
    cv_avro_schema *avro = define(gen, schema, AVRO_FIXED, scrubbed(gen, schema->name, true), 0);
    if (!avro || avro->json)
        return avro;
    avro->count = size;
    return describe(gen, schema, avro);
}

/* The type without its null. */
static const cv_avro_schema *generate_required(struct generator *gen, const cv_schema *schema) {
    static const enum avro_kind kinds[] = {
        [CV_BOOLEAN] = AVRO_BOOLEAN, [CV_INT8] = AVRO_INT,      [CV_INT16] = AVRO_INT,
        [CV_INT32] = AVRO_INT,       [CV_INT64] = AVRO_LONG,    [CV_FLOAT32] = AVRO_FLOAT,
        [CV_FLOAT64] = AVRO_DOUBLE,  [CV_STRING] = AVRO_STRING, [CV_BYTES] = AVRO_BYTES,
        [CV_ARRAY] = AVRO_ARRAY,     [CV_MAP] = AVRO_MAP};
    if (connect_is_union(schema))
        return avro_new(gen->arena, AVRO_UNION, 0); /* For the union around it to refuse. */
    if (schema->type == CV_STRUCT)
        return generate_record(gen, schema);
    if (connect_is_fixed(schema))
        return generate_fixed(gen, schema);
    if (gen->flags & (CV_AVRO_ENHANCED | CV_AVRO_GENERALIZED) && connect_enum_mark(schema))
        return generate_enum(gen, schema, connect_enum_mark(schema));

    bool entries = schema->type == CV_MAP && !connect_has_avro_keys(schema, gen->flags);
    cv_avro_schema *avro = avro_new(gen->arena, entries ? AVRO_ARRAY : kinds[schema->type], 0);
    if (schema->values) {
        avro->items = entries ? generate_entry(gen, schema) : generate(gen, schema->values);
        if (!avro->items)
            return NULL;
    }
    return describe(gen, schema, avro);
}

static const cv_avro_schema *generate_union(struct generator *gen, const cv_schema *schema) {
    bool sum = connect_is_union(schema);
    size_t count = sum ? schema->field_count : 1;
    /* A field's default goes with its first branch. */
    bool null_last = schema->type != CV_STRUCT && schema->default_value.type != CV_NULL;
    cv_avro_schema *avro = avro_new(gen->arena, AVRO_UNION, count + schema->optional);
    struct avro_member *branches = avro->members + (schema->optional && !null_last);
    if (schema->optional)
        avro->members[null_last ? count : 0].type = avro_new(gen->arena, AVRO_NULL, 0);
    for (size_t i = 0; i < count; i++) {
        branches[i].type = generate_required(gen, sum ? schema->fields[i].schema : schema);
        if (!branches[i].type)
            return NULL;
    }
    for (size_t i = 0; i < avro->count; i++)
        avro->members[i].name = avro->members[i].type->name;
    if (avro_index(gen->arena, avro, gen->err) == CV_OK)
        return avro;
    if (!(gen->flags & (CV_AVRO_ENHANCED | CV_AVRO_GENERALIZED)))
        cv_hint(gen->err, "For enums in a union, set enhanced.avro.schema.support=true.");
    return NULL;
}

static const cv_avro_schema *generate(struct generator *gen, const cv_schema *schema) {
    if (gen->depth == CV_MAX_DEPTH || gen->type_count++ == MAX_TYPES) {
        cv_fail(gen->err, CV_ERR_DATA, "the schema has over %d levels or %d types", CV_MAX_DEPTH,
                MAX_TYPES);
        return NULL;
    }
    gen->depth++;
    const cv_avro_schema *avro = schema->optional || connect_is_union(schema)
                                     ? generate_union(gen, schema)
                                     : generate_required(gen, schema);
    gen->depth--;
    return avro;
}

const cv_avro_schema *cv_avro_from_connect(cv_arena *arena, const cv_schema *schema, uint32_t flags,
                                           cv_error *err) {
    if (!schema)
        return avro_anything(arena);
    struct generator gen = {
        .arena = arena,
        .flags = flags,
        .valid_name = cv_regex_new(cv_cstr("[\\p{L}_][\\p{L}\\p{Nd}_]*"), err),
        .named = cv_cache_new(SIZE_MAX, NULL),
        .unnamed = cv_cache_new(SIZE_MAX, NULL),
        .alike = cv_cache_new(SIZE_MAX, NULL),
        .default_steps = DEFAULT_STEPS,
        .err = err,
    };
    const cv_avro_schema *avro = generate(&gen, schema);
    if (!avro)
        cv_path_report(&gen.path, err);
    cv_regex_free(gen.valid_name);
    cv_cache_free(gen.named);
    cv_cache_free(gen.unnamed);
    cv_cache_free(gen.alike);
    return avro;
}
