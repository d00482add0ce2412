/* parquet_column.c - a column's data pages, which are PLAIN and of version 1, and its statistics.
 */
#include "connectors/s3/format/parquet.h"

#include <math.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    PAGE_SIZE = 256 << 10,
    PAGE_CELLS = 20000,
    GROUP = 8,           /* Values are bit-packed this many at a time. */
    MAX_RANGE_SIZE = 512 /* A longer value leaves its column without a minimum and a maximum. */
};
enum { ENCODING_PLAIN = 0, ENCODING_RLE = 3, DATA_PAGE = 0 };

/* Fills up the last group with zeros. */
static void pack_bits(cv_buffer *out, cv_str numbers, size_t bits) {
    for (size_t start = 0; start < numbers.size; start += GROUP) {
        uint64_t word = 0;
        for (size_t i = 0; i < MIN(GROUP, numbers.size - start); i++)
            word |= (uint64_t)(uint8_t)numbers.data[start + i] << (i * bits);
        word = htole64(word);
        cv_buffer_add(out, cv_str_of(&word, bits));
    }
}

static size_t run_at(cv_str levels, size_t start) {
    size_t end = start;
    while (end < levels.size && levels.data[end] == levels.data[start])
        end++;
    return end - start;
}

void parquet_add_levels(cv_buffer *out, cv_str levels, uint8_t max) {
    size_t bits = 1;
    while (max >> bits)
        bits++;
    for (size_t at = 0; at < levels.size;) {
        size_t start = at, run = 0;
        while (at < levels.size && (run = run_at(levels, at)) < GROUP)
            at += GROUP;
        if (at > start) {
            add_varint(out, (at - start) / GROUP << 1 | 1);
            pack_bits(out, cv_str_of(levels.data + start, MIN(at, levels.size) - start), bits);
        }
        if (at < levels.size) {
            add_varint(out, run << 1);
            cv_buffer_add_byte(out, levels.data[at]);
            at += run;
        }
    }
}

static void add_sized_levels(cv_buffer *out, const cv_buffer *levels, uint8_t max) {
    if (max == 0)
        return;
    add_le32(out, 0);
    size_t start = out->size;
    parquet_add_levels(out, cv_buffer_str(levels), max);
    put_le32(out->data + start - sizeof(uint32_t), (uint32_t)(out->size - start));
}

static void write_page_header(const struct press *press, size_t cells, cv_buffer *out) {
    struct thrift header = {out, 0};
    thrift_i32(&header, 1, DATA_PAGE);
    thrift_i32(&header, 2, (int32_t)press->plain->size);
    thrift_i32(&header, 3, (int32_t)press->packed->size);
    thrift_i32(&header, 4,
               (int32_t)crc32_z(0, (const Bytef *)press->packed->data, press->packed->size));
    struct thrift data = thrift_struct(&header, 5);
    thrift_i32(&data, 1, (int32_t)cells);
    thrift_i32(&data, 2, ENCODING_PLAIN);
    thrift_i32(&data, 3, ENCODING_RLE);
    thrift_i32(&data, 4, ENCODING_RLE);
    thrift_end(&data);
    thrift_end(&header);
}

static size_t held_by(const struct column *column) {
    return column->repetitions.capacity + column->definitions.capacity + column->values.capacity +
           column->pages.capacity;
}

static void end_page(struct column *column, struct press *press) {
    const struct node *node = column->node;
    press->plain->size = press->packed->size = 0;
    add_sized_levels(press->plain, &column->repetitions, node->repetition_level);
    add_sized_levels(press->plain, &column->definitions, node->definition_level);
    if (node->physical == BOOLEAN)
        pack_bits(press->plain, cv_buffer_str(&column->values), 1);
    else
        cv_buffer_add(press->plain, cv_buffer_str(&column->values));
    packer_add(press->packer, cv_buffer_str(press->plain), true, press->packed);

    size_t start = column->pages.size;
    write_page_header(press, column->page_cells, &column->pages);
    column->plain_size += (int64_t)(column->pages.size - start + press->plain->size);
    cv_buffer_add(&column->pages, cv_buffer_str(press->packed));
    column->cells += (int64_t)column->page_cells;
    column->page_cells = column->repetitions.size = column->definitions.size = 0;
    column->values.size = 0;
}

static double real_at(enum physical physical, const char *at) {
    union {
        uint32_t bits;
        float real;
    } narrow = {le32_at(at)};
    return physical == FLOAT ? narrow.real : (cv_value){.as.integer = (int64_t)le64_at(at)}.as.real;
}

static inline bool is_less(enum physical physical, cv_str a, cv_str b) {
    if (physical == INT32)
        return (int32_t)le32_at(a.data) < (int32_t)le32_at(b.data);
    if (physical == INT64)
        return (int64_t)le64_at(a.data) < (int64_t)le64_at(b.data);
    if (physical == FLOAT || physical == DOUBLE)
        return real_at(physical, a.data) < real_at(physical, b.data);
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order < 0 || (order == 0 && a.size < b.size);
}

