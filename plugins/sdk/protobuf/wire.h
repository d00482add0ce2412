/* wire.h - the items of Protobuf's binary encoding. Nothing in the bytes is trusted. */
#ifndef PROTOBUF_WIRE_H
#define PROTOBUF_WIRE_H

#include <culvert/memory.h>
#include <endian.h>

#define INLINE static inline __attribute__((always_inline))
#define MAX_VARINT_SIZE 10
#define WIRE_TRUNCATED "the Protobuf data ends in the middle of a field"

enum { WIRE_VARINT, WIRE_64, WIRE_SIZED, WIRE_GROUP, WIRE_GROUP_END, WIRE_32 };

struct wire {
    const uint8_t *at, *end;
    const char *fault; /* Why reading stopped; NULL at the proper end. */
};

struct wire_item {
    uint32_t number, type;
    uint64_t bits; /* Of a number. */
    cv_str bytes;  /* Of what is sized, or a group. */
};

/* Moves past a group whose start has been read, and gives what is in it. */
bool wire_group(struct wire *in, uint32_t number, cv_str *bytes);

INLINE struct wire wire_of(cv_str bytes) {
    const uint8_t *at = (const uint8_t *)(bytes.data ? bytes.data : "");
    return (struct wire){at, at + bytes.size, NULL};
}

INLINE bool wire_refuse(struct wire *in, const char *fault) {
    in->fault = fault;
    return false;
}

INLINE bool wire_varint(struct wire *in, uint64_t *bits) {
    if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1)) {
        *bits = *in->at++;
        return true;
    }
    *bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        if (in->at == in->end)
            return wire_refuse(in, WIRE_TRUNCATED);
        uint8_t byte = *in->at++;
        *bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return wire_refuse(in, "a number has more than ten bytes");
}

INLINE bool wire_raw(struct wire *in, uint64_t size, cv_str *bytes) {
    if (size > (size_t)(in->end - in->at))
        return wire_refuse(in, WIRE_TRUNCATED);
    *bytes = cv_str_of(in->at, size);
    in->at += size;
    return true;
}

INLINE bool wire_fixed(struct wire *in, size_t size, uint64_t *bits) {
    cv_str bytes;
    if (!wire_raw(in, size, &bytes))
        return false;
    uint64_t little = 0;
    memcpy(&little, bytes.data, size);
    *bits = le64toh(little);
    return true;
}

/* Reads what follows a tag of the item's type, unless that starts or ends a group. */
INLINE bool wire_contents(struct wire *in, struct wire_item *item) {
    if (item->type == WIRE_SIZED)
        return wire_varint(in, &item->bits) && wire_raw(in, item->bits, &item->bytes);
    if (item->type == WIRE_VARINT)
        return wire_varint(in, &item->bits);
    if (item->type == WIRE_64)
        return wire_fixed(in, 8, &item->bits);
    if (item->type == WIRE_32)
        return wire_fixed(in, 4, &item->bits);
    return wire_refuse(in, "a field has an invalid wire type");
}

INLINE bool wire_tag(struct wire *in, struct wire_item *item) {
    uint64_t tag;
    if (!wire_varint(in, &tag))
        return false;
    *item = (struct wire_item){.number = (uint32_t)(tag >> 3), .type = tag & 7};
    return (tag >= 8 && tag <= UINT32_MAX) || wire_refuse(in, "a field has an invalid number");
}

/* False at the end, and on a fault. */
INLINE bool wire_next(struct wire *in, struct wire_item *item) {
    if (in->at == in->end || !wire_tag(in, item))
        return false;
    if (__builtin_expect(item->type != WIRE_GROUP, 1))
        return wire_contents(in, item);
    /* Copies, so that the caller's own can stay in registers. */
    struct wire rest = *in;
    cv_str bytes = {0};
    bool closed = wire_group(&rest, item->number, &bytes);
    *in = rest;
    item->bytes = bytes;
    return closed;
}

/* Needs room for MAX_VARINT_SIZE bytes. Returns the end of what it wrote. */
INLINE char *wire_put_varint(char *at, uint64_t bits) {
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    return at;
}

#endif
