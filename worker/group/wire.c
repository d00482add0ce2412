/* wire.c - writes and reads the primitive types of Kafka's protocol. */
#include "worker/group/wire.h"

static void put(cv_buffer *out, uint64_t number, int size) {
    while (size-- > 0)
        cv_buffer_add_byte(out, (char)(number >> 8 * size));
}

void wire_put_i16(cv_buffer *out, int16_t number) { put(out, number, 2); }
void wire_put_i32(cv_buffer *out, int32_t number) { put(out, number, 4); }
void wire_put_i64(cv_buffer *out, int64_t number) { put(out, number, 8); }

void wire_put_text(cv_buffer *out, const char *text) {
    size_t size = text ? strnlen(text, INT16_MAX) : 0;
    wire_put_i16(out, (int16_t)(text ? (int)size : -1));
    cv_buffer_add(out, cv_str_of(text, size));
}

void wire_put_bytes(cv_buffer *out, cv_str bytes) {
    wire_put_i32(out, bytes.data ? (int32_t)bytes.size : -1);
    cv_buffer_add(out, bytes);
}

static cv_str take(struct wire *in, int64_t size) {
    in->broken |= size < -1 || size > (int64_t)in->rest.size;
    if (in->broken || size == -1)
        return cv_cstr(NULL);
    cv_str taken = cv_str_of(in->rest.data, size);
    in->rest = cv_str_of(in->rest.data + size, in->rest.size - size);
    return taken;
}

static uint64_t take_number(struct wire *in, int size) {
    cv_str bytes = take(in, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

int16_t wire_i16(struct wire *in) { return (int16_t)take_number(in, 2); }
int32_t wire_i32(struct wire *in) { return (int32_t)take_number(in, 4); }
int64_t wire_i64(struct wire *in) { return (int64_t)take_number(in, 8); }

const char *wire_text(struct wire *in) {
    cv_str text = take(in, wire_i16(in));
    if (text.size == 0)
        return "";
    in->broken |= memchr(text.data, 0, text.size) || !cv_str_is_utf8(text);
    return in->broken ? "" : cv_str_copy(in->arena, text).data;
}

cv_str wire_bytes(struct wire *in) { return take(in, wire_i32(in)); }

size_t wire_count(struct wire *in, size_t least_size) {
    int32_t count = wire_i32(in);
    in->broken |= count < -1 || count > (int64_t)(in->rest.size / least_size);
    return in->broken || count < 0 ? 0 : count;
}
