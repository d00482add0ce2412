/* digits.c - appends integers to a buffer. */
#include "plugins/sdk/core/digits.h"

#include <culvert/text.h>

void write_digits(cv_buffer *out, uint64_t number, size_t width) {
    char digits[DIGITS_ROOM];
    size_t count = (size_t)(put_uint64(digits, number) - digits);
    for (; width > count; width--)
        cv_buffer_add_byte(out, '0');
    cv_buffer_add(out, cv_str_of(digits, count));
}

void cv_write_int64(cv_buffer *out, int64_t integer) {
    char *start = cv_buffer_reserve(out, DIGITS_ROOM);
    out->size += (size_t)(put_int64(start, integer) - start);
}
