/* renamer.h - a regular expression and its replacement, for the transforms that route records. */
#ifndef TRANSFORMS_RENAMER_H
#define TRANSFORMS_RENAMER_H

#include "step.h"

#include <culvert/regex.h>

/* Bind settings to the first two. */
struct renamer {
    cv_str pattern, replacement;
    cv_regex *regex;
    const char *setting;
};

/* In `prepare`. The two names are those of the settings to blame. */
cv_status renamer_prepare(struct step *step, struct renamer *renamer, const char *pattern,
                          const char *replacement, cv_error *err);
/* Gives the new name, which lasts as long as the plans; null unless all of `name` matches. */
cv_status renamer_apply(struct step *step, const struct renamer *renamer, cv_str name,
                        cv_str *renamed, cv_error *err);
/* The new name, or else the old one, kept under the old one in `step->text_plans`. */
const cv_str *renamer_route(struct step *step, const struct renamer *renamer, cv_str name,
                            cv_error *err);

#endif
