/* rule.c - compiles a schema's text into rules. They wait in a queue to be filled in, so a long
 * chain of references takes no stack. */
#include "rule.h"

#include "locate.h"

#include <stdlib.h>

#define MAX_RULES 200000

struct pending {
    struct rule rule;
    struct place place;
    struct pending *next;
};

struct compiler {
    struct locator locator;
    cv_arena *arena;
    cv_cache *known; /* By the tree's address. */
    struct pending *queue;
    struct place here;
    size_t count;
    bool validating, failed;
    cv_error *err;
};

/* Compiling goes on to the end of the rule, and the first fault is the one reported. */
static void refuse(struct compiler *self, const char *keyword, const char *fault) {
    if (!self->failed)
        cv_fail(self->err, CV_ERR_DATA, "\"%s\" %s", keyword, fault);
    self->failed = true;
}

static const struct rule *rule_at(struct compiler *self, const char *keyword, struct place place) {
    if (place.tree->type != CV_MAP && place.tree->type != CV_BOOLEAN)
        refuse(self, keyword, "has something else where a schema should be");
    struct pending *pending = cv_cache_get_id(self->known, (uintptr_t)place.tree);
    if (pending || self->failed)
        return pending ? &pending->rule : NULL;
    if (++self->count > MAX_RULES)
        refuse(self, keyword, "takes the schema beyond the limit of 200000 subschemas");
    pending = cv_arena_alloc(self->arena, sizeof *pending);
    *pending = (struct pending){{.tree = *place.tree}, place, self->queue};
    cv_cache_put_id(self->known, (uintptr_t)place.tree, pending);
    self->queue = pending;
    return &pending->rule;
}

static const struct rule *child(struct compiler *self, const char *keyword, const cv_value *tree) {
    return rule_at(self, keyword, locate_child(&self->locator, self->here, tree));
}

static const cv_value *find(const struct compiler *self, const char *keyword) {
    return cv_map_get(*self->here.tree, cv_cstr(keyword));
}

/* Null when it is absent. */
static cv_value expect(struct compiler *self, const char *keyword, cv_type type) {
    const cv_value *value = find(self, keyword);
    if (value && value->type != type)
        refuse(self, keyword,
               cv_str_format(self->arena, "must be %s", tree_kind((cv_value){.type = type})).data);
    return value && value->type == type ? *value : cv_null();
}

static const struct rule *read_rule(struct compiler *self, const char *keyword) {
    const cv_value *tree = find(self, keyword);
    return tree ? child(self, keyword, tree) : NULL;
}

static struct rules read_rules(struct compiler *self, const char *keyword) {
    cv_value list = expect(self, keyword, CV_ARRAY);
    struct rules rules = {cv_arena_zero(self->arena, list.size, sizeof(void *)), list.size};
    for (size_t i = 0; i < list.size; i++)
        rules.items[i] = child(self, keyword, &list.as.items[i]);
    return rules;
}

static void check_names(struct compiler *self, const char *keyword, cv_value list) {
    for (size_t i = 0; i < list.size; i++)
        if (list.as.items[i].type != CV_STRING)
            refuse(self, keyword, "must list strings");
}

static struct entries read_entries(struct compiler *self, const char *keyword, bool dependencies) {
    cv_value object = expect(self, keyword, CV_MAP);
    struct entry *items = cv_arena_zero(self->arena, object.size, sizeof *items);
    for (size_t i = 0; i < object.size; i++) {
        const cv_value *member = tree_member(object, i);
        items[i].name = tree_name(object, i);
        if (dependencies && member->type == CV_ARRAY)
            check_names(self, keyword, items[i].names = *member);
        else
            items[i].rule = child(self, keyword, member);
    }
    return (struct entries){items, object.size};
}

static void release_regex(void *regex) { cv_regex_free(regex); }

static cv_regex *read_pattern(struct compiler *self, const char *keyword, cv_str text) {
    if (!self->validating || !text.data)
        return NULL;
    cv_error fault;
    cv_regex *regex = cv_regex_new(text, &fault);
    if (!regex)
        refuse(self, keyword, cv_str_format(self->arena, "has an %s", fault.message).data);
    cv_arena_defer(self->arena, release_regex, regex);
    return regex;
}

