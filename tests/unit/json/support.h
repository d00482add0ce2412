/* support.h - objects that last until the test ends. */
#ifndef TESTS_UNIT_JSON_SUPPORT_H
#define TESTS_UNIT_JSON_SUPPORT_H

#include "tests/unit/support/test.h"

#include <culvert/json.h>

cv_json *new_json(cv_test *t, uint32_t flags);
cv_buffer *new_buffer(cv_test *t);
/* A copy with ' turned into ", and nothing readable after it. */
cv_str quoted(cv_test *t, const char *text);
/* From the envelope's notation, in single quotes; NULL for NULL. */
const cv_schema *new_schema(cv_test *t, const char *text);

#endif
