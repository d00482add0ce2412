/* floats.c - floating-point numbers in the layout of Java's Double.toString. */
#include "simd.h"

#include <culvert/text.h>
#include <math.h>

/* The longest result, with room for the fixed-size copies that make it. */
#define ROOM 64

struct digits {
    char text[2 * SIMD_DIGITS_SIZE]; /* Followed by zeros. */
    int count;
    int exponent; /* Of the first digit. */
};

static void shortest_digits(double magnitude, bool single, struct digits *digits) {
    char printed[SIMD_DIGITS_SIZE];
    const char *end = simd_print_real(magnitude, single, printed);
    const char *mark = end[-4] == 'e' ? end - 4 : end - 5;

    memset(digits->text, '0', sizeof digits->text);
    digits->text[0] = printed[0];
    digits->count = mark == printed + 1 ? 1 : (int)(mark - printed) - 1;
    memcpy(digits->text + 1, printed + 2, (size_t)digits->count - 1);

    int exponent = 0;
    for (const char *at = mark + 2; at < end; at++)
        exponent = exponent * 10 + (*at - '0');
    digits->exponent = mark[1] == '-' ? -exponent : exponent;
}

/* Puts the point after `whole` digits, and at least one digit after it. */
static char *put_with_point(char *at, const struct digits *digits, int whole) {
    memcpy(at, digits->text, 8);
    at[whole] = '.';
    memcpy(at + whole + 1, digits->text + whole, 24);
    return at + 1 + (digits->count > whole ? digits->count : whole + 1);
}

static void write_real(cv_buffer *out, double real, bool single) {
    if (!isfinite(real)) {
        cv_buffer_add_cstr(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    struct digits digits;
    shortest_digits(fabs(real), single, &digits);

    char *at = cv_buffer_reserve(out, ROOM);
    if (signbit(real))
        *at++ = '-';
    bool plain = digits.exponent >= -3 && digits.exponent < 7;
    if (plain && digits.exponent < 0) {
        memset(at, '0', 4);
        at[1] = '.';
        at += 1 - digits.exponent;
        memcpy(at, digits.text, 24);
        at += digits.count;
    } else {
        at = put_with_point(at, &digits, plain ? digits.exponent + 1 : 1);
    }
    out->size = (size_t)(at - out->data);
    if (!plain) {
        cv_buffer_add_byte(out, 'E');
        cv_write_int64(out, digits.exponent);
    }
}

/* Prices and measurements need no search. No two decimals of up to 15 digits read back as the same
 * double, so one that does is the shortest, once its zeros are gone. */
static inline bool write_few_places(cv_buffer *out, double real) {
    enum { PLACES = 6, UNIT = 1000000 };
    double magnitude = fabs(real);
    if (!(magnitude >= 1e-3 && magnitude < 1e7))
        return false;
    int64_t units = (int64_t)(magnitude * UNIT + 0.5);
    if ((double)units / UNIT != magnitude)
        return false;

    if (real < 0)
        cv_buffer_add_byte(out, '-');
    cv_write_int64(out, units / UNIT);
    char *point = cv_buffer_reserve(out, 1 + PLACES), *at = point;
    *at++ = '.';
    uint32_t rest = units % UNIT;
    do {
        *at++ = (char)('0' + rest / (UNIT / 10));
        rest = rest % (UNIT / 10) * 10;
    } while (rest > 0);
    out->size += (size_t)(at - point);
    return true;
}

void cv_write_float64(cv_buffer *out, double real) {
    if (!write_few_places(out, real))
        write_real(out, real, false);
}

void cv_write_float32(cv_buffer *out, float real) { write_real(out, real, true); }
