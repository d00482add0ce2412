/* compatible.c - whether a chosen schema can read the data of a generated one.
 *
 * A generated schema limits nothing but types and symbols, so any other limit in the reader could
 * refuse its data. Its objects are open unless object.additional.properties is false: then a
 * property that only the reader has could be anything. The registry judges in the same way. */
#include "rule.h"

#include <culvert/path.h>

#define MAX_STEPS 2000000

struct checker {
    cv_cache *assumed; /* Pairs that are being compared, or that have passed. */
    int depth, steps;
    cv_path path;
    cv_error *err;
};

static bool reads(struct checker *, const struct rule *reader, const struct rule *writer);

static bool differ(struct checker *self, const char *reason) {
    cv_path_clear(&self->path);
    cv_fail(self->err, CV_ERR_DATA, "%s", reason);
    return false;
}

static bool limits(struct range range) { return range.min > 0 || range.max < UINT64_MAX; }

static bool has_limits(const struct rule *rule, enum kind kind) {
    switch (kind) {
    case KIND_INTEGER:
    case KIND_NUMBER:
        return rule->bound_count > 0 || rule->divisor.digits.size > 0;
    case KIND_STRING:
        return limits(rule->length) || tree_text(rule->tree, "pattern").data;
    case KIND_ARRAY:
        return limits(rule->item_count) || rule->unique || rule->tuple.count > 0;
    case KIND_OBJECT:
        return limits(rule->property_count) ||
               rule->dependencies[0].count + rule->dependencies[1].count > 0;
    default:
        return false;
    }
}

static bool reads_symbols(struct checker *self, cv_value reader, cv_value writer) {
    cv_cache *known = cv_cache_new(0, NULL);
    bool has_null = false, all = writer.type != CV_NULL;
    for (size_t i = 0; i < reader.size; i++) {
        has_null = has_null || reader.as.items[i].type == CV_NULL;
        if (reader.as.items[i].type == CV_STRING)
            cv_cache_put(known, cv_value_str(reader.as.items[i]), self);
    }
    for (size_t i = 0; all && i < writer.size; i++)
        all = writer.as.items[i].type == CV_NULL
                  ? has_null
                  : cv_cache_get(known, cv_value_str(writer.as.items[i])) != NULL;
    cv_cache_free(known);
    return all || differ(self, "it lists fewer values than the record may have");
}

/* NULL stands for the schema that allows anything. */
static bool reads_part(struct checker *self, const struct rule *reader, const struct rule *writer) {
    static const struct rule anything;
    return !reader || reads(self, reader, writer ? writer : &anything);
}

static bool reads_object(struct checker *self, const struct rule *reader,
                         const struct rule *writer) {
    for (size_t i = 0; i < reader->properties.count; i++) {
        const struct entry *entry = &reader->properties.items[i];
        const struct rule *written = rule_property(writer, entry->name);
        if (!reads_part(self, entry->rule, written ? written : writer->additional)) {
            if (!written)
                differ(self,
                       "only that schema has it, and the record's is open to any value there");
            return cv_path_field(&self->path, entry->name);
        }
    }
    for (size_t i = 0; i < reader->required.count; i++) {
        const struct rule *property = rule_property(reader, reader->required.items[i]);
        if (!property || !cv_map_get(property->tree, cv_cstr("default")))
            return differ(self, "it is required there, and has no default") ||
                   cv_path_field(&self->path, reader->required.items[i]);
    }
    for (size_t i = 0; i < writer->properties.count; i++) {
        const struct entry *entry = &writer->properties.items[i];
        if (!rule_property(reader, entry->name) &&
            !reads_part(self, reader->additional, entry->rule))
            return cv_path_field(&self->path, entry->name);
    }
    return reads_part(self, reader->additional, writer->additional) ||
           differ(self, "it allows fewer additional properties");
}

static cv_str scale_of(const struct rule *rule) {
    return tree_text(tree_get(rule->tree, "connect.parameters", CV_MAP), "scale");
}

static bool reads_kind(struct checker *self, const struct rule *reader, const struct rule *writer,
                       enum kind kind) {
    if (!rule_allows_kind(reader, kind))
        return differ(self, "it has another type");
    if (has_limits(reader, kind))
        return differ(self, "it has limits that the record's schema lacks");
    /* Base64 carries no scale, so the number would change. */
    if (kind == KIND_STRING && scale_of(reader).data &&
        !cv_str_equal(scale_of(reader), scale_of(writer)))
        return differ(self, "it has another decimal scale");
    if (kind == KIND_ARRAY)
        return reads_part(self, reader->items, writer->items);
    return kind != KIND_OBJECT || reads_object(self, reader, writer);
}

static bool any_reads(struct checker *self, struct rules readers, const struct rule *writer) {
    for (size_t i = 0; i < readers.count; i++)
        if (reads(self, readers.items[i], writer))
            return true;
    return readers.count == 0 ||
           differ(self, "none of its alternatives can read the record's type");
}

static bool compare(struct checker *self, const struct rule *reader, const struct rule *writer) {
    if (writer->target)
        return reads(self, reader, writer->target);
    for (size_t i = 0; i < writer->one_of.count; i++)
        if (!reads(self, reader, writer->one_of.items[i]))
            return false;
    if (writer->never || writer->one_of.count > 0)
        return true;
    if (reader->never || reader->negation)
        return differ(self, "it forbids what the record may have there");
    for (size_t i = 0; i < reader->all_of.count; i++)
        if (!reads(self, reader->all_of.items[i], writer))
            return false;
    if (!reads_part(self, reader->target, writer) || !any_reads(self, reader->one_of, writer) ||
        !any_reads(self, reader->any_of, writer) ||
        (reader->symbols.type != CV_NULL && !reads_symbols(self, reader->symbols, writer->symbols)))
        return false;
    if (writer->kind_count > 0)
        return reads_kind(self, reader, writer, writer->kinds[0]);
    if (writer->symbols.type != CV_NULL)
        return reads_kind(self, reader, writer, KIND_STRING);
    for (enum kind kind = KIND_NULL; kind < KIND_COUNT; kind++)
        if (!reads_kind(self, reader, writer, kind))
            return false;
    return true;
}

static bool reads(struct checker *self, const struct rule *reader, const struct rule *writer) {
    const struct rule *pair[] = {reader, writer};
    cv_str key = cv_str_of(pair, sizeof pair);
    if (self->depth >= MAX_RULE_DEPTH || ++self->steps > MAX_STEPS)
        return differ(self, "the two are too large to compare");
    if (cv_cache_get(self->assumed, key) == self)
        return true;
    cv_cache_put(self->assumed, key, self);
    self->depth++;
    bool passed = compare(self, reader, writer);
    self->depth--;
    if (!passed)
        cv_cache_put(self->assumed, key, &self->path);
    return passed;
}

cv_status rule_check(const struct rule *reader, const struct rule *writer, cv_error *err) {
    struct checker self = {.assumed = cv_cache_new(0, NULL), .err = err};
    bool passed = reads(&self, reader, writer);
    cv_cache_free(self.assumed);
    return passed ? CV_OK : cv_path_report(&self.path, err);
}
