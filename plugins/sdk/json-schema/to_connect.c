/* to_connect.c - the Connect schema for a JSON Schema.
 *
 * As in Java, a title, a description and a default count only on a schema of one plain type or on
 * a union. Beside "null or T", or where several keywords combine, they are dropped. */
#include "codec.h"

#include <culvert/path.h>
#include <stdlib.h>

#define MAX_STEPS 2000000
#define BYTES_PER_STEP 64 /* A subschema is mapped at each use, so its texts count each time. */
/* In place of a kind, in the key of a draft. */
enum { AS_UNION = KIND_COUNT, AS_MERGED };

struct mapper {
    cv_js_codec *codec;
    cv_arena *arena;
    cv_cache *drafts;
    size_t id_count, union_count, steps;
    int depth;
    cv_path path;
    cv_error *err;
};

/* A container's draft is found again while it is being filled in, which closes a cycle. */
struct known {
    cv_schema draft;
    cv_parameter *with_id; /* The parameters of a struct's later uses. */
};

struct property {
    cv_str name;
    const struct rule *rule;
    int64_t index; /* Negative when the schema gives none. */
    size_t order;
    bool optional;
};

/* The properties of a rule and of all that it combines with. */
struct merger {
    cv_buffer properties;
    cv_cache *names, *required, *visited;
};

static cv_schema *map_rule(struct mapper *, const struct rule *, bool optional);

static bool has_flag(const struct mapper *self, uint32_t flag) { return self->codec->flags & flag; }

static cv_schema *refuse(struct mapper *self, const char *reason) {
    cv_fail(self->err, CV_ERR_DATA, "%s", reason);
    return NULL;
}

static cv_schema *new_draft(struct mapper *self, cv_schema draft) {
    return memcpy(cv_arena_alloc(self->arena, sizeof draft), &draft, sizeof draft);
}

/* Returns whether the draft is new, and so must be filled in. */
static bool find_draft(struct mapper *self, const struct rule *rule, int as, bool optional,
                       struct known **known) {
    uint64_t key = (uintptr_t)rule + 2 * (uint64_t)as + optional; /* All within the rule. */
    *known = cv_cache_get_id(self->drafts, key);
    if (*known)
        return false;
    *known = cv_arena_zero(self->arena, 1, sizeof **known);
    (*known)->draft.optional = optional;
    cv_cache_put_id(self->drafts, key, *known);
    return true;
}

/* Returns room for `extra` more. */
static cv_parameter *grow_parameters(struct mapper *self, cv_schema *draft, size_t extra) {
    cv_parameter *all = cv_arena_zero(self->arena, draft->parameter_count + extra, sizeof *all);
    for (size_t i = 0; i < draft->parameter_count; i++)
        all[i] = draft->parameters[i];
    draft->parameters = all;
    return all + draft->parameter_count;
}

static void annotate(struct mapper *self, cv_schema *draft, cv_value tree) {
    int64_t version = 0;
    draft->name = draft->name.data ? draft->name : tree_text(tree, "title");
    draft->doc = tree_text(tree, "description");
    draft->has_version =
        tree_integer(tree, "connect.version", &version) && version == (int32_t)version;
    draft->version = (int32_t)version;
    cv_value listed = tree_get(tree, "connect.parameters", CV_MAP);
    self->steps += listed.size + (draft->name.size + draft->doc.size) / BYTES_PER_STEP;
    bool has_symbols = cv_schema_parameter(draft, GENERAL_ENUM_MARK).data != NULL;
    cv_parameter *next = grow_parameters(self, draft, listed.size);
    for (size_t i = 0; i < listed.size; i++) {
        const cv_value *value = tree_member(listed, i);
        if ((value->type != CV_STRING && value->type != TREE_NUMBER) ||
            (has_symbols && cv_str_starts_with(tree_name(listed, i), GENERAL_ENUM_MARK)))
            continue;
        *next++ = (cv_parameter){tree_name(listed, i), cv_value_str(*value)};
        draft->parameter_count++;
        self->steps += (tree_name(listed, i).size + value->size) / BYTES_PER_STEP;
    }
}

