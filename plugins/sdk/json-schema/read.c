/* read.c - a record's JSON as a Connect value. A union's branch depends on the whole of its value,
 * so a schema with one is read by way of a tree. */
#include "codec.h"
#include "variant.h"

#include <culvert/path.h>
#include <culvert/text.h>
#include <math.h>
#include <stdlib.h>

/* The type of a field that no member has set yet. */
#define ABSENT UINT8_MAX
/* A field that the JSON leaves out takes memory but no text. */
#define MAX_ABSENT 4000000

/* How well a branch suits a value. A struct gets two points for each name that they share. */
enum { UNSUITED, LAST_RESORT, SHARES_NAMES, SAME_KIND = INT32_MAX };

struct reader {
    cv_js_codec *codec;
    cv_arena *arena;
    bool rescale; /* A decimal gets its schema's scale, where that is exact. */
    size_t absent;
    int depth;
    cv_path path;
    cv_error *err;
};

static bool read_value(struct reader *, struct shape *, const cv_value *tree, cv_value *);

static bool refuse(struct reader *self, const char *reason) {
    cv_fail(self->err, CV_ERR_DATA, "%s", reason);
    return false;
}

static bool mismatch(struct reader *self, const struct shape *shape, cv_value tree) {
    cv_fail(self->err, CV_ERR_DATA, "the schema says %s, but the JSON has %s",
            cv_type_name(shape->schema->type), tree_kind(tree));
    return false;
}

/* What needs converting goes back through the SDK's reader, for its checks and its rounding. */
static bool read_scalar(struct reader *self, const struct shape *shape, cv_value tree,
                        cv_value *value) {
    const cv_schema *schema = shape->schema;
    cv_str text = cv_value_str(tree);
    if (tree.type == schema->type && tree.type != TREE_NUMBER) {
        *value = tree;
        return true;
    }
    if (tree.type == CV_STRING) {
        cv_buffer *quoted = &self->codec->buffer;
        quoted->size = 0;
        cv_json_write_string(quoted, text);
        text = cv_buffer_str(quoted);
    } else if (tree.type != TREE_NUMBER) {
        return mismatch(self, shape, tree);
    }
    if (cv_json_read(self->codec->reader, schema, text, self->arena, value, self->err) != CV_OK)
        return false;
    return !self->rescale || schema->logical != CV_DECIMAL ||
           cv_decimal_rescale(self->arena, *value, schema->scale, value) ||
           refuse(self, "the decimal has more digits than its scale allows");
}

static bool read_array(struct reader *self, struct shape *shape, cv_value tree, cv_value *value) {
    cv_value *items = cv_values_new(self->arena, tree.size);
    for (size_t i = 0; i < tree.size; i++)
        if (!read_value(self, shape->parts[0], &tree.as.items[i], &items[i]))
            return cv_path_index(&self->path, i);
    *value = cv_container(CV_ARRAY, items, tree.size);
    return true;
}

static bool read_map(struct reader *self, struct shape *shape, cv_value tree, cv_value *value) {
    cv_value *pairs = cv_values_new(self->arena, 2 * (size_t)tree.size);
    for (size_t i = 0; i < tree.size; i++) {
        bool listed = tree.type == CV_ARRAY;
        const cv_value *entry = &tree.as.items[listed ? i : 2 * i];
        if (listed && entry->type != CV_MAP)
            return refuse(self, "an entry of the map is not an object") ||
                   cv_path_index(&self->path, i);
        if (!read_value(self, shape->parts[0], listed ? cv_map_get(*entry, cv_cstr("key")) : entry,
                        &pairs[2 * i]) ||
            !read_value(self, shape->parts[1],
                        listed ? cv_map_get(*entry, cv_cstr("value")) : entry + 1,
                        &pairs[2 * i + 1]))
            return cv_path_index(&self->path, i);
    }
    *value = cv_hash_map(pairs, tree.size, 16);
    return true;
}

static bool leave_out(struct reader *self, size_t count) {
    self->absent += count;
    return self->absent <= MAX_ABSENT ||
           refuse(self, "the JSON leaves out more than 4000000 fields in all");
}

