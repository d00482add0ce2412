/* lines.c - splits bytes that arrive in pieces into lines. */
#include "connectors/file/lines.h"

void lines_restart(struct lines *self, int64_t position) {
    self->buffer.size = 0;
    *self = (struct lines){.limit = self->limit, .buffer = self->buffer, .position = position};
}

char *lines_room(struct lines *self, size_t size) {
    cv_buffer *buffer = &self->buffer;
    if (self->start > 0) {
        buffer->size -= self->start;
        memmove(buffer->data, buffer->data + self->start, buffer->size);
        self->position += (int64_t)self->start;
        self->lf = self->lf > self->start ? self->lf - self->start : 0;
        self->cr = self->cr > self->start ? self->cr - self->start : 0;
        self->start = 0;
    }
    if (buffer->size == 0 && buffer->capacity > 4 * size) /* A long line has passed. */
        cv_buffer_free(buffer);
    return cv_buffer_reserve(buffer, size);
}

/* The index of the next `byte` in the current line or after it, or else the buffer's size. */
static size_t search(const struct lines *self, size_t from, char byte) {
    const char *data = self->buffer.data;
    if (from < self->start)
        from = self->start;
    if (from == self->buffer.size || data[from] == byte)
        return from;
    const char *found = memchr(data + from, byte, self->buffer.size - from);
    return found ? (size_t)(found - data) : self->buffer.size;
}

bool lines_next(struct lines *self, bool ended, struct line *line) {
    size_t size = self->buffer.size;
    while (self->start < size) {
        self->lf = search(self, self->lf, '\n');
        self->cr = search(self, self->cr, '\r');
        size_t start = self->start, stop = self->lf < self->cr ? self->lf : self->cr;
        /* A CR at the very end may be the first half of CRLF. */
        bool complete = ended || self->lf < size || self->cr + 1 < size;
        bool discarded = self->discarding, too_long = stop - start > self->limit;
        if (complete) {
            size_t ending = self->lf < size && self->lf == stop + 1 ? 2 : stop < size;
            self->start = stop + ending;
        } else if (discarded || too_long) {
            self->start = stop;
        } else {
            return false;
        }
        self->discarding = !complete;
        if (!discarded) {
            line->text = cv_str_of(too_long ? NULL : self->buffer.data + start, stop - start);
            line->start = self->position + (int64_t)start;
            line->end = self->position + (int64_t)self->start;
            return true;
        }
        if (!complete)
            return false;
    }
    return false;
}
