/* radix.c - changing the radix of a long number without dividing it.
 *
 * The two halves are converted apart, and joined as high * power + low in the new radix. Long
 * products go through a number-theoretic transform, which is an FFT in exact arithmetic. */
#include "plugins/sdk/core/radix.h"

#include <stdlib.h>

#define SHORT_COUNT ((size_t)24) /* Up to here, a number is converted limb by limb. */
#define SHORT_FACTOR 256         /* Up to here, long multiplication is quicker. */

/* 2^64 - 2^32 + 1 has roots of unity for every power of two up to 2^32, and 7 generates them. */
#define PRIME 0xFFFFFFFF00000001U
#define GENERATOR 7

static inline uint64_t mod_subtract(uint64_t a, uint64_t b) {
    return a - b + (PRIME & -(uint64_t)(a < b));
}
static inline uint64_t mod_add(uint64_t a, uint64_t b) { return mod_subtract(a, PRIME - b); }

/* Modulo the prime, 2^64 is 2^32 - 1, and 2^96 is -1. */
static inline uint64_t mod_multiply(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    uint64_t low = (uint64_t)product, high = (uint64_t)(product >> 64);
    low -= low >= PRIME ? PRIME : 0;
    return mod_add(mod_subtract(low, high >> 32), (high & UINT32_MAX) * UINT32_MAX);
}

static uint64_t mod_power(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent > 0; exponent /= 2, base = mod_multiply(base, base)) {
        if (exponent % 2)
            power = mod_multiply(power, base);
    }
    return power;
}

/* Leaves the result in bit-reversed order, which is how transform_back takes it. */
static void transform(uint64_t *terms, size_t size, const uint64_t *roots) {
    for (size_t half = size / 2, step = 1; half > 0; half /= 2, step *= 2) {
        for (uint64_t *run = terms; run < terms + size; run += 2 * half) {
            for (size_t i = 0; i < half; i++) {
                uint64_t a = run[i], b = run[i + half];
                run[i] = mod_add(a, b);
                run[i + half] = mod_multiply(mod_subtract(a, b), roots[i * step]);
            }
        }
    }
}

static void transform_back(uint64_t *terms, size_t size, const uint64_t *roots) {
    for (size_t half = 1, step = size / 2; half < size; half *= 2, step /= 2) {
        for (uint64_t *run = terms; run < terms + size; run += 2 * half) {
            for (size_t i = 0; i < half; i++) {
                uint64_t a = run[i], b = mod_multiply(run[i + half], roots[size - i * step]);
                run[i] = mod_add(a, b);
                run[i + half] = mod_subtract(a, b);
            }
        }
    }
}

/* These two return the product's columns before carrying, on the heap. */

static uint64_t *multiply_long(struct limbs a, struct limbs b) {
    uint64_t *columns = cv_alloc(a.count + b.count, sizeof *columns);
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++)
            columns[i + j] += (uint64_t)a.at[i] * b.at[j];
    }
    return columns;
}

static uint64_t *multiply_by_transform(struct limbs a, struct limbs b) {
    size_t size = 2;
    while (size < a.count + b.count)
        size *= 2;
    uint64_t *columns = cv_alloc(3 * size + 1, sizeof *columns);
    uint64_t *other = columns + size, *roots = other + size;
    uint64_t root = mod_power(GENERATOR, (PRIME - 1) / size), scale = mod_power(size, PRIME - 2);
    roots[0] = 1;
    for (size_t i = 0; i < size; i++) {
        columns[i] = i < a.count ? a.at[i] : 0;
        other[i] = i < b.count ? b.at[i] : 0;
        roots[i + 1] = mod_multiply(roots[i], root);
    }
    transform(columns, size, roots);
    transform(other, size, roots);
    for (size_t i = 0; i < size; i++)
        columns[i] = mod_multiply(mod_multiply(columns[i], other[i]), scale);
    transform_back(columns, size, roots);
    return columns;
}

/* Takes the lowest limb off `carry`. Both divisors are constants, for the compiler's sake. */
static inline uint32_t take_limb(uint64_t *carry, enum radix radix) {
    uint64_t all = *carry;
    *carry = radix == RADIX_BINARY ? all / RADIX_BINARY : all / RADIX_DECIMAL;
    return (uint32_t)(all - *carry * radix);
}

struct conversion {
    cv_arena *scratch;
    enum radix from, to;
    struct limbs powers[64]; /* from^(SHORT_COUNT * 2^level), in the new radix. */
};

/* a * b + addend, where the addend is less than b. */
static struct limbs multiply_add(const struct conversion *c, struct limbs a, struct limbs b,
                                 struct limbs addend) {
    uint64_t *columns = a.count <= SHORT_FACTOR ? multiply_long(a, b) : multiply_by_transform(a, b);
    size_t count = a.count + b.count;
    uint32_t *limbs = cv_arena_alloc(c->scratch, count * sizeof *limbs);
    uint64_t carry = 0;
    for (size_t i = 0; i < count; i++) {
        carry += columns[i] + (i < addend.count ? addend.at[i] : 0);
        limbs[i] = take_limb(&carry, c->to);
    }
    free(columns);
    while (count > 0 && limbs[count - 1] == 0)
        count--;
    return (struct limbs){limbs, count};
}

static struct limbs convert_short(const struct conversion *c, struct limbs number) {
    struct limbs result = {cv_arena_alloc(c->scratch, 2 * number.count * sizeof(uint32_t)), 0};
    for (size_t i = number.count; i > 0; i--) {
        uint64_t carry = number.at[i - 1];
        for (size_t j = 0; j < result.count; j++) {
            carry += (uint64_t)result.at[j] * c->from;
            result.at[j] = take_limb(&carry, c->to);
        }
        while (carry > 0)
            result.at[result.count++] = take_limb(&carry, c->to);
    }
    return result;
}

static struct limbs power_at(struct conversion *c, int level) {
    if (c->powers[level].count == 0 && level == 0) {
        uint32_t power[SHORT_COUNT + 1] = {[SHORT_COUNT] = 1};
        c->powers[0] = convert_short(c, (struct limbs){power, CV_COUNT(power)});
    } else if (c->powers[level].count == 0) {
        struct limbs root = power_at(c, level - 1);
        c->powers[level] = multiply_add(c, root, root, (struct limbs){0});
    }
    return c->powers[level];
}

static struct limbs convert(struct conversion *c, struct limbs number) {
    if (number.count <= SHORT_COUNT)
        return convert_short(c, number);
    int level = 0;
    while (SHORT_COUNT << (level + 1) < number.count)
        level++;
    size_t split = SHORT_COUNT << level;
    struct limbs low = convert(c, (struct limbs){number.at, split});
    struct limbs high = convert(c, (struct limbs){number.at + split, number.count - split});
    return multiply_add(c, high, power_at(c, level), low);
}

struct limbs radix_convert(cv_arena *scratch, struct limbs number, enum radix to) {
    struct conversion c = {
        .scratch = scratch, .from = to == RADIX_BINARY ? RADIX_DECIMAL : RADIX_BINARY, .to = to};
    return convert(&c, number);
}
