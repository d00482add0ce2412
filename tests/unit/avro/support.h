/* support.h - short ways to a schema, bytes and a value. In their JSON, ' stands for ". */
#ifndef TESTS_UNIT_AVRO_SUPPORT_H
#define TESTS_UNIT_AVRO_SUPPORT_H

#include "tests/unit/support/test.h"
#include <culvert/avro.h>

cv_str quoted(cv_test *t, const char *text);
cv_str from_hex(cv_test *t, const char *hex);
/* Ends the program if the schema is not valid. */
const cv_avro_schema *parsed(cv_test *t, const char *text);
cv_str printed(cv_test *t, const cv_avro_schema *avro);
const cv_schema *as_connect(cv_test *t, const cv_avro_schema *avro, uint32_t flags);
/* Both use the whole of the bytes. */
cv_status decode(cv_test *t, const cv_avro_schema *writer, const cv_avro_schema *reader,
                 uint32_t flags, cv_str bytes, cv_value *value, cv_error *err);
cv_status encode(cv_test *t, const cv_schema *schema, const cv_avro_schema *avro, uint32_t flags,
                 cv_value value, cv_str *bytes, cv_error *err);

#endif
