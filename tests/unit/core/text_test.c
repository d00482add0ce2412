/* text_test.c - decimals, base64, dates and header notation. */
#include "tests/unit/support/test.h"

#include <culvert/text.h>

#include <time.h>

static cv_str literal(cv_test *t, const cv_schema *schema, cv_value value) {
    cv_buffer out = {0};
    cv_write_literal(&out, schema, value);
    cv_str text = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return text;
}

static cv_value decimal(cv_test *t, const char *text) {
    cv_value value = cv_null();
    CV_EXPECT(t, cv_read_decimal(t->arena, cv_cstr(text), &value));
    return value;
}

CV_TEST(decimals_are_spelt_as_big_decimal_spells_them, t) {
    static const char *const cases[][2] = {
        {"1.50", "1.50"},
        {"+.5", "0.5"},
        {"-5.", "-5"},
        {"-0.0", "0.0"},
        {"007", "7"},
        {"0.000001", "0.000001"},
        {"0.0000001", "1E-7"},
        {"-0.00000012", "-1.2E-7"},
        {"1e2", "1E+2"},
        {"12.5E+3", "1.25E+4"},
        {"0e5", "0E+5"},
        {"125e-1", "12.5"},
        {"1e32768", "1E+32768"},
        {"1e-32767", "1E-32767"},
        {"-170141183460469231731687303715884105728", "-170141183460469231731687303715884105728"},
        {"000000000000000000000000000000000000000000", "0"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++)
        CV_EXPECT_STR(t, literal(t, NULL, decimal(t, cases[i][0])), cases[i][1]);
    CV_EXPECT_STR(t, cv_value_str(decimal(t, "12.34")), "\x04\xD2");
    CV_EXPECT_STR(t, cv_value_str(decimal(t, "-128")), "\x80");
    CV_EXPECT_BYTES(t, cv_value_str(decimal(t, "128")), cv_str_of("\0\x80", 2));
    CV_EXPECT_BYTES(t, cv_value_str(decimal(t, "0")), cv_str_of("", 1));
}

CV_TEST(malformed_and_oversized_decimals_are_refused, t) {
    static const char *const cases[] = {"",
                                        "-",
                                        ".",
                                        "e1",
                                        "1e",
                                        "1e+",
                                        "1.2.3",
                                        " 1",
                                        "1,5",
                                        "NaN",
                                        "1e32769",
                                        "1e-32768",
                                        "1.0e-9223372036854775807"};
    cv_value value;
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i];
        CV_EXPECT(t, !cv_read_decimal(t->arena, cv_cstr(cases[i]), &value));
    }
    cv_str too_long = cv_str_format(t->arena, "1%0*d", CV_MAX_DECIMAL_DIGITS, 0);
    CV_EXPECT(t, !cv_read_decimal(t->arena, too_long, &value));
}

/* Digits and bytes are compared by their remainders, which needs no long arithmetic. */
static void expect_same_number(cv_test *t, cv_str text, cv_value value) {
    const int64_t modulus = 1000000000000037;
    const int8_t *bytes = (const int8_t *)value.as.data;
    int64_t of_text = 0, of_bytes = bytes[0] < 0 ? -1 : 0, sign = text.data[0] == '-' ? -1 : 1;
    for (size_t i = sign < 0; i < text.size; i++)
        of_text = (of_text * 10 + sign * (text.data[i] - '0')) % modulus;
    for (size_t i = 0; i < value.size; i++)
        of_bytes = (of_bytes * 256 + (uint8_t)bytes[i]) % modulus;
    CV_EXPECT_INT(t, (of_text - of_bytes) % modulus, 0);
    CV_EXPECT(t, value.size == 1 || bytes[0] != (bytes[1] < 0 ? -1 : 0));
}

CV_TEST(decimals_of_any_length_keep_their_digits, t) {
    for (size_t round = 1; round <= 340; round++) {
        size_t count = round <= 300 ? round : 1 + cv_test_random(t, 6000);
        count = round == 340 ? CV_MAX_DECIMAL_DIGITS : count;
        char *text = cv_arena_zero(t->arena, count + 2, 1);
        text[0] = '-';
        for (size_t i = 1; i <= count; i++)
            text[i] = (char)(round % 7 == 0   ? '9'
                             : round % 7 == 1 ? '0'
                                              : '0' + cv_test_random(t, 10));
        text[1] = (char)('1' + cv_test_random(t, 9));
        text += cv_test_random(t, 2);
        cv_value value = decimal(t, text);
        expect_same_number(t, cv_cstr(text), value);
        CV_EXPECT(t, cv_str_is(literal(t, NULL, value), text));
    }
}

