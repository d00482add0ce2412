/* charset.h - text between UTF-8 and a character set that has a Java name. Nothing is replaced.
 * One thread uses a cv_charset at a time. */
#ifndef CULVERT_CHARSET_H
#define CULVERT_CHARSET_H

#include <culvert/memory.h>

typedef struct cv_charset cv_charset;

/* False for an unknown name. UTF-8 needs no conversion, and gives NULL. */
CV_API bool cv_charset_open(cv_str name, cv_charset **charset);
CV_API void cv_charset_close(cv_charset *charset); /* Accepts NULL. */

/* These append to `out`. They return false for a character that the set lacks, and for bytes that
 * are not valid in it. */
CV_API bool cv_charset_encode(cv_charset *charset, cv_str text, cv_buffer *out);
CV_API bool cv_charset_decode(cv_charset *charset, cv_str bytes, cv_buffer *out);
/* For bytes that come in pieces, and have no byte order mark. Unless the piece is the `last`, the
 * start of a character may be left in `bytes`, to go before the next. */
CV_API bool cv_charset_decode_piece(cv_charset *charset, cv_str *bytes, bool last, cv_buffer *out);

#endif
