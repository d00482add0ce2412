/* spelling.h - short forms of names, and the one that a user probably meant. */
#ifndef WORKER_BASE_SPELLING_H
#define WORKER_BASE_SPELLING_H

#include <string.h>

/* The one of `count` names that is nearest to `typed`, whatever the letter case; NULL when none is
 * near enough to suggest. */
const char *nearest_name(const char *typed, const char *const *names, size_t count);

/* A class's name without its package. NULL for NULL. */
static inline const char *simple_name(const char *class) {
    const char *dot = class ? strrchr(class, '.') : NULL;
    return dot ? dot + 1 : class;
}

#endif
