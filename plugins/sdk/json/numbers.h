/* numbers.h - JSON's numbers as Connect's. Floating-point types round; all else is exact or fails.
 */
#ifndef CULVERT_SDK_JSON_NUMBERS_H
#define CULVERT_SDK_JSON_NUMBERS_H

#include "scan.h"

/* Each takes a number, once its start was seen. */
bool json_read_any_number(struct json_reader *, cv_value *value);
bool json_read_integer(struct json_reader *, const cv_schema *schema, cv_value *value);
bool json_read_real(struct json_reader *, cv_type type, cv_value *value);
bool json_read_decimal(struct json_reader *, cv_value *value);

#endif