static uint64_t read_count(struct compiler *self, const char *keyword, uint64_t fallback) {
    cv_str text = cv_value_str(expect(self, keyword, TREE_NUMBER));
    if (!text.data)
        return fallback;
    double count = strtod(cv_str_copy(self->arena, text).data, NULL);
    return count < 0 ? 0 : count > UINT32_MAX ? UINT64_MAX : (uint64_t)count;
}

static struct range read_range(struct compiler *self, const char *min, const char *max) {
    return (struct range){read_count(self, min, 0), read_count(self, max, UINT64_MAX)};
}

static void read_kinds(struct compiler *self, struct rule *rule) {
    static const char *const names[] = {"null",   "boolean", "integer", "number",
                                        "string", "array",   "object"};
    const cv_value *type = find(self, "type");
    cv_value list = type && type->type == CV_ARRAY ? *type : cv_container(CV_ARRAY, type, !!type);
    check_names(self, "type", list);
    for (size_t i = 0; i < list.size && !self->failed; i++) {
        uint8_t kind = 0;
        while (kind < KIND_COUNT && !cv_str_is(cv_value_str(list.as.items[i]), names[kind]))
            kind++;
        if (kind == KIND_COUNT)
            refuse(self, "type", "names no type of JSON Schema");
        else if (!memchr(rule->kinds, kind, rule->kind_count))
            rule->kinds[rule->kind_count++] = kind;
    }
}

static cv_list sorted_set(cv_str *items, size_t count) {
    qsort(items, count, sizeof *items, text_order);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || !cv_str_equal(items[distinct - 1], items[i]))
            items[distinct++] = items[i];
    return (cv_list){items, distinct};
}

static cv_list read_choices(struct compiler *self, cv_value list) {
    if (!self->validating || list.type == CV_NULL)
        return (cv_list){0};
    cv_str *items = cv_arena_zero(self->arena, list.size, sizeof *items);
    cv_buffer print = {0};
    for (size_t i = 0; i < list.size; i++, print.size = 0) {
        tree_fingerprint(list.as.items[i], self->arena, &print);
        items[i] = cv_str_copy(self->arena, cv_buffer_str(&print));
    }
    cv_buffer_free(&print);
    return sorted_set(items, list.size);
}

static void read_general(struct compiler *self, struct rule *rule) {
    bool old = self->here.draft == DRAFT_4;
    read_kinds(self, rule);
    const cv_value *only = old ? NULL : find(self, "const");
    cv_value listed = expect(self, "enum", CV_ARRAY);
    cv_value single = only ? cv_container(CV_ARRAY, only, 1) : cv_null();
    rule->symbols = listed.type != CV_NULL ? listed : single;
    rule->choices[0] = read_choices(self, listed);
    rule->choices[1] = read_choices(self, single);
    rule->all_of = read_rules(self, "allOf");
    rule->any_of = read_rules(self, "anyOf");
    rule->one_of = read_rules(self, "oneOf");
    rule->negation = read_rule(self, "not");
    rule->condition = old ? NULL : read_rule(self, "if");
    rule->then = read_rule(self, "then");
    rule->otherwise = read_rule(self, "else");
}

/* In draft 4 the exclusive keyword is a flag on the other. */
static void read_bounds(struct compiler *self, struct rule *rule, const char *inclusive,
                        const char *exclusive, int side) {
    cv_value limits[] = {expect(self, inclusive, TREE_NUMBER),
                         tree_get(rule->tree, exclusive, TREE_NUMBER)};
    bool flag = tree_get(rule->tree, exclusive, CV_BOOLEAN).as.integer;
    for (size_t i = 0; i < CV_COUNT(limits); i++) {
        if (limits[i].type == CV_NULL)
            continue;
        if (!rule->bounds)
            rule->bounds = cv_arena_zero(self->arena, 4, sizeof *rule->bounds);
        rule->bounds[rule->bound_count++] =
            (struct bound){i || flag ? exclusive : inclusive,
                           number_read(cv_value_str(limits[i]), self->arena), side, i || flag};
    }
}

