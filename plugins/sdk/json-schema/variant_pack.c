/* variant_pack.c - a tree as a Variant. */
#include "variant.h"

#include <culvert/text.h>
#include <math.h>
#include <stdlib.h>

#define MAX_DECIMAL_DIGITS 38
#define MAX_SHORT_STRING 63

struct name {
    cv_str text;
    size_t id;
    struct name *next;
};

struct slot {
    cv_str name;
    size_t id, offset;
};

struct packer {
    cv_arena *arena;
    cv_buffer *out;
    cv_cache *known; /* Names; made for the first. */
    struct name *names, **last;
    size_t name_count, name_bytes;
};

static size_t width_of(size_t most) {
    return 1 + (most > 0xFF) + (most > 0xFFFF) + (most > 0xFFFFFF);
}

static char *put(char *to, uint64_t number, size_t width) {
    for (size_t i = 0; i < width; i++, number >>= 8)
        *to++ = (char)number;
    return to;
}

static void add_primitive(cv_buffer *out, int type, uint64_t bits, size_t width) {
    cv_buffer_add_byte(out, (char)(type << 2));
    put(cv_buffer_reserve(out, width), bits, width);
    out->size += width;
}

static bool add_decimal(struct packer *self, cv_str text, struct number number) {
    cv_value decimal;
    if ((int64_t)number.digits.size + number.exponent > MAX_DECIMAL_DIGITS ||
        !cv_read_decimal(self->arena, text, &decimal) || decimal.scale > MAX_DECIMAL_DIGITS ||
        (decimal.scale < 0 && !cv_decimal_rescale(self->arena, decimal, 0, &decimal)))
        return false;
    int64_t digits = (int64_t)number.digits.size + number.exponent + decimal.scale;
    digits = digits > decimal.scale ? digits : decimal.scale;
    if (digits > MAX_DECIMAL_DIGITS)
        return false;
    int size_class = (digits > 9) + (digits > 18);
    add_primitive(self->out, VARIANT_DECIMAL4 + size_class, (uint64_t)decimal.scale, 1);
    char sign = (char)(decimal.as.data[0] & 0x80 ? 0xFF : 0);
    for (size_t i = 0; i < (size_t)4 << size_class; i++)
        cv_buffer_add_byte(self->out,
                           (char)(i < decimal.size ? decimal.as.data[decimal.size - 1 - i] : sign));
    return true;
}

/* A double is the last resort, and only if its shortest digits are the same number. */
static bool add_number(struct packer *self, cv_str text) {
    int64_t integer;
    if (cv_str_to_int64(text, &integer)) {
        bool small = integer == (int32_t)integer;
        add_primitive(self->out, small ? VARIANT_INT32 : VARIANT_INT64, (uint64_t)integer,
                      small ? 4 : 8);
        return true;
    }
    struct number number = number_read(text, self->arena);
    if (add_decimal(self, text, number))
        return true;
    double real = strtod(cv_str_copy(self->arena, text).data, NULL);
    if (!isfinite(real))
        return false;
    size_t start = self->out->size;
    cv_write_float64(self->out, real);
    struct number kept =
        number_read(cv_str_of(self->out->data + start, self->out->size - start), self->arena);
    self->out->size = start;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    add_primitive(self->out, VARIANT_DOUBLE, bits, sizeof bits);
    return number_compare(number, kept) == 0;
}

static size_t name_id(struct packer *self, cv_str text) {
    if (!self->known)
        self->known = cv_cache_new(0, NULL);
    struct name *name = cv_cache_get(self->known, text);
    if (!name) {
        name = *self->last = cv_arena_alloc(self->arena, sizeof *name);
        *name = (struct name){text, self->name_count++, NULL};
        self->last = &name->next;
        self->name_bytes += text.size;
        cv_cache_put(self->known, text, name);
    }
    return name->id;
}

