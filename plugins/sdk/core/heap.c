/* heap.c - heap memory and growing buffers. */
#include <culvert/memory.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_SIZE ((size_t)16 * 1024)

static void *or_abort(void *memory) {
    if (!memory) {
        fputs("culvert: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *cv_alloc(size_t count, size_t size) {
    return or_abort(count && size ? calloc(count, size) : calloc(1, 1));
}

void *cv_realloc(void *memory, size_t count, size_t size) {
    return or_abort(count && size ? reallocarray(memory, count, size) : realloc(memory, 1));
}

char *cv_strdup(cv_str str) {
    if (!str.data)
        return NULL;
    char *copy = cv_realloc(NULL, str.size + 1, 1);
    memcpy(copy, str.data, str.size);
    copy[str.size] = '\0';
    return copy;
}

char *cv_format(const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return or_abort(size < 0 ? NULL : text);
}

void cv_buffer_grow(cv_buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->size >= extra)
        return;
    size_t needed = extra > SIZE_MAX - buffer->size ? SIZE_MAX : buffer->size + extra;
    size_t doubled = buffer->capacity ? buffer->capacity * 2 : 128;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = cv_realloc(buffer->data, buffer->capacity, 1);
}

void cv_buffer_free(cv_buffer *buffer) {
    if (!buffer)
        return;
    free(buffer->data);
    *buffer = (cv_buffer){0};
}

void cv_buffer_printf(cv_buffer *buffer, const char *format, ...) {
    for (size_t size = 64;;) {
        char *end = cv_buffer_reserve(buffer, size);
        size_t room = buffer->capacity - buffer->size;
        va_list args;
        va_start(args, format);
        size = (size_t)vsnprintf(end, room, format, args);
        va_end(args);
        if (size == SIZE_MAX)
            or_abort(NULL);
        if (size < room) {
            buffer->size += size;
            return;
        }
    }
}

const char *cv_buffer_cstr(cv_buffer *buffer) {
    *cv_buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

/* Returns 0 or an errno. The size is found by reading, since pipes and /proc do not tell it. */
static int read_all(int fd, size_t limit, cv_buffer *buffer) {
    for (size_t start = buffer->size; buffer->size - start <= limit;) {
        ssize_t size = read(fd, cv_buffer_reserve(buffer, READ_SIZE), READ_SIZE);
        if (size == 0)
            return 0;
        if (size > 0)
            buffer->size += (size_t)size;
        else if (errno != EINTR)
            return errno;
    }
    return EFBIG;
}

cv_status cv_buffer_read_file(cv_buffer *buffer, const char *path, size_t limit, cv_error *err) {
    size_t start = buffer->size;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int fault = fd < 0 ? errno : read_all(fd, limit, buffer);
    if (fd >= 0)
        close(fd);
    if (fault == 0)
        return CV_OK;
    buffer->size = start;
    if (fault == EFBIG)
        cv_fail(err, CV_ERR_CONFIG, "file \"%s\" is larger than the limit of %zu bytes", path,
                limit);
    else
        cv_fail(err, CV_ERR_CONFIG, "could not read \"%s\": %s", path, strerror(fault));
    errno = fault;
    return CV_ERR_CONFIG;
}

cv_status cv_read_text_file(cv_arena *arena, const char *path, size_t limit, cv_str *text,
                            cv_error *err) {
    cv_buffer file = {0};
    cv_status status = cv_buffer_read_file(&file, path, limit, err);
    *text = cv_str_copy(arena, cv_buffer_str(&file));
    cv_buffer_free(&file);
    if (cv_str_starts_with(*text, "\xef\xbb\xbf"))
        *text = cv_str_of(text->data + 3, text->size - 3);
    if (status == CV_OK && (!cv_str_is_utf8(*text) || strlen(text->data) != text->size)) {
        cv_fail(err, CV_ERR_CONFIG, "the file is not UTF-8");
        return cv_hint(err, "Save it as UTF-8.");
    }
    return status;
}
