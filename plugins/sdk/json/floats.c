/* floats.c - floating-point numbers in the layout of Java's Double.toString. */
#include "plugins/sdk/core/digits.h"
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

void cv_write_float64(cv_buffer *out, double real) {
    char *start = cv_buffer_reserve(out, DIGITS_ROOM), *end = put_few_places(start, real);
    if (end)
        out->size += (size_t)(end - start);
    else
        write_real(out, real, false);
}

void cv_write_float32(cv_buffer *out, float real) { write_real(out, real, true); }