CV_TEST(rescaling_never_loses_a_digit, t) {
    for (int round = 0; round < 2000; round++) {
        int shift = 1 + (int)cv_test_random(t, 45), width = (int)cv_test_random(t, 3) * 12;
        cv_str digits =
            cv_str_format(t->arena, "%s%llu%.*d1", round % 2 ? "-" : "",
                          (unsigned long long)cv_test_random(t, 0) >> round % 64, width, 0);
        cv_value value = decimal(t, digits.data), wide = cv_null(), back = cv_null();
        CV_EXPECT(t, cv_decimal_rescale(t->arena, value, (int16_t)shift, &wide));
        cv_str padded = cv_str_format(t->arena, "%s.%0*d", digits.data, shift, 0);
        CV_EXPECT(t, cv_value_equal(wide, decimal(t, padded.data)));
        CV_EXPECT(t, cv_decimal_rescale(t->arena, wide, 0, &back) && cv_value_equal(back, value));
        CV_EXPECT(t, !cv_decimal_rescale(t->arena, wide, -1, &back));
    }
    cv_value zero;
    CV_EXPECT(t, cv_decimal_rescale(t->arena, decimal(t, "0"), -50, &zero));
    CV_EXPECT(t, cv_value_equal(zero, decimal(t, "0e50")));
}

CV_TEST(base64_reads_back_and_refuses_damage, t) {
    static const char *const bad[] = {
        "A", "AA", "AA=", "A===", "====", "AA=A", "AA==AAAA", "AA\nA", "AA-_", "AAA\xC1"};
    cv_str back;
    for (size_t i = 0; i < CV_COUNT(bad); i++)
        CV_EXPECT(t, !cv_read_base64(t->arena, cv_cstr(bad[i]), &back));
    CV_EXPECT_STR(t, literal(t, NULL, cv_bytes(cv_cstr("foob\xFB\xFF!"))), "Zm9vYvv/IQ==");
    for (size_t size = 0; size < 300; size++) {
        char *bytes = cv_arena_alloc(t->arena, size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)cv_test_random(t, 256);
        cv_str text = literal(t, NULL, cv_bytes(cv_str_of(bytes, size)));
        if (CV_EXPECT(t, cv_read_base64(t->arena, text, &back)))
            CV_EXPECT_BYTES(t, back, cv_str_of(bytes, size));
    }
}

CV_TEST(the_calendar_agrees_with_the_c_library, t) {
    for (int64_t i = 0; i < 170000; i++) {
        int64_t days = i < 150000 ? i - 75000 : (int32_t)cv_test_random(t, 0);
        struct tm want;
        gmtime_r(&(time_t){days * 86400}, &want);
        cv_civil date = cv_civil_from_days(days);
        CV_EXPECT(t, date.year == want.tm_year + 1900 && date.month == want.tm_mon + 1 &&
                         date.day == want.tm_mday);
        CV_EXPECT(t, cv_days_from_civil(date) == days && cv_civil_is_valid(date));
        date.day++;
        CV_EXPECT_INT(t, cv_civil_is_valid(date), cv_civil_from_days(days + 1).day != 1);
    }
}

CV_TEST(a_dates_form_follows_its_type_and_not_its_value, t) {
    CV_EXPECT_STR(t, literal(t, NULL, cv_temporal(CV_DATE, -165)), "1969-07-20");
    CV_EXPECT_STR(t, literal(t, NULL, cv_temporal(CV_TIME, 1)), "00:00:00.001Z");
    CV_EXPECT_STR(t, literal(t, NULL, cv_temporal(CV_TIMESTAMP, -1)), "1969-12-31T23:59:59.999Z");
    CV_EXPECT_STR(t, literal(t, NULL, cv_temporal(CV_TIMESTAMP, 86400000)),
                  "1970-01-02T00:00:00.000Z");
    CV_EXPECT_STR(t, literal(t, NULL, cv_temporal(CV_TIMESTAMP, INT64_MIN)),
                  "-292275055-05-16T16:47:04.192Z");
}

