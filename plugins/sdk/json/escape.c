/* escape.c - strings, quoted as Jackson quotes them. */
#include "plain.h"

#include <culvert/json.h>

static char *put_unit(char *to, uint32_t unit) {
    *to++ = '\\';
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *to++ = "0123456789ABCDEF"[(unit >> shift) & 15];
    return to;
}

static char *put_escape(char *to, uint8_t byte) {
    static const char letters['\\' + 1] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\t'] = 't',
                                           ['\n'] = 'n', ['\f'] = 'f',  ['\r'] = 'r'};
    if (!letters[byte])
        return put_unit(to, byte);
    to[0] = '\\';
    to[1] = letters[byte];
    return to + 2;
}

static char *put_surrogates(char *to, const uint8_t *from) {
    uint32_t point =
        (from[0] & 7U) << 18 | (from[1] & 63U) << 12 | (from[2] & 63U) << 6 | (from[3] & 63U);
    to = put_unit(to, 0xD7C0 + (point >> 10));
    return put_unit(to, 0xDC00 + (point & 0x3FF));
}

/* Works in stretches, so that the room for the worst case stays small beside a long text. */
static __attribute__((noinline)) bool write_escaped(cv_buffer *out, cv_str text) {
    enum { STRETCH = 1024, MOST_PER_BYTE = 6, MOST_PER_CHARACTER = 12 };
    const uint8_t *from = (const uint8_t *)text.data, *end = from + text.size;
    cv_buffer_add_byte(out, '"');
    while (from < end) {
        size_t size = end - from < STRETCH ? (size_t)(end - from) : STRETCH;
        const uint8_t *stop = from + size;
        char *to = cv_buffer_reserve(out, size * MOST_PER_BYTE + MOST_PER_CHARACTER);
        while (from < stop) {
            if (*from < 0x20 || *from == '"' || *from == '\\') {
                to = put_escape(to, *from++);
            } else if (*from >= 0xF0 && end - from >= 4) {
                to = put_surrogates(to, from);
                from += 4;
            } else {
                *to++ = (char)*from++;
            }
        }
        out->size = (size_t)(to - out->data);
    }
    cv_buffer_add_byte(out, '"');
    return cv_str_is_utf8(text);
}

bool cv_json_write_string(cv_buffer *out, cv_str text) {
    char *to = cv_buffer_reserve(out, text.size + 2);
    if (!copy_plain(to + 1, text.data, text.size))
        return write_escaped(out, text);
    to[0] = to[text.size + 1] = '"';
    out->size += text.size + 2;
    return true;
}
