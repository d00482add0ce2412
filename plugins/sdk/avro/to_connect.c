/* to_connect.c - the Connect schema that Confluent's converter makes for an Avro schema. */
#include "decoder.h"
#include <culvert/path.h>

struct mapper {
    cv_arena *arena; /* Of the drafts. */
    uint32_t flags;
    const cv_avro_schema *root;
    int32_t version;
    cv_cache *drafts; /* By address: an Avro type's draft, and a draft's optional twin. */
    struct resolver defaults;
    size_t union_count;
    int depth;
    cv_path path;
    cv_error *err;
};

static const cv_schema *map_use(struct mapper *, const cv_avro_schema *, const json_t *field,
                                bool optional);

/* Parameters are gathered in a JSON object, where a repeated name keeps its first place. */
static void set_parameter(struct mapper *mapper, json_t *parameters, const char *prefix,
                          cv_str suffix, cv_str value) {
    cv_str name = cv_str_concat(mapper->arena, cv_cstr(prefix), suffix.data ? suffix : cv_cstr(""));
    if (value.data)
        json_object_setn_new_nocheck(parameters, name.data, name.size,
                                     json_stringn_nocheck(value.data, value.size));
}

static void set_number(struct mapper *mapper, json_t *parameters, const char *name,
                       int64_t number) {
    set_parameter(mapper, parameters, name, cv_cstr(NULL),
                  cv_str_format(mapper->arena, "%lld", (long long)number));
}

static bool keeps_docs(const struct mapper *mapper) {
    return !(mapper->flags & (CV_AVRO_NO_META_DATA | CV_AVRO_DISCARD_DOCS));
}

static void add_record_parameters(struct mapper *mapper, const cv_avro_schema *avro, json_t *to) {
    set_parameter(mapper, to, RECORD_DOC, cv_cstr(NULL), avro_attribute(avro->json, "doc"));
    for (const struct avro_member *field = avro->members; field < avro->members + avro->count;
         field++)
        set_parameter(mapper, to, FIELD_DOC, field->name, avro_attribute(field->json, "doc"));
}

static void add_enum_parameters(struct mapper *mapper, const cv_avro_schema *avro, json_t *to) {
    bool general = mapper->flags & CV_AVRO_GENERALIZED;
    cv_str doc = avro_attribute(avro->json, "doc"), name = avro_short_name(avro->name);
    if (keeps_docs(mapper)) {
        set_parameter(mapper, to, ENUM_DOC, name, doc);
        set_parameter(mapper, to, ENUM_DEFAULT, name, avro_attribute(avro->json, "default"));
    } else if (!(mapper->flags & CV_AVRO_NO_META_DATA)) {
        set_parameter(mapper, to, OLD_ENUM_DOC, cv_cstr(NULL), doc);
    }
    set_parameter(mapper, to, general ? GENERAL_ENUM_MARK : ENUM_MARK, cv_cstr(NULL), avro->name);
    for (size_t i = 0; i < avro->count; i++) {
        cv_str symbol = avro->members[i].name;
        set_parameter(mapper, to, general ? GENERAL_ENUM_MARK "." : ENUM_MARK ".", symbol,
                      general ? cv_str_format(mapper->arena, "%zu", i) : symbol);
    }
}

/* Those that follow from the Avro type itself. */
static json_t *own_parameters(struct mapper *mapper, const cv_avro_schema *avro, cv_value mark) {
    json_t *to = avro_hold(mapper->arena, json_object());
    const json_t *precision = json_object_get(avro->json, "precision");
    if (mark.logical == CV_DECIMAL) {
        set_number(mapper, to, "scale", mark.scale);
        if (json_is_integer(precision) && json_integer_value(precision) != DEFAULT_PRECISION)
            set_number(mapper, to, PRECISION, json_integer_value(precision));
    }
    if (avro->kind == AVRO_FIXED)
        set_number(mapper, to, FIXED_SIZE, (int64_t)avro->count);
    else if (avro->kind == AVRO_ENUM)
        add_enum_parameters(mapper, avro, to);
    else if (avro->kind == AVRO_RECORD && keeps_docs(mapper))
        add_record_parameters(mapper, avro, to);
    return to;
}

