/* spelling.h - finds the name that a user probably meant. */
#ifndef WORKER_BASE_SPELLING_H
#define WORKER_BASE_SPELLING_H

#include <stddef.h>

/* The one of `count` names that is nearest to `typed`, whatever the letter case; NULL when none is
 * near enough to suggest. */
const char *nearest_name(const char *typed, const char *const *names, size_t count);

#endif
