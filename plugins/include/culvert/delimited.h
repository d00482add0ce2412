/* delimited.h - rows of CSV, TSV and their kin, with the quoting of RFC 4180. */
#ifndef CULVERT_DELIMITED_H
#define CULVERT_DELIMITED_H

#include <culvert/value.h>

/* The delimiter is not empty, and the three marks share no byte with each other or with a line
 * break. Frozen. */
typedef struct cv_dialect {
    cv_str delimiter;
    cv_str null_text; /* An unquoted field with this text is null. It may be empty. */
    char quote;       /* 0 for none. */
    bool trim;        /* Spaces around an unquoted field are not part of it. */
    /* In reading, this before a quote or before itself stands for that character; anywhere else it
     * is text. 0 for none. */
    char escape;
} cv_dialect;

/* Sets the delimiter and the quote from the settings of those names, and checks them against the
 * dialect's null text. Returns NULL, or the setting at fault, with which the CONFIG error starts.
 */
CV_API const char *cv_dialect_complete(cv_dialect *dialect, cv_str delimiter, cv_str quote,
                                       cv_error *err);

/* Takes one row and its LF, CRLF or CR from the front of `rest`. `row` becomes an array of strings
 * and nulls, at least one, that lies in `cells` until the next call; the strings are in `arena` or
 * borrowed from the text. Spaces around a quoted field are dropped, and a quote inside an unquoted
 * one is kept. The encoding is the caller's to check. The DATA error names the column. */
CV_API cv_status cv_delimited_read(const cv_dialect *dialect, cv_str *rest, cv_arena *arena,
                                   cv_buffer *cells, cv_value *row, cv_error *err);
/* Appends one field, which may be null, in quotes if it would not read back without them. False
 * when it needs them and the dialect has none. */
CV_API bool cv_delimited_write(const cv_dialect *dialect, cv_str field, cv_buffer *out);

#endif
