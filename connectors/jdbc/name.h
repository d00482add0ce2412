/* name.h - the names of tables and columns. Every one is quoted in SQL, so none can become code. */
#ifndef CONNECTORS_JDBC_NAME_H
#define CONNECTORS_JDBC_NAME_H

#include <culvert/memory.h>

/* A table's name, after that of its schema and its database if they are given. */
struct name {
    cv_str parts[3]; /* Each has a NUL after it. */
    size_t count;
};

static inline cv_str name_table(const struct name *name) { return name->parts[name->count - 1]; }

/* Reads parts between dots, each bare or in double quotes, up to a comma that follows a closing
 * quote or to the end. With `fold`, the bare ones go in lower case. False when it is malformed. */
bool name_take(cv_arena *arena, cv_str *rest, bool fold, struct name *name);
/* The parts joined by dots, with or without quotes. */
cv_str name_join(cv_arena *arena, const struct name *name, bool quoted);

cv_str name_fold(cv_arena *arena, cv_str text);
bool name_equal_in_any_case(cv_str a, cv_str b);
bool name_is_listed(cv_list list, cv_str text);

#endif
