/* offset_file.c - the part of Java's object serialization that a HashMap<byte[], byte[]> needs. */
#include "worker/storage/offset_file.h"

#include <endian.h>

#define LITERAL(text) cv_str_of(text, sizeof(text) - 1)

/* The stream's header, and the description of HashMap with its two fields. */
#define MAP_CLASS                                                                                  \
    LITERAL("\xAC\xED\x00\x05\x73\x72\x00\x11java.util.HashMap\x05\x07\xDA\xC1\xC3\x16\x60\xD1"    \
            "\x03\x00\x02\x46\x00\x0AloadFactor\x49\x00\x09threshold\x78\x70")
#define SIZES_BLOCK LITERAL("\x77\x08")
#define ARRAY_CLASS LITERAL("\x72\x00\x02[B\xAC\xF3\x17\xF8\x06\x08\x54\xE0\x02\x00\x00\x78\x70")
#define ARRAY_CLASS_AGAIN LITERAL("\x71\x00\x7E\x00\x02")
#define NO_ITEM LITERAL("\x70")
#define EARLIER_ITEM LITERAL("\x71")
#define NEW_ITEM LITERAL("\x75")
#define MAP_END LITERAL("\x78")

enum { FIRST_ARRAY_HANDLE = 0x7E0003, LOAD_FACTOR_BITS = 0x3F400000, LEAST_BUCKETS = 16 };

struct reader {
    cv_str file;
    size_t at;
    bool cut; /* The file ended where more was due. */
    cv_str *arrays;
    size_t array_count;
};

static bool read_bytes(struct reader *in, size_t size, cv_str *bytes) {
    if (size > in->file.size - in->at) {
        in->cut = true;
        return false;
    }
    *bytes = cv_str_of(in->file.data + in->at, size);
    in->at += size;
    return true;
}

static bool take(struct reader *in, cv_str literal) {
    size_t left = in->file.size - in->at;
    if (memcmp(in->file.data + in->at, literal.data, left < literal.size ? left : literal.size) !=
        0)
        return false;
    return read_bytes(in, literal.size, &literal);
}

static bool read_number(struct reader *in, uint32_t *number) {
    cv_str bytes;
    if (!read_bytes(in, sizeof *number, &bytes))
        return false;
    memcpy(number, bytes.data, sizeof *number);
    *number = be32toh(*number);
    return true;
}

static bool read_item(struct reader *in, cv_str *item) {
    uint32_t number;
    *item = cv_cstr(NULL);
    if (take(in, NO_ITEM))
        return true;
    if (take(in, EARLIER_ITEM)) {
        if (!read_number(in, &number) || number - FIRST_ARRAY_HANDLE >= in->array_count)
            return false;
        *item = in->arrays[number - FIRST_ARRAY_HANDLE];
        return true;
    }
    if (!take(in, NEW_ITEM) || !take(in, in->array_count ? ARRAY_CLASS_AGAIN : ARRAY_CLASS) ||
        !read_number(in, &number) || !read_bytes(in, number, item))
        return false;
    in->arrays[in->array_count++] = *item;
    return true;
}

static bool read_map(struct reader *in, cv_arena *arena, struct offset_pair **pairs,
                     size_t *count) {
    uint32_t load_factor, threshold, buckets, size;
    if (!take(in, MAP_CLASS) || !read_number(in, &load_factor) || !read_number(in, &threshold) ||
        !take(in, SIZES_BLOCK) || !read_number(in, &buckets) || !read_number(in, &size))
        return false;
    if (size > (in->file.size - in->at) / 2) {
        in->cut = true;
        return false;
    }
    *pairs = cv_arena_zero(arena, size, sizeof **pairs);
    in->arrays = cv_arena_zero(arena, size, 2 * sizeof *in->arrays);
    for (size_t i = 0; i < size; i++)
        if (!read_item(in, &(*pairs)[i].key) || !read_item(in, &(*pairs)[i].value))
            return false;
    *count = size;
    return take(in, MAP_END) && in->at == in->file.size;
}

cv_status offset_file_decode(cv_str file, cv_arena *arena, struct offset_pair **pairs,
                             size_t *count, cv_error *err) {
    struct reader in = {.file = file};
    *pairs = NULL;
    *count = 0;
    if (file.size == 0 || read_map(&in, arena, pairs, count))
        return CV_OK;
    if (in.cut)
        return cv_fail(err, CV_ERR_DATA, "it is cut short after %zu bytes", file.size);
    if (in.at == 0)
        return cv_fail(err, CV_ERR_DATA, "it does not start as an offset file does");
    return cv_fail(err, CV_ERR_DATA, "it has unexpected data at byte %zu", in.at);
}

static void write_number(cv_buffer *out, size_t number) {
    uint32_t bytes = htobe32((uint32_t)number);
    cv_buffer_add(out, cv_str_of(&bytes, sizeof bytes));
}

static void write_item(cv_buffer *out, cv_str item, bool *described) {
    cv_buffer_add(out, item.data ? NEW_ITEM : NO_ITEM);
    if (!item.data)
        return;
    cv_buffer_add(out, *described ? ARRAY_CLASS_AGAIN : ARRAY_CLASS);
    *described = true;
    write_number(out, item.size);
    cv_buffer_add(out, item);
}

void offset_file_encode(const struct offset_pair *pairs, size_t count, cv_buffer *out) {
    size_t buckets = LEAST_BUCKETS;
    while (count > buckets / 4 * 3)
        buckets *= 2;
    cv_buffer_add(out, MAP_CLASS);
    write_number(out, LOAD_FACTOR_BITS);
    write_number(out, count ? buckets / 4 * 3 : 0);
    cv_buffer_add(out, SIZES_BLOCK);
    write_number(out, buckets);
    write_number(out, count);
    bool described = false;
    for (size_t i = 0; i < count; i++) {
        write_item(out, pairs[i].key, &described);
        write_item(out, pairs[i].value, &described);
    }
    cv_buffer_add(out, MAP_END);
}
