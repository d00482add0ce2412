/* convert.h - turns a value into another primitive type, by the rules of Cast. */
#ifndef TRANSFORMS_CONVERT_H
#define TRANSFORMS_CONVERT_H

#include "step.h"

/* `type` is from CV_BOOLEAN to CV_STRING. Fractions are cut off; a number that is out of range, and
 * text that is not of the type, are DATA errors. A new string is put in the batch. */
cv_status convert_value(struct step *step, cv_type type, cv_value *value, cv_error *err);

/* Whether an integer type holds this number. */
static inline bool integer_fits(cv_type type, int64_t number) {
    int64_t max = type == CV_INT8    ? INT8_MAX
                  : type == CV_INT16 ? INT16_MAX
                  : type == CV_INT32 ? INT32_MAX
                                     : INT64_MAX;
    return number >= -max - 1 && number <= max;
}

#endif