/* A container's header depends on the size of its contents, so it is put in after them. */
static void insert_header(cv_buffer *out, size_t start, const struct slot *slots, size_t count,
                          size_t id_width) {
    size_t size = out->size - start, width = width_of(size), large = count > 0xFF;
    size_t header = (large ? 5 : 2) + count * id_width + (count + 1) * width;
    cv_buffer_reserve(out, header);
    char *to = out->data + start;
    memmove(to + header, to, size);
    out->size += header;
    *to++ = (char)((width - 1) << 2 | (id_width ? VARIANT_OBJECT | (id_width - 1) << 4 | large << 6
                                                : VARIANT_ARRAY | large << 4));
    to = put(to, count, large ? 4 : 1);
    for (size_t i = 0; i < count; i++)
        to = put(to, slots[i].id, id_width);
    for (size_t i = 0; i <= count; i++)
        to = put(to, i < count ? slots[i].offset : size, width);
}

static bool add_value(struct packer *self, cv_value tree);

static bool add_container(struct packer *self, cv_value tree) {
    bool object = tree.type == CV_MAP;
    struct slot *slots = cv_arena_zero(self->arena, tree.size, sizeof *slots);
    size_t start = self->out->size, last_id = 0;
    for (size_t i = 0; i < tree.size; i++) {
        if (object)
            slots[i] = (struct slot){tree_name(tree, i), .id = name_id(self, tree_name(tree, i))};
        slots[i].offset = self->out->size - start;
        last_id = slots[i].id > last_id ? slots[i].id : last_id;
        if (!add_value(self, object ? *tree_member(tree, i) : tree.as.items[i]))
            return false;
    }
    if (object)
        qsort(slots, tree.size, sizeof *slots, text_order);
    insert_header(self->out, start, slots, tree.size, object ? width_of(last_id) : 0);
    return true;
}

static bool add_value(struct packer *self, cv_value tree) {
    if (tree.type >= CV_ARRAY)
        return add_container(self, tree);
    if (tree.type == TREE_NUMBER)
        return add_number(self, cv_value_str(tree));
    if (tree.type != CV_STRING) {
        int truth = tree.as.integer ? VARIANT_TRUE : VARIANT_FALSE;
        add_primitive(self->out, tree.type == CV_NULL ? VARIANT_NULL : truth, 0, 0);
        return true;
    }
    if (tree.size > MAX_SHORT_STRING)
        add_primitive(self->out, VARIANT_STRING, tree.size, 4);
    else
        cv_buffer_add_byte(self->out, (char)(tree.size << 2 | VARIANT_SHORT_STRING));
    cv_buffer_add(self->out, cv_value_str(tree));
    return true;
}

static cv_str pack_names(const struct packer *self) {
    size_t width =
        width_of(self->name_bytes > self->name_count ? self->name_bytes : self->name_count);
    size_t header = 1 + (self->name_count + 2) * width, offset = 0;
    char *bytes = cv_arena_alloc(self->arena, header + self->name_bytes);
    bytes[0] = (char)(1 | (width - 1) << 6);
    char *to = put(put(bytes + 1, self->name_count, width), 0, width);
    for (const struct name *name = self->names; name; name = name->next) {
        memcpy(bytes + header + offset, name->text.data, name->text.size);
        offset += name->text.size;
        to = put(to, offset, width);
    }
    return cv_str_of(bytes, header + offset);
}

cv_status variant_from_tree(cv_value tree, cv_arena *arena, cv_buffer *buffer, cv_value *variant,
                            cv_error *err) {
    struct packer self = {arena, buffer, .last = &self.names};
    buffer->size = 0;
    bool packed = add_value(&self, tree);
    cv_cache_free(self.known);
    if (!packed)
        return cv_fail(err, CV_ERR_DATA,
                       "a number has more digits or range than a Variant can hold");
    if (buffer->size > MAX_JSON_SIZE)
        return cv_fail(err, CV_ERR_DATA, "the Variant would be larger than the limit of 1 GiB");
    cv_value *fields = cv_values_new(arena, 2);
    fields[0] = cv_bytes(pack_names(&self));
    fields[1] = cv_bytes(cv_str_copy(arena, cv_buffer_str(buffer)));
    *variant = cv_container(CV_STRUCT, fields, 2);
    return CV_OK;
}
