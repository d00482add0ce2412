/* validate.c - checks a record against rules.
 *
 * Alternatives that refer to one another can take exponential time, so the work is counted and
 * limited by the record's size. */
#include "rule.h"

#include <culvert/path.h>
#include <stdlib.h>

#define BASE_STEPS 1000000
#define STEPS_PER_BYTE 200
#define BASE_SCRATCH ((size_t)64 << 20)
#define SCRATCH_PER_BYTE 64
#define BYTES_PER_STEP 16

struct validator {
    cv_arena *scratch;
    cv_buffer *buffer;
    int64_t steps;
    size_t scratch_limit;
    int depth;
    int trying;   /* Inside an alternative, a failure needs no explanation. */
    bool gave_up; /* The error says why, and no result counts. */
    cv_path path;
    cv_error *err;
};

/* `seen` has a flag for each item or member that some rule has evaluated. It is NULL unless an
 * "unevaluated" keyword needs it. */
static bool check(struct validator *, const struct rule *, cv_value, bool *seen);

static bool explaining(const struct validator *self) { return !self->trying && !self->gave_up; }

static bool breaks(struct validator *self, const char *keyword) {
    if (explaining(self))
        cv_fail(self->err, CV_ERR_DATA, "the value breaks the schema's \"%s\"", keyword);
    return false;
}

static bool lacks(struct validator *self, const char *keyword, cv_str name) {
    if (explaining(self))
        cv_fail(self->err, CV_ERR_DATA, "the value is missing, but the schema's \"%s\" lists it",
                keyword);
    return explaining(self) && cv_path_field(&self->path, name);
}

static bool give_up(struct validator *self, const char *reason) {
    if (!self->gave_up)
        cv_fail(self->err, CV_ERR_DATA, "validation %s", reason);
    self->gave_up = true;
    return false;
}

static bool spend(struct validator *self, size_t steps) {
    self->steps -= (int64_t)steps;
    if (self->steps < 0 || cv_arena_used(self->scratch) > self->scratch_limit)
        give_up(self, "takes far more work than the record's size allows");
    return !self->gave_up;
}

static bool within(struct validator *self, struct range range, uint64_t count, const char *min,
                   const char *max) {
    return (count >= range.min || breaks(self, min)) && (count <= range.max || breaks(self, max));
}

static bool matches(struct validator *self, cv_regex *pattern, cv_str text) {
    cv_error fault;
    bool found = false;
    if (spend(self, 1 + text.size / BYTES_PER_STEP) &&
        cv_regex_find(pattern, text, &found, &fault) != CV_OK)
        return give_up(self, "of a pattern takes too much work");
    return found;
}

/* What an alternative has evaluated counts only if it holds. */
static bool holds(struct validator *self, const struct rule *rule, cv_value tree, bool *seen) {
    bool *own = seen && spend(self, tree.size)
                    ? cv_arena_zero(self->scratch, tree.size, sizeof *own)
                    : NULL;
    self->trying++;
    bool valid = check(self, rule, tree, own);
    self->trying--;
    for (size_t i = 0; own && valid && i < tree.size; i++)
        seen[i] = seen[i] || own[i];
    return valid;
}

/* Valid until the next call. */
static cv_str fingerprint(struct validator *self, cv_value tree) {
    self->buffer->size = 0;
    tree_fingerprint(tree, self->scratch, self->buffer);
    spend(self, self->buffer->size / 4);
    return cv_buffer_str(self->buffer);
}

static enum kind kind_of(struct validator *self, const struct rule *rule, cv_value tree) {
    static const uint8_t kinds[] = {[CV_BOOLEAN] = KIND_BOOLEAN,
                                    [CV_STRING] = KIND_STRING,
                                    [CV_ARRAY] = KIND_ARRAY,
                                    [CV_MAP] = KIND_OBJECT};
    if (tree.type != TREE_NUMBER)
        return kinds[tree.type];
    cv_str text = cv_value_str(tree);
    spend(self, text.size / BYTES_PER_STEP);
    bool whole = number_looks_whole(text) ||
                 (!rule->strict_integers && !rule_allows_kind(rule, KIND_NUMBER) &&
                  number_read(text, self->scratch).exponent >= 0);
    return whole ? KIND_INTEGER : KIND_NUMBER;
}

static bool check_choices(struct validator *self, const struct rule *rule, cv_value tree) {
    for (size_t i = 0; i < CV_COUNT(rule->choices); i++) {
        cv_list choices = rule->choices[i];
        if (!choices.items)
            continue;
        cv_str print = fingerprint(self, tree);
        if (!bsearch(&print, choices.items, choices.count, sizeof print, text_order))
            return breaks(self, i ? "const" : "enum");
    }
    return true;
}

