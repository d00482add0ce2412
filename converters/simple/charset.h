/* charset.h - text between UTF-8 and a character set that has a Java name. Nothing is replaced. */
#ifndef CONVERTERS_SIMPLE_CHARSET_H
#define CONVERTERS_SIMPLE_CHARSET_H

#include <culvert/memory.h>

struct charset;

/* False for an unknown name. UTF-8 needs no conversion, and gives NULL. */
bool charset_open(cv_str name, struct charset **charset);
void charset_close(struct charset *charset); /* Accepts NULL. */

/* These append to `out`. They return false for a character that the set lacks, and for bytes that
 * are not valid in it. */
bool charset_encode(struct charset *charset, cv_str text, cv_buffer *out);
bool charset_decode(struct charset *charset, cv_str bytes, cv_buffer *out);

#endif
