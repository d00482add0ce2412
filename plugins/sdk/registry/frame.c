/* frame.c - the bytes that name a record's schema: 0 and an id, or 1 and a GUID; then, for
 * Protobuf, the path to a message. */
#include "converter.h"

enum { MAGIC_ID, MAGIC_GUID };
enum { ID_SIZE = 4, GUID_SIZE = 16, MAX_VARINT_SIZE = 5 };

/* Reads a zigzag varint that must not be negative. */
static bool read_index(cv_str bytes, size_t *at, int32_t *index) {
    uint64_t bits = 0;
    for (int i = 0; i < MAX_VARINT_SIZE && *at < bytes.size; i++) {
        uint8_t byte = bytes.data[(*at)++];
        bits |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            *index = (int32_t)(bits >> 1 & INT32_MAX);
            return bits <= UINT32_MAX && bits % 2 == 0;
        }
    }
    return false;
}

static bool read_indexes(cv_str bytes, size_t *at, cv_arena *arena, struct frame *frame) {
    int32_t count, index;
    if (!read_index(bytes, at, &count) || count > CV_MAX_DEPTH)
        return false;
    frame->index_count = count ? count : 1; /* An empty list is short for [0]. */
    if (arena)
        frame->indexes = cv_arena_zero(arena, frame->index_count, sizeof *frame->indexes);
    for (int32_t i = 0; i < count; i++) {
        if (!read_index(bytes, at, &index))
            return false;
        if (arena)
            frame->indexes[i] = index;
    }
    return true;
}

cv_status frame_read(cv_str bytes, bool indexed, cv_arena *arena, struct frame *frame, size_t *size,
                     cv_error *err) {
    const uint8_t *data = (const uint8_t *)bytes.data;
    *frame = (struct frame){0};
    if (bytes.size > 0 && data[0] > MAGIC_GUID)
        return cv_fail(err, CV_ERR_DATA,
                       "unknown magic byte: the data does not start with a schema id");
    *size = 1 + (bytes.size > 0 && data[0] == MAGIC_GUID ? GUID_SIZE : ID_SIZE);
    if (bytes.size < *size)
        return cv_fail(err, CV_ERR_DATA, "%zu bytes are too few to hold a schema id", bytes.size);
    if (data[0] == MAGIC_GUID)
        frame->guid = cv_str_of(data + 1, GUID_SIZE);
    else
        frame->id = (int32_t)((uint32_t)data[1] << 24 | data[2] << 16 | data[3] << 8 | data[4]);
    if (frame->id < 0)
        return cv_fail(err, CV_ERR_DATA, "the schema id is negative");
    if (indexed && !read_indexes(bytes, size, arena, frame))
        return cv_fail(err, CV_ERR_DATA, "the message indexes after the schema id are malformed");
    return CV_OK;
}

static char *write_index(char *out, uint32_t index) {
    for (index <<= 1; index >= 0x80; index >>= 7)
        *out++ = (char)(index | 0x80);
    *out++ = (char)index;
    return out;
}

cv_str frame_write(cv_arena *arena, const cv_serde_schema *schema, bool by_guid, bool indexed) {
    size_t count = schema->index_count;
    char *start = cv_arena_alloc(arena, 1 + GUID_SIZE + (1 + count) * MAX_VARINT_SIZE);
    char *out = start;
    *out++ = by_guid ? MAGIC_GUID : MAGIC_ID;
    if (by_guid)
        out = mempcpy(out, schema->source.guid.data, GUID_SIZE);
    else
        for (int shift = 24; shift >= 0; shift -= 8)
            *out++ = (char)(schema->source.id >> shift);
    if (indexed) {
        if (count == 1 && schema->indexes[0] == 0)
            count = 0;
        out = write_index(out, count);
        for (size_t i = 0; i < count; i++)
            out = write_index(out, schema->indexes[i]);
    }
    return cv_str_of(start, out - start);
}