CV_TEST(an_explicit_null_stays_null_unless_its_field_is_required, t) {
    cv_schema required = {.type = CV_INT32, .default_value = cv_int32(7)}, optional = required;
    optional.optional = true;
    cv_field fields[] = {{cv_cstr("a"), &required}, {cv_cstr("b"), &optional}};
    cv_schema schema = {.type = CV_STRUCT, .fields = fields, .field_count = 2};
    cv_value nulls[2] = {0};
    CV_EXPECT_STR(t, literal(t, &schema, cv_container(CV_STRUCT, nulls, 2)),
                  "{\"a\":7,\"b\":null}");
}

CV_TEST(header_text_gets_a_type_only_if_it_prints_back, t) {
    static const struct {
        const char *text;
        cv_type type;
    } cases[] = {
        {"-128", CV_INT8},        {"128", CV_INT16},         {"9223372036854775808", CV_BYTES},
        {"0.5", CV_FLOAT32},      {"1.5E300", CV_FLOAT64},   {"false", CV_BOOLEAN},
        {"1969-07-20", CV_INT32}, {"[1,300]", CV_ARRAY},     {"{\"a\":[]}", CV_MAP},
        {"007", CV_STRING},       {"1.10", CV_STRING},       {"1.23456789012", CV_STRING},
        {"12:30", CV_STRING},     {"1,2", CV_STRING},        {"null", CV_STRING},
        {"[1,2]x", CV_STRING},    {"2023-02-30", CV_STRING}, {"", CV_STRING},
        {NULL, CV_NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        const cv_schema *schema;
        t->row = cases[i].text;
        CV_EXPECT_INT(t, cv_read_literal(t->arena, cv_cstr(t->row), &schema).type, cases[i].type);
    }
}

CV_TEST(any_header_text_prints_back_and_fits_its_schema, t) {
    static const char *const pieces[] = {"[",          "[",     "]",
                                         "]",          "{",     "}",
                                         ",",          ",",     ":",
                                         "1",          "300",   "-",
                                         "0",          "2.5",   "1.0E300",
                                         "null",       "true",  "\"a\"",
                                         "\"a\":",     "\"",    "\\",
                                         "2020-02-29", "T",     "23:59:59.999Z",
                                         "[1]",        "{1:2}", "99999999999999999999"};
    int typed = 0;
    cv_buffer text = {0};
    for (int round = 0; round < 60000; round++) {
        text.size = 0;
        cv_buffer_add_cstr(&text, round % 2 ? "[" : "");
        for (uint64_t left = cv_test_random(t, 6); left > 0; left--)
            cv_buffer_add_cstr(&text, pieces[cv_test_random(t, CV_COUNT(pieces))]);
        cv_buffer_add_cstr(&text, round % 2 ? "]" : "");
        cv_str exact =
            cv_str_of(memcpy(cv_arena_alloc(t->arena, text.size), cv_buffer_cstr(&text), text.size),
                      text.size);
        const cv_schema *schema;
        cv_error err;
        cv_value value = cv_read_literal(t->arena, exact, &schema);
        CV_EXPECT_BYTES(t, literal(t, schema, value), exact);
        CV_EXPECT_OK(t, cv_schema_check(schema, value, &err), &err);
        typed += value.type != CV_STRING;
    }
    CV_EXPECT(t, typed > 5000);
    cv_buffer_free(&text);
}

CV_TEST(header_text_nested_too_deeply_stays_text, t) {
    for (size_t depth = CV_MAX_DEPTH; depth <= CV_MAX_DEPTH + 1; depth++) {
        char *text = cv_arena_alloc(t->arena, 2 * depth + 1);
        memset(memset(text, ']', 2 * depth + 1), '[', depth);
        text[depth] = '1';
        const cv_schema *schema;
        cv_value value = cv_read_literal(t->arena, cv_str_of(text, 2 * depth + 1), &schema);
        CV_EXPECT_INT(t, value.type, depth == CV_MAX_DEPTH ? CV_ARRAY : CV_STRING);
        CV_EXPECT_INT(t, schema->type, value.type);
    }
}
