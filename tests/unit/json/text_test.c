/* text_test.c - numbers and strings as text. */
#include "tests/unit/support/test.h"

#include <culvert/json.h>
#include <culvert/text.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

CV_TEST(reals_have_javas_layout, t) {
    static const struct {
        double real;
        const char *as_double, *as_float;
    } cases[] = {
        {0.0, "0.0", "0.0"},
        {-0.0, "-0.0", "-0.0"},
        {100, "100.0", "100.0"},
        {-12.34, "-12.34", "-12.34"},
        {0.001, "0.001", "0.001"},
        {0.0123, "0.0123", "0.0123"},
        {0.00099, "9.9E-4", "9.9E-4"},
        {9999999, "9999999.0", "9999999.0"},
        {1e7, "1.0E7", "1.0E7"},
        {0.1 + 0.2, "0.30000000000000004", "0.3"},
        {1234567.890123456, "1234567.890123456", "1234567.9"},
        {2e23, "2.0E23", "2.0E23"},
        {FLT_MAX, "3.4028234663852886E38", "3.4028235E38"},
        {FLT_TRUE_MIN, "1.401298464324817E-45", "1.4E-45"},
        {DBL_TRUE_MIN, "4.9E-324", "0.0"},
        {NAN, "NaN", "NaN"},
        {-INFINITY, "-Infinity", "-Infinity"},
    };
    cv_buffer out = {0};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        out.size = 0;
        cv_write_float64(&out, cases[i].real);
        CV_EXPECT_STR(t, cv_buffer_str(&out), cases[i].as_double);
        out.size = 0;
        cv_write_float32(&out, (float)cases[i].real);
        CV_EXPECT_STR(t, cv_buffer_str(&out), cases[i].as_float);
    }
    cv_buffer_free(&out);
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'E'; text++) {
        if (*text == '0') {
            zeros += count > 0;
        } else if (*text != '.' && *text != '-') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

CV_TEST(doubles_read_back_and_no_shorter_text_does, t) {
    cv_buffer out = {0};
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = cv_test_random(t, 0);
        double real;
        memcpy(&real, &bits, sizeof real);
        if (i % 2) /* Prices and measurements. */
            real = (double)(bits % 10000000000 >> cv_test_random(t, 30)) /
                   pow(10, (double)cv_test_random(t, 9));
        if (!isnormal(real))
            continue;
        out.size = 0;
        cv_write_float64(&out, real);
        t->row = cv_buffer_cstr(&out);
        CV_EXPECT(t, strtod(t->row, NULL) == real);

        char shorter[40];
        int digits = significant_digits(t->row);
        snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? digits - 2 : 0, real);
        CV_EXPECT(t, digits == 1 || strtod(shorter, NULL) != real);
    }
    t->row = NULL;
    cv_buffer_free(&out);
}

/* The writer looks at several bytes at once, so each character is tried at each place. */
CV_TEST(strings_are_escaped_wherever_the_character_stands, t) {
    static const char *const cases[][2] = {
        {"\"", "\\\""},           {"\\", "\\\\"}, {"\n", "\\n"}, {"\x1f", "\\u001F"},
        {"\x7f", "\x7f"},         {"/", "/"},     {"é", "é"},    {"€", "€"},
        {"😀", "\\uD83D\\uDE00"}, {"\b", "\\b"},  {"!", "!"},    {" ", " "},
    };
    static const char plain[] = "abcdefghijklmnopqrst";
    cv_buffer out = {0};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        for (int place = 0; place < 20 * 20; place++) {
            int before = place / 20, after = place % 20;
            cv_str text =
                cv_str_format(t->arena, "%.*s%s%.*s", before, plain, cases[i][0], after, plain);
            cv_str want =
                cv_str_format(t->arena, "\"%.*s%s%.*s\"", before, plain, cases[i][1], after, plain);
            out.size = 0;
            CV_EXPECT(t, cv_json_write_string(&out, text));
            CV_EXPECT_BYTES(t, cv_buffer_str(&out), want);
        }
    }
    cv_buffer_free(&out);
}

CV_TEST(text_that_is_not_utf8_is_told_apart, t) {
    static const char *const bad[] = {"\xff",         "a\xc3",        "\xc0\x80",
                                      "\xed\xa0\x80", "\xf0\x9f\x98", "\xf4\x90\x80\x80"};
    cv_buffer out = {0};
    for (size_t i = 0; i < CV_COUNT(bad); i++) {
        CV_EXPECT(t, !cv_str_is_utf8(cv_cstr(bad[i])));
        CV_EXPECT(t, !cv_json_write_string(&out, cv_cstr(bad[i])));
    }
    CV_EXPECT(t, cv_str_is_utf8(cv_cstr(NULL)) && cv_str_is_utf8(cv_cstr("aé€😀")));
    cv_buffer_free(&out);
}
