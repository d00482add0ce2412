/* civil.h - what the library's files share about calendars. */
#ifndef CULVERT_SDK_CORE_CIVIL_H
#define CULVERT_SDK_CORE_CIVIL_H

#include <culvert/text.h>

static inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t floor_modulo(int64_t dividend, int64_t divisor) {
    return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

#endif
