/* cast.h - changes a primitive value into one of another type. `room` is for text on the way, and
 * new strings and bytes are put in `arena`. Errors are DATA, and do not quote the value. */
#ifndef CULVERT_CAST_H
#define CULVERT_CAST_H

#include <culvert/schema.h>

/* By the rules of the Cast transform. `type` is from CV_BOOLEAN to CV_STRING. Fractions are cut
 * off; a number that is out of range, and text that is not of the type, are errors. */
CV_API cv_status cv_cast(cv_arena *arena, cv_buffer *room, cv_type type, cv_value *value,
                         cv_error *err);
/* To a primitive schema, and only if that loses nothing. The value is not null. Text may spell a
 * number, true or false, an ISO 8601 date or time, or bytes in base64. */
CV_API cv_status cv_fit(cv_arena *arena, cv_buffer *room, const cv_schema *schema, cv_value *value,
                        cv_error *err);

/* Such as "a string" or "an int32", for messages. */
CV_API const char *cv_describe_type(cv_type type, cv_logical logical);

/* Whether an integer type holds this number. */
static inline bool cv_integer_fits(cv_type type, int64_t number) {
    int64_t max = type == CV_INT8    ? INT8_MAX
                  : type == CV_INT16 ? INT16_MAX
                  : type == CV_INT32 ? INT32_MAX
                                     : INT64_MAX;
    return number >= -max - 1 && number <= max;
}

#endif
