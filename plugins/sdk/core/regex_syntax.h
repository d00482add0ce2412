/* regex_syntax.h - Java's syntax for regular expressions, respelt for PCRE2. */
#ifndef CULVERT_SDK_CORE_REGEX_SYNTAX_H
#define CULVERT_SDK_CORE_REGEX_SYNTAX_H

#include <culvert/memory.h>

/* Appends the translation to `out`, for PCRE2_ALT_EXTENDED_CLASS. It stops once `out` is longer
 * than `limit`, and returns where in `pattern` the last piece began: a way back from an error's
 * offset. */
size_t regex_translate(cv_str pattern, size_t limit, cv_buffer *out);

#endif