static void map_parameters(struct mapper *mapper, const cv_avro_schema *avro, cv_value mark,
                           cv_schema *draft) {
    json_t *all = own_parameters(mapper, avro, mark), *value;
    const char *key;
    size_t size;
    if (!(mapper->flags & CV_AVRO_NO_META_DATA)) {
        if (mapper->flags & CV_AVRO_DISCARD_DOCS && avro_is_named(avro))
            set_parameter(mapper, all, OLD_RECORD_DOC, cv_cstr(NULL),
                          avro_attribute(avro->json, "doc"));
        json_object_foreach(json_object_get(avro->json, "connect.parameters"), key, value) {
            if (mark.logical != CV_DECIMAL || strcmp(key, "scale") != 0)
                set_parameter(mapper, all, key, cv_cstr(NULL), avro_text(value));
        }
    }
    json_object_foreach(avro->json, key, value) {
        if (cv_str_starts_with(cv_cstr(key), "avro"))
            set_parameter(mapper, all, key, cv_cstr(NULL), avro_text(value));
    }
    /* The spare one is for a field that adds its mark. */
    cv_parameter *parameters =
        cv_arena_zero(mapper->arena, json_object_size(all) + 1, sizeof *parameters);
    draft->parameters = parameters;
    json_object_keylen_foreach(all, key, size, value) {
        parameters[draft->parameter_count++] =
            (cv_parameter){cv_str_of(key, size), avro_text(value)};
    }
    parameters[draft->parameter_count] =
        (cv_parameter){cv_cstr(FIELD_DEFAULT_MARK), cv_cstr("true")};
}

static void map_identity(struct mapper *mapper, const cv_avro_schema *avro, cv_logical logical,
                         cv_schema *draft) {
    static const char *const logical_names[] = {[CV_DECIMAL] = CV_DECIMAL_NAME,
                                                [CV_DATE] = CV_DATE_NAME,
                                                [CV_TIME] = CV_TIME_NAME,
                                                [CV_TIMESTAMP] = CV_TIMESTAMP_NAME};
    bool variant = avro->kind == AVRO_RECORD &&
                   cv_str_is(avro_attribute(avro->json, "logicalType"), "variant");
    draft->name = avro_attribute(avro->json, "connect.name");
    if (logical || variant)
        draft->name = cv_cstr(variant ? VARIANT_NAME : logical_names[logical]);
    else if (!draft->name.data && avro_is_named(avro))
        draft->name = avro->name;
    if (cv_str_starts_with(draft->name, UNNAMED))
        draft->name = cv_cstr(NULL);

    const json_t *version = json_object_get(avro->json, "connect.version");
    int64_t number = json_is_integer(version)                      ? json_integer_value(version)
                     : logical || variant                          ? 1
                     : avro == mapper->root && mapper->version > 0 ? mapper->version
                                                                   : -1;
    draft->has_version = number >= 0 && number <= INT32_MAX;
    draft->version = draft->has_version ? (int32_t)number : 0;

    if (mapper->flags & CV_AVRO_DISCARD_DOCS && avro_is_named(avro))
        draft->doc = avro_attribute(avro->json, "doc");
    if (!draft->doc.data && (mapper->flags & CV_AVRO_DISCARD_DOCS || keeps_docs(mapper)))
        draft->doc = avro_attribute(avro->json, "connect.doc");
}

static bool map_fields(struct mapper *mapper, const cv_avro_schema *avro, cv_schema *draft) {
    cv_field *fields = cv_arena_zero(mapper->arena, avro->count, sizeof *fields);
    draft->fields = fields;
    draft->field_count = avro->count;
    for (size_t i = 0; i < avro->count; i++) {
        const struct avro_member *field = &avro->members[i];
        fields[i] = (cv_field){field->name, map_use(mapper, field->type, field->json, false)};
        if (!fields[i].schema)
            return cv_path_field(&mapper->path, field->name);
    }
    return true;
}

static bool map_branches(struct mapper *mapper, const cv_avro_schema *avro, cv_schema *draft) {
    bool general = mapper->flags & CV_AVRO_GENERALIZED;
    draft->name = cv_cstr(UNION_NAME);
    if (general) {
        cv_parameter *mark = cv_arena_alloc(mapper->arena, 2 * sizeof *mark);
        draft->name = cv_str_format(mapper->arena, "connect_union_%zu", mapper->union_count++);
        mark[0] = (cv_parameter){cv_cstr(GENERAL_UNION_MARK), draft->name};
        mark[1] = draft->parameters[0];
        draft->parameters = mark;
        draft->parameter_count = 1;
    }
    cv_field *field = cv_arena_zero(mapper->arena, avro->count, sizeof *field);
    draft->optional = avro_null_branch(avro) >= 0;
    draft->fields = field;
    draft->field_count = avro->count - draft->optional;
    for (size_t i = 0; i < avro->count; i++) {
        const cv_avro_schema *branch = avro->members[i].type;
        if (branch->kind == AVRO_NULL)
            continue;
        field->name = general ? cv_str_format(mapper->arena, "connect_union_field_%zu", i)
                      : mapper->flags & CV_AVRO_ENHANCED ? branch->name
                                                         : avro_short_name(branch->name);
        field->schema = map_use(mapper, branch, NULL, true);
        if (!field->schema)
            return false;
        field++;
    }
    return true;
}

