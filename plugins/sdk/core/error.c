/* error.c - filling a cv_error. */
#include <culvert/base.h>

#include <stdio.h>

/* Stores `text`, which is longer than its `capacity` if it had to be cut. A cut never splits a
 * character, since messages go into JSON. */
static void store(char *field, size_t capacity, const char *text) {
    size_t size = strnlen(text, capacity);
    if (size == capacity) {
        size--;
        while (size > 0 && (text[size] & 0xC0) == 0x80)
            size--;
    }
    memcpy(field, text, size);
    field[size] = '\0';
}

cv_status cv_fail(cv_error *err, cv_status status, const char *format, ...) {
    char text[sizeof err->message + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    store(err->message, sizeof err->message, text);
    err->hint[0] = '\0';
    return err->status = status;
}

cv_status cv_hint(cv_error *err, const char *format, ...) {
    char text[sizeof err->hint + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    store(err->hint, sizeof err->hint, text);
    return err->status;
}

cv_status cv_wrap(cv_error *err, const char *format, ...) {
    char context[sizeof err->message + 1], text[sizeof context + sizeof err->message + 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    snprintf(text, sizeof text, "%s: %s", context, err->message);
    store(err->message, sizeof err->message, text);
    return err->status;
}
