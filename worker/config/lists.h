/* lists.h - comma lists that are read without a settings table. */
#ifndef WORKER_CONFIG_LISTS_H
#define WORKER_CONFIG_LISTS_H

#include <culvert/memory.h>

/* The items of `text`, which may be NULL: trimmed, NUL-terminated, and without the empty ones. */
cv_list list_parse(const char *text, cv_arena *arena);
/* The index of the first item that equals `item`, or the count. */
size_t list_index(cv_list list, cv_str item);
static inline bool list_has(cv_list list, cv_str item) {
    return list_index(list, item) < list.count;
}
/* "a, b, c". */
const char *list_join(cv_list list, const char *separator, cv_arena *arena);

#endif