static void read_scalar(struct compiler *self, struct rule *rule) {
    rule->strict_integers = self->here.draft == DRAFT_4;
    read_bounds(self, rule, "minimum", "exclusiveMinimum", 1);
    read_bounds(self, rule, "maximum", "exclusiveMaximum", -1);
    cv_value divisor = expect(self, "multipleOf", TREE_NUMBER);
    if (divisor.type != CV_NULL)
        rule->divisor = number_read(cv_value_str(divisor), self->arena);
    if (self->validating && rule->divisor.digits.size > MAX_DIVISOR_DIGITS)
        refuse(self, "multipleOf", "has more than 18 significant digits");
    rule->length = read_range(self, "minLength", "maxLength");
    rule->pattern = read_pattern(self, "pattern", cv_value_str(expect(self, "pattern", CV_STRING)));
    if (self->validating && self->here.draft <= DRAFT_7) /* Later, a format is only a note. */
        rule->format = format_find(tree_text(rule->tree, "format"), self->arena);
}

static void read_array(struct compiler *self, struct rule *rule) {
    enum draft draft = self->here.draft;
    bool listed = tree_get(rule->tree, "items", CV_ARRAY).type != CV_NULL;
    if (listed || draft == DRAFT_2020)
        rule->tuple = read_rules(self, listed ? "items" : "prefixItems");
    rule->items = read_rule(self, listed ? "additionalItems" : "items");
    rule->item_count = read_range(self, "minItems", "maxItems");
    rule->unique = expect(self, "uniqueItems", CV_BOOLEAN).as.integer;
    rule->contains = draft == DRAFT_4 ? NULL : read_rule(self, "contains");
    rule->contains_evaluates = draft == DRAFT_2020;
    rule->contained = (struct range){1, UINT64_MAX};
    if (draft < DRAFT_2019)
        return;
    rule->contained = (struct range){read_count(self, "minContains", 1),
                                     read_count(self, "maxContains", UINT64_MAX)};
    rule->unevaluated_items = read_rule(self, "unevaluatedItems");
}

static void read_object(struct compiler *self, struct rule *rule) {
    rule->by_name = rule->properties = read_entries(self, "properties", false);
    size_t size = rule->properties.count * sizeof(struct entry);
    rule->by_name.items = memcpy(cv_arena_alloc(self->arena, size), rule->properties.items, size);
    qsort(rule->by_name.items, rule->by_name.count, sizeof(struct entry), text_order);

    /* Draft 3's "required": true is still met in the wild, and means nothing since. */
    cv_value required = tree_get(rule->tree, "required", CV_ARRAY);
    check_names(self, "required", required);
    cv_str *names = cv_arena_zero(self->arena, required.size, sizeof *names);
    for (size_t i = 0; i < required.size && !self->failed; i++)
        names[i] = cv_value_str(required.as.items[i]);
    rule->required = sorted_set(names, required.size);

    rule->patterns = read_entries(self, "patternProperties", false);
    for (struct entry *each = rule->patterns.items, *end = each + rule->patterns.count; each < end;
         each++)
        each->pattern = read_pattern(self, "patternProperties", each->name);
    rule->additional = read_rule(self, "additionalProperties");
    rule->names = self->here.draft == DRAFT_4 ? NULL : read_rule(self, "propertyNames");
    rule->property_count = read_range(self, "minProperties", "maxProperties");
    if (self->here.draft < DRAFT_2019) {
        rule->dependencies[0] = read_entries(self, "dependencies", true);
        return;
    }
    rule->dependencies[0] = read_entries(self, "dependentRequired", true);
    rule->dependencies[1] = read_entries(self, "dependentSchemas", true);
    rule->unevaluated_properties = read_rule(self, "unevaluatedProperties");
}

static const struct rule *read_reference(struct compiler *self, const char *keyword) {
    cv_str reference = cv_value_str(expect(self, keyword, CV_STRING));
    struct place place;
    if (!reference.data || self->failed)
        return NULL;
    if (locate_reference(&self->locator, self->here, reference, &place))
        return rule_at(self, keyword, place);
    self->failed = true;
    cv_fail(self->err, CV_ERR_DATA,
            "\"%s\" points to \"%.*s\", which is neither in the schema nor in its references",
            keyword, CV_STR_ARG(reference));
    cv_hint(self->err, "Register it as a schema reference with that name: URLs are never fetched.");
    return NULL;
}

