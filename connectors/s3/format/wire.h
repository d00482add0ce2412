/* wire.h - the integers that Avro, Thrift and Parquet share. */
#ifndef CONNECTORS_S3_WIRE_H
#define CONNECTORS_S3_WIRE_H

#include <culvert/memory.h>
#include <endian.h>

static inline void add_varint(cv_buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        cv_buffer_add_byte(out, (char)(number | 0x80));
    cv_buffer_add_byte(out, (char)number);
}

static inline void add_zigzag(cv_buffer *out, int64_t number) {
    add_varint(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

static inline void add_le32(cv_buffer *out, uint32_t number) {
    number = htole32(number);
    cv_buffer_add(out, cv_str_of(&number, sizeof number));
}

static inline void add_le64(cv_buffer *out, uint64_t number) {
    number = htole64(number);
    cv_buffer_add(out, cv_str_of(&number, sizeof number));
}

static inline void put_le32(char *at, uint32_t number) {
    number = htole32(number);
    memcpy(at, &number, sizeof number);
}

static inline uint32_t le32_at(const char *at) {
    uint32_t number;
    memcpy(&number, at, sizeof number);
    return le32toh(number);
}

static inline uint64_t le64_at(const char *at) {
    return le32_at(at) | (uint64_t)le32_at(at + sizeof(uint32_t)) << 32;
}

#endif
