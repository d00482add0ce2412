/* date_format.c - fuzzes date patterns. The input is a pattern, a line feed, and a text to read. */
#include "support/fuzz.h"

#include <culvert/date_format.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str text = cv_str_of(size ? (const char *)data : "", size), pattern;
    cv_str_split(&text, '\n', &pattern);
    cv_arena *arena = cv_arena_new();
    cv_buffer out = {0};
    cv_error err;
    const cv_date_format *format = cv_date_format_new(arena, pattern, &err);
    int64_t instants[] = {(int64_t)cv_str_hash(text), INT64_MIN, INT64_MAX, 0}, back;
    if (format)
        cv_date_format_read(format, text, &instants[3], &err);
    for (size_t i = 0; format && i < CV_COUNT(instants); i++) {
        out.size = 0;
        cv_date_format_write(format, instants[i], &out);
        cv_status status = cv_date_format_read(format, cv_buffer_str(&out), &back, &err);
        if (status != CV_OK && status != CV_ERR_DATA)
            abort();
    }
    cv_buffer_free(&out);
    cv_arena_free(arena);
    return 0;
}