/* Members nearly always come in the schema's order. */
static ptrdiff_t find_field(const cv_schema *schema, cv_str name, size_t guess) {
    if (guess < schema->field_count && cv_str_equal(schema->fields[guess].name, name))
        return (ptrdiff_t)guess;
    return cv_schema_find_field(schema, name);
}

static bool read_struct(struct reader *self, struct shape *shape, cv_value tree, cv_value *value) {
    const cv_schema *schema = shape->schema;
    cv_value *fields = cv_values_new(self->arena, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++)
        fields[i].type = ABSENT;
    for (size_t i = 0; i < tree.size; i++) {
        ptrdiff_t at = find_field(schema, tree_name(tree, i), i);
        if (at >= 0 && !read_value(self, shape->parts[at], tree_member(tree, i), &fields[at]))
            return cv_path_field(&self->path, schema->fields[at].name);
    }
    for (size_t i = 0; i < schema->field_count; i++)
        if (fields[i].type == ABSENT &&
            !(leave_out(self, 1) && read_value(self, shape->parts[i], NULL, &fields[i])))
            return cv_path_field(&self->path, schema->fields[i].name);
    *value = cv_container(CV_STRUCT, fields, schema->field_count);
    return true;
}

static bool lists(const struct shape *shape, cv_value tree) {
    cv_str symbol = cv_value_str(tree);
    return !shape->symbols.items || tree.type != CV_STRING ||
           bsearch(&symbol, shape->symbols.items, shape->symbols.count, sizeof symbol, text_order);
}

/* Java counts shared names alone. Among equals, this prefers a struct that has all the fields it
 * needs, and whose constants match: that is how event types usually differ. */
static int32_t rate_struct(const struct shape *shape, cv_value object) {
    size_t shared = 0, needed = 0;
    bool listed = true;
    for (size_t i = 0; i < object.size; i++) {
        ptrdiff_t at = find_field(shape->schema, tree_name(object, i), i);
        if (at < 0)
            continue;
        const cv_schema *field = shape->parts[at]->schema;
        shared++;
        needed += !field->optional && field->default_value.type == CV_NULL;
        listed = listed && lists(shape->parts[at], *tree_member(object, i));
    }
    bool fits = listed && needed == shape->needed;
    if (shared == 0)
        return fits && object.size == 0 ? LAST_RESORT : UNSUITED;
    return SHARES_NAMES + 2 * (int32_t)shared + fits;
}

static int32_t rate_scalar(struct reader *self, const struct shape *shape, cv_value tree) {
    cv_type type = shape->schema->type;
    cv_value value;
    if (type == CV_STRING || type == CV_BOOLEAN)
        return tree.type == type ? SAME_KIND : UNSUITED;
    if (tree.type >= CV_ARRAY || !read_scalar(self, shape, tree, &value))
        return UNSUITED;
    if (type == CV_BYTES || tree.type == CV_STRING) /* For a float, the string is NaN or such. */
        return type == CV_BYTES ? SAME_KIND : LAST_RESORT;
    bool whole = number_looks_whole(cv_value_str(tree));
    if (type <= CV_INT64)
        return whole ? SAME_KIND : LAST_RESORT;
    /* A long integer would be rounded, so any branch for integers goes first. */
    double exact = type == CV_FLOAT32 ? 0x1p24 : 0x1p53;
    return whole && fabs(value.as.real) >= exact ? LAST_RESORT : SAME_KIND;
}

static int32_t choose(struct reader *, struct shape *, cv_value tree, size_t *branch);

static int32_t rate(struct reader *self, struct shape *shape, cv_value tree) {
    size_t unused;
    switch (shape->form) {
    case FORM_SCALAR:
        return rate_scalar(self, shape, tree);
    case FORM_STRUCT:
        return tree.type == CV_MAP ? rate_struct(shape, tree) : UNSUITED;
    case FORM_UNION: /* One that this choice has seen already cannot do better now. */
        return shape->considered == self->codec->choices ? UNSUITED
                                                         : choose(self, shape, tree, &unused);
    case FORM_VARIANT:
        return LAST_RESORT;
    default:
        return tree.type == (shape->form == FORM_OBJECT ? CV_MAP : CV_ARRAY) ? SAME_KIND : UNSUITED;
    }
}

