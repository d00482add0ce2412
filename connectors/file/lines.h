/* lines.h - splits bytes that arrive in pieces into lines, which end with LF, CRLF or CR. */
#ifndef CONNECTORS_FILE_LINES_H
#define CONNECTORS_FILE_LINES_H

#include <culvert/memory.h>

/* Start it zeroed, and set `limit`. */
struct lines {
    size_t limit; /* Of one line, without its ending. */
    cv_buffer buffer;
    size_t start;     /* Of the next line. */
    size_t lf, cr;    /* How far the search for each has come, so that no byte is seen twice. */
    int64_t position; /* Of the buffer's first byte in the input. */
    bool discarding;  /* Inside a line that was reported as too long. */
};

struct line {
    cv_str text;   /* Valid until lines_room. Null for a line above the limit. */
    int64_t start; /* Its position in the input. */
    int64_t end;   /* Just past its ending. Unknown for a line above the limit. */
};

/* Forgets what is buffered. The next byte is at `position`, and starts a line. */
void lines_restart(struct lines *self, int64_t position);
/* Returns room for `size` more bytes. Add what you wrote to `buffer.size`. */
char *lines_room(struct lines *self, size_t size);
/* Takes the next complete line. If the input has `ended`, what is left counts as one. */
bool lines_next(struct lines *self, bool ended, struct line *line);

#endif