static void replace(cv_buffer *bound, cv_str value) {
    bound->size = 0;
    cv_buffer_add(bound, value);
}

static void widen_range(struct column *column, cv_str value) {
    enum physical physical = column->node->physical;
    bool first = column->range == RANGE_EMPTY;
    if (value.size > MAX_RANGE_SIZE || column->node->annotation == AS_DECIMAL ||
        ((physical == FLOAT || physical == DOUBLE) && isnan(real_at(physical, value.data)))) {
        column->range = RANGE_UNKNOWN;
        return;
    }
    column->range = RANGE_KNOWN;
    if (first || is_less(physical, value, cv_buffer_str(&column->least)))
        replace(&column->least, value);
    if (first || is_less(physical, cv_buffer_str(&column->greatest), value))
        replace(&column->greatest, value);
}

const char *column_add(struct column *column, struct press *press, const char *cell) {
    const struct node *node = column->node;
    const char repetition = cell[2], definition = cell[3], *start = cell + CELL_HEAD_SIZE;
    press->held -= held_by(column);
    if (repetition == 0 && (column->values.size >= PAGE_SIZE || column->page_cells >= PAGE_CELLS))
        end_page(column, press);
    column->page_cells++;
    if (node->repetition_level > 0)
        cv_buffer_add_byte(&column->repetitions, repetition);
    if (node->definition_level > 0)
        cv_buffer_add_byte(&column->definitions, definition);

    cv_str value = cv_str_of(start, 0);
    if ((uint8_t)definition < node->definition_level) {
        column->nulls++;
    } else {
        value = node->width ? cv_str_of(start, node->width)
                            : cv_str_of(start + sizeof(uint32_t), le32_at(start));
        cv_buffer_add(&column->values, cv_str_of(start, value.data + value.size - start));
        if (column->range != RANGE_UNKNOWN)
            widen_range(column, value);
    }
    press->held += held_by(column);
    return value.data + value.size;
}

static void write_path(const struct node *node, size_t depth, struct thrift *meta) {
    if (!node->parent) {
        thrift_list(meta, 3, THRIFT_BINARY, depth);
        return;
    }
    write_path(node->parent, depth + 1, meta);
    thrift_binary_item(meta->out, node->name);
}

/* The format wants a minimum of zero to be -0, and a maximum +0. */
static cv_str signed_bound(const struct column *column, const cv_buffer *bound, char sign) {
    enum physical physical = column->node->physical;
    if ((physical == FLOAT || physical == DOUBLE) && real_at(physical, bound->data) == 0)
        bound->data[bound->size - 1] = sign;
    return cv_buffer_str(bound);
}

static void write_statistics(const struct column *column, struct thrift *meta) {
    struct thrift statistics = thrift_struct(meta, 12);
    thrift_i64(&statistics, 3, column->nulls);
    if (column->range == RANGE_KNOWN) {
        thrift_binary(&statistics, 5, signed_bound(column, &column->greatest, 0));
        thrift_binary(&statistics, 6, signed_bound(column, &column->least, (char)0x80));
    }
    thrift_end(&statistics);
}

int64_t column_finish(struct column *column, struct press *press, int64_t offset, cv_buffer *out,
                      cv_buffer *footer) {
    end_page(column, press);
    cv_buffer_add(out, cv_buffer_str(&column->pages));

    struct thrift chunk = {footer, 0};
    thrift_i64(&chunk, 2, 0); /* file_offset is required, and obsolete. */
    struct thrift meta = thrift_struct(&chunk, 3);
    thrift_i32(&meta, 1, column->node->physical);
    thrift_list(&meta, 2, THRIFT_I32, 2);
    add_zigzag(footer, ENCODING_PLAIN);
    add_zigzag(footer, ENCODING_RLE);
    write_path(column->node, 0, &meta);
    thrift_i32(&meta, 4, press->codec);
    thrift_i64(&meta, 5, column->cells);
    thrift_i64(&meta, 6, column->plain_size);
    thrift_i64(&meta, 7, (int64_t)column->pages.size);
    thrift_i64(&meta, 9, offset);
    write_statistics(column, &meta);
    thrift_end(&meta);
    thrift_end(&chunk);

    int64_t plain_size = column->plain_size;
    column_clear(column);
    return plain_size;
}

void column_clear(struct column *column) {
    cv_buffer_free(&column->repetitions);
    cv_buffer_free(&column->definitions);
    cv_buffer_free(&column->values);
    cv_buffer_free(&column->pages);
    cv_buffer_free(&column->least);
    cv_buffer_free(&column->greatest);
    *column = (struct column){.node = column->node};
}
