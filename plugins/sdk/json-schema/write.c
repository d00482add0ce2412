/* write.c - a Connect value as a record's JSON. Whatever is plain is left to the SDK's writer. */
#include "codec.h"
#include "variant.h"

#include <culvert/path.h>

#define TOO_LARGE "the JSON would be larger than the limit of 1 GiB"

struct writer {
    cv_js_codec *codec;
    cv_buffer *out;
    int depth;
    cv_path path;
    cv_error *err;
};

static bool write_value(struct writer *, const struct shape *, cv_value);

static bool refuse(struct writer *self, const char *reason) {
    cv_fail(self->err, CV_ERR_DATA, "%s", reason);
    return false;
}

static bool write_member(struct writer *self, const struct shape *shape, cv_value value,
                         size_t index) {
    cv_buffer_add(self->out, shape->labels[index]);
    return write_value(self, shape->parts[index], value.as.items[index]) ||
           cv_path_field(&self->path, shape->schema->fields[index].name);
}

static bool write_item(struct writer *self, const struct shape *shape, cv_value value,
                       size_t index) {
    if (shape->form == FORM_ARRAY)
        return write_value(self, shape->parts[0], value.as.items[index]);
    bool listed = shape->form == FORM_ENTRIES;
    cv_buffer_add_cstr(self->out, listed ? "{\"key\":" : "");
    if (!write_value(self, shape->parts[0], value.as.items[2 * index]))
        return false;
    cv_buffer_add_cstr(self->out, listed ? ",\"value\":" : ":");
    if (!write_value(self, shape->parts[1], value.as.items[2 * index + 1]))
        return false;
    cv_buffer_add_cstr(self->out, listed ? "}" : "");
    return true;
}

static bool write_container(struct writer *self, const struct shape *shape, cv_value value) {
    const char *brackets = shape->form == FORM_STRUCT || shape->form == FORM_OBJECT ? "{}" : "[]";
    cv_buffer_add_byte(self->out, brackets[0]);
    for (size_t i = 0; i < value.size; i++) {
        if (i > 0)
            cv_buffer_add_byte(self->out, ',');
        if (shape->form == FORM_STRUCT
                ? !write_member(self, shape, value, i)
                : !write_item(self, shape, value, i) && !cv_path_index(&self->path, i))
            return false;
    }
    cv_buffer_add_byte(self->out, brackets[1]);
    return true;
}

static bool write_union(struct writer *self, const struct shape *shape, cv_value value) {
    size_t branch = value.size;
    for (size_t i = 0; i < value.size; i++) {
        if (value.as.items[i].type == CV_NULL)
            continue;
        if (branch < value.size)
            return refuse(self, "the union has a value in more than one of its fields");
        branch = i;
    }
    if (branch < value.size)
        return write_value(self, shape->parts[branch], value.as.items[branch]);
    cv_buffer_add_cstr(self->out, "null");
    return shape->schema->optional ||
           refuse(self, "the union is required, but all its fields are null");
}

static bool write_value(struct writer *self, const struct shape *shape, cv_value value) {
    const cv_schema *schema = shape->schema;
    if (value.type == CV_NULL && (!schema->optional || self->codec->flags & CV_JS_WRITE_DEFAULTS))
        value = schema->default_value;
    /* The SDK also writes a null, and explains a value of the wrong type. */
    if (shape->plain || value.type != schema->type)
        return cv_json_write(self->codec->writer, schema, value, self->out, self->err) == CV_OK;
    if (value.type == CV_STRUCT && value.size != schema->field_count)
        return refuse(self, "the struct does not come with its own schema");
    if (self->depth >= CV_MAX_DEPTH)
        return refuse(self, "the value is nested more than 1000 deep");
    if (self->out->size > MAX_JSON_SIZE)
        return refuse(self, TOO_LARGE);
    if (shape->form == FORM_VARIANT)
        return variant_to_json(value, self->out, self->err) == CV_OK;
    self->depth++;
    bool written = shape->form == FORM_UNION ? write_union(self, shape, value)
                                             : write_container(self, shape, value);
    self->depth--;
    return written;
}

cv_status codec_to_text(cv_js_codec *codec, const struct shape *shape, cv_value value,
                        cv_buffer *out, cv_error *err) {
    struct writer self;
    self.codec = codec;
    self.out = out;
    self.depth = 0;
    self.err = err;
    cv_path_clear(&self.path);
    return write_value(&self, shape, value) ? CV_OK : cv_path_report(&self.path, err);
}

static void new_line(cv_buffer *out, size_t level) {
    cv_buffer_add_byte(out, '\n');
    memset(cv_buffer_reserve(out, 2 * level), ' ', 2 * level);
    out->size += 2 * level;
}

/* Jackson's layout: a line for each member, and arrays on the line where they start. */
static void indent(cv_value tree, size_t level, cv_buffer *out) {
    if (tree.type == CV_STRING) {
        cv_json_write_string(out, cv_value_str(tree));
        return;
    }
    if (tree.type < CV_ARRAY) {
        const char *word = tree.type == CV_NULL ? "null" : tree.as.integer ? "true" : "false";
        cv_buffer_add(out, tree.type == TREE_NUMBER ? cv_value_str(tree) : cv_cstr(word));
        return;
    }
    bool object = tree.type == CV_MAP;
    cv_buffer_add_byte(out, object ? '{' : '[');
    for (size_t i = 0; i < tree.size && out->size <= MAX_JSON_SIZE; i++) {
        cv_buffer_add_cstr(out, i > 0 ? "," : "");
        if (object) {
            new_line(out, level + 1);
            cv_json_write_string(out, tree_name(tree, i));
        }
        cv_buffer_add_cstr(out, object ? " : " : " ");
        indent(object ? *tree_member(tree, i) : tree.as.items[i], level + object, out);
    }
    if (object && tree.size > 0)
        new_line(out, level);
    else
        cv_buffer_add_byte(out, ' ');
    cv_buffer_add_byte(out, object ? '}' : ']');
}

cv_status write_indented(cv_value tree, cv_buffer *out, cv_error *err) {
    indent(tree, 0, out);
    return out->size <= MAX_JSON_SIZE ? CV_OK : cv_fail(err, CV_ERR_DATA, TOO_LARGE);
}
