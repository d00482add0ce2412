/* support.h - bytes and sets of units, written as text. */
#ifndef TESTS_UNIT_GROUP_SUPPORT_H
#define TESTS_UNIT_GROUP_SUPPORT_H

#include "tests/unit/support/test.h"
#include "worker/cluster/protocol.h"

/* Spaces are skipped. */
cv_str from_hex(cv_test *t, const char *hex);
/* A copy with a few bytes changed, and of exactly its size, so that ASan sees a read past it. */
cv_str damage(cv_test *t, cv_str bytes);

/* Hands a value over to the test. */
json_t *kept(cv_test *t, json_t *value);
/* "a a0 b1" is the instance of a, its task 0, and task 1 of b. */
json_t *units(cv_test *t, const char *text);
/* The same form, sorted. */
cv_str show(cv_test *t, const json_t *set);

#endif