/* A default need not fit its schema, and is then of no use. An empty one needs no schema to be read
 * by, which serves the list of a recursive type, whose items are not yet complete. */
static cv_schema *add_default(struct mapper *self, cv_schema *draft, cv_value tree) {
    const cv_value *given = cv_map_get(tree, cv_cstr("default"));
    if (!draft || !given)
        return draft;
    draft->optional = draft->optional || given->type == CV_NULL;
    if (given->type == CV_NULL || (given->type == draft->type && given->size == 0)) {
        draft->default_value = *given;
        return draft;
    }
    if (draft->type >= CV_ARRAY) /* Its parts may be all that has been mapped so far. */
        self->steps += cv_arena_used(self->arena) / (16 * sizeof *draft);
    cv_error unused;
    cv_arena *arena = cv_arena_new();
    const cv_schema *schema = cv_schema_intern(draft, &unused);
    cv_value value;
    if (schema && codec_read_default(self->codec, schema, *given, arena, &value))
        draft->default_value = cv_value_copy(self->arena, value);
    self->steps += (given->size + cv_arena_used(arena)) / BYTES_PER_STEP / 4;
    cv_schema_release(schema);
    cv_arena_free(arena);
    return draft;
}

static cv_schema *map_scalar(struct mapper *self, enum kind kind, cv_value notes, bool optional) {
    static const cv_type plain[] = {[KIND_BOOLEAN] = CV_BOOLEAN,
                                    [KIND_INTEGER] = CV_INT64,
                                    [KIND_NUMBER] = CV_FLOAT64,
                                    [KIND_STRING] = CV_STRING};
    cv_schema *draft = new_draft(self, (cv_schema){plain[kind], .optional = optional});
    cv_str mark = tree_text(notes, "connect.type");
    for (cv_type type = CV_INT8; kind != KIND_BOOLEAN && type <= CV_BYTES; type++)
        if (cv_str_is(mark, cv_type_name(type)) &&
            (type == CV_BYTES || (type == CV_STRING) == (kind == KIND_STRING)))
            draft->type = type;
    annotate(self, draft, notes);
    return add_default(self, draft, notes);
}

static cv_schema *map_enum(struct mapper *self, const struct rule *rule, cv_value notes,
                           bool optional) {
    bool general = has_flag(self, CV_JS_GENERALIZED), numeric = false, whole = true;
    const char *mark = general ? GENERAL_ENUM_MARK : CV_JS_ENUM_MARK;
    cv_schema *draft = new_draft(self, (cv_schema){CV_STRING, optional, .parameter_count = 0});
    cv_parameter *next = grow_parameters(self, draft, 1 + rule->symbols.size);
    next[draft->parameter_count++] = (cv_parameter){cv_cstr(mark), cv_cstr("")};
    for (size_t i = 0; i < rule->symbols.size; i++) {
        cv_value symbol = rule->symbols.as.items[i];
        if (symbol.type == CV_BOOLEAN)
            return map_scalar(self, KIND_BOOLEAN, notes, optional);
        if (symbol.type >= CV_ARRAY)
            return refuse(self, "an enum of objects or arrays has no Connect type");
        cv_str text = symbol.type == CV_NULL ? cv_cstr(NULL_SYMBOL) : cv_value_str(symbol);
        self->steps += 1 + text.size / BYTES_PER_STEP;
        numeric = numeric || symbol.type == TREE_NUMBER;
        whole = whole && (symbol.type != TREE_NUMBER || number_looks_whole(text));
        next[draft->parameter_count++] =
            (cv_parameter){cv_str_format(self->arena, "%s.%.*s", mark, CV_STR_ARG(text)),
                           general ? cv_str_format(self->arena, "%zu", i) : text};
    }
    if (numeric)
        return map_scalar(self, whole ? KIND_INTEGER : KIND_NUMBER, notes, optional);
    annotate(self, draft, notes);
    return add_default(self, draft, notes);
}

