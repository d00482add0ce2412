/* text.h - a window on a file's text: unpacked if it is gzip, and decoded to UTF-8. */
#ifndef CONNECTORS_SPOOLDIR_TEXT_H
#define CONNECTORS_SPOOLDIR_TEXT_H

#include <culvert/charset.h>

enum { MAX_ROW_BYTES = 16 << 20 };

struct text {
    cv_str rest;  /* What has not been taken. It stays in place until the next text_fill. */
    bool ended;   /* Nothing follows it. */
    int64_t line; /* On which it starts, from 1. */

    struct gzFile_s *file;
    cv_str charset_name;
    cv_charset *charset;
    cv_buffer raw, decoded;
    bool started;
    cv_error fault; /* Of the bytes after `rest`. */
};

/* Takes over `fd`. The character set holds unless the file has a byte order mark. */
void text_open(struct text *self, int fd, cv_str charset);
void text_close(struct text *self); /* Accepts one that is zeroed or closed. */
/* Makes `rest` longer, or sets `ended`. The error is RETRY if the file cannot be read, and DATA if
 * it is damaged, or if `rest`, which is then part of one row, is too long already. */
cv_status text_fill(struct text *self, cv_error *err);
/* Takes bytes from the front of `rest`. They must not end in the middle of a CRLF. */
cv_str text_take(struct text *self, size_t size);
/* Fails unless `bytes` are UTF-8. `setting` is that for the character set. */
cv_status text_check(cv_str bytes, const char *setting, cv_error *err);

#endif