static bool map_children(struct mapper *mapper, const cv_avro_schema *avro, cv_schema *draft) {
    if (avro->kind == AVRO_RECORD)
        return map_fields(mapper, avro, draft);
    if (avro->kind == AVRO_UNION)
        return map_branches(mapper, avro, draft);
    const cv_avro_schema *values = avro->items;
    if (avro->kind == AVRO_MAP) {
        draft->keys = cv_schema_of(CV_STRING);
    } else if (draft->type == CV_MAP) {
        const cv_avro_schema *entry = avro->items;
        values = entry->members[avro_find(entry, cv_cstr("value"))].type;
        draft->keys =
            map_use(mapper, entry->members[avro_find(entry, cv_cstr("key"))].type, NULL, false);
        if (!draft->keys)
            return false;
    }
    return !values || (draft->values = map_use(mapper, values, NULL, false));
}

/* The draft that every use of a type starts from. It is complete before its children are, since
 * they may copy it. */
static const cv_schema *map_type(struct mapper *mapper, const cv_avro_schema *avro) {
    cv_schema *draft = cv_cache_get_id(mapper->drafts, (uintptr_t)avro);
    if (draft)
        return draft;
    cv_value mark = avro_mark(avro);
    if (avro->kind == AVRO_NULL || mark.scale == INT16_MIN) {
        cv_fail(mapper->err, CV_ERR_DATA, "Connect has no %s",
                mark.logical ? "decimal of so large a scale" : "type that is always null");
        return NULL;
    }
    draft = cv_arena_zero(mapper->arena, 1, sizeof *draft);
    draft->type = mark.type;
    cv_cache_put_id(mapper->drafts, (uintptr_t)avro, draft);
    map_identity(mapper, avro, mark.logical, draft);
    map_parameters(mapper, avro, mark, draft);
    resolve_default(&mapper->defaults, avro, json_object_get(avro->json, "connect.default"),
                    &draft->default_value);
    return map_children(mapper, avro, draft) ? draft : NULL;
}

static cv_schema *keep(struct mapper *mapper, cv_schema draft) {
    return memcpy(cv_arena_alloc(mapper->arena, sizeof draft), &draft, sizeof draft);
}

/* One draft serves every optional use, which keeps the cycles of a recursive schema short. */
static const cv_schema *optional_twin(struct mapper *mapper, const cv_schema *required) {
    cv_schema *twin = cv_cache_get_id(mapper->drafts, (uintptr_t)required);
    if (!twin) {
        twin = keep(mapper, *required);
        twin->optional = true;
        cv_cache_put_id(mapper->drafts, (uintptr_t)required, twin);
    }
    return twin;
}

/* `field` has the attributes of the field that uses the type, if one does. */
static const cv_schema *map_use(struct mapper *mapper, const cv_avro_schema *avro,
                                const json_t *field, bool optional) {
    const cv_avro_schema *sole =
        avro->kind == AVRO_UNION ? avro_sole_branch(avro, mapper->flags) : NULL;
    if (mapper->depth == CV_MAX_DEPTH) {
        avro_too_deep(mapper->err);
        return NULL;
    }
    mapper->depth++;
    const cv_schema *type = map_type(mapper, sole ? sole : avro);
    mapper->depth--;
    if (!type)
        return NULL;

    if (optional || (sole && avro->count == 2))
        type = optional_twin(mapper, type);

    cv_schema use = *type;
    if (mapper->flags & CV_AVRO_DISCARD_DOCS && avro_attribute(field, "doc").data)
        use.doc = avro_attribute(field, "doc");
    /* As in Java, a nullable field's default is dropped, and an invalid one is ignored. */
    bool wanted =
        !sole || (mapper->flags & CV_AVRO_ALL_DEFAULTS && use.default_value.type == CV_NULL);
    bool has_default = wanted &&
                       resolve_default(&mapper->defaults, avro, json_object_get(field, "default"),
                                       &use.default_value) &&
                       (!sole || use.default_value.type != CV_NULL);
    if (has_default && keeps_docs(mapper) && !json_object_get(avro->json, "connect.default") &&
        !cv_schema_parameter(&use, FIELD_DEFAULT_MARK).data)
        use.parameter_count++;
    return has_default || use.doc.data != type->doc.data ? keep(mapper, use) : type;
}

cv_status cv_avro_to_connect(cv_arena *arena, const cv_avro_schema *avro, int32_t version,
                             uint32_t flags, const cv_schema **schema, cv_error *err) {
    *schema = NULL;
    if (avro_is_anything(avro))
        return CV_OK;
    struct mapper mapper = {cv_arena_new(), flags, avro, version, cv_cache_new(SIZE_MAX, NULL),
                            .err = err};
    mapper.defaults = resolver_new(mapper.arena, flags);
    const cv_schema *draft = map_use(&mapper, avro, NULL, false);
    if (draft)
        *schema = cv_schema_intern(draft, err);
    else
        cv_path_report(&mapper.path, err);
    cv_schema_hold(arena, *schema);
    cv_schema_release(*schema);
    resolver_free(&mapper.defaults);
    cv_cache_free(mapper.drafts);
    cv_arena_free(mapper.arena);
    return *schema ? CV_OK : err->status;
}
