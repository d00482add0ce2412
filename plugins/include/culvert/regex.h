/* regex.h - regular expressions in Java's syntax, with limits on the work that a match may take.
 * One thread uses a cv_regex at a time. */
#ifndef CULVERT_REGEX_H
#define CULVERT_REGEX_H

#include <culvert/memory.h>

typedef struct cv_regex cv_regex;

/* NULL with a CONFIG error that gives the position of the mistake. */
CV_API cv_regex *cv_regex_new(cv_str pattern, cv_error *err);
CV_API void cv_regex_free(cv_regex *regex);

/* Whether all of `text` matches, and whether some part does. A match that exceeds the limits is a
 * DATA error. */
CV_API cv_status cv_regex_matches(cv_regex *regex, cv_str text, bool *matches, cv_error *err);
CV_API cv_status cv_regex_find(cv_regex *regex, cv_str text, bool *found, cv_error *err);
/* Appends `text` with its first match replaced. `replacement` may use $1, ${name} and backslash
 * escapes; a reference to a group that does not exist is a CONFIG error. */
CV_API cv_status cv_regex_replace_first(cv_regex *regex, cv_str text, cv_str replacement,
                                        cv_buffer *out, cv_error *err);

#endif
