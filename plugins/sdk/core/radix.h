/* radix.h - natural numbers of any length, changed between binary and decimal. */
#ifndef CULVERT_SDK_CORE_RADIX_H
#define CULVERT_SDK_CORE_RADIX_H

#include <culvert/memory.h>

/* Limbs are small, so that a sum of their products fits in 64 bits. */
enum radix { RADIX_BINARY = 1 << 16, RADIX_DECIMAL = 100000 };
#define DIGITS_PER_LIMB 5

/* The lowest limb comes first. */
struct limbs {
    uint32_t *at;
    size_t count;
};

/* Changes a number in the other radix into `to`, in n log² n steps. The result has no leading zero,
 * so 0 has no limbs. `scratch` holds it, and all that was needed on the way. */
struct limbs radix_convert(cv_arena *scratch, struct limbs number, enum radix to);

#endif