static int32_t choose(struct reader *self, struct shape *shape, cv_value tree, size_t *branch) {
    int32_t best = UNSUITED;
    shape->considered = self->codec->choices;
    for (size_t i = 0; i < shape->schema->field_count && best < SAME_KIND; i++) {
        int32_t rating = rate(self, shape->parts[i], tree);
        if (rating > best) {
            best = rating;
            *branch = i;
        }
    }
    return best;
}

static bool read_union(struct reader *self, struct shape *shape, const cv_value *tree,
                       cv_value *value) {
    size_t branch = 0, count = shape->schema->field_count;
    self->codec->choices++;
    if (choose(self, shape, *tree, &branch) == UNSUITED) {
        cv_fail(self->err, CV_ERR_DATA, "the JSON has %s that fits no branch of the schema's union",
                tree_kind(*tree));
        return false;
    }
    cv_value *fields = cv_arena_zero(self->arena, count, sizeof *fields);
    *value = cv_container(CV_STRUCT, fields, count);
    return leave_out(self, count - 1) &&
           read_value(self, shape->parts[branch], tree, &fields[branch]);
}

static bool read_form(struct reader *self, struct shape *shape, const cv_value *tree,
                      cv_value *value) {
    switch (shape->form) {
    case FORM_SCALAR:
        return read_scalar(self, shape, *tree, value);
    case FORM_UNION:
        return read_union(self, shape, tree, value);
    case FORM_VARIANT:
        return variant_from_tree(*tree, self->arena, &self->codec->buffer, value, self->err) ==
               CV_OK;
    case FORM_ARRAY:
        return tree->type == CV_ARRAY ? read_array(self, shape, *tree, value)
                                      : mismatch(self, shape, *tree);
    case FORM_STRUCT:
        return tree->type == CV_MAP ? read_struct(self, shape, *tree, value)
                                    : mismatch(self, shape, *tree);
    default:
        return tree->type >= CV_ARRAY ? read_map(self, shape, *tree, value)
                                      : mismatch(self, shape, *tree);
    }
}

/* `tree` is NULL for a member that is missing. */
static bool read_value(struct reader *self, struct shape *shape, const cv_value *tree,
                       cv_value *value) {
    const cv_schema *schema = shape->schema;
    if (!tree || (tree->type == CV_NULL && (schema->optional || shape->form != FORM_VARIANT))) {
        bool kept = tree && schema->optional && !(self->codec->flags & CV_JS_READ_DEFAULTS);
        *value = kept ? cv_null() : schema->default_value;
        if (value->type != CV_NULL || schema->optional)
            return true;
        cv_fail(self->err, CV_ERR_DATA, "the value is %s, but the schema requires %s",
                tree ? "null" : "missing", cv_type_name(schema->type));
        return false;
    }
    if (self->depth >= CV_MAX_DEPTH && shape->form != FORM_SCALAR)
        return refuse(self, "the value is nested more than 1000 deep");
    self->depth++;
    bool read = read_form(self, shape, tree, value);
    self->depth--;
    return read;
}

cv_status codec_from_tree(cv_js_codec *codec, struct shape *shape, cv_value tree, cv_arena *arena,
                          cv_value *value, cv_error *err) {
    struct reader self = {codec, arena, .err = err};
    return read_value(&self, shape, &tree, value) ? CV_OK : cv_path_report(&self.path, err);
}

bool codec_read_default(cv_js_codec *codec, const cv_schema *schema, cv_value tree, cv_arena *arena,
                        cv_value *value) {
    cv_error unused;
    struct reader self = {codec, arena, .rescale = true, .err = &unused};
    return read_value(&self, shape_compile(schema, arena), &tree, value);
}
