/* value.h - what the library's files share about values. */
#ifndef CULVERT_SDK_CORE_VALUE_H
#define CULVERT_SDK_CORE_VALUE_H

#include <culvert/value.h>

#include <math.h>

#define MS_PER_DAY 86400000

/* As Double.doubleToLongBits, which makes all NaNs one and keeps the two zeros apart. */
static inline uint64_t real_bits(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? 0x7FF8000000000000U : bits;
}

/* For messages: "int32", "decimal", "timestamp". */
const char *value_kind_name(cv_type type, cv_logical logical);

/* How many values a container's `items` are. */
static inline size_t value_item_count(cv_value container) {
    return container.type == CV_MAP ? 2 * (size_t)container.size : container.size;
}

/* The instant that Java's Date holds for a date, a time or a timestamp. */
static inline int64_t value_milliseconds(cv_value temporal) {
    return temporal.logical == CV_DATE ? temporal.as.integer * MS_PER_DAY : temporal.as.integer;
}

#endif