static bool check_number(struct validator *self, const struct rule *rule, cv_str text) {
    if (rule->bound_count == 0 && rule->divisor.digits.size == 0)
        return true;
    struct number number = number_read(text, self->scratch);
    for (size_t i = 0; i < rule->bound_count; i++) {
        const struct bound *bound = &rule->bounds[i];
        int order = number_compare(number, bound->limit) * bound->side;
        if (order < 0 || (order == 0 && bound->exclusive))
            return breaks(self, bound->keyword);
    }
    return rule->divisor.digits.size == 0 || number_is_multiple(number, rule->divisor) ||
           breaks(self, "multipleOf");
}

static bool check_string(struct validator *self, const struct rule *rule, cv_str text) {
    size_t length = 0;
    bool measured = rule->length.min > 0 || rule->length.max < text.size;
    if ((measured || rule->format) && !spend(self, text.size / BYTES_PER_STEP))
        return false;
    for (size_t i = 0; measured && i < text.size; i++)
        length += (text.data[i] & 0xC0) != 0x80;
    return within(self, rule->length, length, "minLength", "maxLength") &&
           (!rule->pattern || matches(self, rule->pattern, text) || breaks(self, "pattern")) &&
           (!rule->format || format_allows(rule->format, text) || breaks(self, "format"));
}

static bool check_unique(struct validator *self, cv_value array) {
    cv_str *prints = cv_arena_zero(self->scratch, array.size, sizeof *prints);
    for (size_t i = 0; i < array.size && spend(self, 1); i++)
        prints[i] = cv_str_copy(self->scratch, fingerprint(self, array.as.items[i]));
    qsort(prints, array.size, sizeof *prints, text_order);
    for (size_t i = 1; i < array.size; i++)
        if (cv_str_equal(prints[i - 1], prints[i]))
            return breaks(self, "uniqueItems");
    return true;
}

/* A name that the schema does not declare is shown only when it is the fault: it may be data. */
static bool check_part(struct validator *self, const struct rule *rule, cv_value tree, size_t index,
                       bool declared, bool *seen) {
    if (seen)
        seen[index] = true;
    bool in_object = tree.type == CV_MAP;
    if (check(self, rule, in_object ? *tree_member(tree, index) : tree.as.items[index], NULL))
        return true;
    if (!explaining(self))
        return false;
    return in_object && (declared || rule->never)
               ? cv_path_field(&self->path, tree_name(tree, index))
               : cv_path_index(&self->path, index);
}

static bool check_array(struct validator *self, const struct rule *rule, cv_value array,
                        bool *seen) {
    if (!within(self, rule->item_count, array.size, "minItems", "maxItems") ||
        !spend(self, array.size))
        return false;
    size_t contained = 0;
    for (size_t i = 0; i < array.size; i++) {
        const struct rule *item = i < rule->tuple.count ? rule->tuple.items[i] : rule->items;
        if (item && !check_part(self, item, array, i, false, seen))
            return false;
        if (!rule->contains || !holds(self, rule->contains, array.as.items[i], NULL))
            continue;
        contained++;
        if (seen && rule->contains_evaluates)
            seen[i] = true;
    }
    return (!rule->contains ||
            within(self, rule->contained, contained, "contains", "maxContains")) &&
           (!rule->unique || check_unique(self, array));
}

static bool has(struct validator *self, cv_value object, cv_str name) {
    return spend(self, 1 + object.size / BYTES_PER_STEP) && cv_map_get(object, name);
}

static bool check_dependencies(struct validator *self, struct entries entries, cv_value object,
                               bool *seen) {
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        if (!has(self, object, entry->name))
            continue;
        if (entry->rule && !check(self, entry->rule, object, seen))
            return false;
        for (size_t n = 0; n < entry->names.size; n++)
            if (!has(self, object, cv_value_str(entry->names.as.items[n])))
                return lacks(self, "dependencies", cv_value_str(entry->names.as.items[n]));
    }
    return true;
}

static bool check_member(struct validator *self, const struct rule *rule, cv_value object,
                         size_t index, bool *seen) {
    cv_str name = tree_name(object, index);
    if (rule->names && !holds(self, rule->names, cv_string(name), NULL))
        return breaks(self, "propertyNames");
    const struct rule *declared = rule_property(rule, name);
    if (declared && !check_part(self, declared, object, index, true, seen))
        return false;
    bool covered = declared != NULL;
    for (size_t i = 0; i < rule->patterns.count && !self->gave_up; i++) {
        if (!matches(self, rule->patterns.items[i].pattern, name))
            continue;
        covered = true;
        if (!check_part(self, rule->patterns.items[i].rule, object, index, false, seen))
            return false;
    }
    return covered || !rule->additional ||
           check_part(self, rule->additional, object, index, false, seen);
}

