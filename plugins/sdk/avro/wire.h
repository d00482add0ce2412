/* wire.h - writing the primitives of Avro's binary encoding. */
#ifndef SDK_AVRO_WIRE_H
#define SDK_AVRO_WIRE_H

#include <culvert/memory.h>
#include <endian.h>

#define MAX_VARINT_SIZE 10
#define MAX_PADDED_SIZE 65536 /* Of a fixed decimal: more than CV_MAX_DECIMAL_DIGITS need. */

static inline char *write_long(char *at, int64_t number) {
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    return at;
}

static inline void put_long(cv_buffer *out, int64_t number) {
    char *start = cv_buffer_reserve(out, MAX_VARINT_SIZE);
    size_t size = out->size;
    out->size = size + (write_long(start, number) - start);
}

static inline void put_bytes(cv_buffer *out, cv_str bytes) {
    char *start = cv_buffer_reserve(out, MAX_VARINT_SIZE + bytes.size);
    size_t size = out->size;
    char *at = write_long(start, (int64_t)bytes.size);
    out->size = size + (at - start) + bytes.size;
    if (bytes.size > 0)
        memcpy(at, bytes.data, bytes.size);
}

static inline void put_float(cv_buffer *out, float real) {
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = htole32(bits);
    cv_buffer_add(out, cv_str_of(&bits, sizeof bits));
}

static inline void put_double(cv_buffer *out, double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = htole64(bits);
    cv_buffer_add(out, cv_str_of(&bits, sizeof bits));
}

/* Widens a two's complement number, of 1 to `size` bytes, to `size`. */
static inline void put_sign_extended(cv_buffer *out, cv_str number, size_t size) {
    memset(cv_buffer_reserve(out, size), number.data[0] & 0x80 ? 0xff : 0, size - number.size);
    out->size += size - number.size;
    cv_buffer_add(out, number);
}

#endif
