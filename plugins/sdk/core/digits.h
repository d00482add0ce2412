/* digits.h - unsigned integers as decimal digits. */
#ifndef CULVERT_SDK_CORE_DIGITS_H
#define CULVERT_SDK_CORE_DIGITS_H

#include <culvert/memory.h>

/* Appends `number`, with zeros before it up to `width` digits. */
void write_digits(cv_buffer *out, uint64_t number, size_t width);

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

#endif