/* In the older drafts, the keywords beside a reference do not count. */
static cv_value only_notes(cv_arena *arena, cv_value tree) {
    static const char *const notes[] = {"connect.index", "default", "title"};
    cv_value *pairs = cv_values_new(arena, 2 * CV_COUNT(notes));
    size_t count = 0;
    for (size_t i = 0; i < CV_COUNT(notes); i++) {
        const cv_value *note = cv_map_get(tree, cv_cstr(notes[i]));
        if (!note)
            continue;
        pairs[2 * count] = cv_string(cv_cstr(notes[i]));
        pairs[2 * count++ + 1] = *note;
    }
    return cv_container(CV_MAP, pairs, count);
}

static void fill(struct compiler *self, struct rule *rule) {
    static const char *const references[] = {"$ref", "$dynamicRef", "$recursiveRef"};
    bool modern = self->here.draft >= DRAFT_2019;
    rule->never = rule->tree.type == CV_BOOLEAN && !rule->tree.as.integer;
    for (size_t i = 0; i < (modern ? CV_COUNT(references) : 1) && !rule->target; i++)
        rule->target = read_reference(self, references[i]);
    if (rule->target && !modern) {
        rule->tree = only_notes(self->arena, rule->tree);
        self->here.tree = &rule->tree;
    }
    read_general(self, rule);
    read_scalar(self, rule);
    read_array(self, rule);
    read_object(self, rule);
}

static bool add_document(struct compiler *self, cv_json *json, cv_str name, cv_str text,
                         struct place *root) {
    cv_value *tree = cv_values_new(self->arena, 1);
    if (cv_json_read(json, NULL, text, self->arena, tree, self->err) != CV_OK)
        return false;
    *root = locate_document(&self->locator, name, tree, self->here.draft);
    return true;
}

static const struct rule *compile(struct compiler *self, const cv_sr_schema *source,
                                  cv_json *json) {
    if (!add_document(self, json, cv_cstr(""), source->text, &self->here))
        return NULL;
    for (size_t i = 0; i < source->import_count; i++) {
        const cv_sr_reference *import = &source->imports[i];
        struct place unused;
        if (!add_document(self, json, import->name, import->schema->text, &unused)) {
            cv_wrap(self->err, "its reference \"%.*s\"", CV_STR_ARG(import->name));
            return NULL;
        }
    }
    const struct rule *root = rule_at(self, "#", self->here);
    while (self->queue && !self->failed) {
        struct pending *pending = self->queue;
        self->queue = pending->next;
        self->here = pending->place;
        fill(self, &pending->rule);
        if (locator_is_full(&self->locator))
            refuse(self, "$id", "makes more than 64 MiB of URIs");
    }
    return self->failed ? NULL : root;
}

const struct rule *rule_compile(const cv_sr_schema *source, uint32_t flags, cv_json *json,
                                cv_arena *arena, cv_error *err) {
    struct compiler self = {
        .locator = {cv_arena_new(), cv_cache_new(0, NULL), cv_cache_new(0, NULL),
                    .no_modern_drafts = flags & CV_JS_NO_MODERN_DRAFTS},
        .arena = arena,
        .known = cv_cache_new(0, NULL),
        .here.draft = DRAFT_7,
        .validating = flags & CV_JS_VALIDATE,
        .err = err,
    };
    const struct rule *root = compile(&self, source, json);
    cv_cache_free(self.known);
    cv_cache_free(self.locator.members);
    cv_cache_free(self.locator.places);
    cv_arena_free(self.locator.arena);
    return root;
}

const struct rule *rule_property(const struct rule *rule, cv_str name) {
    if (rule->by_name.count == 0)
        return NULL;
    const struct entry *entry =
        bsearch(&name, rule->by_name.items, rule->by_name.count, sizeof *entry, text_order);
    return entry ? entry->rule : NULL;
}

bool rule_requires(const struct rule *rule, cv_str name) {
    return rule->required.count > 0 &&
           bsearch(&name, rule->required.items, rule->required.count, sizeof name, text_order);
}

bool rule_allows_kind(const struct rule *rule, enum kind kind) {
    return rule->kind_count == 0 || memchr(rule->kinds, (int)kind, rule->kind_count) ||
           (kind == KIND_INTEGER && memchr(rule->kinds, KIND_NUMBER, rule->kind_count));
}