static bool check_object(struct validator *self, const struct rule *rule, cv_value object,
                         bool *seen) {
    if (!within(self, rule->property_count, object.size, "minProperties", "maxProperties") ||
        !spend(self, object.size))
        return false;
    size_t required = 0;
    for (size_t i = 0; i < object.size; i++) {
        if (!check_member(self, rule, object, i, seen))
            return false;
        required += rule_requires(rule, tree_name(object, i));
    }
    for (size_t i = 0; required < rule->required.count && i < rule->required.count; i++)
        if (self->trying || !has(self, object, rule->required.items[i]))
            return lacks(self, "required", rule->required.items[i]);
    return check_dependencies(self, rule->dependencies[0], object, seen) &&
           check_dependencies(self, rule->dependencies[1], object, seen);
}

static size_t count_holding(struct validator *self, struct rules rules, size_t enough,
                            cv_value tree, bool *seen) {
    size_t count = 0;
    for (size_t i = 0; i < rules.count && (seen || count < enough) && !self->gave_up; i++)
        count += holds(self, rules.items[i], tree, seen);
    return count;
}

/* For the usual "null or T", what T has against the value says more than that no branch fits. */
static bool breaks_all(struct validator *self, const char *keyword, struct rules rules,
                       cv_value tree) {
    for (size_t i = 0; explaining(self) && rules.count == 2 && i < 2; i++)
        if (rules.items[i]->kind_count == 1 && rules.items[i]->kinds[0] == KIND_NULL)
            return check(self, rules.items[1 - i], tree, NULL);
    return breaks(self, keyword);
}

static bool check_combined(struct validator *self, const struct rule *rule, cv_value tree,
                           bool *seen) {
    if (rule->target && !check(self, rule->target, tree, seen))
        return false;
    for (size_t i = 0; i < rule->all_of.count; i++)
        if (!check(self, rule->all_of.items[i], tree, seen))
            return false;
    if (rule->any_of.count > 0 && count_holding(self, rule->any_of, 1, tree, seen) == 0)
        return breaks_all(self, "anyOf", rule->any_of, tree);
    size_t count = rule->one_of.count > 0 ? count_holding(self, rule->one_of, 2, tree, seen) : 1;
    if (count != 1)
        return count ? breaks(self, "oneOf") : breaks_all(self, "oneOf", rule->one_of, tree);
    if (rule->negation && holds(self, rule->negation, tree, NULL))
        return breaks(self, "not");
    if (!rule->condition)
        return true;
    const struct rule *branch =
        holds(self, rule->condition, tree, seen) ? rule->then : rule->otherwise;
    return !branch || check(self, branch, tree, seen);
}

static bool check_keywords(struct validator *self, const struct rule *rule, cv_value tree,
                           bool *seen) {
    if (rule->never && explaining(self))
        cv_fail(self->err, CV_ERR_DATA, "the schema allows no value here");
    if (rule->never)
        return false;
    if (!rule_allows_kind(rule, kind_of(self, rule, tree)))
        return breaks(self, "type");
    return check_choices(self, rule, tree) &&
           (tree.type != TREE_NUMBER || check_number(self, rule, cv_value_str(tree))) &&
           (tree.type != CV_STRING || check_string(self, rule, cv_value_str(tree))) &&
           (tree.type != CV_ARRAY || check_array(self, rule, tree, seen)) &&
           (tree.type != CV_MAP || check_object(self, rule, tree, seen)) &&
           check_combined(self, rule, tree, seen);
}

static bool check(struct validator *self, const struct rule *rule, cv_value tree, bool *seen) {
    if (self->depth >= MAX_RULE_DEPTH)
        return give_up(self, "goes more than 4000 schemas deep");
    const struct rule *rest = tree.type == CV_ARRAY ? rule->unevaluated_items
                              : tree.type == CV_MAP ? rule->unevaluated_properties
                                                    : NULL;
    if (!spend(self, rest ? 1 + tree.size : 1))
        return false;
    bool *own = rest ? cv_arena_zero(self->scratch, tree.size, sizeof *own) : seen;
    self->depth++;
    bool valid = check_keywords(self, rule, tree, own);
    for (size_t i = 0; rest && valid && i < tree.size; i++) {
        valid = own[i] || check_part(self, rest, tree, i, false, NULL);
        if (seen)
            seen[i] = true;
    }
    self->depth--;
    return valid;
}

cv_status rule_validate(const struct rule *rule, cv_value tree, size_t size, cv_arena *scratch,
                        cv_buffer *buffer, cv_error *err) {
    struct validator self = {
        .scratch = scratch,
        .buffer = buffer,
        .steps = BASE_STEPS + STEPS_PER_BYTE * (int64_t)size,
        .scratch_limit = cv_arena_used(scratch) + BASE_SCRATCH + SCRATCH_PER_BYTE * size,
        .err = err,
    };
    if (check(&self, rule, tree, NULL) && !self.gave_up)
        return CV_OK;
    cv_path_report(&self.path, err);
    return cv_hint(err,
                   "Correct the record or the schema; json.fail.invalid.schema asks for this.");
}
