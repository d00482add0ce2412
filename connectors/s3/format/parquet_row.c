/* parquet_row.c - takes a value apart into the cells of Parquet's columns. */
#include "connectors/s3/format/parquet.h"

#include <culvert/path.h>
#include <culvert/text.h>

#define REFUSE(to, ...) (cv_fail((to)->err, CV_ERR_DATA, __VA_ARGS__), false)
#define BITS_PER_DIGIT 3.3219280949

struct shredder {
    cv_buffer *row;
    cv_error *err;
    cv_path path;
};

static bool shred(struct shredder *, const struct node *, cv_value, uint8_t repetition);

static inline void add_head(cv_buffer *row, size_t column, uint8_t repetition, uint8_t definition) {
    add_le32(row, (uint32_t)column | (uint32_t)repetition << 16 | (uint32_t)definition << 24);
}

static bool add_nulls(cv_buffer *row, const struct node *node, uint8_t repetition,
                      uint8_t definition) {
    for (size_t column = node->first_column; column < node->end_column; column++)
        add_head(row, column, repetition, definition);
    return true;
}

static bool add_bytes(struct shredder *to, const struct node *node, cv_str bytes) {
    if (node->physical == BYTE_ARRAY)
        add_le32(to->row, (uint32_t)bytes.size);
    else if (bytes.size != node->width)
        return REFUSE(to, "the value has %zu bytes, but its schema fixes %zu", bytes.size,
                      node->width);
    cv_buffer_add(to->row, bytes);
    return true;
}

/* A reader gives a decimal only as many bytes as its precision needs. */
static bool add_unscaled(struct shredder *to, const struct node *node, cv_str number) {
    size_t most =
        node->width ? node->width : (size_t)(node->precision * BITS_PER_DIGIT + 1) / 8 + 1;
    if (number.size == 0 || number.size > most)
        return REFUSE(to, "the decimal does not fit the %d digits of its schema", node->precision);
    if (node->physical == BYTE_ARRAY)
        return add_bytes(to, node, number);
    for (size_t size = number.size; size < node->width; size++)
        cv_buffer_add_byte(to->row, number.data[0] & 0x80 ? (char)0xff : 0);
    cv_buffer_add(to->row, number);
    return true;
}

static bool add_decimal(struct shredder *to, const struct node *node, cv_value decimal) {
    int16_t scale = node->schema->scale;
    if (decimal.scale == scale)
        return add_unscaled(to, node, cv_value_str(decimal));
    cv_arena *arena = cv_arena_new();
    bool added = cv_decimal_rescale(arena, decimal, scale, &decimal)
                     ? add_unscaled(to, node, cv_value_str(decimal))
                     : REFUSE(to, "the decimal has more than the %d places of its schema", scale);
    cv_arena_free(arena);
    return added;
}

static bool add_cell(struct shredder *to, const struct node *node, cv_value value) {
    union {
        float real;
        uint32_t bits;
    } narrow;
    switch (node->physical) {
    case BOOLEAN:
        cv_buffer_add_byte(to->row, (char)(value.as.integer != 0));
        return true;
    case INT32:
        add_le32(to->row, (uint32_t)value.as.integer);
        return value.as.integer == (int32_t)value.as.integer ||
               REFUSE(to, "the number is too large for its type");
    case FLOAT:
        narrow.real = (float)value.as.real;
        add_le32(to->row, narrow.bits);
        return true;
    case INT64:
    case DOUBLE: /* The integer has the double's bits. */
        add_le64(to->row, (uint64_t)value.as.integer);
        return true;
    default:
        return value.logical == CV_DECIMAL ? add_decimal(to, node, value)
                                           : add_bytes(to, node, cv_value_str(value));
    }
}

static bool shred_struct(struct shredder *to, const struct node *node, cv_value value,
                         uint8_t repetition) {
    if (value.size != node->child_count)
        return REFUSE(to, "the struct has %u fields, but its schema has %zu", value.size,
                      node->child_count);
    for (size_t i = 0; i < node->child_count; i++)
        if (!shred(to, &node->children[i], value.as.items[i], repetition))
            return cv_path_field(&to->path, node->schema->fields[i].name);
    return true;
}

static bool shred_items(struct shredder *to, const struct node *node, cv_value value,
                        uint8_t repetition) {
    if (value.size == 0)
        return add_nulls(to->row, node, repetition, node->definition_level);
    const struct node *repeated = node->children;
    const struct node *taker = repeated->schema ? repeated : repeated->children;
    for (size_t i = 0; i < value.size; i++) {
        cv_value item = value.type == CV_ARRAY ? value.as.items[i]
                                               : cv_container(CV_STRUCT, &value.as.items[2 * i], 2);
        if (!shred(to, taker, item, i == 0 ? repetition : repeated->repetition_level))
            return cv_path_index(&to->path, i);
        if (to->row->size > MAX_ROW_SIZE) /* A null struct takes a cell in each of its columns. */
            return REFUSE(to, "the list is too large");
    }
    return true;
}

static bool shred(struct shredder *to, const struct node *node, cv_value value,
                  uint8_t repetition) {
    const cv_schema *schema = node->schema;
    if (value.type == CV_NULL && node->repetition == OPTIONAL)
        return add_nulls(to->row, node, repetition, node->definition_level - 1);
    if (value.type == CV_NULL)
        value = schema->default_value;
    if (value.type == CV_NULL)
        return REFUSE(to, "the value is null, but its schema requires one");
    if (value.type != schema->type || value.logical != schema->logical)
        return REFUSE(to, "the value is not of its schema's type, %s", cv_type_name(schema->type));
    if (value.type == CV_STRUCT)
        return shred_struct(to, node, value, repetition);
    if (value.type >= CV_ARRAY)
        return shred_items(to, node, value, repetition);
    add_head(to->row, node->first_column, repetition, node->definition_level);
    return add_cell(to, node, value);
}

cv_status parquet_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                         cv_error *err) {
    const struct tree *tree = layout->plan;
    struct shredder to; /* Not initialised as a whole, since the path is long. */
    to.row = row;
    to.err = err;
    cv_path_clear(&to.path);
    return shred(&to, &tree->root, value, 0) ? CV_OK : cv_path_report(&to.path, err);
}