static cv_schema *map_variant(struct mapper *self, const struct rule *rule, bool optional) {
    cv_field *fields = cv_arena_zero(self->arena, 2, sizeof *fields);
    fields[0] = (cv_field){cv_cstr("metadata"), cv_schema_of(CV_BYTES)};
    fields[1] = (cv_field){cv_cstr("value"), cv_schema_of(CV_BYTES)};
    cv_schema *draft =
        new_draft(self, (cv_schema){CV_STRUCT, optional, .name = cv_cstr(CV_JS_VARIANT_NAME),
                                    .fields = fields, .field_count = 2});
    annotate(self, draft, rule->tree);
    return add_default(self, draft, rule->tree);
}

static bool is_map(const struct mapper *self, const struct rule *rule, enum kind kind) {
    if (cv_str_is(tree_text(rule->tree, "connect.type"), "map"))
        return true;
    return has_flag(self, CV_JS_AS_DECLARED) && kind == KIND_OBJECT &&
           rule->properties.count + rule->patterns.count == 0 && rule->additional &&
           !rule->additional->never;
}

/* Of an array or a map. */
static cv_schema *map_collection(struct mapper *self, const struct rule *rule, enum kind kind,
                                 cv_value notes, bool optional) {
    struct known *known;
    if (!find_draft(self, rule, (int)kind, optional, &known))
        return &known->draft;
    cv_schema *draft = &known->draft;
    bool marked = is_map(self, rule, kind);
    const struct rule *keys = NULL, *values = kind == KIND_OBJECT ? rule->additional : rule->items;
    if (!values || (kind == KIND_ARRAY && rule->tuple.count > 0))
        return refuse(self, "an array or a map needs one schema for all its items");
    if (marked && kind == KIND_ARRAY) {
        keys = rule_property(values, cv_cstr("key"));
        values = rule_property(values, cv_cstr("value"));
        if (!keys || !values)
            return refuse(self, "the entries of a map need the properties \"key\" and \"value\"");
    }
    draft->type = marked ? CV_MAP : CV_ARRAY;
    annotate(self, draft, notes);
    draft->keys = keys ? map_rule(self, keys, false) : cv_schema_of(CV_STRING);
    draft->values = draft->keys ? map_rule(self, values, false) : NULL;
    return draft->values ? add_default(self, draft, notes) : NULL;
}

