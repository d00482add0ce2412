/* text.c - reads a file through zlib, which passes on what is not gzip as it is. */
#include "connectors/spooldir/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

enum { CHUNK_BYTES = 256 << 10 };

void text_open(struct text *self, int fd, cv_str charset) {
    *self = (struct text){
        .rest = cv_cstr(""), .line = 1, .file = gzdopen(fd, "rb"), .charset_name = charset};
    if (!self->file)
        abort(); /* Out of memory. */
}

void text_close(struct text *self) {
    if (self->file)
        gzclose(self->file);
    cv_charset_close(self->charset);
    cv_buffer_free(&self->raw);
    cv_buffer_free(&self->decoded);
    *self = (struct text){0};
}

static void choose_charset(struct text *self, cv_str *bytes) {
    static const struct {
        cv_str mark;
        const char *name;
    } marks[] = {{{"\xEF\xBB\xBF", 3}, "UTF-8"},
                 {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                 {{"\xFF\xFE", 2}, "UTF-16LE"},
                 {{"\xFE\xFF", 2}, "UTF-16BE"}};
    for (size_t i = 0; i < CV_COUNT(marks); i++) {
        size_t size = marks[i].mark.size;
        if (bytes->size >= size && memcmp(bytes->data, marks[i].mark.data, size) == 0) {
            self->charset_name = cv_cstr(marks[i].name);
            *bytes = cv_str_of(bytes->data + size, bytes->size - size);
            break;
        }
    }
    if (!cv_charset_open(self->charset_name, &self->charset)) {
        cv_fail(&self->fault, CV_ERR_DATA, "this system cannot decode %s", self->charset_name.data);
        bytes->size = 0;
    }
    self->started = true;
}

/* Moves `part` of a buffer to its front, and drops the rest. */
static void keep_only(cv_buffer *buffer, cv_str part) {
    if (part.size > 0)
        memmove(buffer->data, part.data, part.size);
    buffer->size = part.size;
}

/* Returns whether the file has ended well. */
static bool read_raw(struct text *self, size_t size) {
    int got = gzread(self->file, cv_buffer_reserve(&self->raw, size), (unsigned)size);
    int error = errno, code;
    gzerror(self->file, &code);
    self->raw.size += got > 0 ? (size_t)got : 0;
    if (code == Z_ERRNO)
        cv_fail(&self->fault, CV_ERR_RETRY, "%s", strerror(error));
    else if (code != Z_OK)
        cv_fail(&self->fault, CV_ERR_DATA, "the gzip data is %s",
                code == Z_BUF_ERROR ? "cut short" : "damaged");
    return code == Z_OK && (size_t)got < size;
}

cv_status text_fill(struct text *self, cv_error *err) {
    if (self->fault.status != CV_OK)
        return (*err = self->fault).status;
    if (self->rest.size > MAX_ROW_BYTES) {
        cv_fail(err, CV_ERR_DATA, "the row is longer than %d MB", MAX_ROW_BYTES >> 20);
        return cv_hint(err, "Look there for a quote or a bracket that is never closed.");
    }
    keep_only(&self->decoded, self->rest);
    /* A long row is parsed again after each fill, so fills grow with it. */
    bool last =
        read_raw(self, MAX(CHUNK_BYTES, MIN(self->rest.size, MAX_ROW_BYTES - self->rest.size)));
    cv_str bytes = cv_buffer_str(&self->raw);
    if (!self->started)
        choose_charset(self, &bytes);
    if (!self->charset) {
        cv_buffer_add(&self->decoded, bytes);
        bytes.size = 0;
    } else if (!cv_charset_decode_piece(self->charset, &bytes, last, &self->decoded)) {
        cv_fail(&self->fault, CV_ERR_DATA, "the text is not valid %s", self->charset_name.data);
    }
    keep_only(&self->raw, bytes);
    self->rest = cv_buffer_str(&self->decoded);
    self->ended = last && self->fault.status == CV_OK;
    return CV_OK;
}

cv_str text_take(struct text *self, size_t size) {
    cv_str taken = cv_str_of(self->rest.data, size);
    const char *end = taken.data + size;
    for (const char *at = taken.data; (at = memchr(at, '\n', end - at)); at++)
        self->line++;
    for (const char *at = taken.data; (at = memchr(at, '\r', end - at)); at++)
        self->line += at + 1 == end || at[1] != '\n';
    self->rest = cv_str_of(end, self->rest.size - size);
    return taken;
}

cv_status text_check(cv_str bytes, const char *setting, cv_error *err) {
    if (cv_str_is_ascii(bytes) || cv_str_is_utf8(bytes))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the text is not UTF-8");
    return cv_hint(err, "Save the file as UTF-8, or set %s, such as to windows-1252.", setting);
}