/* A property that is in some alternatives only cannot be required. */
static bool merge(struct mapper *self, struct merger *merger, const struct rule *rule,
                  bool alternative, int depth) {
    if (cv_cache_get_id(merger->visited, (uintptr_t)rule))
        return true;
    cv_cache_put_id(merger->visited, (uintptr_t)rule, merger);
    self->steps += 1 + rule->properties.count + rule->required.count;
    cv_value *pairs = cv_values_new(self->arena, 2 * rule->properties.count);
    for (size_t i = 0; i < rule->properties.count; i++) {
        pairs[2 * i] = cv_string(rule->properties.items[i].name);
        pairs[2 * i + 1] = cv_int64((int64_t)i);
    }
    if (!has_flag(self, CV_JS_AS_DECLARED))
        cv_hash_map(pairs, rule->properties.count, 16);
    for (size_t i = 0; i < rule->properties.count; i++) {
        const struct entry *entry = &rule->properties.items[pairs[2 * i + 1].as.integer];
        struct property property = {entry->name, entry->rule, -1, merger->properties.size,
                                    alternative};
        if (cv_cache_get(merger->names, entry->name))
            continue;
        cv_cache_put(merger->names, entry->name, merger);
        if (depth == 0 && !tree_integer(entry->rule->tree, "connect.index", &property.index))
            property.index = -1;
        cv_buffer_add(&merger->properties, cv_str_of(&property, sizeof property));
    }
    for (size_t i = 0; !alternative && i < rule->required.count; i++)
        cv_cache_put(merger->required, rule->required.items[i], merger);

    const struct rule *target = rule->target, *branches[] = {rule->then, rule->otherwise};
    struct rules lists[] = {{&target, 1},
                            rule->all_of,
                            rule->any_of,
                            rule->one_of,
                            {branches, rule->condition ? 2 : 0}};
    for (size_t list = 0; list < CV_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (lists[list].items[i] &&
                (depth >= CV_MAX_DEPTH ||
                 !merge(self, merger, lists[list].items[i], alternative || list >= 2, depth + 1)))
                return false;
    return true;
}

static int property_order(const void *first, const void *second) {
    const struct property *a = first, *b = second;
    int64_t x = a->index < 0 ? -1 : a->index, y = b->index < 0 ? -1 : b->index;
    return x != y ? (x > y) - (x < y) : (a->order > b->order) - (a->order < b->order);
}

/* Properties with an index take their places, and the others fill the gaps. */
static bool map_fields(struct mapper *self, const struct merger *merger, cv_field *fields,
                       size_t count) {
    struct property *all = (struct property *)merger->properties.data;
    size_t loose = 0, next_loose = 0;
    if (count > 0)
        qsort(all, count, sizeof *all, property_order);
    while (loose < count && all[loose].index < 0)
        loose++;
    for (size_t i = 0, next = loose; i < count; i++) {
        bool placed = next < count && (all[next].index <= (int64_t)i || next_loose == loose);
        const struct property *property = &all[placed ? next++ : next_loose++];
        bool required = cv_cache_get(merger->required, property->name) ||
                        (has_flag(self, CV_JS_AS_DECLARED) && property->index >= 0);
        bool optional = property->optional || (has_flag(self, CV_JS_OPTIONAL) && !required);
        fields[i] = (cv_field){property->name, map_rule(self, property->rule, optional)};
        if (!fields[i].schema)
            return cv_path_field(&self->path, property->name);
    }
    return true;
}

/* Java marks each later use of an object, and they all end up with the mark of the last. */
static cv_schema *reuse_struct(struct mapper *self, struct known *known, bool marked,
                               bool optional) {
    cv_schema *draft = new_draft(self, known->draft);
    draft->optional = optional;
    if (!marked)
        return draft;
    if (!known->with_id)
        known->with_id = grow_parameters(self, draft, 1) - draft->parameter_count;
    known->with_id[draft->parameter_count++] =
        (cv_parameter){cv_cstr(ID_MARK), cv_str_format(self->arena, "#id%zu", ++self->id_count)};
    draft->parameters = known->with_id;
    return draft;
}

/* The result has no fields if a merged rule turns out to have no properties. */
static cv_schema *map_struct(struct mapper *self, const struct rule *rule, bool merged,
                             cv_value notes, bool optional) {
    struct known *known;
    if (!find_draft(self, rule, merged ? AS_MERGED : KIND_OBJECT, false, &known))
        return reuse_struct(self, known, !merged, optional);
    struct merger merger = {.names = cv_cache_new(0, NULL),
                            .required = cv_cache_new(0, NULL),
                            .visited = cv_cache_new(0, NULL)};
    bool mapped = merge(self, &merger, rule, false, 0) ||
                  refuse(self, "it combines schemas more than 1000 deep");
    size_t count = merger.properties.size / sizeof(struct property);
    cv_field *fields = cv_arena_zero(self->arena, count, sizeof *fields);
    known->draft = (cv_schema){CV_STRUCT, optional, .fields = fields, .field_count = count};
    annotate(self, &known->draft, notes);
    mapped = mapped && map_fields(self, &merger, fields, count);
    cv_buffer_free(&merger.properties);
    cv_cache_free(merger.names);
    cv_cache_free(merger.required);
    cv_cache_free(merger.visited);
    return mapped ? add_default(self, &known->draft, notes) : NULL;
}

static cv_schema *map_kind(struct mapper *self, const struct rule *rule, enum kind kind,
                           cv_value notes, bool optional) {
    if (kind == KIND_NULL)
        return refuse(self, "a value that can only be null has no Connect type");
    if (kind == KIND_OBJECT && !is_map(self, rule, kind))
        return map_struct(self, rule, false, notes, optional);
    return kind >= KIND_ARRAY ? map_collection(self, rule, kind, notes, optional)
                              : map_scalar(self, kind, notes, optional);
}

/* The branches of a union are `rules`, or else the rule's list of types. */
static bool is_null_branch(const struct rule *rule, struct rules rules, size_t index) {
    if (rules.count == 0)
        return rule->kinds[index] == KIND_NULL;
    const struct rule *branch = rules.items[index];
    branch = branch->target ? branch->target : branch;
    return branch->kind_count == 1 && branch->kinds[0] == KIND_NULL;
}

static cv_schema *map_branch(struct mapper *self, const struct rule *rule, struct rules rules,
                             size_t index, bool optional) {
    return rules.count > 0 ? map_rule(self, rules.items[index], optional)
                           : map_kind(self, rule, rule->kinds[index], cv_null(), optional);
}

static cv_schema *map_union(struct mapper *self, const struct rule *rule, struct rules rules,
                            bool optional) {
    bool general = has_flag(self, CV_JS_GENERALIZED);
    size_t total = rules.count > 0 ? rules.count : rule->kind_count, count = 0, last = 0;
    for (size_t i = 0; i < total; i++) {
        count += !is_null_branch(rule, rules, i);
        last = is_null_branch(rule, rules, i) ? last : i;
    }
    self->steps += total;
    optional = optional || count < total;
    if (count == 0 || (count == 1 && (total > 1 || !has_flag(self, CV_JS_SINGLETON_UNIONS))))
        return map_branch(self, rule, rules, last, optional);
    struct known *known;
    if (!find_draft(self, rule, AS_UNION, optional, &known))
        return &known->draft;
    cv_schema *draft = &known->draft;
    cv_field *fields = cv_arena_zero(self->arena, count, sizeof *fields);
    *draft = (cv_schema){CV_STRUCT, optional, .name = cv_cstr(CV_JS_UNION_NAME), .fields = fields,
                         .field_count = count};
    if (general) {
        draft->name = cv_str_format(self->arena, "connect_union_%zu", self->union_count++);
        *grow_parameters(self, draft, 1) = (cv_parameter){cv_cstr(GENERAL_UNION_MARK), draft->name};
        draft->parameter_count++;
    }
    annotate(self, draft, rule->tree);
    const char *prefix = general ? "connect_union_field_" : CV_JS_UNION_NAME ".field.";
    for (size_t i = 0, at = 0; i < total; i++) {
        if (is_null_branch(rule, rules, i))
            continue;
        fields[at] = (cv_field){cv_str_format(self->arena, "%s%zu", prefix, at),
                                map_branch(self, rule, rules, i, true)};
        if (!fields[at++].schema)
            return NULL;
    }
    return add_default(self, draft, rule->tree);
}

/* The first type that "type" names, or else the one that other keywords imply; or KIND_COUNT. */
static enum kind own_kind(const struct rule *rule) {
    if (rule->kind_count > 0)
        return rule->kinds[0];
    if (rule->items || rule->tuple.count > 0)
        return KIND_ARRAY;
    if (rule->properties.count + rule->patterns.count + rule->required.count > 0 ||
        rule->additional)
        return KIND_OBJECT;
    if (rule->bound_count > 0 || rule->divisor.digits.size > 0)
        return KIND_NUMBER;
    bool text = rule->length.min > 0 || rule->length.max < UINT64_MAX ||
                tree_text(rule->tree, "pattern").data || tree_text(rule->tree, "format").data;
    return text ? KIND_STRING : KIND_COUNT;
}

static bool combines(const struct rule *rule) {
    int parts = (own_kind(rule) != KIND_COUNT) + (rule->symbols.type != CV_NULL) +
                (rule->any_of.count > 0) + (rule->one_of.count > 0) + !!rule->target +
                !!rule->negation + !!rule->condition;
    return parts > 1 || rule->all_of.count > 0;
}

static bool says_type(const struct rule *rule) {
    return rule->kind_count > 0 || rule->target || rule->symbols.type != CV_NULL ||
           rule->all_of.count + rule->any_of.count + rule->one_of.count > 0;
}

/* One of several keywords that combine stands for them all: the one that says most. */
static cv_schema *map_keywords(struct mapper *self, const struct rule *rule, cv_value notes,
                               bool optional) {
    enum kind kind = own_kind(rule);
    struct rules branches = rule->one_of.count > 0 ? rule->one_of : rule->any_of;
    if (rule->target)
        return map_rule(self, rule->target, optional);
    if (branches.count > 0 && (kind == KIND_COUNT || says_type(branches.items[0])))
        return map_union(self, rule, branches, optional);
    if (rule->kind_count > 1)
        return map_union(self, rule, (struct rules){0}, optional);
    if (rule->symbols.type != CV_NULL && (kind == KIND_STRING || kind == KIND_COUNT))
        return map_enum(self, rule, notes, optional);
    for (size_t i = 0; rule->kind_count == 0 && i < rule->all_of.count; i++)
        if (says_type(rule->all_of.items[i]))
            return map_rule(self, rule->all_of.items[i], optional);
    if (kind != KIND_COUNT)
        return map_kind(self, rule, kind, notes, optional);
    if (rule->all_of.count > 0)
        return map_rule(self, rule->all_of.items[0], optional);
    if (rule->never || rule->negation || rule->condition)
        return refuse(self, "\"not\", \"if\" or false alone has no Connect type");
    return map_variant(self, rule, optional);
}

static cv_schema *map_combined(struct mapper *self, const struct rule *rule, bool optional) {
    bool nullable = rule->kind_count > 0 && rule_allows_kind(rule, KIND_NULL);
    bool only_objects = rule->kind_count == 0 ||
                        (rule->kind_count == 1U + nullable && rule_allows_kind(rule, KIND_OBJECT));
    if (only_objects) {
        cv_schema *merged = map_struct(self, rule, true, cv_null(), optional || nullable);
        if (!merged || merged->field_count > 0)
            return merged;
    }
    /* Without its marks, a decimal or bytes would be read as something else. */
    bool marked = tree_text(rule->tree, "connect.type").data != NULL;
    return map_keywords(self, rule, marked ? rule->tree : cv_null(), optional);
}

static cv_schema *map_rule(struct mapper *self, const struct rule *rule, bool optional) {
    if (self->depth >= CV_MAX_DEPTH)
        return refuse(self, "it is nested more than 1000 deep, or refers to nothing but itself");
    self->steps += 1 + rule->tree.size / BYTES_PER_STEP;
    if (self->steps > MAX_STEPS)
        return refuse(self, "it is too large to map");
    self->depth++;
    cv_schema *draft = combines(rule) ? map_combined(self, rule, optional)
                                      : map_keywords(self, rule, rule->tree, optional);
    self->depth--;
    return draft;
}

const cv_schema *schema_to_connect(cv_js_codec *codec, const struct rule *rule, int32_t version,
                                   cv_arena *arena, cv_error *err) {
    struct mapper self = {codec, cv_arena_new(), cv_cache_new(0, NULL), .err = err};
    const cv_schema *draft = map_rule(&self, rule, false), *schema = NULL;
    if (draft) {
        cv_schema root = *draft;
        if (!root.has_version && version > 0 && !combines(rule)) {
            root.has_version = true;
            root.version = version;
        }
        schema = cv_schema_hold(arena, cv_schema_intern(&root, err));
        cv_schema_release(schema);
    } else {
        cv_path_report(&self.path, err);
    }
    cv_cache_free(self.drafts);
    cv_arena_free(self.arena);
    return schema;
}
